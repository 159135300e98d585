"""An SQLite file that may be corrupt, locked, newer than us or on a full disk, and still never stops the work."""

import contextlib
import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from tray_sentry.core.text import short_path
from tray_sentry.errors import describe
from tray_sentry.storage import files

T = TypeVar("T")

_SURROGATE = re.compile("[\ud800-\udfff]")


def _bound(values: Iterable[Any]) -> list[Any]:
    """A name from a disk need not be valid Unicode. Such a one is stored as a blob, and nothing else is."""
    return [v.encode("utf-8", "surrogatepass") if type(v) is str and _SURROGATE.search(v) else v for v in values]


def _unbound(row: tuple[Any, ...]) -> tuple[Any, ...]:
    if bytes not in map(type, row):
        return row
    return tuple(value.decode("utf-8", "surrogatepass") if type(value) is bytes else value for value in row)


class _Newer(sqlite3.DatabaseError):
    pass


class Database:
    """Falls back to memory when the file fails, taking the `precious` tables along; the others must be refilled.

    `migrations[n]` leads from version n to n + 1. `generation` counts how often the content was replaced.
    """

    def __init__(self, path: Path | None, migrations: Sequence[str], precious: Sequence[str]) -> None:
        self._path, self._migrations, self._precious = path, migrations, precious
        self.problem = ""
        self.generation = 0
        self._inode = 0
        self._connection = self._connect(":memory:")
        self.reconnect()

    def close(self) -> None:
        self._connection.close()

    def _connect(self, target: str) -> sqlite3.Connection:
        connection = sqlite3.connect(
            target, timeout=0.1 if self.problem else 2, isolation_level=None, check_same_thread=False
        )
        try:
            if connection.execute("PRAGMA user_version").fetchone()[0] > len(self._migrations):
                raise _Newer("a newer tray-sentry wrote it")
            if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("it is corrupt")
            connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-500;")
            connection.execute("BEGIN IMMEDIATE")
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            for number, script in enumerate(self._migrations[version:], version + 1):
                for statement in script.split(";"):
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version={number}")
            connection.execute("COMMIT")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _open_file(self, path: Path) -> sqlite3.Connection:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        # SQLite gives its side files the main one's mode. Closing an existing file would drop our locks on it.
        with contextlib.suppress(FileExistsError):
            os.close(files.open_private(str(path), os.O_CREAT | os.O_EXCL))
        try:
            return self._connect(str(path))
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:  # Only corruption has no more specific class.
                raise
        for suffix in ("-wal", "-shm"):
            files.remove(path.with_name(path.name + suffix))
        os.replace(path, path.with_name(path.name + ".corrupt"))
        os.close(files.open_private(str(path), os.O_CREAT))
        return self._connect(str(path))

    def reconnect(self) -> None:
        """Goes back to the file if it was given up, or if another file has taken its place."""
        if self._path is None:
            return
        with contextlib.suppress(OSError):
            if not self.problem and self._inode == os.stat(self._path).st_ino:
                return
        if self._inode:
            self._switch_to(self._connect(":memory:"))
            self._inode = 0
        try:
            self._switch_to(self._open_file(self._path))
            self.problem = ""
            self._inode = os.stat(self._path).st_ino
        except (OSError, sqlite3.Error) as error:
            self._note(error)

    def _note(self, error: Exception) -> None:
        self.problem = (
            f"tray-sentry's index {short_path(str(self._path))} cannot be used ({describe(error)}). "
            "Alerts still work, but what you dismiss may come back."
        )

    def _switch_to(self, connection: sqlite3.Connection) -> None:
        try:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                for table in self._precious:
                    for row in self._salvage(table):
                        connection.execute(f"REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", _bound(row))
        except sqlite3.Error:
            connection.close()
            raise
        self._connection.close()
        self._connection = connection
        self.generation += 1

    def _salvage(self, table: str) -> Iterator[Any]:
        with contextlib.suppress(sqlite3.Error):
            yield from self._connection.execute(f"SELECT * FROM {table}")

    def _attempt(self, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            return work(self._connection)
        except sqlite3.DatabaseError as error:
            if not self._inode:
                raise
            self._note(error)
            self._switch_to(self._connect(":memory:"))
            self._inode = 0
            return work(self._connection)

    def query(self, sql: str, *values: Any) -> list[Any]:
        rows = self._attempt(lambda connection: connection.execute(sql, _bound(values)).fetchall())
        return list(map(_unbound, rows)) if bytes in set(map(type, chain.from_iterable(rows))) else rows

    def stream(self, sql: str, *values: Any) -> Iterator[Any]:
        """For a sorted query, which has read all that it needs by its first row.

        It has a connection of its own. SQLite refuses a write on one that is still reading an older state of the file.
        """
        with contextlib.ExitStack() as stack:

            def start(connection: sqlite3.Connection) -> sqlite3.Cursor:
                if self._path and self._inode:
                    connection = sqlite3.connect(self._path, timeout=2, check_same_thread=False)
                    stack.callback(connection.close)
                    connection.execute("PRAGMA cache_size=-500")
                return connection.execute(sql, _bound(values))

            yield from map(_unbound, self._attempt(start))

    def write_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        """`sql` must be safe to repeat for a row."""

        def write(connection: sqlite3.Connection) -> None:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                try:
                    connection.executemany(sql, rows)
                except UnicodeEncodeError:  # Rare enough that looking at every value first is not worth it.
                    connection.executemany(sql, map(_bound, rows))

        if rows:
            self._attempt(write)

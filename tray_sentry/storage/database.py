"""An SQLite file that may be corrupt, locked, newer than us or on a full disk, and still never stops the work."""

import contextlib
import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from tray_sentry.errors import describe
from tray_sentry.storage import files

T = TypeVar("T")
Migration = Callable[[sqlite3.Connection], None]
MAX_VALUES = 500
"""How many may be given to one statement."""
_KEPT_STATEMENTS = 16
"""Each length of a list of values makes another statement, of up to 100 KB. By default 128 would be kept."""
_SURROGATE = re.compile("[\ud800-\udfff]")
_IN_MEMORY = ":memory:"


def statements(script: str) -> Migration:
    """Unlike `executescript`, it stays inside the migration's transaction."""

    def migrate(connection: sqlite3.Connection) -> None:
        for statement in script.split(";"):
            connection.execute(statement)

    return migrate


def placeholders(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def _bound(values: Iterable[Any]) -> list[Any]:
    """A name from a disk need not be valid Unicode. Such a one is stored as a blob, and nothing else is."""
    bound = []
    for value in values:
        if type(value) is str and not value.isascii() and _SURROGATE.search(value):
            value = value.encode("utf-8", "surrogatepass")
        bound.append(value)
    return bound


def _unbound(row: tuple[Any, ...]) -> tuple[Any, ...]:
    if bytes not in map(type, row):
        return row
    return tuple(value.decode("utf-8", "surrogatepass") if type(value) is bytes else value for value in row)


class _Newer(sqlite3.DatabaseError):
    pass


class Database:
    """Falls back to memory when the file fails, taking the `precious` tables along; the others must be refilled."""

    def __init__(self, path: str | None, migrations: Sequence[Migration], precious: Sequence[str] = ()) -> None:
        """Without a path it lives in memory. `migrations[n]` leads from version n to n + 1."""
        self.path = path
        self._migrations = migrations
        self._precious = precious
        self.failure = ""
        """Why the file is not in use."""
        self.generation = 0
        """Counts how often the content was replaced."""
        self._inode: int | None = None
        """Of the file, while that is in use."""
        self._taken_along: set[tuple[str, Any]] = set()
        """The precious rows as they were when the file was given up, each with its table."""
        self._connection = self._connect(_IN_MEMORY)
        self.reconnect()

    @property
    def is_on_disk(self) -> bool:
        return self._inode is not None

    def close(self) -> None:
        self._connection.close()

    def version(self) -> object:
        """It differs after another process has written, or the content was replaced."""
        return self.generation, self.query("PRAGMA data_version")

    # The connection

    def _connect(self, target: str) -> sqlite3.Connection:
        patience = 0.1 if self.failure else 2
        connection = sqlite3.connect(
            target, timeout=patience, isolation_level=None, check_same_thread=False, cached_statements=_KEPT_STATEMENTS
        )
        try:
            if _format_of(connection) > len(self._migrations):
                raise _Newer("a newer tray-sentry wrote it")
            if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("it is corrupt")
            connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-500;")
            self._migrate(connection)
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _migrate(self, connection: sqlite3.Connection) -> None:
        connection.execute("BEGIN IMMEDIATE")
        for number in range(_format_of(connection), len(self._migrations)):
            self._migrations[number](connection)
            connection.execute(f"PRAGMA user_version={number + 1}")
        connection.execute("COMMIT")

    def _open_file(self, path: str) -> sqlite3.Connection:
        files.make_private_folder(Path(path).parent)
        # SQLite gives its side files the main one's mode. Closing an existing file would drop our locks on it.
        with contextlib.suppress(FileExistsError):
            os.close(files.open_private(path, os.O_CREAT | os.O_EXCL))
        try:
            return self._connect(path)
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:  # Only corruption has no more specific class.
                raise
        files.remove(Path(f"{path}-wal"))
        files.remove(Path(f"{path}-shm"))
        os.replace(path, f"{path}.corrupt")
        os.close(files.open_private(path, os.O_CREAT))
        return self._connect(path)

    def reconnect(self) -> None:
        """Goes back to the file if it was given up, or if another file has taken its place."""
        if self.path is None:
            return
        with contextlib.suppress(OSError):
            if self._inode == os.stat(self.path).st_ino:
                return
        if self.is_on_disk:
            self._go_on_in_memory()
        try:
            self._switch_to(self._open_file(self.path))
            self._inode = os.stat(self.path).st_ino
            self._taken_along = set()
            self.failure = ""
        except (OSError, sqlite3.Error) as error:
            self.failure = describe(error)

    def _go_on_in_memory(self) -> None:
        self._switch_to(self._connect(_IN_MEMORY))
        self._inode = None
        self._taken_along = {(table, row) for table in self._precious for row in self._salvage(table)}

    def _switch_to(self, connection: sqlite3.Connection) -> None:
        try:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                for table in self._precious:
                    for row in self._salvage(table):
                        # A row that we have not changed must not undo what another process wrote meanwhile.
                        verb = "INSERT OR IGNORE" if (table, row) in self._taken_along else "REPLACE"
                        connection.execute(f"{verb} INTO {table} VALUES ({placeholders(row)})", row)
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
            if not self.is_on_disk:
                raise
            self.failure = describe(error)
            self._go_on_in_memory()
            return work(self._connection)

    # Statements

    def query(self, sql: str, *values: Any) -> list[Any]:
        rows = self._attempt(lambda connection: connection.execute(sql, _bound(values)).fetchall())
        return list(map(_unbound, rows))

    def stream(self, sql: str, *values: Any) -> Iterator[Any]:
        """For a sorted query, which has read all that it needs by its first row.

        It has a connection of its own. SQLite refuses a write on one that is still reading an older state of the file.
        """
        with contextlib.ExitStack() as stack:

            def start(connection: sqlite3.Connection) -> sqlite3.Cursor:
                if self.path and self.is_on_disk:
                    connection = sqlite3.connect(self.path, timeout=2, check_same_thread=False)
                    stack.callback(connection.close)
                    connection.execute("PRAGMA cache_size=-500")
                return connection.execute(sql, _bound(values))

            yield from map(_unbound, self._attempt(start))

    def write_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        """`sql` must be safe to repeat for a row."""

        def write(connection: sqlite3.Connection) -> None:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                connection.executemany(sql, map(_bound, rows))

        if rows:
            self._attempt(write)


def _format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])

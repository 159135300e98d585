"""Facts about transcripts, and what the user has been told and has dismissed. Verdicts are derived, never stored."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from tray_sentry.core.layout import Twin
from tray_sentry.storage.database import Database

MAX_ORPHANS = 10_000
_GROUP = 20
"""SQLite takes rows nearly twice as fast when one statement holds this many."""

SUBAGENT, STUB = 1, 2

MIGRATIONS = [
    """
    CREATE TABLE transcripts (
        profile TEXT, bucket TEXT, id TEXT, folder TEXT, ran_in TEXT, recorded INT, started REAL, modified REAL,
        size INT, entrypoint TEXT, is_subagent INT, handled INT, UNIQUE (id, profile, bucket));
    CREATE INDEX by_bucket ON transcripts (bucket);
    CREATE INDEX unhandled ON transcripts (handled) WHERE handled = 0;
    CREATE INDEX unrecorded ON transcripts (recorded) WHERE recorded = 0;
    CREATE TABLE marks (key TEXT PRIMARY KEY, started REAL, is_new INT, dismissed INT) WITHOUT ROWID;
    CREATE TABLE stamps (kind TEXT, key TEXT, at REAL, PRIMARY KEY (kind, key)) WITHOUT ROWID;
    CREATE TABLE worktrees (folder TEXT PRIMARY KEY, twins TEXT) WITHOUT ROWID
    """,
    """
    CREATE TABLE work (
        id TEXT, profile TEXT, counts TEXT, branch TEXT, rest TEXT, told INT DEFAULT 0, PRIMARY KEY (id, profile))
    """,
]


class Row(NamedTuple):
    profile: str
    bucket: str
    id: str
    folder: str
    """The start folder, or "" if it cannot be established."""
    ran_in: str
    """The recorded folder, if the transcript is filed under another."""
    recorded: int
    """Whether `folder` comes from the transcript itself."""
    started: float
    modified: float
    size: int
    entrypoint: str
    is_subagent: int
    """Not 0 for a file that is no session: SUBAGENT or STUB."""


_COLUMNS = ", ".join(f"t.{name}" for name in Row._fields)


class Index(Database):
    def __init__(self, path: Path | None) -> None:
        super().__init__(path, MIGRATIONS, precious=("marks", "stamps", "worktrees"))

    # Transcripts

    def put(self, rows: Sequence[Row]) -> None:
        """A transcript that has only grown stays handled."""
        changed = ", ".join(f"{name} = excluded.{name}" for name in Row._fields[3:])
        sql = f"""INSERT INTO transcripts VALUES %s ON CONFLICT (id, profile, bucket)
            DO UPDATE SET {changed}, handled = handled AND recorded AND started = excluded.started"""
        values = f"({'?, ' * len(Row._fields)}0)"
        grouped = len(rows) - len(rows) % _GROUP
        groups = [tuple(chain(*rows[at : at + _GROUP])) for at in range(0, grouped, _GROUP)]
        self.write_many(sql % ", ".join([values] * _GROUP), groups)
        self.write_many(sql % values, rows[grouped:])

    def drop(self, profile: str, bucket: str, ids: Sequence[str]) -> None:
        sql = "DELETE FROM transcripts WHERE profile = ? AND bucket = ? AND id = ?"
        self.write_many(sql, [(profile, bucket, name) for name in ids])

    def buckets(self, profile: str) -> list[str]:
        return [
            bucket for (bucket,) in self.query("SELECT DISTINCT bucket FROM transcripts WHERE profile = ?", profile)
        ]

    def ids(self) -> set[str]:
        return {name for (name,) in self.query("SELECT id FROM transcripts")}

    def versions(self, profile: str, bucket: str) -> dict[str, tuple[int, float] | None]:
        """The size and time at which each transcript was read; None where reading again may tell more."""
        sql = "SELECT id, size, modified, recorded FROM transcripts WHERE profile = ? AND bucket = ?"
        return {name: (size, at) if sure else None for name, size, at, sure in self.query(sql, profile, bucket)}

    def recorded_folders(self, profile: str, bucket: str) -> list[str]:
        sql = (
            "SELECT DISTINCT folder FROM transcripts WHERE profile = ? AND bucket = ? AND recorded AND NOT is_subagent"
        )
        return [folder for (folder,) in self.query(sql, profile, bucket)]

    def _select(self, source: str, *values: Any) -> list[Row]:
        return [Row._make(found) for found in self.query(f"SELECT {_COLUMNS} FROM transcripts t {source}", *values)]

    def unrecorded(self, profile: str, used_since: float) -> list[Row]:
        source = "INDEXED BY unrecorded WHERE recorded = 0 AND profile = ? AND (modified >= ? OR handled = 0)"
        return self._select(source, profile, used_since)

    def unhandled(self, profile: str) -> list[Row]:
        return self._select("INDEXED BY unhandled WHERE handled = 0 AND profile = ? ORDER BY started", profile)

    def in_bucket(self, profile: str, bucket: str) -> list[Row]:
        return self._select("WHERE profile = ? AND bucket = ? ORDER BY id", profile, bucket)

    def with_id(self, profile: str, session_id: str) -> list[Row]:
        return self._select("WHERE id = ? AND profile = ? AND NOT is_subagent", session_id, profile)

    def origins(self, profile: str) -> list[Row]:
        """The latest session of each combination of bucket and folders."""
        latest = """SELECT rowid AS latest, max(started) FROM transcripts
            WHERE profile = ? AND NOT is_subagent GROUP BY bucket, folder, ran_in"""
        return self._select(f"JOIN ({latest}) ON t.rowid = latest ORDER BY bucket, folder, ran_in", profile)

    def last_use(self, profile: str) -> list[tuple[str, float, float]]:
        """Each start folder, the most recently used first, with its first and its last use."""
        sql = """SELECT folder, min(started), max(modified) FROM transcripts
            WHERE profile = ? AND NOT is_subagent AND folder != '' GROUP BY folder ORDER BY 3 DESC"""
        return self.query(sql, profile)

    def unused_since(self, profile: str, moment: float) -> list[Row]:
        return self._select("WHERE profile = ? AND NOT is_subagent AND modified < ?", profile, moment)

    def count_subagents(self, profile: str, used_since: float) -> int:
        sql = f"SELECT count(*) FROM transcripts WHERE profile = ? AND is_subagent = {SUBAGENT} AND modified >= ?"
        return int(self.query(sql, profile, used_since)[0][0])

    def ids_of_kind(self, profile: str, bucket: str, kind: int) -> list[str]:
        sql = "SELECT id FROM transcripts WHERE profile = ? AND bucket = ? AND is_subagent = ?"
        return [name for (name,) in self.query(sql, profile, bucket, kind)]

    def sessions(self, profile: str, used_since: float) -> Iterator[tuple[Row, bool, bool, str, str]]:
        """Each id once, newest first, with whether it is new and dismissed, and its counts and branch."""
        sql = f"""
            SELECT {_COLUMNS}, m.is_new, m.dismissed, w.counts, w.branch
            FROM transcripts t LEFT JOIN marks m ON m.key = t.id LEFT JOIN work w USING (id, profile)
            WHERE t.profile = ? AND NOT is_subagent AND max(t.started, t.modified) >= ?
            ORDER BY t.started DESC, t.modified DESC"""
        seen = set()
        for found in self.stream(sql, profile, used_since):
            if found[2] not in seen:  # Of a transcript and its copy, the one that was used last.
                seen.add(found[2])
                yield Row._make(found[:-4]), bool(found[-4]), bool(found[-3]), found[-2] or "", found[-1] or ""

    def starts(self, profile: str, since: float) -> list[tuple[str, str, str, float, float, str]]:
        """Each session's id, folder, bucket, start, last use and entry point, in the order of `sessions`."""
        sql = """SELECT id, folder, bucket, started, modified, entrypoint FROM transcripts
            WHERE profile = ? AND NOT is_subagent AND started >= ? ORDER BY started DESC, modified DESC"""
        return self.query(sql, profile, since)

    def set_handled_before(self, profile: str, moment: float) -> None:
        where = "profile = ? AND handled = 0 AND recorded AND max(started, modified) < ?"
        self.query(f"UPDATE transcripts SET handled = 1 WHERE {where}", profile, moment)

    def set_handled(self, rows: Sequence[Row]) -> None:
        sql = "UPDATE transcripts SET handled = 1 WHERE profile = ? AND bucket = ? AND id = ?"
        self.write_many(sql, [row[:3] for row in rows])

    # Work: what each session did, as `sessions.work` describes it

    def work(self, profile: str, ids: Sequence[str]) -> dict[str, str]:
        sql = f"SELECT id, rest FROM work WHERE profile = ? AND id IN ({','.join('?' * len(ids))})"
        return dict(self.query(sql, profile, *ids))

    def put_work(self, profile: str, rows: Sequence[tuple[str, str, str, str]]) -> None:
        sql = """INSERT INTO work (profile, id, counts, branch, rest) VALUES (?, ?, ?, ?, ?) ON CONFLICT (id, profile)
            DO UPDATE SET counts = excluded.counts, branch = excluded.branch, rest = excluded.rest"""
        self.write_many(sql, [(profile, *row) for row in rows])

    def claim_telling(self, profile: str, session_id: str) -> bool:
        """True the first time that it is asked for a session."""
        where = "WHERE id = ? AND profile = ? AND NOT told"
        is_first = bool(self.query(f"SELECT 1 FROM work {where}", session_id, profile))
        if is_first:
            self.query(f"UPDATE work SET told = 1 {where}", session_id, profile)
        return is_first

    # Marks: one for each session that the daemon has dealt with, or the user has dismissed

    def mark_of(self, key: str) -> tuple[bool | None, bool]:
        """Whether it arrived under our watch (None until the daemon has dealt with it), and whether it is dismissed."""
        found = self.query("SELECT is_new, dismissed FROM marks WHERE key = ?", key)
        return (None if found[0][0] is None else bool(found[0][0]), bool(found[0][1])) if found else (None, False)

    def mark(self, key: str, started: float, is_new: bool, dismissed: bool) -> None:
        sql = """INSERT INTO marks VALUES (?, ?, ?, ?)
            ON CONFLICT (key) DO UPDATE SET is_new = excluded.is_new, dismissed = excluded.dismissed"""
        self.query(sql, key, started, is_new, dismissed)

    def dismiss(self, keys: Sequence[tuple[str, float]]) -> None:
        self.write_many("INSERT INTO marks VALUES (?, ?, NULL, 1) ON CONFLICT (key) DO UPDATE SET dismissed = 1", keys)

    def prune(self) -> float:
        """Forgets most of what concerns sessions that are gone. Returns the latest start among those forgotten."""
        self.query("DELETE FROM worktrees WHERE folder NOT IN (SELECT folder FROM transcripts)")
        self.query("DELETE FROM work WHERE NOT EXISTS (SELECT 1 FROM transcripts t WHERE t.id = work.id)")
        orphans = "FROM marks WHERE NOT EXISTS (SELECT 1 FROM transcripts WHERE id = key)"
        edge = self.query(f"SELECT started {orphans} ORDER BY started DESC LIMIT 1 OFFSET ?", MAX_ORPHANS)
        if edge:
            self.query(f"DELETE {orphans} AND started <= ?", edge[0][0])
        return float(edge[0][0]) if edge else 0.0

    # Stamps: when something last happened

    def stamps(self, kind: str) -> dict[str, float]:
        return dict(self.query("SELECT key, at FROM stamps WHERE kind = ?", kind))

    def stamp(self, kind: str, key: str, at: float) -> None:
        self.query("REPLACE INTO stamps VALUES (?, ?, ?)", kind, key, at)

    def stamp_all(self, kind: str, keys: Sequence[str], at: float) -> None:
        self.write_many("REPLACE INTO stamps VALUES (?, ?, ?)", [(kind, key, at) for key in keys])

    def unstamp(self, kind: str, keys: Sequence[str]) -> None:
        self.write_many("DELETE FROM stamps WHERE kind = ? AND key = ?", [(kind, key) for key in keys])

    # Worktrees, whose sessions must stay healthy after the worktree is removed

    def worktrees(self) -> dict[str, list[Twin]]:
        rows = self.query("SELECT folder, twins FROM worktrees")
        return {folder: [(repository, tuple(at)) for repository, at in json.loads(twins)] for folder, twins in rows}

    def keep_twins(self, folder: str, twins: list[Twin]) -> None:
        self.query("REPLACE INTO worktrees VALUES (?, ?)", folder, json.dumps(twins))

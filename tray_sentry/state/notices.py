"""What the user was told, and what they dismissed. Unlike the index, this cannot be rebuilt from the store.

Two things stand beside it. `state.watermark` keeps a loss of this file from repeating an alert. What the hook must know
is also set as a flag, since the hook has no time to open a database.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from tray_sentry import state
from tray_sentry.core import flags
from tray_sentry.core.flags import Flags
from tray_sentry.storage.database import MAX_VALUES, Database, placeholders, statements

MAX_ORPHANS = 10_000
"""Of sessions whose transcript is gone, so many are remembered, in case one is restored."""

_MIGRATIONS = [
    statements("""
    CREATE TABLE sessions (
        key TEXT PRIMARY KEY, started REAL, is_seen INT DEFAULT 0, is_new INT DEFAULT 0, dismissed INT DEFAULT 0,
        project_told INT DEFAULT 0) WITHOUT ROWID;
    CREATE TABLE topics (kind TEXT, key TEXT, at REAL, PRIMARY KEY (kind, key)) WITHOUT ROWID
    """)
]


class Topic(StrEnum):
    """The kinds of things, other than sessions, of which it is kept when they were told. The values are stored."""

    PROBLEM = "problem"
    PROBLEM_EVENT = "problem-event"
    DESKTOP_PROBLEM = "desktop"
    FINDING = "finding"
    FINDING_TOLD_FOR_GOOD = "finding-for-good"
    FINDING_IN_FEED = "finding-in-feed"
    DISMISSED_FINDING = "dismissed-finding"
    LOADED_FILE = "loaded"
    FILE_NOT_LOADED = "not-loaded"
    ANNOUNCED_LOSS = "announced-loss"
    HEADLESS_FOLDER = "headless"
    TEMPORARY_SOURCE = "temporary"
    # These three are by profile, for `state.watermark`.
    LATEST_SESSION = "told"
    FORGOTTEN_UNTIL = "blind-until"
    GUARDED = "guarded"


class SessionNotice(NamedTuple):
    is_seen: bool = False
    """The daemon has dealt with it."""
    is_new: bool = False
    """It began under the daemon's watch."""
    dismissed: bool = False


class Started(NamedTuple):
    key: str
    at: float


class Notices(Database):
    def __init__(self, path: str | None) -> None:
        super().__init__(path, _MIGRATIONS, precious=("sessions", "topics"))

    # Sessions

    def of(self, key: str) -> SessionNotice:
        rows = self.query("SELECT is_seen, is_new, dismissed FROM sessions WHERE key = ?", key)
        return SessionNotice(*map(bool, rows[0])) if rows else SessionNotice()

    def new_or_dismissed(self) -> dict[str, SessionNotice]:
        rows = self.query("SELECT key, is_seen, is_new, dismissed FROM sessions WHERE is_new OR dismissed")
        return {key: SessionNotice(*map(bool, facts)) for key, *facts in rows}

    def seen_among(self, keys: Sequence[str]) -> set[str]:
        """At most MAX_VALUES."""
        rows = self.query(f"SELECT key FROM sessions WHERE is_seen AND key IN ({placeholders(keys)})", *keys)
        return {key for (key,) in rows}

    def set_seen(self, sessions: Sequence[Started], is_new: bool) -> None:
        sql = """INSERT INTO sessions (key, started, is_seen, is_new) VALUES (?, ?, 1, ?)
            ON CONFLICT (key) DO UPDATE SET is_seen = 1, is_new = is_new OR excluded.is_new"""
        self.write_many(sql, [(key, started, is_new) for key, started in sessions])

    def dismiss(self, sessions: Sequence[Started]) -> None:
        sql = """INSERT INTO sessions (key, started, dismissed) VALUES (?, ?, 1)
            ON CONFLICT (key) DO UPDATE SET dismissed = 1"""
        self.write_many(sql, sessions)

    def take_off_the_badge(self, key: str) -> None:
        self.write_many("UPDATE sessions SET is_new = 0 WHERE key = ? AND is_new", [(key,)])

    def was_project_told(self, key: str) -> bool:
        return bool(self.query("SELECT 1 FROM sessions WHERE key = ? AND project_told", key))

    def set_project_told(self, sessions: Sequence[Started]) -> None:
        sql = """INSERT INTO sessions (key, started, project_told) VALUES (?, ?, 1)
            ON CONFLICT (key) DO UPDATE SET project_told = 1"""
        self.write_many(sql, sessions)

    def prune(self, existing_among: Callable[[Sequence[str]], set[str]]) -> float:
        """Forgets the oldest sessions that are gone. Returns the latest start among those, or 0."""
        if self.query("SELECT count(*) FROM sessions")[0][0] <= MAX_ORPHANS:
            return 0.0
        orphans: list[Started] = []
        last_key = ""
        sql = f"SELECT key, started FROM sessions WHERE key > ? ORDER BY key LIMIT {MAX_VALUES}"
        while batch := [Started(*row) for row in self.query(sql, last_key)]:
            existing = existing_among([session.key for session in batch])
            orphans += [session for session in batch if session.key not in existing]
            last_key = batch[-1].key
        orphans.sort(key=lambda session: session.at, reverse=True)
        forgotten = orphans[MAX_ORPHANS:]
        self.write_many("DELETE FROM sessions WHERE key = ?", [(session.key,) for session in forgotten])
        return forgotten[0].at if forgotten else 0.0

    # Other topics

    def times(self, topic: Topic) -> dict[str, float]:
        return dict(self.query("SELECT key, at FROM topics WHERE kind = ?", topic))

    def keys_from(self, topic: Topic, prefix: str) -> set[str]:
        sql = "SELECT key FROM topics WHERE kind = ? AND key BETWEEN ? AND ?"
        return {key for (key,) in self.query(sql, topic, prefix, prefix + "~")}

    def set_time(self, topic: Topic, keys: Iterable[str], at: float) -> None:
        self.write_many("REPLACE INTO topics VALUES (?, ?, ?)", [(topic, key, at) for key in keys])

    def forget(self, topic: Topic, keys: Iterable[str]) -> None:
        self.write_many("DELETE FROM topics WHERE kind = ? AND key = ?", [(topic, key) for key in keys])


def silence_in_sessions(subject: str) -> None:
    """From now on, neither the hook nor the plugin speaks of it."""
    Flags(state.own_files(), flags.SILENCED).set(subject)

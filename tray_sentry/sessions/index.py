"""Facts about transcripts, so that each is read only once. It can be deleted at any time, and holds no verdict."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from tray_sentry.core import entrypoints
from tray_sentry.storage.database import MAX_VALUES, Database, placeholders


class TranscriptKind(IntEnum):
    """The values are stored, in the column `is_subagent`."""

    SESSION = 0
    SUBAGENT = 1
    STUB = 2
    """It holds no message, but only records such as a title."""


class Row(NamedTuple):
    profile: str
    bucket: str
    id: str
    folder: str
    """The start folder, or "" if it cannot be established."""
    began_in: str
    """Its first recorded folder. It differs from `folder` after a move, and if it is filed under another."""
    recorded: bool
    """Whether `folder` comes from the transcript itself."""
    started: float
    modified: float
    size: int
    entrypoint: str
    kind: TranscriptKind

    @property
    def is_misfiled(self) -> bool:
        """Its bucket is named neither after where it began nor after where it was moved to."""
        return bool(self.began_in) and not self.recorded


class Version(NamedTuple):
    """Of a file."""

    size: int
    modified: float


class FolderUse(NamedTuple):
    folder: str
    first: float
    last: float
    last_by_a_person: float | None
    """None if only scripts have started there."""


class StoredWork(NamedTuple):
    """What a session did, as the JSON that `sessions.work` writes."""

    touched: str = ""
    branch: str = ""
    reading: str = ""


_COLUMNS = "profile, bucket, id, folder, began_in, recorded, started, modified, size, entrypoint, is_subagent"
_IS_SESSION = f"is_subagent = {TranscriptKind.SESSION}"
_KINDS = list(TranscriptKind)


def _row(values: Sequence[Any]) -> Row:
    *texts, recorded, started, modified, size, entrypoint, kind = values
    return Row._make((*texts, bool(recorded), started, modified, size, entrypoint, _KINDS[kind]))


class Index(Database):
    # Writing transcripts

    def put(self, rows: Sequence[Row]) -> None:
        """Each gets a higher serial than any before it."""
        self.write_many(f"REPLACE INTO transcripts ({_COLUMNS}) VALUES ({placeholders(Row._fields)})", rows)

    def drop(self, profile: str, bucket: str, ids: Sequence[str]) -> None:
        sql = "DELETE FROM transcripts WHERE profile = ? AND bucket = ? AND id = ?"
        self.write_many(sql, [(profile, bucket, name) for name in ids])

    # Rows

    def _select(self, condition: str, *values: Any) -> list[Row]:
        return list(map(_row, self.query(f"SELECT {_COLUMNS} FROM transcripts {condition}", *values)))

    def written_after(self, profile: str, serial: int) -> dict[int, Row]:
        """The next few sessions, by their serials."""
        sql = f"""SELECT serial, {_COLUMNS} FROM transcripts NOT INDEXED
            WHERE serial > ? AND profile = ? AND {_IS_SESSION} ORDER BY serial LIMIT {MAX_VALUES}"""
        return {found[0]: _row(found[1:]) for found in self.query(sql, serial, profile)}

    def with_serial(self, serial: int) -> Row | None:
        """None if it has changed or gone since."""
        return next(iter(self._select("WHERE serial = ?", serial)), None)

    def unrecorded(self, profile: str, used_since: float) -> list[Row]:
        condition = "INDEXED BY unrecorded WHERE recorded = 0 AND profile = ? AND modified >= ?"
        return self._select(condition, profile, used_since)

    def in_bucket(self, profile: str, bucket: str) -> list[Row]:
        return self._select("WHERE profile = ? AND bucket = ? ORDER BY id", profile, bucket)

    def with_id(self, profile: str, session_id: str) -> list[Row]:
        """A session's transcript and any copies of it, in the order of `sessions`."""
        condition = f"WHERE id = ? AND profile = ? AND {_IS_SESSION} ORDER BY started DESC, modified DESC, bucket"
        return self._select(condition, session_id, profile)

    def origins(self, profile: str) -> list[Row]:
        """The latest session of each combination of bucket and folders."""
        latest = f"""SELECT serial AS latest, max(started) FROM transcripts
            WHERE profile = ? AND {_IS_SESSION}
            GROUP BY bucket, folder, recorded, CASE WHEN NOT recorded THEN began_in END"""
        return self._select(f"JOIN ({latest}) ON serial = latest ORDER BY bucket, folder, began_in", profile)

    def unused_since(self, profile: str, moment: float) -> list[Row]:
        return self._select(f"WHERE profile = ? AND {_IS_SESSION} AND modified < ? ORDER BY id", profile, moment)

    def sessions(self, profile: str, used_since: float) -> Iterator[tuple[Row, StoredWork]]:
        """Newest first. Of a transcript and its copy, only the one that was used last."""
        sql = f"""SELECT {_COLUMNS}, touched, branch FROM transcripts LEFT JOIN work USING (id, profile)
            WHERE profile = ? AND {_IS_SESSION} AND max(started, modified) >= ?
            ORDER BY started DESC, modified DESC, bucket, id"""
        seen = set()
        for *values, touched, branch in self.stream(sql, profile, used_since):
            row = _row(values)
            if row.id not in seen:
                seen.add(row.id)
                yield row, StoredWork(touched=touched or "", branch=branch or "")

    # Single columns

    def _column(self, sql: str, *values: Any) -> list[str]:
        return [value for (value,) in self.query(sql, *values)]

    def buckets(self, profile: str) -> list[str]:
        return self._column("SELECT DISTINCT bucket FROM transcripts WHERE profile = ?", profile)

    def folders(self) -> set[str]:
        return set(self._column("SELECT DISTINCT folder FROM transcripts"))

    def existing_among(self, ids: Sequence[str]) -> set[str]:
        existing: set[str] = set()
        for start in range(0, len(ids), MAX_VALUES):
            batch = ids[start : start + MAX_VALUES]
            existing.update(self._column(f"SELECT id FROM transcripts WHERE id IN ({placeholders(batch)})", *batch))
        return existing

    def ids_of_kind(self, profile: str, bucket: str, kind: TranscriptKind) -> list[str]:
        sql = "SELECT id FROM transcripts WHERE profile = ? AND bucket = ? AND is_subagent = ? ORDER BY id"
        return self._column(sql, profile, bucket, kind)

    def recorded_folders(self, profile: str, bucket: str) -> list[str]:
        sql = f"SELECT DISTINCT folder FROM transcripts WHERE profile = ? AND bucket = ? AND recorded AND {_IS_SESSION}"
        return sorted(self._column(sql, profile, bucket))

    def versions(self, profile: str, bucket: str) -> dict[str, Version | None]:
        """As each transcript was when it was read; None where reading it again may tell more."""
        sql = "SELECT id, size, modified, recorded FROM transcripts WHERE profile = ? AND bucket = ?"
        rows = self.query(sql, profile, bucket)
        return {name: Version(size, modified) if recorded else None for name, size, modified, recorded in rows}

    def last_use(self, profile: str) -> list[FolderUse]:
        """Each start folder, the most recently used first."""
        by_a_person = f"CASE WHEN entrypoint NOT GLOB '{entrypoints.SCRIPT}*' THEN modified END"
        sql = f"""SELECT folder, min(started), max(modified) AS last, max({by_a_person}) FROM transcripts
            WHERE profile = ? AND {_IS_SESSION} AND folder != '' GROUP BY folder ORDER BY last DESC, folder"""
        return [FolderUse(*found) for found in self.query(sql, profile)]

    def count_subagents(self, profile: str, used_since: float) -> int:
        sql = "SELECT count(*) FROM transcripts WHERE profile = ? AND is_subagent = ? AND modified >= ?"
        return int(self.query(sql, profile, TranscriptKind.SUBAGENT, used_since)[0][0])

    # Work

    def work(self, profile: str, ids: Sequence[str]) -> dict[str, StoredWork]:
        """Of at most MAX_VALUES sessions."""
        sql = f"SELECT id, touched, branch, reading FROM work WHERE profile = ? AND id IN ({placeholders(ids)})"
        return {name: StoredWork(*facts) for name, *facts in self.query(sql, profile, *ids)}

    def put_work(self, profile: str, works: dict[str, StoredWork]) -> None:
        rows = [(name, profile, *work) for name, work in works.items()]
        self.write_many("REPLACE INTO work VALUES (?, ?, ?, ?, ?)", rows)

    def prune_work(self) -> None:
        self.query("DELETE FROM work WHERE id NOT IN (SELECT id FROM transcripts)")

"""Brings the index in line with one profile's store."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable

from tray_sentry.claude import transcript
from tray_sentry.claude.projects import Store, is_link
from tray_sentry.core.layout import Layout
from tray_sentry.core.text import plain
from tray_sentry.errors import describe
from tray_sentry.sessions.index import Index, Row, TranscriptKind, Version
from tray_sentry.sessions.transcript_rows import RowReader, version_of
from tray_sentry.state.log import Failures
from tray_sentry.storage import pulse

Progress = Callable[[int, int], None]
"""Told how many are done, of how many."""
WHOLE_STORE = ""
"""The key of `Scanner.unreadable` for `projects/` itself."""
_BATCH = 1000
_SAMPLE = 5
_SETTLED_NS = 3_000_000_000
"""A folder's time may not show a second change within its granularity."""
_LOOK_AGAIN = 0
"""In place of a bucket's time."""


class Scanner:
    """Each method that changes the index says whether it did."""

    def __init__(self, layout: Layout, index: Index, failures: Failures) -> None:
        self._layout = layout
        self._index = index
        self._failures = failures
        self._profile = layout.root
        self.store = Store(layout.real_folder(layout.projects))
        self.buckets: dict[str, tuple[str, ...]] = {}
        """Each with the names of the links that lead to it."""
        self.unreadable: dict[str, str] = {}
        """By bucket, why it could not be listed."""
        self.focus: Callable[[str], bool] | None = None
        """For an index in memory: of other buckets than these, only enough is read to know their folders."""
        self._listed_at: dict[str, int] = {}

    def scan(self, thorough: bool, progress: Progress | None = None) -> bool:
        """Looks into the buckets that changed. A thorough scan looks into all, and notices rewritten files."""
        return self._layout.disk.together(lambda: self._scan(thorough, progress))

    def _scan(self, thorough: bool, progress: Progress | None) -> bool:
        self._layout.forget()
        self.store = Store(self._layout.real_folder(self._layout.projects))
        try:
            self.buckets = self.store.buckets()
        except OSError as error:
            self.unreadable = {WHOLE_STORE: describe(error)}
            return False
        self.unreadable = {}

        earlier = {} if thorough else self._listed_at
        has_changed = False
        for bucket in set(earlier or self._index.buckets(self._profile)) - self.buckets.keys():
            has_changed |= self._compare(bucket, thorough)[1]
        listed_at = dict.fromkeys(self.buckets, _LOOK_AGAIN)
        to_read = {}
        for bucket in self.buckets:
            pulse.beat()
            try:
                modified = os.stat(os.path.join(self.store.root, bucket)).st_mtime_ns
                if modified != earlier.get(bucket):
                    stale, has_dropped = self._compare(bucket, thorough)
                    to_read[bucket] = stale if self._is_in_focus(bucket) else stale[:_SAMPLE]
                    has_changed |= has_dropped
            except OSError as error:
                self.unreadable[bucket] = describe(error)
                continue
            if abs(time.time_ns() - modified) >= _SETTLED_NS:
                listed_at[bucket] = modified
        self._read(to_read, progress)
        self._listed_at = listed_at
        return has_changed or any(to_read.values())

    def _is_in_focus(self, bucket: str) -> bool:
        return self.focus is None or self.focus(bucket) or bool(self.buckets[bucket])

    def look_into(self, bucket: str) -> bool:
        """Catches up with one bucket that came or went, at a cost that does not grow with the store."""
        path = os.path.join(self.store.root, bucket)
        if is_link(path) or any(self.buckets.values()):  # Links give buckets further names.
            return self.scan(thorough=False)
        if os.path.isdir(path):
            self.buckets[bucket] = ()
        else:
            self.buckets.pop(bucket, None)
        self._listed_at[bucket] = _LOOK_AGAIN
        try:
            stale, has_dropped = self._compare(bucket, thorough=True)
        except OSError:
            return self.scan(thorough=False)
        self._read({bucket: stale})
        return has_dropped or bool(stale)

    def look_at(self, bucket: str, ids: Iterable[str]) -> None:
        """Catches up with single transcripts, at a cost that does not grow with the store."""
        wanted = set(ids)
        present = {name for name in wanted if self.store.has_transcript(bucket, name)}
        self._index.drop(self._profile, bucket, list(wanted - present))
        self._listed_at.setdefault(bucket, _LOOK_AGAIN)
        self._read({bucket: list(present)})

    def look_again(self, rows: Iterable[Row]) -> bool:
        """Reads those of the rows' transcripts that have changed."""
        changed = [row for row in rows if self._version(row.bucket, row.id) != (row.size, row.modified)]
        for row in changed:
            self.look_at(row.bucket, [row.id])
        return bool(changed)

    def subagents_beside(self, bucket: str) -> dict[str, list[str]]:
        """Their paths, by session. Release 2.0 keeps them beside their session, which only their content names."""
        by_session: dict[str, list[str]] = {}
        for name in self._index.ids_of_kind(self._profile, bucket, TranscriptKind.SUBAGENT):
            path = self.store.path(bucket, name)
            with contextlib.suppress(OSError):
                by_session.setdefault(transcript.read_head(path).session_id, []).append(path)
        return by_session

    def _version(self, bucket: str, name: str) -> Version:
        pulse.beat()
        return version_of(self.store.path(bucket, name))

    def _compare(self, bucket: str, thorough: bool) -> tuple[list[str], bool]:
        """Drops what is gone. Returns the transcripts to read, and whether any were dropped."""
        present = self.store.transcripts(bucket) if bucket in self.buckets else []
        known = self._index.versions(self._profile, bucket)
        gone = list(known.keys() - present)
        self._index.drop(self._profile, bucket, gone)
        stale = []
        for name in present:
            if name not in known or (thorough and known[name] != self._version(bucket, name)):
                stale.append(name)
        return stale, bool(gone)

    def _read(self, ids_by_bucket: dict[str, list[str]], progress: Progress | None = None) -> None:
        reader = RowReader(self._layout, self.store, self.buckets)
        wanted = [(bucket, name) for bucket, ids in ids_by_bucket.items() for name in sorted(ids)]
        unrecorded = []
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            rows = list(filter(None, (self._read_one(reader, bucket, name) for bucket, name in batch)))
            self._index.put([row for row in rows if row.recorded])
            unrecorded += [row for row in rows if not row.recorded]
            if progress:
                progress(start + len(batch), len(wanted))
        # These take their folder from the others in their bucket, so they come last.
        folders = {bucket: self._only_folder(reader, bucket) for bucket in {row.bucket for row in unrecorded}}
        self._index.put([row._replace(folder=folders[row.bucket]) for row in unrecorded])

    def _read_one(self, reader: RowReader, bucket: str, name: str) -> Row | None:
        pulse.beat()
        try:
            return reader.read(bucket, name)
        except Exception as error:
            self._failures.record(f"read session {plain(name[:8])}", error)
            return reader.unread(bucket, name)

    def _only_folder(self, reader: RowReader, bucket: str) -> str:
        folders = self._index.recorded_folders(self._profile, bucket) or reader.finder.named(bucket)
        different = set(map(self._layout.flavour.key, folders))
        return folders[0] if len(different) == 1 else ""

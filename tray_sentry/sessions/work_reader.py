"""Keeping up with what each session did: its transcript is read once, and then only what was appended."""

import contextlib
import math
import os
import zlib

from tray_sentry.claude import activity, titles
from tray_sentry.claude.activity import Act
from tray_sentry.claude.projects import SUFFIX
from tray_sentry.core.disk import READ_FLAGS
from tray_sentry.core.text import plain
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.scanner import Progress
from tray_sentry.sessions.session import Session
from tray_sentry.sessions.work import Work
from tray_sentry.storage import pulse
from tray_sentry.storage.database import MAX_VALUES

_CHECKED_BYTES = 256


def _checksum_before(path: str, offset: int) -> int:
    start = max(0, offset - _CHECKED_BYTES)
    with open(os.open(path, READ_FLAGS), "rb", buffering=0) as file:
        file.seek(start)
        return zlib.crc32(file.read(offset - start))


class WorkReader:
    """For one profile, and one look at its store."""

    def __init__(self, profile: IndexedProfile) -> None:
        self._profile = profile
        self._store = profile.scanner.store
        self._subagents_beside: dict[str, dict[str, list[str]]] = {}

    def update(self, sessions: list[Session], progress: Progress | None = None) -> dict[str, Work]:
        """Returns each one's work, and brings its project and branch up to date."""
        works = {}
        for start in range(0, len(sessions), MAX_VALUES):
            batch = [session for session in sessions[start : start + MAX_VALUES] if session.bucket]
            works.update(self._update_batch(batch))
            if progress:
                progress(min(start + MAX_VALUES, len(sessions)), len(sessions))
        return works

    def _update_batch(self, sessions: list[Session]) -> dict[str, Work]:
        works = self.load([session.id for session in sessions])
        changed = {}
        for session in sessions:
            pulse.beat()
            work = works[session.id]
            is_read = work.reading.size == session.size and work.reading.modified == session.modified
            if session.live or not is_read:
                work = self.read_on(session, work)
                works[session.id] = work
                changed[session.id] = work
            self.judge(session, work)
        self.save(changed)
        return works

    def load(self, ids: list[str]) -> dict[str, Work]:
        stored = self._profile.index.work(self._profile.root, ids)
        return {name: Work.from_stored(stored[name]) if name in stored else Work() for name in ids}

    def save(self, works: dict[str, Work]) -> None:
        self._profile.index.put_work(self._profile.root, {name: work.as_stored() for name, work in works.items()})

    def judge(self, session: Session, work: Work) -> None:
        session.branch = work.branch
        session.assessment = self._profile.sessions.assess(session, work.touched)
        edited = self._profile.sessions.edited_homes(session, work.touched)
        session.also_works_in = tuple(home for home in edited if home != session.project)
        session.has_edited_its_project = session.project in edited

    def title(self, session: Session, work: Work | None) -> str:
        if not (work and work.reading.title_rank):
            return ""
        return titles.title_at(self._store.path(session.bucket, session.id), work.reading.title_at)

    def read_on(self, session: Session, work: Work, budget: float = math.inf) -> Work:
        """Returns `work` with what was appended since, or a new one if a transcript was rewritten.

        It reads about `budget` bytes of each file at most.
        """
        path = self._store.path(session.bucket, session.id)
        try:
            with contextlib.suppress(OSError):
                facts = os.stat(path)
                session.size = facts.st_size
                session.modified = facts.st_mtime
                subagents = self._subagents(session, path)
                if not self._has_only_grown(work, path, subagents):
                    work = Work()
                self._read_own(work, path, budget)
                for name, subagent in sorted(subagents.items()):
                    self._read_subagent(work, name, subagent, budget)
                if budget == math.inf:
                    work.reading.size = facts.st_size
                    work.reading.modified = facts.st_mtime
        except Exception as error:
            self._profile.failures.record(f"read session {plain(session.id[:8])}", error)
        return work

    def _has_only_grown(self, work: Work, path: str, subagents: dict[str, str]) -> bool:
        """An undo makes a transcript shorter, and a sync can put another in its place."""
        reading = work.reading
        if reading.offset and _checksum_before(path, reading.offset) != reading.checksum:
            return False
        for name, offset in reading.subagent_offsets.items():
            if name not in subagents or os.path.getsize(subagents[name]) < offset:
                return False
        return True

    def _read_own(self, work: Work, path: str, budget: float) -> None:
        reading = work.reading
        reader = activity.Reader(reading.offset, reading.title_rank, reading.title_at)
        try:
            for event in reader.events(path, budget):
                work.count(event, self._profile.layout.disk)
        finally:
            reading.offset = reader.offset
        reading.checksum = _checksum_before(path, reader.offset)
        reading.title_rank = reader.title_rank
        reading.title_at = reader.title_at
        if reader.branch is not None:
            work.branch = reader.branch

    def _read_subagent(self, work: Work, name: str, path: str, budget: float) -> None:
        offsets = work.reading.subagent_offsets
        reader = activity.Reader(offsets.get(name, 0), title_rank=titles.RENAMED)  # So that it looks for no title.
        try:
            for event in reader.events(path, budget):
                if event.act != Act.MOVED:  # It only inherits the shell's folder.
                    work.count(event, self._profile.layout.disk)
        finally:
            offsets[name] = reader.offset

    def _subagents(self, session: Session, path: str) -> dict[str, str]:
        """Their transcripts, by name."""
        if session.bucket not in self._subagents_beside:
            self._subagents_beside[session.bucket] = self._profile.scanner.subagents_beside(session.bucket)
        paths = list(self._subagents_beside[session.bucket].get(session.id, ()))
        paths += [entry.path for entry in self._store.subagents(path.removesuffix(SUFFIX))]
        return {os.path.basename(each): each for each in paths}

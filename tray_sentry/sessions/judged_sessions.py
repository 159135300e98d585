"""One profile's sessions, each judged by its folder, its work and its process."""

import dataclasses
import os
from collections import Counter
from collections.abc import Iterator

from tray_sentry import state
from tray_sentry.claude.open_sessions import OpenSessions
from tray_sentry.claude.running import RunningSession
from tray_sentry.core import added_memory, flags, held_memory, rule
from tray_sentry.core.flags import Flags
from tray_sentry.sessions import evidence, touches
from tray_sentry.sessions.index import Row, StoredWork
from tray_sentry.sessions.records import Records
from tray_sentry.sessions.session import Assessment, Session
from tray_sentry.sessions.touches import Touched, Touches
from tray_sentry.sessions.verdicts import Verdicts
from tray_sentry.state.notices import SessionNotice

_RESUMED_AFTER = 5.0
_UNNOTICED = SessionNotice()


class JudgedSessions:
    """A view that keeps nothing of its own."""

    def __init__(self, verdicts: Verdicts, records: Records, open_sessions: OpenSessions) -> None:
        self._verdicts = verdicts
        self._index = records.index
        self._notices = records.notices
        self._open = open_sessions
        self._root = verdicts.profile.root

    # Lists

    def all(self, used_since: float = 0) -> Iterator[Session]:
        return self._listed(used_since, only_misplaced=False)

    def misplaced(self, used_since: float = 0) -> Iterator[Session]:
        return self._listed(used_since, only_misplaced=True)

    def _listed(self, used_since: float, only_misplaced: bool) -> Iterator[Session]:
        launched = {session.id: session for session in self.without_transcript()}
        for session in launched.values():
            if session.assessment.misplaced or not only_misplaced:
                yield session
        for session in self.with_transcript(used_since, only_misplaced):
            if session.id not in launched:
                yield session

    def with_transcript(self, used_since: float = 0, only_misplaced: bool = False) -> Iterator[Session]:
        """Their work is as far as it was last read. `WorkReader.update` reads on."""
        notices = self._notices.new_or_dismissed()
        with_added_memory = set(Flags(state.own_files(), flags.ADDED_MEMORY).names())
        for row, work in self._index.sessions(self._root, used_since):
            if not only_misplaced or self._verdicts.is_misplaced(row.folder, row.bucket):
                yield self._from_row(row, notices.get(row.id, _UNNOTICED), work, row.id in with_added_memory)

    def without_transcript(self) -> Iterator[Session]:
        """Running sessions that no transcript tells of: not yet prompted, or resumed in a wrong folder."""
        for launch in self._open.launches():
            session = self.of_launch(launch)
            rows = self._index.with_id(self._root, launch.session_id)
            if rows and not self._is_resumed_astray(session, rows[0]):
                continue
            if rows:
                session.key = f"{session.id}@{launch.started}"
            notice = self._notices.of(session.key)
            session.is_new = notice.is_new
            session.dismissed = notice.dismissed
            yield session

    def _is_resumed_astray(self, running: Session, stored: Row) -> bool:
        is_resumed = running.started > stored.started + _RESUMED_AFTER
        was_in_place = not self._verdicts.assess(stored.folder, stored.bucket).misplaced
        return is_resumed and was_in_place and running.assessment.alarming

    # Single sessions

    def with_id(self, session_id: str) -> Session | None:
        rows = self._index.with_id(self._root, session_id)
        return self.of_row(rows[0]) if rows else None

    def again(self, session: Session) -> Session | None:
        """As it is now, with its work as far as that was read. None if it has left nothing behind."""
        for launched in self.without_transcript():
            if launched.key == session.key:
                return launched
        rows = self._index.with_id(self._root, session.id)
        if not rows:
            return None
        work = self._index.work(self._root, [session.id]).get(session.id, StoredWork())
        return self._from_row(rows[0], self._notices.of(session.id), work, may_have_added_memory=True)

    def of_row(self, row: Row) -> Session:
        """Without its work."""
        return self._from_row(row, self._notices.of(row.id), StoredWork(), may_have_added_memory=True)

    def _from_row(self, row: Row, notice: SessionNotice, work: StoredWork, may_have_added_memory: bool) -> Session:
        session = Session(
            id=row.id,
            profile=row.profile,
            bucket=row.bucket,
            folder=row.folder,
            started=row.started,
            modified=row.modified,
            entrypoint=row.entrypoint,
            assessment=self._verdicts.assess(row.folder, row.bucket),
            key=row.id,
            processes=self._open.processes_of(row.id, row.bucket),
            is_new=notice.is_new,
            dismissed=notice.dismissed,
            size=row.size,
            began_in=row.began_in,
            branch=work.branch,
        )
        touched = touches.from_json(work.touched) if _lacks_a_project(session.assessment) else {}
        if touched or session.processes or may_have_added_memory:
            session.assessment = self.assess(session, touched)
        return session

    def of_launch(self, launch: RunningSession, folder: str = "") -> Session:
        """As its process shows it, whatever its transcript says. `folder` is for one that has just moved."""
        folder = folder or launch.cwd
        session = Session(
            id=launch.session_id,
            profile=self._root,
            bucket="",
            folder=folder,
            started=launch.started,
            modified=launch.started,
            entrypoint=launch.entrypoint,
            assessment=self._verdicts.assess(folder),
            key=launch.session_id,
            processes=self._open.processes_of(launch.session_id) or (launch,),
        )
        session.assessment = self.assess(session, {})
        return session

    # Judging

    def assess(self, session: Session, touched: Touched) -> Assessment:
        assessment = self._verdicts.assess(session.folder, session.bucket)
        if touched and _lacks_a_project(assessment):
            assessment = _by_what_it_read(self._by_its_work(assessment, touched, session.started), touched)
        if session.processes:
            assessment = self._by_its_process(assessment, session.folder, session.processes[0])
        if assessment.verdict and rule.MEMORY in assessment.loses:
            added = added_memory.read(state.own_files(), session.id)
            if added.projects:
                verdict = added_memory.applied_to(assessment.verdict, added, self._verdicts.checker)
                assessment = dataclasses.replace(assessment, verdict=verdict)
        return assessment

    def edited_homes(self, session: Session, touched: Touched) -> list[str]:
        """The most edited first."""
        if session.assessment.verdict is None:
            return []
        edits: Counter[str] = Counter()
        for owner, counts in self._by_owner(
            session.assessment.verdict, touched, session.started, only_edits=True
        ).items():
            if home := self._verdicts.home_at(owner):
                edits[home.path] += counts.edits
        return [home for home, _ in edits.most_common()]

    def _by_owner(self, verdict: rule.Verdict, touched: Touched, started: float, only_edits: bool = False) -> Touched:
        own_memory = os.path.join(verdict.start.memory_dir, "") if verdict.start.memory_dir else None
        by_owner: Touched = {}
        for folder, counts in touched.items():
            is_own_memory = own_memory and os.path.join(folder, "").startswith(own_memory)
            if is_own_memory or (only_edits and not counts.edits):
                continue
            if owner := self._verdicts.owner_of(self._verdicts.moved_work.now_at(folder, started)):
                by_owner.setdefault(owner, Touches()).add(counts)
        return by_owner

    def _by_its_work(self, by_folder: Assessment, touched: Touched, started: float) -> Assessment:
        verdict = by_folder.verdict
        assert verdict is not None
        by_owner = self._by_owner(verdict, touched, started)
        conclusion = evidence.conclude(by_owner, lambda folder: self._verdicts.assess(folder).verdict)
        if conclusion.project and started >= self._verdicts.taken_by_a_stranger_at(conclusion.project.path):
            return Assessment(verdict.status, rule.worked_in(verdict, conclusion.project), worked_in=True)
        if conclusion.is_across_projects:
            verdict = rule.working_across(verdict)
        return Assessment(verdict.status, verdict, project_candidates=conclusion.candidates)

    def _by_its_process(self, assessment: Assessment, folder: str, process: RunningSession) -> Assessment:
        """It may have been resumed elsewhere, or hold another folder's memory after `/cd`."""
        verdict = assessment.verdict
        if verdict is None or verdict.status == rule.ALLOWED:
            return assessment
        if process.cwd != folder:
            there = self._verdicts.assess(process.cwd).verdict
            if verdict.misplaced and there and there.project and not there.misplaced:
                return Assessment(verdict.status, rule.resumed_in(verdict, there))
            return assessment
        held = held_memory.read(state.own_files(), str(process.pid), process.started)
        if held and held.folder != folder and (other := self._verdicts.assess(held.folder).verdict):
            return dataclasses.replace(assessment, verdict=rule.holding(verdict, other))
        return assessment


def _by_what_it_read(assessment: Assessment, touched: Touched) -> Assessment:
    """A start above a project gets its instructions with the first of its files, but never its memory."""
    verdict = assessment.verdict
    if verdict is None or verdict.home is None or rule.INSTRUCTIONS not in verdict.loses:
        return assessment
    key_of = verdict.start.layout.flavour.key
    if not any(counts.gave_instructions and key_of(folder) == verdict.home.key for folder, counts in touched.items()):
        return assessment
    return dataclasses.replace(assessment, verdict=rule.corrected(verdict, rule.INSTRUCTIONS, is_lost=False))


def _lacks_a_project(assessment: Assessment) -> bool:
    """Only then does a session's work matter."""
    verdict = assessment.verdict
    return verdict is not None and verdict.status == rule.HOMELESS and verdict.project is None

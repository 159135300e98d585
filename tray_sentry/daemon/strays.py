"""Following the sessions that run in a wrong folder, to notice when one begins to work in a project."""

from collections.abc import Iterator
from dataclasses import dataclass

from tray_sentry.core import rule
from tray_sentry.sessions import touches
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import Session
from tray_sentry.sessions.work import Work
from tray_sentry.sessions.work_reader import WorkReader
from tray_sentry.state.notices import Started

_MAX_FOLLOWED = 100
_IDLE_AFTER = 600
_BUDGET = 16 * 1024 * 1024
"""Of one transcript in one look, so that a huge one holds up no alert."""


@dataclass
class _Stray:
    session: Session | None = None
    """None until it has a transcript."""
    work: Work | None = None


class Strays:
    def __init__(self, profile: IndexedProfile) -> None:
        self._profile = profile
        self._followed: dict[str, _Stray] = {}
        self._reader = WorkReader(profile)
        self.has_news = False
        """In the last look, one of them had touched further folders."""

    def __bool__(self) -> bool:
        return bool(self._followed)

    def follow(self, new: list[Session]) -> None:
        """Call it whenever the sessions have changed. A new one is followed even if it is not known to be running."""
        profile = self._profile
        ids = []
        for launch in profile.open_sessions.launches():
            if profile.verdicts.assess(launch.cwd).status == rule.HOMELESS:
                ids.append(launch.session_id)
        ids += [session.id for session in reversed(new) if session.assessment.status == rule.HOMELESS]
        ids += self._followed
        wanted = list(dict.fromkeys(ids))[:_MAX_FOLLOWED]
        self._followed = {name: _Stray(work=self._followed.get(name, _Stray()).work) for name in wanted}
        self._reader = WorkReader(profile)

    def with_a_new_project(self, now: float) -> Iterator[Session]:
        """Each session is given once, when its project first shows."""
        notices = self._profile.records.notices
        self.has_news = False
        for name, stray in list(self._followed.items()):
            is_fresh = stray.session is None
            stray.session = stray.session or self._profile.sessions.with_id(name)
            session = stray.session
            if session and session.assessment.status == rule.HOMELESS:
                self._read_on(stray, session, is_fresh)
                if session.assessment.worked_in and not notices.was_project_told(name):
                    notices.set_project_told([Started(name, session.started)])
                    yield session
            is_idle = session is None or abs(now - session.modified) > _IDLE_AFTER
            if is_idle and not self._profile.open_sessions.processes_of(name):
                del self._followed[name]

    def _read_on(self, stray: _Stray, session: Session, is_fresh: bool) -> None:
        work = stray.work or self._reader.load([session.id])[session.id]
        offset = work.reading.offset
        touched = touches.as_json(work.touched)
        work = self._reader.read_on(session, work, _BUDGET)
        stray.work = work

        has_touched_more = touches.as_json(work.touched) != touched
        if has_touched_more:  # Other growth is not worth a write, and is cheap to read again.
            self._reader.save({session.id: work})
            self.has_news = True
        may_have_made_a_project = bool(work.touched) and not session.project and work.reading.offset != offset
        if has_touched_more or may_have_made_a_project:
            self._profile.reconsider(work.touched)
        if is_fresh or has_touched_more or may_have_made_a_project:
            self._reader.judge(session, work)
            if not session.assessment.needs_a_move:  # It stays withdrawn, though one of its projects is renamed.
                self._profile.records.notices.take_off_the_badge(session.key)

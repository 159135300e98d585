"""Telling new sessions from known ones, so that each is reported once."""

import contextlib
from collections.abc import Callable

from tray_sentry import state
from tray_sentry.claude import transcript
from tray_sentry.core import rule
from tray_sentry.core.chosen_starts import ChosenStarts
from tray_sentry.core.memory_loss import MOVED
from tray_sentry.core.text import plain
from tray_sentry.sessions.index import Row
from tray_sentry.sessions.profile_sessions import FAILED, ProfileSessions
from tray_sentry.sessions.session import Session
from tray_sentry.state.watermark import Watermark

GRACE = 3.0
"""How long a transcript with no `cwd` yet must stand still before its folder is taken from its bucket."""
_SLACK = 5.0
_TOLD, _BLIND, _GUARDED = "told", "blind-until", "guarded"
_WAITS_FOR_A_CONFIG = 86400

Report = Callable[[Session, bool], None]
"""Gets a new misplaced session, and whether it calls for a notification."""


class NewSessions:
    def __init__(self, profile: ProfileSessions, now: float) -> None:
        self._profile = profile
        self._index = profile.index
        self._root = profile.root
        saved = Watermark.load(self._root)
        self._mark = saved or Watermark(self._root, float(now))
        self._is_first_look = saved is None
        self._mark.save()
        self.pending: dict[Row, float] = {}
        """Transcripts that are still being written, each with when it was first seen as it is now."""
        self._processes: set[str] = set()
        """Running processes that were reported."""
        self._started: list[Session] = []
        self._generation = -1
        self._blind_until = 0.0
        self._was_guarded = self._root in self._index.stamps(_GUARDED)
        self._is_waiting = False

    def save(self) -> None:
        self._mark.save()

    def _check_index(self, now: float) -> None:
        """An index that was lost, or could not be written, lacks marks for what the watermark has passed."""
        mark = self._mark
        if self._generation != self._index.generation:
            self._generation = self._index.generation
            self._blind_until = self._index.stamps(_BLIND).get(self._root, 0.0)
            if mark.told > self._index.stamps(_TOLD).get(self._root, 0.0):
                self.forget_until(mark.told)
        if max(mark.since, self._blind_until) > now + _SLACK:  # The clock was set back.
            mark.since, mark.told = min(mark.since, now - 60), min(mark.told, now - 60)
            self._blind_until = min(self._blind_until, now - 60)
            self._index.stamp(_BLIND, self._root, self._blind_until)
            mark.save()

    def forget_until(self, moment: float) -> None:
        """Sessions up to then count as reported, though their marks are gone."""
        if moment > self._blind_until:
            self._blind_until = moment
            self._index.stamp(_BLIND, self._root, moment)

    def take_started(self) -> list[Session]:
        """The new sessions since the last call, wherever they started."""
        started, self._started = self._started, []
        return started

    def collect(self, now: float, uptime: float, report: Report) -> bool:
        """Reports what is new, and says whether there was anything to look at."""
        profile = self._profile
        self._check_index(now)
        if not profile.config.is_guarded and (profile.error or self._was_guarded):
            self._is_waiting = True  # Until there is a rule to judge them by: a sync can take the file away a while.
            return False
        if self._is_waiting:
            self.forget_until(now - _WAITS_FOR_A_CONFIG)
            self._is_waiting = False
        if profile.config.is_guarded and not self._was_guarded:
            self._was_guarded = True
            self._index.stamp(_GUARDED, self._root, now)
        if self._is_first_look:  # A whole history, which need not be loaded.
            self._index.set_handled_before(self._root, self._mark.since - _SLACK)
        rows = self._index.unhandled(self._root)
        earlier = self.pending
        self.pending = {}
        for row in rows:
            is_fresh = not row.recorded and not row.ran_in and abs(now - row.modified) < 60
            if is_fresh and uptime - earlier.get(row, uptime) < GRACE:
                self.pending[row] = earlier.get(row, uptime)
        ripe = [row for row in rows if row not in self.pending]
        new = list(filter(self._may_be_new, map(self._as_forked, ripe)))
        profile.reconsider({row.folder or row.bucket for row in new})
        told = 0.0
        failed = {row.id for row in new}
        for session in [*profile.without_transcript(), *map(profile.stored, new)]:
            with profile.failures.contain(f"report session {plain(session.id[:8])}"):
                told = max(told, self._deal_with(session, now, report))
                if session.assessment is not FAILED:
                    failed.discard(session.id)
        ripe = [row for row in ripe if row.id not in failed]  # The others are tried again at the next step.
        self._index.set_handled(ripe)
        if told and (told > self._mark.told or self._mark.told > now):
            self._mark.told = told
            self._index.stamp(_TOLD, self._root, told)
            self._mark.save()
        self._processes &= {launch.process for launch in profile.running.values()}
        self._is_first_look = False
        return bool(ripe)

    def _as_forked(self, row: Row) -> Row:
        """A fork begins with its parent's times. So a new file that seems old started when it was last spoken to."""
        edge = max(self._mark.since - _SLACK, self._blind_until)
        if self._is_first_look or row.is_subagent or not row.started <= edge < row.modified:
            return row
        with contextlib.suppress(OSError):
            if (latest := transcript.last_message_time(self._profile.scanner.store.path(row.bucket, row.id))) > edge:
                return row._replace(started=latest)
        return row

    def _may_be_new(self, row: Row) -> bool:
        return not row.is_subagent and row.started >= self._mark.since - _SLACK

    def _deal_with(self, session: Session, now: float, report: Report) -> float:
        """Returns its start if it was not dealt with before."""
        known, dismissed = self._index.mark_of(session.key)
        if known is not None or session.assessment.status == rule.UNKNOWN:
            return 0.0
        if self._is_first_look:
            is_new = min(session.started, session.modified) >= self._mark.since
        else:
            is_new = session.started >= self._mark.since - _SLACK and session.started > self._blind_until
        self._started += [session] if is_new else []
        if is_new and session.assessment.misplaced:
            is_repeat = session.process in self._processes
            self._processes |= {session.process} - {""}
            pid = session.process.partition("@")[0]
            session.is_new = True
            choices = ChosenStarts(state.own_files())
            if session.headless:
                was_chosen = choices.covers(session.folder, session.id, pid)
            else:
                was_chosen = choices.claim(session.folder, session.id, pid, session.started)
            session.dismissed = dismissed or was_chosen
            # Reported before it is marked: a kill between the two repeats one report, and loses none.
            report(session, session.unseen and not is_repeat and not _has_its_own_alert(session))
            dismissed = session.dismissed
        self._index.mark(session.key, session.started, is_new, dismissed)
        return min(session.started, now + _SLACK)


def _has_its_own_alert(session: Session) -> bool:
    """A start in a home that has moved is announced as that finding, and not as a wrong folder."""
    verdict = session.assessment.verdict
    return bool(verdict and verdict.memory_loss and not verdict.project and verdict.memory_loss.kind == MOVED)

"""Telling new sessions from known ones, so that each is reported once."""

import contextlib
from collections.abc import Callable

from tray_sentry import state
from tray_sentry.claude import transcript
from tray_sentry.core import rule
from tray_sentry.core.chosen_starts import ChosenStarts
from tray_sentry.core.text import plain
from tray_sentry.daemon.new_forks import NewForks
from tray_sentry.sessions.index import Row
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import Session
from tray_sentry.sessions.verdicts import FAILED
from tray_sentry.state.notices import Started
from tray_sentry.state.watermark import CLOCK_SLACK, Watermark

GRACE = 3.0
"""How long a transcript with no `cwd` yet must stand still before its folder is taken from its bucket."""
_FRESH = 60
_WAITS_FOR_A_CONFIG = 86400

Report = Callable[[Session, bool], None]
"""Gets a new misplaced session, and whether it calls for a notification."""


class NewSessions:
    def __init__(self, profile: IndexedProfile, now: float) -> None:
        self._profile = profile
        self._index = profile.index
        self._notices = profile.records.notices
        self.watermark = Watermark(self._notices, profile.root, now)
        self._is_first_look = self.watermark.is_first_watch
        self._was_guarded = self.watermark.was_ever_guarded()
        self._is_waiting_for_a_config = False
        self._index_generation = -1
        self._serial = 0
        """Of the last row of the index that was looked at."""
        self._to_try_again: set[int] = set()
        """The serials of rows that could not be dealt with yet."""
        self.pending: dict[Row, float] = {}
        """Transcripts that are still being written, each with when it was first seen as it is now."""
        self._reported_processes: set[tuple[int, float]] = set()
        self._started: list[Session] = []
        self._forks = NewForks(profile)

    def take_started(self) -> list[Session]:
        """The new sessions since the last call, wherever they started."""
        started = self._started
        self._started = []
        return started

    def collect(self, now: float, uptime: float, report: Report) -> bool:
        """Reports what is new, and says whether there was anything to look at."""
        profile = self._profile
        self.watermark.check(now)
        if not self._has_a_rule(now):
            return False
        unseen = self._unseen_rows()
        ripe = self._ripe(unseen, now, uptime)
        self._to_try_again = unseen.keys() - ripe.keys()
        profile.note_starts({row.folder or row.bucket for row in ripe.values()})

        for session in profile.sessions.without_transcript():
            self._try_to_deal_with(session, now, uptime, report)
        for serial, row in sorted(ripe.items(), key=lambda item: item[1].started):
            if not self._try_to_deal_with(profile.sessions.of_row(row), now, uptime, report):
                self._to_try_again.add(serial)

        self._reported_processes &= {launch.process for launch in profile.open_sessions.registered}
        self._is_first_look = False
        return bool(ripe.keys() - self._to_try_again)

    def _has_a_rule(self, now: float) -> bool:
        """A sync can take the config away for a while. Sessions wait until there is one to judge them by."""
        is_guarded = self._profile.config.is_guarded
        if not is_guarded and (self._profile.error or self._was_guarded):
            self._is_waiting_for_a_config = True
            return False
        if self._is_waiting_for_a_config:
            self._is_waiting_for_a_config = False
            self.watermark.forget_until(now - _WAITS_FOR_A_CONFIG)
        if is_guarded and not self._was_guarded:
            self._was_guarded = True
            self.watermark.set_guarded(now)
        return True

    # Which rows to look at

    def _unseen_rows(self) -> dict[int, Row]:
        """Those that may be new, by serial. The others are noted as history."""
        if self._index_generation != self._index.generation:
            self._index_generation = self._index.generation
            self._serial = 0
            self._to_try_again = set()
        unseen = {}
        for serial in self._to_try_again:
            if row := self._index.with_serial(serial):
                unseen[serial] = self._as_forked(row)
        while batch := self._index.written_after(self._profile.root, self._serial):
            unseen.update(self._sort_out(batch))
            self._serial = max(batch)
        return unseen

    def _sort_out(self, batch: dict[int, Row]) -> dict[int, Row]:
        seen = self._notices.seen_among([row.id for row in batch.values()])
        may_be_new = {}
        history = []
        for serial, stored in batch.items():
            if stored.id in seen:
                continue
            row = self._as_forked(stored)
            if row.started >= self.watermark.since - CLOCK_SLACK:
                may_be_new[serial] = row
            elif row.recorded:
                history.append(Started(row.id, row.started))
        self._notices.set_seen(history, is_new=False)
        return may_be_new

    def _as_forked(self, row: Row) -> Row:
        """A fork begins with its parent's times. So a new file that seems old started when it was last spoken to."""
        edge = self.watermark.edge
        if self._is_first_look or not row.started <= edge < row.modified:
            return row
        with contextlib.suppress(OSError):
            latest = transcript.last_message_time(self._profile.scanner.store.path(row.bucket, row.id))
            if latest > edge:
                return row._replace(started=latest)
        return row

    def _ripe(self, rows: dict[int, Row], now: float, uptime: float) -> dict[int, Row]:
        """All but those that may still be about to record their folder."""
        earlier = self.pending
        self.pending = {}
        ripe = {}
        for serial, row in rows.items():
            first_seen = earlier.get(row, uptime)
            is_being_written = not row.began_in and abs(now - row.modified) < _FRESH
            if is_being_written and uptime - first_seen < GRACE:
                self.pending[row] = first_seen
            else:
                ripe[serial] = row
        return ripe

    # One session

    def _try_to_deal_with(self, session: Session, now: float, uptime: float, report: Report) -> bool:
        """False if it is to be tried again."""
        with self._profile.failures.contain(f"report session {plain(session.id[:8])}"):
            if session.assessment.status == rule.UNKNOWN or self._notices.of(session.key).is_seen:
                return session.assessment is not FAILED
            if self._forks.must_wait(session, uptime):
                return False
            self._deal_with(session, now, report)
            return True
        return False

    def _deal_with(self, session: Session, now: float, report: Report) -> None:
        if self._is_first_look:
            session.is_new = min(session.started, session.modified) >= self.watermark.since
        else:
            session.is_new = session.started > self.watermark.edge
        if session.is_new:
            self._started.append(session)
        # It is reported before it is noted: a kill between the two repeats one report, and loses none.
        if session.is_new and session.assessment.misplaced:
            self._report(session, report)
        self._notices.set_seen([Started(session.key, session.started)], session.is_new)
        self.watermark.advance(session.started, now)

    def _report(self, session: Session, report: Report) -> None:
        if not session.dismissed and _was_chosen(session):
            session.dismissed = True
            self._notices.dismiss([Started(session.key, session.started)])
        processes = {process.process for process in session.processes if process.entry}
        is_after_clear = bool(processes & self._reported_processes)
        self._reported_processes |= processes
        report(session, session.unseen and not is_after_clear and not _has_its_own_alert(session))


def _was_chosen(session: Session) -> bool:
    choices = ChosenStarts(state.own_files())
    pid = str(session.processes[0].pid) if session.processes else ""
    if session.headless:
        return choices.covers(session.folder, session.id, pid)
    return choices.claim(session.folder, session.id, pid, session.started)


def _has_its_own_alert(session: Session) -> bool:
    """A start in a home that has moved is announced as that finding, and not as a wrong folder."""
    verdict = session.assessment.verdict
    return bool(verdict and verdict.memory_loss and not verdict.project and verdict.memory_loss.kind.has_moved)

"""Keeping up with one profile: its file events, its index and its new sessions."""

from collections.abc import Callable

from watchdog.observers.api import BaseObserver

from tray_sentry.actions.hook_watch import HookWatch
from tray_sentry.core.text import plain, short_path
from tray_sentry.daemon.new_sessions import NewSessions, Report
from tray_sentry.daemon.strays import Strays
from tray_sentry.daemon.watcher import ProfileWatch
from tray_sentry.errors import Problem
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import Session
from tray_sentry.state.heartbeat import WatchMode

_STILL_WRITTEN = 600
_NONE = -1


class WatchedProfile:
    def __init__(self, profile: IndexedProfile, observer: BaseObserver, wake: Callable[[], None], now: float) -> None:
        self.profile = profile
        self.watch = ProfileWatch(observer, profile.layout, wake)
        self.new_sessions = NewSessions(profile, now)
        self.strays = Strays(profile)
        self.hook = HookWatch(profile, now)
        self.events_seen = 0
        self._started: list[Session] = []
        self._generation = _NONE

    @property
    def mode(self) -> WatchMode:
        return self.watch.projects.mode

    def problems(self) -> list[Problem]:
        found = []
        if self.hook.problem:
            found.append(self.hook.problem)
        failure = self.watch.projects.failure
        if failure and not self.profile.layout.disk.mount:
            where = short_path(self.profile.layout.projects)
            found.append(Problem(f"{where} cannot be watched ({plain(failure)}), so alerts come a little later."))
        return found

    @property
    def started(self) -> tuple[Session, ...]:
        """Those that `take_started` will give."""
        return tuple(self._started)

    def take_started(self) -> list[Session]:
        """The new sessions since the last call, wherever they started."""
        started = self._started
        self._started = []
        return started

    def catch_up(self, now: float, uptime: float, *, is_sweep: bool, is_review: bool, report: Report) -> bool:
        """Says whether anything changed. Watch first and call this second, so that nothing falls between the two."""
        generation = self.profile.index.generation
        is_refill = self._generation != generation
        self._generation = _NONE  # If this fails, the events that it took are lost, and the next call reads everything.
        has_changed = self._scan(is_refill, is_sweep)
        has_changed |= self._look_again_at_unfinished(now, is_sweep)
        if is_review:
            self.profile.forget_verdicts()
        has_changed |= self.new_sessions.collect(now, uptime, report)
        self._started += self.new_sessions.take_started()
        if has_changed or is_review or self._started:
            self.strays.follow(self._started)
        self._generation = generation
        return has_changed

    def _scan(self, is_refill: bool, is_sweep: bool) -> bool:
        scanner = self.profile.scanner
        changes = self.watch.take()
        has_changed = self.profile.read_running()
        may_lack_events = self.mode == WatchMode.POLLING or bool(scanner.unreadable)
        if is_refill or is_sweep or changes.store or may_lack_events:
            has_changed |= scanner.scan(thorough=is_refill or changes.replaced)
        else:
            for bucket in changes.buckets:
                has_changed |= scanner.look_into(bucket)
        for bucket, ids in changes.transcripts.items():
            scanner.look_at(bucket, ids)
            self.events_seen += len(ids)
            has_changed = True
        return has_changed

    def _look_again_at_unfinished(self, now: float, is_sweep: bool) -> bool:
        """At transcripts that do not yet record their folder, since a line that is added gives no event."""
        profile = self.profile
        if is_sweep:
            return profile.scanner.look_again(profile.index.unrecorded(profile.root, 0))
        recent = profile.index.unrecorded(profile.root, now - _STILL_WRITTEN)
        return profile.scanner.look_again(row for row in recent if not row.is_misfiled)

"""Keeping up with one profile: its file events, its index and its new sessions."""

from collections.abc import Callable

from watchdog.observers.api import BaseObserver

from tray_sentry.core.text import plain, short_path
from tray_sentry.daemon.hook_watch import HookWatch
from tray_sentry.daemon.new_sessions import NewSessions, Report
from tray_sentry.daemon.strays import Strays
from tray_sentry.daemon.watcher import ProfileWatch
from tray_sentry.sessions import project_list
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import Session
from tray_sentry.state.heartbeat import WatchMode

_STILL_WRITTEN = 600


class WatchedProfile:
    def __init__(self, profile: IndexedProfile, observer: BaseObserver, wake: Callable[[], None], now: float) -> None:
        self.profile = profile
        self.watch = ProfileWatch(observer, profile.layout, wake)
        self.new_sessions = NewSessions(profile, now)
        self.strays = Strays(profile)
        self.hook = HookWatch(profile, now)
        self.events_seen = 0
        self._started: list[Session] = []
        self._generation = -1

    @property
    def mode(self) -> WatchMode:
        return self.watch.projects.mode

    def problems(self) -> list[str]:
        found = [self.hook.problem] if self.hook.problem else []
        if (failure := self.watch.projects.failure) and not self.profile.layout.disk.mount:
            where = short_path(self.profile.layout.projects)
            found.append(f"{where} cannot be watched ({plain(failure)}), so alerts come a little later.")
        return found

    def record_use(self) -> bool:
        """Keeps the list of projects in order of use. Says whether a new session's project lacks its memory."""
        started, self._started = self._started, []
        profile = self.profile
        with profile.contained("note the use of a project in"):
            project_list.record_use(profile, {session.folder: session.started for session in started if session.folder})
        return any(session.assessment.verdict and session.assessment.verdict.memory_loss for session in started)

    def catch_up(self, now: float, uptime: float, sweep: bool, review: bool, report: Report) -> bool:
        """Watches first and scans second, so that nothing falls between the two. Says whether anything changed."""
        profile = self.profile
        scanner = profile.scanner
        generation = profile.index.generation
        refill = self._generation != generation
        self._generation = -1  # If this fails, the events that it took are lost, and the next call reads everything.
        changes = self.watch.take()
        changed = profile.read_running()
        if refill or changes.store or sweep or self.mode == WatchMode.POLLING or scanner.unreadable:
            changed |= scanner.scan(thorough=refill or changes.replaced)
        else:
            for bucket in changes.buckets:
                changed |= scanner.look_into(bucket)
        for bucket, ids in changes.transcripts.items():
            scanner.look_at(bucket, ids)
            changed = True
            self.events_seen += len(ids)
        unsure = profile.index.unrecorded(profile.root, 0 if sweep else now - _STILL_WRITTEN)
        changed |= scanner.look_again(row for row in unsure if sweep or not row.is_misfiled)
        if review:
            profile.forget_verdicts()
        changed |= self.new_sessions.collect(now, uptime, report)
        self._started += self.new_sessions.take_started()
        if changed or review or self._started:
            self.strays.follow(self._started)
        self._generation = generation
        return changed

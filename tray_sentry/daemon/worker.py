"""The daemon's one worker. Events, requests and timers only wake it, and it runs one idempotent step."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable

from tray_sentry import __version__
from tray_sentry.actions import processes
from tray_sentry.actions.status import Overview, overview
from tray_sentry.claude.profile import remember
from tray_sentry.core import messages
from tray_sentry.core.text import plain
from tray_sentry.daemon import watcher
from tray_sentry.daemon.alerts import Alerts
from tray_sentry.daemon.exits import Exits
from tray_sentry.daemon.notify_once import NotifyOnce
from tray_sentry.daemon.reporter import Reporter
from tray_sentry.daemon.reviews import Reviews
from tray_sentry.daemon.watched_profile import WatchedProfile
from tray_sentry.sessions.catalog import Catalog, denied_homes
from tray_sentry.sessions.session import Session
from tray_sentry.state import heartbeat, inbox, prefs
from tray_sentry.state.heartbeat import WatchMode
from tray_sentry.state.notices import Topic
from tray_sentry.storage.lock import Lock

log = logging.getLogger(__name__)

TICK, POLL = 5.0, 2.0
"""How often the things that give no event are checked: the config, the store's identity, live processes.
POLL applies while the store itself gives none."""
FOLLOW = 4.0
"""How often the transcripts of running strays are looked at. A project is to be told within five seconds."""
SWEEP, REVIEW = 60.0, 1800.0
"""How often the store is looked over for lost events, and how often everything is judged again."""
_MAX_MARKS_BETWEEN_PRUNES, _HOMES_WATCHED = 5000, 50


class Worker:
    is_service = False

    def __init__(self, reporter: Reporter, clock: Callable[[], float] = time.time, lock: Lock | None = None) -> None:
        self._lock = lock
        self.reporter, self._clock = reporter, clock
        self._woken = threading.Event()
        self._stopping = False
        self._jobs: deque[Callable[[Catalog], object]] = deque()
        self._observer = watcher.start_observer()
        self._limit = watcher.WatchLimit(self.wake)
        self._inbox = watcher.FolderWatch(self._observer, str(inbox.DAEMON.folder), lambda names: self.wake(), False)
        self._watched: list[WatchedProfile] = []
        self._overview: Overview | None = None
        self._beat: heartbeat.Heartbeat | None = None
        self._is_ready = False
        self._born = time.monotonic()
        self._next_follow = self._born + FOLLOW
        self._homes_seen: object = None
        self._may_have_findings = True
        self._news: deque[Callable[[Catalog], object]] = deque()
        """From our own threads. Unlike a job, it is no reason to judge everything again."""
        self._exits = Exits(self._report_back, reporter.message)
        self._reviews = Reviews(self._report_back)
        self._open_catalog()

    def _open_catalog(self) -> None:
        self._prefs = prefs.load()
        self.catalog = catalog = Catalog()
        now = self._clock()
        self._watched = [WatchedProfile(profile, self._observer, self.wake, now) for profile in catalog.profiles]
        self._alerts = Alerts(catalog)
        self._problems = NotifyOnce(catalog.notices, Topic.PROBLEM, delay=3)
        self._desktop_problems = NotifyOnce(
            catalog.notices, Topic.DESKTOP_PROBLEM, delay=45
        )  # A panel may start after us.
        self._findings = NotifyOnce(catalog.notices, Topic.FINDING, delay=0)
        self._next_sweep = self._next_review = self._clock_offset = 0.0

    def _close_catalog(self) -> None:
        for watched in self._watched:
            watched.watch.close()
        self.catalog.close()

    @property
    def _answering(self) -> list[WatchedProfile]:
        return [watched for watched in self._watched if watched.profile.is_answering]

    # For other threads

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping = True
        self.wake()

    def submit(self, job: Callable[[Catalog], object]) -> None:
        self._jobs.append(job)
        self.wake()

    def _report_back(self, news: Callable[[Catalog], object]) -> None:
        self._news.append(news)
        self.wake()

    # The loop

    def run(self) -> None:
        try:
            while not self._stopping:
                self._woken.clear()
                self.step()
                self._rest_until(time.monotonic() + self._pause())
        finally:
            self.close()

    def close(self) -> None:
        self._close_catalog()
        self._limit.close()
        self._observer.stop()
        heartbeat.clear()

    def _rest_until(self, next_step: float) -> None:
        while True:
            next_follow = self._next_follow if any(watched.strays for watched in self._watched) else next_step + 1
            if next_follow <= time.monotonic():
                self.follow_strays()
            elif self._woken.wait(min(next_step, next_follow) - time.monotonic()) or next_step <= next_follow:
                return

    def follow_strays(self) -> None:
        """Much lighter than a step, since it runs more often."""
        now = self._clock()
        for watched in self._answering:
            with watched.profile.contained("follow the sessions in"):
                for session in watched.strays.with_a_new_project(now) if watched.strays else ():
                    self.reporter.project(session)
                    if alert := self._alerts.about_project(session, self._prefs, now):
                        self.reporter.alert(alert)
                    self._overview = None
                    self.wake()
        self._next_follow = time.monotonic() + FOLLOW

    def _pause(self) -> float:
        uptime = time.monotonic()
        pauses = [1.0 if self._exits.is_one_exiting else TICK]
        if self._alerts.is_waiting:
            pauses.append(self._alerts.quiet_until - uptime)
        for watched in self._watched:
            pauses += [] if watched.mode == WatchMode.EVENTS else [POLL]
            pauses += [(uptime - seen) / 2 for seen in watched.new_sessions.pending.values()]
        return max(0.005, min(pauses))

    def step(self) -> None:
        uptime = time.monotonic()
        now = self._clock()
        if not self._keep_own_files():
            self.stop()
            return
        self._inbox.ensure()
        requests = inbox.DAEMON.take()
        had_jobs = bool(self._jobs)
        if inbox.QUIT in requests:
            self.stop()
            return
        if inbox.TEST_NOTIFICATION in requests:
            self.reporter.message(*messages.TEST_NOTICE)
        for request in requests:
            if request.startswith(inbox.LINK):
                self.reporter.follow_link(request.removeprefix(inbox.LINK))
        for jobs in (self._jobs, self._news):
            while jobs:
                jobs.popleft()(self.catalog)
        earlier = self._prefs
        self._prefs = prefs.load()
        if earlier.profiles != self._prefs.profiles:
            self._close_catalog()
            self._open_catalog()

        sweep, review = self._what_is_due(now, uptime, asked=had_jobs or inbox.REFRESH in requests)
        self.catalog.records.reconnect(retries_failed=sweep)
        contain = self.catalog.failures.contain
        changed = self._catch_up(now, uptime, sweep, review)
        with contain("show a notification"):
            if alert := self._alerts.take(uptime):
                self.reporter.alert(alert)
        with contain("move a session that has exited"):
            self._exits.check(self.catalog)
        for watched in self._answering:
            with watched.profile.contained("check the hook of"):
                watched.hook.look(now, sweep)
        problems = self._tell_problems(now, uptime)
        self._publish(problems, force=inbox.REFRESH in requests)
        if not self._is_ready:
            self._is_ready = True
            self.reporter.ready()
        self._may_have_findings |= changed
        self._review(now, uptime, sweep, review)
        if review:
            self._homes_seen = self._look_at_homes()
            self._next_sweep = uptime + SWEEP * self.catalog.scale  # Only now is the first scan's size known.
            with contain("tidy the index"):
                self._prune()
        if self.reporter.has_tray:
            with contain("update the tray's menu"):
                if changed or review or self._overview is None:
                    self._overview = None  # If the next line fails, the next step tries again.
                    self._overview = overview(self.catalog)
                self.reporter.show(self._overview, problems, now)

    def _keep_own_files(self) -> bool:
        """Makes the state folder anew if it was deleted. False if another daemon has taken over meanwhile."""
        if self._lock is None or (self._lock.is_intact() and inbox.DAEMON.folder.is_dir()):
            return True
        time.sleep(0.3)  # Lets whoever deletes it finish.
        if not self._lock.is_intact():
            self._lock.release()
            if not self._lock.acquire():
                return False
            with self.catalog.failures.contain("restore tray-sentry's deleted files"):
                processes.restore_own_files(self._prefs)
            for watched in self._watched:
                watched.new_sessions.watermark.save()
            self._beat = None
            self._next_review = 0.0
        inbox.DAEMON.open()
        return True

    def _what_is_due(self, now: float, uptime: float, asked: bool) -> tuple[bool, bool]:
        """Whether to sweep the store, and whether to judge everything again."""
        has_jumped = abs(now - uptime - self._clock_offset) > 5  # The clock was set, or the machine slept.
        self._clock_offset = now - uptime
        events = sum(watched.events_seen for watched in self._watched)
        review = asked or has_jumped or uptime >= self._next_review or events > _MAX_MARKS_BETWEEN_PRUNES
        for profile in self.catalog.profiles:
            with profile.contained("read the config of"):
                review |= profile.reload(self._prefs)
        if not review and uptime < self._next_sweep:
            return False, False
        self._next_sweep = uptime + SWEEP * self.catalog.scale
        if review := review or self._homes_seen != self._look_at_homes():
            self._next_review = uptime + REVIEW * self.catalog.scale
        return True, review

    def _catch_up(self, now: float, uptime: float, sweep: bool, review: bool) -> bool:
        def report(session: Session, notify: bool) -> None:
            self.reporter.session(session)
            log.info("Session %s: %s in %s", plain(session.id), session.assessment.status, plain(session.folder))
            if notify:
                self._alerts.add(session, self._prefs, now, uptime)

        generation = self.catalog.index.generation
        limit = self._limit.take()
        changed = False
        if review:
            remember(self.catalog.profiles)
        for watched in self._answering:
            with watched.profile.contained():
                if review:
                    watched.profile.avoid_private_areas()
                if limit:
                    watched.watch.projects.give_up(limit)
                watched.watch.ensure(retry=sweep and not limit)
                changed |= watched.catch_up(now, uptime, sweep, review, report)
        if generation != self.catalog.index.generation:
            self.wake()
        return changed

    def _look_at_homes(self) -> object:
        """What may change about a home without any event: whether it is there, and the size of its index."""
        seen: list[object] = []
        for profile in self.catalog.answering:
            with profile.contained("check the homes of"):
                seen.append(len(paths := profile.checker.listed.paths()))
                for home in map(profile.checker.place, paths[:_HOMES_WATCHED]):
                    index = profile.layout.read_index(home.memory_dir or home.history_dir)
                    seen.append((profile.layout.disk.presence(home.path), len(index)))
        return seen

    def _prune(self) -> None:
        for watched in self._watched:
            watched.events_seen = 0
        processes.prune_flags(self.catalog)
        forgotten = self.catalog.records.prune()
        for watched in self._watched:
            watched.new_sessions.watermark.forget_until(forgotten)

    def _tell_problems(self, now: float, uptime: float) -> list[str]:
        problems = self.catalog.problems() + [problem for watched in self._watched for problem in watched.problems()]
        problems += self._reviews.problems
        desktop = list(filter(None, [self.reporter.problem]))
        if not prefs.is_quiet(self._prefs, now):
            due = self._problems.to_tell(problems, uptime)
            due += self._desktop_problems.to_tell(desktop, uptime, is_settled=uptime - self._born > SWEEP)
            for problem in due[:2]:
                self.reporter.message("Tray Sentry needs attention", problem)
        return problems + desktop

    def _review(self, now: float, uptime: float, sweep: bool, review: bool) -> None:
        is_stale = sweep and not all(watched.profile.checker.known.is_current() for watched in self._answering)
        is_urgent = any([watched.record_use() for watched in self._answering]) or review  # noqa: C419 (each must run)
        is_held = self.reporter.is_for_people and prefs.is_quiet(self._prefs, now)
        wants_findings = not is_held and (is_urgent or (sweep and self._may_have_findings))
        self._may_have_findings &= not wants_findings
        findings = self._reviews.take(self.catalog, review or is_stale, wants_findings, is_urgent)
        if findings is None or is_held:
            self._may_have_findings |= findings is not None  # They wait until notifications are wanted again.
            return
        found = {finding.id: finding for finding in findings}
        for finding_id in self._findings.to_tell(found, uptime):
            with self.catalog.failures.contain(f"report the finding {finding_id}"):
                self.reporter.finding(found[finding_id])

    def _publish(self, problems: list[str], force: bool) -> None:
        watching = {watched.profile.root: str(watched.mode) for watched in self._watched}
        beat = heartbeat.Heartbeat(os.getpid(), __version__, self.reporter.has_tray, 0, watching, problems)
        beat.is_service = self.is_service
        denied = (problem for profile in self.catalog.profiles for problem in denied_homes(profile))
        beat.own_problems = list(filter(None, [self.reporter.problem, *denied]))
        for problem in problems:
            if self._beat is None or problem not in self._beat.problems:
                log.warning("%s", problem)
        if force or beat != self._beat:
            heartbeat.write(beat)
        self._beat = beat

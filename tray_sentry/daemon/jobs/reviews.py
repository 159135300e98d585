"""When every project is reviewed, and telling of each finding once."""

import threading
import time
from functools import partial

from tray_sentry import state
from tray_sentry.actions import review
from tray_sentry.actions.review import Outcome, Review
from tray_sentry.audit.findings import Finding
from tray_sentry.daemon import events
from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Step
from tray_sentry.daemon.notify_once import NotifyOnce
from tray_sentry.daemon.watched_profile import WatchedProfile
from tray_sentry.sessions import project_list
from tray_sentry.state import log, prefs
from tray_sentry.state.notices import Topic

_REST_FACTOR = 1000
"""A review that only new sessions call for waits so many times as long as the last one took."""
_JOB = "look at your projects' memory"


class Reviews:
    def __init__(self, context: Context) -> None:
        self._told = NotifyOnce(context, Topic.FINDING, delay=0)
        self._in_feed = NotifyOnce(context, Topic.FINDING_IN_FEED, delay=0)
        self._running: Review | None = None
        self._is_urgent = False
        self._has_store_changed = False
        self._not_before = 0.0
        self._are_findings_complete = False
        self._found_meanwhile: dict[str, Finding] = {}
        """Since the last review began, which therefore may not know of them."""
        self._started_meanwhile: dict[str, dict[str, float]] = {}
        """Likewise: by profile, the folders of new sessions with their times."""
        context.at_close.callback(self._cancel)

    def note_starts(self, context: Context, step: Step, watched: WatchedProfile) -> None:
        """Keeps the list of projects in order of use. What a new session's project lacks needs no review."""
        started = watched.take_started()
        if not started:
            return
        for finding in review.findings_about(context.catalog, watched.profile, started):
            context.reviewed_findings[finding.id] = finding
            self._found_meanwhile[finding.id] = finding
        starts = {session.folder: session.started for session in started if session.folder}
        if self._running:
            self._started_meanwhile.setdefault(watched.profile.root, {}).update(starts)
        project_list.record_use(watched.profile, starts)

    def start_if_due(self, context: Context, step: Step) -> None:
        if step.is_review:
            self._is_urgent = True
        if step.have_sessions_changed:
            self._has_store_changed = True
        if not self._running and (self._is_urgent or self._is_worth_one(context, step)):
            self._running = Review()
            self._is_urgent = False
            self._has_store_changed = False
            self._found_meanwhile = {}
            threading.Thread(target=self._wait_for, args=[context, self._running], daemon=True).start()
        context.is_reviewing = self._running is not None

    def _is_worth_one(self, context: Context, step: Step) -> bool:
        if not step.is_sweep or step.uptime < self._not_before:
            return False
        is_list_current = all(watched.profile.checker.known.is_current() for watched in context.answering)
        return self._has_store_changed or not is_list_current

    def _wait_for(self, context: Context, running: Review) -> None:
        """On a thread of its own."""
        began = time.monotonic()
        try:
            outcome = running.outcome()
        except Exception as error:
            outcome = Outcome(findings=[], problems=[log.problem_of(_JOB, error)])
        context.report_back(partial(self._finish, context, outcome, time.monotonic() - began))

    def _finish(self, context: Context, outcome: Outcome, seconds: float) -> None:
        self._running = None
        self._not_before = time.monotonic() + _REST_FACTOR * seconds
        context.reviewed_findings = self._found_meanwhile | {finding.id: finding for finding in outcome.findings}
        self._are_findings_complete = not outcome.problems
        context.review_problems = outcome.problems
        for profile in context.catalog.answering:
            with profile.contained("list the projects of"):
                profile.checker.read_known_projects(state.own_files())
                project_list.record_use(profile, self._started_meanwhile.get(profile.root, {}))
        self._started_meanwhile = {}

    def _cancel(self) -> None:
        if self._running:
            self._running.cancel()

    def tell_findings(self, context: Context, step: Step) -> None:
        findings = context.reviewed_findings
        for finding_id in self._in_feed.to_tell(findings, step.uptime, is_settled=self._are_findings_complete):
            events.finding_appeared(findings[finding_id])
        if context.reporter.is_for_people and prefs.is_quiet(context.prefs, step.now):
            return  # They wait until notifications are wanted again.
        for finding_id in self._told.to_tell(
            context.reviewed_findings, step.uptime, is_settled=self._are_findings_complete
        ):
            with context.catalog.failures.contain(f"report the finding {finding_id}"):
                _tell(context, context.reviewed_findings[finding_id])


def _tell(context: Context, finding: Finding) -> None:
    notices = context.catalog.notices
    if finding.meaning.is_told_once:
        if finding.id in notices.times(Topic.FINDING_TOLD_FOR_GOOD):
            return
        notices.set_time(Topic.FINDING_TOLD_FOR_GOOD, [finding.id], time.time())
    context.reporter.finding(finding)

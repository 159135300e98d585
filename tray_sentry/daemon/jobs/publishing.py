"""Saying how things stand: to other processes in the heartbeat, and to the user in the tray."""

import logging
import os
import time

from tray_sentry import __version__
from tray_sentry.actions.status import Overview, overview
from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Step
from tray_sentry.daemon.jobs.problems import DESKTOP_DELAY
from tray_sentry.daemon.notify_once import NotifyOnce
from tray_sentry.sessions.catalog import denied_homes
from tray_sentry.state import event_feed, heartbeat
from tray_sentry.state.heartbeat import Heartbeat
from tray_sentry.state.notices import Topic

log = logging.getLogger(__name__)


class Publisher:
    def __init__(self, is_service: bool) -> None:
        self._is_service = is_service

    def publish(self, context: Context, step: Step) -> None:
        last = context.published
        is_first = not last.pid
        own_problems = list(step.desktop_problems)
        for profile in context.catalog.profiles:
            own_problems += denied_homes(profile)
        beat = Heartbeat(
            pid=os.getpid(),
            release=__version__,
            tray=context.reporter.has_tray,
            at=time.time() if is_first or step.is_answer_awaited else last.at,
            watching={watched.profile.root: str(watched.mode) for watched in context.watched},
            problems=step.all_problems,
            own_problems=own_problems,
            findings=[finding.message for finding in context.standing_findings],
            is_service=self._is_service,
            is_reviewing=context.is_reviewing,
        )
        for problem in beat.problems:
            if problem not in last.problems:
                log.warning("%s", problem)
        if beat != last:
            heartbeat.write(beat)
        context.published = beat
        if is_first:
            event_feed.add(event_feed.ready())
            context.reporter.ready()


class ProblemEvents:
    """Unlike a notification, an event waits neither for the problem to last nor for the end of a snooze."""

    def __init__(self, context: Context) -> None:
        self._told = NotifyOnce(context, Topic.PROBLEM_EVENT, delay=0)
        self._born = time.monotonic()

    def emit(self, context: Context, step: Step) -> None:
        is_desktop_up = step.uptime - self._born > DESKTOP_DELAY
        present = step.all_problems if is_desktop_up else step.problems
        is_settled = not context.is_reviewing and (is_desktop_up or not context.reporter.has_tray)
        by_text = {str(problem): problem for problem in present}
        for text in self._told.to_tell(by_text, step.uptime, is_settled=is_settled):
            event_feed.add(event_feed.problem(text))
            context.reporter.problem(by_text[text])


class TrayUpdater:
    def __init__(self) -> None:
        self._overview: Overview | None = None

    def update(self, context: Context, step: Step) -> None:
        if not context.reporter.has_tray:
            return
        if step.have_sessions_changed or step.is_review:
            context.is_menu_stale = True
        if context.is_menu_stale or self._overview is None:
            self._overview = overview(context.catalog)
            context.is_menu_stale = False
        context.reporter.show(self._overview, step.all_problems, context.standing_findings, step.now)

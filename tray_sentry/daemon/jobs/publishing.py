"""Saying how things stand: to other processes in the heartbeat, and to the user in the tray."""

import logging
import os
import time

from tray_sentry import __version__
from tray_sentry.actions.status import Overview, overview
from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Step
from tray_sentry.sessions.catalog import denied_homes
from tray_sentry.state import event_feed, heartbeat
from tray_sentry.state.heartbeat import Heartbeat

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
        new_problems = [problem for problem in beat.problems if problem not in last.problems]
        for problem in new_problems:
            log.warning("%s", problem)
        if beat != last:
            heartbeat.write(beat)
        context.published = beat
        if is_first:
            event_feed.add(event_feed.ready())
            context.reporter.ready()
        for problem in new_problems:
            event_feed.add(event_feed.problem(str(problem)))
            context.reporter.problem(problem)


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

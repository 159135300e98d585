"""Keeping up with sessions, and telling of those in a wrong folder."""

import logging

from tray_sentry.core.text import plain
from tray_sentry.daemon import events
from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Step
from tray_sentry.daemon.watched_profile import WatchedProfile
from tray_sentry.sessions.session import Session

log = logging.getLogger(__name__)


def prepare(context: Context, step: Step) -> None:
    context.catalog.records.reconnect(retries_failed=step.is_sweep)
    step.watch_limit = context.watch_limit.take()


def catch_up(context: Context, step: Step, watched: WatchedProfile) -> None:
    def report(session: Session, notifies: bool) -> None:
        context.reporter.session(session)
        events.session_started(session)
        log.info("Session %s: %s in %s", plain(session.id), session.assessment.status, plain(session.folder))
        if notifies:
            context.alerts.add(session, context.prefs, step.now, step.uptime)

    index = context.catalog.index
    generation = index.generation
    if step.watch_limit:
        watched.watch.projects.give_up(step.watch_limit)
    watched.watch.ensure(retry=step.is_sweep and not step.watch_limit)
    if watched.catch_up(step.now, step.uptime, is_sweep=step.is_sweep, is_review=step.is_review, report=report):
        step.have_sessions_changed = True
    if generation != index.generation:  # It failed on the way, and is to be filled again.
        context.wake()


def show_alert(context: Context, step: Step) -> None:
    if alert := context.alerts.take(step.uptime):
        context.reporter.alert(alert)


def follow_strays(context: Context, step: Step, watched: WatchedProfile) -> None:
    has_news = False
    for session in watched.strays.with_a_new_project(step.now):
        context.reporter.project(session)
        events.project_found(session)
        if alert := context.alerts.about_project(session, context.prefs, step.now):
            context.reporter.alert(alert)
        has_news = True
    if has_news or watched.strays.has_news:
        context.is_menu_stale = True
        context.wake()


def check_hook(context: Context, step: Step, watched: WatchedProfile) -> None:
    watched.hook.look(step.now, thorough=step.is_sweep)

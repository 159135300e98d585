"""Forgetting what concerns sessions that are gone."""

from tray_sentry.actions import processes
from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Depth, Step

_MAX_EVENTS_BETWEEN_PRUNES = 5000


def notice_need(context: Context, step: Step) -> None:
    if sum(watched.events_seen for watched in context.watched) > _MAX_EVENTS_BETWEEN_PRUNES:
        step.deepen(Depth.REVIEW)


def prune(context: Context, step: Step) -> None:
    for watched in context.watched:
        watched.events_seen = 0
    processes.prune_flags(context.catalog)
    latest_forgotten = context.catalog.records.prune()
    for watched in context.watched:
        watched.new_sessions.watermark.forget_until(latest_forgotten)

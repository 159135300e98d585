"""Gathering what is wrong, and telling of each problem once."""

from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Step
from tray_sentry.daemon.notify_once import NotifyOnce
from tray_sentry.state import prefs
from tray_sentry.state.notices import Topic
from tray_sentry.system.names import NAME

_DELAY = 3
DESKTOP_DELAY = 45
"""A panel may start after us."""
_DESKTOP_IS_KNOWN_AFTER = 60
_MAX_TOLD_AT_ONCE = 2


def gather(context: Context, step: Step) -> None:
    found = context.catalog.problems()
    for watched in context.watched:
        found += watched.problems()
    found += context.review_problems
    step.problems = list(dict.fromkeys(found))
    step.desktop_problems = list(context.reporter.problems)


class ProblemTeller:
    def __init__(self, context: Context, born: float) -> None:
        self._born = born
        self._ours = NotifyOnce(context, Topic.PROBLEM, delay=_DELAY)
        self._desktops = NotifyOnce(context, Topic.DESKTOP_PROBLEM, delay=DESKTOP_DELAY)

    def tell(self, context: Context, step: Step) -> None:
        if prefs.is_quiet(context.prefs, step.now):
            return
        is_desktop_known = step.uptime - self._born > _DESKTOP_IS_KNOWN_AFTER
        due = self._ours.to_tell(map(str, step.problems), step.uptime, is_settled=not context.is_reviewing)
        due += self._desktops.to_tell(map(str, step.desktop_problems), step.uptime, is_settled=is_desktop_known)
        for text in due[:_MAX_TOLD_AT_ONCE]:
            context.reporter.message(f"{NAME} needs attention", text, tag=text)

"""Keeping notifications true: each is updated or taken back when what it told of has been dealt with."""

from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Step


def revise_alerts(context: Context, step: Step) -> None:
    may_have_changed = context.is_menu_stale or step.have_sessions_changed or step.is_review
    if not (context.reporter.has_tray and may_have_changed):
        return
    for tag, alert in context.alerts.revisions().items():
        if alert:
            context.reporter.revise(alert)
        else:
            context.reporter.withdraw(tag)


class Concerns:
    """A finding's notification has its id as a tag, and a problem's has its text."""

    def __init__(self) -> None:
        self._tags: set[str] = set()

    def withdraw_the_settled(self, context: Context, step: Step) -> None:
        tags = {finding.id for finding in context.standing_findings}
        tags.update(map(str, step.all_problems))
        for tag in self._tags - tags:
            context.reporter.withdraw(tag)
        self._tags = tags

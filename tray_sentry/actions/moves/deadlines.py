"""What a move and its undo mean for Claude Code's cleanup, which goes by a transcript's time."""

import time

from tray_sentry.core import history
from tray_sentry.core.history import Limit
from tray_sentry.core.text import counted, day
from tray_sentry.rescue.plan import Plan
from tray_sentry.rescue.transcript_steps import Append
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.history_limit import RealLimit

_NS = 1e9
_YOUNG = history.DAY / 2
"""No limit is near for a transcript of that age."""


def _of_old_transcripts(plan: Plan, keep_time: bool) -> list[Append]:
    appends = [step for step in plan.steps if isinstance(step, Append) and step.keep_time == keep_time]
    return [step for step in appends if 0 < step.modified_ns / _NS < time.time() - _YOUNG]


def _near_deletion(appends: list[Append], limit: Limit) -> list[Append]:
    return [step for step in appends if step.modified_ns / _NS < time.time() - limit.warned_after]


def warnings_for(catalog: Catalog, plan: Plan) -> list[str]:
    """For a move that leaves sessions their times."""
    appends = _of_old_transcripts(plan, keep_time=True)
    if not appends:
        return []
    real = RealLimit(catalog.profile(plan.profile))
    near = {step.path for step in _near_deletion(appends, real.shortest)}
    if not near:
        return []
    now = time.time()
    first = min(step.modified_ns for step in appends) / _NS + real.shortest.seconds
    warning = (
        f"This move does not count as a use, so Claude Code may delete {counted(len(near), 'session')} "
        f"from {day(max(first, now), now)} on."
    )
    if real.of_profile.source != history.MANAGED:
        warning += f" {history.KEEP_COMMAND} prevents that."
    return [warning]


def spare_from_undo(plan: Plan) -> list[str]:
    """Keeps an undo from dating sessions back to their deletion. Returns what the user should be told."""
    appends = _of_old_transcripts(plan, keep_time=False)
    if not appends:
        return []
    with Catalog() as catalog:
        limit = RealLimit(catalog.refresh().profile(plan.profile)).shortest
    near = _near_deletion(appends, limit)
    for step in near:
        step.modified_ns = 0  # With no earlier time, it keeps the one that it has.
    if not near:
        return []
    return [f"{counted(len(near), 'session')} kept the date of the move, since Claude Code deletes older ones."]

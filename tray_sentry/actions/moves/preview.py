"""A plan as a person is shown it, and carrying it out."""

import time
from collections.abc import Callable

from tray_sentry.actions import listing
from tray_sentry.actions.moves import deadlines
from tray_sentry.actions.result import Result
from tray_sentry.core.text import day_and_time, short_path
from tray_sentry.rescue import journal
from tray_sentry.rescue.plan import Plan, Row, SessionRow
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.scanner import Progress
from tray_sentry.sessions.session import session_label


def quietly(done: int, total: int) -> None:
    """A `Progress` that shows nothing."""


class Preview:
    """What would happen. Nothing has changed yet."""

    def __init__(
        self,
        catalog: Catalog,
        make_plan: Callable[[Catalog], Plan],
        afterwards: Callable[[Catalog, Plan], None] | None = None,
    ) -> None:
        self._afterwards = afterwards
        self._make_plan = make_plan
        self._plan = make_plan(catalog)
        self.title = self._plan.title
        self.lines = lines_of(catalog, self._plan.rows)
        self.warnings = [*self._plan.failures, *self._plan.warnings, *deadlines.warnings_for(catalog, self._plan)]
        self.failures = self._plan.failures
        self.question = self._plan.question or "Go ahead?"
        self.session_ids = self._plan.session_ids
        self.is_empty = not self._plan.steps

    def carry_out(self, catalog: Catalog, progress: Progress = quietly, is_fresh: bool = False) -> Result:
        """It `is_fresh` if no one was asked since the preview was made."""
        read_at = catalog.read_at if is_fresh else 0
        remarks = journal.carry_out(self._plan, lambda: self._make_plan(catalog.refresh()), progress, read_at)
        if self._afterwards:
            self._afterwards(catalog, self._plan)
        return Result("Done.", remarks, self._plan.afterwards, self.failures)


def lines_of(catalog: Catalog, rows: list[Row]) -> list[str]:
    """Where they go to several homes, each home has a heading."""
    titles = listing.titles_of(catalog, {row.session_id for row in rows if isinstance(row, SessionRow)})
    by_home: dict[str, list[str]] = {}
    for row in rows:
        by_home.setdefault(row.home, []).append(_line(row, titles))
    if len(by_home) == 1:
        return next(iter(by_home.values()))
    lines = []
    for home in sorted(by_home):
        lines.append(f"To {short_path(home)}:")
        lines += [f"    {line}" for line in by_home[home]]
    return lines


def _line(row: Row, titles: dict[str, str]) -> str:
    if not isinstance(row, SessionRow):
        return row.text
    name = f"“{titles[row.session_id]}”" if row.session_id in titles else session_label(row.session_id)
    return f"{name} ({day_and_time(row.started, time.time())}, from {short_path(row.origin)})"

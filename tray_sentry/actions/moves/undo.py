"""Undoing the last move, or finishing one that was interrupted."""

import os

from tray_sentry.actions.moves.preview import lines_of, quietly
from tray_sentry.actions.result import Result
from tray_sentry.errors import Refused
from tray_sentry.rescue import journal
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.scanner import Progress
from tray_sentry.state import prefs

is_interrupted = journal.is_interrupted
can_undo = journal.can_undo


class Last:
    """The last move, which may have been interrupted."""

    def __init__(self, last: journal.Journal) -> None:
        self._journal = last
        self.title = last.plan.title
        self.is_complete = last.is_complete

    @property
    def question(self) -> str:
        if self.is_complete:
            return f'Undo "{self.title}"?'
        return f'Undo "{self.title}", which was interrupted?'

    def lines(self, catalog: Catalog) -> list[str]:
        if prefs.load().titles:
            catalog.refresh()
        return lines_of(catalog, self._journal.plan.rows)

    def has_moved(self, path: str) -> bool:
        sources = {step.path for step in self._journal.plan.steps}
        return not os.path.lexists(path) and os.path.realpath(path) in sources

    def undo(self, progress: Progress = quietly) -> Result:
        return Result("Undone.", journal.undo(self._journal, progress))

    def finish(self, progress: Progress = quietly) -> Result:
        """Completes what was interrupted, which may itself be an undo."""
        if self._journal.is_being_undone:
            return self.undo(progress)
        return Result("Finished.", journal.finish(self._journal, progress), self._journal.plan.afterwards)


def last() -> Last:
    if latest := journal.latest():
        return Last(latest)
    raise Refused("There is nothing to undo.")

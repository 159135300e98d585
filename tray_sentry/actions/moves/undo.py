"""Undoing the last move that the person saw, or finishing one that was interrupted."""

import os
from abc import ABC, abstractmethod
from dataclasses import asdict

from tray_sentry.actions.moves import deadlines, signals
from tray_sentry.actions.moves.preview import lines_of, quietly
from tray_sentry.actions.result import Result
from tray_sentry.claude.open_sessions import OpenSessions
from tray_sentry.claude.profile import all_layouts, layout_for
from tray_sentry.core.text import short_path
from tray_sentry.errors import Refused
from tray_sentry.rescue import journal
from tray_sentry.rescue.transcript_steps import MovedByClaudeCode
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.scanner import Progress
from tray_sentry.sessions.session import session_label
from tray_sentry.state import move_requests, prefs
from tray_sentry.state.move_requests import MoveRequest

is_interrupted = journal.is_interrupted


class Last(ABC):
    title: str
    is_complete = True
    """False for one that was interrupted."""

    @property
    def question(self) -> str:
        if self.is_complete:
            return f'Undo "{self.title}"?'
        return f'Undo "{self.title}", which was interrupted?'

    @abstractmethod
    def lines(self, catalog: Catalog) -> list[str]: ...

    @abstractmethod
    def undo(self, progress: Progress = quietly) -> Result: ...

    def finish(self, progress: Progress = quietly) -> Result:
        raise Refused("Nothing was interrupted.")


class WaitingMove(Last):
    def __init__(self, request: MoveRequest) -> None:
        self._request = request
        self.title = f"Move 1 running session to {short_path(request.to)}"

    def lines(self, catalog: Catalog) -> list[str]:
        return [f"{session_label(self._request.session_id)}, which is still waiting to move"]

    def undo(self, progress: Progress = quietly) -> Result:
        move_requests.call_off(self._request.session_id)
        return Result(f"{session_label(self._request.session_id)} stays where it is.")


class JournalledMove(Last):
    def __init__(self, last: journal.Journal) -> None:
        self._journal = last
        self.title = last.plan.title
        self.is_complete = last.is_complete

    def lines(self, catalog: Catalog) -> list[str]:
        if prefs.load().titles:
            catalog.refresh()
        return lines_of(catalog, self._journal.plan.rows)

    def has_moved(self, path: str) -> bool:
        sources = {step.path for step in self._journal.plan.steps}
        return not os.path.lexists(path) and os.path.realpath(path) in sources

    def undo(self, progress: Progress = quietly) -> Result:
        if result := self._send_back_while_running():
            return result
        spared = deadlines.spare_from_undo(self._journal.plan)
        return Result("Undone.", journal.undo(self._journal, progress) + spared)

    def _send_back_while_running(self) -> Result | None:
        """A session that moved while it ran goes back the same way. Its journal stays until it has arrived."""
        plan = self._journal.plan
        step = plan.steps[0] if plan.steps else None
        if not isinstance(step, MovedByClaudeCode):
            return None
        processes = OpenSessions.read(layout_for(plan.profile), all_layouts()).processes_of(step.session_id)
        if not processes:
            return None
        request = MoveRequest(
            session_id=step.session_id,
            profile=plan.profile,
            to=step.origin_folder,
            process=asdict(processes[0]),
            undoes=self._journal.number,
        )
        return signals.ask_to_move(request, processes)

    def finish(self, progress: Progress = quietly) -> Result:
        """Completes what was interrupted, which may itself be an undo."""
        if self._journal.is_being_undone:
            return self.undo(progress)
        return Result("Finished.", journal.finish(self._journal, progress), self._journal.plan.afterwards)


def _latest_waiting(since: float) -> MoveRequest | None:
    waiting = [request for request in move_requests.pending() if not request.undoes]
    latest = max(waiting, key=move_requests.time_of, default=None)
    return latest if latest and move_requests.time_of(latest) >= since else None


def can_undo(since: float = 0) -> bool:
    return journal.can_undo(since) or _latest_waiting(since) is not None


def interrupted() -> JournalledMove | None:
    latest = journal.latest() if journal.is_interrupted() else None
    return JournalledMove(latest) if latest and not latest.is_complete else None


def last() -> Last:
    latest = journal.latest()
    if latest and not latest.is_complete:
        return JournalledMove(latest)
    if waiting := _latest_waiting(since=latest.time if latest else 0):
        return WaitingMove(waiting)
    if latest:
        return JournalledMove(latest)
    raise Refused("There is nothing to undo.")

"""Where earlier moves took notes. A transcript names a note's first path, which may be another note's by now."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from tray_sentry.rescue import journal
from tray_sentry.rescue.index_steps import MoveEntries
from tray_sentry.rescue.steps import DropCopy, Move, Step
from tray_sentry.sessions.session import Session


@dataclass(frozen=True)
class EarlierMove:
    """Of one note."""

    source: str
    target: str
    """Empty if it was merged into what was there, and so is no note of its own any more."""
    time: float
    departed: frozenset[str]
    """The sessions that had been moved by then."""

    def came_after(self, session: Session) -> bool:
        """Whether all that this session wrote at `source` was written before."""
        return session.id in self.departed or session.modified <= self.time


def earlier_moves() -> Iterator[EarlierMove]:
    """The oldest first. One that was undone has no journal."""
    departed: frozenset[str] = frozenset()
    for done in journal.completed():
        departed = departed.union(done.plan.session_ids)
        for step in done.plan.steps:
            if _takes_a_note(step):
                target = step.target if isinstance(step, Move) else ""
                yield EarlierMove(step.path, target, done.time, departed)


def _takes_a_note(step: Step) -> bool:
    if isinstance(step, MoveEntries):
        return step.deletes_source
    return isinstance(step, Move | DropCopy) and os.path.splitext(step.path)[1] == ".md"

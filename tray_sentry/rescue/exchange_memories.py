"""For projects that have taken each other's places: their memory folders change places too, each as a whole."""

import os
from dataclasses import dataclass

from tray_sentry.core.commands import path_word
from tray_sentry.core.text import short_path
from tray_sentry.errors import Refused
from tray_sentry.rescue.planner import Planner
from tray_sentry.rescue.steps import MoveThatFolder


@dataclass
class MemoryMove:
    source: str
    target: str
    project: str
    """Where that is now."""


def plan(planner: Planner, moves: list[MemoryMove]) -> None:
    moves = [move for move in moves if os.path.lexists(move.source)]
    vacated = {move.source for move in moves}
    for move in moves:
        if move.target in vacated or not os.path.lexists(move.target):
            continue
        if os.path.islink(move.target) or os.listdir(move.target):
            raise Refused(
                f"{short_path(move.project)} has moved too, and has new notes already.",
                f"Run `tray-sentry relink {path_word(move.project)}` first, and then this again.",
            )
        planner.remove_folder(move.target)

    inodes = [os.lstat(move.source).st_ino for move in moves]
    for move, inode in zip(moves, inodes, strict=True):
        planner.plan.steps.append(MoveThatFolder(move.source, f"{move.source}-moving-{inode}", inode))
    for move, inode in zip(moves, inodes, strict=True):
        planner.make_folder(os.path.dirname(move.target))
        planner.plan.steps.append(MoveThatFolder(f"{move.source}-moving-{inode}", move.target, inode))
        planner.plan.show(f"The memory in {short_path(move.source)}: to {short_path(move.project)}")

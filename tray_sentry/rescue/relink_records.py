"""The part of a relink that changes Claude Code's own records of the old path."""

import ntpath
import os

from tray_sentry.claude import client_files as client
from tray_sentry.core.quickjson import load_strict_object
from tray_sentry.core.text import counted, short_path
from tray_sentry.rescue.folder_move import FolderMove
from tray_sentry.rescue.path_steps import Fields
from tray_sentry.rescue.plan import Plan
from tray_sentry.rescue.planner import Planner
from tray_sentry.rescue.project_entries import ProjectEntries

SESSIONS_INDEX = "sessions-index.json"
_PATHS_IN_THE_INDEX = ["fullPath", "projectPath", "originalPath"]


def sessions_index(plan: Plan, move: FolderMove, source: str, target: str) -> None:
    """Older releases list their sessions from it."""
    if not os.path.isfile(source):
        return
    old_bucket = os.path.basename(os.path.dirname(source))

    def follow(path: str) -> str:
        folder, name = ntpath.split(path)  # It knows the separators of every system.
        if ntpath.basename(folder) == old_bucket:
            return os.path.join(os.path.dirname(target), name)
        return move.to(path)

    step = Fields(target, names=_PATHS_IN_THE_INDEX, paths={}, before=[], after=[], is_shared=False)
    step.fill(source, follow)
    if step.before:
        plan.steps.append(step)


def client_files(planner: Planner, move: FolderMove) -> None:
    """Only with consent."""
    layout = planner.profile.layout
    for path in client.config_files(layout):
        _project_entries(planner.plan, move, path)
    _prompt_history(planner.plan, move, client.history_file(layout))


def _is_planned(plan: Plan, path: str) -> bool:
    """Profiles can share a file through a link."""
    real_path = os.path.realpath(path)
    for step in plan.steps:
        is_shared = isinstance(step, ProjectEntries) or (isinstance(step, Fields) and step.is_shared)
        if is_shared and os.path.realpath(step.path) == real_path:
            return True
    return False


def _project_entries(plan: Plan, move: FolderMove, path: str) -> None:
    if _is_planned(plan, path):
        return
    if step := ProjectEntries.plan(path, move):
        plan.steps.append(step)
        plan.show(f"{short_path(path)}: trust, local MCP servers and the project's other choices follow")


def _prompt_history(plan: Plan, move: FolderMove, path: str) -> None:
    if not os.path.isfile(path) or _is_planned(plan, path):
        return
    step = Fields(path, names=["project"], paths={}, before=[], after=[], is_shared=True)
    step.fill(path, move.spelt, lambda line: bool(load_strict_object(line)))
    if step.before:
        plan.steps.append(step)
        plan.show(f"{short_path(path)}: the history of {counted(len(step.before), 'prompt')} follows")

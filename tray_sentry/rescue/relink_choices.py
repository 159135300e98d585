"""The part of a relink that follows what was chosen for memories: each base, and our record of the choices."""

from collections.abc import Callable

from tray_sentry import state
from tray_sentry.core import local_settings, memory_choices
from tray_sentry.rescue.folder_move import FolderMove
from tray_sentry.rescue.own_file_steps import ChangeFlag
from tray_sentry.rescue.planner import Planner, is_same_folder
from tray_sentry.rescue.settings_edit import SettingsEdit

Follower = Callable[[str], str]
"""Gives where a memory folder goes, or "" for one that stays."""


def _moved(moves: list[FolderMove], folder: str) -> str:
    return next(filter(None, (move.to(folder) for move in moves)), folder)


def chosen_folders(moves: list[FolderMove]) -> list[str]:
    """As they lie now."""
    return [_moved(moves, choice.folder) for choice in memory_choices.read_all(state.own_files())]


def is_chosen(memory_dir: str) -> bool:
    """Whether it was chosen as any folder's memory or base."""
    chosen = [
        each for choice in memory_choices.read_all(state.own_files()) for each in (choice.memory_dir, choice.base_dir)
    ]
    return any(is_same_folder(each, memory_dir) for each in chosen if each)


def bases(planner: Planner, folders: list[str], follow: Follower) -> None:
    layout = planner.profile.layout
    for folder in folders:
        base_dir = local_settings.base_set_in(layout, folder)
        target = follow(base_dir) if base_dir else ""
        if not target:
            continue
        settings = SettingsEdit(layout, folder)
        settings.base_dir = layout.real_folder(target)
        if obstacle := settings.obstacle():
            planner.plan.warnings.append(obstacle)
        else:
            settings.plan(planner)


def records(planner: Planner, moves: list[FolderMove], followers: list[Follower]) -> None:
    def followed(memory_dir: str) -> str:
        if not memory_dir:
            return ""
        return next(filter(None, (follow(memory_dir) for follow in followers)), memory_dir)

    own = state.own_files()
    real_folder = planner.profile.layout.real_folder
    texts: dict[str, str] = {}
    choices = memory_choices.read_all(own)
    staying = {choice.folder for choice in choices if _moved(moves, choice.folder) == choice.folder}
    for choice in choices:
        earlier = choice.as_text()
        earlier_folder = choice.folder
        choice.folder = _moved(moves, choice.folder)
        if choice.folder != earlier_folder and choice.folder in staying:  # What was chosen there still holds.
            texts.setdefault(earlier_folder, "")
            continue
        choice.memory_dir = followed(choice.memory_dir)
        if choice.base_dir:
            choice.base_dir = real_folder(followed(choice.base_dir))
        if choice.brought_to:
            choice.brought_to = real_folder(followed(choice.brought_to))
        if choice.as_text() != earlier:
            texts.setdefault(earlier_folder, "")
            texts[choice.folder] = choice.as_text()
    for folder, text in texts.items():
        step = ChangeFlag(memory_choices.path_of(own, folder), memory_choices.stored_text(own, folder), text)
        planner.plan.steps.append(step)

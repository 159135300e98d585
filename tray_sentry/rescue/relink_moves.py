"""Which folders a relink follows. It is one, unless projects have taken each other's places."""

import os
from dataclasses import dataclass

from tray_sentry.core import identity
from tray_sentry.core.disk import PRESENT
from tray_sentry.core.folder_moves import FolderMoves
from tray_sentry.core.text import short_path
from tray_sentry.errors import Refused
from tray_sentry.rescue.folder_move import FolderMove
from tray_sentry.sessions.indexed_profile import IndexedProfile


@dataclass
class Relocation:
    """One project's."""

    move: FolderMove
    spellings: list[str]
    """Of the old path: as Claude Code recorded it, and as it was typed if that differs."""
    is_proven: bool = False
    taken_at: float | None = None
    """When another folder took the old path. What began there since is that one's."""
    is_taken_by_kin: bool = False
    """Whether that folder is a copy or a clone of the project."""


def relocations(profiles: list[IndexedProfile], old: str, new: str) -> list[Relocation]:
    """The one that was asked for; then that of the project which was at its new path before, and so on."""
    found = [_relocation(profiles, old, new)]
    while further := _where_the_earlier_one_went(profiles, found[-1].move.new):
        if any(each.move.old == found[-1].move.new for each in found):
            break
        found.append(_relocation(profiles, found[-1].move.new, further))
    return found


def _where_the_earlier_one_went(profiles: list[IndexedProfile], path: str) -> str:
    for profile in profiles:
        moves = FolderMoves(profile.layout, profile.checker.known)
        if (earlier := moves.left_from(path)) and (folder := moves.whereabouts(earlier)):
            return folder
    return ""


def _relocation(profiles: list[IndexedProfile], old: str, new: str) -> Relocation:
    layout = profiles[0].layout
    flavour = layout.flavour
    new = layout.start_dir(new)
    if layout.disk.presence(new) != PRESENT:
        raise Refused(f"{short_path(new)} does not exist. Move the folder first, then relink it.")
    typed = FolderMove(old, new, flavour)
    spellings = [typed.old_flavour.normal(old)]
    if not typed.is_foreign:
        # People leave a link at the old place, or above it. One that leads to the new place is not resolved.
        resolved = flavour.join(layout.start_dir(flavour.join(old, "..")), flavour.name_of(old))
        was_used_as_typed = any(os.path.isdir(each.layout.history_dir(spellings[0])) for each in profiles)
        if resolved not in (new, spellings[0]):
            spellings.insert(1 if was_used_as_typed else 0, resolved)
    if spellings[0] == new or len(typed.old_flavour.split(spellings[0])) == 1:
        raise Refused("OLD must be the folder's earlier path, and NEW its present one.")
    relocation = Relocation(FolderMove(spellings[0], new, flavour), spellings)
    _note_a_successor(profiles, relocation)
    return relocation


def _note_a_successor(profiles: list[IndexedProfile], relocation: Relocation) -> None:
    old = relocation.move.old
    new = relocation.move.new
    for profile in profiles:
        layout = profile.layout
        moves = FolderMoves(layout, profile.checker.known)
        project = moves.proven_origin(new, profile.checker.known.all_at(old))
        if project is None:
            continue
        relocation.is_proven = True
        if not layout.disk.is_folder(old) or layout.start_dir(old) != old or moves.is_husk(old):
            return
        relocation.is_taken_by_kin = moves.is_kin(project, old)
        born = identity.birth_time(layout.disk, old)
        if born > project.last_seen:
            relocation.taken_at = born
        else:  # It was renamed to there. That changed the time of both, and nothing makes it earlier.
            relocation.taken_at = min(os.stat(layout.disk.native(folder)).st_ctime for folder in (old, new))
        return

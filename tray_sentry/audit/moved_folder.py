"""Guessing where a folder went."""

from collections import deque
from typing import NamedTuple

from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.disk import PRESENT, Disk
from tray_sentry.core.folder_moves import FolderMoves
from tray_sentry.core.known_projects import KnownProject
from tray_sentry.core.paths import Flavour, Key
from tray_sentry.sessions.index import Row

_MAX_LISTINGS = 400
_MAX_DEPTH = 3
_BARREN = ("node_modules", "Library", "AppData", "proc", "sys", "usr")


class Use(NamedTuple):
    started: float
    folder: str
    key: Key


def uses(origins: list[Row], flavour: Flavour) -> list[Use]:
    """The latest first."""
    ours = (row for row in origins if flavour.is_absolute(row.folder))
    return sorted((Use(row.started, row.folder, flavour.key(row.folder)) for row in ours), reverse=True)


def guess(missing: str, checker: FolderChecker, used: list[Use]) -> str:
    """Of a project that we knew, only a folder that is like it. Never one that was seen side by side with it."""
    disk = checker.layout.disk
    moves = FolderMoves(checker.layout, checker.known)
    project = checker.known.at(missing)
    if project and project.marks:
        return moves.whereabouts(project) or _likeness_of(project, checker, used)
    # A folder of the same name, in use or nearby; else a neighbour that came into use when this one stopped.
    folder = _namesake_in_use(missing, disk, used) or _namesake_nearby(missing, disk) or _successor(missing, disk, used)
    last_use = max((use.started for use in used if use.folder == missing), default=0)
    was_in_use_by_then = any(known.first_seen < last_use for known in checker.known.all_at(folder))
    return "" if was_in_use_by_then else folder


def _likeness_of(project: KnownProject, checker: FolderChecker, used: list[Use]) -> str:
    disk = checker.layout.disk
    moves = FolderMoves(checker.layout, checker.known)
    candidates = [other.path for other in checker.known.with_any(project.marks)]
    candidates += [_namesake_in_use(project.path, disk, used), _namesake_nearby(project.path, disk)]
    for folder in filter(None, candidates):
        if folder != project.path and (moves.is_at(project, folder) or moves.guess(project, folder)):
            return folder
    return ""


def _namesake_in_use(missing: str, disk: Disk, used: list[Use]) -> str:
    name = disk.flavour.key(missing)[-1]
    for use in used:
        if use.key[-1] == name and disk.presence(use.folder) == PRESENT:
            return use.folder
    return ""


def _namesake_nearby(missing: str, disk: Disk) -> str:
    """Beneath the two nearest folders above it that still exist, the nearer first."""
    flavour = disk.flavour
    name = flavour.key(missing)[-1]
    above = flavour.lineage(missing)[1:-1]
    roots = [folder for folder in above if disk.presence(folder) == PRESENT][:2]
    waiting = deque((folder, 1) for folder in roots)
    for _ in range(_MAX_LISTINGS):
        if not waiting:
            break
        folder, depth = waiting.popleft()
        for child in disk.subfolders(folder):
            path = flavour.join(folder, child)
            if flavour.fold(child) == name:
                return path
            if depth >= _MAX_DEPTH or child.startswith(".") or child in _BARREN or path in roots:
                continue
            if folder == roots[0]:
                waiting.appendleft((path, depth + 1))
            else:
                waiting.append((path, depth + 1))
    return ""


def _successor(missing: str, disk: Disk, used: list[Use]) -> str:
    last_use = next((use.started for use in used if use.folder == missing), None)
    if not last_use:
        return ""
    parent = disk.flavour.key(missing)[:-1]
    later = [use.folder for use in used if use.key[:-1] == parent and use.started > last_use]
    if len(later) == 1 and disk.presence(later[0]) == PRESENT:
        return later[0]
    return ""

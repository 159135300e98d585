"""Writing the list of known projects, which `core.known_projects` describes and reads."""

import contextlib
import os
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from tray_sentry import state
from tray_sentry.core import find_losses, identity, known_projects
from tray_sentry.core.disk import PRESENT
from tray_sentry.core.folder_moves import FolderMoves, has_left_something
from tray_sentry.core.known_projects import KnownProject, KnownProjects
from tray_sentry.core.layout import slug
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.storage import files

_MAX_FORMER = 3
"""Of projects that were at one path before the present one."""


def record_every_profile(catalog: Catalog) -> None:
    """Call it after a scan. A project that has left its path is kept while sessions or notes are filed under that."""
    for profile in catalog.answering:
        with profile.contained("list the projects of"):
            profile.forget_verdicts()
            catalog.together(partial(_record_all, profile))


def _record_all(profile: IndexedProfile) -> None:
    layout = profile.layout
    header = known_projects.header(layout)
    buckets = layout.disk.look_natively(list[str](), os.listdir, layout.projects)
    now = time.time()
    starts = {use.folder: use.first for use in profile.index.last_use(profile.root)}
    for folder in profile.homes.folders_with_only_notes():
        starts.setdefault(folder, now)
    first_uses = _first_uses(profile, starts)
    for home in filter(layout.disk.is_folder, profile.checker.listed.paths()):
        first_uses.setdefault(home, now)

    known = profile.checker.known
    projects = [each for path, first_use in first_uses.items() for each in _look_at(profile, known, path, first_use)]
    projects += [each for each in known.all() if each.path not in first_uses and _is_worth_keeping(profile, each.path)]
    named = {slug(project.path) for project in projects}
    others = [bucket for bucket in buckets if bucket not in named and bucket.isascii() and bucket.isprintable()]
    _save(profile, header, [*(project.line() for project in projects), *others])


def record_use(profile: IndexedProfile, starts: dict[str, float]) -> None:
    """Puts the projects of new sessions first. `starts` has each one's folder and time."""
    first_uses = _first_uses(profile, starts)
    if not first_uses:
        return
    known = KnownProjects(profile.layout, state.own_files())
    projects = [each for path, first_use in first_uses.items() for each in _look_at(profile, known, path, first_use)]
    projects += _seen_beside(profile, known, projects)

    replaced = tuple(known_projects.line_start(project.path) for project in projects)
    buckets = {slug(project.path) for project in projects}
    kept = [line for line in known.lines() if not line.startswith(replaced) and line not in buckets]
    header = known_projects.header(profile.layout)
    buckets |= {line.partition("\t")[0] for line in kept}
    if not buckets.issuperset(profile.layout.disk.names(profile.layout.projects)):
        header = known_projects.INCOMPLETE_HEADER
    _save(profile, header, [*(project.line() for project in projects), *kept])


def _seen_beside(profile: IndexedProfile, known: KnownProjects, projects: list[KnownProject]) -> list[KnownProject]:
    """A copy or a clone that is there now too must not later pass for one of these at an earlier place."""
    kinds = identity.REMOTE + identity.FILES + identity.CHECKOUT
    marks = [mark for project in projects for mark in identity.of_kinds(project.marks, kinds)]
    paths = {other.path for other in known.with_any(marks)} - {project.path for project in projects}
    others = [other for path in sorted(paths) for other in known.all_at(path)]
    moves = FolderMoves(profile.layout, known)
    for other in others:
        if profile.layout.disk.is_folder(other.path) and not moves.has_left(other):
            other.last_seen = _now()
    return others


def _first_uses(profile: IndexedProfile, starts: dict[str, float]) -> dict[str, float]:
    """By project."""
    first_uses: dict[str, float] = {}
    for folder, started in starts.items():
        for path in _projects_of(profile, folder):
            first_uses[path] = min(started, first_uses.get(path, started))
    return first_uses


def _projects_of(profile: IndexedProfile, folder: str) -> list[str]:
    """The projects that a start folder is or lies in, listed or not, since one may become a home later."""
    verdict = profile.verdicts.placement(folder) if profile.layout.disk.exists(folder) else None
    if verdict is None:
        return []
    status, owner = profile.checker.automatic_status(verdict.start.path)
    if verdict.project:
        found = [verdict.project.path, owner]
    else:
        found = [owner if status else verdict.start.path]
    return [path for path in dict.fromkeys(found) if path and profile.checker.place(path).presence == PRESENT]


def _look_at(profile: IndexedProfile, known: KnownProjects, path: str, first_use: float) -> list[KnownProject]:
    """The project that is there now, and then those that were there before and may still turn up elsewhere."""
    earlier = known.all_at(path)
    is_worktree = profile.checker.place(path).in_worktree and profile.checker.traits.is_worktree(path)
    marks = [] if is_worktree else known.marks_of(path)
    if marks:
        marks = marks + identity.birth_marks(profile.layout.disk, path)
    elif earlier:
        marks = earlier[0].marks

    own_identity = identity.of_kinds(marks, identity.INODE + identity.BIRTH)
    former = [
        each for each in earlier if identity.of_kinds(each.marks, identity.INODE + identity.BIRTH) != own_identity
    ]
    if former:
        moves = FolderMoves(profile.layout, known)
        former = list(filter(moves.awaits_relink, former))
        # What is filed under this path stays theirs until a relink. Only a new folder inherits it.
        if waiting := [each for each in former if moves.whereabouts(each)]:
            return waiting
        if former and moves.proven_origin(path, find_losses.alike(known, profile.checker.place(path))):
            return former
    first_seen = min([first_use, _now(), *(each.first_seen for each in earlier)])
    return [KnownProject(path, round(first_seen, 3), _now(), marks), *former[:_MAX_FORMER]]


def _now() -> float:
    """Never earlier than the true time, since it is compared with that of a relink."""
    return round(time.time() + 0.001, 3)


def _is_worth_keeping(profile: IndexedProfile, path: str) -> bool:
    is_running = any(launch.cwd == path for launch in profile.open_sessions.registered)  # It has no transcript yet.
    return is_running or has_left_something(profile.layout, path)


def _save(profile: IndexedProfile, header: str, lines: Iterable[str]) -> None:
    own = state.own_files()
    text = "".join(f"{line}\n" for line in (header, *lines))
    with contextlib.suppress(OSError):  # A full disk must not stop the work.
        files.write(Path(own.known_projects(profile.root)), text.encode())
    marks = profile.checker.known.marks
    profile.checker.read_known_projects(own)
    profile.checker.known.marks = marks

"""Writing the list of known projects, which `core.known_projects` describes and reads."""

import contextlib
import os
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from tray_sentry import state
from tray_sentry.core import identity, known_projects, memory_loss
from tray_sentry.core.disk import PRESENT
from tray_sentry.core.known_projects import KnownProject, KnownProjects
from tray_sentry.core.layout import slug
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.storage import files


def _projects_of(profile: IndexedProfile, folder: str) -> list[str]:
    """The projects that a start folder is or lies in, listed or not, since one may become a home later."""
    verdict = profile.verdicts.placement(folder) if profile.layout.disk.exists(folder) else None
    if verdict is None:
        return []
    start = verdict.start.path
    status, owner = profile.checker.automatic_status(start)
    found = [verdict.project.path if verdict.project else "", owner if status or verdict.project else start]
    return [path for path in dict.fromkeys(found) if path and profile.checker.place(path).presence == PRESENT]


def _look_at(profile: IndexedProfile, path: str, first_use: float, earlier: KnownProject | None) -> KnownProject:
    disk = profile.layout.disk
    now = time.time()
    place = profile.checker.place(path)
    is_worktree = place.in_worktree and profile.checker.traits.is_worktree(path)
    marks = [] if is_worktree else profile.checker.known.marks_of(path)
    if marks:
        marks = marks + identity.birth_marks(disk, path)
    first_seen = min(first_use, earlier.first_seen if earlier else now)
    return KnownProject(path, round(first_seen, 3), round(now, 3), marks or (earlier.marks if earlier else []))


def _save(profile: IndexedProfile, header: str, lines: Iterable[str]) -> None:
    with contextlib.suppress(OSError):  # A full disk must not stop the work.
        path = Path(state.own_files().known_projects(profile.root))
        files.write(path, "".join(f"{line}\n" for line in (header, *lines)).encode())
    marks = profile.checker.known.marks
    profile.checker.read_known_projects(state.own_files())
    profile.checker.known.marks = marks


def record_every_profile(catalog: Catalog) -> None:
    """Call it after a scan. A project that has vanished is kept while sessions or notes are filed under it."""
    for profile in catalog.answering:
        with profile.contained("list the projects of"):
            profile.forget_verdicts()
            catalog.together(partial(_record_all, profile))


def _record_all(profile: IndexedProfile) -> None:
    layout = profile.layout
    header = known_projects.header(layout)
    buckets = layout.disk.look_natively(list[str](), os.listdir, layout.projects)
    earlier = {known.path: known for known in KnownProjects(layout, state.own_files()).all()}
    used = [(folder, first) for folder, first, _ in profile.index.last_use(profile.root)]
    used += [(folder, time.time()) for folder in profile.homes.folders_with_only_notes()]
    first_use: dict[str, float] = {}
    for folder, first in used:
        for path in _projects_of(profile, folder):
            first_use[path] = min(first, first_use.get(path, first))
    for home in filter(layout.disk.is_folder, profile.checker.listed.paths()):
        first_use.setdefault(home, time.time())
    projects = [_look_at(profile, path, first, earlier.get(path)) for path, first in first_use.items()]
    projects += [k for k in earlier.values() if k.path not in first_use and _is_worth_keeping(profile, k.path)]
    named = {slug(project.path) for project in projects}
    others = [bucket for bucket in buckets if bucket not in named and bucket.isascii() and bucket.isprintable()]
    _save(profile, header, [*(project.line() for project in projects), *others])


def _is_worth_keeping(profile: IndexedProfile, path: str) -> bool:
    is_running = any(launch.cwd == path for launch in profile.open_sessions.registered)  # It has no transcript yet.
    return is_running or memory_loss.has_left_something(profile.layout, path)


def record_use(profile: IndexedProfile, starts: dict[str, float]) -> None:
    """Puts the projects of new sessions first. `starts` has each one's folder and time."""
    paths = {path: started for folder, started in starts.items() for path in _projects_of(profile, folder)}
    if not paths:
        return
    known = KnownProjects(profile.layout, state.own_files())
    fresh = {path: _look_at(profile, path, started, known.at(path)) for path, started in paths.items()}
    # Another checkout that is there now is a clone, and must not later pass for this one's earlier place.
    alike = [
        m for project in fresh.values() for m in identity.of_kinds(project.marks, identity.REMOTE + identity.FILES)
    ]
    for other in known.with_any(alike):
        if other.path not in fresh and profile.layout.start_dir(other.path) == other.path:
            if profile.layout.disk.is_folder(other.path):
                other.last_seen = round(time.time(), 3)
            fresh[other.path] = other
    replaced = tuple(known_projects.line_start(path) for path in fresh)
    names = {slug(path) for path in fresh}
    kept = [line for line in known.lines() if not line.startswith(replaced) and line not in names]
    listed = names | {line.partition("\t")[0] for line in kept}
    header = known_projects.header(profile.layout)
    is_complete = listed.issuperset(profile.layout.disk.names(profile.layout.projects))
    _save(
        profile,
        header if is_complete else f"{known_projects.VERSION}\t0",
        [*(project.line() for project in fresh.values()), *kept],
    )

"""Which memory each home uses, and with whom."""

import os
from collections import defaultdict
from dataclasses import dataclass

from tray_sentry import state
from tray_sentry.audit.findings import Finding
from tray_sentry.claude import memory_index
from tray_sentry.core import memory_choices, notes
from tray_sentry.core.disk import GONE
from tray_sentry.core.layout import MEMORY_FOLDER, Place
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.indexed_profile import IndexedProfile


@dataclass(frozen=True, kw_only=True)
class ProjectRow:
    path: str
    profile: str
    is_gone: bool
    memory_dir: str | None
    """None where memory is turned off."""
    memory_owner: str
    """The folder that this is the own memory of, which may be `path`. Empty for a memory outside the store."""
    base_dir: str
    """A further memory that it only reads, if it has one."""
    base_owner: str
    """Like `memory_owner`."""
    notes: int
    index_lines: int
    """Those that count toward Claude Code's limit."""
    shares_with: list[str]
    """The other homes that use this memory."""
    sessions: int
    """Those that started in it, in a subfolder or in a worktree."""
    last_used: float | None
    findings: list[Finding]


@dataclass
class _Use:
    sessions: int = 0
    last: float | None = None


def rows(catalog: Catalog, findings: list[Finding]) -> list[ProjectRow]:
    """One for each home of each profile. `catalog` is refreshed, and `findings` are from `audit.survey.find`."""
    return catalog.together(lambda: _rows(catalog, findings))


def _rows(catalog: Catalog, findings: list[Finding]) -> list[ProjectRow]:
    homes = [(profile, home) for profile in catalog.stores for home in profile.homes.all()]
    uses = {profile.root: _uses(profile) for profile in catalog.stores}
    users: dict[str, list[str]] = defaultdict(list)
    for _, home in homes:
        if home.memory_dir and home.path not in users[home.memory_id]:
            users[home.memory_id].append(home.path)
    by_path = defaultdict(list)
    for finding in findings:
        for path in finding.troubled_paths:
            by_path[finding.profile, path].append(finding)

    found = []
    for profile, home in homes:
        use = uses[profile.root].get(home.path, _Use())
        about_it = [finding for path in _paths_of(home) for finding in by_path[profile.root, path]]
        row = ProjectRow(
            path=home.path,
            profile=profile.root,
            is_gone=home.presence == GONE,
            memory_dir=home.memory_dir,
            memory_owner=_owner(profile, home),
            base_dir=home.base_dir,
            base_owner=_folder_with(profile, home.base_dir, home) if home.base_dir else "",
            notes=home.count_notes(),
            index_lines=_index_lines(home),
            shares_with=sorted(path for path in users[home.memory_id] if path != home.path),
            sessions=use.sessions,
            last_used=use.last,
            findings=list({finding.id: finding for finding in about_it}.values()),
        )
        found.append(row)
    return found


def _uses(profile: IndexedProfile) -> dict[str, _Use]:
    uses: dict[str, _Use] = {}
    for row, _ in profile.index.sessions(profile.root, 0):
        verdict = profile.verdicts.assess(row.folder, row.bucket).verdict
        if verdict and verdict.project:
            use = uses.setdefault(verdict.project.path, _Use())
            use.sessions += 1
            use.last = max(use.last or 0, row.modified)
    return uses


def _owner(profile: IndexedProfile, home: Place) -> str:
    if home.memory_dir is None:
        return ""
    if not home.memory_is_chosen:
        return home.memory_root
    choice = memory_choices.read(state.own_files(), home.path)
    if choice.is_apart and choice.memory_dir == home.memory_dir:
        return home.path
    return _folder_with(profile, home.memory_dir, home)


def _folder_with(profile: IndexedProfile, memory_dir: str, likeliest: Place) -> str:
    layout = profile.layout
    real = layout.real_folder(memory_dir)
    bucket = os.path.basename(os.path.dirname(real))
    memory_in_bucket = os.path.join(profile.scanner.store.root, bucket, MEMORY_FOLDER)
    if layout.flavour.fold(memory_in_bucket) != layout.flavour.fold(real):
        return ""
    if layout.encodes(likeliest.path, bucket):
        return likeliest.path
    return profile.verdicts.folder_of(bucket)


def _paths_of(home: Place) -> list[str]:
    """Those by which a finding can name it."""
    if home.memory_dir is None:
        return [home.path]
    return [home.path, home.memory_dir, os.path.join(home.memory_dir, notes.INDEX)]


def _index_lines(home: Place) -> int:
    if home.memory_dir is None:
        return 0
    return memory_index.count_lines(home.layout.read_index(home.memory_dir))

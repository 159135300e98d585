"""Notes that no project loads."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from tray_sentry.audit import advice
from tray_sentry.audit.advice import Advice
from tray_sentry.audit.checks.facts import Facts
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import Kind
from tray_sentry.claude import foreign
from tray_sentry.core import notes, rule
from tray_sentry.core.disk import GONE
from tray_sentry.core.folder_moves import FolderMoves
from tray_sentry.core.known_folders import group_of, is_temporary_source, temporary_source
from tray_sentry.core.layout import dashed
from tray_sentry.core.text import counted, folder_name, short_path

_ADVICE = Advice(
    "Move the ones that you need to a project. If you start there on purpose, allow the folder.",
    "`tray-sentry rescue` lets you choose them.",
)


def find(facts: Facts) -> Iterator[Finding]:
    moves = FolderMoves(facts.layout, facts.profile.checker.known)
    husks = {home.path for home in facts.homes if home.count_notes() and moves.is_husk(home.path)}
    loaded = {home.memory_id for home in facts.homes if home.path not in husks}
    loaded |= {start.place.memory_id for start in facts.starts.values() if start.status == rule.ALLOWED}
    loaded |= {facts.layout.flavour.fold(home.base_dir) for home in facts.homes if home.base_dir}
    loaded |= {facts.layout.own_memory(old) for old in facts.earlier_paths if old not in _homes_of(facts)}
    by_owner = defaultdict(list)
    for bucket, memory_dir in facts.memory_dirs.items():
        if not _has_unloaded_notes(facts, memory_dir, loaded):
            continue
        folder = facts.profile.verdicts.folder_of(bucket)
        if _is_stranded(facts, bucket, folder):
            folder = folder or _gone_agent(facts, bucket)
            by_owner[_source_of(facts, folder) or memory_dir].append(memory_dir)
    for owner, memory_dirs in by_owner.items():
        is_gone = owner in husks or facts.disk.presence(owner) == GONE
        yield _finding(facts, owner, memory_dirs, is_gone=is_gone and not is_temporary_source(owner))


def _source_of(facts: Facts, folder: str) -> str:
    """Temporary folders that are gone are one source, and no project that could be relinked."""
    source = temporary_source(folder)
    if source and facts.disk.presence(folder) == GONE and not facts.profile.checker.is_listed(folder):
        return source
    return group_of(folder)


def left_behind(facts: Facts) -> Iterator[Finding]:
    """A home has no notes, and a gone folder of its name has some. That of a listed home is a missing home."""
    for old, home in facts.earlier_paths.items():
        if old not in _homes_of(facts):
            finding = _finding(facts, old, [facts.layout.own_memory(old)], is_gone=True, guess=home)
            finding.concerns_home = True
            finding.project = home
            yield finding


def _homes_of(facts: Facts) -> list[str]:
    return [home.path for home in facts.homes]


def _gone_agent(facts: Facts, bucket: str) -> str:
    """Once its transcripts are deleted, only the bucket's name tells of a folder that was beside our homes."""
    folder = facts.profile.checker.left_notes.gone_folder_of(bucket)
    parent = facts.layout.flavour.parent(folder) if folder else ""
    return folder if any(facts.layout.flavour.parent(home) == parent for home in _homes_of(facts)) else ""


def _has_unloaded_notes(facts: Facts, memory_dir: str, loaded: set[str]) -> bool:
    layout = facts.layout
    if memory_dir in loaded or not layout.count_notes(memory_dir):
        return False
    memory_id = layout.flavour.fold(layout.real_folder(memory_dir))
    return memory_id not in loaded and not os.path.islink(memory_dir)


def _is_stranded(facts: Facts, bucket: str, folder: str) -> bool:
    if not folder:
        return not _looks_intended(facts, bucket)
    if folder in facts.explained:
        return False
    status = facts.profile.verdicts.assess(folder).status
    if status == rule.UNLISTED:  # Without homes, only notes that no start could load are surely stranded.
        return group_of(folder) != folder or facts.disk.presence(folder) == GONE
    return status not in (rule.ALLOWED, rule.FOREIGN)


def _looks_intended(facts: Facts, bucket: str) -> bool:
    """Whether the bucket's name is that of an allowed folder, or of another machine's."""
    config = facts.profile.config
    for path in [*config.prefixes, *config.dirs, *foreign.homes_elsewhere(config)]:
        if f"{bucket}-".startswith(f"{dashed(path)}-"):
            return True
    return foreign.is_foreign_bucket(bucket, facts.layout)


def _finding(facts: Facts, owner: str, memory_dirs: list[str], is_gone: bool, guess: str = "") -> Finding:
    items = []
    for memory_dir in memory_dirs:
        items += notes.without_checkpoints(facts.layout.notes_in(memory_dir)) or [memory_dir]
    verb = "is" if len(items) == 1 else "are"
    finding = Finding(
        kind=Kind.STRANDED_MEMORY,
        paths=list(dict.fromkeys([owner, *memory_dirs])),
        cause=f"{counted(len(items), 'note')} saved in {short_path(owner)} {verb} not used by any project.",
        advice=_ADVICE,
        items=items,
        memory_dirs=tuple(memory_dirs),
    )
    if is_gone:
        guess = guess or facts.adviser.guess(owner)
        relink = advice.on_a_relink(owner, guess)
        text = f"That project is no longer there. {relink.text}".strip()
        finding.advice = Advice(text, f"{relink.command} Otherwise {_ADVICE.command}")
        finding.suggestion = guess
        finding.is_gone = True
        title = f"{folder_name(owner)} is gone, and left {counted(len(items), 'note')}"
        finding.own_meaning = replace(finding.meaning, title=title)
    return finding

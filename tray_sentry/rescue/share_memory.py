"""Planning for a project's own notes to join another memory: a first clone's, or the one that it now loads."""

import json
import os
from pathlib import Path

from tray_sentry.core import claude_settings, memory_loss, notes
from tray_sentry.core.layout import Place
from tray_sentry.core.memory_loss import MemoryLoss
from tray_sentry.core.text import short_path
from tray_sentry.errors import Refused
from tray_sentry.rescue import move_notes
from tray_sentry.rescue.path_steps import MEMORY_SETTING, SetMemory
from tray_sentry.rescue.plan import Plan
from tray_sentry.rescue.planner import Planner
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.storage import files, jsonedit
from tray_sentry.system import processes

SETTINGS = ".claude/settings.local.json"


def plan(profile: IndexedProfile, folder: str) -> Plan:
    loss = profile.checker.verdict(folder).memory_loss
    if loss is None or loss.kind.cure not in _CURES:
        raise Refused(f"{short_path(folder)} is not a second clone of a project with notes that it does not load.")
    planner = _CURES[loss.kind.cure](profile, loss)
    planner.plan.warnings.append("This takes effect in sessions that start from now on.")
    return planner.plan


def _share(profile: IndexedProfile, loss: MemoryLoss) -> Planner:
    place = profile.checker.place(loss.folder)
    target = profile.checker.place(loss.source).memory_dir
    assert target is not None
    title = f"Make {short_path(place.path)} use the memory of {short_path(loss.source)}"
    planner = Planner(profile, Plan(title, profile.root))
    _move_own_notes(planner, place, target)
    _point_at(planner, place, target)
    return planner


def _merge(profile: IndexedProfile, loss: MemoryLoss) -> Planner:
    place = profile.checker.place(loss.folder)
    assert place.memory_dir is not None
    title = f"Add {short_path(place.path)}'s own notes to the memory that it uses"
    planner = Planner(profile, Plan(title, profile.root))
    _move_own_notes(planner, place, place.memory_dir)
    return planner


_CURES = {memory_loss.SHARE: _share, memory_loss.MERGE: _merge}


def _move_own_notes(planner: Planner, place: Place, target: str) -> None:
    own = place.layout.own_memory(place.path)
    paths = list(notes.notes_in(own))
    index = os.path.join(own, notes.INDEX)
    if os.path.isfile(index):
        paths.append(index)
    moves = [move_notes.NoteMove(path, own, os.path.realpath(target)) for path in paths]
    planner.plan.show(*move_notes.plan(planner, moves))


def _git_says_yes(folder: str, *arguments: str) -> bool:
    return processes.output(["git", "-C", folder, "-c", "core.fsmonitor=false", *arguments]) is not None


def _point_at(planner: Planner, clone: Place, memory_dir: str) -> None:
    """By a setting, since Claude Code asks before each write through a linked memory folder."""
    path = Path(clone.path, SETTINGS)
    if (
        _git_says_yes(clone.path, "ls-files", "--error-unmatch", SETTINGS)
        or path.parent.is_symlink()
        or path.is_symlink()
    ):
        raise Refused(f"{short_path(str(path))} is committed or linked, so a change to it would reach others.")
    files.refuse_read_only(path, f'Add this to it yourself: "{MEMORY_SETTING}": {json.dumps(memory_dir)}')
    before = files.read_if_there(path)
    if before and before.strip() and not claude_settings.parse(before) and b"".join(before.split()) != b"{}":
        raise Refused(f"Claude Code ignores {short_path(str(path))}, because it has a mistake. Correct that first.")
    if not _git_says_yes(clone.path, "check-ignore", "--quiet", SETTINGS):
        exclude = Path(clone.path, ".git", "info", "exclude")
        move_notes.append(planner, str(exclude), [f"/{SETTINGS}".encode()])
        planner.plan.show(f"{short_path(str(exclude))}: keeps {SETTINGS} out of git")
    text = os.fsdecode(before) if before and before.strip() else "{}\n"
    earlier = json.dumps(jsonedit.get(text, [MEMORY_SETTING]))
    planner.make_folder(str(path.parent), 0o755)
    planner.plan.steps.append(SetMemory(str(path), memory_dir, earlier, before is not None))
    planner.plan.show(f"{short_path(str(path))}: sets {MEMORY_SETTING} to {short_path(memory_dir)}")

"""The part of a relink that follows what points into the old folder: our config, settings, links and worktrees."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from tray_sentry.claude.projects import is_link
from tray_sentry.core import claude_settings
from tray_sentry.core.commands import path_word
from tray_sentry.core.layout import MAX_SETTINGS_BYTES, Layout
from tray_sentry.core.text import listed, short_path
from tray_sentry.rescue import path_steps, share_memory, steps
from tray_sentry.rescue.folder_move import FolderMove
from tray_sentry.rescue.plan import Plan
from tray_sentry.rescue.planner import Planner
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.state.config_draft import Draft
from tray_sentry.state.config_file import ConfigFile
from tray_sentry.storage import files

_PROJECT_FILES = (".claude/settings.json", share_memory.SETTINGS, ".mcp.json", "CLAUDE.md", "CLAUDE.local.md")
_MAX_NAMED = 12


def config(planner: Planner, moves: list[FolderMove]) -> None:
    def repoint(draft: Draft) -> None:
        for move in moves:
            draft.repoint(move.old, move.new)

    plan = planner.plan
    file = ConfigFile(planner.profile.layout)
    if planner.profile.error or any(step.path == file.path for step in plan.steps):  # Profiles can share one.
        return
    edit = file.plan(repoint)
    if edit.before != edit.after and not files.may_change(edit.path):
        plan.warnings.append(f"{short_path(file.path)} is read-only. Change the old path in it yourself.")
    elif edit.before and edit.after and edit.before != edit.after:
        before = edit.before.decode("latin-1")
        if edit.drops_comments:
            plan.steps.append(steps.Backup(str(files.backup_name(edit.path)), before))
            plan.warnings.append("The config becomes plain JSON, without comments. A backup stays beside it.")
        after, spellings = edit.after.decode("latin-1"), [move.old for move in moves]
        plan.steps.append(path_steps.Repoint(file.path, before, after, planner.profile.root, spellings, moves[0].new))
        plan.show(f"{short_path(file.path)}: homes and allowed folders get the new path")


def memory_settings(planner: Planner, move: FolderMove) -> None:
    """A setting that names a memory in the project, or the project's own memory, as a second clone's does."""
    plan, profile = planner.plan, planner.profile
    layout = profile.layout
    old_memory = layout.own_memory(move.old)
    new_memory = layout.own_memory(move.new)
    folders = dict.fromkeys([move.new, *(home.path for home in profile.homes.all() if home.memory_is_set)])
    for path in [layout.settings_file, *(str(Path(folder, share_memory.SETTINGS)) for folder in folders)]:
        written = claude_settings.parse(layout.disk.read(path, MAX_SETTINGS_BYTES)).get(path_steps.MEMORY_SETTING, "")
        folder = os.path.expanduser(written)
        target = new_memory if folder == old_memory != new_memory else move.to(folder)
        if target and files.may_change(Path(path)) and not any(step.path == path for step in plan.steps):
            plan.steps.append(path_steps.SetMemory(path, target, json.dumps(written), True))
            plan.show(f"{short_path(path)}: keeps using the memory, now in {short_path(target)}")


def memory_links(planner: Planner, move: FolderMove, moving: dict[str, str]) -> None:
    """Links into the project, or to a memory that moves. `moving` has each such bucket's new folder."""
    root = planner.store.root
    memory_in = planner.profile.layout.memory_in
    memories = {
        memory_in(os.path.join(root, bucket)): memory_in(planner.bucket_for(folder))
        for bucket, folder in moving.items()
    }
    for link in filter(is_link, (memory_in(os.path.join(root, bucket)) for bucket in sorted(planner.store.buckets()))):
        written = os.readlink(link)
        leads_to = os.path.normpath(os.path.join(os.path.dirname(link), written))
        target = memories.get(leads_to) or move.to(leads_to) or move.to(os.path.realpath(link))
        if target and target not in (leads_to, link):
            planner.plan.steps.append(path_steps.Link(link, written, target))
            planner.plan.show(f"The link {short_path(link)}: now leads to {short_path(target)}")


def _pointer(path: str, label: str = "") -> str:
    """The absolute path that one of git's one-line files holds."""
    data = files.read_if_there(Path(path)) if os.path.isfile(path) and os.access(path, os.R_OK) else None
    line = os.fsdecode(data or b"").strip()
    return line[len(label) :].strip() if line.startswith(label) else ""


def _pairs(layout: Layout, move: FolderMove) -> Iterator[tuple[str, str]]:
    """Each worktree's `.git` file with its folder in the repository, as they lie now."""
    flavour = layout.flavour
    waiting = [move.new]
    for folder in waiting:
        git = flavour.join(folder, ".git")
        if flavour.is_absolute(own := _pointer(git, "gitdir:")) or move.to(own):
            yield git, move.to(own) or own
        for name in layout.disk.subfolders(listing := flavour.join(git, "worktrees")):
            if back := _pointer(flavour.join(listing, f"{name}/gitdir")):
                yield move.to(back) or flavour.join(flavour.join(listing, name), back), flavour.join(listing, name)
        if len(waiting) < 2000 and len(flavour.split(folder)) - len(flavour.split(move.new)) < 3:
            inner = (name for name in layout.disk.subfolders(folder) if name[0] != "." and name != "node_modules")
            waiting += [path for name in inner if not is_link(path := flavour.join(folder, name))]


def worktrees(plan: Plan, layout: Layout, move: FolderMove) -> None:
    """What `git worktree repair` does. Without it, a worktree no longer shares the project's memory."""
    for git_file, entry in dict.fromkeys(_pairs(layout, move)):
        if not (os.path.isfile(git_file) and os.path.isfile(back_file := os.path.join(entry, "gitdir"))):
            continue
        worktree = os.path.dirname(git_file)
        repairs = []
        for path, label in ((git_file, "gitdir: "), (back_file, "")):
            written = _pointer(path, label.strip())
            is_a_copy = os.path.exists(written) and not os.path.samefile(written, move.to(written) or written)
            if (target := move.spelt(written)) and not is_a_copy and os.path.exists(target):
                before = Path(path).read_bytes().decode("latin-1")
                repairs.append(path_steps.Pointer(path, before, os.fsencode(f"{label}{target}\n").decode("latin-1")))
        if all(files.may_change(Path(step.path)) for step in repairs):
            plan.steps += repairs
            if repairs:
                plan.show(f"The worktree {short_path(worktree)}: is repaired")
        else:
            command = (
                f"git -C {path_word(os.path.dirname(os.path.dirname(entry)))} worktree repair {path_word(worktree)}"
            )
            plan.warnings.append(f"The worktree {short_path(worktree)} may not be changed here. Run: {command}")


def warn_of_mentions(plan: Plan, profiles: list[IndexedProfile], move: FolderMove, moved_notes: list[str]) -> None:
    """The user's own words are theirs to change."""
    spellings = {move.old, short_path(move.old), json.dumps(move.old)[1:-1], move.old.replace("\\", "/")}
    pattern = re.compile(rf"(?:{'|'.join(map(re.escape, spellings))})(?![\w-]|\.\w)")
    followed = {step.path: step for step in plan.steps if isinstance(step, path_steps.SetMemory)}
    settings = [str(Path(move.new, name)) for name in _PROJECT_FILES] + [p.layout.settings_file for p in profiles]
    names = []
    for path in [*settings, *moved_notes]:
        text = profiles[0].layout.disk.read(path, MAX_SETTINGS_BYTES).decode("utf-8", "replace")
        text = text.replace(followed[path].earlier, "") if path in followed else text
        if pattern.search(text.replace(move.new, "") if move.new.startswith(move.old) else text):
            names.append(short_path(path if path in settings else os.path.basename(path)))
    if names:
        named = names[:_MAX_NAMED] + ([f"{len(names) - _MAX_NAMED} more"] if names[_MAX_NAMED:] else [])
        plan.warnings.append(f"These still mention the old path, and are left as they are: {listed(named)}.")

"""The part of a relink that follows what points into the old folder: our config, settings, links and worktrees."""

import json
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tray_sentry import state
from tray_sentry.claude.projects import is_link
from tray_sentry.core import claude_settings, flags
from tray_sentry.core.claude_settings import MEMORY_SETTING
from tray_sentry.core.commands import path_word
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import LOCAL_SETTINGS, MAX_SETTINGS_BYTES, Layout
from tray_sentry.core.text import listed, short_path
from tray_sentry.rescue import own_file_steps, path_steps, relink_choices
from tray_sentry.rescue.folder_move import FolderMove
from tray_sentry.rescue.plan import Plan
from tray_sentry.rescue.planner import Planner
from tray_sentry.rescue.settings_steps import EditSettings, SetMemory
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.state.config_draft import Draft
from tray_sentry.state.config_file import ConfigFile
from tray_sentry.storage import files

_PROJECT_FILES = (".claude/settings.json", LOCAL_SETTINGS, ".mcp.json", "CLAUDE.md", "CLAUDE.local.md")
_MAX_NAMED = 12
_MAX_BESIDE = 400
_MAX_RELINKS_MISSED = 10
_MAX_SEARCHED = 2000
_MAX_DEPTH = 3


def config(planner: Planner, old_spellings: list[str], new: str, keeps_old: bool) -> None:
    """It `keeps_old` where another project has taken that path, and so is a home too."""

    def repoint(draft: Draft) -> None:
        for old in old_spellings:
            draft.repoint(old, new, keeps_old)

    plan = planner.plan
    file = ConfigFile(planner.profile.layout)
    if planner.profile.error or any(step.path == file.path for step in plan.steps):  # Profiles can share one.
        return
    edit = file.plan(repoint)
    if not (edit.before and edit.after) or edit.before == edit.after:
        return
    if not files.may_change(edit.path):
        plan.warnings.append(f"{short_path(file.path)} is read-only. Change the old path in it yourself.")
        return
    before = edit.before.decode("latin-1")
    after = edit.after.decode("latin-1")
    if edit.drops_comments:
        plan.steps.append(own_file_steps.Backup(str(files.backup_name(edit.path)), before))
        plan.warnings.append("The config becomes plain JSON, without comments. A backup stays beside it.")
    plan.steps.append(path_steps.Repoint(file.path, before, after, planner.profile.root, old_spellings, new, keeps_old))
    plan.show(f"{short_path(file.path)}: homes and allowed folders get the new path")


def memory_settings(planner: Planner, moves: list[FolderMove], new_folders: dict[str, str]) -> relink_choices.Follower:
    """Follows settings that name a memory in the project, or a bucket's memory, as a second clone's does.

    `new_folders` has where each bucket of this relink goes.
    """
    plan = planner.plan
    profile = planner.profile
    layout = profile.layout
    projects = _projects_that_may_share(profile, moves, new_folders)
    for path in [layout.settings_file, *(str(Path(folder, LOCAL_SETTINGS)) for folder in projects)]:
        written = claude_settings.parse(layout.disk.read(path, MAX_SETTINGS_BYTES)).get(MEMORY_SETTING, "")
        target = _where_memory_goes(layout, os.path.expanduser(written), moves, new_folders) if written else ""
        if not target or any(step.path == path for step in plan.steps):
            continue
        if files.may_change(Path(path)):
            plan.steps.append(SetMemory(path, target, json.dumps(written), existed=True))
            plan.show(f"{short_path(path)}: keeps using the memory, now in {short_path(target)}")
        else:
            setting = f'"{MEMORY_SETTING}": {json.dumps(target)}'
            plan.warnings.append(f"{short_path(path)} is read-only. To keep its memory, make it hold {setting}")
    follow = partial(_where_memory_goes, layout, moves=moves, new_folders=new_folders)
    relink_choices.bases(planner, projects, follow)
    return follow


def _projects_that_may_share(
    profile: IndexedProfile, moves: list[FolderMove], new_folders: dict[str, str]
) -> list[str]:
    """One that has moved along with this project, or lies beside it, may have had no session at its new path yet."""
    layout = profile.layout
    known = [project.path for project in profile.checker.known.all()]
    known += [use.folder for use in profile.index.last_use(profile.root)]
    known += profile.checker.listed.paths()
    found = [*new_folders.values(), *known, *relink_choices.chosen_folders(moves)]
    for move in moves:
        found += [move.new, *filter(None, map(move.to, known))]
        for parent in (move.new, layout.flavour.parent(move.new)):
            found += [layout.flavour.join(parent, name) for name in layout.disk.subfolders(parent)[:_MAX_BESIDE]]
    return list(dict.fromkeys(map(layout.start_dir, filter(layout.flavour.is_absolute, found))))


def _where_memory_goes(layout: Layout, memory_dir: str, moves: list[FolderMove], new_folders: dict[str, str]) -> str:
    """Empty if it stays."""
    bucket = os.path.basename(os.path.dirname(memory_dir))
    if os.path.normpath(memory_dir) == layout.memory_in(os.path.join(layout.real_folder(layout.projects), bucket)):
        memory_dir = layout.memory_in(bucket)  # A base is named by its real path.
    if os.path.normpath(memory_dir) != layout.memory_in(bucket):
        return next(filter(None, (move.to(memory_dir) for move in moves)), "")
    # An earlier relink could not see a project that had moved out of sight. Its flag tells where the memory went.
    relinked = Flags(state.own_files(), flags.RELINKED)
    for _ in range(_MAX_RELINKS_MISSED):
        if bucket in new_folders or os.path.lexists(layout.memory_in(bucket)):
            break
        if folder := relinked.text_of(flags.bucket_name(layout.root, bucket)):
            bucket = os.path.basename(layout.history_dir(folder))
    target = layout.own_memory(new_folders[bucket]) if bucket in new_folders else layout.memory_in(bucket)
    return "" if target == os.path.normpath(memory_dir) else target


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
        own_entry = _pointer(git, "gitdir:")
        if flavour.is_absolute(own_entry) or move.to(own_entry):
            yield git, move.to(own_entry) or own_entry
        listing = flavour.join(git, "worktrees")
        for name in layout.disk.subfolders(listing):
            entry = flavour.join(listing, name)
            if git_file := _pointer(flavour.join(entry, "gitdir")):
                yield move.to(git_file) or flavour.join(entry, git_file), entry
        depth = len(flavour.split(folder)) - len(flavour.split(move.new))
        if len(waiting) < _MAX_SEARCHED and depth < _MAX_DEPTH:
            waiting += _subfolders_to_search(layout, folder)


def _subfolders_to_search(layout: Layout, folder: str) -> list[str]:
    names = [name for name in layout.disk.subfolders(folder) if not name.startswith(".") and name != "node_modules"]
    paths = [layout.flavour.join(folder, name) for name in names]
    return [path for path in paths if not is_link(path)]


def _repair(path: str, label: str, move: FolderMove) -> path_steps.Pointer | None:
    """None if that file of git's is right, or leads to a copy that is still at the old path."""
    written = _pointer(path, label.strip())
    target = move.spelt(written)
    if not target or not os.path.exists(target):
        return None
    if os.path.exists(written) and not os.path.samefile(written, move.to(written) or written):
        return None
    before = Path(path).read_bytes().decode("latin-1")
    after = os.fsencode(f"{label}{target}\n").decode("latin-1")
    return path_steps.Pointer(path, before, after)


def worktrees(plan: Plan, layout: Layout, move: FolderMove) -> None:
    """What `git worktree repair` does. Without it, a worktree no longer shares the project's memory."""
    for git_file, entry in dict.fromkeys(_pairs(layout, move)):
        back_file = os.path.join(entry, "gitdir")
        if not (os.path.isfile(git_file) and os.path.isfile(back_file)):
            continue
        worktree = os.path.dirname(git_file)
        repairs = [step for step in (_repair(git_file, "gitdir: ", move), _repair(back_file, "", move)) if step]
        if all(files.may_change(Path(step.path)) for step in repairs):
            plan.steps += repairs
            if repairs:
                plan.show(f"The worktree {short_path(worktree)}: is repaired")
        else:
            repository = os.path.dirname(os.path.dirname(entry))
            command = f"git -C {path_word(repository)} worktree repair {path_word(worktree)}"
            plan.warnings.append(f"The worktree {short_path(worktree)} may not be changed here. Run: {command}")


def warn_of_mentions(plan: Plan, profiles: list[IndexedProfile], move: FolderMove, moved_notes: list[str]) -> None:
    """The user's own words are theirs to change."""
    spellings = {move.old, short_path(move.old), json.dumps(move.old)[1:-1], move.old.replace("\\", "/")}
    pattern = re.compile(rf"(?:{'|'.join(map(re.escape, spellings))})(?![\w-]|\.\w)")
    followed = {step.path: step for step in plan.steps if isinstance(step, SetMemory)}
    rewritten = {step.path for step in plan.steps if isinstance(step, EditSettings)}
    settings = [str(Path(move.new, name)) for name in _PROJECT_FILES] + [p.layout.settings_file for p in profiles]
    names = []
    for path in [*settings, *moved_notes]:
        text = profiles[0].layout.disk.read(path, MAX_SETTINGS_BYTES).decode("utf-8", "replace")
        if path in followed:
            text = text.replace(followed[path].earlier, "")
        if path in rewritten:
            continue
        if move.new.startswith(move.old):
            text = text.replace(move.new, "")
        if pattern.search(text):
            names.append(short_path(path if path in settings else os.path.basename(path)))
    if names:
        named = names[:_MAX_NAMED]
        if len(names) > _MAX_NAMED:
            named.append(f"{len(names) - _MAX_NAMED} more")
        plan.warnings.append(f"These still mention the old path, and are left as they are: {listed(named)}.")

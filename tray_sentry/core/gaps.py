"""What a start inside a project is expected to lack. A session's record, once there is one, overrules this."""

import os

from tray_sentry.core import commands, identity, rule
from tray_sentry.core.disk import PRESENT, Disk
from tray_sentry.core.layout import Place
from tray_sentry.core.paths import contains
from tray_sentry.core.rule import Gap
from tray_sentry.core.text import folder_name, short_path

_AGENTS_MD = "AGENTS.md"
_SWITCHES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
"""With one of these at or above the start, Claude Code reads no AGENTS.md."""
_MAX_BYTES = 256 * 1024
_MAX_IMPORTS = 20


def key_of(path: str) -> str:
    """By which the hook is told to keep silent about a file."""
    return identity.digest("g", path)


def key_of_gap(gap: Gap) -> str:
    return key_of(gap.path if gap.what == rule.INSTRUCTIONS else gap.because_of)


def find(start: Place, project: Place | None) -> list[Gap]:
    found = _of_cut_off_worktree(start)
    if project is None or not project.instructions:
        return found
    root = _root_of(start, project)
    if root:
        found += _of_agents_md(start, project, root) or _of_imports_from_above(start, project, root)
    return found


def _root_of(start: Place, project: Place) -> str:
    """The project, or its counterpart in the start's worktree. Empty if the start lies in neither."""
    lineage = start.layout.flavour.lineage(start.path)
    if start.in_worktree and not project.in_worktree and project.twins:
        levels = len(start.twins[0][1]) - len(project.twins[0][1])
        return lineage[levels] if levels >= 0 else ""
    if contains(project.key, start.key):
        return lineage[len(start.key) - len(project.key)]
    return ""


def _text(disk: Disk, path: str) -> str:
    return disk.read(path, _MAX_BYTES).decode("utf-8-sig", "replace").strip()


def _is_filled_file(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _of_agents_md(start: Place, project: Place, root: str) -> list[Gap]:
    """Beside a CLAUDE.md, it is usually left to other tools on purpose."""
    if _AGENTS_MD not in project.instructions or ".claude/CLAUDE.md" in project.instructions:
        return []
    disk = start.layout.disk
    join = disk.flavour.join
    texts = {}
    for folder in disk.flavour.lineage(start.path):
        for name in _SWITCHES:
            path = join(folder, name)
            is_the_users = name.startswith(".claude") and not start.layout.has_own_claude_folder(folder)
            if not is_the_users and (text := _text(disk, path)):
                texts[path] = text
    agents_md = join(root, _AGENTS_MD)
    own_text = _text(disk, agents_md) if texts else ""
    if not own_text or any(own_text in text for text in texts.values()):
        return []
    if any(agents_md in _imported(disk, path, text) for path, text in texts.items()):
        return []
    switch = next(iter(texts))
    if switch == join(root, "CLAUDE.local.md"):
        cure = "Add the line @AGENTS.md to that file."
    else:
        cure = "Put a CLAUDE.md beside it, with the line @AGENTS.md."
    sentence = f"{short_path(switch)} switches off {folder_name(project.path)}'s AGENTS.md. {cure}"
    return [Gap(rule.INSTRUCTIONS, path=agents_md, because_of=switch, sentence=sentence)]


def _of_imports_from_above(start: Place, project: Place, root: str) -> list[Gap]:
    if root == start.path:
        return []
    disk = start.layout.disk
    for name in sorted(project.instructions):
        importer = disk.flavour.join(root, name)
        for path in _imported(disk, importer, _text(disk, importer)):
            key = disk.flavour.key(path)
            is_above = contains(disk.flavour.key(root), key) and not contains(start.key, key)
            if is_above and disk.look(False, _is_filled_file, path):
                sentence = (
                    f"{name} imports {folder_name(path)}, which loads in a subfolder only if you allowed "
                    "external imports there."
                )
                return [Gap(rule.INSTRUCTIONS, path=path, because_of=importer, sentence=sentence)]
    return []


def _imported(disk: Disk, importer: str, text: str) -> list[str]:
    """Only the plainest imports, since the hook has no time for a Markdown library."""
    if "@" not in text:
        return []
    folder = disk.flavour.parent(importer)
    words = [word for word in _prose(text).split() if word.startswith("@")]
    return [disk.flavour.join(folder, word.removeprefix("@").rstrip(".,:;)")) for word in words[:_MAX_IMPORTS]]


def _prose(text: str) -> str:
    before, *comments = text.split("<!--")
    text = before + "".join(comment.partition("-->")[2] for comment in comments)
    lines = []
    is_code = False
    for line in text.splitlines():
        if line.lstrip().startswith(("```", "~~~")):
            is_code = not is_code
        elif not is_code and not line.startswith(("    ", "\t")):
            lines += line.split("`")[::2]
    return "\n".join(lines)


def _of_cut_off_worktree(start: Place) -> list[Gap]:
    """A worktree has its project's memory only if git's pointers agree both ways, and lead to a plain `.git`."""
    layout = start.layout
    if not start.twins or start.memory_dir is None or start.memory_is_chosen:
        return []
    checkout = layout.flavour.lineage(start.path)[len(start.twins[0][1])]
    made_from = layout.checkouts.made_from(checkout)
    if not made_from:
        return _of_separate_git_folder(start, checkout)
    if made_from == start.memory_root:
        return []
    project = layout.place(made_from)
    if project.memory_dir is None or project.memory_id == start.memory_id:
        return []
    if project.presence != PRESENT:
        if not project.count_notes():  # As in a container that has only the worktree.
            return []
        why = "that folder has been moved or deleted"
        cure = "If it was moved, run `git worktree repair` in its new place, and start again."
    elif not layout.disk.is_folder(layout.checkouts.linked_git_dir(checkout)):
        why = "git no longer knows of it"
        cure = "Make one with `git worktree add` instead."
    elif layout.checkouts.main_checkout(checkout):
        why = "Claude Code gives the worktrees of a submodule a memory of their own"
        cure = f"To share it, set autoMemoryDirectory to {short_path(project.memory_dir)} in its local settings."
    elif any(not layout.disk.is_folder(path) for path in layout.checkouts.worktrees(made_from)):
        why = "it was moved without git"
        cure = f"Run `git -C {commands.path_word(checkout)} worktree repair`, and start again."
    else:
        why = "it is a copy that git does not know of"
        cure = "Make one with `git worktree add` instead."
    sentence = f"This is a worktree of {short_path(made_from)}, but it lacks that project's memory, because {why}."
    return [Gap(rule.MEMORY, path=project.memory_dir, because_of=checkout, sentence=f"{sentence} {cure}")]


def _of_separate_git_folder(start: Place, checkout: str) -> list[Gap]:
    """After `--separate-git-dir`, nothing leads from the repository to its main checkout. A bare one has none."""
    layout = start.layout
    repository = start.memory_root
    if repository == checkout or layout.checkouts.git_setting(repository, "bare") != "false":
        return []
    sentence = (
        f"This is a worktree of the repository {short_path(repository)}, but it lacks that project's memory, because "
        "the repository lies outside its main checkout. To share it, set autoMemoryDirectory in this worktree's local "
        "settings to the folder that `tray-sentry check` names in the main checkout."
    )
    return [Gap(rule.MEMORY, path=repository, because_of=checkout, sentence=sentence)]

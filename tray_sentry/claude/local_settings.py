"""A folder's `.claude/settings.local.json`: whether it is this user's alone, and how it stays out of git."""

import os
import re
from pathlib import Path

from tray_sentry.core.layout import LOCAL_SETTINGS
from tray_sentry.core.text import short_path
from tray_sentry.storage import files
from tray_sentry.system import processes

EXCLUDED = f"**/{LOCAL_SETTINGS}"
"""Its line in a repository's `info/exclude`."""
EXCLUDE_BY_HAND = f"Add this line yourself: {EXCLUDED}"


def _git(folder: str, *arguments: str) -> bytes | None:
    """None if it says no, or cannot be run."""
    return processes.output(["git", "-C", folder, "-c", "core.fsmonitor=false", *arguments])


def why_it_is_shared(folder: str) -> str:
    """Empty if a change to it reaches nobody else."""
    path = Path(folder, LOCAL_SETTINGS)
    if path.is_symlink() or path.parent.is_symlink():
        how = "linked"
    elif _git(folder, "ls-files", "--error-unmatch", LOCAL_SETTINGS) is not None:
        how = "committed"
    else:
        return ""
    return f"{short_path(str(path))} is {how}, so a change to it would reach others."


def why_git_sees_it(folder: str) -> str:
    """With the remedy, if a `!` line of a `.gitignore` overrules `info/exclude`."""
    match = _git(folder, "-c", "core.quotePath=false", "check-ignore", "--verbose", LOCAL_SETTINGS) or b""
    found = re.match(r"(.*\.gitignore):\d+:!", os.fsdecode(match))
    if not found:
        return ""
    way_up = os.fsdecode(_git(folder, "rev-parse", "--show-cdup") or b"").strip()
    ignore_file = os.path.normpath(os.path.join(folder, way_up, found[1]))
    return f"{short_path(ignore_file)} lets git see {LOCAL_SETTINGS}. Add this line at its end: {EXCLUDED}"


def exclude_file_to_extend(folder: str) -> Path | None:
    """The file that needs EXCLUDED. None if git ignores the settings already, or outside a repository."""
    git_dir = _git_dir(folder)
    if not git_dir or _git(folder, "check-ignore", "--quiet", LOCAL_SETTINGS) is not None:
        return None
    exclude = Path(git_dir, "info", "exclude")
    lines = (files.read_if_there(exclude) or b"").splitlines()
    return None if EXCLUDED.encode() in lines else exclude


def _git_dir(start: str) -> str:
    """That of the nearest repository, whose `info/exclude` jj obeys too. Empty outside one."""
    for folder in (Path(start), *Path(start).parents):
        if os.path.exists(folder / ".git"):
            common = os.fsdecode(_git(str(folder), "rev-parse", "--git-common-dir") or b".git").rstrip("\r\n")
            git_dir = os.path.normpath(folder / common)
            return git_dir if os.path.isdir(git_dir) else ""
        if os.path.isdir(folder / ".jj"):
            return _git_dir_of_jj(folder)
    return ""


def _pointed_at(pointer: Path) -> Path:
    return pointer.parent / os.fsdecode(pointer.read_bytes()).strip()


def _git_dir_of_jj(workspace: Path) -> str:
    repository = workspace / ".jj" / "repo"
    if repository.is_file():
        repository = _pointed_at(repository)
    target = repository / "store" / "git_target"
    return os.path.normpath(_pointed_at(target)) if target.is_file() else ""

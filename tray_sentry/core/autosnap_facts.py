"""What an autosnap says of one checkout: git's facts, or else the names of the files that changed lately."""

import os
import time

from tray_sentry.core.text import plain

_MAX_LINES = 50
_MAX_LINE_LENGTH = 200
_SECONDS_FOR_GIT = 1.2
_SECONDS_FOR_FILES = 0.5
_LATELY = 86400
_MADE_BY_TOOLS = ("node_modules", "__pycache__", "venv")


def _git(folder: str, *arguments: str) -> list[str]:
    """The lines that it prints, or none if it fails."""
    import subprocess

    options = ["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"]
    command = ["git", "-C", folder, *options, *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS_FOR_GIT)
    except (OSError, subprocess.TimeoutExpired):
        return []
    if done.returncode != 0:
        return []
    return done.stdout.decode("utf-8", "replace").splitlines()


def _section(title: str, facts: list[str]) -> list[str]:
    shown = [plain(fact, _MAX_LINE_LENGTH) for fact in facts[:_MAX_LINES]]
    if not facts:
        shown.append("none")
    if len(facts) > _MAX_LINES:
        shown.append(f"and {len(facts) - _MAX_LINES} more")
    indented = [f"    {line}" for line in shown]
    return ["", f"### {title}", "", *indented]


def _look_into(folder: str, subfolders: list[str], times: dict[str, float], deadline: float) -> None:
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if time.monotonic() > deadline:
                    return
                if entry.name.startswith(".") or entry.name in _MADE_BY_TOOLS:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    subfolders.append(entry.path)
                elif entry.is_file(follow_symlinks=False):
                    times[entry.path] = entry.stat().st_mtime
    except OSError:
        pass


def _changed_lately(top: str, now: float) -> list[str]:
    """The top folders are looked at first, since a large tree takes too long."""
    deadline = time.monotonic() + _SECONDS_FOR_FILES
    folders = [top]
    times: dict[str, float] = {}
    for folder in folders:
        if time.monotonic() > deadline:
            break
        _look_into(folder, folders, times, deadline)
    recent = [path for path, modified in times.items() if modified > now - _LATELY]
    recent.sort(key=times.__getitem__, reverse=True)
    title = "Files changed in the last day, the latest first"
    if time.monotonic() > deadline:
        title += " (not all folders were looked at)"
    return _section(title, [os.path.relpath(path, top) for path in recent])


def lines_about(folder: str, is_a_checkout: bool, now: float) -> list[str]:
    status = _git(folder, "status", "--porcelain", "--branch") if is_a_checkout else []
    if not status:
        return _changed_lately(folder, now)
    branch_line, *changed_files = status
    commits = _git(folder, "log", "-10", "--no-show-signature", "--format=%h %s")
    lines = _section("Branch", [branch_line.removeprefix("## ")])
    lines += _section("Recent commits", commits)
    lines += _section("Changed files", changed_files)
    return lines

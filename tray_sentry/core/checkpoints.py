"""Crash checkpoints in project memory: the autosnap, the reminder, and the pointer at a session's start."""

import os
import time

from tray_sentry.core import flags, notes
from tray_sentry.core.disk import read_file
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import slug
from tray_sentry.core.messages import TAG
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.text import plain, quoted

SNAPSHOT_EVERY = 3600
REMIND_EVERY = 1800
KEEP_AUTOSNAPS = 7
_MAX_LINES = 50
_MAX_LINE_LENGTH = 200
_MAX_BYTES = 1024 * 1024
_GIT_TIMEOUT = 1.5


def _day(now: float) -> str:
    return time.strftime("%Y%m%d", time.localtime(now))


def _path(memory_dir: str, now: float, suffix: str) -> str:
    return os.path.join(memory_dir, notes.CHECKPOINT_PREFIX + _day(now) + suffix)


def _changed_within(path: str, seconds: float, now: float) -> bool:
    try:
        return abs(now - os.lstat(path).st_mtime) < seconds
    except OSError:
        return False


def pointer(memory_dir: str, now: float) -> str:
    """Names today's checkpoint and the latest earlier one."""
    found = notes.checkpoints_in(memory_dir)
    today = _day(now)
    earlier = [day for day, _ in found if day < today]
    sentences = []
    if any(day == today for day, _ in found):
        sentences.append(f"Today's checkpoint is {quoted(notes.best_checkpoint(found, today))}.")
    if earlier:
        sentences.append(f"The latest earlier checkpoint is {quoted(notes.best_checkpoint(found, earlier[-1]))}.")
    if not sentences:
        return ""
    return " ".join([f"{TAG} NOTE:", *sentences])


def reminder(memory_dir: str, own: OwnFiles, now: float) -> str:
    status = _path(memory_dir, now, notes.STATUS_SUFFIX)
    reminded = Flags(own, flags.REMINDED)
    name = slug(memory_dir)
    if _changed_within(status, REMIND_EVERY, now) or _changed_within(reminded.path(name), REMIND_EVERY, now):
        return ""
    reminded.set(name)
    return (
        f"{TAG} NOTE: The user keeps crash checkpoints. The status file {quoted(status)} is due for a refresh: "
        "it holds the current goal, what is done and the next step."
    )


def _sealed(body: bytes) -> bytes:
    """The body under a first line with its checksum, by which a file that anyone else wrote or edited is known."""
    import zlib

    return b"<!-- tray-sentry autosnap 1 %08x -->\n" % zlib.crc32(body) + body


def _is_ours(path: str) -> bool:
    if os.path.islink(path):
        return False
    try:
        data = read_file(path, _MAX_BYTES)
    except OSError:
        return False
    _, _, body = data.partition(b"\n")
    return data == _sealed(body)


def _git(folder: str, *arguments: str) -> list[str]:
    """The lines that it prints, or none if it fails."""
    import subprocess

    options = ["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"]
    command = ["git", "-C", folder, *options, *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_TIMEOUT)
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
    return ["", f"## {title}", "", *indented]


def _autosnap_text(folder: str, now: float) -> str:
    """Empty outside a repository."""
    status = _git(folder, "status", "--porcelain", "--branch")
    if not status:
        return ""
    branch_line, *changed_files = status
    commits = _git(folder, "log", "-10", "--no-show-signature", "--format=%h %s")
    lines = [f"# Autosnap, {time.strftime('%Y-%m-%d %H:%M', time.localtime(now))}"]
    lines += _section("Branch", [branch_line.removeprefix("## ")])
    lines += _section("Recent commits", commits)
    lines += _section("Changed files", changed_files)
    return "\n".join(lines) + "\n"


def _write_whole(path: str, data: bytes) -> None:
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".tray-sentry-{os.getpid()}.tmp")
    try:
        with open(draft, "wb") as file:
            file.write(data)
        os.replace(draft, path)
    finally:
        if os.path.lexists(draft):
            os.unlink(draft)


def _remove_oldest(memory_dir: str, but: str) -> None:
    others = [path for path in _autosnaps(memory_dir) if path != but and _is_ours(path)]
    newest_first = others[::-1]
    for path in newest_first[KEEP_AUTOSNAPS - 1 :]:
        os.unlink(path)


def _autosnaps(memory_dir: str) -> list[str]:
    """The oldest first."""
    return [path for _, path in notes.checkpoints_in(memory_dir) if path.endswith(notes.AUTOSNAP_SUFFIX)]


def snapshot(memory_dir: str, folder: str, now: float) -> None:
    """Writes today's autosnap from git's facts, if one is due."""
    if any(_changed_within(other, SNAPSHOT_EVERY, now) for other in _autosnaps(memory_dir)):
        return
    path = _path(memory_dir, now, notes.AUTOSNAP_SUFFIX)
    if os.path.lexists(path) and not _is_ours(path):
        return
    if text := _autosnap_text(folder, now):
        _write_whole(path, _sealed(text.encode()))
        _remove_oldest(memory_dir, but=path)

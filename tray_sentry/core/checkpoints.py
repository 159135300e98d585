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

SNAPSHOT_EVERY, REMIND_EVERY = 3600, 1800
KEEP_AUTOSNAPS = 7
_MAX_LINES = 50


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
    return " ".join([f"{TAG} NOTE:", *sentences]) if sentences else ""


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
    try:
        data = read_file(path, 1024 * 1024)
    except OSError:
        return False
    return not os.path.islink(path) and data == _sealed(data.partition(b"\n")[2])


def _git(folder: str, *arguments: str) -> list[str]:
    import subprocess

    options = ["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"]
    done = subprocess.run(
        ["git", "-C", folder, *options, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=1.5
    )
    return [] if done.returncode else done.stdout.decode("utf-8", "replace").splitlines()


def snapshot(memory_dir: str, folder: str, now: float) -> None:
    """Writes today's autosnap from git's facts, if one is due."""
    path = _path(memory_dir, now, notes.AUTOSNAP_SUFFIX)
    autosnaps = [other for _, other in notes.checkpoints_in(memory_dir) if other.endswith(notes.AUTOSNAP_SUFFIX)]
    if any(_changed_within(other, SNAPSHOT_EVERY, now) for other in autosnaps):
        return
    if os.path.lexists(path) and not _is_ours(path):
        return
    status = _git(folder, "status", "--porcelain", "--branch")
    if not status:
        return
    commits = _git(folder, "log", "-10", "--no-show-signature", "--format=%h %s")
    lines = [f"# Autosnap, {time.strftime('%Y-%m-%d %H:%M', time.localtime(now))}"]
    for title, facts in (("Branch", [status[0][3:]]), ("Recent commits", commits), ("Changed files", status[1:])):
        lines += ["", f"## {title}", "", *(f"    {plain(fact, 200)}" for fact in facts[:_MAX_LINES] or ["none"])]
        if len(facts) > _MAX_LINES:
            lines.append(f"    and {len(facts) - _MAX_LINES} more")
    os.makedirs(memory_dir, exist_ok=True)
    draft = os.path.join(memory_dir, f".tray-sentry-{os.getpid()}.tmp")
    try:
        with open(draft, "wb") as file:
            file.write(_sealed("\n".join([*lines, ""]).encode()))
        os.replace(draft, path)
    finally:
        if os.path.lexists(draft):
            os.unlink(draft)
    for old in [other for other in autosnaps if other != path and _is_ours(other)][: 1 - KEEP_AUTOSNAPS]:
        os.unlink(old)

"""The autosnap: one file a day in a project's memory, with a part for each checkout that uses that memory."""

import os
import time

from tray_sentry.core import autosnap_facts, identity, notes
from tray_sentry.core.disk import read_file
from tray_sentry.core.text import plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    _Result = TypeVar("_Result")

EVERY = 3600
KEPT = 7
_MAX_PARTS = 40
_MAX_BYTES = 8 * 1024 * 1024
_HEADING = "# Autosnap\n"
_PART_START = "\n<!-- part "
"""Followed by its key, its occasion and its time. No name of a file or a commit can begin a line."""
_DRAFT = ".tray-sentry-autosnap.tmp"
_SECONDS_FOR_A_TURN = 0.5
_DRAFT_IS_ABANDONED_AFTER = 10

# When a part is written.
BEFORE_TURN = "before"
"""It lacks what the turn will do, so the turn's end replaces it."""
AFTER_TURN = "after"
AFTER_CRASH = "crash"


class Checkout:
    """A repository's working folder, or a project without git."""

    def __init__(self, folder: str, machine: str, has_git: bool) -> None:
        self.folder = folder
        self.machine = machine
        self.has_git = has_git
        self.key = identity.digest("c", folder, machine)


def _sealed(body: bytes) -> bytes:
    """The body under a first line with its checksum, by which a file that anyone else wrote or edited is known."""
    import zlib

    return b"<!-- tray-sentry autosnap 1 %08x -->\n" % zlib.crc32(body) + body


def _patiently(action: "Callable[[], _Result]") -> "_Result":
    """Windows refuses to read or replace a file while another session's hook does the other."""
    deadline = time.monotonic() + _SECONDS_FOR_A_TURN
    while True:
        try:
            return action()
        except PermissionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.01)


def _body_if_ours(path: str) -> str | None:
    """Empty if there is no file. Raises OSError if it cannot be read."""
    if os.path.islink(path):
        return None
    try:
        data = _patiently(lambda: read_file(path, _MAX_BYTES))
    except FileNotFoundError:
        return ""
    _, _, body = data.partition(b"\n")
    return body.decode("utf-8", "replace") if data == _sealed(body) else None


def is_someone_elses(path: str) -> bool:
    try:
        return _body_if_ours(path) is None
    except OSError:
        return True


def _parts_in(path: str) -> dict[str, str]:
    """By key, the latest first. Each begins with its key, its occasion and its time."""
    _, *parts = (_body_if_ours(path) or "").split(_PART_START)
    return {part.partition(" ")[0]: part for part in parts}


def _is_due(path: str, checkout: Checkout, occasion: str, now: float) -> bool:
    part = _parts_in(path).get(checkout.key)
    if part is None or occasion == AFTER_CRASH:
        return True
    _, earlier_occasion, written, _ = part.split(" ", 3)
    if occasion == AFTER_TURN and earlier_occasion != AFTER_TURN:
        return True
    return abs(now - min(int(written), os.lstat(path).st_mtime)) >= EVERY


def _part(checkout: Checkout, occasion: str, now: float) -> str:
    clock = time.strftime("%Y-%m-%d %H:%M", time.localtime(now))
    lines = [
        f"{checkout.key} {occasion} {int(now)} -->",
        f"## {plain(checkout.folder)} on {plain(checkout.machine)}, {clock}",
        *autosnap_facts.lines_about(checkout.folder, checkout.has_git, now),
    ]
    return "\n".join(lines) + "\n"


def _open_draft(draft: str) -> int:
    """Only one process can make it, so sessions in several checkouts take turns."""
    deadline = time.monotonic() + _SECONDS_FOR_A_TURN
    while True:
        try:
            return os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), 0o666)
        except FileExistsError:
            if time.monotonic() > deadline:
                raise
        try:
            if abs(time.time() - os.lstat(draft).st_mtime) > _DRAFT_IS_ABANDONED_AFTER:
                os.unlink(draft)
        except FileNotFoundError:
            pass
        time.sleep(0.01)


def _put_part(path: str, key: str, part: str) -> None:
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, _DRAFT)
    descriptor = _open_draft(draft)
    try:
        with open(descriptor, "wb") as file:
            others = [other for its_key, other in _parts_in(path).items() if its_key != key]
            body = _PART_START.join([_HEADING, part, *others[: _MAX_PARTS - 1]])
            file.write(_sealed(body.encode()))
            file.flush()
            os.fsync(descriptor)  # The next crash may be the machine's.
        _patiently(lambda: os.replace(draft, path))
    except OSError:
        os.unlink(draft)
        raise


def all_in(memory_dir: str) -> list[str]:
    """The oldest first."""
    return [path for _, path in notes.checkpoints_in(memory_dir) if path.endswith(notes.AUTOSNAP_SUFFIX)]


def _remove_oldest(memory_dir: str, but: str) -> None:
    others = [path for path in all_in(memory_dir) if path != but and not is_someone_elses(path)]
    newest_first = others[::-1]
    for path in newest_first[KEPT - 1 :]:
        os.unlink(path)


def write_if_due(path: str, checkout: Checkout, occasion: str, now: float) -> None:
    """Raises OSError."""
    if is_someone_elses(path) or not _is_due(path, checkout, occasion, now):
        return
    _put_part(path, checkout.key, _part(checkout, occasion, now))
    _remove_oldest(os.path.dirname(path), but=path)

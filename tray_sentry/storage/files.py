"""Replacing a file so that neither a crash nor another writer loses anything."""

import contextlib
import os
import shutil
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from tray_sentry.core.disk import PRIVATE_FOLDER_MODE, read_shared_file, retry_if_busy
from tray_sentry.errors import ChangedMeanwhile, ReadOnly

DRAFT_PATTERN = ".tray-sentry-*.tmp"
MAX_EDITED_BYTES = 32 * 1024 * 1024
_MAX_SYNCED_ONE_BY_ONE = 32


def read_if_there(path: Path) -> bytes | None:
    try:
        return read_shared_file(str(path), MAX_EDITED_BYTES)
    except FileNotFoundError:
        return None


def may_change(path: Path) -> bool:
    """False for a file that its owner made read-only, even where we have the power to replace it."""
    target = Path(os.path.realpath(path))
    nearest_folder = next(folder for folder in target.parents if folder.exists())
    if not os.access(nearest_folder, os.W_OK):
        return False
    if not target.exists():
        return True
    owner_may_write = bool(target.stat().st_mode & stat.S_IWUSR)
    return owner_may_write and os.access(target, os.W_OK)


def refuse_read_only(path: Path, by_hand: str = "") -> None:
    """`by_hand` tells the user how to make the change."""
    if not may_change(path):
        raise ReadOnly(str(path), by_hand)


def digest(data: bytes | None) -> str:
    """For telling later whether a file is still as it was. None is no file."""
    import hashlib  # Loads OpenSSL, which the resting daemon has no use for.

    return "" if data is None else hashlib.sha256(data).hexdigest()


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open` that creates files for their owner only."""
    return os.open(path, flags, 0o600)


def make_private_folder(folder: Path) -> None:
    """With any that are missing above it, each for the user alone."""
    if not folder.is_dir():
        if folder.parent != folder:
            make_private_folder(folder.parent)
        folder.mkdir(PRIVATE_FOLDER_MODE, exist_ok=True)


def sync_folder(folder: Path) -> None:
    with contextlib.suppress(OSError):  # Windows cannot open a folder, and need not.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def sync_files(paths: list[str]) -> None:
    """Puts what was appended on the disk. For many, Linux can do that in one call for their whole file system."""
    if sys.platform == "linux" and len(paths) > _MAX_SYNCED_ONE_BY_ONE:
        for folder in {os.path.dirname(path) for path in paths}:
            with contextlib.suppress(FileNotFoundError):
                _sync_file_system(folder)
    else:
        for path in paths:
            with contextlib.suppress(FileNotFoundError), open(path, "r+b") as file:
                os.fsync(file.fileno())


def _sync_file_system(folder: str) -> None:
    import ctypes

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor) != 0:
            number = ctypes.get_errno()
            raise OSError(number, os.strerror(number), folder)
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def replacing(target: Path, finish: Callable[[Path], object]) -> Iterator[BinaryIO]:
    """A draft that becomes `target` once it is whole and on the disk. `finish` sets its mode, or vetoes by raising."""
    draft = target.with_name(DRAFT_PATTERN.replace("*", f"{os.getpid()}-{threading.get_native_id()}"))
    try:
        with open(draft, "wb", opener=open_private) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        finish(draft)
        retry_if_busy(lambda: os.replace(draft, target))
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(target)
        raise
    finally:
        if draft.exists():
            remove(draft)
    sync_folder(target.parent)


def write(path: Path, data: bytes, check: Callable[[], None] = lambda: None) -> None:
    """Replaces what `path` leads to, keeping links and mode. `check` may veto at the last moment, by raising."""
    target = Path(os.path.realpath(path))

    def finish(draft: Path) -> None:
        if target.exists():
            shutil.copymode(target, draft)
        check()

    make_private_folder(target.parent)
    with replacing(target, finish) as file:
        file.write(data)


def remove(path: Path) -> None:
    if os.name == "nt" and path.is_file() and not path.is_symlink():  # Windows will not delete a read-only file.
        path.chmod(stat.S_IWRITE)
    retry_if_busy(lambda: path.unlink(missing_ok=True))


def swap(path: Path, before: bytes | None, after: bytes | None) -> None:
    """Changes a file from `before` to `after`, where None is no file. Refuses if it is not `before` any more."""

    def check() -> None:
        if read_if_there(path) != before:
            raise ChangedMeanwhile(str(path))

    if after == before:
        return
    if after is None:
        check()
        remove(path)
    else:
        write(path, after, check)


def put(path: Path, data: bytes | None) -> None:
    """Writes or removes a file that is all ours, but lies among the user's."""
    before = read_if_there(path)
    if data is None and path.is_symlink():
        remove(path)
    elif before != data:
        by_hand = f"Make it hold: {os.fsdecode(data)}" if data else "Delete it yourself."
        refuse_read_only(path, by_hand)
        swap(path, before, data)


def backup_name(path: Path) -> Path:
    """A name beside `path` that is not taken."""
    stem = f"{path.name}.{time.strftime('%Y%m%d-%H%M%S')}"
    backup = path.with_name(f"{stem}.bak")
    number = 1
    while os.path.lexists(backup):
        number += 1
        backup = path.with_name(f"{stem}-{number}.bak")
    return backup


def back_up(path: Path, data: bytes) -> Path:
    backup = backup_name(path)
    write(backup, data)
    return backup

"""Moving and copying files so that nothing is overwritten, and a crash at any point loses nothing."""

import contextlib
import errno
import filecmp
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from tray_sentry.claude.projects import is_link
from tray_sentry.core.disk import PRIVATE_FOLDER_MODE, long_path, retry_if_busy
from tray_sentry.storage import files, pulse

_CHUNK = 1024 * 1024


def have_same_content(one: str, other: str) -> bool:
    one = long_path(one)
    other = long_path(other)
    if os.path.islink(one) or os.path.islink(other):
        return os.path.islink(one) and os.path.islink(other) and os.readlink(one) == os.readlink(other)
    filecmp.clear_cache()
    return os.path.isfile(one) and os.path.isfile(other) and filecmp.cmp(one, other, shallow=False)


def exists(path: str) -> bool:
    """Unlike `lexists`, this does not take a folder that cannot be read for an empty one."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def drafting(target: str, model: str) -> contextlib.AbstractContextManager[BinaryIO]:
    """A file that becomes `target`, with the mode and times of `model`."""
    return files.replacing(Path(target), lambda draft: shutil.copystat(model, draft))


def make_parent(path: str) -> None:
    folder = os.path.dirname(path)
    if not os.path.isdir(folder):
        os.makedirs(folder, PRIVATE_FOLDER_MODE, exist_ok=True)


def _mode_of(path: str) -> int:
    return stat.S_IMODE(os.stat(path).st_mode)


def _rename(source: str, target: str, tolerated: tuple[int, ...]) -> bool:
    """Whether it worked. It raises, unless the error's number is `tolerated`."""
    try:
        retry_if_busy(lambda: os.rename(source, target))
    except OSError as error:
        if error.errno not in tolerated:
            raise
        return False
    return True


def copy_file(source: str, target: str) -> None:
    if os.path.islink(source):
        os.symlink(os.readlink(source), target)
        files.sync_folder(Path(target).parent)
        return
    with drafting(target, source) as draft, open(source, "rb") as original:
        shutil.copyfileobj(original, draft)


def _are_one_file(one: str, other: str) -> bool:
    """Two ways to the same name, so that deleting either leaves nothing. Two hard links are two files."""
    status = os.lstat(one)
    return os.path.samestat(status, os.lstat(other)) and status.st_nlink < 2


def move_file(source: str, target: str) -> None:
    if not exists(source):
        return
    if not exists(target):
        make_parent(target)
        if _rename(source, target, tolerated=(errno.EXDEV,)):
            return
        copy_file(source, target)
    if _are_one_file(source, target) or not have_same_content(source, target):
        raise FileExistsError(errno.EEXIST, "another file is in the way, and nothing is overwritten", target)
    files.remove(Path(source))


def move_folder(source: str, target: str) -> None:
    """In one go if it can be, and else file by file. One that has a namesake there stays, and the others still go."""
    if not exists(source):
        return
    if not exists(target) and _rename(source, target, tolerated=(errno.EXDEV, errno.ENOENT)):
        return
    make_folder(target, _mode_of(source))
    _remove_drafts(source)
    _remove_drafts(target)
    for name in os.listdir(source):
        path = long_path(os.path.join(source, name))
        destination = long_path(os.path.join(target, name))
        with contextlib.suppress(FileExistsError):
            if os.path.isdir(path) and not is_link(path):
                move_folder(path, destination)
            else:
                move_file(path, destination)
    remove_if_empty(source)


def _remove_drafts(folder: str) -> None:
    for draft in list(Path(folder).glob(files.DRAFT_PATTERN)):
        files.remove(draft)


def first_bytes(path: str, count: int) -> Iterator[bytes]:
    with open(path, "rb") as file:
        while chunk := file.read(min(_CHUNK, count - file.tell())):
            pulse.beat()
            yield chunk


def digest_of_start(path: str, count: int) -> str:
    import hashlib  # Loads OpenSSL, which the resting daemon has no use for.

    total = hashlib.sha256()
    for chunk in first_bytes(path, count):
        total.update(chunk)
    return total.hexdigest()


def make_folder(path: str, mode: int) -> None:
    os.makedirs(path, mode, exist_ok=True)
    if _mode_of(path) != mode:
        os.chmod(path, mode)


def remove_if_empty(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path) and not os.listdir(path):
        retry_if_busy(lambda: os.rmdir(path))

"""The changes that a plan is made of, and those of them that move whole files.

Each step looks at the files to see how far it got, so `apply` and `revert` can be repeated after a crash at any
point, and `revert` does nothing to a step that never ran. Bytes are held as Latin-1 text, to fit in JSON.
"""

import contextlib
import errno
import filecmp
import mmap
import os
import shutil
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from tray_sentry.claude.projects import is_link
from tray_sentry.core.disk import long_path
from tray_sentry.core.text import short_path
from tray_sentry.storage import files

_PATH_FIELDS = ("path", "target", "twin", "origin")
_CHUNK = 1024 * 1024


@dataclass
class Step:
    path: str

    def __post_init__(self) -> None:
        if os.name != "nt":
            return
        for name in _PATH_FIELDS:
            if name in vars(self):
                setattr(self, name, long_path(getattr(self, name)))

    def apply(self) -> None:
        raise NotImplementedError

    def revert(self) -> str | None:
        """Returns what the user should know, if it could not put everything back."""
        raise NotImplementedError

    def folders(self) -> set[str]:
        """Where a crash in this step may leave a draft."""
        return {os.path.dirname(self.path)}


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


def _make_parent(path: str) -> None:
    folder = os.path.dirname(path)
    if not os.path.isdir(folder):
        os.makedirs(folder, 0o700, exist_ok=True)


def _mode_of(path: str) -> int:
    return stat.S_IMODE(os.stat(path).st_mode)


def _rename(source: str, target: str, tolerated: tuple[int, ...]) -> bool:
    """Whether it worked. It raises, unless the error's number is `tolerated`."""
    try:
        files.retry_if_busy(lambda: os.rename(source, target))
    except OSError as error:
        if error.errno not in tolerated:
            raise
        return False
    return True


def _copy(source: str, target: str) -> None:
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


def _move(source: str, target: str) -> None:
    if not exists(source):
        return
    if not exists(target):
        _make_parent(target)
        if _rename(source, target, tolerated=(errno.EXDEV,)):
            return
        _copy(source, target)
    if _are_one_file(source, target) or not have_same_content(source, target):
        raise FileExistsError(errno.EEXIST, "another file is in the way, and nothing is overwritten", target)
    files.remove(Path(source))


@dataclass
class Move(Step):
    target: str

    def apply(self) -> None:
        _move(self.path, self.target)

    def revert(self) -> str | None:
        try:
            _move(self.target, self.path)
        except FileExistsError:
            return f"{short_path(self.target)} stays, because another file is now at {short_path(self.path)}."
        if not exists(self.path):
            return f"{short_path(self.target)} was moved or deleted since, and is not restored."
        return None

    def folders(self) -> set[str]:
        return {os.path.dirname(self.path), os.path.dirname(self.target)}


def _move_folder(source: str, target: str) -> None:
    """In one go if it can be, and else file by file. One that has a namesake there stays, and the others still go."""
    if not exists(source):
        return
    if not exists(target) and _rename(source, target, tolerated=(errno.EXDEV, errno.ENOENT)):
        return
    _make_folder(target, _mode_of(source))
    _remove_drafts(source)
    _remove_drafts(target)
    for name in os.listdir(source):
        path = long_path(os.path.join(source, name))
        destination = long_path(os.path.join(target, name))
        with contextlib.suppress(FileExistsError):
            if os.path.isdir(path) and not is_link(path):
                _move_folder(path, destination)
            else:
                _move(path, destination)
    _remove_if_empty(source)


def _remove_drafts(folder: str) -> None:
    for draft in list(Path(folder).glob(files.DRAFT_PATTERN)):
        files.remove(draft)


class MoveFolder(Move):
    """A session's side folder, to where there is none."""

    def apply(self) -> None:
        _move_folder(self.path, self.target)

    def revert(self) -> str | None:
        _move_folder(self.target, self.path)
        if exists(self.target):
            return f"Some of {short_path(self.target)} stays, because {short_path(self.path)} has other such files."
        if not exists(self.path):
            return super().revert()
        return None


def _first_bytes(path: str, count: int) -> Iterator[bytes]:
    with open(path, "rb") as file:
        while chunk := file.read(min(_CHUNK, count - file.tell())):
            yield chunk


def digest_of_start(path: str, count: int) -> str:
    import hashlib  # Loads OpenSSL, which the resting daemon has no use for.

    total = hashlib.sha256()
    for chunk in _first_bytes(path, count):
        total.update(chunk)
    return total.hexdigest()


@dataclass
class DropCopy(Step):
    """Deletes a file whose content its twin has too. Undo copies it back from there, so we keep none of its text."""

    twin: str
    size: int
    digest: str
    mode: int
    modified_ns: int

    def apply(self) -> None:
        if not exists(self.path):
            return
        if not exists(self.twin):
            raise FileNotFoundError(errno.ENOENT, "it is gone, so its copy is not deleted", self.twin)
        _move(self.path, self.twin)

    def revert(self) -> str | None:
        if exists(self.path):
            return None
        if not os.path.isfile(self.twin):
            return f"{short_path(self.twin)} was moved or deleted since, so its copy is not restored."
        if digest_of_start(self.twin, self.size) == self.digest:
            self._copy_back(self.size)
            return None
        self._copy_back(os.path.getsize(self.twin))
        return f"{short_path(self.path)} is back with the changes made to its twin since."

    def _copy_back(self, size: int) -> None:
        def finish(draft: Path) -> None:
            os.chmod(draft, self.mode)
            os.utime(draft, ns=(self.modified_ns, self.modified_ns))

        _make_parent(self.path)
        with files.replacing(Path(self.path), finish) as draft:
            draft.writelines(self._content(size))

    def _content(self, size: int) -> Iterator[bytes]:
        return _first_bytes(self.twin, size)


def _make_folder(path: str, mode: int) -> None:
    os.makedirs(path, mode, exist_ok=True)
    if _mode_of(path) != mode:
        os.chmod(path, mode)


def _remove_if_empty(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path) and not os.listdir(path):
        files.retry_if_busy(lambda: os.rmdir(path))


@dataclass
class MakeFolder(Step):
    mode: int
    origin: str = ""
    """For a session's side folder: where files that were added to it since go on undo."""

    def apply(self) -> None:
        if not os.path.islink(self.path):
            _make_folder(self.path, self.mode)

    def revert(self) -> str | None:
        if self.origin:
            self._send_files_to_origin()
        _remove_if_empty(self.path)
        if os.path.isdir(self.path) and any(name.endswith(".jsonl") for name in os.listdir(self.path)):
            return f"Sessions that began since stay in {short_path(self.path)}."
        return None

    def _send_files_to_origin(self) -> None:
        for folder, _, names in os.walk(self.path, topdown=False):
            for name in names:
                path = os.path.join(folder, name)
                destination = os.path.join(self.origin, os.path.relpath(path, self.path))
                with contextlib.suppress(FileExistsError):
                    _move(path, destination)
            _remove_if_empty(folder)


@dataclass
class RemoveFolder(Step):
    mode: int

    def apply(self) -> None:
        _remove_if_empty(self.path)

    def revert(self) -> None:
        if not os.path.islink(self.path):
            _make_folder(self.path, self.mode)


@dataclass
class Append(Step):
    """Adds a record to a transcript that was `offset` bytes long."""

    offset: int
    data: str
    keep_time: bool
    modified_ns: int = 0
    """Its time before the move. Release 1.0 did not record it."""

    def _span(self, size: int) -> tuple[int, int]:
        """Where the record stands, whole or cut short by a full disk; else an empty span at the end."""
        if size <= self.offset:
            return size, size
        record = self.data.encode("latin-1")
        with open(self.path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            start = content.find(record, self.offset)
            if start >= 0:
                return start, start + len(record)
            if size - self.offset < len(record) and record.startswith(content[self.offset :]):
                return self.offset, size
        return size, size

    def apply(self) -> None:
        """The journal puts it on the disk, with all the others."""
        try:
            before = os.stat(self.path)
        except FileNotFoundError:
            return
        start, end = self._span(before.st_size)
        written = end - start
        missing = self.data.encode("latin-1")[written:]
        if missing:
            with open(self.path, "ab") as file:
                file.write(missing)
        has_become_older = os.stat(self.path).st_mtime_ns < before.st_mtime_ns
        if not (self.keep_time or has_become_older):
            return
        modified_ns = before.st_mtime_ns
        is_only_addition = start == self.offset and end == before.st_size
        if written and is_only_addition and self.modified_ns:  # A crash may have come before its time was put back.
            modified_ns = self.modified_ns
        os.utime(self.path, ns=(before.st_atime_ns, modified_ns))

    def revert(self) -> None:
        if not exists(self.path):
            return
        start, end = self._span(os.path.getsize(self.path))
        before = os.stat(self.path)
        if end == before.st_size:
            self._cut_off(start, before)
        elif start < end:
            self._cut_out(start, end)

    def _cut_off(self, start: int, before: os.stat_result) -> None:
        """For a record that nothing follows."""
        if start < before.st_size:
            os.truncate(self.path, start)
        modified_ns = before.st_mtime_ns
        if self.modified_ns and start == self.offset:
            modified_ns = self.modified_ns
        os.utime(self.path, ns=(before.st_atime_ns, modified_ns))

    def _cut_out(self, start: int, end: int) -> None:
        """For a record that later ones follow."""
        if self.data.startswith("\n"):
            start += 1  # That newline now parts the old end from what came later.
        with drafting(self.path, self.path) as draft, open(self.path, "rb") as original:
            draft.writelines(_first_bytes(self.path, start))
            original.seek(end)
            shutil.copyfileobj(original, draft)


@dataclass
class Touch(Step):
    def apply(self) -> None:
        _make_parent(self.path)
        os.close(files.open_private(self.path, os.O_WRONLY | os.O_CREAT))

    def revert(self) -> None:
        files.remove(Path(self.path))


@dataclass
class SetFlag(Touch):
    """One of `core.flags`, with a text."""

    text: str

    def apply(self) -> None:
        files.write(Path(self.path), os.fsencode(self.text))


@dataclass
class Backup(Step):
    """Keeps the config's earlier bytes beside it."""

    data: str

    def apply(self) -> None:
        files.write(Path(self.path), self.data.encode("latin-1"))

    def revert(self) -> None:
        if files.read_if_there(Path(self.path)) == self.data.encode("latin-1"):
            files.remove(Path(self.path))


def _rename_if_it_is(source: str, target: str, inode: int) -> None:
    if exists(source) and os.lstat(source).st_ino == inode:
        if exists(target):
            raise FileExistsError(errno.EEXIST, "another folder is in the way, and nothing is overwritten", target)
        files.retry_if_busy(lambda: os.rename(source, target))


@dataclass
class MoveThatFolder(Step):
    """It knows the folder by its inode, since a later step puts another one at `path`."""

    target: str
    inode: int

    def apply(self) -> None:
        _rename_if_it_is(self.path, self.target, self.inode)

    def revert(self) -> str | None:
        try:
            _rename_if_it_is(self.target, self.path, self.inode)
        except FileExistsError:
            return f"{short_path(self.target)} stays, because another folder is now at {short_path(self.path)}."
        return None

    def folders(self) -> set[str]:
        return {os.path.dirname(self.path), os.path.dirname(self.target)}

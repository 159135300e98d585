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
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from tray_sentry.claude.projects import is_link
from tray_sentry.core.disk import long_path
from tray_sentry.core.text import short_path
from tray_sentry.storage import files


@dataclass
class Step:
    path: str

    def __post_init__(self) -> None:
        for name in ("path", "target", "twin", "origin") if os.name == "nt" else ():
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
    one, other = long_path(one), long_path(other)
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


def _move(source: str, target: str) -> None:
    if not exists(source):
        return
    if not exists(target):
        if not os.path.isdir(folder := os.path.dirname(target)):
            os.makedirs(folder, 0o700, exist_ok=True)
        try:
            files.retry_if_busy(lambda: os.rename(source, target))
            return
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
        if os.path.islink(source):
            os.symlink(os.readlink(source), target)
            files.sync_folder(Path(target).parent)
        else:
            with drafting(target, source) as draft, open(source, "rb") as original:
                shutil.copyfileobj(original, draft)
    is_one_file = os.path.samestat(os.lstat(source), os.lstat(target)) and os.lstat(source).st_nlink < 2
    if is_one_file or not have_same_content(source, target):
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
        return (
            None if exists(self.path) else f"{short_path(self.target)} was moved or deleted since, and is not restored."
        )

    def folders(self) -> set[str]:
        return {os.path.dirname(self.path), os.path.dirname(self.target)}


def _move_folder(source: str, target: str) -> None:
    """In one go if it can be, and else file by file. One that has a namesake there stays, and the others still go."""
    if not exists(source):
        return
    if not exists(target):
        try:
            files.retry_if_busy(lambda: os.rename(source, target))
            return
        except OSError as error:
            if error.errno not in (errno.EXDEV, errno.ENOENT):
                raise
    _make_folder(target, os.stat(source).st_mode & 0o7777)
    for draft in [draft for folder in (source, target) for draft in Path(folder).glob(files.DRAFT_PATTERN)]:
        files.remove(draft)
    for name in os.listdir(source):
        path, destination = (long_path(os.path.join(folder, name)) for folder in (source, target))
        with contextlib.suppress(FileExistsError):
            (_move_folder if os.path.isdir(path) and not is_link(path) else _move)(path, destination)
    _remove_if_empty(source)


class MoveFolder(Move):
    """A session's side folder, to where there is none."""

    def apply(self) -> None:
        _move_folder(self.path, self.target)

    def revert(self) -> str | None:
        _move_folder(self.target, self.path)
        if exists(self.target):
            return f"Some of {short_path(self.target)} stays, because {short_path(self.path)} has other such files."
        return None if exists(self.path) else super().revert()


def _first_bytes(path: str, count: int) -> Iterator[bytes]:
    with open(path, "rb") as file:
        while chunk := file.read(min(1 << 20, count - file.tell())):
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
        if exists(self.path):
            if not exists(self.twin):
                raise FileNotFoundError(errno.ENOENT, "it is gone, so its copy is not deleted", self.twin)
            _move(self.path, self.twin)

    def revert(self) -> str | None:
        if exists(self.path):
            return None
        if not os.path.isfile(self.twin):
            return f"{short_path(self.twin)} was moved or deleted since, so its copy is not restored."
        is_intact = digest_of_start(self.twin, self.size) == self.digest

        def finish(draft: Path) -> None:
            os.chmod(draft, self.mode)
            os.utime(draft, ns=(self.modified_ns, self.modified_ns))

        os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
        with files.replacing(Path(self.path), finish) as draft:
            draft.writelines(_first_bytes(self.twin, self.size if is_intact else os.path.getsize(self.twin)))
        return None if is_intact else f"{short_path(self.path)} is back with the changes made to its twin since."


def _make_folder(path: str, mode: int) -> None:
    os.makedirs(path, mode, exist_ok=True)
    if os.stat(path).st_mode & 0o7777 != mode:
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
        for folder, _, names in os.walk(self.path, topdown=False) if self.origin else ():
            for path in (os.path.join(folder, name) for name in names):
                with contextlib.suppress(FileExistsError):
                    _move(path, os.path.join(self.origin, os.path.relpath(path, self.path)))
            _remove_if_empty(folder)
        _remove_if_empty(self.path)
        if os.path.isdir(self.path) and any(name.endswith(".jsonl") for name in os.listdir(self.path)):
            return f"Sessions that began since stay in {short_path(self.path)}."
        return None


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

    def _span(self) -> tuple[int, int]:
        """Where the record stands, whole or cut short by a full disk; else an empty span at the end."""
        data = self.data.encode("latin-1")
        with open(self.path, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            if size > self.offset:
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                    if (start := content.find(data, self.offset)) >= 0:
                        return start, start + len(data)
                    if size - self.offset < len(data) and data.startswith(content[self.offset :]):
                        return self.offset, size
        return size, size

    def apply(self) -> None:
        """The journal puts it on the disk, with all the others."""
        try:
            before = os.stat(self.path)
        except FileNotFoundError:
            return
        start, end = self._span() if before.st_size > self.offset else (0, 0)
        if missing := self.data.encode("latin-1")[end - start :]:
            with open(self.path, "ab") as file:
                file.write(missing)
        is_as_planned = self.modified_ns and (end or before.st_size) == before.st_size and start in (0, self.offset)
        if self.keep_time or os.stat(self.path).st_mtime_ns < before.st_mtime_ns:
            was_written = end > start and is_as_planned  # Then a crash may have come before its time was put back.
            os.utime(self.path, ns=(before.st_atime_ns, self.modified_ns if was_written else before.st_mtime_ns))

    def revert(self) -> None:
        if not exists(self.path):
            return
        start, end = self._span()
        before = os.stat(self.path)
        if end == before.st_size:
            if start < end:
                os.truncate(self.path, start)
            modified = self.modified_ns if self.modified_ns and start == self.offset else before.st_mtime_ns
            os.utime(self.path, ns=(before.st_atime_ns, modified))
            return
        start += self.data.startswith("\n")  # That newline now parts the old end from what came later.
        with drafting(self.path, self.path) as draft, open(self.path, "rb") as original:
            draft.writelines(_first_bytes(self.path, start))
            original.seek(end)
            shutil.copyfileobj(original, draft)


@dataclass
class Touch(Step):
    def apply(self) -> None:
        if not os.path.isdir(folder := os.path.dirname(self.path)):
            os.makedirs(folder, 0o700, exist_ok=True)
        os.close(files.open_private(self.path, os.O_WRONLY | os.O_CREAT))

    def revert(self) -> None:
        files.remove(Path(self.path))


@dataclass
class Backup(Step):
    """Keeps the config's earlier bytes beside it."""

    data: str

    def apply(self) -> None:
        files.write(Path(self.path), self.data.encode("latin-1"))

    def revert(self) -> None:
        if files.read_if_there(Path(self.path)) == self.data.encode("latin-1"):
            files.remove(Path(self.path))

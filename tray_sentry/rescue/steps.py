"""The changes that a plan is made of, and those of them that move whole files.

Each step looks at the files to see how far it got, so `apply` and `revert` can be repeated after a crash at any
point, and `revert` does nothing to a step that never ran. Bytes are held as Latin-1 text, to fit in JSON.
"""

import contextlib
import errno
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tray_sentry.core.disk import long_path, retry_if_busy
from tray_sentry.core.text import short_path
from tray_sentry.rescue.file_moves import (
    copy_file,
    digest_of_start,
    exists,
    first_bytes,
    make_folder,
    make_parent,
    move_file,
    move_folder,
    remove_if_empty,
)
from tray_sentry.storage import files

_PATH_FIELDS = ("path", "target", "twin", "origin")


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


@dataclass
class Move(Step):
    target: str

    def apply(self) -> None:
        move_file(self.path, self.target)

    def revert(self) -> str | None:
        try:
            move_file(self.target, self.path)
        except FileExistsError:
            return f"{short_path(self.target)} stays, because another file is now at {short_path(self.path)}."
        if not exists(self.path):
            return f"{short_path(self.target)} was moved or deleted since, and is not restored."
        return None

    def folders(self) -> set[str]:
        return {os.path.dirname(self.path), os.path.dirname(self.target)}


class MoveFolder(Move):
    """A session's side folder, to where there is none."""

    def apply(self) -> None:
        move_folder(self.path, self.target)

    def revert(self) -> str | None:
        move_folder(self.target, self.path)
        if exists(self.target):
            return f"Some of {short_path(self.target)} stays, because {short_path(self.path)} has other such files."
        if not exists(self.path):
            return super().revert()
        return None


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
        move_file(self.path, self.twin)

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

        make_parent(self.path)
        with files.replacing(Path(self.path), finish) as draft:
            draft.writelines(self._content(size))

    def _content(self, size: int) -> Iterator[bytes]:
        return first_bytes(self.twin, size)


@dataclass
class MakeFolder(Step):
    mode: int
    origin: str = ""
    """For a session's side folder: where files that were added to it since go on undo."""

    def apply(self) -> None:
        if not os.path.islink(self.path):
            make_folder(self.path, self.mode)

    def revert(self) -> str | None:
        if self.origin:
            self._send_files_to_origin()
        remove_if_empty(self.path)
        if os.path.isdir(self.path) and any(name.endswith(".jsonl") for name in os.listdir(self.path)):
            return f"Sessions that began since stay in {short_path(self.path)}."
        return None

    def _send_files_to_origin(self) -> None:
        for folder, _, names in os.walk(self.path, topdown=False):
            for name in names:
                path = os.path.join(folder, name)
                destination = os.path.join(self.origin, os.path.relpath(path, self.path))
                with contextlib.suppress(FileExistsError):
                    move_file(path, destination)
            remove_if_empty(folder)


@dataclass
class RemoveFolder(Step):
    mode: int

    def apply(self) -> None:
        remove_if_empty(self.path)

    def revert(self) -> None:
        if not os.path.islink(self.path):
            make_folder(self.path, self.mode)


@dataclass
class Copy(Step):
    """To `path`, from a file that others still need."""

    origin: str
    digest: str

    def apply(self) -> None:
        if exists(self.origin) and not exists(self.path):
            make_parent(self.path)
            copy_file(self.origin, self.path)

    def revert(self) -> str | None:
        data = files.read_if_there(Path(self.path))
        if data is None:
            return None
        if files.digest(data) != self.digest:
            return f"{short_path(self.path)} stays, because it was changed since."
        if not exists(self.origin):
            return f"{short_path(self.path)} stays, because {short_path(self.origin)} is gone."
        files.remove(Path(self.path))
        return None


def _rename_if_it_is(source: str, target: str, inode: int) -> None:
    if exists(source) and os.lstat(source).st_ino == inode:
        if exists(target):
            raise FileExistsError(errno.EEXIST, "another folder is in the way, and nothing is overwritten", target)
        retry_if_busy(lambda: os.rename(source, target))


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

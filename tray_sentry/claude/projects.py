"""Listing `projects/` without following a link out of it. See docs/privacy.md.

A bucket is one folder of `projects/`, named by the slug of a start folder.
"""

import os
import stat
from collections.abc import Iterator

from tray_sentry.core.disk import long_path
from tray_sentry.core.layout import MEMORY_FOLDER

SUFFIX, SUBAGENT_PREFIX = ".jsonl", "agent-"


class Store:
    """A view of the store as it is linked now. Listing raises OSError, except where something is just not there."""

    def __init__(self, root: str) -> None:
        """`root` has its links resolved."""
        self.root = root

    def path(self, bucket: str, session_id: str) -> str:
        return long_path(f"{self.root}{os.sep}{bucket}{os.sep}{session_id}{SUFFIX}")

    def holds(self, path: str) -> bool:
        return long_path(os.path.realpath(path), 999).startswith(os.path.join(long_path(self.root, 999), ""))

    def buckets(self) -> dict[str, tuple[str, ...]]:
        """Each bucket with its further names: a link from one bucket to another only gives that one more."""
        names: dict[str, tuple[str, ...]] = {}
        for entry in _entries(self.root):
            if _is_real_folder(entry):
                names.setdefault(entry.name, ())
            elif self.holds(real := os.path.realpath(entry.path)) and os.path.isdir(real):
                bucket = os.path.basename(real) if os.path.dirname(real) == self.root else entry.name
                names[bucket] = (*names.get(bucket, ()), entry.name)
        return names

    def transcripts(self, bucket: str) -> list[str]:
        """The names, without suffix, of a bucket's top-level transcripts."""
        entries = _entries(f"{self.root}{os.sep}{bucket}")
        return [entry.name[: -len(SUFFIX)] for entry in entries if self._is_transcript(entry)]

    def has_transcript(self, bucket: str, session_id: str) -> bool:
        path = self.path(bucket, session_id)
        try:
            return session_id[:1] not in ("", ".") and self.holds(path) and stat.S_ISREG(os.stat(path).st_mode)
        except OSError:
            return False

    def _is_transcript(self, entry: os.DirEntry[str]) -> bool:
        if not entry.name.endswith(SUFFIX) or entry.name[0] == ".":
            return False
        return (self.holds(entry.path) and os.path.isfile(entry.path)) if entry.is_symlink() else entry.is_file()

    def count_nested_subagents(self, used_since: float) -> int:
        """Those in `<session id>/subagents/`, at any depth."""
        sides = (side for bucket in _folders(self.root) for side in _folders(bucket.path) if side.name != MEMORY_FOLDER)
        found = (entry for side in sides for entry in self.subagents(side.path))
        return sum(not used_since or entry.stat().st_mtime >= used_since for entry in found)

    def subagents(self, side_folder: str) -> Iterator[os.DirEntry[str]]:
        """The transcripts of one session's subagents."""
        top = f"{side_folder}{os.sep}subagents"
        waiting = [top] if os.access(top, os.F_OK) and not (is_link(top) or is_link(side_folder)) else []
        while waiting:
            for entry in _entries_or_none(waiting.pop()):
                if _is_real_folder(entry):
                    waiting.append(entry.path)
                elif self._is_transcript(entry):
                    yield entry


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(long_path(folder)) as entries:
            return list(entries)
    except (FileNotFoundError, NotADirectoryError):
        return []


def _entries_or_none(folder: str) -> list[os.DirEntry[str]]:
    try:
        return _entries(folder)
    except OSError:
        return []


def _is_real_folder(entry: os.DirEntry[str]) -> bool:
    """Not a link, nor a Windows junction."""
    return entry.is_dir(follow_symlinks=False) and not (os.name == "nt" and is_link(entry.path))


def _folders(folder: str) -> list[os.DirEntry[str]]:
    return list(filter(_is_real_folder, _entries_or_none(folder)))


def is_link(path: str | os.PathLike[str]) -> bool:
    try:
        os.readlink(path)  # Unlike `islink`, this knows junctions.
    except (OSError, ValueError):
        return False
    return True

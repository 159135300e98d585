"""Listing `projects/` without following a link out of it. See docs/privacy.md.

A bucket is one folder of `projects/`, named by the slug of a start folder.
"""

import os
import stat
from collections.abc import Iterator

from tray_sentry.core.disk import long_path
from tray_sentry.core.layout import MEMORY_FOLDER

SUFFIX = ".jsonl"
SUBAGENT_PREFIX = "agent-"
_ALWAYS_LONG = 999
"""As room to leave in a path, it gives even a short one the long form, so that two can be compared."""


class Store:
    """A view of the store as it is linked now. Listing raises OSError, except where something is just not there."""

    def __init__(self, root: str) -> None:
        """`root` has its links resolved."""
        self.root = root

    def path(self, bucket: str, session_id: str) -> str:
        return long_path(f"{self.root}{os.sep}{bucket}{os.sep}{session_id}{SUFFIX}")

    def holds(self, path: str) -> bool:
        real = long_path(os.path.realpath(path), _ALWAYS_LONG)
        root = long_path(self.root, _ALWAYS_LONG)
        return real.startswith(os.path.join(root, ""))

    def buckets(self) -> dict[str, tuple[str, ...]]:
        """Each bucket with its further names: a link from one bucket to another only gives that one more."""
        names: dict[str, tuple[str, ...]] = {}
        for entry in _entries(self.root):
            if _is_real_folder(entry):
                names.setdefault(entry.name, ())
                continue
            real = os.path.realpath(entry.path)
            if self.holds(real) and os.path.isdir(real):
                bucket = os.path.basename(real) if os.path.dirname(real) == self.root else entry.name
                names[bucket] = (*names.get(bucket, ()), entry.name)
        return names

    def links_out(self) -> list[str]:
        """The buckets that are links to a folder outside the store. They are not followed."""
        links = [entry.path for entry in _entries_or_none(self.root) if not _is_real_folder(entry)]
        return sorted(path for path in links if os.path.isdir(path) and not self.holds(path))

    def transcripts(self, bucket: str) -> list[str]:
        """The names, without suffix, of a bucket's top-level transcripts."""
        entries = _entries(f"{self.root}{os.sep}{bucket}")
        return [entry.name.removesuffix(SUFFIX) for entry in entries if self._is_transcript(entry)]

    def has_transcript(self, bucket: str, session_id: str) -> bool:
        if not session_id or session_id.startswith("."):
            return False
        path = self.path(bucket, session_id)
        try:
            return self.holds(path) and stat.S_ISREG(os.stat(path).st_mode)
        except OSError:
            return False

    def _is_transcript(self, entry: os.DirEntry[str]) -> bool:
        if not entry.name.endswith(SUFFIX) or entry.name.startswith("."):
            return False
        if entry.is_symlink():
            return self.holds(entry.path) and os.path.isfile(entry.path)
        return entry.is_file()

    def count_nested_subagents(self, used_since: float) -> int:
        """Those in `<session id>/subagents/`, at any depth."""
        count = 0
        for side_folder in self._side_folders():
            for entry in self.subagents(side_folder):
                if not used_since or entry.stat().st_mtime >= used_since:
                    count += 1
        return count

    def _side_folders(self) -> Iterator[str]:
        """Those that sessions have beside their transcripts."""
        for bucket in _folders(self.root):
            for folder in _folders(bucket.path):
                if folder.name != MEMORY_FOLDER:
                    yield folder.path

    def subagents(self, side_folder: str) -> Iterator[os.DirEntry[str]]:
        """The transcripts of one session's subagents."""
        top = f"{side_folder}{os.sep}subagents"
        if not os.access(top, os.F_OK) or is_link(top) or is_link(side_folder):
            return
        waiting = [top]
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
    if not entry.is_dir(follow_symlinks=False):
        return False
    return os.name != "nt" or not is_link(entry.path)


def _folders(folder: str) -> list[os.DirEntry[str]]:
    return list(filter(_is_real_folder, _entries_or_none(folder)))


def is_link(path: str | os.PathLike[str]) -> bool:
    try:
        os.readlink(path)  # Unlike `islink`, this knows junctions.
    except (OSError, ValueError):
        return False
    return True

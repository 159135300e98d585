"""Reading the list of projects that setup, the audit and the daemon keep for each profile.

It spares the hook a look at every project, and outlasts a project's folder. Its first line is the format's version and
the time of `projects/` when it was written. Then comes one line for each bucket, the most recently used first: the
bucket, and for a project also its path as JSON, when it was first and last seen, and its marks, parted by tabs.
"""

import os

from tray_sentry.core import identity
from tray_sentry.core.disk import read_file
from tray_sentry.core.folder_finder import FolderFinder
from tray_sentry.core.layout import SLUG_LENGTH, Layout, dashed, slug
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.quickjson import quote, string_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

VERSION = "1"
_MAX_BYTES = 16 * 1024 * 1024
_RECHECKED = 16
"""How many of the most recently used are asked for their present time of use, in case no daemon runs."""
_SEARCHES = 20
"""After so many, an index costs less than searching the bytes again."""


class KnownProject:
    __slots__ = ("first_seen", "last_seen", "marks", "path")

    def __init__(self, path: str, first_seen: float, last_seen: float, marks: list[str]) -> None:
        self.path, self.first_seen, self.last_seen, self.marks = path, first_seen, last_seen, marks

    def line(self) -> str:
        return line_start(self.path) + "\t".join([repr(self.first_seen), repr(self.last_seen), *self.marks])


def line_start(path: str) -> str:
    return f"{slug(path)}\t{quote(path)}\t"


def _parse(line: bytes) -> KnownProject | None:
    try:
        _, quoted, first_seen, last_seen, *marks = line.decode().split("\t")
        path = string_at(quoted, 0)[0] if quoted[:1] == '"' else None
        return KnownProject(path, float(first_seen), float(last_seen), list(filter(None, marks))) if path else None
    except ValueError:
        return None


def _projects(lines: "Iterable[bytes]") -> "Iterator[KnownProject]":
    return filter(None, map(_parse, lines))


def modified_ns(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except (OSError, ValueError):
        return 0


def header(layout: Layout) -> str:
    return f"{VERSION}\t{modified_ns(layout.projects)}"


class KnownProjects:
    """It searches the file's bytes and parses only the lines that it needs, since the hook has no time for more."""

    def __init__(self, layout: Layout, own: OwnFiles) -> None:
        self._layout = layout
        self.finder = FolderFinder(layout)
        try:
            data = read_file(own.known_projects(layout.root), _MAX_BYTES)
        except OSError:
            data = b""
        self._data = data if data.startswith(f"{VERSION}\t".encode()) and data.endswith(b"\n") else b""
        self._new_buckets: list[str] | None = None
        self._times: dict[str, int] = {}
        self._searches = 0
        self._starts: list[tuple[str, int]] = []
        self._shared: dict[str, list[int]] = {}
        self.marks: dict[str, list[str]] = {}
        """Those of the folders that were looked at."""

    def marks_of(self, folder: str) -> list[str]:
        if folder not in self.marks:
            self.marks[folder] = identity.marks_of(self._layout.disk, folder)
        return self.marks[folder]

    def _is_indexed(self) -> bool:
        self._searches += 1
        if self._searches == _SEARCHES:
            at = self._data.find(b"\n") + 1
            for line in self.lines():
                bucket, *fields = line.split("\t")
                self._starts.append((self._layout.flavour.fold(bucket), at))
                for mark in fields[3:]:
                    self._shared.setdefault(mark, []).append(at)
                at += len(line) + 1
            self._starts += [(self._layout.flavour.fold(bucket), -1) for bucket in self._buckets_since()]
            self._starts.sort()
        return self._searches >= _SEARCHES

    def _line_at(self, start: int) -> bytes:
        return self._data[start : self._data.find(b"\n", start)]

    def lines(self) -> list[str]:
        return self._data.decode("ascii", "replace").split("\n")[1:-1]

    def all(self) -> list[KnownProject]:
        return list(_projects(self._starting_with(b"")))

    def at(self, path: str) -> KnownProject | None:
        return next(_projects(self._starting_with(line_start(path).encode())), None)

    def _starting_with(self, stem: bytes, fold: bool = False) -> "Iterator[bytes]":
        data = self._data
        searched = data.lower() if fold else data
        at = 0
        while (at := searched.find(b"\n" + stem, at) + 1) and at < len(data):
            yield self._line_at(at)

    def with_any(self, marks: list[str]) -> list[KnownProject]:
        """The most recently used first."""
        data = self._data
        starts = set()
        if self._is_indexed():
            starts = {start for mark in marks for start in self._shared.get(mark, ())}
            marks = []
        for mark in marks:
            at = 0
            while (at := data.find(mark.encode(), at + 1)) > 0:
                starts.add(data.rfind(b"\n", 0, at) + 1)
        return list(_projects(map(self._line_at, sorted(starts))))

    def is_current(self) -> bool:
        """Whether no bucket has come or gone since it was written."""
        return self._data.startswith(f"{header(self._layout)}\n".encode())

    def _buckets_since(self) -> list[str]:
        """Those that have appeared since the list was written."""
        if self._new_buckets is None:
            self._new_buckets = []
            if not self.is_current():
                listed = {line[: line.find("\t")] if "\t" in line else line for line in self.lines()}
                try:
                    self._new_buckets = [name for name in os.listdir(self._layout.projects) if name not in listed]
                except OSError:
                    pass
        return self._new_buckets

    def _last_use(self, bucket: str) -> int:
        if bucket not in self._times:
            self._times[bucket] = modified_ns(self._layout.projects + os.sep + bucket)
        return self._times[bucket]

    def used(self, beneath: str = "") -> "Iterator[str]":
        """Folders that have a bucket, the most recently used first. Some may be gone, or be no project."""
        flavour = self._layout.flavour
        stem = flavour.fold(dashed(beneath.rstrip(flavour.sep)) + "-")[:SLUG_LENGTH] if beneath else ""
        if self._is_indexed():
            from bisect import bisect_left

            fitting = self._starts[bisect_left(self._starts, (stem,)) : bisect_left(self._starts, (stem + "~",))]
            lines: Iterator[bytes] = map(self._line_at, sorted(start for _, start in fitting if start >= 0))
            new = [name for name, start in fitting if start < 0]
        else:
            lines = self._starting_with(stem.encode(), fold=flavour.name != "linux")
            new = [name for name in self._buckets_since() if flavour.fold(name).startswith(stem)]
        outer = flavour.key(beneath)
        yield from (
            f for f in self._by_last_use(lines, new) if not beneath or flavour.key(f)[:-1][: len(outer)] == outer
        )

    def _by_last_use(self, lines: "Iterator[bytes]", new_buckets: list[str]) -> "Iterator[str]":
        """A line is parsed only when its turn comes, since few callers want more than the first three."""
        recent: dict[str, bytes] = {}
        for line in lines:
            bucket, is_project, _ = line.partition(b"\t")
            if is_project:
                recent[bucket.decode("ascii", "replace")] = line
            if len(recent) == _RECHECKED:
                break
        for name in sorted([*new_buckets, *recent], key=self._last_use, reverse=True):
            if name not in recent:
                yield from self.finder.named(name)
            elif known := _parse(recent[name]):
                yield known.path
        yield from (known.path for known in _projects(lines))

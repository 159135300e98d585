"""Reading the list of projects that setup, the audit and the daemon keep for each profile.

It spares the hook a look at every project, and outlasts a project's folder. Its first line is the format's version and
the time of `projects/` when it was written. Then comes one line for each bucket, the most recently used first: the
bucket, and for a project also its path as JSON, when it was first and last seen, and its marks, parted by tabs.
Projects that were at a path before the present one have further lines, after that one's.
"""

import os

from tray_sentry.core import identity
from tray_sentry.core.disk import read_shared_file
from tray_sentry.core.folder_finder import FolderFinder
from tray_sentry.core.layout import SLUG_LENGTH, Layout, dashed, slug
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.paths import is_beneath
from tray_sentry.core.quickjson import quote, string_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

VERSION = "1"
INCOMPLETE_HEADER = f"{VERSION}\t0"
_MAX_BYTES = 16 * 1024 * 1024
_FIELDS_BEFORE_MARKS = 4
_RECHECKED = 16
"""How many of the most recently used are asked for their present time of use, in case no daemon runs."""
_AFTER_ANY_NAME = "~"
"""It sorts after every character of a bucket's name."""


class KnownProject:
    __slots__ = ("first_seen", "last_seen", "marks", "path")

    def __init__(self, path: str, first_seen: float, last_seen: float, marks: list[str]) -> None:
        self.path = path
        self.first_seen = first_seen
        self.last_seen = last_seen
        self.marks = marks

    def line(self) -> str:
        return line_start(self.path) + "\t".join([repr(self.first_seen), repr(self.last_seen), *self.marks])


def line_start(path: str) -> str:
    return f"{slug(path)}\t{quote(path)}\t"


def _bucket_of(line: str) -> str:
    return line.partition("\t")[0]


def _parse(line: str) -> KnownProject | None:
    """None for a bucket that is no project, and for a damaged line."""
    fields = line.split("\t")
    if len(fields) < _FIELDS_BEFORE_MARKS or not line.isascii():
        return None
    _, quoted_path, first_seen, last_seen, *marks = fields
    if not quoted_path.startswith('"'):
        return None
    path, _ = string_at(quoted_path, 0)
    if not path:
        return None
    try:
        return KnownProject(path, float(first_seen), float(last_seen), [mark for mark in marks if mark])
    except ValueError:
        return None


def _projects(lines: "Iterable[str]") -> "Iterator[KnownProject]":
    for line in lines:
        if project := _parse(line):
            yield project


def modified_ns(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except (OSError, ValueError):
        return 0


def header(layout: Layout) -> str:
    return f"{VERSION}\t{modified_ns(layout.projects)}"


def _read(path: str) -> tuple[str, list[str]]:
    """The header and the other lines. A file of another version, or one that was cut short, has neither."""
    try:
        text = read_shared_file(path, _MAX_BYTES).decode("ascii", "replace")
    except OSError:
        return "", []
    if not text.startswith(f"{VERSION}\t") or not text.endswith("\n"):
        return "", []
    lines = text.removesuffix("\n").split("\n")
    return lines[0], lines[1:]


class KnownProjects:
    """The list as it was when this was made. A line is parsed when it is needed: the hook has no time for all."""

    def __init__(self, layout: Layout, own: OwnFiles) -> None:
        self._layout = layout
        self.own = own
        self.finder = FolderFinder(layout)
        self._header, self._lines = _read(own.known_projects(layout.root))
        self._numbers_by_mark: dict[str, list[int]] | None = None
        self._listed: _SortedNames | None = None
        self._unlisted: _SortedNames | None = None
        self._last_uses: dict[str, int] = {}
        self.marks: dict[str, list[str]] = {}
        """Those of the folders that were looked at."""

    def marks_of(self, folder: str) -> list[str]:
        if folder not in self.marks:
            self.marks[folder] = identity.marks_of(self._layout.disk, folder)
        return self.marks[folder]

    def is_current(self) -> bool:
        """Whether no bucket has come or gone since it was written."""
        return self._header == header(self._layout)

    def lines(self) -> list[str]:
        return list(self._lines)

    def all(self) -> list[KnownProject]:
        return list(_projects(self._lines))

    def at(self, path: str) -> KnownProject | None:
        return next(iter(self.all_at(path)), None)

    def all_at(self, path: str) -> list[KnownProject]:
        """The one that was seen there last comes first."""
        beginning = line_start(path)
        lines = [line for line in self._lines_of_buckets(slug(path)) if line.startswith(beginning)]
        return list(_projects(lines))

    def of_bucket(self, bucket: str) -> KnownProject | None:
        lines = [line for line in self._lines_of_buckets(bucket) if _bucket_of(line) == bucket]
        return next(_projects(lines), None)

    def with_any(self, marks: list[str]) -> list[KnownProject]:
        """The most recently used first."""
        numbers: set[int] = set()
        for mark in marks:
            numbers.update(self._line_numbers_by_mark().get(mark, []))
        return list(_projects(self._lines[number] for number in sorted(numbers)))

    def used(self, beneath: str = "") -> "Iterator[str]":
        """Folders that have a bucket, the most recently used first. Some may be gone, or be no project."""
        if not beneath:
            yield from self._by_last_use(self._lines, self._unlisted_buckets(""))
            return
        flavour = self._layout.flavour
        beginning = flavour.fold(dashed(beneath.rstrip(flavour.sep)) + "-")[:SLUG_LENGTH]
        unlisted = self._unlisted_buckets(beginning)
        outer = flavour.key(beneath)
        for folder in self._by_last_use(self._lines_of_buckets(beginning), unlisted):
            if is_beneath(outer, flavour.key(folder)):  # The bucket of `a-b` also begins like those beneath `a`.
                yield folder

    def _line_numbers_by_mark(self) -> dict[str, list[int]]:
        if self._numbers_by_mark is None:
            numbers: dict[str, list[int]] = {}
            for number, line in enumerate(self._lines):
                for mark in line.split("\t")[_FIELDS_BEFORE_MARKS:]:
                    numbers.setdefault(mark, []).append(number)
            self._numbers_by_mark = numbers
        return self._numbers_by_mark

    def _lines_of_buckets(self, beginning: str) -> list[str]:
        """The lines whose bucket's name begins so, in the order of the file."""
        if self._listed is None:
            self._listed = _SortedNames(self._layout, [_bucket_of(line) for line in self._lines])
        return [self._lines[number] for number in self._listed.positions(beginning)]

    def _unlisted_buckets(self, beginning: str) -> list[str]:
        """Those that have appeared since the list was written, and whose name begins so."""
        if self._unlisted is None:
            self._unlisted = _SortedNames(self._layout, self._find_unlisted_buckets())
        return [self._unlisted.names[position] for position in self._unlisted.positions(beginning)]

    def _find_unlisted_buckets(self) -> list[str]:
        if self.is_current():
            return []
        try:
            buckets = os.listdir(self._layout.projects)
        except OSError:
            return []
        listed = {_bucket_of(line) for line in self._lines}
        return [bucket for bucket in buckets if bucket not in listed]

    def _last_use(self, bucket: str) -> int:
        if bucket not in self._last_uses:
            self._last_uses[bucket] = modified_ns(self._layout.projects + os.sep + bucket)
        return self._last_uses[bucket]

    def _by_last_use(self, lines: list[str], unlisted_buckets: list[str]) -> "Iterator[str]":
        """One at a time, since few callers want more than the first three."""
        project_lines = [line for line in lines if "\t" in line]
        recent = {_bucket_of(line): line for line in project_lines[:_RECHECKED]}
        for bucket in sorted([*unlisted_buckets, *recent], key=self._last_use, reverse=True):
            if bucket not in recent:
                yield from self.finder.named(bucket)
            elif project := _parse(recent[bucket]):
                yield project.path
        for project in _projects(project_lines[_RECHECKED:]):
            yield project.path


class _SortedNames:
    """Finds buckets by how their names begin. An audit asks for each of thousands of folders, so it cannot read all."""

    def __init__(self, layout: Layout, names: list[str]) -> None:
        self.names = names
        self._fold = layout.flavour.fold
        self._sorted = sorted((self._fold(name), position) for position, name in enumerate(names))

    def positions(self, beginning: str) -> list[int]:
        """Where in `names` those stand that begin so."""
        from bisect import bisect_left

        beginning = self._fold(beginning)
        first = bisect_left(self._sorted, (beginning,))
        end = bisect_left(self._sorted, (beginning + _AFTER_ANY_NAME,))
        return sorted(position for _, position in self._sorted[first:end])

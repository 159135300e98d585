"""The homes that the config lists. A `*` can stand for thousands, so only those that matter are looked into."""

import os

from tray_sentry.core.layout import Layout, Place
from tray_sentry.core.paths import composed, name_fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_HOMES = 2000
FEW = 20
_SEARCHES = 40
"""After so many, an index costs less than searching the names again."""

Siblings = tuple[str, list[str]]
"""Homes that begin alike: that beginning, and the rest of each. The hook has no time to spell out thousands."""


def is_hidden_from(pattern: str, name: str) -> bool:
    """As in a shell, only a leading dot stands for a leading dot."""
    return name[:1] == "." != pattern[:1]


class ListedHomes:
    """It remembers what it saw, so make a new one to see changes."""

    def __init__(self, layout: Layout, written: list[str]) -> None:
        self._layout, self._flavour, self._written = layout, layout.flavour, written
        self._found: list[Siblings] | None = None
        self._index: dict[str, str] | None = None
        self._searches = 0
        self._worktrees: dict[str, list[str]] = {}

    def _siblings(self) -> list[Siblings]:
        if self._found is None:
            found = [(stem, names) for pattern in self._written for stem, names in self._matches(pattern) if names]
            self._found = found or [("", list(map(self._as_started, self._written[:1])))]
        return self._found

    def _by_spelling(self) -> dict[str, str]:
        if self._index is None:
            index: dict[str, str] = {}
            for path in self.beneath(""):
                index.setdefault(self._flavour.fold(path), path)  # Of two spellings, the first one stands.
            self._index = index
        return self._index

    def _at(self, path: str) -> str | None:
        self._searches += 1
        if self._searches > _SEARCHES or self._flavour.name != "linux":
            return self._by_spelling().get(self._flavour.fold(path))
        is_there = any(path.startswith(stem) and path[len(stem) :] in names for stem, names in self._siblings())
        return path if is_there else None

    def paths(self) -> list[str]:
        """As Claude Code would record a start in each, the canonical one first."""
        return list(self._by_spelling().values())

    def beneath(self, folder: str) -> "Iterator[str]":
        """All, for an empty `folder`. One that the config names twice comes twice."""
        fold, sep = self._flavour.fold, self._flavour.sep
        outer = fold(folder.rstrip(sep) + sep) if folder else ""
        for stem, names in self._siblings():
            if fold(stem).startswith(outer):
                yield from (stem + name for name in names)
            elif not stem:
                yield from (path for path in names if fold(path).startswith(outer))

    def __contains__(self, path: str) -> bool:
        return self._at(path) is not None

    def are_many(self) -> bool:
        return sum(len(names) for _, names in self._siblings()) > FEW

    def near(self, start: Place) -> list[str]:
        """All of a few. Of many, the first, and all that the start could be, lie in, or be a counterpart of."""
        if not self.are_many():
            return self.paths()
        flavour = self._flavour
        found = self._holding([start.path, *([self._layout.disk.real(start.path)] if flavour.windows else [])])
        for repository, position in start.twins:
            found += self._holding([flavour.unsplit([*flavour.split(repository), *position])])
            if not found:
                if repository not in self._worktrees:
                    self._worktrees[repository] = self._layout.worktrees(repository)
                found += self._holding(
                    [flavour.unsplit([*flavour.split(w), *position]) for w in self._worktrees[repository]]
                )
        return list(dict.fromkeys([next(self.beneath("")), *found[:FEW]]))

    def _holding(self, folders: list[str]) -> list[str]:
        return [home for folder in folders for above in self._flavour.lineage(folder) if (home := self._at(above))]

    def _as_started(self, home: str) -> str:
        """Claude Code on Windows seems to resolve a junction, unless the written path has a history."""
        layout = self._layout
        start = layout.start_dir(home)
        if not self._flavour.windows or os.path.isdir(layout.history_dir(start)):
            return start
        real = layout.disk.real(start)
        return real if real[1:2] == ":" and self._flavour.key(real) != self._flavour.key(start) else start

    def _matches(self, pattern: str) -> list[Siblings]:
        if "*" not in pattern:
            return [("", [self._as_started(pattern)])]
        flavour = self._flavour
        root, *names = flavour.split(pattern)
        first_star = next(position for position, name in enumerate(names) if "*" in name)
        found = [("", [self._as_started(flavour.unsplit([root, *names[:first_star]]))])]
        for name in names[first_star:]:
            parents = [stem + rest for stem, rests in found for rest in rests]
            found, room = [], MAX_HOMES
            for parent in parents:
                stem, children = self._children(parent, name)
                found.append((stem, children[:room]))
                room = max(0, room - len(children))
        return found

    def _children(self, folder: str, name: str) -> Siblings:
        flavour = self._flavour
        fitting, links = self._layout.disk.subfolders_and_links(folder)
        if "/." in "/" + "/".join(fitting):  # Much quicker than asking each.
            fitting = [child for child in fitting if not is_hidden_from(name, child)]
        if name != "*":
            fitting = [child for child in fitting if name_fits(flavour.fold(name), flavour.fold(child))]
        stem = folder.rstrip(flavour.sep) + flavour.sep
        if len(fitting) <= FEW:  # Among many, a junction is not looked for.
            links = set(fitting)
        spell = composed if flavour.name == "macos" else str
        if links:
            return "", [self._as_started(stem + child) if child in links else stem + spell(child) for child in fitting]
        return stem, fitting if spell is str else list(map(spell, fitting))

"""The homes that the config lists. A `*` can stand for thousands, so only those that matter are looked into."""

from tray_sentry.core.layout import Layout, Place
from tray_sentry.core.paths import Key, composed, name_fits

MAX_HOMES = 2000
"""For one `*`."""
FEW = 20


def is_hidden_from(pattern: str, name: str) -> bool:
    """As in a shell, only a leading dot stands for a leading dot."""
    return name.startswith(".") and not pattern.startswith(".")


class ListedHomes:
    """It remembers what it saw, so make a new one to see changes."""

    def __init__(self, layout: Layout, written: list[str]) -> None:
        self._layout = layout
        self._flavour = layout.flavour
        self._written = written
        self._found: dict[str, str] | None = None
        self._worktrees: dict[str, list[str]] = {}

    def __contains__(self, path: str) -> bool:
        return self._at(path) is not None

    def paths(self) -> list[str]:
        """As Claude Code would record a start in each, the canonical one first."""
        return list(self._by_folded_path().values())

    def canonical(self) -> str | None:
        return next(iter(self._by_folded_path().values()), None)

    def are_many(self) -> bool:
        return len(self._by_folded_path()) > FEW

    def beneath(self, folder: str) -> list[str]:
        """All, for an empty `folder`."""
        if not folder:
            return self.paths()
        sep = self._flavour.sep
        beginning = self._flavour.fold(folder.rstrip(sep) + sep)
        return [path for folded, path in self._by_folded_path().items() if folded.startswith(beginning)]

    def near(self, start: Place) -> list[str]:
        """All of a few. Of many, the first, and all that the start could be, lie in, or be a counterpart of."""
        canonical = self.canonical()
        if canonical is None or not self.are_many():
            return self.paths()
        found = self._holding(start.path)
        if self._flavour.windows:
            found += self._holding(self._layout.disk.real(start.path))
        for repository, position in start.twins:
            found += self._holding_position(repository, position)
            if not found:
                for worktree in self._worktrees_of(repository):
                    found += self._holding_position(worktree, position)
        return list(dict.fromkeys([canonical, *found[:FEW]]))

    def _at(self, path: str) -> str | None:
        return self._by_folded_path().get(self._flavour.fold(path))

    def _holding(self, folder: str) -> list[str]:
        """The homes that the folder is or lies in."""
        homes = [self._at(above) for above in self._flavour.lineage(folder)]
        return [home for home in homes if home]

    def _holding_position(self, checkout: str, position: Key) -> list[str]:
        parts = [*self._flavour.split(checkout), *position]
        return self._holding(self._flavour.unsplit(parts))

    def _worktrees_of(self, repository: str) -> list[str]:
        if repository not in self._worktrees:
            self._worktrees[repository] = self._layout.checkouts.worktrees(repository)
        return self._worktrees[repository]

    def _by_folded_path(self) -> dict[str, str]:
        if self._found is None:
            found: dict[str, str] = {}
            for path in self._find_all():
                found.setdefault(self._flavour.fold(path), path)  # Of two spellings, the first one stands.
            self._found = found
        return self._found

    def _find_all(self) -> list[str]:
        paths = []
        for pattern in self._written:
            paths += self._matches(pattern)
        if self._written and not paths:  # Each `*` is empty, and yet the machine is guarded.
            return [self._layout.start_dir(self._written[0])]
        return paths

    def _matches(self, pattern: str) -> list[str]:
        if "*" not in pattern:
            return [self._layout.start_dir(pattern)]
        root, *names = self._flavour.split(pattern)
        first_star = next(position for position, name in enumerate(names) if "*" in name)
        above_star = self._flavour.unsplit([root, *names[:first_star]])
        folders = [self._layout.start_dir(above_star)]
        for name in names[first_star:]:
            children = []
            for folder in folders:
                children += self._children(folder, name)
            folders = children[:MAX_HOMES]
        return folders

    def _children(self, folder: str, pattern: str) -> list[str]:
        """The subfolders whose name fits the pattern."""
        flavour = self._flavour
        names, links = self._layout.disk.subfolders_and_links(folder)
        names = [name for name in names if not is_hidden_from(pattern, name)]
        if pattern != "*":
            names = [name for name in names if name_fits(flavour.fold(pattern), flavour.fold(name))]
        are_few = len(names) <= FEW  # Among many, a junction is not looked for.
        beginning = folder.rstrip(flavour.sep) + flavour.sep
        children = []
        for name in names:
            if are_few or name in links:
                children.append(self._layout.start_dir(beginning + name))
            elif flavour.name == "macos":
                children.append(beginning + composed(name))
            else:
                children.append(beginning + name)
        return children

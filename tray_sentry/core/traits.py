"""The facts about a folder that automatic homes go by. Each is looked up only when the rule asks for it."""

import os

from tray_sentry.core.known_folders import KnownFolders
from tray_sentry.core.known_projects import KnownProjects
from tray_sentry.core.layout import Layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_MAX_CHILDREN = 400
_NO_SIGN = ("settings.local.json", ".DS_Store")


def _has_a_subfolder(folder: str) -> bool:
    if os.stat(folder).st_nlink > 2:  # Where subfolders count as links, this spares reading a large folder.
        return True
    with os.scandir(folder) as entries:
        return any(entry.is_dir() for entry in entries)


class Traits:
    """It remembers what it saw, so make a new one to see changes."""

    def __init__(self, layout: Layout, known: KnownProjects) -> None:
        self._layout, self._known = layout, known
        self._disk, self.flavour = layout.disk, layout.flavour
        self.folders = KnownFolders(layout.disk)
        self._marked: dict[str, bool] = {}
        self._holding: dict[str, bool] = {}
        self.owners: dict[str, str] = {}
        """For `rule`: the home or worktree that each folder above a start is or lies in."""

    def is_no_project(self, folder: str) -> bool:
        """`is_everyday` or `is_never_a_project`."""
        key = self.flavour.key(folder)
        return self.folders.is_everyday(key) or self.folders.is_never_a_project(folder, key)

    def is_there(self, folder: str) -> bool:
        return self._disk.exists(folder)

    def is_everyday(self, folder: str) -> bool:
        return self.folders.is_everyday(self.flavour.key(folder))

    def is_never_a_project(self, folder: str) -> bool:
        return self.folders.is_never_a_project(folder, self.flavour.key(folder))

    def is_worktree(self, folder: str) -> bool:
        return bool(self._layout.main_checkout(folder))

    def is_marked(self, folder: str) -> bool:
        """It has a `.git` folder, instructions, or a `.claude` with more than Claude Code puts there by itself."""
        if folder not in self._marked:
            disk, join = self._disk, self.flavour.join
            self._marked[folder] = (
                disk.is_folder(join(folder, ".git"))
                or any(disk.exists(join(folder, name)) for name in ("CLAUDE.md", "AGENTS.md"))
                or (
                    disk.native(own := join(folder, ".claude")) != self._layout.root
                    and any(name not in _NO_SIGN for name in disk.names(own))
                )
            )
        return self._marked[folder]

    def is_in_repository(self, folder: str) -> bool:
        """A `.git` in the user's folder does not count."""
        around = self._layout.checkouts_around(folder)
        return any(not self.folders.is_user_dir(self.flavour.key(checkout)) for checkout, _ in around)

    def is_used(self, folder: str) -> bool:
        """Whether a session has started in it, though nothing else may show that it is a project."""
        has_bucket = os.path.isdir(self._layout.history_dir(folder))
        return has_bucket and not (self.is_never_a_project(folder) or self.holds_projects(folder))

    def has_own_notes(self, folder: str) -> bool:
        return bool(self._layout.count_notes(self._layout.own_memory(folder)))

    def projects_in(self, folder: str) -> "Iterator[str]":
        """The used ones at any depth, and then the others that lie directly in it."""
        for used in self._known.used(beneath=folder):
            if self._is_project(used) or (self.has_own_notes(used) and self._disk.is_folder(used)):
                yield used
        children = (name for name in self._disk.subfolders(folder)[:_MAX_CHILDREN] if name[0] != ".")
        yield from filter(self._is_project, (self.flavour.join(folder, name) for name in children))

    def _is_project(self, folder: str) -> bool:
        return self.is_marked(folder) or self.is_worktree(folder)

    def holds_projects(self, folder: str) -> bool:
        """Two or more."""
        if folder not in self._holding:
            found = self.projects_in(folder) if self._disk.look(False, _has_a_subfolder, folder) else iter(())
            first = next(found, None)
            self._holding[folder] = any(other != first for other in found)
        return self._holding[folder]

"""The facts about a folder that automatic homes go by. Each is looked up only when the rule asks for it."""

import os

from tray_sentry.core.known_folders import KnownFolders
from tray_sentry.core.known_projects import KnownProjects
from tray_sentry.core.layout import Layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_MAX_CHILDREN = 400
_MIN_HOMES_IN_A_ROW = 3
_APPEAR_BY_THEMSELVES = ("settings.local.json", ".DS_Store")


def _has_a_subfolder(folder: str) -> bool:
    with os.scandir(folder) as entries:
        return any(entry.is_dir() for entry in entries)


class Traits:
    """It remembers what it saw, so make a new one to see changes."""

    def __init__(self, layout: Layout, known: KnownProjects) -> None:
        self._layout = layout
        self._known = known
        self._disk = layout.disk
        self.flavour = layout.flavour
        self.folders = KnownFolders(layout.disk)
        self._marked: dict[str, bool] = {}
        self._holds_several: dict[str, bool] = {}
        self._is_row_of_homes: dict[str, bool] = {}
        self.owners: dict[str, str] = {}
        """For `rule`: the home or worktree that each folder above a start is or lies in."""

    def is_no_project(self, folder: str) -> bool:
        return self.is_everyday(folder) or self.is_never_a_project(folder)

    def is_there(self, folder: str) -> bool:
        return self._disk.exists(folder)

    def is_everyday(self, folder: str) -> bool:
        return self.folders.is_everyday(self.flavour.key(folder))

    def is_never_a_project(self, folder: str) -> bool:
        return self.folders.is_never_a_project(folder, self.flavour.key(folder))

    def is_worktree(self, folder: str) -> bool:
        return bool(self._layout.checkouts.main_checkout(folder))

    def is_marked(self, folder: str) -> bool:
        """It has a `.git` folder, instructions, or a `.claude` with more than Claude Code puts there by itself."""
        if folder not in self._marked:
            self._marked[folder] = self._shows_a_project(folder)
        return self._marked[folder]

    def _shows_a_project(self, folder: str) -> bool:
        join = self.flavour.join
        if self._disk.is_folder(join(folder, ".git")):
            return True
        if self._disk.exists(join(folder, "CLAUDE.md")) or self._disk.exists(join(folder, "AGENTS.md")):
            return True
        if not self._layout.has_own_claude_folder(folder):
            return False
        if any(name not in _APPEAR_BY_THEMSELVES for name in self._disk.names(join(folder, ".claude"))):
            return True
        return self._names_a_memory(folder)

    def _names_a_memory(self, folder: str) -> bool:
        from tray_sentry.core import local_settings  # Most starts never come this far.

        return bool(local_settings.memory_set_in(self._layout, folder))

    def is_in_repository(self, folder: str) -> bool:
        """A `.git` in the user's folder does not count."""
        around = self._layout.checkouts.around(folder)
        return any(not self.folders.is_user_dir(self.flavour.key(checkout)) for checkout, _ in around)

    def is_used(self, folder: str) -> bool:
        """Whether a session has started in it, though nothing else may show that it is a project."""
        if not os.path.isdir(self._layout.history_dir(folder)):
            return False
        return not self.is_never_a_project(folder) and not self.holds_several_projects(folder)

    def has_own_notes(self, folder: str) -> bool:
        return bool(self._layout.count_notes(self._layout.own_memory(folder)))

    def has_history(self, folder: str) -> bool:
        return os.path.isdir(self._layout.history_dir(folder))

    def is_among_homes(self, folder: str) -> bool:
        """Whether most of the folders beside it are homes in use, as where each agent has one."""
        parent = self.flavour.parent(folder)
        if not parent or self.flavour.name_of(folder).startswith("."):
            return False
        if parent not in self._is_row_of_homes:
            self._is_row_of_homes[parent] = self._holds_mostly_homes(parent)
        return self._is_row_of_homes[parent]

    def _holds_mostly_homes(self, folder: str) -> bool:
        names = [name for name in self._disk.subfolders(folder) if not name.startswith(".")][:_MAX_CHILDREN]
        needed = max(_MIN_HOMES_IN_A_ROW, len(names) // 2 + 1)
        children = [self.flavour.join(folder, name) for name in names]
        used = [child for child in children if self.has_history(child)]
        if len(used) < needed:
            return False
        # In a project's top folder, those with instructions are its parts. Only their own memory shows more.
        is_a_project = self.is_marked(folder)
        homes = 0
        for child in used:
            has_own_memory = self.has_own_notes(child) or self._names_a_memory(child)
            if has_own_memory or (not is_a_project and self.is_marked(child)):
                homes += 1
            if homes == needed:
                return True
        return False

    def projects_in(self, folder: str) -> "Iterator[str]":
        """The used ones at any depth, and then the others that lie directly in it. One can come twice."""
        for used in self._known.used(beneath=folder):
            if self._is_project(used) or (self.has_own_notes(used) and self._disk.is_folder(used)):
                yield used
        for name in self._disk.subfolders(folder)[:_MAX_CHILDREN]:
            child = self.flavour.join(folder, name)
            if not name.startswith(".") and self._is_project(child):
                yield child

    def _is_project(self, folder: str) -> bool:
        return self.is_marked(folder) or self.is_worktree(folder)

    def holds_several_projects(self, folder: str) -> bool:
        if folder not in self._holds_several:
            self._holds_several[folder] = self._finds_two_projects(folder)
        return self._holds_several[folder]

    def _finds_two_projects(self, folder: str) -> bool:
        if not self._disk.look(False, _has_a_subfolder, folder):
            return False
        found = set()
        for project in self.projects_in(folder):
            found.add(project)
            if len(found) == 2:
                return True
        return False

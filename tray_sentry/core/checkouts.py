"""Git's checkouts and linked worktrees, as its files show them. Git itself is never run."""

import os

from tray_sentry.core.disk import Disk

_MAX_POINTER_BYTES = 8192
_MAX_CONFIG_BYTES = 8 * 1024 * 1024


class Checkouts:
    """It looks at each parent folder once, so make a new one to see changes."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._flavour = disk.flavour
        self._above: dict[str, list[tuple[str, str]]] = {}

    def worktrees(self, repository: str) -> list[str]:
        """The linked worktrees that a repository lists, found without looking into them."""
        join = self._flavour.join
        for listing in (join(repository, ".git/worktrees"), join(repository, "worktrees")):
            if names := self._disk.subfolders(listing):
                git_files = [self._pointer(join(listing, name), "gitdir") for name in names]
                return [join(git_file, "..") for git_file in git_files if git_file]
        return []

    def around(self, folder: str, is_present: bool = True) -> list[tuple[str, str]]:
        """Those that hold the folder, nearest first, each with its main checkout if it is a linked worktree."""
        checkouts = []
        if self._disk.exists(self._flavour.join(folder, ".git")):
            checkouts.append((folder, self.main_checkout(folder)))
        elif not is_present and (main := self._main_checkout_by_name(folder)):
            checkouts.append((folder, main))
        parent = self._flavour.parent(folder)
        if not parent:
            return checkouts
        if parent not in self._above:
            is_parent_present = is_present or self._disk.is_folder(parent)
            self._above[parent] = self.around(parent, is_parent_present)
        return checkouts + self._above[parent]

    def _main_checkout_by_name(self, folder: str) -> str:
        """`claude --worktree` makes MAIN/.claude/worktrees/NAME, and removes it when it is done."""
        if self._flavour.key(folder)[-3:-1] != (".claude", "worktrees"):
            return ""
        return self._flavour.join(folder, "../../..")

    def _pointer(self, folder: str, name: str, label: str = "") -> str:
        """The path that one of git's one-line files holds."""
        data = self._disk.read(self._flavour.join(folder, name), _MAX_POINTER_BYTES)
        line = data.decode("utf-8", "surrogateescape").strip()
        if not line or not line.startswith(label):
            return ""
        return self._flavour.join(folder, line.removeprefix(label).strip())

    def main_checkout(self, folder: str) -> str:
        """The folder that owns the memory of `folder`, if that is a linked worktree."""
        git_file = self._flavour.join(folder, ".git")
        if not self._disk.look(False, os.path.isfile, git_file):
            return ""
        git_dir = self._pointer(folder, ".git", label="gitdir:")
        if not git_dir:
            return ""
        common_dir = self._pointer(git_dir, "commondir")
        if not common_dir or not self._points_back(git_dir, git_file):
            return ""
        if self._flavour.name_of(common_dir) == ".git":
            return self._flavour.parent(common_dir)
        return common_dir  # A bare repository.

    def made_from(self, folder: str) -> str:
        """The checkout that `folder` was added to as a worktree, whether or not Claude Code can tell."""
        git_dir = self.linked_git_dir(folder)
        if not git_dir:
            return ""
        common_dir = self._pointer(git_dir, "commondir")
        if not common_dir and self._flavour.key(git_dir)[-3:-1] == (".git", "worktrees"):  # The pointer leads nowhere.
            common_dir = self._flavour.join(git_dir, "../..")
        if not common_dir:
            return ""
        if self._flavour.name_of(common_dir) == ".git":
            return self._flavour.parent(common_dir)
        checkout = self.git_setting(common_dir, "worktree")  # A submodule's config names it.
        return self._flavour.join(common_dir, checkout) if checkout else ""

    def linked_git_dir(self, folder: str) -> str:
        """Where the folder's `.git` points, if that is a file."""
        if not self._disk.look(False, os.path.isfile, self._flavour.join(folder, ".git")):
            return ""
        return self._pointer(folder, ".git", label="gitdir:")

    def git_setting(self, git_dir: str, key: str) -> str:
        config = self._disk.read(self._flavour.join(git_dir, "config"), _MAX_CONFIG_BYTES)
        for line in config.decode("utf-8", "surrogateescape").splitlines():
            name, _, value = line.partition("=")
            if name.strip() == key:
                return value.strip().strip('"')
        return ""

    def _points_back(self, git_dir: str, git_file: str) -> bool:
        """Not so for a worktree that was copied or moved by hand."""
        target = self._pointer(git_dir, "gitdir")
        if not target:
            return False
        return self._flavour.key(self._disk.real(target)) == self._flavour.key(self._disk.real(git_file))

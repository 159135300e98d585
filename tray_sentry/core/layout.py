"""Where Claude Code keeps the history and memory of a start folder. The facts are in docs/claude-code.md."""

import os

from tray_sentry.core import claude_settings, notes
from tray_sentry.core.disk import PRESENT, Disk, read_file
from tray_sentry.core.paths import Key, composed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SLUG_LENGTH = 200
MEMORY_FOLDER = "memory"
"""Its name in a bucket."""
MAX_SETTINGS_BYTES = 8 * 1024 * 1024
_DASHES = b"-" * 48 + b"0123456789-------ABCDEFGHIJKLMNOPQRSTUVWXYZ------abcdefghijklmnopqrstuvwxyz" + b"-" * 133
_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
_INSTRUCTIONS_IN_CLAUDE = (".claude/CLAUDE.md", ".claude/AGENTS.md", ".claude/rules")
_SETTINGS = (".claude/settings.local.json", ".claude/settings.json")
MANAGED_SETTINGS = {
    "linux": "/etc/claude-code/managed-settings.json",
    "macos": "/Library/Application Support/ClaudeCode/managed-settings.json",
    "windows": "C:\\Program Files\\ClaudeCode\\managed-settings.json",
}

_NONE: "frozenset[Any]" = frozenset()

Twin = tuple[str, Key]
"""A repository and a position in it: the same for a folder and its counterpart in a linked worktree."""


def dashed(text: str) -> str:
    if text.isascii():  # The common case, many times as fast.
        return text.encode().translate(_DASHES).decode()
    return "".join([c if c.isascii() and c.isalnum() else "--" if c > "\uffff" else "-" for c in text])


def slug(path: str) -> str:
    """The name of a folder's store under `projects/`."""
    name = dashed(path)
    if len(name) <= SLUG_LENGTH:
        return name
    code = 0
    for point in map(ord, path):
        for unit in (0xD7C0 + (point >> 10), 0xDC00 + (point & 0x3FF)) if point > 0xFFFF else (point,):
            code = (code * 31 + unit) & 0xFFFFFFFF
    code = min(code, (1 << 32) - code)
    digits = ""
    while code or not digits:
        code, digit = divmod(code, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:SLUG_LENGTH]}-{digits}"


def store_root(disk: Disk) -> str:
    chosen = disk.env.get("CLAUDE_CONFIG_DIR")
    return os.path.abspath(os.path.expanduser(chosen)) if chosen else os.path.join(disk.user_dir, ".claude")


def _fixed_name(disk: Disk) -> str:
    """The one bucket of all start folders, if the environment names one that Claude Code accepts."""
    name = disk.env.get("CLAUDE_CODE_PROJECT_DIR_NAME", "") if disk.env.get("CLAUDE_CONFIG_DIR") else ""
    is_device = name.lower().rstrip("0123456789") in ("con", "prn", "aux", "nul", "com", "lpt")
    return name if len(name) <= 64 and dashed(name) == name.replace("_", "-") and not is_device else ""


class Place:
    """The facts about one folder."""

    __slots__ = (
        *("path", "key", "layout", "real_key", "presence", "twins", "in_worktree", "memory_root", "history_dir"),
        *("memory_dir", "memory_id", "memory_is_chosen", "memory_is_set", "instructions", "settings"),
    )

    def __init__(self, path: str, key: Key, layout: "Layout") -> None:
        self.path, self.key, self.layout = path, key, layout
        self.real_key = key
        """Differs from `key` only on Windows, where a mapped drive or a junction has a store of its own."""
        self.presence = PRESENT
        self.twins: list[Twin] = []
        """One for each checkout that holds the folder, nearest first."""
        self.in_worktree = False
        self.memory_root = path
        self.history_dir = ""
        self.memory_dir: str | None = None
        self.memory_id = ""
        """Equal for two folders that load the same memory."""
        self.memory_is_chosen = False
        """Whether a setting or a link put the memory where it is."""
        self.memory_is_set = False
        """Whether a setting did."""
        self.instructions: frozenset[str] = _NONE
        """The names of its instruction files. In a worktree, also those of the folders above it there."""
        self.settings: frozenset[Key] = _NONE
        """The project and local settings files that apply."""

    def count_notes(self) -> int:
        return self.layout.count_notes(self.memory_dir)


class Layout:
    """One Claude Code profile. Its own paths are native; start folders are in the disk's flavour."""

    def __init__(self, disk: Disk, root: str = "") -> None:
        self.disk = disk
        self.flavour = disk.flavour
        self.root = root or store_root(disk)
        self.projects = os.path.join(self.root, "projects")
        self.registry = os.path.join(self.root, "sessions")
        self.settings_file = os.path.join(self.root, "settings.json")
        self._fixed_name = _fixed_name(disk)
        self.forget()

    def forget(self) -> None:
        """What many folders share is looked at once, until this is called."""
        self.disk.forget()
        self._above: dict[str, list[tuple[str, str]]] = {}
        self._shared_settings: tuple[bytes, bytes] | None = None

    def start_dir(self, folder: str) -> str:
        """`folder` as Claude Code records it."""
        folder = self.flavour.normal(folder)
        if self.flavour.windows:
            return folder
        return composed(self.disk.real(folder)) if self.flavour.name == "macos" else self.disk.real(folder)

    def history_dir(self, start_dir: str) -> str:
        return self.projects + os.sep + (self._fixed_name or slug(start_dir))

    def registry_entry(self, pid: int | str) -> str:
        return os.path.join(self.registry, f"{pid}.json")

    def memory_in(self, bucket: str) -> str:
        """The memory folder of a bucket, which is given by its name or its path."""
        return os.path.join(self.projects, bucket, MEMORY_FOLDER)

    def own_memory(self, start_dir: str) -> str:
        """The memory folder that a start folder has where no repository and no setting gives it another."""
        return self.memory_in(self.history_dir(start_dir))

    def encodes(self, folder: str, bucket: str) -> bool:
        """Whether any release would file `folder` under the name `bucket`."""
        if slug(folder) == bucket:
            return True
        fold = str if self.flavour.name == "linux" else str.lower
        return any(fold(name(form)) == fold(bucket) for name in (slug, dashed) for form in (folder, composed(folder)))

    # A memory folder can lie on any mount, so whatever may not wait for ever looks at it through these.

    def count_notes(self, memory_dir: str | None) -> int:
        return self.disk.look_natively(0, notes.count_notes, memory_dir) if memory_dir else 0

    def notes_in(self, memory_dir: str) -> list[str]:
        return self.disk.look_natively([], notes.notes_in, memory_dir)

    def read_index(self, memory_dir: str) -> bytes:
        return self.disk.look_natively(b"", notes.read_index, memory_dir)

    def real_folder(self, native_folder: str) -> str:
        return self.disk.look_natively(native_folder, self.disk.resolve, native_folder)

    def user_settings(self) -> bytes:
        try:
            return self.disk.look_natively(b"", lambda path: read_file(path, MAX_SETTINGS_BYTES), self.settings_file)
        except OSError:
            return b""

    def place(self, start_dir: str) -> Place:
        disk, flavour = self.disk, self.flavour
        place = Place(start_dir, flavour.key(start_dir), self)
        place.presence = disk.presence(start_dir)
        place.history_dir = self.history_dir(start_dir)
        if flavour.windows:
            place.real_key = flavour.key(disk.real(start_dir))
        self._find_checkouts(place)
        own = flavour.join(start_dir, ".claude")
        # In the user's own folder, .claude/ is the profile, which every session has.
        has_own = disk.exists(own)
        is_project = has_own and disk.native(own) != self.root
        place.instructions = self._instructions(start_dir, is_project)
        for above in flavour.lineage(start_dir)[1 : 1 + len(place.twins[0][1])] if place.in_worktree else ():
            place.instructions |= self._instructions(above, True)
        paths = [flavour.join(start_dir, name) for name in (_SETTINGS if is_project else _SETTINGS[:1]) if has_own]
        if place.memory_root not in (start_dir, disk.user_dir):  # A repository's local settings hold all over it.
            paths.insert(0, flavour.join(place.memory_root, _SETTINGS[0]))
        settings = {flavour.key(path): data for path in paths if (data := disk.read(path, MAX_SETTINGS_BYTES))}
        place.settings = frozenset(settings) or _NONE
        if self._shared_settings is None:
            self._shared_settings = disk.read(MANAGED_SETTINGS[flavour.name], MAX_SETTINGS_BYTES), self.user_settings()
        managed, users = self._shared_settings
        self._find_memory(place, [managed, *settings.values(), users])
        return place

    def _instructions(self, folder: str, in_claude_too: bool) -> frozenset[str]:
        names = _INSTRUCTIONS + _INSTRUCTIONS_IN_CLAUDE if in_claude_too else _INSTRUCTIONS
        found = {name for name in names if self.disk.exists(self.flavour.join(folder, name))}
        if ".claude/rules" in found and not self.disk.names(self.flavour.join(folder, ".claude/rules")):
            found.remove(".claude/rules")
        return frozenset(found - {"AGENTS.md", ".claude/AGENTS.md"} if "CLAUDE.md" in found else found) or _NONE

    def worktrees(self, repository: str) -> list[str]:
        """The linked worktrees that a repository lists, found without looking into them."""
        join = self.flavour.join
        for listing in (join(repository, ".git/worktrees"), join(repository, "worktrees")):
            if names := self.disk.subfolders(listing):
                entries = (self._pointer(join(listing, name), "gitdir") for name in names)
                return [join(entry, "..") for entry in entries if entry]
        return []

    def checkouts_around(self, folder: str, is_present: bool = True) -> list[tuple[str, str]]:
        """Those that hold the folder, nearest first, each with its main checkout if it is a linked worktree."""
        flavour = self.flavour
        own = []
        if self.disk.exists(flavour.join(folder, ".git")):
            own = [(folder, self.main_checkout(folder))]
        elif (
            not is_present and "worktrees" in folder.lower() and flavour.key(folder)[-3:-1] == (".claude", "worktrees")
        ):
            own = [(folder, flavour.lineage(folder)[3])]  # `claude --worktree` removes its worktree when it is done.
        if not (parent := flavour.parent(folder)):
            return own
        if parent not in self._above:
            self._above[parent] = self.checkouts_around(parent, is_present or self.disk.is_folder(parent))
        return own + self._above[parent]

    def _find_checkouts(self, place: Place) -> None:
        flavour = self.flavour
        for folder, main in self.checkouts_around(place.path, place.presence == PRESENT):
            place.twins.append((main or folder, place.key[len(flavour.key(folder)) :] if folder != place.path else ()))
            place.in_worktree = place.in_worktree or bool(main)
        if place.twins:
            place.memory_root = place.twins[0][0]

    def _pointer(self, folder: str, name: str, label: str = "") -> str:
        """The path that one of git's one-line files holds."""
        line = self.disk.read(self.flavour.join(folder, name), 8192).decode("utf-8", "surrogateescape").strip()
        return self.flavour.join(folder, line[len(label) :].strip()) if line and line.startswith(label) else ""

    def main_checkout(self, folder: str) -> str:
        """The folder that owns the memory of `folder`, if that is a linked worktree."""
        flavour = self.flavour
        real = self.disk.real
        if not self.disk.look(False, os.path.isfile, flavour.join(folder, ".git")):
            return ""
        git_dir = self._pointer(folder, ".git", "gitdir:")
        common = git_dir and self._pointer(git_dir, "commondir")
        back = common and self._pointer(git_dir, "gitdir")
        if not back or flavour.key(real(back)) != flavour.key(real(flavour.join(folder, ".git"))):
            return ""
        return flavour.join(common, "..") if flavour.name_of(common) == ".git" else common

    def _find_memory(self, place: Place, settings_files: list[bytes]) -> None:
        chosen = claude_settings.memory_setting(settings_files, self.disk.env)
        if chosen is None:
            return
        if chosen[:2] in ("~/", "~" + self.flavour.sep):
            chosen = self.disk.user_dir + chosen[1:]
        if self.flavour.is_absolute(chosen):
            chosen = self.flavour.normal(chosen)
            place.memory_dir, target = self.disk.native(chosen), self.disk.native(self.disk.real(chosen))
            place.memory_is_chosen = place.memory_is_set = True
        else:
            bucket = place.history_dir if place.memory_root == place.path else self.history_dir(place.memory_root)
            place.memory_dir = self.memory_in(bucket)
            # Before it is followed: a link to a mount that hangs is not looked at again.
            place.memory_is_chosen = self.disk.look_natively(False, os.path.islink, place.memory_dir)
            target = self.real_folder(place.memory_dir)
        place.memory_id = self.flavour.fold(target)

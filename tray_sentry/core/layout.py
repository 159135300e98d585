"""Where Claude Code keeps the history and memory of a start folder. The facts are in docs/claude-code.md."""

import os

from tray_sentry.core import claude_settings, notes
from tray_sentry.core.checkouts import Checkouts
from tray_sentry.core.disk import PRESENT, Disk, read_file
from tray_sentry.core.paths import Key, composed, has_drive

SLUG_LENGTH = 200
MEMORY_FOLDER = "memory"
"""Its name in a bucket."""
MAX_SETTINGS_BYTES = 8 * 1024 * 1024
_MAX_FIXED_NAME_LENGTH = 64
_DEVICE_NAMES = ("con", "prn", "aux", "nul", "com", "lpt")
_BASE_36_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_LAST_SINGLE_UNIT = "\uffff"
"""JavaScript counts any later character as two."""
_RULES = ".claude/rules"
_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
_INSTRUCTIONS_IN_CLAUDE = (".claude/CLAUDE.md", ".claude/AGENTS.md", _RULES)
LOCAL_SETTINGS = ".claude/settings.local.json"
PROJECT_SETTINGS = ".claude/settings.json"
MANAGED_SETTINGS = {
    "linux": "/etc/claude-code/managed-settings.json",
    "macos": "/Library/Application Support/ClaudeCode/managed-settings.json",
    "windows": "C:\\Program Files\\ClaudeCode\\managed-settings.json",
}

Twin = tuple[str, Key]
"""A repository and a position in it: the same for a folder and its counterpart in a linked worktree."""


def dashed(text: str) -> str:
    """The text with a dash for all but ASCII letters and digits."""
    pieces = []
    for char in text:
        if char.isascii() and char.isalnum():
            pieces.append(char)
        elif char > _LAST_SINGLE_UNIT:
            pieces.append("--")
        else:
            pieces.append("-")
    return "".join(pieces)


def _javascript_hash(text: str) -> int:
    """A signed number of 32 bits, made from the text's UTF-16 units."""
    data = text.encode("utf-16-le", "surrogatepass")
    code = 0
    for at in range(0, len(data), 2):
        unit = int.from_bytes(data[at : at + 2], "little")
        code = (code * 31 + unit) % 2**32
    return code - 2**32 if code >= 2**31 else code


def _base_36(number: int) -> str:
    digits = ""
    while number:
        number, digit = divmod(number, 36)
        digits = _BASE_36_DIGITS[digit] + digits
    return digits or "0"


def slug(path: str) -> str:
    """The name of a folder's store under `projects/`."""
    name = dashed(path)
    if len(name) <= SLUG_LENGTH:
        return name
    code = abs(_javascript_hash(path))
    return f"{name[:SLUG_LENGTH]}-{_base_36(code)}"


def store_root(disk: Disk) -> str:
    if chosen := disk.env.get("CLAUDE_CONFIG_DIR"):
        return os.path.abspath(os.path.expanduser(chosen))
    return os.path.join(disk.user_dir, ".claude")


def _fixed_name(disk: Disk) -> str:
    """The one bucket of all start folders, if the environment names one that Claude Code accepts."""
    if not disk.env.get("CLAUDE_CONFIG_DIR"):
        return ""
    name = disk.env.get("CLAUDE_CODE_PROJECT_DIR_NAME", "")
    is_device = name.lower().rstrip("0123456789") in _DEVICE_NAMES
    has_odd_characters = dashed(name) != name.replace("_", "-")
    if is_device or has_odd_characters or len(name) > _MAX_FIXED_NAME_LENGTH:
        return ""
    return name


def _real_path(path: str) -> str:
    try:
        return os.path.realpath(path)
    except ValueError:  # A transcript can name a path that no system would take.
        return path


class Place:
    """The facts about one folder."""

    __slots__ = (
        "base_dir",
        "history_dir",
        "in_worktree",
        "instructions",
        "key",
        "layout",
        "memory_dir",
        "memory_id",
        "memory_is_chosen",
        "memory_is_set",
        "memory_root",
        "path",
        "presence",
        "real_key",
        "settings",
        "twins",
    )

    def __init__(self, path: str, key: Key, layout: "Layout") -> None:
        self.path = path
        self.key = key
        self.layout = layout
        self.real_key = key
        """Differs from `key` only on Windows, where a mapped drive has a store of its own."""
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
        self.base_dir = ""
        """See `core.base_memory`."""
        self.instructions: frozenset[str] = frozenset()
        """The names of its instruction files. In a worktree, also those of the folders above it there."""
        self.settings: frozenset[Key] = frozenset()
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

    @property
    def config_dir(self) -> str:
        """What CLAUDE_CONFIG_DIR must be for this profile. Empty for the usual one, and for another system's."""
        is_usual = self.root == os.path.join(self.disk.user_dir, ".claude")
        return "" if is_usual or self.disk.mount else self.root

    def forget(self) -> None:
        """What many folders share is looked at once, until this is called."""
        self.checkouts = Checkouts(self.disk)
        self._shared_settings: tuple[bytes, bytes] | None = None

    def start_dir(self, folder: str) -> str:
        """`folder` as Claude Code records it."""
        folder = self.flavour.normal(folder)
        real = self.disk.real(folder)
        if self.flavour.windows:
            return real if self._is_through_a_junction(folder, real) else folder
        return composed(real) if self.flavour.name == "macos" else real

    def _is_through_a_junction(self, folder: str, real: str) -> bool:
        """Windows also resolves letter case and mapped drives, which Claude Code keeps as they were given."""
        key = self.flavour.key
        if key(real) == key(folder) or not has_drive(real):
            return False
        drive = self.flavour.split(folder)[0]
        return key(self.disk.real(drive)) == key(drive)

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
        fold = self.flavour.fold
        names = set()
        for form in {folder, composed(folder)}:
            names.add(fold(slug(form)))
            names.add(fold(dashed(form)))
        return fold(bucket) in names

    # A memory folder can lie on any mount, so whatever may not wait for ever looks at it through these.

    def count_notes(self, memory_dir: str | None) -> int:
        if not memory_dir:
            return 0
        return self.disk.look_natively(0, notes.count_notes, memory_dir)

    def notes_in(self, memory_dir: str) -> list[str]:
        return self.disk.look_natively([], notes.notes_in, memory_dir)

    def read_index(self, memory_dir: str) -> bytes:
        return self.disk.look_natively(b"", notes.index_as_claude_reads_it, memory_dir)

    def real_folder(self, native_folder: str) -> str:
        return self.disk.look_natively(native_folder, _real_path, native_folder)

    def user_settings(self) -> bytes:
        try:
            return self.disk.look_natively(b"", lambda path: read_file(path, MAX_SETTINGS_BYTES), self.settings_file)
        except OSError:
            return b""

    def place(self, start_dir: str) -> Place:
        place = Place(start_dir, self.flavour.key(start_dir), self)
        place.presence = self.disk.presence(start_dir)
        place.history_dir = self.history_dir(start_dir)
        if self.flavour.windows:
            place.real_key = self.flavour.key(self.disk.real(start_dir))
        self._find_checkouts(place)
        self._find_instructions(place)
        own_settings = self._own_settings(place)
        place.settings = frozenset(own_settings)
        managed_settings, user_settings = self._managed_and_user_settings()
        self._find_memory(place, [managed_settings, *own_settings.values(), user_settings])
        base_dir = claude_settings.base_setting(list(own_settings.values()))
        if place.memory_dir and self.flavour.is_absolute(base_dir):
            place.base_dir = self.disk.native(self.flavour.normal(base_dir))
        return place

    def has_own_claude_folder(self, folder: str) -> bool:
        """In the user's own folder, .claude/ is the profile, which every session has."""
        claude_folder = self.flavour.join(folder, ".claude")
        return self.disk.exists(claude_folder) and self.disk.native(claude_folder) != self.root

    def settings_paths(self, place: Place) -> list[str]:
        """The project and local settings files that apply, if they exist. The first counts most."""
        join = self.flavour.join
        paths = []
        if place.memory_root not in (place.path, self.disk.user_dir):  # A repository's local settings hold all over it.
            paths.append(join(place.memory_root, LOCAL_SETTINGS))
        paths.append(join(place.path, LOCAL_SETTINGS))
        if self.has_own_claude_folder(place.path):
            paths.append(join(place.path, PROJECT_SETTINGS))
        return paths

    def _own_settings(self, place: Place) -> dict[Key, bytes]:
        settings = {}
        for path in self.settings_paths(place):
            if data := self.disk.read(path, MAX_SETTINGS_BYTES):
                settings[self.flavour.key(path)] = data
        return settings

    def _managed_and_user_settings(self) -> tuple[bytes, bytes]:
        if self._shared_settings is None:
            managed = self.disk.read(MANAGED_SETTINGS[self.flavour.name], MAX_SETTINGS_BYTES)
            self._shared_settings = (managed, self.user_settings())
        return self._shared_settings

    def _find_instructions(self, place: Place) -> None:
        place.instructions = self._instructions(place.path, in_claude_too=self.has_own_claude_folder(place.path))
        if place.in_worktree:
            _, position = place.twins[0]
            folders_above = self.flavour.lineage(place.path)[1:]
            for folder in folders_above[: len(position)]:
                place.instructions |= self._instructions(folder, in_claude_too=True)

    def _instructions(self, folder: str, in_claude_too: bool) -> frozenset[str]:
        join = self.flavour.join
        names = list(_INSTRUCTIONS)
        if in_claude_too:
            names += _INSTRUCTIONS_IN_CLAUDE
        found = {name for name in names if self.disk.exists(join(folder, name))}
        if _RULES in found and not self.disk.names(join(folder, _RULES)):
            found.remove(_RULES)
        if "CLAUDE.md" in found:
            found -= {"AGENTS.md", ".claude/AGENTS.md"}
        return frozenset(found)

    def _find_checkouts(self, place: Place) -> None:
        for checkout, main in self.checkouts.around(place.path, is_present=place.presence == PRESENT):
            depth = len(self.flavour.key(checkout))
            place.twins.append((main or checkout, place.key[depth:]))
            if main:
                place.in_worktree = True
        if place.twins:
            place.memory_root, _ = place.twins[0]

    def _find_memory(self, place: Place, settings_files: list[bytes]) -> None:
        setting = claude_settings.memory_setting(settings_files, self.disk.env)
        if setting is None:  # Memory is off.
            return
        if setting.startswith(("~/", "~" + self.flavour.sep)):
            setting = self.disk.user_dir + setting.removeprefix("~")
        if self.flavour.is_absolute(setting):
            self._use_set_memory(place, self.flavour.normal(setting))
        else:
            self._use_memory_in_store(place)

    def _use_set_memory(self, place: Place, folder: str) -> None:
        place.memory_dir = self.disk.native(folder)
        place.memory_is_chosen = True
        place.memory_is_set = True
        place.memory_id = self.flavour.fold(self.disk.native(self.disk.real(folder)))

    def _use_memory_in_store(self, place: Place) -> None:
        place.memory_dir = self.own_memory(place.memory_root)
        # Before it is followed: a link to a mount that hangs is not looked at again.
        place.memory_is_chosen = self.disk.look_natively(False, os.path.islink, place.memory_dir)
        place.memory_id = self.flavour.fold(self.real_folder(place.memory_dir))

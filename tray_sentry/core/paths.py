"""Spelling and comparing paths by the rules of any operating system, without touching the disk."""

import sys

Key = tuple[str, ...]
"""A path's components, folded so that two spellings of one folder are equal."""

MAX_DEPTH = 256
TOO_DEEP = f"lies more than {MAX_DEPTH} folders deep"

LONG_PREFIX = "\\\\?\\"
"""It lifts the limit that Windows sets on a path's length."""
SHARE_PREFIX = "\\\\"
_LONG_SHARE_PREFIX = LONG_PREFIX + "UNC\\"
_LINKED_INTO_PRIVATE = (["private", "tmp"], ["private", "var"], ["private", "etc"])
"""On macOS, /tmp is a link to /private/tmp, and so on."""


def is_too_deep(path: str) -> bool:
    """The rule looks at each folder above a start, so its cost grows with the square of the depth."""
    return path.count("/") + path.count("\\") > MAX_DEPTH


class Flavour:
    """One operating system's rules for paths."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.windows = name == "windows"
        self.sep = "\\" if self.windows else "/"

    def _root_and_rest(self, path: str) -> tuple[str, str]:
        if self.windows:
            return _windows_root_and_rest(path)
        if path.startswith("/"):
            return "/", path
        return "", path

    def split(self, path: str) -> list[str]:
        """The root and the names below it. The root is empty if the path is not absolute here."""
        root, rest = self._root_and_rest(path)
        names: list[str] = []
        for name in rest.split(self.sep):
            if name == "..":
                names = names[:-1]
            elif name not in ("", "."):
                names.append(name)
        return [root, *names]

    def unsplit(self, parts: list[str]) -> str:
        return parts[0] + self.sep.join(parts[1:])

    def normal(self, path: str) -> str:
        return self.unsplit(self.split(path))

    def is_absolute(self, path: str) -> bool:
        root, _ = self._root_and_rest(path)
        return bool(root)

    def join(self, folder: str, path: str) -> str:
        if self.is_absolute(path):
            return self.normal(path)
        return self.normal(folder + self.sep + path)

    def parent(self, path: str) -> str:
        """A root has none."""
        parts = self.split(path)
        if len(parts) == 1:
            return ""
        return self.unsplit(parts[:-1])

    def name_of(self, path: str) -> str:
        return self.split(path)[-1]

    def lineage(self, path: str) -> list[str]:
        """The path, its parent, and so on up to the root."""
        parts = self.split(path)
        return [self.unsplit(parts[:count]) for count in range(len(parts), 0, -1)]

    def fold(self, name: str) -> str:
        """One spelling for all that this system takes for the same name."""
        if self.name == "linux":
            return name
        if self.windows:
            return name.lower()
        return composed(name).lower()

    def key(self, path: str) -> Key:
        parts = self.split(self.fold(path))
        if self.windows:
            parts[0] = parts[0].lower().replace(_LONG_SHARE_PREFIX.lower(), SHARE_PREFIX)
        elif self.name == "macos" and parts[1:3] in _LINKED_INTO_PRIVATE:
            del parts[1]
        return tuple(parts)

    def moved(self, path: str, old: str, new: str) -> str:
        """Where `path` is after the folder `old` became `new`, or "" if that did not move it."""
        key = self.key(path)
        old_key = self.key(old)
        new_key = self.key(new)
        if not contains(old_key, key):
            return ""
        if is_beneath(old_key, new_key) and contains(new_key, key):  # It has moved already.
            return ""
        parts = self.split(path)
        depth = len(key) - len(old_key)
        names_below_old = parts[len(parts) - depth :]
        return self.unsplit(self.split(new) + names_below_old)


LINUX = Flavour("linux")
MACOS = Flavour("macos")
WINDOWS = Flavour("windows")
HOST = {"win32": WINDOWS, "darwin": MACOS}.get(sys.platform, LINUX)


def has_drive(path: str) -> bool:
    """Whether it begins like `C:`."""
    return path.startswith(":", 1)


def _from_git_bash(path: str) -> str:
    """Git Bash writes `C:/code` as `/c/code`. Any other path stays as it is."""
    if not path.startswith("/"):
        return path
    drive, _, rest = path.removeprefix("/").partition("/")
    if len(drive) == 1 and drive.isascii() and drive.isalpha():
        return f"{drive.upper()}:/{rest}"
    return path


def without_long_prefix(path: str) -> str:
    """A path on a drive, as people write it. That of a share stays as it is."""
    rest = path.removeprefix(LONG_PREFIX)
    return rest if has_drive(rest) else path


def _windows_root_and_rest(path: str) -> tuple[str, str]:
    path = without_long_prefix(_from_git_bash(path).replace("/", "\\"))
    first, _, rest = path.partition("\\")
    if len(first) == 2 and first[0].isalpha() and has_drive(first):
        return first + "\\", rest
    if path.startswith(SHARE_PREFIX):
        return _share_and_rest(path)
    return "", path


def _share_and_rest(path: str) -> tuple[str, str]:
    """The root of a network path is its server and its share."""
    is_long = path.upper().startswith(_LONG_SHARE_PREFIX)
    prefix_length = len(_LONG_SHARE_PREFIX if is_long else SHARE_PREFIX)
    server, _, after_server = path[prefix_length:].partition("\\")
    share, _, rest = after_server.partition("\\")
    if not server or not share:
        return "", path
    return f"{path[:prefix_length]}{server}\\{share}\\", rest


def composed(text: str) -> str:
    if text.isascii():  # This spares the hook the import.
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def flavour_of(path: str, default: Flavour) -> Flavour:
    """Whose rules a path from any machine was most likely written by."""
    if has_drive(path) or path.startswith(SHARE_PREFIX):
        return WINDOWS
    if path.startswith(("/Users/", "/Volumes/", "/private/")):
        return MACOS
    if default.windows and not default.is_absolute(path):
        return LINUX
    return default


def contains(outer: Key, inner: Key) -> bool:
    """Whether `inner` is `outer` or lies beneath it."""
    return inner[: len(outer)] == outer


def is_beneath(outer: Key, inner: Key) -> bool:
    return inner != outer and contains(outer, inner)


def name_fits(pattern: str, name: str) -> bool:
    head, star, tail = pattern.partition("*")
    if not star:
        return pattern == name
    return len(name) >= len(head + tail) and name.startswith(head) and name.endswith(tail)


def covers_everything(pattern: Key) -> bool:
    return all(name == "*" for name in pattern[1:])


def covers(pattern: Key, path: Key) -> bool:
    """Like `contains`, with `*` standing for one folder name."""
    return len(path) >= len(pattern) and all(map(name_fits, pattern, path))

"""One machine's folders, as the rule sees them. What may be read is listed in docs/privacy.md."""

import os
import stat
import time

from tray_sentry.core.paths import HOST, LONG_PREFIX, SHARE_PREFIX, Flavour, is_too_deep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import TypeVar

    T = TypeVar("T")

PRESENT = "present"
GONE = "gone"
UNKNOWN = "unknown"

PRIVATE_FOLDER_MODE = 0o777 if os.name == "nt" else 0o700
"""Windows takes 0o700 for "the owner alone", and in an administrator's terminal the owner is not the user.

With any other mode a folder inherits its rights, and those of the user's folder are private.
"""

_NEARLY_TOO_LONG = 240
_REFUSES_BUSY_FILES = os.name == "nt"
_PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6, 1.0)
_PAUSES_OF_A_READ = _PAUSES[:3]
"""Fewer, since a file that we may never read gives the same error, and a command reads many."""
# Without O_NONBLOCK, opening a FIFO waits for a writer.
READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class NotRegularFile(OSError):
    def __init__(self, path: str) -> None:
        super().__init__(None, "it is not a regular file", path)


class TooLarge(OSError):
    def __init__(self, path: str, limit: int) -> None:
        super().__init__(None, f"it is larger than the limit of {limit // 1024:,} KB", path)


def long_path(path: str, room: int = 0) -> str:
    """A spelling that Windows accepts past its limit of 260 characters, if the path and `room` more come near that."""
    if os.name != "nt" or len(path) + room < _NEARLY_TOO_LONG:
        return path
    if path.startswith(LONG_PREFIX) or not os.path.isabs(path):
        return path
    path = os.path.normpath(path)
    if path.startswith(SHARE_PREFIX):
        return LONG_PREFIX + "UNC\\" + path.removeprefix(SHARE_PREFIX)
    return LONG_PREFIX + path


def read_file(path: str, limit: int, cut: bool = False) -> bytes:
    """A regular file's bytes. Anything else raises OSError, as does one past `limit` unless it may be `cut`."""
    descriptor = os.open(long_path(path), READ_FLAGS)
    try:
        facts = os.fstat(descriptor)
        if not stat.S_ISREG(facts.st_mode):
            raise NotRegularFile(path)
        if facts.st_size > limit and not cut:
            raise TooLarge(path, limit)
        with open(descriptor, "rb", closefd=False) as file:
            return file.read(min(facts.st_size, limit))
    finally:
        os.close(descriptor)


def read_shared_file(path: str, limit: int) -> bytes:
    """As `read_file`, for one that another process may be replacing."""
    return retry_if_busy(lambda: read_file(path, limit), _PAUSES_OF_A_READ)


def retry_if_busy(action: "Callable[[], T]", pauses: tuple[float, ...] = _PAUSES) -> "T":
    """Windows refuses, usually briefly, to replace or delete an open file, and to open one that is being replaced."""
    for pause in pauses:
        try:
            return action()
        except PermissionError:
            if not _REFUSES_BUSY_FILES:
                raise
        time.sleep(pause)
    return action()


def _subfolders_and_links(path: str) -> tuple[list[str], set[str]]:
    names = []
    links = set()
    with os.scandir(path) as entries:
        for entry in entries:
            if entry.is_dir():
                names.append(entry.name)
            if entry.is_symlink():
                links.add(entry.name)
    return sorted(names), links


def _exists(path: str) -> bool:
    return os.access(path, os.F_OK)


class Disk:
    """Looks at folders, and never raises: what cannot be seen is absent or unknown.

    `mount` is where another system's root appears on this one, as WSL's does on Windows.
    """

    def __init__(
        self, flavour: Flavour = HOST, user_dir: str = "", env: "Mapping[str, str]" = os.environ, mount: str = ""
    ) -> None:
        self.flavour = flavour
        self.user_dir = flavour.normal(user_dir or os.path.expanduser("~"))
        self.env = env
        self.mount = mount

    def native(self, path: str) -> str:
        """The path by which this process reaches `path`."""
        if not self.mount:
            return path
        return self.mount + path.replace("/", os.sep)

    def touch(self, look: "Callable[[str], T]", path: str) -> "T":
        """Every access goes through here, so that a subclass can time it out or refuse it."""
        return look(self.native(path))

    def together(self, work: "Callable[[], T]") -> "T":
        """For work that makes many looks and can be repeated, which a subclass can then time out more cheaply."""
        return work()

    def look_natively(self, default: "T", look: "Callable[[str], T]", folder: str) -> "T":
        """For a folder of the profile, which can be a link to anywhere, or a memory folder that a setting names."""
        return look(folder)

    def hangs(self, native_folder: str) -> bool:
        return self.look_natively(None, os.path.isdir, native_folder) is None

    def look(self, default: "T", look: "Callable[[str], T]", path: str) -> "T":
        """What `look` returns for the path, or `default` if it fails."""
        try:
            return self.touch(look, path)
        except (OSError, ValueError):
            return default

    def presence(self, path: str) -> str:
        try:
            facts = self.touch(os.stat, path)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return UNKNOWN if self._is_offline(path) else GONE
        except OSError:
            return UNKNOWN
        return PRESENT if stat.S_ISDIR(facts.st_mode) else GONE

    def _is_offline(self, path: str) -> bool:
        """An offline share or an unplugged drive also answers "not found"."""
        root = self.flavour.split(path)[0]
        return self.flavour.windows and not self.exists(root)

    def is_denied(self, folder: str) -> bool:
        try:
            self.touch(lambda path: os.scandir(path).close(), folder)
        except PermissionError:
            return True
        except (OSError, ValueError):
            return False
        return False

    def exists(self, path: str) -> bool:
        return self.look(False, _exists, path)

    def is_folder(self, path: str) -> bool:
        return self.presence(path) == PRESENT

    def names(self, path: str) -> list[str]:
        return self.look(list[str](), os.listdir, path)

    def real(self, path: str) -> str:
        """The path with its links resolved, as far as they can be."""
        if self.mount or is_too_deep(path):
            return path
        return self.flavour.normal(self.look(path, os.path.realpath, path))

    def read(self, path: str, limit: int) -> bytes:
        return self.look(b"", lambda native: read_file(native, limit), path)

    def subfolders(self, path: str) -> list[str]:
        names, _ = self.subfolders_and_links(path)
        return names

    def subfolders_and_links(self, path: str) -> tuple[list[str], set[str]]:
        """All in order, and every link, whether or not it leads to a folder."""
        return self.look((list[str](), set[str]()), _subfolders_and_links, path)


class BlindDisk(Disk):
    """Sees nothing, for judging by names alone when a mount hangs."""

    def touch(self, look: "Callable[[str], T]", path: str) -> "T":
        raise TimeoutError(path)

    def look_natively(self, default: "T", look: "Callable[[str], T]", folder: str) -> "T":
        return default

"""Flags: the one kind of small file by which the guard, the hook and the daemon leave word for each other.

The hook has no time to open a database. A flag has a kind, a name, a time, and perhaps a path as its text.
"""

import os
import time

from tray_sentry.core.disk import PRIVATE_FOLDER_MODE
from tray_sentry.core.own_files import OwnFiles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

CHOSEN = "chosen"
"""A folder that the user chose to work in, though it is the wrong one. See `core.chosen_starts`."""
SILENCED = "silenced"
"""By subject: it was told or dismissed, so the hook and the plugin do not say it again."""
REMINDED = "reminded"
"""By session and memory folder: when Claude was last reminded of its checkpoint."""
AT_WORK = "at-work"
"""By session id. See `core.crashes`."""
LOWERS_HISTORY = "lowers-history"
"""By `bucket_name`: a start folder whose settings shortened the history. It may have no transcript to be known by."""
RESCUED = "rescued"
"""By session id: it was moved, so its conversation names an earlier memory folder."""
CALLED_OFF = "called-off"
"""By session id: the person cancelled its move, so `auto_move` leaves it where it is."""
MEMORY_OF = "memory-of"
"""By process id. See `core.held_memory`."""
ADDED_MEMORY = "added-memory"
"""By session id. See `core.added_memory`."""
WARNING_OWED = "warning-owed"
"""By session id: a fork whose warning the hook left to the plugin, which alone sees what memory it carries."""
MEMORY_CHOICES = "memory-choices"
"""By a digest of the folder. See `core.memory_choices`."""
CHANGED = "changed"
"""One flag: when a move last changed any memory. See `core.held_memory`."""
DEPARTED = "departed"
"""By `bucket_name`. See `core.departures`."""
RELINKED = "relinked"
"""By `bucket_name`: the folder that a relink took its sessions and notes to, and when."""
MOVED_TO = "moved-to"
"""See `sessions.moved_work`: the folder that a relink followed a project to, and when."""
OUT_OF_REACH = "out-of-reach"
"""By slug: a start folder that is not here, since its session ran in a container."""
HOOK_RAN = "hook-ran"
"""By `profile_name`: when the hook last ran."""
HOOK_MISSED = "hook-missed"
"""By `profile_name`: the folder of a start for which the hook did not run."""
PLUGIN_MISSED = "plugin-missed"
"""By `profile_name`: when the latest session in a terminal started without our plugin."""

_MAX_BYTES = 256 * 1024


class Flags:
    """Those of one kind."""

    def __init__(self, own: OwnFiles, kind: str) -> None:
        self._state_folder = own.folder
        self.folder = own.flags(kind)

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def set(self, name: str, text: str = "") -> None:
        os.makedirs(self._state_folder, PRIVATE_FOLDER_MODE, exist_ok=True)
        os.makedirs(self.folder, PRIVATE_FOLDER_MODE, exist_ok=True)
        descriptor = os.open(self.path(name), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        with open(descriptor, "wb") as file:
            file.write(os.fsencode(text))
        os.utime(self.path(name))  # Writing nothing need not change its time.

    def try_to_set(self, name: str, text: str = "") -> None:
        """For the hook, whose answer must not depend on a full disk."""
        try:
            self.set(name, text)
        except OSError:
            pass

    def clear(self, name: str) -> None:
        try:
            os.unlink(self.path(name))
        except OSError:
            pass

    def is_set(self, name: str) -> bool:
        return os.path.isfile(self.path(name))

    def time_of(self, name: str) -> float:
        """When it was last set, or 0."""
        try:
            return os.stat(self.path(name)).st_mtime
        except OSError:
            return 0.0

    def text_of(self, name: str) -> str:
        """Empty if it is not set."""
        try:
            with open(self.path(name), "rb") as file:
                return os.fsdecode(file.read(_MAX_BYTES))
        except OSError:
            return ""

    def names(self) -> list[str]:
        try:
            return os.listdir(self.folder)
        except OSError:
            return []

    def prune(self, older_than: float, keep: "Container[str]" = ()) -> None:
        """`older_than` is in seconds."""
        edge = time.time() - older_than
        for name in self.names():
            if name not in keep and self.time_of(name) < edge:
                self.clear(name)


def profile_name(root: str) -> str:
    """The same however the profile's path is spelt."""
    try:
        return str(os.stat(root).st_ino)
    except OSError:
        return "0"


def bucket_name(root: str, bucket: str) -> str:
    """For a flag about one bucket of one profile."""
    return f"{profile_name(root)}-{bucket}"

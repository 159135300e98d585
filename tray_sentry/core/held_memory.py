"""Which memory a running Claude Code holds. It fixes that at launch, `/cd` leaves it, and our plugin can replace it.

This is the one record of that, for the hook, the plugin and the daemon: a flag by process id.
"""

from tray_sentry.core import flags
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import Place
from tray_sentry.core.own_files import OwnFiles

_CLOCK_SLACK = 5
"""The hook may run a little before its process is registered."""
_ANY_MEMORY = "memory"


class HeldMemory:
    """Each memory is named by the start folder that loads it."""

    def __init__(self, folder: str, handed: str = "") -> None:
        self.folder = folder
        """The one that the process really has."""
        self.handed = handed or folder
        """The one that the plugin hands it. They differ where Claude Code does not let a plugin do that."""


def read(own: OwnFiles, pid: str, process_started: float) -> HeldMemory | None:
    """None if nothing is recorded, or only for an earlier process with that id."""
    records = Flags(own, flags.MEMORY_OF)
    if records.time_of(pid) < process_started - _CLOCK_SLACK:
        return None
    folder, _, handed = records.text_of(pid).partition("\0")
    if not folder:
        return None
    return HeldMemory(folder, handed)


def write(own: OwnFiles, pid: str, held: HeldMemory) -> None:
    text = held.folder
    if held.handed != held.folder:
        text += f"\0{held.handed}"
    Flags(own, flags.MEMORY_OF).try_to_set(pid, text)


def fingerprint(place: Place) -> str:
    """It changes when a start there would load something else."""
    from tray_sentry.core import identity

    if place.memory_dir is None:
        return identity.digest("m")
    index = place.layout.read_index(place.memory_dir)
    return identity.digest("m", place.memory_dir, index or place.layout.notes_in(place.memory_dir))


def change_signal(own: OwnFiles) -> str:
    """A file whose time tells running sessions to check their memory."""
    return Flags(own, flags.CHANGED).path(_ANY_MEMORY)


def signal_a_change(own: OwnFiles) -> None:
    Flags(own, flags.CHANGED).try_to_set(_ANY_MEMORY)


def last_change(own: OwnFiles) -> float:
    return Flags(own, flags.CHANGED).time_of(_ANY_MEMORY)

"""Where the session of an event is, and whose memory its process has. `/cd` and `/home` make the two differ."""

import os

from tray_sentry.core import flags, held_memory
from tray_sentry.core.disk import read_file
from tray_sentry.core.flags import Flags
from tray_sentry.core.held_memory import HeldMemory
from tray_sentry.core.layout import Layout
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.quickjson import load_object, text_of
from tray_sentry.hook.event import CLEAR, COMPACT, FORK, RESUME, SESSION_START, STARTUP, Event

_MAX_CWD = 4096
_MAX_ENTRY_BYTES = 256 * 1024
_PRUNES_ONE_IN = 101
_RECORDS_LAST = 30 * 86400


class Whereabouts:
    def __init__(self, folder: str, memory_of: str) -> None:
        self.folder = folder
        """Empty if nothing tells."""
        self.memory_of = memory_of


def find(event: Event, layout: Layout, own: OwnFiles) -> Whereabouts:
    """At a launch, it also records whose memory the process has."""
    if layout.flavour.is_absolute(event.launched_in):  # Under Git Bash it has forward slashes, unlike `cwd`.
        event.launched_in = layout.flavour.normal(event.launched_in)
    if event.source in (RESUME, FORK) and (moved := _after_a_move(event, layout, own)):
        return moved
    folder = _folder(event, layout)
    if event.name != SESSION_START or event.is_headless:
        return Whereabouts(folder, folder)

    launched_in = event.launched_in if layout.flavour.is_absolute(event.launched_in) else folder
    if not event.pid:
        return Whereabouts(folder, launched_in)
    if event.source in (CLEAR, COMPACT):
        held = held_memory.read(own, event.pid, process_started=0)
        return Whereabouts(folder, held.folder if held else launched_in)
    _record_launch(own, event.pid, launched_in)
    return Whereabouts(folder, launched_in)


def _after_a_move(event: Event, layout: Layout, own: OwnFiles) -> Whereabouts | None:
    """A `/resume` in a process that has moved looks like a launch. Only its entry in the registry tells them apart."""
    if not event.pid or event.cwd == event.launched_in:
        return None
    try:
        entry = load_object(read_file(layout.registry_entry(event.pid), _MAX_ENTRY_BYTES))
    except OSError:
        return None
    started = entry.get("startedAt")
    folder = text_of(entry, "cwd")
    if not isinstance(started, int | float) or not layout.flavour.is_absolute(folder):
        return None
    held = held_memory.read(own, event.pid, process_started=started / 1000)
    return Whereabouts(folder, held.folder) if held else None


def _folder(event: Event, layout: Layout) -> str:
    """The launch folder, or where `/cd` has taken the session since. Its transcript is filed under that."""
    flavour = layout.flavour
    bucket = os.path.basename(os.path.dirname(event.transcript))
    knows_launch = flavour.is_absolute(event.launched_in)
    if knows_launch and (event.source in (STARTUP, RESUME, FORK) or layout.encodes(event.launched_in, bucket)):
        return event.launched_in

    if bucket:
        for above in flavour.lineage(event.cwd[:_MAX_CWD]):
            if layout.encodes(above, bucket) and flavour.is_absolute(above):
                return above
    if knows_launch:
        return event.launched_in
    if bucket and event.source == COMPACT:  # The shell has left the session's folder.
        return ""
    return event.cwd if flavour.is_absolute(event.cwd) else ""


def _record_launch(own: OwnFiles, pid: str, folder: str) -> None:
    held_memory.write(own, pid, HeldMemory(folder))
    if int(pid) % _PRUNES_ONE_IN == 0:  # For machines without a daemon.
        Flags(own, flags.MEMORY_OF).prune(older_than=_RECORDS_LAST)

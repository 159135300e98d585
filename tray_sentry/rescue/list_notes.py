"""Planning for notes to get the lines that their `MEMORY.md` lacks."""

import os

from tray_sentry.core import notes
from tray_sentry.core.text import counted, plain, short_path
from tray_sentry.errors import Refused
from tray_sentry.rescue.move_entries import Indexes
from tray_sentry.rescue.plan import Plan
from tray_sentry.rescue.planner import Planner
from tray_sentry.sessions.indexed_profile import IndexedProfile


def plan(profile: IndexedProfile, memory_dir: str, paths: list[str]) -> Plan:
    """The paths are as a session spells them."""
    layout = profile.layout
    folder = layout.disk.native(memory_dir)
    index = short_path(os.path.join(folder, notes.INDEX))
    if not os.path.lexists(os.path.join(folder, notes.INDEX)):
        raise Refused(f"{index} is gone. Without one, Claude Code lists the notes itself.")
    if b"\0" in layout.read_index(folder):
        raise Refused(f"{index} is not saved as UTF-8. Save it so first.")
    names = [name for name in notes.names_in(folder) if layout.flavour.join(memory_dir, name) in paths]
    planner = Planner(profile, Plan(f"List notes in {index}", profile.root))
    indexes = Indexes(planner)
    added = indexes.list_notes(folder, {name: os.path.join(folder, name) for name in names})
    if not added:
        raise Refused(f"{index} lists those notes already.")
    indexes.warn_of_overflow(folder)
    planner.plan.show(f"Adds {counted(len(added), 'line')}, each with a note's name and its description:")
    planner.plan.show(*(f"    {plain(name)}" for name in added))
    return planner.plan

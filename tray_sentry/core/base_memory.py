"""A base: another project's memory, which each session of a folder gets beside its own, and cannot change."""

from tray_sentry.core.layout import Place
from tray_sentry.core.messages import TAG
from tray_sentry.core.text import quoted

_MAX_IN_A_HOOK = 7000
"""Claude Code passes on about 10,000 characters of a hook's output, and a warning may stand beside this."""


def heading(base_dir: str) -> str:
    return (
        f"{TAG} This is the index of a shared memory that you can read but not change. Its notes are in "
        f"{quoted(base_dir)}. Read those that bear on your work, and save your own notes in your own memory folder."
    )


def for_the_hook(place: Place) -> str:
    """Where the plugin is not there to give it whole."""
    layout = place.layout
    index = layout.read_index(place.base_dir).decode("utf-8-sig", "replace").strip()
    if not index:
        paths = layout.notes_in(place.base_dir)
        index = "\n".join(f"- {quoted(path[len(place.base_dir) + 1 :])}" for path in paths)
    if not index:
        return ""
    if len(index) > _MAX_IN_A_HOOK:
        whole_lines, _, _ = index[:_MAX_IN_A_HOOK].rpartition("\n")
        index = f"{whole_lines}\n\nThis is only its beginning. Read MEMORY.md in that folder for the rest."
    return f"{heading(place.base_dir)}\n\n{index}"

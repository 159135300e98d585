"""The text of a memory's index, as the model is to get it. It passes through here, and is never kept."""

import os

from tray_sentry.actions.plugin.exchange import Exchange
from tray_sentry.actions.plugin.messages import AddedIndex
from tray_sentry.claude import memory_index, titles
from tray_sentry.core import base_memory, notes
from tray_sentry.core.layout import Layout, Place
from tray_sentry.core.messages import TAG
from tray_sentry.core.text import folder_name, plain, quoted


def _list_of_notes(memory_dir: str) -> bytes:
    """Where there is no index, Claude Code lists the notes."""
    lines = []
    for name in notes.names_in(memory_dir)[: memory_index.MAX_LINES + 1]:
        description = titles.description_of(os.path.join(memory_dir, name))
        lines.append(f"- {plain(name)}: {description}" if description else f"- {plain(name)}")
    return "\n".join(lines).encode("utf-8", "replace")


def _as_loaded(place: Place) -> str:
    if place.memory_dir is None:
        return ""
    return _index_in(place.layout, place.memory_dir)


def _index_in(layout: Layout, memory_dir: str) -> str:
    data = layout.read_index(memory_dir)
    if not data:
        data = layout.disk.look_natively(b"", _list_of_notes, memory_dir)
    return memory_index.as_loaded(data)


def base_files(layout: Layout, folder: str) -> list[dict[str, str]]:
    """By the folder's settings, since a session that another one starts inherits its variables."""
    base_dir = layout.place(layout.start_dir(folder)).base_dir
    text = _index_in(layout, base_dir) if base_dir else ""
    if not text:
        return []
    content = f"{base_memory.heading(base_dir)}\n\n{text}"
    return [{"path": os.path.join(base_dir, notes.INDEX), "kind": "memory", "content": content}]


def handed_files(exchange: Exchange) -> list[dict[str, str]]:
    """In place of the memory that Claude Code loaded at the launch."""
    place = exchange.profile.verdicts.place(exchange.held().handed)
    text = _as_loaded(place)
    if not (place.memory_dir and text):
        return []
    return [{"path": os.path.join(place.memory_dir, notes.INDEX), "kind": "memory", "content": text}]


def added(exchange: Exchange) -> list[AddedIndex]:
    indexes = []
    for home, fingerprint in exchange.added.projects.items():
        project = exchange.profile.verdicts.place(home)
        text = _as_loaded(project)
        if project.memory_dir and text:
            folders = [home, *(folder for folder, its_home in exchange.kept.settled.items() if its_home == home)]
            indexes.append(_index_of(project, project.memory_dir, text, folders, fingerprint))
    return indexes


def _index_of(project: Place, memory_dir: str, text: str, folders: list[str], fingerprint: str) -> AddedIndex:
    heading = (
        f"{TAG} This is the index of your auto memory for the project {folder_name(project.path)}, which is in "
        f"{quoted(project.path)}. Its notes are in {quoted(memory_dir)}. Read those that bear on your work there. "
        "A warning that this memory is not loaded no longer holds."
    )
    return AddedIndex(
        path=os.path.join(memory_dir, notes.INDEX),
        text=f"{heading}\n\n{text}\n\n",
        message_end=f"{TAG} End of the added index {fingerprint}.",
        file_end=f"{TAG} End of the kept index {fingerprint}.",
        folders=list(dict.fromkeys(folders)),
    )

"""What one session did, as far as its transcripts were read. It names folders, and never a file."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from tray_sentry.claude.activity import Act, Event
from tray_sentry.core.disk import Disk
from tray_sentry.core.paths import is_too_deep
from tray_sentry.sessions import touches
from tray_sentry.sessions.index import StoredWork
from tray_sentry.sessions.touches import ELSEWHERE, MAX_FOLDERS, Touched, Touches

_MAX_OPEN_CALLS = 16
_MAX_NOTE_EDITS = 500
"""In one folder."""


class Call(NamedTuple):
    """What a tool call was counted as, to take that back if it fails."""

    folder: str
    is_edit: bool
    note: str = ""
    creates: bool = False


@dataclass
class Reading:
    """Where the reading of a session stands."""

    size: int = -1
    modified: float = 0.0
    """These two are of its transcript, when that was read to its end."""
    offset: int = 0
    checksum: int = 0
    """Of the bytes just before `offset`. It tells a transcript that was rewritten from one that has grown."""
    subagent_offsets: dict[str, int] = field(default_factory=dict)
    open_calls: dict[str, Call] = field(default_factory=dict)
    shell_in: str = ""
    title_rank: int = 0
    title_at: int = 0


@dataclass
class Work:
    touched: Touched = field(default_factory=dict)
    branch: str = ""
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def from_stored(cls, stored: StoredWork) -> "Work":
        reading = Reading(**json.loads(stored.reading))
        reading.open_calls = {call_id: Call(*values) for call_id, values in reading.open_calls.items()}
        return cls(touches.from_json(stored.touched), stored.branch, reading)

    def as_stored(self) -> StoredWork:
        return StoredWork(touches.as_json(self.touched), self.branch, json.dumps(vars(self.reading)))

    def count(self, event: Event, disk: Disk) -> None:
        if event.act == Act.FAILED:
            self._take_back(event.call_id)
            return
        if event.act == Act.REPLACED:
            self._take_back_creation(self.reading.open_calls.pop(event.call_id, None))
            return
        path = self._full_path(event, disk)
        if not path:
            return
        if event.act == Act.MOVED:
            self._count_move(path)
        elif event.act == Act.GOT_INSTRUCTIONS:
            self._count_instructions(path, disk)
        elif event.act == Act.SEARCHED:
            self._count_call(event.call_id, Call(self._kept_as(path), is_edit=False))
        else:
            folder = self._kept_as(disk.flavour.join(path, ".."))
            is_edit = event.act in (Act.EDITED, Act.WROTE)
            note = touches.name_digest(path) if is_edit and path.endswith(".md") else ""
            self._count_call(event.call_id, Call(folder, is_edit, note, creates=event.act == Act.WROTE))

    def _full_path(self, event: Event, disk: Disk) -> str:
        path = event.path
        if path.startswith("~/"):
            path = disk.user_dir + path[1:]
        base = event.cwd or self.reading.shell_in
        if not (base or disk.flavour.is_absolute(path)):
            return ""
        path = disk.flavour.join(base, path)
        return path if disk.flavour.is_absolute(path) and not is_too_deep(path) else ""

    def _kept_as(self, folder: str) -> str:
        has_room = folder in self.touched or len(self.touched) < MAX_FOLDERS
        return folder if has_room else ELSEWHERE

    def _count_instructions(self, path: str, disk: Disk) -> None:
        if disk.flavour.name_of(path) not in ("CLAUDE.md", "AGENTS.md"):
            return
        folder = disk.flavour.parent(path)
        if disk.flavour.name_of(folder) == ".claude":
            folder = disk.flavour.parent(folder)
        self.touched.setdefault(self._kept_as(folder), Touches()).gave_instructions = True

    def _count_move(self, folder: str) -> None:
        is_the_start = not self.reading.shell_in
        if not is_the_start and folder != self.reading.shell_in:
            self.touched.setdefault(self._kept_as(folder), Touches()).moves += 1
        self.reading.shell_in = folder

    def _count_call(self, call_id: str, call: Call) -> None:
        counts = self.touched.setdefault(call.folder, Touches())
        if call.is_edit:
            counts.edits += 1
        else:
            counts.reads += 1
        if call.note and len(counts.edited_notes) < _MAX_NOTE_EDITS:
            counts.edited_notes.append(call.note)
            if call.creates:
                counts.created_notes.append(call.note)

        open_calls = self.reading.open_calls
        if call_id:
            open_calls[call_id] = call
        if len(open_calls) > _MAX_OPEN_CALLS:
            del open_calls[next(iter(open_calls))]

    def _take_back(self, call_id: str) -> None:
        call = self.reading.open_calls.pop(call_id, None)
        if call is None:
            return
        counts = self.touched[call.folder]
        if call.is_edit:
            counts.edits -= 1
        else:
            counts.reads -= 1
        if call.note in counts.edited_notes:
            counts.edited_notes.remove(call.note)
        self._take_back_creation(call)

    def _take_back_creation(self, call: Call | None) -> None:
        if call and call.creates and call.note in self.touched[call.folder].created_notes:
            self.touched[call.folder].created_notes.remove(call.note)

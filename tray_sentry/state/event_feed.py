"""The daemon's latest events, in files that any number of processes can follow. The daemon never waits for one.

Each file has a line of JSON for an event. Only the newest file grows, and the oldest are deleted.
"""

import contextlib
import json
import os
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tray_sentry import state
from tray_sentry.storage import files

FILE_BYTES = 512 * 1024
_FILES_KEPT = 4
_SUFFIX = ".jsonl"
_MISSED = "Some events may have been missed, since they were deleted before they were read."


@dataclass(frozen=True)
class Event:
    facts: dict[str, Any]
    """What `--json` prints."""
    text: str


def ready() -> Event:
    return Event({"event": "ready"}, "Watching. Press Ctrl+C to stop.")


def problem(message: str) -> Event:
    return Event({"event": "problem", "message": message}, message)


def _folder() -> Path:
    return Path(state.own_files().events)


def _file(number: int) -> Path:
    return _folder() / f"{number}{_SUFFIX}"


def _numbers() -> list[int]:
    """Those of the files, the oldest first."""
    try:
        names = os.listdir(_folder())
    except FileNotFoundError:
        return []
    stems = [name.removesuffix(_SUFFIX) for name in names if name.endswith(_SUFFIX)]
    return sorted(int(stem) for stem in stems if stem.isdecimal())


def _file_with_room() -> Path:
    numbers = _numbers()
    if numbers and _file(numbers[-1]).stat().st_size < FILE_BYTES:
        return _file(numbers[-1])
    for number in numbers[: 1 - _FILES_KEPT]:
        with contextlib.suppress(OSError):  # Windows refuses while it is being read.
            _file(number).unlink()
    files.make_private_folder(_folder())
    # By the clock, so that no number is used again after the folder was deleted.
    return _file(max(time.time_ns(), max(numbers, default=0) + 1))


def add(event: Event) -> None:
    # The first line break ends what a full disk has left of an earlier line.
    line = f"\n{json.dumps(asdict(event))}\n"
    with contextlib.suppress(OSError), open(_file_with_room(), "ab", opener=files.open_private) as file:
        file.write(line.encode())


class Reader:
    """Gives the events that are added after it was made."""

    def __init__(self) -> None:
        self._number = max(_numbers(), default=0)
        self._offset = 0
        self._read_on()

    def take(self) -> list[Event]:
        later = [number for number in _numbers() if number > self._number]
        events = self._read_on()
        for number in later:
            self._number = number
            self._offset = 0
            events += self._read_on()
        return events

    def _read_on(self) -> list[Event]:
        if not self._number:
            return []
        try:
            with _file(self._number).open("rb") as file:
                file.seek(self._offset)
                data = file.read()
        except FileNotFoundError:
            self._number = 0
            return [problem(_MISSED)]
        whole_lines, last_break, _ = data.rpartition(b"\n")
        self._offset += len(whole_lines) + len(last_break)
        events = []
        for line in whole_lines.splitlines():
            with contextlib.suppress(ValueError, TypeError):
                events.append(Event(**json.loads(line)))
        return events

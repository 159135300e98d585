"""What the running daemon says of itself, for `status` and `doctor`."""

import contextlib
import json
import time
from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from pathlib import Path

from tray_sentry import state
from tray_sentry.state import inbox, records
from tray_sentry.storage import files


class WatchMode(StrEnum):
    EVENTS = "events"
    POLLING = "polling"
    WAITING = "waiting"
    """For the store to exist."""


@dataclass
class Heartbeat:
    pid: int = 0
    release: str = ""
    tray: bool = False
    at: float = 0.0
    watching: dict[str, str] = field(default_factory=dict)
    """The `WatchMode` of each profile's root."""
    problems: list[str] = field(default_factory=list)
    own_problems: list[str] = field(default_factory=list)
    """Those of `problems` that a command in a terminal may not have: it has other rights, and shows no tray."""
    is_service: bool = False
    """It was started at login without a tray, and gives way to one that has a tray."""


def write(heartbeat: Heartbeat) -> None:
    with contextlib.suppress(OSError):  # A full disk must not stop the watch.
        record = {**asdict(heartbeat), "at": time.time()}
        files.write(Path(state.own_files().heartbeat), json.dumps(record).encode())


def clear() -> None:
    with contextlib.suppress(OSError):
        files.remove(Path(state.own_files().heartbeat))


def read() -> Heartbeat | None:
    """None if no daemon runs. One that is still starting has no pid yet."""
    if not inbox.DAEMON.is_running():
        return None
    record = records.load(state.own_files().heartbeat)
    return Heartbeat(**{key.name: record[key.name] for key in fields(Heartbeat) if key.name in record})

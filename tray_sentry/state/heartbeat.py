"""What the running daemon says of itself, for `status` and `doctor`."""

import contextlib
import json
from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from pathlib import Path
from typing import Any

from tray_sentry import __version__, state
from tray_sentry.errors import Problem
from tray_sentry.state import inbox, records
from tray_sentry.storage import files

STALLED = Problem(
    "The watch has been stuck for half a minute, so new sessions are not checked.",
    "A disk may not answer: check the one that holds Claude Code's folder. The watch goes on by itself once it does.",
)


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
    """When it began, or last answered a request to refresh."""
    watching: dict[str, str] = field(default_factory=dict)
    """The `WatchMode` of each profile's root."""
    problems: list[Problem] = field(default_factory=list)
    own_problems: list[Problem] = field(default_factory=list)
    """Those of `problems` that a command in a terminal may not have: it has other rights, and shows no tray."""
    findings: list[str] = field(default_factory=list)
    """The messages of those that were announced, and still stand."""
    is_service: bool = False
    """It was started at login without a tray, and gives way to one that has a tray."""
    is_reviewing: bool = False
    """The findings are yet to follow."""

    @property
    def is_stalled(self) -> bool:
        return STALLED in self.problems


def write(heartbeat: Heartbeat) -> None:
    with contextlib.suppress(OSError):  # A full disk must not stop the watch.
        files.write(Path(state.own_files().heartbeat), json.dumps(asdict(heartbeat)).encode())


def clear() -> None:
    with contextlib.suppress(OSError):
        files.remove(Path(state.own_files().heartbeat))


def read() -> Heartbeat | None:
    """None if no daemon runs. One that is still starting has no pid yet."""
    if not inbox.DAEMON.is_running():
        return None
    record = records.load(state.own_files().heartbeat)
    known = {key.name: record[key.name] for key in fields(Heartbeat) if key.name in record}
    for key in ("problems", "own_problems"):
        known[key] = [_problem(stored) for stored in known.get(key, [])]
    beat = Heartbeat(**known)
    if beat.release not in ("", __version__):  # Its other problems may only be that our files have moved on.
        cause = f"Release {beat.release} of tray-sentry is still running, though {__version__} is installed."
        beat.problems.insert(0, Problem(cause, "Run `tray-sentry quit`, then `tray-sentry`."))
    return beat


def _problem(stored: str | dict[str, Any]) -> Problem:
    if isinstance(stored, str):  # A daemon from before an upgrade writes the whole text.
        return Problem(stored)
    return Problem(stored["cause"], stored["remedy"])

"""Running sessions that are to be moved: at once by the plugin, or else when they exit."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tray_sentry import state
from tray_sentry.core import flags
from tray_sentry.core.flags import Flags
from tray_sentry.core.known_projects import modified_ns
from tray_sentry.core.layout import slug
from tray_sentry.state import inbox, records
from tray_sentry.storage import files


@dataclass(frozen=True)
class MoveRequest:
    session_id: str
    profile: str
    to: str
    process: dict[str, Any]
    """The fields of its `RunningSession`. A process writes to its transcript until it has ended."""
    undoes: str = ""
    """If it is to go back: the number of the journal of its move."""


def _file(session_id: str, suffix: str) -> Path:
    name = session_id.encode("utf-8", "surrogatepass").hex()
    return Path(state.own_files().waiting_moves, name + suffix)


def _request_file(session_id: str) -> Path:
    return _file(session_id, ".json")


def signal_file(session_id: str) -> Path:
    """The plugin of a misplaced session looks for this file, and empties it to say that it has seen it."""
    return _file(session_id, ".signal")


def is_signal_unseen(session_id: str) -> bool:
    try:
        return signal_file(session_id).stat().st_size > 0
    except FileNotFoundError:
        return False


def add(request: MoveRequest) -> None:
    record = {"request": asdict(request)}
    files.write(_request_file(request.session_id), json.dumps(record).encode())
    files.write(signal_file(request.session_id), b"look")
    inbox.DAEMON.send(inbox.REFRESH)


def _load(path: Path) -> MoveRequest | None:
    try:
        return MoveRequest(**records.load(str(path))["request"])
    except (KeyError, TypeError):
        return None


def of(session_id: str) -> MoveRequest | None:
    return _load(_request_file(session_id))


def time_of(request: MoveRequest) -> float:
    return modified_ns(str(_request_file(request.session_id))) / 1e9


def pending() -> list[MoveRequest]:
    folder = state.own_files().waiting_moves
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return []
    loaded = [_load(Path(folder, name)) for name in names if name.endswith(".json")]
    return [request for request in loaded if request]


def call_off(session_id: str) -> None:
    """As the person asked."""
    Flags(state.own_files(), flags.CALLED_OFF).try_to_set(slug(session_id))
    remove(session_id)


def was_called_off(session_id: str) -> bool:
    return Flags(state.own_files(), flags.CALLED_OFF).is_set(slug(session_id))


def remove(session_id: str) -> None:
    path = _request_file(session_id)
    if path.exists():
        files.remove(signal_file(session_id))
        files.remove(path)
        inbox.DAEMON.send(inbox.REFRESH)

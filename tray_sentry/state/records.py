"""Small versioned JSON files in the state folder."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tray_sentry import state
from tray_sentry.core.quickjson import load_object
from tray_sentry.storage import files
from tray_sentry.storage.lock import Lock


def load(path: str) -> dict[str, Any]:
    try:
        data = files.read_if_there(Path(path))
    except OSError:
        return {}
    return load_object(data or b"")


@contextlib.contextmanager
def editing(file: str) -> Iterator[dict[str, Any]]:
    """The record, saved afterwards. Keys that a later release added are kept."""
    path = Path(file)
    with Lock(state.own_files().records_lock, wait=5):
        before = files.read_if_there(path)
        record = load_object(before or b"")
        is_damaged = not record
        if before and is_damaged:
            files.back_up(path, before)
        yield record
        after = json.dumps(record, indent=2).encode() + b"\n"
        files.swap(path, before, after)

"""The records of a transcript that tie it to a place: the files that `/rewind` tracks, and its worktree."""

import mmap
import os
from collections.abc import Iterator
from typing import Any

from tray_sentry.core.quickjson import load_strict_object, text_of

FILE_HISTORY = "file-history"
"""How the types of the records for `/rewind` begin."""
WORKTREE_STATE = "worktree-state"
WORKTREE_KEY = "worktreeSession"


def _lines_with(path: str, word: bytes) -> Iterator[bytes]:
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size == 0:
            return
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            while (found := content.find(word, content.tell())) >= 0:
                content.seek(content.rfind(b"\n", 0, found) + 1)
                yield content.readline()


def _records(path: str, kind: str) -> Iterator[dict[str, Any]]:
    for line in _lines_with(path, f'"{kind}'.encode()):
        record = load_strict_object(line)
        if text_of(record, "type").startswith(kind):
            yield record


def tracked_files(path: str) -> set[str]:
    """Those in the session's folder are relative to it, and the others absolute."""
    names = set()
    for record in _records(path, FILE_HISTORY):
        names.add(text_of(record, "trackingPath"))
        snapshot = record.get("snapshot")
        if isinstance(snapshot, dict) and isinstance(snapshot.get("trackedFileBackups"), dict):
            names.update(snapshot["trackedFileBackups"])
    return names - {""}


def worktree(path: str) -> dict[str, Any]:
    """What Claude Code knows of the worktree that a resume goes back into. Empty if there is none."""
    latest = None
    for record in _records(path, WORKTREE_STATE):
        latest = record.get(WORKTREE_KEY)
    return latest if isinstance(latest, dict) else {}

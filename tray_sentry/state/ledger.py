"""What we changed of other people's files and settings, so that it can be taken back exactly."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

from tray_sentry import state
from tray_sentry.state import records
from tray_sentry.storage import files
from tray_sentry.storage.files import digest

HOOK, SHELL, TERMINAL, COMMAND = "hook", "shell", "terminal", "command"

Write = Callable[[bytes | None, bytes | None], None]


def editing() -> AbstractContextManager[dict[str, Any]]:
    return records.editing(state.own_files().ledger)


def entries(kind: str) -> dict[str, dict[str, Any]]:
    return dict(records.load(state.own_files().ledger).get(kind, {}))


def flag(name: str) -> bool:
    return bool(records.load(state.own_files().ledger).get(name))


def set_flag(name: str, value: bool) -> None:
    with editing() as record:
        record[name] = value


def backup_of(kind: str, name: str) -> Path:
    return Path(state.own_files().backups) / f"{kind}-{digest(ascii(name).encode())[:12]}"


def change_file(kind: str, path: Path, before: bytes | None, after: bytes, by_hand: str, **facts: Any) -> None:
    if before != after:
        files.refuse_read_only(path, by_hand)
    change(kind, str(path), before, after, partial(files.swap, path), **facts)


def take_back_file(kind: str, path: Path, piecemeal: Callable[[bytes], bytes], by_hand: str) -> None:
    def write(before: bytes | None, after: bytes | None) -> None:
        if after is None and before and path.is_symlink():  # We made the file, but the user has adopted it since.
            after = piecemeal(before)
        if before != after:
            files.refuse_read_only(path, by_hand)
        files.swap(path, before, after)

    take_back(kind, str(path), files.read_if_there(path), write, piecemeal)


def change(kind: str, name: str, before: bytes | None, after: bytes, write: Write, **facts: Any) -> None:
    """Makes a change, keeping what was there before our first. `facts` are for taking it back piecemeal."""
    if before == after:
        return
    with editing() as record:
        entry = record.setdefault(kind, {}).get(name)
        if entry is None:
            entry = record[kind][name] = {"existed": before is not None, "untouched": True}
            files.write(backup_of(kind, name), before or b"")
        elif entry["digest"] != digest(before):
            entry["untouched"] = False
        entry |= facts | {"digest": digest(after)}
    write(before, after)


def take_back(kind: str, name: str, current: bytes | None, write: Write, piecemeal: Callable[[bytes], bytes]) -> None:
    """Restores the backup if no one else has changed the file since, and otherwise only removes our part."""
    entry = entries(kind).get(name)
    backup = files.read_if_there(backup_of(kind, name))
    if entry and entry["untouched"] and entry["digest"] == digest(current) and backup is not None:
        # The backup may itself hold our part, from an installation whose ledger was lost.
        write(current, piecemeal(backup) if entry.get("had_ours") else backup if entry["existed"] else None)
    elif current is not None:
        write(current, piecemeal(current))
    if entry:
        with editing() as record:
            del record[kind][name]
        files.remove(backup_of(kind, name))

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

HOOK = "hook"
SHELL = "shell"
TERMINAL = "terminal"
COMMAND = "command"

Write = Callable[[bytes | None, bytes | None], None]
"""Changes something from its first argument to its second, where None is absent."""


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
    short_digest = digest(ascii(name).encode())[:12]
    return Path(state.own_files().backups) / f"{kind}-{short_digest}"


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
        of_this_kind = record.setdefault(kind, {})
        entry = of_this_kind.get(name)
        if entry is None:
            entry = {"existed": before is not None, "untouched": True}
            of_this_kind[name] = entry
            files.write(backup_of(kind, name), before or b"")
        elif entry["digest"] != digest(before):
            entry["untouched"] = False
        entry.update(facts)
        entry["digest"] = digest(after)
    write(before, after)


def _original(entry: dict[str, Any], backup: bytes, piecemeal: Callable[[bytes], bytes]) -> bytes | None:
    if entry.get("had_ours"):  # From an installation whose ledger was lost.
        return piecemeal(backup)
    if entry["existed"]:
        return backup
    return None


def take_back(kind: str, name: str, current: bytes | None, write: Write, piecemeal: Callable[[bytes], bytes]) -> None:
    """Restores the backup if no one else has changed the file since, and otherwise only removes our part."""
    entry = entries(kind).get(name)
    backup = files.read_if_there(backup_of(kind, name))
    if entry and entry["untouched"] and entry["digest"] == digest(current) and backup is not None:
        write(current, _original(entry, backup, piecemeal))
    elif current is not None:
        write(current, piecemeal(current))
    if entry:
        with editing() as record:
            del record[kind][name]
        files.remove(backup_of(kind, name))

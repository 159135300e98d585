"""Raising `cleanupPeriodDays` in Claude Code's settings, and taking that back."""

import json
import os
from pathlib import Path

from tray_sentry.claude import local_settings
from tray_sentry.core import claude_settings
from tray_sentry.core.claude_settings import KEPT_DAYS
from tray_sentry.core.layout import LOCAL_SETTINGS, Place
from tray_sentry.core.text import short_path
from tray_sentry.errors import Refused
from tray_sentry.state import ledger
from tray_sentry.storage import files, jsonedit

_IN_LEDGER = "history"
"""By path: the number of days that a file had before and has now, and whether it existed."""


def refuse_a_mistake(path: Path, data: bytes) -> None:
    if claude_settings.is_ignored(data):
        raise Refused(f"Claude Code ignores {short_path(str(path))}, because it has a mistake. Correct that first.")


def _text_of(path: Path, data: bytes | None) -> str:
    if data is None or not data.strip():
        return "{}\n"
    refuse_a_mistake(path, data)
    return data.decode("utf-8", "surrogateescape")


def _bytes_of(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _by_hand(days: int) -> str:
    return f'Set this in it yourself: "{KEPT_DAYS}": {days}'


def raise_to(path: Path, days: int) -> None:
    before = files.read_if_there(path)
    text = _text_of(path, before)
    earlier = jsonedit.get(text, [KEPT_DAYS])
    if earlier is not None and earlier >= days:
        return
    if path.is_symlink() and before is None:
        raise Refused(f"{short_path(str(path))} is a link that leads nowhere. Mend that first.")
    files.refuse_read_only(path, _by_hand(days))
    with ledger.editing() as record:
        entries = record.setdefault(_IN_LEDGER, {})
        entry = entries.get(str(path))
        is_our_number = entry is not None and entry["days"] == earlier
        if not is_our_number:
            entry = {"earlier": earlier, "existed": before is not None}
        entries[str(path)] = entry | {"days": days}
    files.swap(path, before, _bytes_of(jsonedit.put(text, [KEPT_DAYS], days)))


def folder_for_override(place: Place) -> str:
    """A repository's local settings hold all over it, and in its worktrees."""
    is_a_checkout = os.path.exists(os.path.join(place.memory_root, ".git"))
    if is_a_checkout and place.memory_root != place.layout.disk.user_dir:
        return place.memory_root
    return place.path


def override_in(folder: str, days: int) -> Path:
    """Returns the file that now overrides the project's setting."""
    path = Path(folder, LOCAL_SETTINGS)
    if cause := local_settings.why_it_is_shared(folder):
        raise Refused(f"{cause} {_by_hand(days)}")
    raise_to(path, days)
    _keep_out_of_git(folder)
    return path


def _keep_out_of_git(folder: str) -> None:
    if cause := local_settings.why_git_sees_it(folder):
        raise Refused(cause)
    exclude = local_settings.exclude_file_to_extend(folder)
    if exclude is None:
        return
    files.refuse_read_only(exclude, local_settings.EXCLUDE_BY_HAND)
    before = files.read_if_there(exclude)
    lines = (before or b"").splitlines()
    files.swap(exclude, before, b"\n".join([*lines, local_settings.EXCLUDED.encode(), b""]))


def raised_files() -> list[Path]:
    return [Path(name) for name in ledger.entries(_IN_LEDGER)]


def as_taken_back(path: Path, data: bytes | None) -> bytes | None:
    """The file without our number. One that the user has changed since stays."""
    entry = ledger.entries(_IN_LEDGER).get(str(path))
    if data is None or entry is None or claude_settings.days_kept(data) != entry["days"]:
        return data
    text = _text_of(path, data)
    if entry["earlier"] is not None:
        return _bytes_of(jsonedit.put(text, [KEPT_DAYS], entry["earlier"]))
    text = jsonedit.remove(text, [KEPT_DAYS])
    is_needed = entry["existed"] or path.is_symlink() or json.loads(_bytes_of(text))
    return _bytes_of(text) if is_needed else None


def without_limit(path: Path, data: bytes) -> bytes:
    return _bytes_of(jsonedit.remove(_text_of(path, data), [KEPT_DAYS]))


def take_back(path: Path, before: bytes | None, after: bytes | None) -> None:
    if before != after:
        files.refuse_read_only(path, f'Remove "{KEPT_DAYS}" from it yourself.')
        files.swap(path, before, after)
    with ledger.editing() as record:
        record.get(_IN_LEDGER, {}).pop(str(path), None)

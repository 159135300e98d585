"""Turning our hooks on and off in each profile's `settings.json`."""

import json
import os
import shlex
import time
from pathlib import Path
from typing import Any

from tray_sentry import state, system
from tray_sentry.claude.profile import all_layouts
from tray_sentry.core import flags, jsonc
from tray_sentry.core.flags import Flags
from tray_sentry.core.text import short_path
from tray_sentry.errors import Refused, for_each
from tray_sentry.hook import event as hook_event
from tray_sentry.integrations import hook_entries, launcher
from tray_sentry.integrations.hook_entries import Entry, Registered
from tray_sentry.state import ledger, prefs
from tray_sentry.storage import files, text_file
from tray_sentry.storage.text_file import TextFile

OLDER = "workdir_sentry.py"
DECLINED = "hook_declined"
TIMEOUT = 10
_PROGRAM_WORDS = 4
"""How many words of a hook's command the ledger keeps, to know it again."""
_REMOVE_BY_HAND = f"Remove the hooks that name {launcher.NAME} from it yourself."


def settings_files() -> list[Path]:
    """A WSL profile needs an installation of its own."""
    return [Path(layout.settings_file) for layout in all_layouts() if not layout.disk.mount]


def _decode(path: Path, data: bytes | None) -> TextFile:
    """A missing or blank file counts as an empty object."""
    if data is None or not data.strip():
        data = b"{}\n"
    try:
        settings = text_file.decode(data)
        if not isinstance(jsonc.Document(settings.text).root.value, dict):
            raise ValueError("it does not hold an object")
    except ValueError as error:
        raise Refused(f"{short_path(str(path))} cannot be understood, so it was left alone: {error}.") from None
    return settings


def _read_text(path: Path) -> str:
    return _decode(path, files.read_if_there(path)).text


def _is_ours(words: list[str], recorded: dict[str, Any]) -> bool:
    """Machines can share the file. Another one's hook has another user folder, or a Python that is not here."""
    if words[:_PROGRAM_WORDS] == recorded.get("program"):
        return True
    if not launcher.is_ours(words):
        return False
    if recorded and "program" not in recorded:  # Release 1.0 did not record it.
        return True
    return os.path.exists(os.path.expandvars(words[0]))


def _ours(path: Path, text: str) -> list[Registered]:
    recorded = ledger.entries(ledger.HOOK).get(str(path), {})
    return [hook for hook in hook_entries.find(text, launcher.NAME) if _is_ours(hook.words, recorded)]


def registered(path: Path) -> list[Registered]:
    return _ours(path, _read_text(path))


def older_in(path: Path) -> list[Registered]:
    return hook_entries.find(_read_text(path), OLDER)


def warnings_in(path: Path) -> list[Registered]:
    at_start = [hook for hook in registered(path) if hook.event == hook_event.SESSION_START]
    return [hook for hook in at_start if hook_event.CHECKPOINTS_ONLY not in hook.command]


def has_checkpoints(path: Path) -> bool:
    return any(found.event == hook_event.STOP for found in registered(path))


def is_warning_on() -> bool:
    return bool(warnings_in(settings_files()[0]))


def are_checkpoints_on() -> bool:
    return prefs.load().checkpoints and has_checkpoints(settings_files()[0])


def _command(event: str, *arguments: str) -> str:
    return system.current().hook_command(launcher.command(event, *arguments))


def _entry(event: str, *arguments: str) -> Entry:
    return {"type": "command", "command": _command(event, *arguments), "timeout": TIMEOUT}


def _wanted(*, warning: bool, checkpoints: bool) -> dict[str, Entry]:
    """By event. The checkpoints' hooks are registered only while those are on, so a prompt costs nothing otherwise."""
    wanted = {}
    if warning:
        wanted[hook_event.SESSION_START] = _entry(hook_event.SESSION_START)
    else:
        wanted[hook_event.SESSION_START] = _entry(hook_event.SESSION_START, hook_event.CHECKPOINTS_ONLY)
    if checkpoints:
        wanted[hook_event.PROMPT] = _entry(hook_event.PROMPT)
        wanted[hook_event.STOP] = _entry(hook_event.STOP)
        wanted[hook_event.SESSION_END] = _entry(hook_event.SESSION_END)
    return wanted


def _planned(path: Path, before: bytes | None, wanted: dict[str, Entry], replace_older: bool) -> bytes:
    """The file with each wanted hook once, and no other of ours. One that is already right stays where it is."""
    settings = _decode(path, before)
    missing = dict(wanted)
    stale = []
    for hook in _ours(path, settings.text):
        if missing.get(hook.event) == hook.entry and not hook.matcher:
            del missing[hook.event]
        else:
            stale.append(hook)
    text = hook_entries.remove(settings.text, stale)
    if replace_older:
        text = hook_entries.remove(text, hook_entries.find(text, OLDER))
    try:
        for event, entry in missing.items():
            text = hook_entries.add(text, event, entry)
    except ValueError as error:
        raise Refused(f"{short_path(str(path))} was left alone, because {error}.") from None
    return settings.holding(text)


def is_current(path: Path, replace_older: bool) -> bool:
    """Whether turning the warning on would change nothing that matters."""
    before = files.read_if_there(path)
    wanted = _wanted(warning=True, checkpoints=has_checkpoints(path))
    return _planned(path, before, wanted, replace_older) == before and launcher.is_current()


def _facts_for_removal(path: Path, replace_older: bool) -> dict[str, Any]:
    """What the ledger keeps beside its backup of the file."""
    facts: dict[str, Any] = {}
    if str(path) not in ledger.entries(ledger.HOOK):
        facts["had_ours"] = bool(registered(path))
    if replace_older and (older := older_in(path)):
        facts["replaced"] = [[hook.event, hook.entry, hook.matcher] for hook in older]
    facts["program"] = shlex.split(_command(hook_event.SESSION_START))[:_PROGRAM_WORDS]
    return facts


def _register(path: Path, *, warning: bool, checkpoints: bool, replace_older: bool = False) -> None:
    if not (warning or checkpoints):
        _remove_from(path)
        return
    launcher.write()
    before = files.read_if_there(path)
    facts = _facts_for_removal(path, replace_older)
    wanted = _wanted(warning=warning, checkpoints=checkpoints)
    after = _planned(path, before, wanted, replace_older)
    to_paste = json.dumps({event: [{"hooks": [entry]}] for event, entry in wanted.items()})
    by_hand = f'Add this to it yourself: "hooks": {to_paste}'
    ledger.change_file(ledger.HOOK, path, before, after, by_hand, **facts)
    if checkpoints and not prefs.load().checkpoints_since:
        prefs.update(checkpoints_since=time.time())


def _may_hold_ours(path: Path) -> bool:
    try:
        return bool(registered(path))
    except Refused:
        data = files.read_if_there(path) or b""
        return launcher.NAME in data.decode(json.detect_encoding(data), "replace")
    except OSError:
        return str(path) in ledger.entries(ledger.HOOK)


def installed_in() -> list[Path]:
    recorded = [Path(name) for name in ledger.entries(ledger.HOOK)]
    candidates = dict.fromkeys(settings_files() + recorded)
    return [path for path in candidates if _may_hold_ours(path)]


def _remove_from(path: Path) -> None:
    """Also gives back the older hook, if ours replaced it."""
    replaced = ledger.entries(ledger.HOOK).get(str(path), {}).get("replaced", [])

    def without_ours(data: bytes) -> bytes:
        try:
            settings = _decode(path, data)
        except Refused as refusal:
            raise Refused(f"{refusal} {_REMOVE_BY_HAND}") from None
        text = hook_entries.remove(settings.text, _ours(path, settings.text))
        if not hook_entries.find(text, OLDER):
            for event, entry, matcher in replaced:
                text = hook_entries.add(text, event, entry, matcher)
        return settings.holding(text)

    ledger.take_back_file(ledger.HOOK, path, without_ours, _REMOVE_BY_HAND)


def remove() -> None:
    for_each(installed_in(), _remove_from)


def restore_launcher() -> None:
    """After the state folder was deleted."""
    if not launcher.script_file().exists() and installed_in():
        launcher.write()


def switch_warning(on: bool, replace_older: bool = False) -> None:
    def switch(path: Path) -> None:
        _register(path, warning=on, checkpoints=has_checkpoints(path), replace_older=replace_older)

    ledger.set_flag(DECLINED, not on)
    paths = settings_files() if on else installed_in()
    for_each(paths, switch)


def add_warning(path: Path, replace_older: bool) -> None:
    ledger.set_flag(DECLINED, False)
    _register(path, warning=True, checkpoints=has_checkpoints(path), replace_older=replace_older)


def switch_checkpoints(on: bool) -> None:
    prefs.update(checkpoints=on, checkpoints_since=0.0)
    if not on:  # No hook will see these sessions end.
        Flags(state.own_files(), flags.AT_WORK).prune(older_than=-1)
    paths = settings_files() if on else installed_in()
    for_each(paths, lambda path: _register(path, warning=bool(warnings_in(path)), checkpoints=on))


def renew_checkpoints() -> None:
    """An earlier release registered no hook for a session's end."""
    if are_checkpoints_on() and not prefs.load().checkpoints_since and launcher.is_current():
        switch_checkpoints(True)


def follow_profiles(earlier: list[Path]) -> None:
    """A new profile gets the hooks that the main one has, and one that is no longer watched loses them."""
    current = settings_files()
    dropped = [path for path in earlier if path not in current]
    for_each(dropped, _remove_from)
    added = [path for path in current if path not in earlier]
    for_each(added, lambda path: _register(path, warning=is_warning_on(), checkpoints=are_checkpoints_on()))

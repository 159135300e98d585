"""Registering the hook in Claude Code's `settings.json`, leaving every other byte alone."""

import json
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tray_sentry import system
from tray_sentry.claude.profile import all_layouts
from tray_sentry.core import jsonc
from tray_sentry.core.text import short_path
from tray_sentry.errors import Refused, for_each
from tray_sentry.hook import event as hook_event
from tray_sentry.integrations import launcher
from tray_sentry.state import ledger, prefs
from tray_sentry.storage import files, jsonedit

OLDER = "workdir_sentry.py"
DECLINED = "hook_declined"
TIMEOUT = 10
_REMOVE_BY_HAND = f"Remove the hooks that name {launcher.NAME} from it yourself."


@dataclass(frozen=True)
class Registered:
    event: str
    group: int
    position: int
    entry: dict[str, Any]
    matcher: Any

    @property
    def words(self) -> list[str]:
        arguments = self.entry.get("args")
        try:
            words = shlex.split(str(self.entry.get("command")))
        except ValueError:
            return [""]
        return [*(words or [""]), *map(str, arguments if isinstance(arguments, list) else ())]


def settings_files() -> list[Path]:
    """A WSL profile needs an installation of its own."""
    return [Path(layout.settings_file) for layout in all_layouts() if not layout.disk.mount]


def _text_of(path: Path, data: bytes | None) -> tuple[str, str]:
    try:
        text, encoding = jsonc.decode(data if data and data.strip() else b"{}\n")
        if not isinstance(jsonc.Document(text).root.value, dict):
            raise ValueError("it does not hold an object")
    except ValueError as error:
        raise Refused(f"{short_path(str(path))} cannot be understood, so it was left alone: {error}.") from None
    return text, encoding


def _find(text: str, marker: str) -> Iterator[Registered]:
    events = jsonedit.get(text, ["hooks"])
    for event, groups in events.items() if isinstance(events, dict) else ():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            entries = group.get("hooks") if isinstance(group, dict) else None
            for position, entry in enumerate(entries if isinstance(entries, list) else ()):
                if isinstance(entry, dict) and marker in f"{entry.get('command')} {entry.get('args')}":
                    yield Registered(event, number, position, entry, group.get("matcher"))


def _ours(path: Path, text: str) -> list[Registered]:
    """Machines can share the file. Another one's hook has another user folder, or a Python that is not here."""
    written = ledger.entries(ledger.HOOK).get(str(path))

    def is_ours(words: list[str]) -> bool:
        if written and words[:4] == written.get("program"):
            return True
        is_unrecorded = bool(written and "program" not in written)  # Release 1.0 did not record it.
        return launcher.is_ours(words) and (is_unrecorded or os.path.exists(os.path.expandvars(words[0])))

    return [found for found in _find(text, launcher.NAME) if is_ours(found.words)]


def registered(path: Path) -> list[Registered]:
    return _ours(path, _text_of(path, files.read_if_there(path))[0])


def older_in(path: Path) -> list[Registered]:
    return list(_find(_text_of(path, files.read_if_there(path))[0], OLDER))


def warnings_in(path: Path) -> list[Registered]:
    ours = [found for found in registered(path) if found.event == hook_event.SESSION_START]
    return [found for found in ours if hook_event.CHECKPOINTS_ONLY not in str(found.entry.get("command"))]


def has_checkpoints(path: Path) -> bool:
    return any(found.event == hook_event.STOP for found in registered(path))


def is_warning_on() -> bool:
    return bool(warnings_in(settings_files()[0]))


def are_checkpoints_on() -> bool:
    return prefs.load().checkpoints and has_checkpoints(settings_files()[0])


def _without(text: str, unwanted: list[Registered]) -> str:
    """Also removes the lists and objects that this leaves empty."""
    for found in reversed(unwanted):
        group: list[str | int] = ["hooks", found.event, found.group]
        text = jsonedit.remove(text, [*group, "hooks", found.position])
        for emptied, holder in (([*group, "hooks"], group), (group[:2], group[:2]), (group[:1], group[:1])):
            if jsonedit.get(text, emptied):
                break
            text = jsonedit.remove(text, holder)
    return text


def _with(text: str, event: str, entry: dict[str, Any], matcher: Any = None) -> str:
    return jsonedit.append(text, ["hooks", event], {**({"matcher": matcher} if matcher else {}), "hooks": [entry]})


def _wanted(warning: bool, checkpoints: bool) -> dict[str, dict[str, Any]]:
    """The checkpoints' hooks are registered only while those are on, so that a prompt costs nothing otherwise."""
    arguments: dict[str, list[str]] = {hook_event.SESSION_START: [] if warning else [hook_event.CHECKPOINTS_ONLY]}
    if checkpoints:
        arguments |= {hook_event.PROMPT: [], hook_event.STOP: []}
    commands = {e: system.current().hook_command(launcher.command(e, *more)) for e, more in arguments.items()}
    return {event: {"type": "command", "command": command, "timeout": TIMEOUT} for event, command in commands.items()}


def _planned(path: Path, before: bytes | None, missing: dict[str, dict[str, Any]], replace_older: bool) -> bytes:
    text, encoding = _text_of(path, before)
    stale = []
    missing = dict(missing)
    for found in _ours(path, text):
        if missing.get(found.event) == found.entry and not found.matcher:
            del missing[found.event]
        else:
            stale.append(found)
    text = _without(text, stale)
    if replace_older:
        text = _without(text, list(_find(text, OLDER)))
    try:
        for event, entry in missing.items():
            text = _with(text, event, entry)
    except ValueError as error:
        raise Refused(f"{short_path(str(path))} was left alone, because {error}.") from None
    return text.encode(encoding)


def is_current(path: Path, replace_older: bool) -> bool:
    """Whether turning the warning on would change nothing."""
    before = files.read_if_there(path)
    after = _planned(path, before, _wanted(True, has_checkpoints(path)), replace_older)
    return after == before and launcher.is_current()


def _register(path: Path, warning: bool, checkpoints: bool, replace_older: bool = False) -> None:
    if not (warning or checkpoints):
        _remove_from(path)
        return
    launcher.write()
    before = files.read_if_there(path)
    facts: dict[str, Any] = {} if str(path) in ledger.entries(ledger.HOOK) else {"had_ours": bool(registered(path))}
    if replace_older and (older := older_in(path)):
        facts["replaced"] = [[found.event, found.entry, found.matcher] for found in older]
    wanted = _wanted(warning, checkpoints)
    after = _planned(path, before, wanted, replace_older)
    facts["program"] = shlex.split(system.current().hook_command(launcher.command(hook_event.SESSION_START)))[:4]
    to_paste = json.dumps({event: [{"hooks": [entry]}] for event, entry in wanted.items()})
    ledger.change_file(ledger.HOOK, path, before, after, f'Add this to it yourself: "hooks": {to_paste}', **facts)


def _may_hold_ours(path: Path) -> bool:
    try:
        return bool(registered(path))
    except Refused:
        return launcher.NAME.encode() in (files.read_if_there(path) or b"").replace(b"\0", b"")
    except OSError:
        return str(path) in ledger.entries(ledger.HOOK)


def installed_in() -> list[Path]:
    return list(filter(_may_hold_ours, dict.fromkeys([*settings_files(), *map(Path, ledger.entries(ledger.HOOK))])))


def _remove_from(path: Path) -> None:
    """Also gives back the older hook, if ours replaced it."""
    replaced = ledger.entries(ledger.HOOK).get(str(path), {}).get("replaced", [])

    def piecemeal(data: bytes) -> bytes:
        try:
            text, encoding = _text_of(path, data)
        except Refused as refusal:
            raise Refused(f"{refusal} {_REMOVE_BY_HAND}") from None
        text = _without(text, _ours(path, text))
        for event, entry, matcher in [] if any(_find(text, OLDER)) else replaced:
            text = _with(text, event, entry, matcher)
        return text.encode(encoding)

    ledger.take_back_file(ledger.HOOK, path, piecemeal, _REMOVE_BY_HAND)


def remove() -> None:
    for_each(installed_in(), _remove_from)


def restore_launcher() -> None:
    """After the state folder was deleted."""
    if not launcher.script_file().exists() and installed_in():
        launcher.write()


def switch_warning(on: bool, replace_older: bool = False) -> None:
    ledger.set_flag(DECLINED, not on)
    paths = settings_files() if on else installed_in()
    for_each(paths, lambda path: _register(path, on, has_checkpoints(path), replace_older))


def add_warning(path: Path, replace_older: bool) -> None:
    ledger.set_flag(DECLINED, False)
    _register(path, True, has_checkpoints(path), replace_older)


def switch_checkpoints(on: bool) -> None:
    prefs.update(checkpoints=on)
    for_each(settings_files() if on else installed_in(), lambda path: _register(path, bool(warnings_in(path)), on))


def follow_profiles(earlier: list[Path]) -> None:
    """A new profile gets the hooks that the main one has, and one that is no longer watched loses them."""
    current = settings_files()
    for_each([path for path in earlier if path not in current], _remove_from)
    added = [path for path in current if path not in earlier]
    for_each(added, lambda path: _register(path, is_warning_on(), are_checkpoints_on()))

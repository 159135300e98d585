"""Editing `workdir_homes.json`, keeping other machines' entries and unknown keys."""

import contextlib
import copy
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tray_sentry import state, system
from tray_sentry.core import config, jsonc
from tray_sentry.core.config import AUTO_HOMES, DIRS, NODES, PREFIXES, ConfigError
from tray_sentry.core.disk import Disk
from tray_sentry.core.layout import Layout
from tray_sentry.core.text import plain, quoted, short_path
from tray_sentry.errors import Refused
from tray_sentry.state import inbox, prefs
from tray_sentry.storage import files
from tray_sentry.storage.lock import Lock

FORMAT_KEY, FORMAT = "tray_sentry_format", 1


def _as_list(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list) else [value]


class Draft:
    """The config's content while it is being edited. Paths stay as their author wrote them."""

    def __init__(self, data: dict[str, Any], disk: Disk) -> None:
        self.data = copy.deepcopy(data)
        self.disk = disk
        nodes = self.machines()
        known = config.keys_for(config.machine_name(disk), nodes) or config.keys_for(prefs.load().machine, nodes)
        self.this_machine = known[0] if known else system.current().stable_name() or config.machine_name(disk)

    def machines(self) -> list[str]:
        nodes = self.data.get(NODES)
        automatic = [name for name in _as_list(self.data.get(AUTO_HOMES)) if isinstance(name, str)]
        listed = list(nodes) if isinstance(nodes, dict) else []
        return listed + [name for name in automatic if not config.keys_for(name, listed)]

    def has_auto_homes(self, machine: str) -> bool:
        value = self.data.get(AUTO_HOMES)
        return value is True or bool(config.keys_for(machine, (n for n in _as_list(value) if isinstance(n, str))))

    def set_auto_homes(self, machine: str, on: bool) -> None:
        """Always as a list, so that one machine's choice never changes another's."""
        if on == self.has_auto_homes(machine):
            return
        value = self.data.get(AUTO_HOMES)
        names = self.machines() if value is True else [name for name in _as_list(value) if isinstance(name, str)]
        self.data[AUTO_HOMES] = (
            [*names, machine] if on else [n for n in names if n not in config.keys_for(machine, names)]
        )
        if not self.data[AUTO_HOMES]:
            del self.data[AUTO_HOMES]

    def remove_machine(self, machine: str) -> None:
        self.set_homes(machine, [])
        if self.data.get(AUTO_HOMES) is not True:
            self.set_auto_homes(machine, False)

    def key_of(self, machine: str | None) -> str:
        """The key that a machine has, or would get. None is this machine."""
        return next(iter(config.keys_for(machine, self.machines())), machine) if machine else self.this_machine

    def homes(self, machine: str) -> list[Any]:
        return _as_list((self.data.get(NODES) or {}).get(machine))

    def set_homes(self, machine: str, homes: list[Any]) -> None:
        nodes = self.data[NODES] = self.data.get(NODES) or {}
        if homes:
            nodes[machine] = homes[0] if len(homes) == 1 else homes  # The older hook reads only a string.
        else:
            nodes.pop(machine, None)

    def allowed(self, key: str) -> list[Any]:
        return _as_list(self.data.get(key))

    def is_same(self, one: Any, other: Any) -> bool:
        try:
            first, second = (self.disk.flavour.key(config.expand(path, self.disk)) for path in (one, other))
        except config.PathProblem:
            return bool(one == other)
        return first == second

    def add_home(self, machine: str, folder: str, canonical: bool = False) -> None:
        homes = self.homes(machine)
        same = [home for home in homes if self.is_same(home, folder)]
        if canonical:
            self.set_homes(machine, [*(same[:1] or [folder]), *(home for home in homes if home not in same)])
        elif not same:
            self.set_homes(machine, [*homes, folder])

    def remove_home(self, machine: str, folder: str) -> None:
        kept = [home for home in self.homes(machine) if not self.is_same(home, folder)]
        if kept == self.homes(machine):
            raise Refused(f"{short_path(folder)} is not a home of {plain(machine)}.")
        self.set_homes(machine, kept)

    def rename(self, machine: str, name: str) -> None:
        if machine not in self.machines():
            raise Refused(f"No machine is called {plain(machine)}.")
        if self.has_auto_homes(machine) and self.data[AUTO_HOMES] is not True:
            self.set_auto_homes(machine, False)
            self.set_auto_homes(name, True)
        self.data[NODES] = {
            name if key == machine else key: value for key, value in (self.data.get(NODES) or {}).items()
        }
        if self.this_machine == machine:
            self.this_machine = name

    def allow(self, folder: str, subfolders: bool = False) -> None:
        key = PREFIXES if subfolders else DIRS
        if not any(self.is_same(entry, folder) for entry in self.allowed(key)):
            self.data[key] = [*self.allowed(key), folder]

    def disallow(self, folder: str) -> None:
        keys = [key for key in (DIRS, PREFIXES) if any(self.is_same(entry, folder) for entry in self.allowed(key))]
        if not keys:
            raise Refused(f"{short_path(folder)} is not among the allowed folders.")
        for key in keys:
            self.data[key] = [entry for entry in self.allowed(key) if not self.is_same(entry, folder)]

    def expanded_homes(self) -> list[tuple[Any, str]]:
        """This machine's usable homes, each as written and as meant."""
        found = []
        for home in self.homes(self.this_machine):
            try:
                found.append((home, config.expand(home, self.disk)))
            except config.PathProblem:
                continue
        return found

    def repoint(self, old: str, new: str) -> None:
        """Follows a folder that moved, in this machine's homes and in the allowed folders."""

        def followed(entries: list[Any], is_shared: bool) -> list[Any]:
            found = []
            for entry in entries:
                moved = ""
                with contextlib.suppress(config.PathProblem):
                    moved = self.disk.flavour.moved(config.expand(entry, self.disk), old, new)
                # On another machine, an allowed folder beneath `~` has not moved.
                is_kept = not moved or (is_shared and not self.disk.flavour.is_absolute(entry))
                found += [entry] if is_kept else []
                found += [moved] if moved and moved not in entries + found else []
            return found

        if (homes := followed(self.homes(self.this_machine), False)) != self.homes(self.this_machine):
            self.set_homes(self.this_machine, homes)
        for key in (DIRS, PREFIXES):
            if (allowed := followed(self.allowed(key), len(self.machines()) > 1)) != self.allowed(key):
                self.data[key] = allowed

    def take_back(self, before: "Draft", after: "Draft") -> None:
        """Reverses what a `repoint` changed from `before` to `after`, and nothing that was done since."""

        def restored(entries: list[Any], earlier: list[Any], later: list[Any]) -> list[Any]:
            added = [entry for entry in later if entry not in earlier]
            if added and not any(entry in entries for entry in added):
                return entries
            result = [entry for entry in entries if entry not in added]
            for position, entry in enumerate(earlier):
                if entry not in later and entry not in result:
                    result.insert(position, entry)
            return result

        machine = self.this_machine
        if (homes := restored(*(draft.homes(machine) for draft in (self, before, after)))) != self.homes(machine):
            self.set_homes(machine, homes)
        for key in (DIRS, PREFIXES):
            if (allowed := restored(*(draft.allowed(key) for draft in (self, before, after)))) != self.allowed(key):
                self.data[key] = allowed

    def merge(self, base: "Draft", edited: "Draft") -> None:
        """Takes over what changed from `base` to `edited`, keeping what was synced in since `base`."""
        for machine in dict.fromkeys(base.machines() + edited.machines()):
            before = base.homes(machine)
            mine = edited.homes(machine)
            theirs = self.homes(machine)
            if mine != before:
                if theirs not in (before, mine):
                    raise Refused(f"The homes of {plain(machine)} were changed elsewhere too, so nothing was saved.")
                self.set_homes(machine, mine)
            if base.has_auto_homes(machine) != edited.has_auto_homes(machine):
                self.set_auto_homes(machine, edited.has_auto_homes(machine))
        for key in (DIRS, PREFIXES):
            before = base.allowed(key)
            mine = edited.allowed(key)
            if mine != before:
                kept = [entry for entry in self.allowed(key) if entry in mine or entry not in before]
                self.data[key] = kept + [entry for entry in mine if entry not in before and entry not in kept]
        self.this_machine = edited.this_machine


@dataclass
class Edit:
    """A change that is worked out but not yet made."""

    path: Path
    before: bytes | None
    after: bytes | None
    drops_comments: bool
    """Also true for the other liberties that only we can read, such as single backslashes."""
    machine: str


def _doubled_key(node: jsonc.Node) -> jsonc.Node | None:
    seen: dict[str, Any] = {}
    for child in node.children:
        if isinstance(node.value, dict) and seen.setdefault(child.key, child.value) != child.value:
            return child
        if nested := _doubled_key(child):
            return nested
    return None


def _as_code_point(escape: re.Match[str]) -> str:
    """In a Windows path, a newline written as \\n would read as a backslash and an n."""
    return {"b": r"\u0008", "t": r"\u0009", "n": r"\u000a", "f": r"\u000c", "r": r"\u000d"}.get(escape[1], escape[0])


def _is_plain_json(data: bytes, value: Any) -> bool:
    try:
        return bool(json.loads(data) == value)
    except ValueError:
        return False


class ConfigFile:
    def __init__(self, layout: Layout) -> None:
        self._disk = layout.disk
        self.path = config.locate(layout.root, layout.disk)

    def draft(self) -> Draft:
        return self._draft_of(config.read(self.path))

    def _draft_of(self, data: bytes | None) -> Draft:
        if data is None:
            return Draft({}, self._disk)
        document = config.parse(self.path, data)[0]
        if doubled := _doubled_key(document.root):
            line = document.line_of(doubled.key_start)
            raise ConfigError(self.path, f"line {line}: {quoted(doubled.key)} appears twice; keep one of them")
        if not isinstance(document.root.value.get(NODES), dict):
            config.interpret(self.path, data, self._disk)  # Raises if "nodes" is misspelt or of the wrong kind.
        return Draft(document.root.value, self._disk)

    def plan(self, change: Callable[[Draft], object]) -> Edit:
        before = config.read(self.path)
        draft = self._draft_of(before)
        original = copy.deepcopy(draft.data)
        change(draft)
        machine = draft.this_machine if draft.this_machine in draft.machines() else ""
        if draft.data == original:
            return Edit(Path(self.path), before, before, False, machine)
        if original.get(FORMAT_KEY, FORMAT) != FORMAT:
            raise ConfigError(self.path, "a newer tray-sentry wrote it; upgrade before changing it here")
        # Escapes are read right under any encoding, so keep to them unless the file's author did not.
        after = self._encode(draft.data, ascii_only=(before or b"").isascii())
        return Edit(Path(self.path), before, after, bool(before and not _is_plain_json(before, original)), machine)

    def _encode(self, data: dict[str, Any], ascii_only: bool) -> bytes:
        """Only what reads back the same is ever written."""
        text = json.dumps(data, indent=2, ensure_ascii=ascii_only) + "\n"
        for spelling in (text, re.sub(r"\\(.)", _as_code_point, text)):
            encoded = spelling.encode("utf-8", "backslashreplace")
            with contextlib.suppress(ConfigError):
                if len(encoded) <= config.MAX_BYTES and config.parse(self.path, encoded)[0].root.value == data:
                    return encoded
        raise ConfigError(self.path, "it would be too large, or holds a number that cannot be saved; nothing changed")

    def edit(self, change: Callable[[Draft], object]) -> str:
        """Applies `change` to the file as it is now. Returns what the user should be told, if anything."""
        with Lock(state.own_files().config_lock, wait=5):
            edit = self.plan(change)
            if edit.after and edit.after != edit.before:
                files.refuse_read_only(edit.path, f"Make it hold: {json.dumps(json.loads(edit.after))}")
            backup = files.back_up(edit.path, edit.before) if edit.before and edit.drops_comments else None
            files.swap(edit.path, edit.before, edit.after)
        if (
            edit.machine
            and not self._disk.mount
            and not config.keys_for(config.machine_name(self._disk), [edit.machine])
        ):
            prefs.update(machine=edit.machine)  # The host name does not lead to this entry, so only this will.
        inbox.DAEMON.send(inbox.REFRESH)
        return (
            f"The config is now plain JSON, without comments. A backup is at {short_path(str(backup))}."
            if backup
            else ""
        )

"""Reading `workdir_homes.json` into a draft, and saving the draft safely."""

import contextlib
import copy
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tray_sentry import state
from tray_sentry.core import config, jsonc
from tray_sentry.core.config import NODES, ConfigError
from tray_sentry.core.layout import Layout
from tray_sentry.core.text import quoted, short_path
from tray_sentry.state import inbox, prefs
from tray_sentry.state.config_draft import Draft
from tray_sentry.storage import files
from tray_sentry.storage.lock import Lock

FORMAT_KEY = "tray_sentry_format"
FORMAT = 1
_CODE_POINTS = {"b": r"\u0008", "t": r"\u0009", "n": r"\u000a", "f": r"\u000c", "r": r"\u000d"}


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
    """The first key that comes again with another value."""
    first_values: dict[str, Any] = {}
    for child in node.children:
        if isinstance(node.value, dict):
            first_value = first_values.setdefault(child.key, child.value)
            if first_value != child.value:
                return child
        if nested := _doubled_key(child):
            return nested
    return None


def _as_code_point(escape: re.Match[str]) -> str:
    """In a Windows path, a newline written as \\n would read as a backslash and an n."""
    return _CODE_POINTS.get(escape[1], escape[0])


def _is_plain_json(data: bytes, value: Any) -> bool:
    try:
        return bool(json.loads(data) == value)
    except ValueError:
        return False


class ConfigFile:
    def __init__(self, layout: Layout) -> None:
        self._disk = layout.disk
        self._root = layout.root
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
            return Edit(Path(self.path), before=before, after=before, drops_comments=False, machine=machine)
        if original.get(FORMAT_KEY, FORMAT) != FORMAT:
            raise ConfigError(self.path, "a newer tray-sentry wrote it; upgrade before changing it here")
        # Escapes are read right under any encoding, so keep to them unless the file's author did not.
        after = self._encode(draft.data, ascii_only=(before or b"").isascii())
        drops_comments = bool(before and not _is_plain_json(before, original))
        return Edit(Path(self.path), before=before, after=after, drops_comments=drops_comments, machine=machine)

    def _encode(self, data: dict[str, Any], ascii_only: bool) -> bytes:
        """Only what reads back the same is ever written."""
        text = json.dumps(data, indent=2, ensure_ascii=ascii_only) + "\n"
        for spelling in (text, re.sub(r"\\(.)", _as_code_point, text)):
            encoded = spelling.encode("utf-8", "backslashreplace")
            if self._reads_back_as(encoded, data):
                return encoded
        raise ConfigError(self.path, "it would be too large, or holds a number that cannot be saved; nothing changed")

    def _reads_back_as(self, encoded: bytes, data: dict[str, Any]) -> bool:
        if len(encoded) > config.MAX_BYTES:
            return False
        try:
            document = config.parse(self.path, encoded)[0]
        except ConfigError:
            return False
        return bool(document.root.value == data)

    def edit(self, change: Callable[[Draft], object]) -> str:
        """Applies `change` to the file as it is now. Returns what the user should be told, if anything."""
        with Lock(state.own_files().config_lock, wait=5):
            edit = self.plan(change)
            backup = _save(edit)
            if edit.after != edit.before:  # So that homes which were removed here do not count as lost.
                self._keep_as_last_good(edit)
        self._remember_machine(edit.machine)
        inbox.DAEMON.send(inbox.REFRESH)
        if backup:
            return f"The config is now plain JSON, without comments. A backup is at {short_path(str(backup))}."
        return ""

    def _keep_as_last_good(self, edit: Edit) -> None:
        """Homes that were lost before this edit still count as lost."""
        with contextlib.suppress(ConfigError, OSError):
            before = config.interpret(self.path, edit.before, self._disk, edit.machine)
            after = config.interpret(self.path, edit.after, self._disk, edit.machine)
            if before.is_guarded or after.is_guarded:
                files.write(Path(state.own_files().last_good_config(self._root)), edit.after or b"")

    def _remember_machine(self, machine: str) -> None:
        """Where the host name does not lead to this machine's entry, only the preferences can."""
        if not machine or self._disk.mount:
            return
        if not config.keys_for(config.machine_name(self._disk), [machine]):
            prefs.update(machine=machine)


def _save(edit: Edit) -> Path | None:
    """Returns the backup, if one was needed."""
    if edit.after and edit.after != edit.before:
        one_line = json.dumps(json.loads(edit.after))
        files.refuse_read_only(edit.path, f"Make it hold: {one_line}")
    backup = None
    if edit.before and edit.drops_comments:
        backup = files.back_up(edit.path, edit.before)
    files.swap(edit.path, edit.before, edit.after)
    return backup

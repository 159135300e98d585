"""Finding, adding and removing hooks in the text of a `settings.json`, leaving every other byte alone."""

import shlex
from dataclasses import dataclass
from typing import Any

from tray_sentry.storage import jsonedit

Entry = dict[str, Any]
"""One hook, as Claude Code's settings hold it."""


@dataclass(frozen=True)
class Registered:
    event: str
    group: int
    position: int
    entry: Entry
    matcher: Any

    @property
    def command(self) -> str:
        return str(self.entry.get("command"))

    @property
    def words(self) -> list[str]:
        """The program and its arguments. The program is "" if the command names none."""
        try:
            words = shlex.split(self.command) or [""]
        except ValueError:
            return [""]
        return words + [str(argument) for argument in _as_list(self.entry.get("args"))]


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _in_group(event: str, number: int, group: object) -> list[Registered]:
    if not isinstance(group, dict):
        return []
    return [
        Registered(event=event, group=number, position=position, entry=entry, matcher=group.get("matcher", ""))
        for position, entry in enumerate(_as_list(group.get("hooks")))
        if isinstance(entry, dict)
    ]


def find(text: str, marker: str) -> list[Registered]:
    """The hooks that have `marker` in their command or arguments, in the order of the file."""
    events = jsonedit.get(text, ["hooks"])
    if not isinstance(events, dict):
        return []
    hooks = []
    for event, groups in events.items():
        for number, group in enumerate(_as_list(groups)):
            hooks += _in_group(event, number, group)
    return [hook for hook in hooks if marker in f"{hook.command} {hook.entry.get('args')}"]


def add(text: str, event: str, entry: Entry, matcher: Any = None) -> str:
    group = {}
    if matcher:
        group["matcher"] = matcher
    group["hooks"] = [entry]
    return jsonedit.append(text, ["hooks", event], group)


def remove(text: str, unwanted: list[Registered]) -> str:
    """Also removes the lists and objects that this leaves empty."""
    for hook in reversed(unwanted):  # From the end, so that the positions of the others stay true.
        text = _remove_one(text, hook)
    return text


def _remove_one(text: str, hook: Registered) -> str:
    event: jsonedit.Route = ["hooks", hook.event]
    group = [*event, hook.group]
    text = jsonedit.remove(text, [*group, "hooks", hook.position])
    if not jsonedit.get(text, [*group, "hooks"]):
        text = jsonedit.remove(text, group)
    if not jsonedit.get(text, event):
        text = jsonedit.remove(text, event)
    if not jsonedit.get(text, ["hooks"]):
        text = jsonedit.remove(text, ["hooks"])
    return text

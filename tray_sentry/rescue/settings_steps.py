"""The steps that change a settings file of Claude Code. It can hold secrets, so a journal has only our own keys."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tray_sentry.core.claude_settings import MEMORY_SETTING
from tray_sentry.core.config import ConfigError
from tray_sentry.rescue.file_moves import exists
from tray_sentry.rescue.steps import Step
from tray_sentry.storage import files, jsonedit

EMPTY_SETTINGS = "{}\n"
CONTAINERS = (["permissions", "allow"], ["permissions", "deny"], ["permissions"], ["env"])
"""Those that an edit may make or empty, the innermost first."""


def text_of_settings(data: bytes | None) -> str:
    if data and data.strip():
        return data.decode("utf-8", "surrogateescape")
    return EMPTY_SETTINGS


def _change(path: str, edit: Callable[[str], str], may_delete: bool) -> None:
    before = files.read_if_there(Path(path))
    try:
        after = edit(text_of_settings(before))
    except ValueError as problem:
        raise ConfigError(path, problem) from None
    if after == EMPTY_SETTINGS and may_delete:
        files.swap(Path(path), before, None)
    else:
        files.swap(Path(path), before, after.encode("utf-8", "surrogateescape"))


@dataclass
class SetMemory(Step):
    memory_dir: str
    earlier: str
    """The key's earlier value, as JSON."""
    existed: bool

    def apply(self) -> None:
        _change(self.path, lambda text: jsonedit.put(text, [MEMORY_SETTING], self.memory_dir), may_delete=False)

    def revert(self) -> None:
        if exists(self.path):
            _change(self.path, self._restored, may_delete=not self.existed)

    def _restored(self, text: str) -> str:
        if jsonedit.get(text, [MEMORY_SETTING]) != self.memory_dir:
            return text
        return _with_value(text, [MEMORY_SETTING], json.loads(self.earlier))


class Value(NamedTuple):
    """None stands for a key that is not there."""

    route: list[str]
    before: str | None
    after: str | None


class Rule(NamedTuple):
    route: list[str]
    """Of its list."""
    text: str


def _with_value(text: str, route: list[str], value: str | None) -> str:
    if value is None:
        return jsonedit.remove(text, route)
    return jsonedit.put(text, route, value)


def _with_rules(text: str, adding: list[Rule], removing: list[Rule]) -> str:
    for rule in adding:
        if rule.text not in (jsonedit.get(text, rule.route) or []):
            text = jsonedit.append(text, rule.route, rule.text)
    for rule in removing:
        present = jsonedit.get(text, rule.route) or []
        if rule.text in present:
            text = jsonedit.remove(text, [*rule.route, present.index(rule.text)])
    return text


@dataclass
class EditSettings(Step):
    """Undo leaves a value that someone has changed since."""

    values: list[Value]
    added_rules: list[Rule]
    removed_rules: list[Rule]
    empty_containers: list[list[str]]
    """Those that were there and empty before, and so are not ours to remove."""
    existed: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        self.values = [Value(*stored) for stored in self.values]  # A journal has them as lists.
        self.added_rules = [Rule(*stored) for stored in self.added_rules]
        self.removed_rules = [Rule(*stored) for stored in self.removed_rules]

    @property
    def memory_dir(self) -> str | None:
        """The memory folder that it newly sets."""
        return next((value.after for value in self.values if value.route == [MEMORY_SETTING]), None)

    def apply(self) -> None:
        _change(self.path, self._edited, may_delete=False)

    def revert(self) -> None:
        if exists(self.path):
            _change(self.path, self._restored, may_delete=not self.existed)

    def _edited(self, text: str) -> str:
        for value in self.values:
            text = _with_value(text, value.route, value.after)
        return self._tidied(_with_rules(text, adding=self.added_rules, removing=self.removed_rules))

    def _restored(self, text: str) -> str:
        for value in self.values:
            if jsonedit.get(text, value.route) == value.after:
                text = _with_value(text, value.route, value.before)
        return self._tidied(_with_rules(text, adding=self.removed_rules, removing=self.added_rules))

    def _tidied(self, text: str) -> str:
        for route in CONTAINERS:
            if route not in self.empty_containers and jsonedit.get(text, route) in ([], {}):
                text = jsonedit.remove(text, route)
        return text

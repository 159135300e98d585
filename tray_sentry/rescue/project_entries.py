"""Carrying a project's entry in `.claude.json` to its new path.

An entry can hold secrets, so the journal names only where in it a value stands. If the new path has an entry already,
that one gets what it lacks, and the old one stays, since undo has nowhere else to take the rest from.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tray_sentry.claude.client_files import client_lock
from tray_sentry.core.config import ConfigError
from tray_sentry.rescue import json_spans
from tray_sentry.rescue.folder_move import FolderMove
from tray_sentry.rescue.json_spans import Edit, Member, Route
from tray_sentry.rescue.steps import Step
from tray_sentry.storage import files, jsonedit

PROJECTS = "projects"
REPOSITORIES = "githubRepoPaths"
_ABSENT = ""
_LIST_OF_LENGTH = "#"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _strings(value: Any, route: Route) -> Iterator[tuple[Route, str]]:
    """Every string in `value`, with the way to it."""
    if isinstance(value, str):
        yield route, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _strings(inner, [*route, key])
    elif isinstance(value, list):
        for position, inner in enumerate(value):
            yield from _strings(inner, [*route, position])


def _gaps(old: dict[str, Any], new: dict[str, Any], route: Route) -> Iterator[tuple[Route, str]]:
    """Where `new` lacks something of `old`, with what it has there: nothing, an empty value, or a list's length."""
    for key, value in old.items():
        if not value or new.get(key) == value:
            continue
        if key not in new:
            yield [*route, key], _ABSENT
        elif not new[key]:
            yield [*route, key], json.dumps(new[key])
        elif isinstance(value, list) and isinstance(new[key], list):
            yield [*route, key], f"{_LIST_OF_LENGTH}{len(new[key])}"
        elif isinstance(value, dict) and isinstance(new[key], dict) and not route:  # Two servers are never mixed.
            yield from _gaps(value, new[key], [key])


def _at(value: Any, route: Route) -> Any:
    try:
        for key in route:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def _text_of(data: bytes | None) -> str:
    return (data or b"{}").decode("utf-8", "surrogateescape")


def _parsed(path: str, text: str) -> Any:
    try:
        return json.loads(text.lstrip("\ufeff"))
    except ValueError as problem:
        raise ConfigError(path, f"it is not valid JSON, so it was left alone: {problem}") from None


def _from_and_to(old: str, new: str, forward: bool) -> tuple[str, str]:
    if forward:
        return old, new
    return new, old


@dataclass
class ProjectEntries(Step):
    old: str
    new: str
    renamed: dict[str, str]
    inner_paths: list[tuple[str, Route]]
    """In a renamed entry, by its old key: the values that are paths in the project, such as a server's program."""
    filled: list[tuple[str, str, Route, str]]
    """The old key, the new key, and one of the new entry's `_gaps`."""
    checkouts: list[tuple[str, str, str]]
    """In REPOSITORIES: a repository, and a path of its with what that becomes."""

    @classmethod
    def plan(cls, path: str, move: FolderMove) -> "ProjectEntries | None":
        step = cls(path, move.old, move.new, renamed={}, inner_paths=[], filled=[], checkouts=[])
        record = _parsed(path, _text_of(files.read_if_there(Path(path))))
        projects = _at(record, [PROJECTS])
        if isinstance(projects, dict):
            step._plan_entries(projects, move)
        repositories = _at(record, [REPOSITORIES])
        if isinstance(repositories, dict):
            step._plan_checkouts(repositories, move)
        if step.renamed or step.filled or step.checkouts:
            return step
        return None

    def _plan_entries(self, projects: dict[str, Any], move: FolderMove) -> None:
        for key, entry in projects.items():
            target = move.spelt(key)
            if not target or target in self.renamed.values():
                continue
            if target not in projects:
                self.renamed[key] = target
                for route, text in _strings(entry, []):
                    if move.inside(text) != text:
                        self.inner_paths.append((key, route))
            elif isinstance(entry, dict) and isinstance(projects[target], dict):
                for route, earlier in _gaps(entry, projects[target], []):
                    self.filled.append((key, target, route, earlier))

    def _plan_checkouts(self, repositories: dict[str, Any], move: FolderMove) -> None:
        for repository, paths in repositories.items():
            for route, path in _strings(paths, []):
                target = move.spelt(path)
                if target and len(route) == 1 and target not in paths:
                    self.checkouts.append((repository, path, target))

    def apply(self) -> None:
        self._change(forward=True)

    def revert(self) -> None:
        self._change(forward=False)

    def _change(self, forward: bool) -> None:
        with client_lock(self.path):
            before = files.read_if_there(Path(self.path))
            if before is None:
                return
            text = _text_of(before)
            _parsed(self.path, text)
            sections = json_spans.top_members(text)
            projects = json_spans.members_of(text, sections.get(PROJECTS))
            repositories = json_spans.members_of(text, sections.get(REPOSITORIES))
            edits = [
                *self._renames(text, projects, forward),
                *self._fills(text, projects, forward),
                *self._checkouts(text, repositories, forward),
            ]
            after = json_spans.edited(text, edits)
            files.swap(Path(self.path), before, after.encode("utf-8", "surrogateescape"))

    def _renames(self, text: str, projects: dict[str | int, Member], forward: bool) -> Iterator[Edit]:
        for old, new in self.renamed.items():
            key, target = _from_and_to(old, new, forward)
            if key not in projects or target in projects:
                continue
            entry = projects[key]
            yield Edit(entry.key_start, entry.key_end, _literal(target))
            routes = [route for owner, route in self.inner_paths if owner == old]
            yield from self._inner_paths(text, entry, routes, forward)

    def _inner_paths(self, text: str, entry: Member, routes: list[Route], forward: bool) -> Iterator[Edit]:
        start, goal = _from_and_to(self.old, self.new, forward)
        for route in routes:
            inner = json_spans.find(text, entry, route)
            if inner and isinstance(inner.value, str) and inner.value.startswith(start):
                yield Edit(inner.start, inner.end, _literal(goal + inner.value.removeprefix(start)))

    def _fills(self, text: str, projects: dict[str | int, Member], forward: bool) -> Iterator[Edit]:
        for key in dict.fromkeys(new for _, new, _, _ in self.filled):
            if key in projects:
                entry = projects[key]
                filled = self._filled_entry(json_spans.cut_out(text, entry), key, projects, forward)
                yield json_spans.put_back(text, entry, filled)

    def _filled_entry(self, entry: str, key: str, projects: dict[str | int, Member], forward: bool) -> str:
        """The text of the entry at `key` with its gaps filled, or opened again."""
        move = FolderMove(self.old, self.new)
        fills = [(old, route, earlier) for old, new, route, earlier in self.filled if new == key]
        if not forward:
            fills.reverse()
        for old, route, earlier in fills:
            old_entry = projects[old].value if old in projects else None
            carried = _followed(_at(old_entry, route), move)
            current = _at(projects[key].value, route)
            if forward:
                entry = _fill(entry, route, carried, current, earlier)
            else:
                entry = _take_back(entry, route, carried, current, earlier)
        return entry

    def _checkouts(self, text: str, repositories: dict[str | int, Member], forward: bool) -> Iterator[Edit]:
        for repository, old, new in self.checkouts:
            start, goal = _from_and_to(old, new, forward)
            paths = json_spans.members_of(text, repositories.get(repository)).values()
            if any(path.value == goal for path in paths):
                continue
            for path in paths:
                if path.value == start:
                    yield Edit(path.start, path.end, _literal(goal))


def _followed(value: Any, move: FolderMove) -> Any:
    """`value` with the paths in it following the move."""
    if isinstance(value, dict):
        return {key: _followed(inner, move) for key, inner in value.items()}
    if isinstance(value, list):
        return [_followed(inner, move) for inner in value]
    if isinstance(value, str):
        return move.inside(value)
    return value


def _fill(entry: str, route: Route, carried: Any, current: Any, earlier: str) -> str:
    if earlier.startswith(_LIST_OF_LENGTH):
        for item in carried or []:
            if item not in (current or []):
                entry = jsonedit.append(entry, route, item)
        return entry
    if carried and not current:
        return jsonedit.put(entry, route, carried)
    return entry


def _take_back(entry: str, route: Route, carried: Any, current: Any, earlier: str) -> str:
    """What Claude Code has changed since stays."""
    if earlier.startswith(_LIST_OF_LENGTH):
        earlier_length = int(earlier.removeprefix(_LIST_OF_LENGTH))
        for position in reversed(range(earlier_length, len(current or []))):
            if current[position] in (carried or []):
                entry = jsonedit.remove(entry, [*route, position])
        return entry
    if current != carried:
        return entry
    if earlier == _ABSENT:
        return jsonedit.remove(entry, route)
    return jsonedit.put(entry, route, json.loads(earlier))

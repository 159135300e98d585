"""Carrying a project's entry in `.claude.json` to its new path.

An entry can hold secrets, so the journal names only where in it a value stands. If the new path has an entry already,
that one gets what it lacks, and the old one stays, since undo has nowhere else to take the rest from.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tray_sentry.claude.client_files import client_lock
from tray_sentry.core.config import ConfigError
from tray_sentry.core.jsonc import Document
from tray_sentry.rescue.folder_move import FolderMove
from tray_sentry.rescue.steps import Step
from tray_sentry.storage import files, jsonedit

PROJECTS, REPOSITORIES = "projects", "githubRepoPaths"
Route = list[Any]
Edit = tuple[int, int, str]


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _strings(value: Any, route: Route) -> Iterator[tuple[Route, str]]:
    if isinstance(value, str):
        yield route, value
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(inner, [*route, key])


def _gaps(old: dict[str, Any], new: dict[str, Any], route: Route) -> Iterator[tuple[Route, str]]:
    """Where `new` lacks something of `old`, with what it has there: "", an empty value, or # and a list's length."""
    for key, value in old.items():
        if not value or new.get(key) == value:
            continue
        if not new.get(key):
            yield [*route, key], json.dumps(new[key]) if key in new else ""
        elif isinstance(value, list) and isinstance(new[key], list):
            yield [*route, key], f"#{len(new[key])}"
        elif isinstance(value, dict) and isinstance(new[key], dict) and not route:  # Two servers are never mixed.
            yield from _gaps(value, new[key], [key])


def _at(value: Any, route: Route) -> Any:
    try:
        for key in route:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def _read(path: str) -> tuple[bytes | None, str, Any]:
    data = files.read_if_there(Path(path))
    text = (data or b"{}").decode("utf-8", "surrogateescape")
    try:
        return data, text, json.loads(text.lstrip("\ufeff"))
    except ValueError as problem:
        raise ConfigError(path, f"it is not valid JSON, so it was left alone: {problem}") from None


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
        step = cls(path, move.old, move.new, {}, [], [], [])
        record = _read(path)[2]
        projects, repositories = _at(record, [PROJECTS]), _at(record, [REPOSITORIES])
        for key, entry in projects.items() if isinstance(projects, dict) else ():
            target = move.spelt(key)
            if not target or target in step.renamed.values():
                continue
            if target not in projects:
                step.renamed[key] = target
                step.inner_paths += [(key, route) for route, text in _strings(entry, []) if move.inside(text) != text]
            elif isinstance(entry, dict) and isinstance(projects[target], dict):
                step.filled += [(key, target, *gap) for gap in _gaps(entry, projects[target], [])]
        for route, text in _strings(repositories if isinstance(repositories, dict) else {}, []):
            if (target := move.spelt(text)) and len(route) == 2 and target not in repositories[route[0]]:
                step.checkouts.append((route[0], text, target))
        return step if step.renamed or step.filled or step.checkouts else None

    def apply(self) -> None:
        self._change(forward=True)

    def revert(self) -> None:
        self._change(forward=False)

    def _change(self, forward: bool) -> None:
        with client_lock(self.path):
            before, text, _ = _read(self.path)
            document = Document(text)
            edits = [*self._renames(document, forward), *self._fills(document, forward)]
            for start, end, replacement in sorted([*edits, *self._checkouts(document, forward)], reverse=True):
                text = text[:start] + replacement + text[end:]
            if before is not None:
                files.swap(Path(self.path), before, text.encode("utf-8", "surrogateescape"))

    def _renames(self, document: Document, forward: bool) -> Iterator[Edit]:
        start, goal = (self.old, self.new) if forward else (self.new, self.old)
        for old, new in self.renamed.items():
            key, target = (old, new) if forward else (new, old)
            node = jsonedit.find(document, [PROJECTS, key])
            if node is None or jsonedit.find(document, [PROJECTS, target]):
                continue
            yield node.key_start, document.text.rindex('"', node.key_start, node.start) + 1, _literal(target)
            for route in (route for owner, route in self.inner_paths if owner == old):
                if isinstance(value := _at(node.value, route), str) and value.startswith(start):
                    inner = jsonedit.find(document, [PROJECTS, key, *route])
                    assert inner is not None
                    yield inner.start, inner.end, _literal(goal + value[len(start) :])

    def _fills(self, document: Document, forward: bool) -> Iterator[Edit]:
        follow = FolderMove(self.old, self.new).inside
        for new in dict.fromkeys(fill[1] for fill in self.filled):
            if (node := jsonedit.find(document, [PROJECTS, new])) is None:
                continue
            text = document.text[node.start : node.end]
            fills = [fill for fill in self.filled if fill[1] == new]
            for old, _, route, earlier in fills if forward else reversed(fills):
                value = _followed(_at(document.root.value, [PROJECTS, old, *route]), follow)
                current = _at(node.value, route)
                if earlier[:1] == "#":
                    text = _joined(text, route, value or [], current or [], int(earlier[1:]), forward)
                elif forward and value and not current:
                    text = jsonedit.put(text, route, value)
                elif not forward and current == value:  # What Claude Code has changed since stays.
                    text = jsonedit.put(text, route, json.loads(earlier)) if earlier else jsonedit.remove(text, route)
            yield node.start, node.end, text

    def _checkouts(self, document: Document, forward: bool) -> Iterator[Edit]:
        for repository, old, new in self.checkouts:
            start, goal = (old, new) if forward else (new, old)
            node = jsonedit.find(document, [REPOSITORIES, repository])
            for child in node.children if node and goal not in node.value else ():
                if child.value == start:
                    yield child.start, child.end, _literal(goal)


def _followed(value: Any, follow: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _followed(inner, follow) for key, inner in value.items()}
    if isinstance(value, list):
        return [_followed(inner, follow) for inner in value]
    return follow(value) if isinstance(value, str) else value


def _joined(text: str, route: Route, carried: list[Any], current: list[Any], length: int, forward: bool) -> str:
    """A list with the carried items added, or taken out again from beyond its earlier `length`."""
    for item in carried if forward else ():
        text = text if item in current else jsonedit.append(text, route, item)
    for position in () if forward else reversed(range(length, len(current))):
        text = jsonedit.remove(text, [*route, position]) if current[position] in carried else text
    return text

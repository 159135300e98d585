"""The file of a `claude --bg` job, from which `claude attach` takes the folder to reopen its session in."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tray_sentry.core.quickjson import load_strict_object, text_of
from tray_sentry.rescue import json_spans
from tray_sentry.rescue.folder_move import FolderMove
from tray_sentry.rescue.json_spans import Edit
from tray_sentry.rescue.steps import Step
from tray_sentry.storage import files

_FOLDER_KEYS = ("cwd", "originCwd")
_WORKTREE_KEY = "worktreePath"
_OPTIONS_KEY = "respawnFlags"


class Job(NamedTuple):
    path: str

    @property
    def id(self) -> str:
        return os.path.basename(os.path.dirname(self.path))


def _read(path: str) -> dict[str, Any]:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return {}
    return load_strict_object(Path(path).read_bytes())


def by_session(profile: str) -> dict[str, list[Job]]:
    jobs: dict[str, list[Job]] = {}
    for path in sorted(map(str, Path(profile).glob("jobs/*/state.json"))):
        record = _read(path)
        if session_id := text_of(record, "resumeSessionId") or text_of(record, "sessionId"):
            jobs.setdefault(session_id, []).append(Job(path))
    return jobs


@dataclass
class JobPaths(Step):
    """The file also holds the job's prompt, so the journal has only the paths that change."""

    changes: list[list[Any]]
    """Each is the route to a path, what it was, and what it becomes."""

    def apply(self) -> None:
        self._change([(route, before, after) for route, before, after in self.changes])

    def revert(self) -> None:
        self._change([(route, after, before) for route, before, after in self.changes])

    def _change(self, changes: list[tuple[json_spans.Route, str, str]]) -> None:
        content = files.read_if_there(Path(self.path))
        if not content or not load_strict_object(content):
            return
        text = content.decode("utf-8", "surrogateescape")
        members = json_spans.top_members(text)
        edits = []
        for route, start, goal in changes:
            parent = members.get(route[0])
            member = json_spans.find(text, parent, route[1:]) if parent else None
            if member and member.value == start:
                edits.append(Edit(member.start, member.end, json.dumps(goal, ensure_ascii=False)))
        files.swap(Path(self.path), content, json_spans.edited(text, edits).encode("utf-8", "surrogateescape"))


def _changing(job: Job, paths: list[tuple[json_spans.Route, str]], follow: Callable[[str], str]) -> JobPaths | None:
    changes = []
    for route, path in paths:
        moved = follow(path) if path else ""
        if moved and moved != path:
            changes.append([route, path, moved])
    return JobPaths(job.path, changes) if changes else None


def rescued(job: Job, home: str) -> JobPaths | None:
    record = _read(job.path)
    return _changing(job, [([key], text_of(record, key)) for key in _FOLDER_KEYS], lambda path: home)


def relinked(job: Job, move: FolderMove) -> JobPaths | None:
    """Its options count too, such as the folder of an `--add-dir`."""
    record = _read(job.path)
    paths: list[tuple[json_spans.Route, str]] = [
        ([key], text_of(record, key)) for key in (*_FOLDER_KEYS, _WORKTREE_KEY)
    ]
    options = record.get(_OPTIONS_KEY)
    for position, word in enumerate(options if isinstance(options, list) else []):
        is_a_path = isinstance(word, str) and move.old_flavour.is_absolute(word)
        if is_a_path and os.path.lexists(move.to(word)):  # Other words, such as a system prompt, are not for a journal.
            paths.append(([_OPTIONS_KEY, position], word))
    return _changing(job, paths, move.to)


def moved_by_claude_code(job: Job, origin: str, home: str) -> JobPaths:
    """Only for undo, since `/cd` changes the file itself."""
    return JobPaths(job.path, [[[key], origin, home] for key in _FOLDER_KEYS])

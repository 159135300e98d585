"""What else ties a session to its old folder, and how a rescue or a relink corrects that."""

import functools
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tray_sentry.claude import place_records
from tray_sentry.core.paths import HOST
from tray_sentry.core.quickjson import load_strict_object, text_of
from tray_sentry.core.text import short_path
from tray_sentry.rescue import background_jobs
from tray_sentry.rescue.background_jobs import Job
from tray_sentry.rescue.folder_move import FolderMove
from tray_sentry.rescue.path_steps import TrackedFiles
from tray_sentry.rescue.plan import Plan
from tray_sentry.sessions.session import session_label

_WORKTREE_PATHS = ("originalCwd", "preEnterOriginalCwd", "worktreePath")
_SCHEDULE = os.path.join(".claude", "scheduled_tasks.json")


@dataclass(frozen=True)
class Journey:
    """Of the transcript that a session goes on with."""

    session_id: str
    source: str
    target: str
    origin: str
    """The folder that it was filed under, or "" if that is unknown."""
    folder: str


class Corrections:
    """For the sessions of one profile."""

    def __init__(self, plan: Plan, profile: str) -> None:
        self._plan = plan
        self._jobs = background_jobs.by_session(profile)

    def rewind(self, journey: Journey) -> int:
        """Plans what keeps `/rewind` working. Returns by how much that makes the transcript grow."""
        raise NotImplementedError

    def worktree_record(self, journey: Journey) -> str:
        """A line to append, if the transcript's own would no longer be right."""
        raise NotImplementedError

    def outside_the_transcript(self, journey: Journey) -> None:
        raise NotImplementedError

    def _jobs_of(self, journey: Journey) -> list[Job]:
        return self._jobs.get(journey.session_id, [])

    def _retrack(self, journey: Journey, names: list[str], follow: Callable[[str], str]) -> int:
        step = TrackedFiles(journey.target, names=names, paths={}, before=[], after=[], is_shared=False)
        growth = step.fill(journey.source, follow, _is_file_history)
        if step.before:
            self._plan.steps.append(step)
        return growth


def _is_file_history(line: bytes) -> bool:
    return text_of(load_strict_object(line), "type").startswith(place_records.FILE_HISTORY)


def _worktree_line(session_id: str, worktree: dict[str, Any] | None) -> str:
    record = {"type": place_records.WORKTREE_STATE, place_records.WORKTREE_KEY: worktree, "sessionId": session_id}
    return json.dumps(record, separators=(",", ":")) + "\n"


class AfterRescue(Corrections):
    """The session goes to another folder, and the files stay where they are."""

    def rewind(self, journey: Journey) -> int:
        if not journey.origin:
            return 0
        paths = {name: os.path.join(journey.origin, name) for name in files_tied_to_the_folder(journey.source)}
        if not paths:
            return 0
        return self._retrack(journey, ["trackingPath"], lambda name: paths.get(name, ""))

    def worktree_record(self, journey: Journey) -> str:
        worktree = text_of(place_records.worktree(journey.source), "worktreePath")
        if not worktree or worktree == journey.folder:
            return ""
        if os.path.isdir(worktree):
            name = session_label(journey.session_id)
            self._plan.warnings.append(f"{name} leaves the worktree {short_path(worktree)}, whose files stay there.")
        return _worktree_line(journey.session_id, None)

    def outside_the_transcript(self, journey: Journey) -> None:
        for job in self._jobs_of(journey):
            if step := background_jobs.rescued(job, journey.folder):
                self._plan.steps.append(step)
        if warning := tasks_that_stay(journey.session_id, journey.origin):
            self._plan.warnings.append(warning)


class AfterRelink(Corrections):
    """The folder has moved, with its files."""

    def __init__(self, plan: Plan, profile: str, move: FolderMove, is_full: bool) -> None:
        super().__init__(plan, profile)
        self._move = move
        self._is_full = is_full
        self._is_worktree = functools.cache(lambda folder: os.path.isfile(os.path.join(folder, ".git")))

    def rewind(self, journey: Journey) -> int:
        if not self._is_full:
            return 0
        return self._retrack(journey, ["trackingPath", "realParentDir"], self._follow)

    def _follow(self, path: str) -> str:
        return self._move.to(path) if self._move.old_flavour.is_absolute(path) else ""

    def worktree_record(self, journey: Journey) -> str:
        """A session is filed under its worktree while it is in one, so no other transcript needs reading."""
        if not self._is_worktree(journey.folder):
            return ""
        worktree = place_records.worktree(journey.source)
        moved = {}
        for key in _WORKTREE_PATHS:
            if path := self._follow(text_of(worktree, key)):
                moved[key] = path
        if not moved:
            return ""
        return _worktree_line(journey.session_id, worktree | moved)

    def outside_the_transcript(self, journey: Journey) -> None:
        for job in self._jobs_of(journey):
            if step := background_jobs.relinked(job, self._move):
                self._plan.steps.append(step)


def files_tied_to_the_folder(transcript: str) -> list[str]:
    """Those that `/rewind` looks for in whichever folder the session is in."""
    return sorted(name for name in place_records.tracked_files(transcript) if not HOST.is_absolute(name))


def tasks_that_stay(session_id: str, origin: str) -> str:
    """A warning, if the session has scheduled tasks. They are kept in the folder that it leaves."""
    path = os.path.join(origin, _SCHEDULE)
    if not origin or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    tasks = load_strict_object(Path(path).read_bytes()).get("tasks")
    if not isinstance(tasks, list):
        return ""
    if not any(isinstance(task, dict) and task.get("createdBySessionId") == session_id for task in tasks):
        return ""
    return (
        f"{session_label(session_id)} scheduled tasks, which stay in {short_path(path)}. "
        "To have them in the project, ask Claude there to schedule them again."
    )

"""Carrying out a plan under a lock, from a journal that is on the disk before the first change.

A journal is a numbered folder. Its file's name is its state, because a rename works even on a full disk.
"""

import contextlib
import dataclasses
import json
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from tray_sentry import state
from tray_sentry.claude import running
from tray_sentry.claude.profile import layout_for
from tray_sentry.core.config import ConfigError
from tray_sentry.core.known_projects import modified_ns
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import DamagedJournal, Interrupted, Refused, StillRunning, describe
from tray_sentry.rescue import note_steps, path_steps, steps
from tray_sentry.rescue.project_entries import ProjectEntries
from tray_sentry.rescue.steps import Step
from tray_sentry.sessions.scanner import Progress
from tray_sentry.state import inbox
from tray_sentry.storage import files
from tray_sentry.storage.lock import Lock, is_held

FORMAT = 1
RUNNING, DONE, UNDOING = "running.json", "done.json", "undoing.json"
DAMAGED = "damaged.json"
KEEP = 100
KINDS: dict[str, type[steps.Step]] = {
    kind.__name__: kind
    for kind in (
        *(steps.Move, steps.DropCopy, steps.MakeFolder, steps.RemoveFolder, steps.Append, steps.Touch, steps.Backup),
        *(note_steps.Lines, note_steps.FollowRenames, note_steps.KeepLaterNotes),
        *(path_steps.Repoint, path_steps.SetMemory, path_steps.Pointer, path_steps.Link, path_steps.Fields),
        *(ProjectEntries, steps.MoveFolder),
    )
}
"""A journal stores each step's class name and fields."""


@dataclasses.dataclass
class Plan:
    title: str
    profile: str
    steps: list[Step] = dataclasses.field(default_factory=list)
    session_ids: list[str] = dataclasses.field(default_factory=list)
    preview: list[str] = dataclasses.field(default_factory=list)
    warnings: list[str] = dataclasses.field(default_factory=list)
    afterwards: list[str] = dataclasses.field(default_factory=list)
    spans: list[tuple[str, int, int]] = dataclasses.field(default_factory=list)
    """A session's id, its first step, and the step after its last."""
    other_profiles: list[str] = dataclasses.field(default_factory=list)

    @property
    def profiles(self) -> list[str]:
        return [self.profile, *self.other_profiles]


def _read(path: Path) -> Plan:
    """One that is damaged is set aside, so that it blocks nothing."""
    try:
        record = json.loads(path.read_bytes())
        if record["version"] > FORMAT or any(step["kind"] not in KINDS for step in record["steps"]):
            raise Refused(f"The journal {short_path(str(path))} cannot be read: a newer tray-sentry wrote it.")
        made = [KINDS[step.pop("kind")](**step) for step in record["steps"]]
        plan = Plan(record["title"], record["profile"], made, record["session_ids"], record["preview"])
        plan.afterwards = record["afterwards"]
        plan.spans, plan.other_profiles = record.get("spans", []), record.get("other_profiles", [])
    except (ValueError, LookupError, TypeError, RecursionError):
        os.replace(path, aside := path.with_name(DAMAGED))
        what = "undone" if path.name == DONE else "finished or undone"
        raise DamagedJournal(
            f"The record of an earlier move is damaged, so that move cannot be {what}. "
            f"It was set aside as {short_path(str(aside))}."
        ) from None
    return plan


class Journal:
    def __init__(self, path: Path, plan: Plan | None = None) -> None:
        self.path = path
        self.plan = plan or _read(path)

    @property
    def is_complete(self) -> bool:
        return self.path.name == DONE

    @property
    def is_being_undone(self) -> bool:
        return self.path.name == UNDOING

    def _become(self, name: str) -> None:
        target = self.path.with_name(name)
        files.retry_if_busy(lambda: os.replace(self.path, target))
        files.sync_folder(target.parent)
        self.path = target

    def _folders(self) -> set[Path]:
        return set(map(Path, {folder for step in self.plan.steps for folder in step.folders()}))

    @contextlib.contextmanager
    def _at_work(self, is_first: bool = False) -> Iterator[None]:
        try:
            for folder in () if is_first else self._folders():
                for draft in folder.glob(files.DRAFT_PATTERN):
                    files.remove(draft)
            yield
        except (OSError, ConfigError) as error:
            raise Interrupted(f"It stopped part way: {describe(error)}. Nothing is lost.") from error
        finally:
            with contextlib.suppress(OSError):
                inbox.DAEMON.send(inbox.REFRESH)

    def _sync(self) -> None:
        for folder in self._folders():
            files.sync_folder(folder)

    def _groups(self) -> list[tuple[str, list[Step]]]:
        """The steps in order, with those of one session together under its id."""
        spans = {start: (session_id, end) for session_id, start, end in self.plan.spans}
        groups = []
        position = 0
        while position < len(self.plan.steps):
            session_id, end = spans.get(position, ("", position + 1))
            groups.append((session_id, self.plan.steps[position:end]))
            position = end
        return groups

    def apply(self, progress: Progress, is_first: bool = False) -> list[str]:
        """A session that starts to run meanwhile stays where it is. Returns what the user should know."""
        registry = running.Registry(list(map(layout_for, self.plan.profiles)))
        groups = self._groups()
        left: list[str] = []
        with self._at_work(is_first):
            for done, (session_id, group) in enumerate(groups, 1):
                if session_id and session_id in registry:
                    left.append(session_id)
                    continue
                for step in group:
                    step.apply()
                if session_id and session_id in registry:
                    left.append(session_id)
                    for step in reversed(group):
                        step.revert()
                progress(done, len(groups))
            files.sync_files([step.path for step in self.plan.steps if isinstance(step, steps.Append)])
            self._sync()
            self._become(DONE)
        return [
            f"Session {plain(name[:8])} began to run meanwhile, so it stays. Repeat this once it has exited."
            for name in dict.fromkeys(left)
        ]

    def revert(self, progress: Progress) -> list[str]:
        registry = running.Registry(list(map(layout_for, self.plan.profiles)))
        groups = self._groups()
        remarks = []
        with self._at_work():
            self._become(UNDOING)
            for done, (session_id, group) in enumerate(reversed(groups), 1):
                if session_id and session_id in registry:
                    raise Interrupted(f"It stopped part way, since session {plain(session_id[:8])} began to run.")
                remarks += [step.revert() for step in reversed(group)]
                progress(done, len(groups))
            self._sync()
            files.remove(self.path)
        for folder, _, _ in os.walk(self.path.parent, topdown=False):
            with contextlib.suppress(OSError):  # A file that could not go back stays here.
                os.rmdir(folder)
        return list(dict.fromkeys(filter(None, remarks)))


def _numbered() -> list[Path]:
    return sorted((Path(state.own_files().journals)).glob("[0-9]" * 6))


def next_folder() -> Path:
    number = max((int(folder.name) for folder in _numbered()), default=0) + 1
    return Path(state.own_files().journals) / f"{number:06}"


def _latest_file() -> Path | None:
    paths = (folder / name for folder in reversed(_numbered()) for name in (UNDOING, RUNNING, DONE))
    return next((path for path in paths if path.exists()), None)


def _is_untouched_since(moment: float) -> bool:
    """Whether no move or undo has been at work since then, give or take the coarse times of some file systems."""
    folders = [Path(state.own_files().journals), *_numbered()[-1:]]
    return all(modified_ns(str(folder)) / 1e9 < moment - 2 for folder in folders)


def latest() -> Journal | None:
    path = _latest_file()
    return Journal(path) if path else None


def can_undo(since: float = 0) -> bool:
    try:
        return (path := _latest_file()) is not None and path.stat().st_mtime >= since
    except FileNotFoundError:  # It has just changed state.
        return False


def is_interrupted() -> bool:
    path = _latest_file()
    # The last look is for one that was completed while we asked about the lock.
    return path is not None and path.name != DONE and not is_held(state.own_files().rescue_lock) and path.exists()


def refuse_running(profiles: list[str], session_ids: list[str]) -> None:
    for layout in map(layout_for, profiles):
        for launch in running.running_sessions(layout).values():
            if launch.session_id in session_ids:
                where = "in a container or on another machine" if running.is_out_of_reach(launch) else "here"
                raise StillRunning(
                    f"Session {plain(launch.session_id[:8])} is still running {where} (process {launch.pid}), and "
                    "moving its transcript would split it in two. Exit it first. If it has already ended, delete "
                    f"{short_path(running.entry_file(launch, layout))}.",
                    f"`tray-sentry rescue {plain(launch.session_id[:8])} --live` moves it safely.",
                )


def _refuse_unfinished() -> list[str]:
    """Returns what the user should know of damaged journals."""
    remarks = []
    while True:
        try:
            last = latest()
        except DamagedJournal as damage:
            remarks.append(str(damage))
            continue
        if last and not last.is_complete:
            raise Interrupted(f'"{last.plan.title}" was interrupted. Finish or undo it first.')
        return remarks


def carry_out(previewed: Plan, plan_again: Callable[[], Plan], progress: Progress, read_at: float) -> list[str]:
    """The plan is made again under the lock, since the store may have changed while the user read the preview.

    Where no one was asked, `read_at` is when the store was read, and only another move since then calls for that.
    """
    with Lock(state.own_files().rescue_lock, wait=10):
        remarks = _refuse_unfinished()
        plan = previewed if _is_untouched_since(read_at) else plan_again()
        if plan.preview != previewed.preview:
            raise Refused("The sessions or notes changed after the preview, so nothing was moved. Try again.")
        refuse_running(plan.profiles, plan.session_ids)
        path = next_folder() / RUNNING
        record = vars(plan) | {"version": FORMAT}
        record["steps"] = [{"kind": type(step).__name__, **vars(step)} for step in plan.steps]
        path.parent.parent.mkdir(0o700, exist_ok=True)
        files.write(path, json.dumps(record).encode())
        files.sync_folder(path.parent.parent)
        remarks += Journal(path, plan).apply(progress, is_first=True)
        for folder in _numbered()[:-KEEP]:
            shutil.rmtree(folder, ignore_errors=True)
        return remarks


@contextlib.contextmanager
def _still_latest(shown: Journal) -> Iterator[None]:
    with Lock(state.own_files().rescue_lock, wait=10):
        if _latest_file() != shown.path:
            raise Refused("Another rescue or undo ran meanwhile, so nothing was changed. Try again.")
        refuse_running(shown.plan.profiles, shown.plan.session_ids)
        yield


def finish(journal: Journal, progress: Progress) -> list[str]:
    with _still_latest(journal):
        return journal.apply(progress)


def undo(journal: Journal, progress: Progress) -> list[str]:
    with _still_latest(journal):
        return journal.revert(progress)

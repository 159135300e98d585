"""Carrying out a plan under a lock, from a journal that is on the disk before the first change.

A journal is a numbered folder. Its file's name is its state, because a rename works even on a full disk.
"""

import contextlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from tray_sentry import state
from tray_sentry.claude.open_sessions import RegistryWatch
from tray_sentry.claude.profile import all_layouts, layout_for
from tray_sentry.core import held_memory
from tray_sentry.core.config import ConfigError
from tray_sentry.core.disk import retry_if_busy
from tray_sentry.core.known_projects import modified_ns
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import DamagedJournal, Interrupted, Refused, describe
from tray_sentry.rescue import still_running, transcript_steps
from tray_sentry.rescue.plan import NewerFormat, Plan
from tray_sentry.rescue.steps import Step
from tray_sentry.sessions.scanner import Progress
from tray_sentry.state import inbox
from tray_sentry.storage import files, pulse
from tray_sentry.storage.lock import Lock, is_held

RUNNING = "running.json"
DONE = "done.json"
UNDOING = "undoing.json"
DAMAGED = "damaged.json"
KEEP = 100
_COARSEST_FILE_TIME = 2
_SIGNS_OF_DAMAGE = (ValueError, LookupError, TypeError, RecursionError)


class _Group(NamedTuple):
    """The steps of one session, or a single other step."""

    session_id: str
    steps: list[Step]


def _read(path: Path) -> Plan:
    """One that is damaged is set aside, so that it blocks nothing."""
    try:
        return Plan.from_record(json.loads(path.read_bytes()))
    except NewerFormat:
        raise Refused(f"The journal {short_path(str(path))} cannot be read: a newer tray-sentry wrote it.") from None
    except _SIGNS_OF_DAMAGE:
        aside = path.with_name(DAMAGED)
        os.replace(path, aside)
        what = "undone" if path.name == DONE else "finished or undone"
        raise DamagedJournal(
            f"The record of an earlier move is damaged, so that move cannot be {what}. "
            f"It was set aside as {short_path(str(aside))}."
        ) from None


class Journal:
    def __init__(self, path: Path, plan: Plan) -> None:
        self.path = path
        self.plan = plan

    @property
    def number(self) -> str:
        return self.path.parent.name

    @property
    def time(self) -> float:
        """When it was begun."""
        return modified_ns(str(self.path)) / 1e9

    @property
    def is_complete(self) -> bool:
        return self.path.name == DONE

    @property
    def is_being_undone(self) -> bool:
        return self.path.name == UNDOING

    def apply(self, progress: Progress, is_resuming: bool) -> list[str]:
        """A session that starts to run meanwhile stays where it is. Returns what the user should know."""
        running = self._watch_registries()
        groups = self._groups()
        left = []
        with self._at_work():
            if is_resuming:
                self._remove_drafts()
            for done, group in enumerate(groups, 1):
                if not _apply_unless_running(group, running):
                    left.append(group.session_id)
                progress(done, len(groups))
            files.sync_files([step.path for step in self.plan.steps if isinstance(step, transcript_steps.Append)])
            self._sync_folders()
            self._become(DONE)
        return [
            f"Session {plain(name[:8])} began to run meanwhile, so it stays. Repeat this once it has exited."
            for name in dict.fromkeys(left)
        ]

    def revert(self, progress: Progress) -> list[str]:
        running = self._watch_registries()
        groups = self._groups()
        remarks = []
        with self._at_work():
            self._remove_drafts()
            self._become(UNDOING)
            for done, group in enumerate(reversed(groups), 1):
                if group.session_id and group.session_id in running:
                    name = plain(group.session_id[:8])
                    raise Interrupted(f"It stopped part way, since session {name} began to run.")
                remarks += [step.revert() for step in reversed(group.steps)]
                progress(done, len(groups))
            self._sync_folders()
            files.remove(self.path)
        for folder, _, _ in os.walk(self.path.parent, topdown=False):
            with contextlib.suppress(OSError):  # A file that could not go back stays here.
                os.rmdir(folder)
        return list(dict.fromkeys(filter(None, remarks)))

    def _watch_registries(self) -> RegistryWatch:
        return RegistryWatch([layout_for(root) for root in self.plan.profiles], all_layouts())

    def _groups(self) -> list[_Group]:
        spans = {span.start: span for span in self.plan.spans}
        groups = []
        position = 0
        while position < len(self.plan.steps):
            if span := spans.get(position):
                groups.append(_Group(span.session_id, self.plan.steps[span.start : span.end]))
            else:
                groups.append(_Group("", [self.plan.steps[position]]))
            position += len(groups[-1].steps)
        return groups

    @contextlib.contextmanager
    def _at_work(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ConfigError) as error:
            raise Interrupted(f"It stopped part way: {describe(error)}. Nothing is lost.") from error
        finally:
            held_memory.signal_a_change(state.own_files())
            with contextlib.suppress(OSError):
                inbox.DAEMON.send(inbox.REFRESH)

    def _become(self, name: str) -> None:
        target = self.path.with_name(name)
        retry_if_busy(lambda: os.replace(self.path, target))
        files.sync_folder(target.parent)
        self.path = target

    def _folders(self) -> list[Path]:
        folders = {folder for step in self.plan.steps for folder in step.folders()}
        return [Path(folder) for folder in folders]

    def _remove_drafts(self) -> None:
        for folder in self._folders():
            for draft in folder.glob(files.DRAFT_PATTERN):
                files.remove(draft)

    def _sync_folders(self) -> None:
        for folder in self._folders():
            files.sync_folder(folder)


def _apply_unless_running(group: _Group, running: RegistryWatch) -> bool:
    """Says whether it stands."""
    if group.session_id and group.session_id in running:
        return False
    for step in group.steps:
        pulse.beat()
        step.apply()
    if group.session_id and group.session_id in running:
        for step in reversed(group.steps):
            step.revert()
        return False
    return True


# The journals on the disk


def _folder() -> Path:
    return Path(state.own_files().journals)


def _numbered() -> list[Path]:
    return sorted(_folder().glob("[0-9]" * 6))


def next_folder() -> Path:
    number = max((int(folder.name) for folder in _numbered()), default=0) + 1
    return _folder() / f"{number:06}"


def _latest_file() -> Path | None:
    paths = (folder / name for folder in reversed(_numbered()) for name in (UNDOING, RUNNING, DONE))
    return next((path for path in paths if path.exists()), None)


def latest() -> Journal | None:
    path = _latest_file()
    return Journal(path, _read(path)) if path else None


def numbered(number: str) -> Journal | None:
    """One that is complete."""
    path = _folder() / number / DONE
    return Journal(path, _read(path)) if path.exists() else None


def completed() -> Iterator[Journal]:
    """The oldest first. This changes nothing, and passes over one that cannot be read."""
    for folder in _numbered():
        path = folder / DONE
        try:
            plan = Plan.from_record(json.loads(path.read_bytes()))
        except (OSError, NewerFormat, *_SIGNS_OF_DAMAGE):
            continue
        yield Journal(path, plan)


def can_undo(since: float = 0) -> bool:
    path = _latest_file()
    try:
        return path is not None and path.stat().st_mtime >= since
    except FileNotFoundError:  # It has just changed state.
        return False


def is_interrupted() -> bool:
    path = _latest_file()
    if path is None or path.name == DONE or is_held(state.own_files().rescue_lock):
        return False
    return path.exists()  # It may have been completed while we asked about the lock.


def _is_untouched_since(moment: float) -> bool:
    """Whether no move or undo has been at work since then."""
    folders = [_folder(), *_numbered()[-1:]]
    return all(modified_ns(str(folder)) / 1e9 < moment - _COARSEST_FILE_TIME for folder in folders)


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


# Changing things


def _lock() -> Lock:
    return Lock(state.own_files().rescue_lock, wait=10)


def _begin(plan: Plan) -> Journal:
    path = next_folder() / RUNNING
    files.write(path, json.dumps(plan.as_record()).encode())
    files.sync_folder(_folder())
    return Journal(path, plan)


def carry_out(previewed: Plan, plan_again: Callable[[], Plan], progress: Progress, read_at: float) -> list[str]:
    """The plan is made again under the lock, since the store may have changed while the user read the preview.

    Where no one was asked, `read_at` is when the store was read, and only another move since then calls for that.
    """
    with _lock():
        remarks = _refuse_unfinished()
        plan = previewed if _is_untouched_since(read_at) else plan_again()
        if plan.rows != previewed.rows:
            raise Refused("The sessions or notes changed after the preview, so nothing was moved. Try again.")
        still_running.refuse_if_any(plan)
        remarks += _begin(plan).apply(progress, is_resuming=False)
        _remove_the_oldest()
        return remarks


def record(plan: Plan) -> None:
    """For a move that Claude Code has made, so that it can be undone. Claude Code is waiting, so this is quick."""
    with Lock(state.own_files().rescue_lock, wait=2):
        _refuse_unfinished()
        _begin(plan).apply(lambda done, total: None, is_resuming=False)
        _remove_the_oldest()


def forget(number: str) -> None:
    """For such a move, when Claude Code has taken it back."""
    shutil.rmtree(_folder() / number, ignore_errors=True)


def _remove_the_oldest() -> None:
    for folder in _numbered()[:-KEEP]:
        shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def _unchanged(shown: Journal, must_be_latest: bool = True) -> Iterator[None]:
    with _lock():
        if not shown.path.exists() or (must_be_latest and _latest_file() != shown.path):
            raise Refused("Another rescue or undo ran meanwhile, so nothing was changed. Try again.")
        still_running.refuse_if_any(shown.plan)
        yield


def finish(journal: Journal, progress: Progress) -> list[str]:
    with _unchanged(journal):
        return journal.apply(progress, is_resuming=True)


def undo(journal: Journal, progress: Progress, must_be_latest: bool = True) -> list[str]:
    with _unchanged(journal, must_be_latest):
        return journal.revert(progress)

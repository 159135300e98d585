"""A disk that gives up on a mount that hangs, and keeps out of folders that it was told to avoid."""

import contextlib
import os
import queue
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from tray_sentry.core.disk import Disk
from tray_sentry.core.layout import MEMORY_FOLDER
from tray_sentry.core.paths import Key, contains
from tray_sentry.storage import pulse

T = TypeVar("T")
TIMEOUT = 1.0
_MAX_STUCK_FOR_OTHER_FOLDERS = 16
"""With this many helpers stuck, only the user's own folder is still looked at."""
_MAX_STUCK = 32


class _Look(NamedTuple):
    path: str
    began: float


class _Finished(NamedTuple):
    result: Any = None
    error: Exception | None = None


class _Hung(NamedTuple):
    path: str


class _Abandoned(BaseException):
    """Ends the work of a helper whose look came back too late."""


class _Helper(threading.Thread):
    """Makes calls that cannot be interrupted. One that hangs is abandoned, and ends when the call does."""

    def __init__(self) -> None:
        super().__init__(name="disk", daemon=True)
        self.calls: queue.SimpleQueue[Callable[[], Any] | None] = queue.SimpleQueue()
        self.results: queue.SimpleQueue[_Finished] = queue.SimpleQueue()
        self.looking_at: _Look | None = None
        self.given_up: list[Key] = []
        """Where its present work has run out of time before."""
        self.is_abandoned = False
        self.start()

    def run(self) -> None:
        _local.helper = self
        with contextlib.suppress(_Abandoned):
            while call := self.calls.get():
                try:
                    self.results.put(_Finished(result=call()))
                except Exception as error:
                    self.results.put(_Finished(error=error))

    def do(self, work: Callable[[], Any], given_up: list[Key]) -> _Finished | _Hung:
        """Hands the work to this thread, and waits until it ends or one of its looks hangs."""
        self.given_up = given_up
        self.calls.put(work)
        while True:
            try:
                return self.results.get(timeout=TIMEOUT / 4)
            except queue.Empty:
                look = self.looking_at
                if look and time.monotonic() - look.began > TIMEOUT:
                    return _Hung(look.path)

    def abandon(self) -> None:
        self.is_abandoned = True
        self.calls.put(None)


class _Local(threading.local):
    helper: _Helper | None = None


def _leads_to(path: str) -> str:
    """For a memory folder of the store that is a link: it is the target that hangs, for all links to there."""
    bucket, name = os.path.split(path)
    store = os.path.dirname(bucket)
    if name == MEMORY_FOLDER and os.path.basename(store) == "projects":
        with contextlib.suppress(OSError, ValueError):
            return os.path.join(bucket, os.readlink(path))
    return path


_local = _Local()
# Shared by all disks, since a mount hangs for all of them.
_lock = threading.Lock()
_idle: list[_Helper] = []
_stuck: dict[_Helper, Key] = {}


def _stuck_areas() -> list[Key]:
    """One for each helper that still hangs."""
    with _lock:
        recovered = [helper for helper in _stuck if not helper.is_alive()]
        for helper in recovered:
            del _stuck[helper]
        return list(_stuck.values())


class TimeoutDisk(Disk):
    avoided: tuple[Key, ...] = ()

    def touch(self, look: Callable[[str], T], path: str) -> T:
        helper = _local.helper
        if helper is None:
            return self.together(lambda: self.touch(look, path))
        if self.avoided or _stuck or helper.given_up:
            self._keep_away(path, helper.given_up)
        pulse.beat()
        helper.looking_at = _Look(path, time.monotonic())
        try:
            return look(self.native(path) if self.mount else path)
        finally:
            helper.looking_at = None
            if helper.is_abandoned:
                raise _Abandoned

    def look_natively(self, default: T, look: Callable[[str], T], folder: str) -> T:
        if self.mount:  # `folder` is native already, so the translation of it is ignored.
            return self.look(default, lambda translated: look(folder), folder)
        return self.look(default, look, folder)

    def together(self, work: Callable[[], T]) -> T:
        """After a look has hung, the work begins again on another thread, and that look fails at once."""
        if _local.helper:
            return work()
        given_up: list[Key] = []
        while True:
            with _lock:
                helper = _idle.pop() if _idle else _Helper()
            outcome = helper.do(work, given_up)
            if isinstance(outcome, _Finished):
                break
            given_up = given_up + self._give_up(helper, outcome.path)
        with _lock:
            _idle.append(helper)
        if outcome.error:
            raise outcome.error
        result: T = outcome.result
        return result

    def _give_up(self, helper: _Helper, path: str) -> list[Key]:
        """Leaves a helper that hangs at `path`. Returns what the next try keeps away from."""
        helper.abandon()
        with _lock:
            suspect = self._suspect(self.flavour.key(_leads_to(path)))
            _stuck[helper] = suspect
        return [suspect, self.flavour.key(path)]

    def _keep_away(self, path: str, given_up: list[Key]) -> None:
        key = self.flavour.key(path)
        if any(contains(area, key) for area in self.avoided):
            raise PermissionError(path)
        stuck_areas = _stuck_areas()
        is_in_user_dir = contains(self.flavour.key(self.user_dir), key)
        limit = _MAX_STUCK if is_in_user_dir else _MAX_STUCK_FOR_OTHER_FOLDERS
        if len(stuck_areas) >= limit:
            raise TimeoutError(path)
        target = self.flavour.key(_leads_to(path))
        for area in stuck_areas + given_up:
            if contains(area, key) or contains(area, target):
                raise TimeoutError(path)

    def _suspect(self, key: Key) -> Key:
        """What to keep away from: a whole share, or once a second path hangs, the folder that holds both."""
        is_on_a_share = key[0].startswith("\\\\")
        if is_on_a_share:
            return key[:1]
        user_dir = self.flavour.key(self.user_dir)
        for length in reversed(range(2, len(key))):
            folder = key[:length]
            holds_another = any(contains(folder, other) for other in _stuck.values())
            if holds_another and not contains(folder, user_dir):
                return folder
        return key

"""A disk that gives up on a mount that hangs, and keeps out of folders that it was told to avoid."""

import contextlib
import os
import queue
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from tray_sentry.core.disk import Disk
from tray_sentry.core.layout import MEMORY_FOLDER
from tray_sentry.core.paths import Key, contains

T = TypeVar("T")
TIMEOUT = 1.0
_MAX_STUCK = 16


class _Abandoned(BaseException):
    """Ends the work of a helper whose look came back too late."""


class _Helper(threading.Thread):
    """Makes calls that cannot be interrupted. One that hangs is abandoned, and ends when the call does."""

    def __init__(self) -> None:
        super().__init__(name="disk", daemon=True)
        self.calls: queue.SimpleQueue[Callable[[], Any] | None] = queue.SimpleQueue()
        self.results: queue.SimpleQueue[tuple[Any, Exception | None]] = queue.SimpleQueue()
        self.looking_at: tuple[str, float] | None = None
        self.given_up: list[Key] = []
        """Where its present work has run out of time before."""
        self.is_abandoned = False
        self.start()

    def run(self) -> None:
        _local.helper = self
        with contextlib.suppress(_Abandoned):
            while call := self.calls.get():
                try:
                    self.results.put((call(), None))
                except Exception as error:
                    self.results.put((None, error))


class _Local(threading.local):
    helper: _Helper | None = None


def _leads_to(path: str) -> str:
    """For a memory folder of the store that is a link: it is the target that hangs, for all links to there."""
    with contextlib.suppress(OSError, ValueError):
        if (
            os.path.basename(path) == MEMORY_FOLDER
            and os.path.basename(os.path.dirname(os.path.dirname(path))) == "projects"
        ):
            return os.path.join(os.path.dirname(path), os.readlink(path))
    return path


_local = _Local()
# Shared by all disks, since a mount hangs for all of them.
_lock = threading.Lock()
_idle: list[_Helper] = []
_stuck: dict[_Helper, Key] = {}


class TimeoutDisk(Disk):
    avoided: tuple[Key, ...] = ()

    def touch(self, look: Callable[[str], T], path: str) -> T:
        helper = _local.helper
        if helper is None:
            return self.together(lambda: self.touch(look, path))
        if self.avoided or _stuck or helper.given_up:
            self._keep_away(path, helper.given_up)
        helper.looking_at = (path, time.monotonic())
        try:
            return look(self.native(path) if self.mount else path)
        finally:
            helper.looking_at = None
            if helper.is_abandoned:
                raise _Abandoned

    def look_natively(self, default: T, look: Callable[[str], T], folder: str) -> T:
        return self.look(default, (lambda _: look(folder)) if self.mount else look, folder)

    def together(self, work: Callable[[], T]) -> T:
        """After a look has hung, the work begins again on another thread, and that look fails at once."""
        if _local.helper:
            return work()
        given_up: list[Key] = []
        while True:
            with _lock:
                helper = _idle.pop() if _idle else _Helper()
            helper.given_up = given_up
            helper.calls.put(work)
            if isinstance(outcome := self._await(helper), str):
                helper.is_abandoned = True
                helper.calls.put(None)
                with _lock:
                    _stuck[helper] = suspect = self._suspect(self.flavour.key(_leads_to(outcome)))
                given_up = [*given_up, suspect, self.flavour.key(outcome)]
                continue
            with _lock:
                _idle.append(helper)
            result, error = outcome
            if error:
                raise error
            return result  # type: ignore[no-any-return]

    def _await(self, helper: _Helper) -> tuple[Any, Exception | None] | str:
        """Its result, or the path where it hangs."""
        while True:
            try:
                return helper.results.get(timeout=TIMEOUT / 4)
            except queue.Empty:
                if (look := helper.looking_at) and time.monotonic() - look[1] > TIMEOUT:
                    return look[0]

    def _keep_away(self, path: str, given_up: list[Key]) -> None:
        key = self.flavour.key(path)
        if any(contains(area, key) for area in self.avoided):
            raise PermissionError(path)
        with _lock:
            for recovered in [helper for helper in _stuck if not helper.is_alive()]:
                del _stuck[recovered]
            is_outside = len(_stuck) >= _MAX_STUCK and not contains(self.flavour.key(self.user_dir), key)
            is_hopeless = is_outside or len(_stuck) >= 2 * _MAX_STUCK
            areas = (*_stuck.values(), *given_up)
        keys = (key, self.flavour.key(_leads_to(path)))
        if is_hopeless or any(contains(area, each) for area in areas for each in keys):
            raise TimeoutError(path)

    def _suspect(self, key: Key) -> Key:
        """What to keep away from: a whole share, or once a second path hangs, the folder that holds both."""
        if key[0].startswith("\\\\"):
            return key[:1]
        user_dir = self.flavour.key(self.user_dir)
        above = (key[:length] for length in range(len(key) - 1, 1, -1) if not contains(key[:length], user_dir))
        return next((folder for folder in above if any(contains(folder, other) for other in _stuck.values())), key)

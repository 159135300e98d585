"""A lock between processes that the system frees when its holder dies.

`filelock` does the same, but importing it costs 4.7 MB, over a tenth of the tray's memory budget.
"""

import contextlib
import os
import sys
import time
from pathlib import Path
from typing import Self

from tray_sentry.core.disk import PRIVATE_FOLDER_MODE
from tray_sentry.errors import Busy

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:  # Windows says EACCES when another holds it, and Wine gives no number.
            return False
        return True

    def _unlock(descriptor: int) -> None:
        """Windows may take its time over a lock that is only closed."""
        with contextlib.suppress(OSError):
            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def _unlock(descriptor: int) -> None:
        """Closing the file frees it at once."""


class Lock:
    def __init__(self, path: str, wait: float = 0.5) -> None:
        """The default wait outlasts another process that is only asking `is_held`."""
        self._path = Path(path)
        self._wait = wait
        self._descriptor: int | None = None

    def acquire(self) -> bool:
        self._path.parent.mkdir(PRIVATE_FOLDER_MODE, parents=True, exist_ok=True)
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + self._wait
        while not _try_lock(descriptor):
            if time.monotonic() >= deadline:
                os.close(descriptor)
                return False
            time.sleep(0.01)
        self._descriptor = descriptor
        return True

    def is_intact(self) -> bool:
        """False once its file is deleted, since others then see no lock."""
        if self._descriptor is None:
            return False
        try:
            return os.path.samestat(os.fstat(self._descriptor), os.stat(self._path))
        except OSError:
            return False

    def release(self) -> None:
        if self._descriptor is not None:
            _unlock(self._descriptor)
            os.close(self._descriptor)
            self._descriptor = None

    def __enter__(self) -> Self:
        if not self.acquire():
            raise Busy
        return self

    def __exit__(self, *error: object) -> None:
        self.release()


def is_held(path: str) -> bool:
    if not os.path.exists(path):
        return False
    probe = Lock(path, wait=0.03)
    try:
        return not probe.acquire()
    finally:
        probe.release()

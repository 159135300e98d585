"""Work that is done off Tk's thread, so that the window never freezes."""

import tkinter as tk
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import prefs

T = TypeVar("T")
OnError = Callable[[BaseException], object]


class _Pending(NamedTuple):
    future: Future[Any]
    then: Callable[[Any], object]
    failed: OnError
    job: object
    """Kept here, because what it holds of Tk must be freed on Tk's thread."""


class Tasks:
    """One thread, with a catalog of its own, which runs jobs in order and hands results back to Tk's thread."""

    def __init__(self, root: tk.Misc, on_error: OnError) -> None:
        self._root = root
        self._on_error = on_error
        self._thread = ThreadPoolExecutor(1)
        self._catalog: Catalog | None = None
        self._profiles: list[str] = []
        self.pending: deque[_Pending] = deque()

    def run(
        self, job: Callable[[Catalog], T], then: Callable[[T], object] = bool, failed: OnError | None = None
    ) -> None:
        future = self._thread.submit(lambda: job(self._current_catalog()))
        self.pending.append(_Pending(future=future, then=then, failed=failed or self._on_error, job=job))
        if len(self.pending) == 1:
            self._root.after(5, self._deliver)

    def close(self) -> None:
        """Jobs that were asked for still run, so that a save is not lost."""
        self._thread.submit(self._close_catalog)
        self._thread.shutdown(wait=False)

    def _close_catalog(self) -> None:
        if self._catalog:
            self._catalog.close()

    def _current_catalog(self) -> Catalog:
        profiles = prefs.load().profiles
        if self._catalog is None or profiles != self._profiles:
            self._close_catalog()
            self._catalog = Catalog()
            self._profiles = profiles
        return self._catalog

    def _deliver(self) -> None:
        if not self.pending[0].future.done():
            self._root.after(15, self._deliver)
            return
        done = self.pending.popleft()
        if self.pending:
            self._root.after(1, self._deliver)
        if error := done.future.exception():
            done.failed(error)
        else:
            done.then(done.future.result())

"""A deadline for the commands that must answer even while the store's disk hangs."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from tray_sentry.errors import Problem
from tray_sentry.state import heartbeat

T = TypeVar("T")

PATIENCE = 40.0
_PATIENCE_IF_THE_DAEMON_IS_STALLED = 3.0
NO_ANSWER = Problem("Claude Code's sessions cannot be read, since a disk does not answer.", "Check its mount.")


class Stalled(Exception):
    pass


def unless_stalled(work: Callable[[Callable[..., None]], T]) -> T:
    """`work` gets a function to call whenever it makes progress. If it stalls, it is left behind on its thread."""
    outcome: Future[T] = Future()
    last_progress = time.monotonic()

    def note_progress(*details: object) -> None:
        nonlocal last_progress
        last_progress = time.monotonic()

    def run() -> None:
        try:
            outcome.set_result(work(note_progress))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], timeout=0.5).done:
        if _is_too_long(time.monotonic() - last_progress):
            raise Stalled
    return outcome.result()


def _is_too_long(seconds: float) -> bool:
    if seconds > PATIENCE:
        return True
    if seconds < _PATIENCE_IF_THE_DAEMON_IS_STALLED:
        return False
    beat = heartbeat.read()
    return beat is not None and beat.is_stalled

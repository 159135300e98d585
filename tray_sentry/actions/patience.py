"""A deadline for the commands that must answer even while the store's disk hangs."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from tray_sentry.errors import Problem
from tray_sentry.state import heartbeat
from tray_sentry.storage import pulse

T = TypeVar("T")

PATIENCE = 40.0
_REST = 0.5
_PATIENCE_IF_THE_DAEMON_IS_STALLED = 3.0
NO_ANSWER = Problem("Claude Code's sessions cannot be read, since a disk does not answer.", "Check its mount.")


class Stalled(Exception):
    pass


def unless_stalled(work: Callable[[], T]) -> T:
    """Work that has no `pulse` for too long is left behind on its thread."""
    outcome: Future[T] = Future()
    silence = pulse.Silence()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], timeout=_REST).done:
        if _is_too_long(silence.look() * _REST):
            raise Stalled
    return outcome.result()


def _is_too_long(seconds: float) -> bool:
    if seconds > PATIENCE:
        return True
    if seconds < _PATIENCE_IF_THE_DAEMON_IS_STALLED:
        return False
    beat = heartbeat.read()
    return beat is not None and beat.is_stalled

"""Saying so when the worker is stuck in a step, as on a disk that hangs. The worker itself then cannot."""

import contextlib
import dataclasses
import logging
import os
import threading
from collections.abc import Iterator

from tray_sentry import __version__
from tray_sentry.daemon.context import Context
from tray_sentry.state import event_feed, heartbeat
from tray_sentry.state.heartbeat import STALLED

log = logging.getLogger(__name__)

TICK = 10.0
_TICKS_UNTIL_STALLED = 4
"""Ticks are counted, and not seconds, since on Windows those go on while the machine sleeps."""


class StallWatch:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._lock = threading.Lock()
        self._is_in_a_step = False
        self._ticks = 0
        self._closed = threading.Event()

    def start(self) -> None:
        self._context.at_close.callback(self._closed.set)
        threading.Thread(target=self._watch, name="stall watch", daemon=True).start()

    @contextlib.contextmanager
    def step(self) -> Iterator[None]:
        self._is_in_a_step = True
        try:
            yield
        finally:
            with self._lock:
                was_stalled = self._ticks >= _TICKS_UNTIL_STALLED
                self._is_in_a_step = False
                self._ticks = 0
            if was_stalled:
                self._take_back()

    def _watch(self) -> None:
        while not self._closed.wait(TICK):
            with self._lock:
                if self._is_in_a_step:
                    self._ticks += 1
                if self._ticks == _TICKS_UNTIL_STALLED:
                    self._tell()

    def _tell(self) -> None:
        """The icon comes first, since our own files may lie on the same disk."""
        context = self._context
        context.reporter.stalled(STALLED)
        beat = dataclasses.replace(
            context.published,
            pid=os.getpid(),
            release=__version__,
            problems=[STALLED, *context.published.problems],
        )
        heartbeat.write(beat)
        event_feed.add(event_feed.problem(str(STALLED)))
        log.warning("%s", STALLED)
        context.reporter.problem(STALLED)

    def _take_back(self) -> None:
        heartbeat.write(self._context.published)
        self._context.reporter.resumed()
        self._context.wake()

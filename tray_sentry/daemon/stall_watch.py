"""Saying so when the worker is stuck in a step, as on a disk that hangs. The worker itself then cannot."""

import contextlib
import dataclasses
import logging
import os
import threading
import time
from collections.abc import Iterator

from tray_sentry import __version__
from tray_sentry.daemon.context import Context
from tray_sentry.state import event_feed, heartbeat, inbox, prefs
from tray_sentry.state.heartbeat import STALLED
from tray_sentry.storage import pulse
from tray_sentry.system.names import NAME

log = logging.getLogger(__name__)

TICK = 10.0
_TICK_WHILE_STALLED = 0.5
_SILENT_TICKS_UNTIL_STALLED = 3
_TAG = "stall"


class StallWatch:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._lock = threading.Lock()
        self._is_in_a_step = False
        self._is_stalled = False
        self._closed = threading.Event()

    def start(self) -> None:
        self._context.at_close.callback(self._closed.set)
        threading.Thread(target=self._watch, name="stall watch", daemon=True).start()

    @contextlib.contextmanager
    def step(self) -> Iterator[None]:
        pulse.beat()
        self._is_in_a_step = True
        try:
            yield
        finally:
            with self._lock:
                was_stalled = self._is_stalled
                self._is_in_a_step = False
                self._is_stalled = False
            if was_stalled:
                self._take_back()

    def _watch(self) -> None:
        silence = pulse.Silence()
        while not self._closed.wait(_TICK_WHILE_STALLED if self._is_stalled else TICK):
            with self._lock:
                is_silent = silence.look() >= _SILENT_TICKS_UNTIL_STALLED
                if self._is_stalled:
                    self._quit_if_asked()
                elif self._is_in_a_step and is_silent:
                    self._is_stalled = True
                    self._tell()

    def _quit_if_asked(self) -> None:
        """The worker cannot, and its thread would keep the process alive."""
        if self._context.is_stopping or inbox.DAEMON.holds(inbox.QUIT):
            heartbeat.clear()
            os._exit(0)

    def _tell(self) -> None:
        """The icon comes first, since our own files may lie on the same disk."""
        context = self._context
        context.reporter.stalled(STALLED)
        if not prefs.is_quiet(context.prefs, time.time()):
            context.reporter.message(f"{NAME} needs attention", str(STALLED), tag=_TAG)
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
        self._context.reporter.withdraw(_TAG)
        self._context.wake()

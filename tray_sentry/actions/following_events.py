"""The running daemon's events, for another process."""

import time
from collections.abc import Callable, Iterator

from tray_sentry.errors import Refused
from tray_sentry.state import event_feed, heartbeat, inbox
from tray_sentry.state.event_feed import Event
from tray_sentry.state.heartbeat import Heartbeat

_REST = 0.25
_STOPPED = "tray-sentry has stopped, so no session is checked. `tray-sentry` starts it."


def follow(is_wanted: Callable[[], bool] = lambda: True) -> Iterator[Event]:
    """It begins with how things stand, and goes on with the next daemon if this one stops."""
    reader = event_feed.Reader()
    standing = [event_feed.ready()]
    standing += [event_feed.problem(str(problem)) for problem in _once_started().problems]
    yield from standing
    time.sleep(_REST)  # A daemon adds its events just after its heartbeat.
    yield from (event for event in reader.take() if event not in standing)
    was_running = True
    while is_wanted():
        is_running = inbox.DAEMON.is_running()
        yield from reader.take()
        if was_running and not is_running:
            yield event_feed.problem(_STOPPED)
        was_running = is_running
        time.sleep(_REST)


def _once_started() -> Heartbeat:
    while beat := heartbeat.read():
        if beat.pid:
            return beat
        time.sleep(_REST)
    raise Refused("tray-sentry is not running.", "`tray-sentry` starts it.")

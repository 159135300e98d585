"""The running daemon's events, for another process."""

import time
from collections.abc import Iterator

from tray_sentry.errors import Refused
from tray_sentry.state import event_feed, heartbeat, inbox
from tray_sentry.state.event_feed import Event

_REST = 0.25
_STOPPED = "tray-sentry has stopped, so no session is checked. `tray-sentry` starts it."


def follow() -> Iterator[Event]:
    """For ever. It begins with how things stand, and goes on with the next daemon if this one stops."""
    reader = event_feed.Reader()
    beat = heartbeat.read()
    if beat is None:
        raise Refused("tray-sentry is not running.", "`tray-sentry` starts it.")
    if beat.pid:  # One that is still starting will say this itself.
        yield event_feed.ready()
        for problem in beat.problems:
            yield event_feed.problem(str(problem))
    was_running = True
    while True:
        is_running = inbox.DAEMON.is_running()
        yield from reader.take()
        if was_running and not is_running:
            yield event_feed.problem(_STOPPED)
        was_running = is_running
        time.sleep(_REST)

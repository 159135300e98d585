"""Moving the sessions that were asked to move when they exit."""

import math
import threading
from functools import partial

from tray_sentry.actions.moves import live
from tray_sentry.actions.result import Result
from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Step
from tray_sentry.state import log, move_requests

_LOOK_AGAIN_AFTER = 1.0


class Exits:
    """A move reads the whole store, so it has a thread of its own."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._failed: set[str] = set()
        self._is_one_exiting = False
        """Its entry is gone from the registry, but its process is not yet."""

    def while_one_is_exiting(self, context: Context, last: float) -> float:
        return last + _LOOK_AGAIN_AFTER if self._is_one_exiting else math.inf

    def check(self, context: Context, step: Step) -> None:
        self._is_one_exiting = False
        ended = set()
        for request in move_requests.pending():
            open_sessions = context.catalog.profile(request.profile).open_sessions
            if request.session_id in self._failed or open_sessions.processes_of(request.session_id):
                continue
            if live.has_ended(request):
                ended.add(request.session_id)
            else:
                self._is_one_exiting = True
        is_moving = self._thread is not None and self._thread.is_alive()
        if ended and not is_moving:
            self._thread = threading.Thread(target=self._move, args=[context, ended])
            self._thread.start()

    def _move(self, context: Context, ids: set[str]) -> None:
        try:
            results = live.move_exited()
        except Exception as error:
            self._failed |= ids
            results = [Result("A session that has exited was not moved.", failures=[log.explain(error)])]
        for result in results:
            context.report_back(partial(context.reporter.outcome, result))

"""Moving the sessions that were asked to move when they exit."""

import threading
from collections.abc import Callable

from tray_sentry.actions.moves import live
from tray_sentry.actions.result import Result
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import log, move_requests


class Exits:
    """A move reads the whole store, so it has a thread of its own."""

    def __init__(self, submit: Callable[[Callable[[Catalog], object]], None], tell: Callable[[str, str], None]) -> None:
        self._submit, self._tell = submit, tell
        self._thread: threading.Thread | None = None
        self._failed: set[str] = set()
        self.is_one_exiting = False
        """Its entry is gone from the registry, but its process is not yet."""

    def check(self, catalog: Catalog) -> None:
        requests = [
            request
            for request in move_requests.pending()
            if not catalog.profile(request.profile).open_sessions.processes_of(request.session_id)
            and request.session_id not in self._failed
        ]
        ended = {request.session_id for request in requests if live.has_ended(request)}
        self.is_one_exiting = len(ended) < len(requests)
        if ended and not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._move, args=[ended])
            self._thread.start()

    def _move(self, ids: set[str]) -> None:
        try:
            results = live.move_exited()
        except Exception as error:
            self._failed |= ids
            results = [Result("A session that has exited was not moved.", [log.explain(error)])]
        for result in results:
            self._submit(lambda catalog, result=result: self._tell(result.message, " ".join(result.warnings)))  # type: ignore[misc]

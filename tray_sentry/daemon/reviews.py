"""When every project is looked at, and where: at once for some hundreds, and beyond that in another process."""

import threading
import time
from collections.abc import Callable
from functools import partial

from tray_sentry import state
from tray_sentry.audit.findings import Finding
from tray_sentry.daemon import review
from tray_sentry.sessions import project_list
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import log

_REST_FACTOR = 500
"""Unless one is urgent, the next review apart waits so many times as long as the last one took."""


class Reviews:
    def __init__(self, submit: Callable[[Callable[[Catalog], object]], None]) -> None:
        self._submit = submit
        self._is_running = self._is_wanted = self._is_urgent = False
        self._not_before = 0.0
        self._found: list[Finding] | None = None
        self.problems: list[str] = []

    def take(self, catalog: Catalog, renews_list: bool, wants_findings: bool, is_urgent: bool) -> list[Finding] | None:
        """The findings, if there are fresh ones."""
        if catalog.scale == 1:
            if renews_list:
                project_list.record_every_profile(catalog)
            return review.findings(catalog) if wants_findings else None
        self._is_wanted |= renews_list or wants_findings
        self._is_urgent |= is_urgent
        if not self._is_running and (self._is_urgent or (self._is_wanted and time.monotonic() > self._not_before)):
            self._is_running, self._is_wanted, self._is_urgent = True, False, False
            threading.Thread(target=self._run, daemon=True).start()
        found, self._found = self._found, None
        return found

    def _run(self) -> None:
        began = time.monotonic()
        found: list[Finding] | None = None
        try:
            found, problems = review.in_another_process()
        except Exception as error:
            problems = [f"Could not look at your projects' memory. {log.explain(error)}"]
        self._not_before = time.monotonic() + _REST_FACTOR * (time.monotonic() - began)
        self._submit(partial(self._finish, found, problems))

    def _finish(self, found: list[Finding] | None, problems: list[str], catalog: Catalog) -> None:
        self._found, self.problems, self._is_running = found, problems, False
        for profile in catalog.answering:
            profile.checker.read_known_projects(state.own_files())

"""Where the daemon's news goes. This one is the terminal; the tray is the other."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from tray_sentry.actions.result import Result
from tray_sentry.actions.status import Overview
from tray_sentry.audit.findings import TITLES, Finding
from tray_sentry.core.commands import runnable
from tray_sentry.daemon.alerts import Alert
from tray_sentry.errors import Problem
from tray_sentry.sessions.session import Session
from tray_sentry.state import event_feed


class Reporter:
    """Ignores everything. Its methods are called on the worker's thread."""

    has_tray = False
    is_for_people = True
    """A program that reads the events gets them all, even while notifications are held."""
    problems: Sequence[Problem] = ()
    """What the desktop lacks."""

    def ready(self) -> None: ...

    def session(self, session: Session) -> None:
        """Each new misplaced session, whether or not it leads to an alert."""

    def project(self, session: Session) -> None:
        """A session in a wrong folder has begun to work in a project."""

    def alert(self, alert: Alert) -> None: ...

    def finding(self, finding: Finding) -> None: ...

    def problem(self, problem: Problem) -> None:
        """Each one as soon as it appears, whether or not it leads to a message."""

    def stalled(self, problem: Problem) -> None:
        """On another thread, since the worker's is stuck. It must not touch the disk."""

    def resumed(self) -> None: ...

    def revise(self, alert: Alert) -> None:
        """In place of the one with its tag, if that still shows."""

    def withdraw(self, tag: str) -> None: ...

    def message(self, title: str, body: str, tag: str = "") -> None:
        """Something is wrong."""

    def outcome(self, result: Result) -> None:
        """Of a click, or of a move that has waited."""

    def follow_link(self, token: str) -> None: ...

    def show(self, overview: Overview, problems: list[Problem], findings: list[Finding], now: float) -> None: ...


class TextReporter(Reporter):
    def ready(self) -> None:
        print(event_feed.ready().text, flush=True)

    def alert(self, alert: Alert) -> None:
        print(f"{alert.title}. {' '.join(alert.body.splitlines())}", flush=True)

    def finding(self, finding: Finding) -> None:
        print(f"{TITLES[finding.kind]}. {runnable(finding.message)}", flush=True)


class JsonReporter(Reporter):
    is_for_people = False

    def _emit(self, event: str, facts: dict[str, Any]) -> None:
        sys.stdout.write(json.dumps({"event": event, **facts}) + "\n")
        sys.stdout.flush()

    def ready(self) -> None:
        self._emit("ready", {})

    def session(self, session: Session) -> None:
        self._emit("session", session.as_json())

    def project(self, session: Session) -> None:
        self._emit("project", session.as_json())

    def finding(self, finding: Finding) -> None:
        self._emit("finding", finding.as_json())

    def problem(self, problem: Problem) -> None:
        self._emit("problem", {"message": str(problem)})

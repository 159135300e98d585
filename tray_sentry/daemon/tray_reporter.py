"""The daemon's news as a tray icon and notifications."""

import textwrap
from functools import partial

from tray_sentry.actions import offers, processes, sessions
from tray_sentry.actions.result import Result
from tray_sentry.actions.status import Overview
from tray_sentry.audit.findings import Finding
from tray_sentry.daemon import menu
from tray_sentry.daemon.alerts import Alert
from tray_sentry.daemon.clicks import Clicks
from tray_sentry.daemon.reporter import Reporter
from tray_sentry.daemon.worker import Worker
from tray_sentry.errors import Problem
from tray_sentry.system.tray import Entry, Notice, Tone, Tray, TrayState


class TrayReporter(Reporter):
    has_tray = True

    def __init__(self, tray: Tray) -> None:
        self._tray = tray
        self._drawn_from: object = None
        self._state: TrayState | None = None

    def serve(self, worker: Worker) -> None:
        def note(problems: list[Problem]) -> None:
            self.problems = problems
            worker.context.wake()

        self._clicks = Clicks(worker.context)
        self._tray.on_activate = self._clicks.to_window("sessions")
        self._tray.on_problem = note
        self._tray.on_quit = worker.stop
        self._tray.link_command = processes.link_command()

    def follow_link(self, token: str) -> None:
        self._tray.follow_link(token)

    def alert(self, alert: Alert) -> None:
        self._tray.announce(self._notice_of(alert))

    def revise(self, alert: Alert) -> None:
        self._tray.revise(self._notice_of(alert))

    def _notice_of(self, alert: Alert) -> Notice:
        clicks = self._clicks
        groups = alert.groups
        buttons = [(offer.label(groups), clicks.to_offer(offer, groups)) for offer in offers.on_notification(groups)]
        return Notice(alert.title, alert.body, clicks.to_window("sessions"), buttons, alert.tag)

    def withdraw(self, tag: str) -> None:
        self._tray.withdraw(tag)

    def finding(self, finding: Finding) -> None:
        clicks = self._clicks
        buttons = clicks.for_finding(finding)
        self._tray.announce(
            Notice(
                finding.meaning.title,
                offers.text_beside_fixes(finding),
                clicks.to_finding(finding),
                buttons,
                finding.id,
            )
        )

    def message(self, title: str, body: str, tag: str = "") -> None:
        self._tray.announce(Notice(title, body, self._clicks.to_window("health"), tag=tag))

    def stalled(self, problem: Problem) -> None:
        summary = "Not guarding: the watch is stuck"
        entries = [
            Entry(summary),
            *map(Entry, textwrap.wrap(str(problem), 64)),
            Entry(),
            Entry("Quit", self._tray.close),
        ]
        self._tray.present(TrayState("unguarded", count=0, tooltip=summary, menu=entries))

    def resumed(self) -> None:
        self._drawn_from = None
        self._state = None

    def outcome(self, result: Result) -> None:
        body = " ".join([*result.warnings, *result.failures])
        if result.failures:
            self.message(result.message, body)
            return
        buttons = []
        if result.to_resume:
            resume = partial(sessions.go_on_with, conversation=result.to_resume)
            buttons.append(("Resume", self._clicks.to(resume, is_slow=True)))
        self._tray.announce(Notice(result.message, body, self._clicks.to_window("sessions"), buttons, tone=Tone.GOOD))

    def show(self, overview: Overview, problems: list[Problem], findings: list[Finding], now: float) -> None:
        source = (
            overview,
            problems,
            [finding.as_row() for finding in findings],
            overview.state(now),
            now // 60,
        )  # Ages are shown to the minute.
        if source != self._drawn_from:
            state = menu.tray_state(overview, problems, findings, now, self._clicks)
            self._drawn_from = source
            if state != self._state:
                self._state = state
                self._tray.present(state)

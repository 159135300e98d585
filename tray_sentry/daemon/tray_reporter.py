"""The daemon's news as a tray icon and notifications."""

from tray_sentry.actions import history, offers, processes, sessions
from tray_sentry.actions.status import Overview
from tray_sentry.audit.findings import TITLES, Finding
from tray_sentry.audit.kinds import Remedy
from tray_sentry.daemon import menu
from tray_sentry.daemon.alerts import Alert
from tray_sentry.daemon.clicks import Clicks
from tray_sentry.daemon.reporter import Reporter
from tray_sentry.daemon.worker import Worker
from tray_sentry.errors import Problem
from tray_sentry.system.tray import Notice, Tray, TrayState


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
        clicks = self._clicks
        groups = alert.groups
        buttons = [(offer.label(groups), clicks.to_offer(offer, groups)) for offer in offers.on_notification(groups)]
        self._tray.announce(Notice(alert.title, alert.body, clicks.to_window("sessions"), buttons, alert.tag))

    def finding(self, finding: Finding) -> None:
        clicks = self._clicks
        buttons = [(fix.label, clicks.to(fix.run, is_slow=True)) for fix in offers.fixes_for(finding)]
        text = f"{finding.text}\n{offers.RELINK_ALL_MEANS}" if len(buttons) > 1 else finding.text
        if Remedy.KEEP_HISTORY in finding.meaning.remedies:
            buttons.append((history.BUTTON, clicks.to(history.keep_apart, is_slow=True)))
        buttons.append(("Dismiss", clicks.to(lambda catalog: sessions.dismiss_findings(catalog, [finding.id]))))
        self._tray.announce(Notice(TITLES[finding.kind], text, clicks.to_window("audit"), buttons, finding.id))

    def message(self, title: str, body: str) -> None:
        self._tray.announce(Notice(title, body, self._clicks.to_window("health")))

    def show(self, overview: Overview, problems: list[Problem], now: float) -> None:
        source = (overview, problems, overview.state(now), now // 60)  # Ages are shown to the minute.
        if source != self._drawn_from:
            state = menu.tray_state(overview, problems, now, self._clicks)
            self._drawn_from = source
            if state != self._state:
                self._state = state
                self._tray.present(state)

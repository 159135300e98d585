"""What the worker's jobs share, and the ways in which other threads reach them."""

from collections import deque
from collections.abc import Callable
from contextlib import ExitStack

from tray_sentry.audit.findings import Finding
from tray_sentry.daemon import watcher
from tray_sentry.daemon.alerts import Alerts
from tray_sentry.daemon.reporter import Reporter
from tray_sentry.daemon.watched_profile import WatchedProfile
from tray_sentry.errors import Problem
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import inbox, prefs
from tray_sentry.state.heartbeat import Heartbeat


class Context:
    def __init__(self, reporter: Reporter, wake: Callable[[], None], now: float) -> None:
        self.reporter = reporter
        self.wake = wake
        self.is_stopping = False
        self.clicks: deque[Callable[[Catalog], object]] = deque()
        """Actions of the user's that wait for the worker's thread."""
        self.news: deque[Callable[[], object]] = deque()
        """The same from our own threads. Unlike a click, it is no reason to judge everything again."""
        self.is_menu_stale = True
        self.is_reviewing = False
        self.review_problems: list[Problem] = []
        self.reviewed_findings: dict[str, Finding] = {}
        self.announced_losses: dict[str, Finding] = {}
        self.published = Heartbeat()
        self.scale = 1.0
        """The catalog's, as of the last sweep."""
        self.at_close = ExitStack()

        self._observer = watcher.start_observer()
        self.at_close.callback(self._observer.stop)
        self.watch_limit = watcher.WatchLimit(wake)
        self.at_close.callback(self.watch_limit.close)
        self.inbox_watch = watcher.FolderWatch(
            self._observer, str(inbox.DAEMON.folder), on_change=lambda names: wake(), deep=False
        )
        self._open_catalog(now)
        self.at_close.callback(self._close_catalog)

    def _open_catalog(self, now: float) -> None:
        self.prefs = prefs.load()
        self.catalog = Catalog()
        self.watched = [WatchedProfile(profile, self._observer, self.wake, now) for profile in self.catalog.profiles]
        self.alerts = Alerts(self.catalog)

    def _close_catalog(self) -> None:
        for watched in self.watched:
            watched.watch.close()
        self.catalog.close()

    def reopen_catalog(self, now: float) -> None:
        """For when the list of profiles has changed."""
        self._close_catalog()
        self._open_catalog(now)

    def close(self) -> None:
        self.at_close.close()

    @property
    def answering(self) -> list[WatchedProfile]:
        return [watched for watched in self.watched if watched.profile.is_answering]

    @property
    def standing_findings(self) -> list[Finding]:
        """Those that are announced, and neither cured nor dismissed."""
        return [*self.reviewed_findings.values(), *self.announced_losses.values()]

    # For any thread

    def stop(self) -> None:
        self.is_stopping = True
        self.wake()

    def submit(self, click: Callable[[Catalog], object]) -> None:
        self.clicks.append(click)
        self.wake()

    def report_back(self, news: Callable[[], object]) -> None:
        self.news.append(news)
        self.wake()

"""The sessions of every profile, judged by today's config. The daemon, the window and the commands all ask here."""

import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Self, TypeVar

from tray_sentry import state
from tray_sentry.claude.profile import all_layouts
from tray_sentry.core.layout import Layout
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import Refused
from tray_sentry.sessions.index import Index
from tray_sentry.sessions.profile_sessions import ProfileSessions
from tray_sentry.sessions.scanner import Progress
from tray_sentry.sessions.session import Session
from tray_sentry.state.log import Failures

T = TypeVar("T")
RECENT = 30 * 86400
_MANY = 300


class Catalog:
    def __init__(self, layouts: list[Layout] | None = None, persistent: bool = True) -> None:
        """Without `persistent` it reads everything afresh and writes nothing."""
        self.index = Index(Path(state.own_files().index) if persistent else None)
        self._seen: tuple[int, object] | None = None
        self._next_scan = 0.0
        self.read_at = 0.0
        """When the last `refresh` began."""
        self.failures = Failures()
        self.profiles = [ProfileSessions(layout, self.index, self.failures) for layout in layouts or all_layouts()]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.index.close()

    @property
    def main(self) -> ProfileSessions:
        return self.profiles[0]

    @property
    def answering(self) -> list[ProfileSessions]:
        """Those that could be read when that was last tried."""
        return [profile for profile in self.profiles if profile.is_answering]

    def together(self, work: Callable[[], T]) -> T:
        """For work on many folders. See `Disk.together`."""
        return self.main.layout.disk.together(work)

    def profile(self, root: str) -> ProfileSessions:
        return next((profile for profile in self.profiles if profile.root == root), self.main)

    def refresh(self, progress: Progress | None = None) -> Self:
        self.read_at = time.time()
        generation = None
        while generation != self.index.generation:  # An index that fails on the way starts again empty.
            generation = self.index.generation
            for profile in self.profiles:
                with profile.contained():
                    profile.reload()
                    profile.scanner.scan(thorough=True, progress=progress)
                    profile.read_running()
                profile.forget_verdicts()
        return self

    @property
    def scale(self) -> float:
        """1 up to some hundreds of folders, and more beyond. What is done now and then waits so many times as long."""
        counts = (len(profile.scanner.buckets) + len(profile.checker.listed.paths()) for profile in self.answering)
        return max(1.0, sum(counts) / _MANY)

    def catch_up(self, is_idle: bool = False) -> bool:
        """A cheaper `refresh`, to be repeated. Says whether anything changed, by whatever process.

        While the user `is_idle`, a large store is scanned less often. What the daemon finds still shows at once.
        """
        scans = not is_idle or time.monotonic() > self._next_scan
        self.index.reconnect()
        earlier = self._seen
        self._seen = (self.index.generation, self.index.query("PRAGMA data_version"))
        changed = earlier != self._seen
        for profile in self.profiles:
            thorough = earlier is None or earlier[0] != self.index.generation
            with profile.contained():
                changed |= profile.reload() | (scans and profile.scanner.scan(thorough)) | profile.read_running()
            if changed:
                profile.forget_verdicts()
        if scans:
            self._next_scan = time.monotonic() + (self.scale - 1) * 4
        return changed

    def sessions(self, used_since: float = 0) -> Iterator[Session]:
        for profile in self.answering:
            yield from profile.sessions(used_since)

    def misplaced(self, recent_only: bool = True) -> Iterator[Session]:
        """Dismissed or not."""
        for profile in self.answering:
            yield from profile.misplaced(time.time() - RECENT if recent_only else 0)

    def find(self, prefixes: Iterable[str]) -> list[Session]:
        everything = list(self.sessions())
        found = {}
        for prefix in prefixes:
            matches = [session for session in everything if session.id == prefix]
            matches = matches or [session for session in everything if prefix and session.id.startswith(prefix)]
            if not matches:
                raise Refused(
                    f"No session's id starts with {short_path(prefix)}. `tray-sentry sessions --all` lists them."
                )
            if len({session.id for session in matches}) > 1:
                names = ", ".join(plain(session.id) for session in matches[:3])
                raise Refused(
                    f"{short_path(prefix)} fits {len(matches)} sessions, such as {names}. Give more of the id."
                )
            found[matches[0].id] = matches[0]
        return list(found.values())

    def problems(self) -> list[str]:
        """What is wrong, the gravest first."""
        found = []
        for profile in self.profiles:
            if profile.error:
                meanwhile = " The last working version of it still applies." if profile.config.is_guarded else ""
                found.append(f"{profile.error}.{meanwhile}")
        found += filter(None, [self.index.problem, *self.failures.problems()])
        for profile in self.profiles:
            config = profile.config
            found += [] if profile.error else config.problems
            found += [f"Cannot read {plain(cause)}" for cause in list(profile.scanner.unreadable.values())[:3]]
            found += profile.denied_homes()[:3]
            if profile.was_renamed():
                old, new = plain(config.entry), plain(config.machine)
                found.append(f"This machine is now called {new}. The homes of its earlier name, {old}, still apply.")
        return list(dict.fromkeys(found))

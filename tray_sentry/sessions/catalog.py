"""The sessions of every profile, judged by today's config. The daemon, the window and the commands all ask here."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Self, TypeVar

from tray_sentry.claude.profile import all_layouts
from tray_sentry.core.layout import Layout
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import Problem, Refused
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.records import Records
from tray_sentry.sessions.scanner import Progress
from tray_sentry.sessions.session import Session
from tray_sentry.state.log import Failures

T = TypeVar("T")
RECENT = 30 * 86400
_MANY_FOLDERS = 300
_IDLE_SECONDS_PER_SCALE = 4
_MAX_NAMED = 3


class Catalog:
    def __init__(self, layouts: list[Layout] | None = None, persistent: bool = True) -> None:
        """Without `persistent` it reads every transcript afresh, and makes no file."""
        self.records = Records(persistent)
        self.index = self.records.index
        self.notices = self.records.notices
        self.failures = Failures()
        watched = all_layouts()
        self.profiles = [IndexedProfile(each, watched, self.records, self.failures) for each in layouts or watched]
        self.read_at = 0.0
        """When the last `refresh` began."""
        self._version: object = None
        self._scanned_generation = -1
        self._next_idle_scan = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.records.close()

    # Profiles

    @property
    def main(self) -> IndexedProfile:
        return self.profiles[0]

    @property
    def answering(self) -> list[IndexedProfile]:
        """Those that could be read when that was last tried."""
        return [profile for profile in self.profiles if profile.is_answering]

    @property
    def stores(self) -> list[IndexedProfile]:
        """One answering profile for each store. Of several that share `projects/` through a link, it is the first."""
        by_store: dict[str, IndexedProfile] = {}
        for profile in self.answering:
            by_store.setdefault(profile.scanner.store.root, profile)
        return list(by_store.values())

    def profile(self, root: str) -> IndexedProfile:
        return next((profile for profile in self.profiles if profile.root == root), self.main)

    @property
    def scale(self) -> float:
        """1 up to some hundreds of folders, and more beyond. What is done now and then waits so many times as long."""
        counts = (len(profile.scanner.buckets) + len(profile.checker.listed.paths()) for profile in self.answering)
        return max(1.0, sum(counts) / _MANY_FOLDERS)

    def together(self, work: Callable[[], T]) -> T:
        """For work on many folders. See `Disk.together`."""
        return self.main.layout.disk.together(work)

    # Keeping up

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

    def catch_up(self, is_idle: bool = False) -> bool:
        """A cheaper `refresh`, to be repeated. Says whether anything changed, by whatever process.

        While the user `is_idle`, a large store is scanned less often. What the daemon finds still shows at once.
        """
        self.records.reconnect()
        version = self.records.version()
        has_changed = version != self._version
        self._version = version
        is_refill = self._scanned_generation != self.index.generation
        self._scanned_generation = self.index.generation
        scans = is_refill or not is_idle or time.monotonic() > self._next_idle_scan

        for profile in self.profiles:
            with profile.contained():
                has_changed |= profile.reload()
                if scans:
                    has_changed |= profile.scanner.scan(thorough=is_refill)
                has_changed |= profile.read_running()
            if has_changed:
                profile.forget_verdicts()
        if scans:
            self._next_idle_scan = time.monotonic() + (self.scale - 1) * _IDLE_SECONDS_PER_SCALE
        return has_changed

    # Sessions

    def sessions(self, used_since: float = 0) -> Iterator[Session]:
        for profile in self.stores:
            yield from profile.sessions.all(used_since)

    def misplaced(self, recent_only: bool = True) -> Iterator[Session]:
        """Dismissed or not."""
        used_since = time.time() - RECENT if recent_only else 0
        for profile in self.stores:
            yield from profile.sessions.misplaced(used_since)

    def find(self, prefixes: Iterable[str]) -> list[Session]:
        everything = list(self.sessions())
        found = (_with_prefix(prefix, everything) for prefix in prefixes)
        return list({session.id: session for session in found}.values())

    # Problems

    def problems(self) -> list[Problem]:
        """What is wrong, the gravest first."""
        found = [_broken_config(profile) for profile in self.profiles if profile.error]
        found += [_lost_homes(profile) for profile in self.answering if profile.has_lost_its_homes()]
        if problem := self.records.problem():
            found.append(problem)
        found += self.failures.problems()
        for profile in self.profiles:
            found += _lesser_problems(profile)
        return list(dict.fromkeys(found))


def _with_prefix(prefix: str, sessions: list[Session]) -> Session:
    matches = [session for session in sessions if session.id == prefix]
    if prefix and not matches:
        matches = [session for session in sessions if session.id.startswith(prefix)]
    if not matches:
        raise Refused(f"No session's id starts with {short_path(prefix)}. `tray-sentry sessions --all` lists them.")
    if len({session.id for session in matches}) > 1:
        names = ", ".join(plain(session.id) for session in matches[:_MAX_NAMED])
        raise Refused(f"{short_path(prefix)} fits {len(matches)} sessions, such as {names}. Give more of the id.")
    return matches[0]


def _broken_config(profile: IndexedProfile) -> Problem:
    meanwhile = " The last working version of it still applies." if profile.config.is_guarded else ""
    return Problem(f"{profile.error}.{meanwhile}")


def _lost_homes(profile: IndexedProfile) -> Problem:
    cause = f"{short_path(profile.config.path)} no longer gives this machine a home, so no session is checked."
    if copies := profile.conflict_copies():
        return Problem(cause, f"A sync may have replaced it: the homes are still in {short_path(copies[0])}.")
    return Problem(cause, "If that was not meant, choose your projects again in the settings.")


def denied_homes(profile: IndexedProfile) -> list[Problem]:
    return [
        Problem(f"tray-sentry may not read {short_path(home)}, so its alerts can be wrong.", "Give it access there.")
        for home in profile.verdicts.denied_homes
    ]


def _lesser_problems(profile: IndexedProfile) -> list[Problem]:
    config = profile.config
    found = []
    if not profile.error:
        found += [Problem(cause) for cause in config.problems]
    unreadable = list(profile.scanner.unreadable.values())
    found += [Problem(f"Cannot read {plain(cause)}") for cause in unreadable[:_MAX_NAMED]]
    found += denied_homes(profile)[:_MAX_NAMED]
    if profile.was_renamed():
        cause = (
            f"This machine is now called {plain(config.machine)}. "
            f"The homes of its earlier name, {plain(config.entry)}, still apply."
        )
        found.append(Problem(cause))
    return found

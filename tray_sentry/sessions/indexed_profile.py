"""One profile's part of the catalog. It only holds its parts together, and renews them."""

from collections.abc import Collection
from contextlib import AbstractContextManager

from tray_sentry import state
from tray_sentry.claude import running
from tray_sentry.claude.open_sessions import OpenSessions
from tray_sentry.claude.profile import Profile
from tray_sentry.core import flags
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.disk import GONE
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import Layout, slug
from tray_sentry.core.prefs import Prefs
from tray_sentry.core.text import short_path
from tray_sentry.sessions.homes import Homes
from tray_sentry.sessions.judged_sessions import JudgedSessions
from tray_sentry.sessions.records import Records
from tray_sentry.sessions.scanner import Scanner
from tray_sentry.sessions.verdicts import Verdicts
from tray_sentry.state.log import Failures


class IndexedProfile(Profile):
    def __init__(self, layout: Layout, watched: list[Layout], records: Records, failures: Failures) -> None:
        """`watched` has every profile, since another may share this one's store."""
        self._watched = watched
        self.records = records
        self.index = records.index
        self.failures = failures
        super().__init__(layout)
        self.forget_verdicts()
        self.scanner = Scanner(layout, records.index, failures)
        self.open_sessions = OpenSessions(layout, registered=[])

    @property
    def checker(self) -> FolderChecker:
        return self.verdicts.checker

    @property
    def homes(self) -> Homes:
        return Homes(self.verdicts, self.index, self.scanner.buckets)

    @property
    def sessions(self) -> JudgedSessions:
        return JudgedSessions(self.verdicts, self.records, self.open_sessions)

    def contained(self, job: str = "read the sessions in") -> AbstractContextManager[None]:
        """The error boundary around a job for this profile."""
        return self.failures.contain(f"{job} {short_path(self.root)}")

    def reload(self, preferences: Prefs | None = None) -> bool:
        has_changed = super().reload(preferences)
        if has_changed:
            self.forget_verdicts()
        return has_changed

    def forget_verdicts(self) -> None:
        self.verdicts = Verdicts(self, self.records, self.failures)

    def reconsider(self, folders: Collection[str]) -> None:
        """Judges these folders afresh, as when a session has started in them."""
        if folders:
            self.verdicts = self.verdicts.without(folders)

    def note_starts(self, folders: Collection[str]) -> None:
        if self.look_where_sessions_start(folders):
            self.forget_verdicts()
        self.reconsider(folders)

    def avoid_private_areas(self) -> None:
        super().avoid_private_areas()
        self.look_where_sessions_start(launch.cwd for launch in self.open_sessions.registered)

    def read_running(self) -> bool:
        """Says whether they changed."""
        earlier = set(self.open_sessions.registered)
        self.open_sessions = OpenSessions.read(self.layout, self._watched)
        present = set(self.open_sessions.registered)
        for launch in filter(running.is_out_of_reach, present - earlier):
            if self.layout.disk.presence(launch.cwd) == GONE:  # It was never here, so it has not moved.
                Flags(state.own_files(), flags.OUT_OF_REACH).try_to_set(slug(launch.cwd))
        self.note_starts({launch.cwd for launch in present - earlier})
        return earlier != present

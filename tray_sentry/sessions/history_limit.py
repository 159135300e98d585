"""The real limit on a profile's conversations: the shortest that a start in any known folder puts into effect."""

import math

from tray_sentry import state
from tray_sentry.core import entrypoints, flags, history
from tray_sentry.core.flags import Flags
from tray_sentry.core.history import Limit
from tray_sentry.sessions.index import Row
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.state import prefs


class RealLimit:
    def __init__(self, profile: IndexedProfile, instead: dict[str, bytes] | None = None) -> None:
        """`instead` has, by path, what settings files are taken to hold."""
        self._profile = profile
        limits = history.Limits(profile.layout, instead)
        self.of_profile = limits.of_profile
        self.is_paused = limits.is_paused
        self._desktop_days = limits.desktop_days
        places = profile.layout.disk.together(lambda: list(map(profile.verdicts.place, _known_folders(profile))))
        found = filter(None, map(limits.lowered_at, places))
        self.lowered = sorted(found, key=lambda limit: limit.days)
        """One for each start folder whose settings lower it, the shortest first."""

    @property
    def shortest(self) -> Limit:
        return self.lowered[0] if self.lowered else self.of_profile

    @property
    def has_lapsed(self) -> bool:
        """Whether `keep_history` was turned on, and yet the settings have no limit, as after they were replaced."""
        if self.of_profile.source != history.DEFAULT or self._profile.layout.disk.mount:
            return False
        return prefs.load().keep_history

    @property
    def days_for_the_desktop_app(self) -> int:
        """0 if the cleanup spares its conversations. Their own limit only counts where it is the longer one."""
        if self.of_profile.source == history.MANAGED:
            return self.shortest.days
        if not self._desktop_days:
            return 0
        return max(self._desktop_days, self.shortest.days)

    def deleted_at(self, last_used: float, entrypoint: str) -> float:
        days = self.shortest.days
        if entrypoints.is_the_desktop_app(entrypoint):
            days = self.days_for_the_desktop_app
        if self.is_paused or not days:
            return math.inf
        return last_used + days * history.DAY

    def unused_since(self, moment: float) -> list[Row]:
        """The conversations that are deleted before one that was last used at `moment`."""
        rows = self._profile.index.unused_since(self._profile.root, moment)
        edge = moment + self.shortest.seconds
        return [row for row in rows if self.deleted_at(row.modified, row.entrypoint) < edge]


def _known_folders(profile: IndexedProfile) -> list[str]:
    folders = {use.folder for use in profile.index.last_use(profile.root)}
    folders.update(launch.cwd for launch in profile.open_sessions.registered)
    folders.update(project.path for project in profile.checker.known.all())
    folders.update(home.path for home in profile.homes.all())
    folders.add(profile.layout.disk.user_dir)
    seen_by_the_hook = Flags(state.own_files(), flags.LOWERS_HISTORY)
    own_prefix = flags.bucket_name(profile.root, "")
    folders.update(seen_by_the_hook.text_of(name) for name in seen_by_the_hook.names() if name.startswith(own_prefix))
    return sorted(filter(None, folders))

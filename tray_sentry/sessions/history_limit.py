"""The real limit on a profile's conversations: the shortest that a start in any known folder puts into effect."""

from tray_sentry import state
from tray_sentry.core import entrypoints, flags, history
from tray_sentry.core.flags import Flags
from tray_sentry.core.history import Limit
from tray_sentry.sessions.index import Row
from tray_sentry.sessions.indexed_profile import IndexedProfile


class RealLimit:
    def __init__(self, profile: IndexedProfile, instead: dict[str, bytes] | None = None) -> None:
        """`instead` has, by path, what settings files are taken to hold."""
        self._profile = profile
        limits = history.Limits(profile.layout, instead)
        self.of_profile = limits.of_profile
        self.is_paused = limits.is_paused
        places = profile.layout.disk.together(lambda: list(map(profile.verdicts.place, _known_folders(profile))))
        found = filter(None, map(limits.lowered_at, places))
        self.lowered = sorted(found, key=lambda limit: limit.days)
        """One for each start folder whose settings lower it, the shortest first."""

    @property
    def shortest(self) -> Limit:
        return self.lowered[0] if self.lowered else self.of_profile

    def unused_since(self, moment: float) -> list[Row]:
        """The conversations that the cleanup can delete. It spares the Desktop app's, unless the limit is managed."""
        if self.is_paused:
            return []
        rows = self._profile.index.unused_since(self._profile.root, moment)
        if self.of_profile.source == history.MANAGED:
            return rows
        return [row for row in rows if not entrypoints.is_the_desktop_app(row.entrypoint)]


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

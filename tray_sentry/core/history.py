"""How long Claude Code keeps conversations. A session cleans up the whole profile, by its own folder's settings."""

from tray_sentry.core import claude_settings, identity
from tray_sentry.core.layout import MANAGED_SETTINGS, MAX_SETTINGS_BYTES, Layout, Place
from tray_sentry.core.text import counted, folder_name, short_path

DAY = 86400
DEFAULT_DAYS = 30
LONG_DAYS = 3650
"""What `keep_history` sets."""
KEEP_COMMAND = "`tray-sentry prefs keep_history on`"
_NOTICE = 5 * DAY

# Who sets a limit.
DEFAULT = "default"
USER = "user"
PROJECT = "project"
MANAGED = "managed"


class Limit:
    def __init__(self, days: int, source: str, file: str = "", place: Place | None = None) -> None:
        self.days = days
        self.source = source
        self.file = file
        self.place = place
        """For a project's: a start folder where it holds."""

    @property
    def seconds(self) -> int:
        return self.days * DAY

    @property
    def warned_after(self) -> float:
        """For how many seconds a conversation lies unused before its deletion is near."""
        return self.seconds - min(_NOTICE, self.seconds / 3)

    @property
    def key(self) -> str:
        """The same in all of one project's folders and worktrees."""
        return identity.digest("history-", self.place.memory_root if self.place else "", self.days)


class Limits:
    """Those of one profile. `instead` has, by native path, what files are taken to hold."""

    def __init__(self, layout: Layout, instead: dict[str, bytes] | None = None) -> None:
        self._layout = layout
        self._instead = instead or {}
        self.of_profile = self._managed() or self._users() or Limit(DEFAULT_DAYS, DEFAULT)
        """What holds wherever no project has a say."""
        user_settings = layout.user_settings()
        self.is_paused = claude_settings.stops_the_cleanup(user_settings) and self.of_profile.source != MANAGED
        """Claude Code deletes nothing while a mistake in the user's settings may hide a limit."""
        self.desktop_days = claude_settings.days_kept(user_settings, claude_settings.DESKTOP_DAYS)
        """0 if the user has set no limit for the Desktop app's conversations. A project cannot."""

    def _read(self, path: str) -> bytes:
        disk = self._layout.disk
        if disk.native(path) in self._instead:
            return self._instead[disk.native(path)]
        return disk.read(path, MAX_SETTINGS_BYTES)

    def _managed(self) -> Limit | None:
        """Of the files in `managed-settings.d`, the last by name counts most."""
        flavour = self._layout.flavour
        main = MANAGED_SETTINGS[flavour.name]
        folder = main.removesuffix(".json") + ".d"
        names = [name for name in self._layout.disk.names(folder) if name.endswith(".json")]
        parts = [flavour.join(folder, name) for name in sorted(names, reverse=True) if not name.startswith(".")]
        for path in [*parts, main]:
            if days := claude_settings.days_kept(self._read(path)):
                return Limit(days, MANAGED, path)
        return None

    def _users(self) -> Limit | None:
        path = self._layout.settings_file
        days = claude_settings.days_kept(self._instead.get(path, self._layout.user_settings()))
        return Limit(days, USER, path) if days else None

    def lowered_at(self, place: Place) -> Limit | None:
        """That of a session which starts there, if it is shorter than the profile's."""
        if self.of_profile.source == MANAGED or not place.settings:
            return None
        for path in self._layout.settings_paths(place):
            if days := claude_settings.days_kept(self._read(path)):
                return Limit(days, PROJECT, path, place) if days < self.of_profile.days else None
        return None


def cause_of(lowered: Limit) -> str:
    assert lowered.place is not None
    return (
        f"{folder_name(lowered.place.path)} sets {claude_settings.KEPT_DAYS} to {lowered.days}, in "
        f"{short_path(lowered.file)}. A session there deletes every project's conversations "
        f"{counted(lowered.days, 'day')} after their last use."
    )


def lapse_in(layout: Layout) -> str:
    return f"You turned keep_history on, but {short_path(layout.settings_file)} sets no limit."

"""Reading the preferences of this machine, which are kept apart from the synced config."""

from tray_sentry.core.disk import read_shared_file
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.quickjson import load_object

_MAX_BYTES = 1024 * 1024


class Prefs:
    """Each attribute is a key of the file, with its default. A value of the wrong type counts as absent."""

    notifications = True
    notify_headless = True
    warn_headless = True
    checkpoints = False
    checkpoints_since = 0.0
    """When their hooks were registered. 0 for those of an earlier release, which cannot tell a crash from an exit."""
    auto_move = False
    follow_memory = False
    follow_memory_asked = False
    keep_history = False
    """Whether the hook overrides each further project that lowers the limit."""
    keep_history_asked = False
    titles = False
    titles_asked = False
    machine = ""
    """The name under which this machine was last found in the config."""
    terminal = ""
    """The one that `setup` last ran in."""
    snoozed_until = 0.0
    profiles: list[str] = []  # noqa: RUF012 (replaced, never changed in place)

    def __init__(self, own: OwnFiles) -> None:
        try:
            saved = load_object(read_shared_file(own.prefs, _MAX_BYTES))
        except OSError:
            return
        for key, value in saved.items():
            is_known = not key.startswith("_") and hasattr(Prefs, key)
            if is_known and type(value) is type(getattr(Prefs, key)):
                setattr(self, key, value)
        self.profiles = [profile for profile in self.profiles if isinstance(profile, str)]

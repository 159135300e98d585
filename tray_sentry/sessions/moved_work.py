"""Where a folder that a session touched is now, if its project has been relinked since."""

from tray_sentry import state
from tray_sentry.core import flags, identity
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import Layout
from tray_sentry.sessions.touches import ELSEWHERE

_MAX_MOVES = 10


def flag_name(layout: Layout, old_folder: str) -> str:
    """For `flags.MOVED_TO`."""
    return identity.digest("p", layout.flavour.key(old_folder))


class MovedWork:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._flags = Flags(state.own_files(), flags.MOVED_TO)
        self._names = set(self._flags.names())

    def now_at(self, folder: str, started: float) -> str:
        """For a session that started then. ELSEWHERE if it may have meant either of two projects."""
        for _ in range(_MAX_MOVES):
            old = self._relinked_above(folder, started)
            if not old or self._layout.start_dir(old) != old:  # A link at the old place leads on by itself.
                return folder
            if self._layout.disk.is_folder(old):
                return folder if self._was_there(old, started) else ELSEWHERE
            new = self._flags.text_of(flag_name(self._layout, old))
            folder = new + folder[len(old) :]
        return ELSEWHERE

    def _was_there(self, folder: str, moment: float) -> bool:
        """Whether what lies there now was made by then, and did not come there by a move."""
        if folder in map(self._flags.text_of, self._names):
            return False
        return 0 < identity.birth_time(self._layout.disk, folder) <= moment

    def _relinked_above(self, folder: str, since: float) -> str:
        if not self._names or folder == ELSEWHERE:
            return ""
        for above in self._layout.flavour.lineage(folder):
            name = flag_name(self._layout, above)
            if name in self._names and self._flags.time_of(name) > since:
                return above
        return ""

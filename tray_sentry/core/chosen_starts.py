"""Wrong folders that the user chose on purpose, in the shell guard or with the plugin's Stay.

A choice is a flag whose text is the folder. Its name is when it was made, and once a session has claimed it, also that
session's id and process id.
"""

import os
import time

from tray_sentry.core import flags
from tray_sentry.core.flags import Flags
from tray_sentry.core.own_files import OwnFiles

_CLOCK_SLACK = 5
_WAITS_FOR_A_SESSION = 600
_LASTS = 30 * 86400


class _Choice:
    def __init__(self, name: str) -> None:
        self.name = name
        made, _, claim = name.partition("_")
        self.made = int(made) / 1e9 if made.isdigit() else 0.0
        self.is_claimed = bool(claim)
        self.session_id, _, self.pid = claim.rpartition("_")

    def covers(self, session_id: str, pid: str) -> bool:
        """It lasts for its session, and for whatever `/clear` starts in the same process."""
        if session_id and session_id == self.session_id:
            return True
        return bool(pid) and pid == self.pid

    def is_free_for(self, started: float) -> bool:
        return not self.is_claimed and -_CLOCK_SLACK < started - self.made < _WAITS_FOR_A_SESSION


class ChosenStarts:
    def __init__(self, own: OwnFiles) -> None:
        self._flags = Flags(own, flags.CHOSEN)

    def start_in(self, folder: str) -> None:
        """The next session in this folder starts there on purpose."""
        self._flags.prune(older_than=_LASTS)
        self._flags.set(str(time.time_ns()), folder)

    def stay_in(self, folder: str, session_id: str, pid: str) -> None:
        self._flags.prune(older_than=_LASTS)
        self._flags.set(f"{time.time_ns()}_{session_id}_{pid}", folder)

    def covers(self, folder: str, session_id: str, pid: str) -> bool:
        return any(choice.covers(session_id, pid) for choice in self._choices_of(folder))

    def claim(self, folder: str, session_id: str, pid: str, started: float) -> bool:
        """Like `covers`, and a choice that was made just before the session started becomes its own."""
        if self.covers(folder, session_id, pid):
            return True
        for choice in self._choices_of(folder):
            if not choice.is_free_for(started):
                continue
            path = self._flags.path(choice.name)
            try:
                os.rename(path, f"{path}_{session_id}_{pid}")
                return True
            except OSError:
                break
        # The hook and the daemon both ask, and the other may have claimed it just now.
        return self.covers(folder, session_id, pid)

    def _choices_of(self, folder: str) -> list[_Choice]:
        choices = []
        for name in self._flags.names():
            choice = _Choice(name)
            if time.time() - choice.made > _LASTS:
                continue
            if os.path.normcase(self._flags.text_of(name)) == os.path.normcase(folder):
                choices.append(choice)
        return choices

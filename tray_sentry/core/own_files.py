"""Where each of tray-sentry's own files is. docs/privacy.md says what they hold."""

import os

from tray_sentry.core.layout import slug

LAUNCHER_NAME = "tray_sentry_hook"


class OwnFiles:
    """The paths in one state folder. None of them need exist."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

        self.prefs = self._path("prefs.json")
        self.ledger = self._path("installed.json")
        self.backups = self._path("backups")
        self.launcher = self._path(f"{LAUNCHER_NAME}.py")

        self.index = self._path("index.sqlite")
        self.notices = self._path("notices.sqlite")
        self.watermarks = self._path("watermarks.json")
        self.worktrees = self._path("worktrees.sqlite")

        self.journals = self._path("journals")
        self.waiting_moves = self._path("moves")

        self.heartbeat = self._path("daemon.json")
        self.events = self._path("events")
        self.daemon_log = self._path("daemon.log")
        self.window_log = self._path("window.log")

        self.config_lock = self._path("config.lock")
        self.records_lock = self._path("records.lock")
        self.rescue_lock = self._path("rescue.lock")

    def _path(self, *names: str) -> str:
        return os.path.join(self.folder, *names)

    def known_projects(self, profile_root: str) -> str:
        return self._path("projects", slug(profile_root))

    def last_good_config(self, profile_root: str) -> str:
        return self._path("last-good", f"{slug(profile_root)}.json")

    def flags(self, kind: str) -> str:
        """The folder of one kind of `core.flags`."""
        return self._path(kind)

    def guard_script(self, name: str) -> str:
        """`name` is that of its template in `integrations/scripts`."""
        return self._path(name)

    def inbox(self, process: str) -> str:
        return self._path(f"{process}.inbox")

    def process_lock(self, process: str) -> str:
        return self._path(f"{process}.lock")

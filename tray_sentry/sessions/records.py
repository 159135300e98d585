"""The three databases that a catalog works from."""

import os

from tray_sentry import state
from tray_sentry.core.text import short_path
from tray_sentry.errors import Problem
from tray_sentry.sessions import index_versions
from tray_sentry.sessions.index import Index
from tray_sentry.state.notices import Notices
from tray_sentry.state.worktrees import Worktrees
from tray_sentry.storage.database import Database

_TRY_FIRST = "Free some disk space, close any program that has it open, or upgrade tray-sentry."


def _why_unusable(database: Database) -> str:
    return f"{short_path(str(database.path))} cannot be used ({database.failure})."


class Records:
    def __init__(self, persistent: bool) -> None:
        """Without `persistent`, the index is in memory and no file is made."""
        own = state.own_files()
        if not persistent and os.path.exists(own.index) and not os.path.exists(own.notices):
            Records(persistent=True).close()  # An earlier release's index holds what the other two should.
        self.notices = Notices(own.notices if persistent or os.path.exists(own.notices) else None)
        self.worktrees = Worktrees(own.worktrees if persistent or os.path.exists(own.worktrees) else None)
        self.index = Index(own.index if persistent else None, index_versions.migrations(self.notices, self.worktrees))
        self._all = (self.notices, self.worktrees, self.index)

    def close(self) -> None:
        for database in self._all:
            database.close()

    def reconnect(self, retries_failed: bool = True) -> None:
        for database in self._all:
            if retries_failed or not database.failure:
                database.reconnect()

    def version(self) -> object:
        """It differs after another process has written to any."""
        return [database.version() for database in self._all]

    def problem(self) -> Problem | None:
        """A full disk stops all three, so only the gravest is named."""
        if self.notices.failure:
            return Problem(
                f"{_why_unusable(self.notices)} Alerts still work, but what you dismiss may come back.",
                f"{_TRY_FIRST} Keep that file: nothing else records what you were told and what you dismissed.",
            )
        if self.index.failure:
            return Problem(
                f"tray-sentry's index {_why_unusable(self.index)} Alerts still work.",
                f"{_TRY_FIRST} Or delete that file, which is then rebuilt.",
            )
        if self.worktrees.failure:
            return Problem(
                f"tray-sentry's list of worktrees {_why_unusable(self.worktrees)} Alerts still work.",
                f"{_TRY_FIRST} Keep that file: nothing else records which project a removed worktree belonged to.",
            )
        return None

    def prune(self) -> float:
        """Forgets most of what concerns sessions that are gone. Returns the latest start among those forgotten."""
        self.index.prune_work()
        self.worktrees.prune(keep=self.index.folders())
        return self.notices.prune(self.index.existing_among)

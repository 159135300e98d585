"""Which start folders lay in a linked worktree. Once it is removed, nothing else tells whose its sessions are."""

import json
from collections.abc import Container

from tray_sentry.core.layout import Twin
from tray_sentry.storage.database import Database, statements

_MIGRATIONS = [statements("CREATE TABLE worktrees (folder TEXT PRIMARY KEY, twins TEXT) WITHOUT ROWID")]


class Worktrees(Database):
    def __init__(self, path: str | None) -> None:
        super().__init__(path, _MIGRATIONS, precious=("worktrees",))

    def twins_of(self, folder: str) -> list[Twin]:
        rows = self.query("SELECT twins FROM worktrees WHERE folder = ?", folder)
        if not rows:
            return []
        return [(repository, tuple(position)) for repository, position in json.loads(rows[0][0])]

    def remember(self, folder: str, twins: list[Twin]) -> None:
        self.query("REPLACE INTO worktrees VALUES (?, ?)", folder, json.dumps(twins))

    def prune(self, keep: Container[str]) -> None:
        unused = [row for row in self.query("SELECT folder FROM worktrees") if row[0] not in keep]
        self.write_many("DELETE FROM worktrees WHERE folder = ?", unused)

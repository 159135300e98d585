"""The index's formats, and the way from each to the next."""

import sqlite3
from functools import partial

from tray_sentry.state.notices import Notices, Started
from tray_sentry.state.worktrees import Worktrees
from tray_sentry.storage.database import Migration, statements

_TO_1 = """
    CREATE TABLE transcripts (
        profile TEXT, bucket TEXT, id TEXT, folder TEXT, ran_in TEXT, recorded INT, started REAL, modified REAL,
        size INT, entrypoint TEXT, is_subagent INT, handled INT, UNIQUE (id, profile, bucket));
    CREATE TABLE marks (key TEXT PRIMARY KEY, started REAL, is_new INT, dismissed INT) WITHOUT ROWID;
    CREATE TABLE stamps (kind TEXT, key TEXT, at REAL, PRIMARY KEY (kind, key)) WITHOUT ROWID;
    CREATE TABLE worktrees (folder TEXT PRIMARY KEY, twins TEXT) WITHOUT ROWID
"""
_TO_2 = """
    CREATE TABLE work (
        id TEXT, profile TEXT, counts TEXT, branch TEXT, rest TEXT, told INT DEFAULT 0, PRIMARY KEY (id, profile))
"""
# Transcripts are read again: version 2 did not keep where a moved one began, and counted work by project.
_TO_3 = """
    DROP TABLE transcripts;
    CREATE TABLE transcripts (
        serial INTEGER PRIMARY KEY AUTOINCREMENT, profile TEXT, bucket TEXT, id TEXT, folder TEXT, began_in TEXT,
        recorded INT, started REAL, modified REAL, size INT, entrypoint TEXT, is_subagent INT,
        UNIQUE (id, profile, bucket));
    DROP TABLE marks;
    DROP TABLE stamps;
    DROP TABLE worktrees;
    DROP TABLE work;
    CREATE INDEX by_bucket ON transcripts (bucket);
    CREATE INDEX unrecorded ON transcripts (recorded) WHERE recorded = 0;
    CREATE TABLE work (id TEXT, profile TEXT, touched TEXT, branch TEXT, reading TEXT, PRIMARY KEY (id, profile))
"""


def migrations(notices: Notices, worktrees: Worktrees) -> list[Migration]:
    return [statements(_TO_1), statements(_TO_2), partial(_to_3, notices, worktrees)]


def _to_3(notices: Notices, worktrees: Worktrees, index: sqlite3.Connection) -> None:
    """What cannot be rebuilt moves to files of its own. Copying it again does no harm, so a crash loses nothing."""

    def sessions(sql: str) -> list[Started]:
        return [Started(key, started) for key, started in index.execute(sql)]

    history = sessions("SELECT id, started FROM transcripts WHERE handled AND recorded AND NOT is_subagent")
    history += sessions("SELECT key, started FROM marks WHERE is_new = 0")
    new = sessions("SELECT key, started FROM marks WHERE is_new = 1")
    dismissed = sessions("SELECT key, started FROM marks WHERE dismissed")
    project_told = sessions("SELECT id, started FROM work JOIN transcripts USING (id, profile) WHERE told")
    topics = index.execute("SELECT kind, key, at FROM stamps").fetchall()
    twins = index.execute("SELECT folder, twins FROM worktrees").fetchall()

    notices.set_seen(history, is_new=False)
    notices.set_seen(new, is_new=True)
    notices.dismiss(dismissed)
    notices.set_project_told(project_told)
    notices.write_many("INSERT OR IGNORE INTO topics VALUES (?, ?, ?)", topics)
    worktrees.write_many("INSERT OR IGNORE INTO worktrees VALUES (?, ?)", twins)

    has_copied = any((history, new, dismissed, project_told, topics, twins))
    if has_copied and not (notices.is_on_disk and worktrees.is_on_disk):
        raise sqlite3.OperationalError("what you dismissed could not be moved out of it yet")
    statements(_TO_3)(index)

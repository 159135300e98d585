"""Sessions as lines of a table, for `sessions` and the picker."""

import functools
import time
from collections.abc import Callable

from tray_sentry.actions import listing
from tray_sentry.cli import tables
from tray_sentry.core import messages
from tray_sentry.core.text import brief_moment, plain, short_path, size
from tray_sentry.sessions.session import Session


def _started_in(session: Session, shorten: Callable[[str], str]) -> str:
    if session.folder:
        return shorten(session.folder)
    possible = session.assessment.candidates or (session.bucket,)
    return " or ".join(shorten(folder) for folder in possible)


def _last_used(session: Session) -> str:
    if session.live:
        return "running"
    return brief_moment(session.last_used, time.time())


def lines(sessions: list[Session], with_status: bool = False, indent: int = 0) -> list[str]:
    """The heading and one line each. On a terminal, the widest texts are shortened to fit."""
    shorten = functools.cache(short_path)
    names = listing.names_for(sessions)
    columns = {
        "ID": [plain(s.id[:8]) for s in sessions],
        "Last used": [_last_used(s) for s in sessions],
        "Size": [size(s.size) for s in sessions],
        "Status": [messages.status_label(s.assessment.status) if with_status else "" for s in sessions],
        "Started in": [_started_in(s, shorten) for s in sessions],
        "Project": [listing.project_label(s, names) for s in sessions],
        "Branch": [plain(s.branch) for s in sessions],
        "Title": [s.title for s in sessions],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells) or name == "Project"}
    return tables.lines(columns, {"Started in": 1, "Project": 1, "Branch": 1, "Title": 2}, ["Size"], indent=indent)

"""What a row of the list of sessions stands for: one session, or a script's runs folded into one."""

import time
from collections import defaultdict
from dataclasses import dataclass

from tray_sentry.core.text import brief_moment
from tray_sentry.sessions.session import Session


@dataclass(frozen=True)
class Row:
    key: str
    """It stays the same when the list is drawn again."""
    sessions: list[Session]
    is_fold: bool = False
    is_in_a_fold: bool = False

    @property
    def first(self) -> Session:
        return self.sessions[0]

    @property
    def when(self) -> str:
        if any(session.live for session in self.sessions):
            return "running"
        last_used = max(session.last_used for session in self.sessions)
        return brief_moment(last_used, time.time())


def _fold_key(session: Session) -> str:
    return f"{session.profile}\n{session.source or session.bucket}"


def arrange(sessions: list[Session], unfolded: set[str]) -> list[Row]:
    """In the order given. The runs of one folder stand where the first of them would."""
    runs = defaultdict(list)
    for session in sessions:
        if session.headless:
            runs[_fold_key(session)].append(session)
    rows = []
    for session in sessions:
        its_runs = runs[_fold_key(session)] if session.headless else []
        if len(its_runs) < 2:
            rows.append(Row(session.id, [session]))
        elif session is its_runs[0]:
            rows += _fold(its_runs, unfolded)
    return rows


def _fold(runs: list[Session], unfolded: set[str]) -> list[Row]:
    key = _fold_key(runs[0])
    rows = [Row(key, runs, is_fold=True)]
    if key in unfolded:
        rows += [Row(run.id, [run], is_in_a_fold=True) for run in runs]
    return rows

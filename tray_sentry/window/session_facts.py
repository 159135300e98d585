"""What the Sessions page shows, gathered off Tk's thread."""

from dataclasses import dataclass

from tray_sentry.actions import listing
from tray_sentry.actions.moves import live, rescue, undo
from tray_sentry.audit.advice import Adviser
from tray_sentry.core import messages
from tray_sentry.core.text import folder_label, folder_name, listed, short_path
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.session import Session

HOMES_IN_A_MENU = 12


@dataclass
class Facts:
    sessions: list[Session]
    sortable: list[Session]
    homes: dict[str, list[str]]
    """By profile, the main one first. Each has one more than a menu takes, if there are more."""
    problem: str
    can_undo: bool
    asks_about_titles: bool

    @property
    def main_homes(self) -> list[str]:
        """Those of the main profile."""
        return next(iter(self.homes.values()))


def gather(catalog: Catalog, reads_transcripts: bool, wants_all: bool) -> Facts:
    found = catalog.sessions() if wants_all else catalog.misplaced(recent_only=False)
    sessions = catalog.together(lambda: list(found))
    if reads_transcripts:
        sessions = listing.described(catalog, sessions)
    if not wants_all:
        sessions = [session for session in sessions if session.assessment.needs_a_move]
    problems = catalog.problems()
    return Facts(
        sessions=sessions,
        sortable=rescue.sortable(catalog, sessions),
        homes={profile.root: profile.homes.usual(HOMES_IN_A_MENU + 1) for profile in catalog.profiles},
        problem=str(problems[0]) if problems else "",
        can_undo=undo.can_undo(),
        asks_about_titles=bool(sessions) and listing.should_ask_about_titles(),
    )


def explain(catalog: Catalog, session: Session) -> str:
    verdict = session.assessment.verdict
    where = f"Started in {folder_label(session.folder, 100)}." if session.folder else "Its folder is not known."
    if verdict is None:
        return where
    return f"{where} {messages.not_loaded(verdict)}\n{_why(catalog, session)}"


def _why(catalog: Catalog, session: Session) -> str:
    candidates = list(map(folder_name, session.assessment.project_candidates))
    if live.is_waiting(session):
        return "It will be moved when it exits."
    if session.project_reason == "worked-in":
        return f"It worked in {short_path(session.project)}."
    if candidates and not session.assessment.needs_a_move:
        return f"It worked across {listed(candidates)}."
    if candidates:
        return f"It touched {listed(candidates)}, but too little shows where it belongs."
    return Adviser(catalog.profile(session.profile)).on(session).text

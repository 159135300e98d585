"""Sessions as a person recognises them: with their project, and with consent their title."""

import os
from collections import Counter
from collections.abc import Iterable

from tray_sentry.claude import titles
from tray_sentry.core.text import counted, folder_name, short_path
from tray_sentry.sessions import destination, loading
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.scanner import Progress
from tray_sentry.sessions.session import Session, session_label
from tray_sentry.sessions.work_reader import WorkReader
from tray_sentry.state import prefs

TITLES_QUESTION = (
    "Show each session's title or first words, so that you can recognise it? They are never saved or sent."
)
HOW_TO_SORT = "`tray-sentry rescue --auto` shows a preview first."


def sortable_text(count: int) -> str:
    return f"{counted(count, 'session')} can be moved to {'its project' if count == 1 else 'their projects'}."


def should_ask_about_titles() -> bool:
    preferences = prefs.load()
    return not preferences.titles and not preferences.titles_asked


def described(catalog: Catalog, sessions: Iterable[Session], progress: Progress | None = None) -> list[Session]:
    """The newest first. This reads what is new in their transcripts."""
    found = list(sessions)
    wants_titles = prefs.load().titles
    for profile in catalog.profiles:
        own = [session for session in found if session.profile == profile.root]
        reader = WorkReader(profile)
        works = reader.update(own, progress)
        loading.overrule(profile, own)
        for session in own:
            session.title = reader.title(session, works.get(session.id)) if wants_titles else ""
    return sorted(found, key=lambda session: -session.started)


def titles_of(catalog: Catalog, session_ids: set[str]) -> dict[str, str]:
    """Of those that have one. Empty without consent."""
    if not (session_ids and prefs.load().titles):
        return {}
    sessions = described(catalog, (session for session in catalog.sessions() if session.id in session_ids))
    return {session.id: session.title for session in sessions if session.title}


def note_description(path: str) -> str:
    return titles.description_of(path) if prefs.load().titles else ""


def name_of(session: Session) -> str:
    return session.title or session_label(session.id)


def project_names(paths: Iterable[str]) -> dict[str, str]:
    """By path: the folder's name, or the path where another of them has that name too."""
    names = {path: folder_name(path) for path in paths}
    counts = Counter(names.values())
    return {path: name if counts[name] == 1 else short_path(path) for path, name in names.items()}


def names_for(sessions: list[Session]) -> dict[str, str]:
    """`project_names` of all that their labels mention."""
    return project_names(destination.likely_homes(sessions))


def project_label(session: Session, names: dict[str, str]) -> str:
    """Its project's name, or the candidates with a question mark. `names` is from `names_for`."""
    if session.project:
        return names[session.project]
    candidates = session.assessment.project_candidates
    if not candidates:
        return ""
    return " or ".join(names[path] for path in candidates[:2]) + "?"


def fits(session: Session, search: str) -> bool:
    """Whether each word is in its folder, project, branch or title, or begins its id."""
    fields = (session.folder, session.project, *session.assessment.project_candidates, session.branch, session.title)
    text = "\n".join(fields).casefold()
    words = (os.path.expanduser(word).casefold() for word in search.split())
    return all(word in text or session.id.startswith(word) or word == session.how for word in words)

"""Where a session goes when it is moved or resumed. Every way of doing either asks here."""

from dataclasses import dataclass, field

from tray_sentry.core.disk import PRESENT
from tray_sentry.core.layout import Place
from tray_sentry.errors import NoMainHome, ProjectUnknown
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import Session


@dataclass
class Choice:
    """What the person has said about it. Each is a home's path."""

    for_all: str = ""
    by_session: dict[str, str] = field(default_factory=dict)
    for_the_rest: str = ""
    """For sessions of which nothing else tells."""


def path_of(session: Session, choice: Choice | None = None) -> str:
    """The person's word, or else its project, or else the only home that there is. Empty if none of those is."""
    choice = choice or Choice()
    return choice.for_all or choice.by_session.get(session.id) or session.suggested or choice.for_the_rest


def only_other_project(session: Session) -> str:
    """For a session at home whose edits all went to one other project. Only its own `/home` takes it there."""
    if session.assessment.misplaced or session.has_edited_its_project or len(session.also_works_in) != 1:
        return ""
    return session.also_works_in[0]


def _path_in(profile: IndexedProfile, session: Session | None, choice: Choice) -> str:
    """The only home also takes notes alone, and a session whose own folder could not be judged."""
    path = path_of(session, choice) if session else choice.for_all or choice.for_the_rest
    if path:
        return path
    only = profile.checker.only_home()
    return only.path if only else ""


def paths_of(profile: IndexedProfile, sessions: list[Session], choice: Choice) -> list[str]:
    """Each place that a move would go to, once, with "" for those that are unknown. It may be one of notes alone."""
    if not sessions:
        return [_path_in(profile, None, choice)]
    return list(dict.fromkeys(_path_in(profile, session, choice) for session in sessions))


def home_of(profile: IndexedProfile, session: Session | None, choice: Choice) -> Place:
    """Like `path_of`, but it refuses what cannot be. Without a session, it is for notes that no session takes along."""
    if path := _path_in(profile, session, choice):
        return profile.homes.at(path)
    if not profile.config.is_guarded:
        return profile.homes.main()
    raise ProjectUnknown


def default_home(profile: IndexedProfile) -> str:
    """For the rest, when no one can be asked: the main one of listed homes. Empty where that would be a guess."""
    if profile.config.auto_homes:
        return ""
    try:
        return profile.homes.main().path
    except NoMainHome:
        return ""


def likely_homes(sessions: list[Session]) -> list[str]:
    """Their projects, and those that they touched."""
    paths = (path for session in sessions for path in (session.project, *session.assessment.project_candidates))
    return list(dict.fromkeys(filter(None, paths)))


def homes_to_offer(profile: IndexedProfile, sessions: list[Session]) -> list[str]:
    """Every home that they could go to, the likeliest first."""
    nearby = profile.checker.choices(sessions[0].folder if sessions else "")
    others = [home.path for home in profile.homes.all() if home.presence == PRESENT]
    return list(dict.fromkeys(likely_homes(sessions) + nearby + others))

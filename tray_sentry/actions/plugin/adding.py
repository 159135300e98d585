"""Adding a project's memory to a session that stays where it is: when it touches that project, or when asked."""

import os

from tray_sentry.actions.plugin import checkpointing
from tray_sentry.actions.plugin.exchange import Exchange
from tray_sentry.actions.plugin.messages import ADD
from tray_sentry.core import held_memory
from tray_sentry.core.added_memory import MAX_PROJECTS
from tray_sentry.core.layout import Place
from tray_sentry.core.paths import is_too_deep
from tray_sentry.core.text import counted, folder_name, plain, short_path
from tray_sentry.errors import Refused
from tray_sentry.sessions.following import Following
from tray_sentry.sessions.session import Session
from tray_sentry.sessions.touches import ELSEWHERE
from tray_sentry.state import inbox, prefs

_IS_FULL = f"A session takes the memory of {MAX_PROJECTS} projects at most."
_RENEW = "Run `tray-sentry plugin on`, and start Claude Code again."


def memories_of(exchange: Exchange) -> list[Place]:
    """Its own, and then those that were added."""
    return [exchange.profile.verdicts.place(folder) for folder in (exchange.held().handed, *exchange.added.projects)]


def has(exchange: Exchange, project: Place) -> bool:
    return any(place.memory_id == project.memory_id for place in memories_of(exchange))


def lacks_notes_of(exchange: Exchange, project: Place) -> bool:
    return not has(exchange, project) and project.count_notes() > 0


def add(exchange: Exchange, project: Place) -> str:
    """Returns what to call it, such as "shop's memory (2 notes)"."""
    exchange.added.projects[project.path] = held_memory.fingerprint(project)
    exchange.save_added()
    checkpointing.name_them(exchange, project)
    inbox.DAEMON.send(inbox.REFRESH)
    return f"{folder_name(project.path)}'s memory ({counted(project.count_notes(), 'note')})"


def when_asked(exchange: Exchange, project: Place) -> None:
    name = folder_name(project.path)
    if has(exchange, project):
        exchange.say(f"This session already has {name}'s memory.")
    elif project.memory_dir is None:
        exchange.say(f"Nothing was added, since auto memory is turned off for {name}.")
    elif not project.count_notes():
        exchange.say(f"Nothing was added, since {name} has no notes.")
    elif not exchange.question.can_add:
        exchange.say(f"Nothing was added, since this session's plugin is out of date. {_RENEW}")
    elif exchange.added.is_full:
        raise Refused(f"{name}'s memory was not added. {_IS_FULL}")
    else:
        exchange.say(f"Added {add(exchange, project)}. Claude gets it with your next prompt.")


def by_name(exchange: Exchange, session: Session, name: str) -> None:
    """`/home +NAME`. Without a name, it is the project that the row offers."""
    project = exchange.home_called(name) if name else on_offer(exchange, session)
    if project is None:
        raise Refused("Name the project whose memory to add: /home +NAME")
    when_asked(exchange, project)


def ahead_of_a_move(exchange: Exchange, project: Place) -> None:
    """For a session that can move only when it ends."""
    checkpointing.name_them_and_crashes(exchange, project)
    if not lacks_notes_of(exchange, project):
        return
    if exchange.added.is_full:
        exchange.say(_IS_FULL)
    else:
        when_asked(exchange, project)


def command_for(exchange: Exchange, project: Place) -> str:
    """By its name, where that leads to it."""
    name = exchange.profile.layout.flavour.name_of(project.path)
    namesakes = [known for known in exchange.profile.checker.known.all() if os.path.basename(known.path) == name]
    is_clear = [known.path for known in namesakes] == [project.path]
    return f"/home {ADD}{plain(name) if is_clear else short_path(project.path)}"


def decline(exchange: Exchange, project: Place) -> None:
    exchange.added.declined.append(project.path)
    exchange.save_added()
    exchange.say(f"{folder_name(project.path)}'s memory stays out. `{command_for(exchange, project)}` adds it.")


def on_offer(exchange: Exchange, session: Session) -> Place | None:
    """The first project that it has edited, and whose notes it has neither got nor declined."""
    if exchange.added.is_full:
        return None
    for home in session.also_works_in:
        project = exchange.profile.verdicts.place(home)
        if home not in exchange.added.declined and lacks_notes_of(exchange, project):
            return project
    return None


def is_followed(exchange: Exchange, session: Session) -> bool:
    if not prefs.load().follow_memory:
        return False
    return Following(exchange.profile, session, exchange.kept.launch).has_more_than(memories_of(exchange))


def after_a_touch(exchange: Exchange, session: Session) -> None:
    """A tool has just read or edited something in the question's folder."""
    verdicts = exchange.profile.verdicts
    flavour = exchange.profile.layout.flavour
    folder = flavour.join(exchange.question.root, os.path.expanduser(exchange.question.folder))
    if is_too_deep(folder):
        return
    owner = verdicts.owner_of(folder)
    project = verdicts.home_at(owner)
    if owner not in ("", ELSEWHERE):
        _settle(exchange, folder, owner, project)
    if project is None or not is_followed(exchange, session) or not lacks_notes_of(exchange, project):
        return
    if project.path in exchange.added.declined:
        return
    if not Following(exchange.profile, session, exchange.kept.launch).includes(project):
        return
    if exchange.added.is_full:
        exchange.say(f"{folder_name(project.path)}'s memory was not added. {_IS_FULL}")
    else:
        exchange.say(f"Added {add(exchange, project)}, since this session works there.")


def _settle(exchange: Exchange, folder: str, owner: str, project: Place | None) -> None:
    """The plugin need not ask about that project again. It compares paths as the tool spelt them."""
    layout = exchange.profile.layout
    verdict = exchange.profile.verdicts.assess(owner).verdict
    if verdict and exchange.profile.checker.is_above_several(verdict):
        return
    home = project.path if project else ""
    for above in layout.flavour.lineage(folder):
        if layout.start_dir(above) == owner:
            exchange.kept.settled[above] = home
            if exchange.question.folder.startswith("~"):
                exchange.kept.settled[_with_a_tilde(above)] = home
            return


def _with_a_tilde(folder: str) -> str:
    user_folder = os.path.expanduser("~")
    if folder.startswith(os.path.join(user_folder, "")):
        return "~" + folder.removeprefix(user_folder)
    return folder


def forget_what_is_stale(exchange: Exchange) -> None:
    """A conversation that goes on in a project that was added loads that index itself, if it has changed since."""
    verdicts = exchange.profile.verdicts
    own = verdicts.place(exchange.held().handed)
    for home, fingerprint in list(exchange.added.projects.items()):
        project = verdicts.place(home)
        if project.memory_id == own.memory_id and held_memory.fingerprint(project) != fingerprint:
            del exchange.added.projects[home]
            exchange.save_added()

"""Deciding that a running session moves: for `/home`, for a request from outside, and for `auto_move`."""

from tray_sentry import state
from tray_sentry.actions import sessions
from tray_sentry.actions.moves import live, signals
from tray_sentry.actions.plugin.exchange import Exchange
from tray_sentry.actions.plugin.messages import Turn
from tray_sentry.claude import running
from tray_sentry.core import commands
from tray_sentry.core.chosen_starts import ChosenStarts
from tray_sentry.core.text import folder_name, short_path
from tray_sentry.errors import Refused
from tray_sentry.sessions import destination
from tray_sentry.sessions.destination import Choice
from tray_sentry.sessions.names import Names
from tray_sentry.sessions.session import Session
from tray_sentry.state import move_requests, prefs

_MAX_CHOICES = 9


def home(exchange: Exchange, session: Session) -> None:
    """`/home`, with a project's name or without."""
    question = exchange.question
    named = _folder_called(exchange, question.name) if question.name else ""
    choice = Choice(for_all=named)
    path = destination.path_of(session, choice)
    if not path:
        _list_choices(exchange, session)
    elif path == question.root or not (named or session.assessment.misplaced):
        exchange.say(f"This session is already in {folder_name(path)}.")
    else:
        _go(exchange, session, choice)
        exchange.say(f"Moving to {short_path(path)}…")


def stay(exchange: Exchange, session: Session) -> None:
    ChosenStarts(state.own_files()).stay_in(exchange.question.root, session.id, exchange.pid)
    move_requests.remove(session.id)
    sessions.dismiss(exchange.catalog, [session])
    exchange.say("This session stays here. /home still moves it.")


def unasked(exchange: Exchange, session: Session) -> None:
    is_busy = exchange.question.turn == Turn.RUNNING or exchange.kept.going_to
    if is_busy or len(session.processes) > 1:
        return
    request = move_requests.of(session.id)
    if request and request.undoes:
        go_back(exchange, request.to)
    elif request:
        _go(exchange, session, Choice(for_all=request.to))
        exchange.kept.is_requested = True
    elif _may_move_automatically(exchange, session):
        exchange.kept.moved = True  # Only once, so that it gives way to a declined question and to a typed /cd.
        _go(exchange, session, Choice())


def go_back(exchange: Exchange, folder: str) -> None:
    """To where it came from, which need not be a home."""
    exchange.kept.is_going_back = True
    exchange.kept.going_to = folder
    exchange.answer.cd = folder


def _may_move_automatically(exchange: Exchange, session: Session) -> bool:
    if not (prefs.load().auto_move and session.assessment.misplaced and session.project):
        return False
    if exchange.kept.moved or exchange.has_chosen_to_stay():
        return False
    if exchange.question.turn != Turn.NONE:
        return True
    # A prompt from the command line first runs where it was typed.
    return exchange.process is not None and not running.may_have_a_prompt(exchange.process)


def _go(exchange: Exchange, session: Session, choice: Choice) -> None:
    path = destination.home_of(exchange.profile, session, choice).path
    if len(session.processes) > 1:
        why = signals.why_several_cannot_move(session.processes)
        raise Refused(f"This session was not moved. {why} Exit it elsewhere, and try again.")
    for warning in live.losses(exchange.profile, session):
        exchange.say(warning)
    exchange.kept.going_to = path
    exchange.answer.cd = path


def _folder_called(exchange: Exchange, name: str) -> str:
    layout = exchange.profile.layout
    root = exchange.question.root
    is_quoted = len(name) > 2 and name[0] in "\"'" and name.endswith(name[0])
    if is_quoted and not layout.disk.is_folder(layout.flavour.join(root, name)):
        name = name[1:-1]
    return layout.start_dir(Names(exchange.catalog, root).home(name))


def _list_choices(exchange: Exchange, session: Session) -> None:
    likely = destination.likely_homes([session]) + exchange.profile.checker.choices(session.folder, _MAX_CHOICES)
    lines = [commands.home_in(path) for path in list(dict.fromkeys(likely))[:_MAX_CHOICES]]
    opening = "Nothing shows yet which project this session belongs to."
    if lines:
        exchange.say("\n".join([f"{opening} Choose one:", *lines]))
    else:
        exchange.say(f"{opening} Give its folder: /home FOLDER")

"""Deciding that a running session moves: for `/home`, for a request from outside, and for `auto_move`."""

from dataclasses import asdict

from tray_sentry import state
from tray_sentry.actions import sessions
from tray_sentry.actions.moves import live, signals
from tray_sentry.actions.plugin import adding, renewing
from tray_sentry.actions.plugin.exchange import Exchange
from tray_sentry.actions.plugin.messages import Turn
from tray_sentry.claude import running
from tray_sentry.core import commands
from tray_sentry.core.chosen_starts import ChosenStarts
from tray_sentry.core.text import folder_name, short_path
from tray_sentry.errors import Refused
from tray_sentry.sessions import destination
from tray_sentry.sessions.destination import Choice
from tray_sentry.sessions.session import Session
from tray_sentry.state import move_requests, prefs
from tray_sentry.state.move_requests import MoveRequest

_MAX_CHOICES = 9


def home(exchange: Exchange, session: Session) -> None:
    """`/home`, with a project's name or without."""
    question = exchange.question
    named = exchange.folder_called(question.name) if question.name else destination.only_other_project(session)
    choice = Choice(for_all=named)
    path = destination.path_of(session, choice)
    if not path:
        _list_choices(exchange, session)
    elif path == question.root or not (named or session.assessment.misplaced):
        exchange.say(f"This session is already in {folder_name(path)}.")
        renewing.if_changed(exchange)
        if exchange.is_renewed:
            exchange.say("Its memory has changed, and Claude gets it anew with your next prompt.")
    elif not question.can_cd:
        _go_when_it_ends(exchange, session, choice)
    else:
        _go(exchange, session, choice)
        exchange.say(f"Moving to {short_path(path)}…")


def stay(exchange: Exchange, session: Session) -> None:
    ChosenStarts(state.own_files()).stay_in(exchange.question.root, session.id, exchange.pid)
    move_requests.remove(session.id)
    sessions.dismiss(exchange.catalog, [session])
    exchange.say("This session stays here. /home still moves it.")


def unasked(exchange: Exchange, session: Session) -> None:
    is_in_a_turn = exchange.question.turn == Turn.RUNNING and exchange.question.can_cd
    is_busy = is_in_a_turn or exchange.kept.going_to
    if is_busy or len(session.processes) > 1:
        return
    request = move_requests.of(session.id)
    if not exchange.question.can_cd:
        _unasked_without_cd(exchange, session, request)
    elif request and request.undoes:
        go_back(exchange, request.to)
    elif request:
        _go(exchange, session, Choice(for_all=request.to))
        exchange.kept.is_requested = True
    elif _may_move_automatically(exchange, session):
        exchange.kept.moved = True  # Only once, so that it gives way to a declined question and to a typed /cd.
        _go(exchange, session, Choice())


def _unasked_without_cd(exchange: Exchange, session: Session, request: MoveRequest | None) -> None:
    if request and not request.undoes:
        adding.ahead_of_a_move(exchange, exchange.profile.verdicts.place(request.to))
    elif not request and session.project and _may_move_automatically(exchange, session):
        exchange.kept.moved = True  # Only once, so that it can be cancelled.
        _go_when_it_ends(exchange, session, Choice())


def _go_when_it_ends(exchange: Exchange, session: Session, choice: Choice) -> None:
    home = destination.home_of(exchange.profile, session, choice)
    adding.ahead_of_a_move(exchange, home)
    if exchange.process is None:
        exchange.say(f"To move the conversation too, run `tray-sentry rescue {session.id[:8]}` when it has ended.")
        return
    move_requests.add(MoveRequest(session.id, exchange.profile.root, home.path, asdict(exchange.process)))
    exchange.say(f"This conversation moves to {short_path(home.path)} when it ends.")


def go_back(exchange: Exchange, folder: str) -> None:
    """To where it came from, which need not be a home."""
    exchange.kept.is_going_back = True
    exchange.kept.going_to = folder
    exchange.answer.cd = folder


def _may_move_automatically(exchange: Exchange, session: Session) -> bool:
    if not (prefs.load().auto_move and session.assessment.needs_a_move and _is_its_home_certain(exchange, session)):
        return False
    if exchange.kept.moved or exchange.has_chosen_to_stay() or move_requests.was_called_off(session.id):
        return False
    if exchange.question.turn != Turn.NONE:
        return True
    # A prompt from the command line first runs where it was typed.
    return exchange.process is not None and not running.may_have_a_prompt(exchange.process)


def _is_its_home_certain(exchange: Exchange, session: Session) -> bool:
    """Its project, or at the start the only home, unless it stands in another project."""
    verdict = session.assessment.verdict
    if verdict is None or verdict.suggested is None:
        return False
    if verdict.project:
        return True
    return exchange.question.turn == Turn.NONE and not exchange.profile.checker.is_project_of_its_own(verdict)


def _go(exchange: Exchange, session: Session, choice: Choice) -> None:
    path = destination.home_of(exchange.profile, session, choice).path
    if len(session.processes) > 1:
        why = signals.why_several_cannot_move(session.processes)
        raise Refused(f"This session was not moved. {why} Exit it elsewhere, and try again.")
    for warning in live.losses(exchange.profile, session):
        exchange.say(warning)
    exchange.kept.going_to = path
    exchange.answer.cd = path


def _list_choices(exchange: Exchange, session: Session) -> None:
    likely = destination.likely_homes([session]) + exchange.profile.checker.choices(session.folder, _MAX_CHOICES)
    lines = [commands.home_in(path) for path in list(dict.fromkeys(likely))[:_MAX_CHOICES]]
    opening = "Nothing shows yet which project this session belongs to."
    if lines:
        exchange.say("\n".join([f"{opening} Choose one:", *lines]))
    else:
        exchange.say(f"{opening} Give its folder: /home FOLDER")

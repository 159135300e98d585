"""What follows when a running session has changed its folder: its new memory, and the notes that it wrote before."""

import os

from tray_sentry import state
from tray_sentry.actions.moves import rescue
from tray_sentry.actions.plugin import checkpointing, renewing, setting_out
from tray_sentry.actions.plugin.exchange import Exchange
from tray_sentry.actions.plugin.messages import TAKE_NOTES, Turn
from tray_sentry.claude.projects import SUFFIX
from tray_sentry.core import commands, flags, messages, saved_outputs
from tray_sentry.core.flags import Flags
from tray_sentry.core.held_memory import HeldMemory
from tray_sentry.core.layout import Place
from tray_sentry.core.text import counted, folder_name, listed, short_path
from tray_sentry.errors import EXPECTED, describe
from tray_sentry.rescue import journal, move_sessions
from tray_sentry.sessions.destination import Choice
from tray_sentry.state import inbox, move_requests


def arrive(exchange: Exchange) -> None:
    kept = exchange.kept
    origin = kept.root
    was_cancelled = kept.is_requested and move_requests.of(exchange.question.id) is None
    has_come_back = kept.is_going_back
    _end_the_journey(exchange)
    kept.root = exchange.question.root
    kept.moved = True
    kept.settled = {}
    if has_come_back:
        _arrive_back(exchange)
    elif was_cancelled:
        setting_out.go_back(exchange, origin)
    else:
        _arrive_in_a_project(exchange, origin)
    _tell_of_saved_outputs(exchange)
    checkpointing.follow_the_move(exchange)
    inbox.DAEMON.send(inbox.REFRESH)


def _tell_of_saved_outputs(exchange: Exchange) -> None:
    bucket = exchange.profile.layout.history_dir(exchange.question.root)
    if line := saved_outputs.line(os.path.join(bucket, exchange.question.id + SUFFIX)):
        exchange.tell(line)


def _end_the_journey(exchange: Exchange) -> None:
    exchange.kept.going_to = ""
    exchange.kept.is_requested = False
    exchange.kept.is_going_back = False


def _arrive_back(exchange: Exchange) -> None:
    question = exchange.question
    request = move_requests.of(question.id)
    if request and request.undoes:
        journal.forget(request.undoes)
        move_requests.remove(question.id)
    exchange.kept.notes = []
    exchange.say(f"Moved back to {short_path(question.root)}.")
    place = exchange.profile.verdicts.place(question.root)
    if _is_another_memory(exchange, place):
        _hand_over_memory(exchange, place)


def _arrive_in_a_project(exchange: Exchange, origin: str) -> None:
    verdicts = exchange.profile.verdicts
    verdict = verdicts.assess(exchange.question.root).verdict
    if not (verdict and verdict.project and verdict.project.memory_id == verdict.start.memory_id):
        return
    move_requests.remove(exchange.question.id)
    is_new_memory = _is_another_memory(exchange, verdict.start)
    if not (is_new_memory or verdicts.assess(origin).misplaced):  # Such as into a worktree of the same project.
        return

    exchange.say(f"Moved to {folder_name(verdict.project.path)}, with its instructions, settings and history.")
    if is_new_memory:
        _hand_over_memory(exchange, verdict.start)
        _offer_notes(exchange)
        checkpointing.name_them_and_crashes(exchange, verdict.start)
    _put_in_the_journal(exchange, origin)


def _is_another_memory(exchange: Exchange, place: Place) -> bool:
    return exchange.profile.verdicts.place(exchange.held().handed).memory_id != place.memory_id


def _put_in_the_journal(exchange: Exchange, origin: str) -> None:
    plan = move_sessions.made_by_claude_code(exchange.profile, exchange.session(), origin, exchange.question.root)
    try:
        journal.record(plan)
    except EXPECTED as error:
        exchange.say(f"`tray-sentry undo` cannot reverse this move. {describe(error)}")


def fail_to_arrive(exchange: Exchange) -> None:
    """As when the person declines to trust the folder."""
    exchange.say(f"This session was not moved to {short_path(exchange.kept.going_to)}, and stays where it is.")
    _end_the_journey(exchange)
    move_requests.call_off(exchange.question.id)


def _hand_over_memory(exchange: Exchange, home: Place) -> None:
    exchange.set_held(HeldMemory(exchange.question.root))
    renewing.note_what_it_has(exchange)
    exchange.kept.is_unchecked = True
    exchange.answer.reload = True
    Flags(state.own_files(), flags.RESCUED).set(exchange.question.id)
    if home.memory_dir:
        exchange.answer.tell = messages.moved_line(home.memory_dir)
    if exchange.question.turn == Turn.DONE and exchange.missing:  # A turn has already shown what will not work.
        check_memory(exchange)
    elif home.memory_dir and home.path not in exchange.added.projects:
        exchange.say("Its memory follows with your next prompt.")


def check_memory(exchange: Exchange) -> None:
    exchange.kept.is_unchecked = False
    if not exchange.missing:
        return
    exchange.set_held(HeldMemory(exchange.kept.launch, handed=exchange.held().handed))
    command = commands.claude_in(exchange.question.root, profile=exchange.profile.layout.config_dir)
    exchange.say(
        f"The memory is still missing: {listed(exchange.missing)}. This Claude Code does not let a plugin change "
        f"that. To load it, exit and run `{command} --continue`."
    )


def _offer_notes(exchange: Exchange) -> None:
    """The row offers its own. They are also named, since the row may go unanswered."""
    session = exchange.session()
    if not session.bucket:
        return
    home = exchange.question.root
    request = rescue.Request([session], choice=Choice(for_all=home))
    offered = rescue.notes_to_offer(exchange.catalog.refresh(), request)
    if session.has_edited_its_project and not session.also_works_in:  # So what it noted elsewhere is about here.
        offered += request.notes_in(exchange.profile).own_in_a_home(other_than=home)
    own = [note for note in offered if note.is_own]
    exchange.kept.notes = [note.path for note in own]
    if own:
        exchange.say(f"{move_sessions.staying_behind(own)} until you type /home {TAKE_NOTES}.")
    if others := [note for note in offered if note.editor and note.path not in exchange.kept.notes]:
        exchange.say(move_sessions.how_to_fetch(others, home))


def settle_notes(exchange: Exchange, takes_them: bool) -> None:
    paths = [path for path in exchange.kept.notes if os.path.exists(path)]
    exchange.kept.notes = []
    if not paths:
        exchange.say("There are no notes to move.")
        return
    if not takes_them:
        exchange.say("The notes stay where they are.")
        return
    catalog = exchange.catalog.refresh()
    request = rescue.Request([], paths, Choice(for_all=exchange.question.root), profile=exchange.profile.root)
    preview = rescue.preview(catalog, request)
    result = preview.carry_out(catalog, is_fresh=True)
    exchange.say(" ".join([f"Moved {counted(len(paths), 'note')} here.", *preview.warnings, *result.warnings]))
    exchange.answer.reload = True

"""What stays in force after an answer: the memory to name, the status entry, the row, and when to ask again."""

import os

from tray_sentry.actions.moves import live
from tray_sentry.actions.plugin.exchange import Exchange
from tray_sentry.actions.plugin.messages import LEAVE_NOTES, STAY, TAKE_NOTES, Button, Row
from tray_sentry.core import rule
from tray_sentry.core.text import counted, folder_label, folder_name, listed, plain
from tray_sentry.sessions import destination
from tray_sentry.sessions.session import Session
from tray_sentry.state import move_requests

_MATCHES_NOTHING = "\0"


def fill(exchange: Exchange, session: Session) -> None:
    kept = exchange.kept
    answer = exchange.answer
    held = exchange.held()
    at_launch = exchange.profile.verdicts.place(kept.launch)
    handed = exchange.profile.verdicts.place(held.handed)
    if at_launch.memory_id != handed.memory_id:
        answer.memory = {"from": at_launch.memory_dir or _MATCHES_NOTHING, "to": handed.memory_dir}
    answer.after_turn = kept.is_unchecked or move_requests.of(session.id) is not None
    if kept.moved or session.assessment.misplaced:  # A move from outside may be asked for, or undone.
        answer.signal = str(move_requests.signal_file(session.id))
    if kept.notes:
        answer.row = _notes_row(kept.notes)

    if session.assessment.misplaced:
        _for_a_stray(exchange, session)
    elif session.assessment.status == rule.HOME and answer.memory and exchange.missing and not kept.is_unchecked:
        answer.status = f"{folder_name(exchange.question.root)}'s memory is not fully loaded"


def _notes_row(paths: list[str]) -> Row:
    if len(paths) > 2:
        names = counted(len(paths), "note")
    else:
        names = listed([plain(os.path.basename(path), 40) for path in paths])
    buttons = [Button("Move here too", TAKE_NOTES), Button("Leave", LEAVE_NOTES)]
    return Row(f"Before the move, this session saved {names}.", buttons, hint=f"or type /home {TAKE_NOTES}")


def _for_a_stray(exchange: Exchange, session: Session) -> None:
    answer = exchange.answer
    if exchange.has_chosen_to_stay():
        return
    home = destination.path_of(session)
    if session.assessment.status == rule.SUBDIR:
        what = "a subfolder"
    elif home:
        what = "the wrong folder"
    else:
        what = "not a project"
    answer.status = f"{folder_label(exchange.question.root, 40)} is {what}. /home moves this session."
    answer.after_turn = True
    answer.during_turn = not home
    if home and not exchange.kept.going_to:
        text = f"This session belongs in {folder_name(home)}."
        if session.assessment.loses:
            text += f" Not loaded: {listed(list(session.assessment.loses))}."
        if lost_rewind := live.lost_rewind(exchange.profile, session):
            text += f" {lost_rewind}"
        answer.row = Row(text, [Button("Move", home), Button("Stay", STAY)], hint="or type /home")

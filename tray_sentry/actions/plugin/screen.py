"""What stays in force after an answer: the memory to name, the status entry, the row, and when to ask again."""

import os

from tray_sentry import state
from tray_sentry.actions.plugin import adding, index_texts
from tray_sentry.actions.plugin.exchange import Exchange
from tray_sentry.actions.plugin.messages import ADD, DECLINE, LEAVE_NOTES, STAY, TAKE_NOTES, Button, Row
from tray_sentry.core import held_memory, rule
from tray_sentry.core.layout import Place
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
    has_changed_since = (at_launch.memory_dir or "") != kept.launch_memory
    if at_launch.memory_id != handed.memory_id or has_changed_since:
        answer.memory = {"from": kept.launch_memory or _MATCHES_NOTHING, "to": handed.memory_dir}
    answer.watch = held_memory.change_signal(state.own_files())
    _for_added_memory(exchange, session)
    answer.after_turn = kept.is_unchecked or move_requests.of(session.id) is not None
    if (
        kept.moved or session.assessment.misplaced or exchange.added.projects
    ):  # A move from outside may be asked for, or undone.
        answer.signal = str(move_requests.signal_file(session.id))
    if kept.notes:
        answer.row = _notes_row(kept.notes)
    elif session.assessment.status != rule.ALLOWED and (project := adding.on_offer(exchange, session)):
        answer.row = _adding_row(exchange, project)

    if session.assessment.misplaced:
        _for_a_stray(exchange, session)
    elif session.assessment.status == rule.HOME and answer.memory and exchange.missing and not kept.is_unchecked:
        answer.status = f"{folder_name(exchange.question.root)}'s memory is not fully loaded"


def _for_added_memory(exchange: Exchange, session: Session) -> None:
    answer = exchange.answer
    verdicts = exchange.profile.verdicts
    answer.added = index_texts.added(exchange)
    memory_dirs = [verdicts.place(home).memory_dir for home in exchange.added.projects]
    answer.readable = [exchange.profile.layout.real_folder(folder) for folder in memory_dirs if folder]
    answer.follows = adding.is_followed(exchange, session)
    if answer.follows != exchange.added.is_followed:
        exchange.added.is_followed = answer.follows
        exchange.save_added()
    verdict = verdicts.assess(exchange.question.root).verdict
    if verdict and exchange.profile.checker.is_at_home_in_one(verdict):
        exchange.kept.settled[exchange.question.root] = exchange.question.root


def _adding_row(exchange: Exchange, project: Place) -> Row:
    text = f"This also works in {folder_name(project.path)}. Load its {counted(project.count_notes(), 'note')}?"
    buttons = [Button("Load", ADD + project.path), Button("No", DECLINE + project.path)]
    return Row(text, buttons, hint=f"or type {adding.command_for(exchange, project)}")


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
    request = move_requests.of(session.id)
    if request and not exchange.question.can_cd:
        answer.status = f"This session moves to {folder_name(request.to)} when it ends."
        return
    answer.after_turn = True
    home = destination.path_of(session)
    answer.during_turn = not home
    verdict = session.assessment.verdict
    if verdict and (verdict.is_harmless or verdict.is_a_passing_question):
        return
    if session.assessment.status == rule.SUBDIR:
        what = "a subfolder"
    elif home:
        what = "the wrong folder"
    else:
        what = "not a project"
    answer.status = f"{folder_label(exchange.question.root, 40)} is {what}. /home moves this session."
    if home and not exchange.kept.going_to:
        from tray_sentry.actions.moves import live  # Costly, and most tool calls do not come this far.

        text = f"This session belongs in {folder_name(home)}."
        if session.assessment.loses:
            text += f" Not loaded: {listed(list(session.assessment.loses))}."
        if lost_rewind := live.lost_rewind(exchange.profile, session):
            text += f" {lost_rewind}"
        answer.row = Row(text, [Button("Move", home), Button("Stay", STAY)], hint="or type /home")

"""Answering the plugin, which decides nothing itself."""

import dataclasses
from typing import Any

from tray_sentry.actions.plugin import adding, forking, index_texts, renewing, screen
from tray_sentry.actions.plugin.exchange import Exchange
from tray_sentry.actions.plugin.messages import ADD, DECLINE, LEAVE_NOTES, STAY, TAKE_NOTES, Ask, Question
from tray_sentry.claude.profile import layout_for
from tray_sentry.errors import EXPECTED, Refused, describe
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import move_requests


def answer(record: dict[str, Any]) -> dict[str, Any]:
    question = Question.from_json(record)
    if question.ask == Ask.BASE:
        return {"files": index_texts.base_files(layout_for(), question.root)}
    with Catalog([layout_for()], persistent=question.ask != Ask.INDEX) as catalog:
        exchange = Exchange(catalog, question)
        if question.ask == Ask.INDEX:
            added = [dataclasses.asdict(index) for index in index_texts.added(exchange)]
            return {"files": index_texts.handed_files(exchange), "added": added}
        try:
            _catch_up(exchange)
            if question.ask == Ask.TOUCH:
                adding.after_a_touch(exchange, exchange.session())
            else:
                _act(exchange)
        except EXPECTED as error:
            exchange.say(describe(error))
            if isinstance(error, Refused):
                exchange.say(error.command_hint)
            if question.ask != Ask.HOME:  # It would fail again after each turn.
                move_requests.remove(question.id)
        screen.fill(exchange, exchange.session())
        return exchange.answer.as_json()


def _catch_up(exchange: Exchange) -> None:
    """With what has happened since the last question."""
    question = exchange.question
    renewing.catch_up(exchange)
    if question.id != exchange.kept.session_id:
        exchange.kept.session_id = question.id
        exchange.kept.settled = {}
        adding.forget_what_is_stale(exchange)
    if question.carried is not None:
        forking.take_over_from_the_parent(exchange, question.carried)
    if question.ask != Ask.TOUCH or question.root != exchange.kept.root:
        _catch_up_with_moves(exchange)
    if question.carried is not None:
        forking.warn_for_the_hook(exchange)


def _catch_up_with_moves(exchange: Exchange) -> None:
    from tray_sentry.actions.plugin import arriving  # Moves are costly to import, and a tool call waits for its answer.

    question = exchange.question
    if question.root != exchange.kept.root:
        arriving.arrive(exchange)
    elif question.ask == Ask.AFTER_CD and exchange.kept.going_to:
        arriving.fail_to_arrive(exchange)
    if question.ask == Ask.AFTER_TURN and exchange.kept.is_unchecked:
        arriving.check_memory(exchange)


def _act(exchange: Exchange) -> None:
    from tray_sentry.actions.plugin import arriving, setting_out

    question = exchange.question
    session = exchange.session()
    if question.ask != Ask.HOME:
        setting_out.unasked(exchange, session)
    elif question.name.startswith(ADD):
        adding.by_name(exchange, session, question.name.removeprefix(ADD).strip())
    elif question.name.startswith(DECLINE):
        adding.decline(exchange, exchange.home_called(question.name.removeprefix(DECLINE).strip()))
    elif question.name == STAY:
        setting_out.stay(exchange, session)
    elif question.name in (TAKE_NOTES, LEAVE_NOTES):
        arriving.settle_notes(exchange, takes_them=question.name == TAKE_NOTES)
    else:
        setting_out.home(exchange, session)

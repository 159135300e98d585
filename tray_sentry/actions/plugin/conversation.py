"""Answering the plugin, which decides nothing itself."""

import os
from typing import Any

from tray_sentry.actions.plugin import arriving, screen, setting_out
from tray_sentry.actions.plugin.exchange import Exchange
from tray_sentry.actions.plugin.messages import LEAVE_NOTES, STAY, TAKE_NOTES, Ask, Question
from tray_sentry.claude import memory_index
from tray_sentry.claude.profile import layout_for
from tray_sentry.core import notes
from tray_sentry.errors import EXPECTED, Refused, describe
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import move_requests


def answer(record: dict[str, Any]) -> dict[str, Any]:
    question = Question.from_json(record)
    with Catalog([layout_for()], persistent=question.ask != Ask.INDEX) as catalog:
        exchange = Exchange(catalog, question)
        if question.ask == Ask.INDEX:
            return {"files": _index_files(exchange)}
        try:
            _catch_up(exchange)
            _act(exchange)
        except EXPECTED as error:
            exchange.say(describe(error))
            if isinstance(error, Refused):
                exchange.say(error.command_hint)
            if question.ask != Ask.HOME:  # It would fail again after each turn.
                move_requests.remove(question.id)
        screen.fill(exchange, exchange.session())
        return exchange.answer.as_json()


def _index_files(exchange: Exchange) -> list[dict[str, str]]:
    memory_dir = exchange.profile.verdicts.place(exchange.held().handed).memory_dir
    if memory_dir is None:
        return []
    text = memory_index.as_loaded(exchange.profile.layout.read_index(memory_dir))
    if not text:
        return []
    return [{"path": os.path.join(memory_dir, notes.INDEX), "kind": "memory", "content": text}]


def _catch_up(exchange: Exchange) -> None:
    """With what has happened since the last question."""
    question = exchange.question
    if question.root != exchange.kept.root:
        arriving.arrive(exchange)
    elif question.ask == Ask.AFTER_CD and exchange.kept.going_to:
        arriving.fail_to_arrive(exchange)
    if question.ask == Ask.AFTER_TURN and exchange.kept.is_unchecked:
        arriving.check_memory(exchange)


def _act(exchange: Exchange) -> None:
    question = exchange.question
    session = exchange.session()
    if question.ask != Ask.HOME:
        setting_out.unasked(exchange, session)
    elif question.name == STAY:
        setting_out.stay(exchange, session)
    elif question.name in (TAKE_NOTES, LEAVE_NOTES):
        arriving.settle_notes(exchange, takes_them=question.name == TAKE_NOTES)
    else:
        setting_out.home(exchange, session)

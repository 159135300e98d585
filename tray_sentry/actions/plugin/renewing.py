"""Handing a session its own memory anew, after a relink or a sharing has changed that while it ran."""

import time

from tray_sentry import state
from tray_sentry.actions.plugin import adding
from tray_sentry.actions.plugin.exchange import Exchange
from tray_sentry.core import held_memory


def note_what_it_has(exchange: Exchange) -> None:
    kept = exchange.kept
    kept.fingerprint = held_memory.fingerprint(exchange.profile.verdicts.place(exchange.held().handed))
    kept.checked_at = time.time()


def catch_up(exchange: Exchange) -> None:
    kept = exchange.kept
    if not kept.fingerprint:
        kept.launch_memory = exchange.profile.verdicts.place(kept.launch).memory_dir or ""
        note_what_it_has(exchange)
    elif held_memory.last_change(state.own_files()) > kept.checked_at:
        if_changed(exchange)


def if_changed(exchange: Exchange) -> None:
    """It is added like another project's, since a reload of the session's own would come a turn late."""
    earlier = exchange.kept.fingerprint
    note_what_it_has(exchange)
    verdict = exchange.profile.verdicts.assess(exchange.held().handed).verdict
    if exchange.kept.fingerprint == earlier or verdict is None or verdict.misplaced:
        return
    exchange.answer.reload = True
    if verdict.start.count_notes() and exchange.question.can_add:
        adding.add(exchange, verdict.start)
        exchange.is_renewed = True

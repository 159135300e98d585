"""A fork or a branch: a new session whose conversation may hold the indexes that were added to its parent."""

import os

from tray_sentry import state
from tray_sentry.actions.plugin import adding
from tray_sentry.actions.plugin.exchange import Exchange
from tray_sentry.claude import transcript
from tray_sentry.core import added_memory, commands
from tray_sentry.core.added_memory import AddedMemory
from tray_sentry.core.messages import TAG
from tray_sentry.hook import warning
from tray_sentry.state import inbox


def take_over_from_the_parent(exchange: Exchange, carried: list[str]) -> None:
    added = exchange.added
    parent = _record_of_the_parent(exchange)
    homes = added_memory.homes_by_fingerprint(state.own_files())
    in_the_conversation = {homes[fingerprint]: fingerprint for fingerprint in carried if fingerprint in homes}
    for home, fingerprint in (in_the_conversation | parent.projects).items():
        if not added.is_full:
            added.projects[home] = fingerprint
    added.declined += parent.declined
    added.has_taken_over = True
    exchange.save_added()
    adding.forget_what_is_stale(exchange)
    inbox.DAEMON.send(inbox.REFRESH)


def _record_of_the_parent(exchange: Exchange) -> AddedMemory:
    """Only a `/branch` names its parent. For any other fork it is empty."""
    profile = exchange.profile
    bucket = os.path.basename(profile.layout.history_dir(exchange.question.root))
    parent = transcript.branched_from(profile.scanner.store.path(bucket, exchange.question.id))
    return added_memory.read(state.own_files(), parent) if parent else AddedMemory()


def warn_for_the_hook(exchange: Exchange) -> None:
    verdict = exchange.session().assessment.verdict
    if verdict is None:
        return
    words = warning.owed_to_a_fork(verdict, exchange.question.id, exchange.profile.checker, state.own_files())
    if words:
        exchange.say(words.for_person.removeprefix(f"{TAG} "))
        exchange.tell(commands.runnable(words.for_model))

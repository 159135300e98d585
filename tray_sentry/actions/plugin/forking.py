"""A fork or a branch: a new session whose conversation may hold the indexes that were added to its parent."""

from tray_sentry import state
from tray_sentry.actions.plugin import adding
from tray_sentry.actions.plugin.exchange import Exchange
from tray_sentry.core import added_memory, commands
from tray_sentry.core.messages import TAG
from tray_sentry.hook import warning
from tray_sentry.state import inbox


def take_over_from_the_parent(exchange: Exchange, carried: list[str]) -> None:
    homes = added_memory.homes_by_fingerprint(state.own_files())
    for fingerprint in carried:
        if fingerprint in homes and not exchange.added.is_full:
            exchange.added.projects[homes[fingerprint]] = fingerprint
    exchange.save_added()
    adding.forget_what_is_stale(exchange)
    inbox.DAEMON.send(inbox.REFRESH)


def warn_for_the_hook(exchange: Exchange) -> None:
    verdict = exchange.session().assessment.verdict
    if verdict is None:
        return
    words = warning.owed_to_a_fork(verdict, exchange.question.id, exchange.profile.checker, state.own_files())
    if words:
        exchange.say(words.for_person.removeprefix(f"{TAG} "))
        exchange.tell(commands.runnable(words.for_model))

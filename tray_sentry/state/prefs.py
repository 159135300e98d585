"""Changing the preferences of this machine."""

from tray_sentry import state
from tray_sentry.core.prefs import Prefs
from tray_sentry.state import inbox, records


def load() -> Prefs:
    return Prefs(state.own_files())


def update(**changes: object) -> None:
    with records.editing(state.own_files().prefs) as record:
        record.update(changes)
    inbox.DAEMON.send(inbox.REFRESH)


def is_quiet(prefs: Prefs, now: float) -> bool:
    """Whether notifications are held."""
    return not prefs.notifications or prefs.snoozed_until > now

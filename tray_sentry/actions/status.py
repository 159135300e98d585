"""How things stand: what the tray icon shows and `status` prints."""

from dataclasses import dataclass
from enum import StrEnum

from tray_sentry.actions import patience
from tray_sentry.core.config import Config, ConfigError
from tray_sentry.errors import Problem
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.scanner import WHOLE_STORE
from tray_sentry.sessions.session import Group, grouped
from tray_sentry.state import prefs

HOMES_IN_THE_MENU = 12


class State(StrEnum):
    NOT_GUARDING = "not guarding"
    SNOOZED = "snoozed"
    ALERT = "alert"
    GUARDING = "guarding"


@dataclass
class Overview:
    homes: list[str]
    """Those of the default profile that exist. Of many, the last used, and one more than the menu takes."""
    home_count: int
    """Of the listed ones."""
    has_auto_homes: bool
    groups: list[Group]
    """Recent misplaced sessions that are not dismissed."""
    unguarded: str
    """Why nothing is guarded, if nothing is."""
    snoozed_until: float

    @property
    def unseen(self) -> int:
        return sum(group.unseen for group in self.groups)

    def state(self, now: float) -> State:
        if self.unguarded:
            return State.NOT_GUARDING
        if self.snoozed_until > now:
            return State.SNOOZED
        return State.ALERT if self.unseen else State.GUARDING


def _why_unguarded(catalog: Catalog) -> str:
    if any(profile.config.is_guarded and WHOLE_STORE not in profile.scanner.unreadable for profile in catalog.profiles):
        return ""
    profile = catalog.main
    if profile.error:
        return "the config has a mistake"
    return "Claude Code's sessions cannot be read" if profile.config.is_guarded else "no home is chosen yet"


def overview(catalog: Catalog) -> Overview:
    return catalog.together(lambda: _overview(catalog))


def _overview(catalog: Catalog) -> Overview:
    open_ones = (
        session for session in catalog.misplaced() if session.assessment.needs_a_move and not session.dismissed
    )
    groups = grouped(open_ones, keep=False)
    homes = catalog.main.homes.usual(HOMES_IN_THE_MENU + 1)
    return Overview(
        homes=homes,
        home_count=len(homes) if len(homes) <= HOMES_IN_THE_MENU else len(catalog.main.checker.listed.paths()),
        has_auto_homes=catalog.main.config.auto_homes,
        groups=groups,
        unguarded=_why_unguarded(catalog),
        snoozed_until=prefs.load().snoozed_until,
    )


@dataclass
class Standing:
    """What a command sees for itself, without the daemon."""

    overview: Overview
    config: Config
    config_error: ConfigError | None
    problems: list[Problem]


def standing() -> Standing:
    config = Config("", "")

    def read() -> Standing:
        nonlocal config
        with Catalog() as catalog:
            config = catalog.main.config
            catalog.refresh()
            return Standing(overview(catalog), catalog.main.config, catalog.main.error, catalog.problems())

    try:
        return patience.unless_stalled(read)
    except patience.Stalled:
        blind = Overview(
            homes=[],
            home_count=0,
            has_auto_homes=False,
            groups=[],
            unguarded="a disk does not answer",
            snoozed_until=0,
        )
        return Standing(blind, config, config_error=None, problems=[patience.NO_ANSWER])

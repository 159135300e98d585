"""What can be turned on and off on this machine, snoozing, and the further profiles. Each does only its own job."""

import dataclasses
import os
import time
from collections.abc import Callable
from dataclasses import dataclass

from tray_sentry.actions import folders, history
from tray_sentry.actions.result import Result, outcome_of_turning
from tray_sentry.claude.profile import all_layouts
from tray_sentry.core.text import day_and_time, short_path
from tray_sentry.errors import NotAFolder, Refused
from tray_sentry.integrations import autostart, hooks, obstacles, plugin, shell
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import prefs

AUTO_HOMES_LABEL = "Treat every project as its own home"
FOLLOW_MEMORY_LABEL = "Give a stray session the memory of projects it works in"


@dataclass(frozen=True)
class Switch:
    label: str
    is_on: Callable[[Catalog], bool]
    set: Callable[[Catalog, bool], Result | None]
    cost_of_off: Callable[[Catalog], str] | None = None
    """What turning it off would destroy, if anything. A front end says that first, and asks."""


def _local(label: str, is_on: Callable[[], bool], set_to: Callable[[bool], None]) -> Switch:
    """A switch that needs no catalog."""
    return Switch(label, is_on=lambda catalog: is_on(), set=lambda catalog, on: set_to(on))


def _preference(name: str, label: str) -> Switch:
    """A switch that is a field of the preferences."""

    def is_on() -> bool:
        return bool(getattr(prefs.load(), name))

    def set_to(on: bool) -> None:
        prefs.update(**{name: on})

    return _local(label, is_on, set_to)


def hook_obstacles() -> list[str]:
    """What keeps the hook from running although it is registered."""
    texts = []
    for layout in all_layouts():
        if not obstacles.is_hook_expected(layout):
            continue
        obstacle = obstacles.ignored_settings(layout) or obstacles.disabled_hooks(layout, [])
        if obstacle:
            texts.append(str(obstacle.problem))
    return texts


def _switch_hook(catalog: Catalog, on: bool) -> Result:
    hooks.switch_warning(on)
    return Result("", failures=hook_obstacles())


def _switch_autostart(catalog: Catalog, on: bool) -> Result:
    warning = autostart.switch(on)
    if warning:
        return Result("", warnings=[warning])
    return Result("")


def _switch_titles(on: bool) -> None:
    prefs.update(titles=on, titles_asked=True)


def switch_following(on: bool) -> None:
    prefs.update(follow_memory=on, follow_memory_asked=True)


def _switch_following(catalog: Catalog, on: bool) -> Result:
    switch_following(on)
    if on and not plugin.is_on():
        return Result("", warnings=["That takes the plugin, which is off. `tray-sentry plugin on` turns it on."])
    if on and not all(map(plugin.is_current, plugin.installed_in())):
        return Result("", warnings=["The plugin is out of date. `tray-sentry plugin on` renews it."])
    return Result("")


def is_following_on_offer() -> bool:
    """Until it was turned on or off once."""
    preferences = prefs.load()
    return plugin.is_on() and not (preferences.follow_memory or preferences.follow_memory_asked)


SWITCHES = {
    "auto_homes": Switch(AUTO_HOMES_LABEL, lambda catalog: catalog.main.config.auto_homes, folders.set_auto_homes),
    "notifications": _preference("notifications", "Show notifications"),
    "notify_headless": _preference("notify_headless", "Notify me of scripts' runs too, once a day per folder"),
    "warn_headless": _preference("warn_headless", "Warn Claude in scripts' runs too"),
    "auto_move": _preference("auto_move", "Move a stray session to its project unasked"),
    "follow_memory": Switch(FOLLOW_MEMORY_LABEL, lambda catalog: prefs.load().follow_memory, _switch_following),
    "titles": _local("Show sessions' titles", lambda: prefs.load().titles, _switch_titles),
    "autostart": Switch("Start at login", lambda catalog: autostart.is_on(), _switch_autostart),
    "hook": Switch("Warn inside the session", lambda catalog: hooks.is_warning_on(), _switch_hook),
    "plugin": _local("Add /home to Claude Code", plugin.is_on, plugin.switch),
    "shell_guard": _local("Ask in the shell before a wrong start", lambda: bool(shell.installed_in()), shell.switch),
    "checkpoints": _local("Keep crash checkpoints in memory", hooks.are_checkpoints_on, hooks.switch_checkpoints),
    "keep_history": Switch(history.LABEL, lambda catalog: history.is_kept(), history.switch, history.cost_of_stopping),
}


is_plugin_on_offer = plugin.is_on_offer


def cost_of_turning(catalog: Catalog, name: str, on: bool) -> str:
    cost_of_off = SWITCHES[name].cost_of_off
    return cost_of_off(catalog) if cost_of_off and not on else ""


def turn(catalog: Catalog, name: str, on: bool) -> Result:
    switch = SWITCHES[name]
    result = switch.set(catalog, on) or Result("")
    return dataclasses.replace(result, message=outcome_of_turning(switch.label, on, result.failures))


def snoozed_text(until: float, now: float) -> str:
    return f"Snoozed until {day_and_time(until, now)}"


def snooze(seconds: float) -> Result:
    """0 ends it."""
    if not seconds:
        prefs.update(snoozed_until=0.0)
        return Result("No longer snoozed.")
    now = time.time()
    until = now + seconds
    prefs.update(snoozed_until=until)
    return Result(f"{snoozed_text(until, now)}.")


def set_profiles(roots: list[str]) -> None:
    earlier_settings = hooks.settings_files()
    earlier_plugins = plugin.folders()
    prefs.update(profiles=list(dict.fromkeys(roots)))
    plugin.follow_profiles(earlier_plugins)
    hooks.follow_profiles(earlier_settings)


def add_profile(root: str) -> Result:
    if not os.path.isdir(root):
        raise NotAFolder(root)
    set_profiles([*prefs.load().profiles, root])
    return Result(f"Also watching {short_path(root)}.", failures=history.follow_profile(root))


def remove_profile(root: str) -> Result:
    if root not in prefs.load().profiles:
        raise Refused(f"{short_path(root)} is not one of the other profiles.")
    set_profiles([other for other in prefs.load().profiles if other != root])
    return Result(f"No longer watching {short_path(root)}.")

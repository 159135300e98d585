"""The doctor's checks of what we have put into other programs."""

from collections.abc import Iterator
from pathlib import Path

from tray_sentry import system
from tray_sentry.actions import switches
from tray_sentry.actions.doctor.check import FAILED, OFF, OK, Check, Status
from tray_sentry.actions.result import Result
from tray_sentry.core import claude_settings
from tray_sentry.core.text import listed, short_path
from tray_sentry.errors import EXPECTED
from tray_sentry.integrations import autostart, hooks, obstacles, plugin, shell, trials
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.state import ledger, prefs


def _turn_on(name: str, status: Status, message: str, switch: str) -> Check:
    return Check(
        name, status, message, command=f"{switch} on", fix=lambda catalog: switches.turn(catalog, switch, True)
    )


def hook(profile: IndexedProfile) -> Iterator[Check]:
    layout = profile.layout
    path = Path(layout.settings_file)
    try:
        is_off = ledger.flag(hooks.DECLINED) and not hooks.warnings_in(path)
        lacks_checkpoints = prefs.load().checkpoints and not hooks.has_checkpoints(path)
    except EXPECTED:
        is_off = lacks_checkpoints = False
    if is_off:
        yield Check("Hook", OFF, "Turned off.")
    elif (obstacle := obstacles.ignored_settings(layout)) and obstacle.is_only_syntax:
        remedy = "Correct that, or let setup do it when it asks."
        yield Check("Hook", FAILED, obstacle.cause, remedy, "setup", lambda _: Result(obstacles.correct_syntax(layout)))
    elif obstacle := obstacle or obstacles.broken_registration(layout):
        cause = obstacle.cause
        yield (
            Check("Hook", FAILED, cause, obstacle.remedy)
            if obstacle.remedy
            else _turn_on("Hook", FAILED, cause, "hook")
        )
    elif hooks.older_in(path):
        message = f"{hooks.OLDER} is registered too, so each warning comes twice."
        yield Check("Hook", FAILED, message, command="setup", fix=lambda catalog: hooks.switch_warning(True, True))
    elif not profile.config.is_guarded or profile.error:
        yield Check("Hook", OFF, "It is registered, but cannot be tried until the config gives a home.")
    elif failure := trials.of_hook(profile):
        yield _turn_on("Hook", FAILED, failure, "hook")
    elif obstacle := obstacles.missed_start(layout):
        yield Check("Hook", FAILED, obstacle.cause, obstacle.remedy)
    else:
        yield Check("Hook", OK, "It warns in a wrong folder and is silent in a home.")
    if lacks_checkpoints:
        message = f"They are on, but their hooks are missing from {short_path(str(path))}."
        yield _turn_on("Checkpoints", FAILED, message, "checkpoints")


def hooks_allowed(profile: IndexedProfile) -> Iterator[Check]:
    folders = [profile.layout.disk.user_dir, *(home.path for home in profile.checker.homes())]
    if obstacle := obstacles.disabled_hooks(profile.layout, folders):
        yield Check("Hooks allowed", FAILED, obstacle.cause, obstacle.remedy)
    else:
        yield Check("Hooks allowed", OK, "No setting disables hooks.")


def home_command(profile: IndexedProfile) -> Iterator[Check]:
    folder = plugin.folder_in(profile.root)
    enabled = claude_settings.parse(profile.layout.user_settings()).get("enabledPlugins", {})
    if not plugin.own_program(folder):
        yield _turn_on("Plugin", OFF, "Not installed, so there is no /home to move a running session.", "plugin")
    elif enabled.get(plugin.SETTING) is False:
        yield Check("Plugin", OFF, "It is disabled in Claude Code.", "Enable it there, under /plugin.")
    elif not plugin.is_current(folder):
        yield _turn_on("Plugin", FAILED, f"{short_path(str(folder))} is out of date or damaged.", "plugin")
    elif failure := trials.of_plugin(profile):
        yield _turn_on("Plugin", FAILED, failure, "plugin")
    else:
        yield Check("Plugin", OK, "/home can move a running session, with Claude Code 2.1.287 or later.")


def guard() -> Iterator[Check]:
    names = shell.shells_with_guard()
    for name in names:
        if failure := trials.of_guard(name):
            if shell.is_current(name):
                yield Check("Shell guard", FAILED, failure, "Move tray-sentry's lines to the end of that file.")
            else:
                yield Check("Shell guard", FAILED, failure, "", "setup", lambda _: list(map(shell.install, names)))
            return
    if names:
        yield Check("Shell guard", OK, f"It asks before a wrong start in {listed(names)}.")
    elif paths := [short_path(str(path)) for path in shell.installed_in()]:
        yield Check("Shell guard", OFF, f"No shell loads it from {listed(paths)} any more.", command="setup --shell")


def login() -> Check:
    entry = autostart.entry()
    if entry is None or not entry.enabled:
        message = "Turned off in the system's settings." if entry else "Turned off."
        return _turn_on("Start at login", OFF, message, "autostart")
    if failure := trials.of_login_entry(entry.command):
        return _turn_on("Start at login", FAILED, failure, "autostart")
    if problem := system.current().login_problem(entry.command):
        message, _, remedy = problem.partition(". ")
        return Check("Start at login", FAILED, f"{message}.", remedy)
    what = "A systemd user unit starts the watcher" if autostart.uses_a_service() else "The tray starts"
    return Check("Start at login", OK, f"{what} when you log in.")

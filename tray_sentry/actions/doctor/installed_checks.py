"""The doctor's checks of what we have put into other programs."""

from collections.abc import Iterator
from pathlib import Path

from tray_sentry import system
from tray_sentry.actions import switches
from tray_sentry.actions.doctor.check import FAILED, OFF, OK, Check, Status, failed
from tray_sentry.actions.result import Result
from tray_sentry.core import claude_settings
from tray_sentry.core.layout import Layout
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
    path = Path(profile.layout.settings_file)
    try:
        is_off = ledger.flag(hooks.DECLINED) and not hooks.warnings_in(path)
        lacks_checkpoints = prefs.load().checkpoints and not hooks.has_checkpoints(path)
    except EXPECTED:
        is_off = False
        lacks_checkpoints = False
    if is_off:
        yield Check("Hook", OFF, "Turned off.")
    else:
        yield _fault_in_settings(profile.layout) or _tried_hook(profile)
    if lacks_checkpoints:
        message = f"They are on, but their hooks are missing from {short_path(str(path))}."
        yield _turn_on("Checkpoints", FAILED, message, "checkpoints")


def _fault_in_settings(layout: Layout) -> Check | None:
    obstacle = obstacles.ignored_settings(layout) or obstacles.broken_registration(layout)
    if obstacle and obstacle.is_only_syntax:
        return Check(
            name="Hook",
            status=FAILED,
            message=obstacle.cause,
            remedy="Correct that, or let setup do it when it asks.",
            command="setup",
            fix=lambda _: Result(obstacles.correct_syntax(layout)),
        )
    if obstacle and obstacle.remedy:
        return failed("Hook", obstacle.problem)
    if obstacle:
        return _turn_on("Hook", FAILED, obstacle.cause, "hook")
    if hooks.older_in(Path(layout.settings_file)):
        message = f"{hooks.OLDER} is registered too, so each warning comes twice."
        return Check("Hook", FAILED, message, command="setup", fix=lambda _: hooks.switch_warning(True, True))
    return None


def _tried_hook(profile: IndexedProfile) -> Check:
    if not profile.config.is_guarded or profile.error:
        return Check("Hook", OFF, "It is registered, but cannot be tried until the config gives a home.")
    if failure := trials.of_hook(profile):
        return _turn_on("Hook", FAILED, failure, "hook")
    if obstacle := obstacles.missed_start(profile.layout):
        return failed("Hook", obstacle.problem)
    return Check("Hook", OK, "It warns in a wrong folder and is silent in a home.")


def hooks_allowed(profile: IndexedProfile) -> Check:
    folders = [profile.layout.disk.user_dir, *(home.path for home in profile.checker.homes())]
    if obstacle := obstacles.disabled_hooks(profile.layout, folders):
        return failed("Hooks allowed", obstacle.problem)
    return Check("Hooks allowed", OK, "No setting disables hooks.")


def home_command(profile: IndexedProfile) -> Check:
    folder = plugin.folder_in(profile.root)
    enabled = claude_settings.parse(profile.layout.user_settings()).get("enabledPlugins", {})
    if not plugin.own_program(folder):
        return _turn_on("Plugin", OFF, "Not installed, so there is no /home to move a running session.", "plugin")
    if enabled.get(plugin.SETTING) is False:
        return Check("Plugin", OFF, "It is disabled in Claude Code.", "Enable it there, under /plugin.")
    if not plugin.is_current(folder):
        return _turn_on("Plugin", FAILED, f"{short_path(str(folder))} is out of date or damaged.", "plugin")
    if failure := trials.of_plugin(profile):
        return _turn_on("Plugin", FAILED, failure, "plugin")
    if plugin.was_missed(profile.root):
        remedy = (
            f"It needs release {plugin.OLDEST_CLIENT} or later, and a setting or an option can turn plugins off. "
            "This clears at the next start that loads it. `tray-sentry plugin off` does without it."
        )
        return Check(
            "Plugin", FAILED, "Claude Code did not load it in the last session, so there was no /home.", remedy
        )
    return Check("Plugin", OK, f"/home can move a running session, with Claude Code {plugin.OLDEST_CLIENT} or later.")


def guard() -> Iterator[Check]:
    names = shell.shells_with_guard()
    if names:
        yield _tried_guard(names)
    elif paths := [short_path(str(path)) for path in shell.installed_in()]:
        yield Check("Shell guard", OFF, f"No shell loads it from {listed(paths)} any more.", command="setup --shell")


def _tried_guard(names: list[str]) -> Check:
    def install_again(catalog: object) -> None:
        for name in names:
            shell.install(name)

    for name in names:
        failure = trials.of_guard(name)
        if failure and shell.is_current(name):
            return Check("Shell guard", FAILED, failure, "Move tray-sentry's lines to the end of that file.")
        if failure:
            return Check("Shell guard", FAILED, failure, command="setup", fix=install_again)
    return Check("Shell guard", OK, f"It asks before a wrong start in {listed(names)}.")


def login() -> Check:
    entry = autostart.entry()
    if entry is None or not entry.enabled:
        message = "Turned off in the system's settings." if entry else "Turned off."
        return _turn_on("Start at login", OFF, message, "autostart")
    if failure := trials.of_login_entry(entry.command):
        return _turn_on("Start at login", FAILED, failure, "autostart")
    if problem := system.current().login_problem(entry.command):
        return failed("Start at login", problem)
    what = "A systemd user unit starts the watcher" if autostart.uses_a_service() else "The tray starts"
    return Check("Start at login", OK, f"{what} when you log in.")

"""Running each installed part the way that its host would. Each says what went wrong, or "" if nothing did."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from tray_sentry import __version__, system
from tray_sentry.core import claude_settings, rule
from tray_sentry.core.quickjson import load_object
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import describe
from tray_sentry.hook import event as hook_event
from tray_sentry.integrations import hooks, plugin, shell
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.system.processes import child_env, run

_GUARD_FUNCTIONS = (b"__tray_sentry", b"__traysentry")
"""How the names of the guard's functions begin, in lower case."""
_AT_LOGIN = ("HOME", "USERPROFILE", "SYSTEMROOT", "LOCALAPPDATA", "APPDATA", "WINEPREFIX")
_ASKING_A_SHELL = {
    "bash": ["-i", "-c", "echo ASKED; alias claude || typeset -f claude"],
    "zsh": ["-i", "-c", "echo ASKED; alias claude || typeset -f claude"],
    "fish": ["-i", "-c", "echo ASKED; functions claude"],
    "powershell": ["-NoLogo", "-NonInteractive", "-Command", "'ASKED'; (Get-Command claude).Definition"],
}


class _Failed(Exception):
    pass


def _output(command: list[str], feed: bytes = b"", **options: Any) -> bytes:
    try:
        done = run(command, feed, **options)
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        raise _Failed(f"could not be run: {describe(error)}.") from None
    if done.returncode == 0:
        return done.stdout
    error_lines = done.stderr.decode(errors="replace").strip().split("\n")
    if last_line := plain(error_lines[-1], 200):
        raise _Failed(f"exits with {done.returncode}: {last_line}.")
    raise _Failed(f"exits with {done.returncode}.")


def _claude_env(profile: IndexedProfile) -> dict[str, str]:
    given = claude_settings.parse(profile.layout.user_settings()).get("env", {})
    own = {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CONFIG_DIR": profile.root}
    return child_env() | {name: str(value) for name, value in given.items()} | own


def _disk_root(profile: IndexedProfile) -> str:
    return profile.layout.flavour.split(profile.layout.disk.user_dir)[0]


def _new_folder(profile: IndexedProfile) -> str:
    return profile.layout.flavour.join(_disk_root(profile), "tray-sentry-doctor/elsewhere")


def _a_home(profile: IndexedProfile) -> str:
    for home in profile.checker.homes():
        return home.path
    return _new_folder(profile)  # A new folder is an automatic home.


def _a_wrong_folder(profile: IndexedProfile) -> str | None:
    for folder in (_new_folder(profile), _disk_root(profile)):
        if profile.checker.verdict(folder).status in rule.MISPLACED:
            return folder
    return None


def _warns_in(folder: str, command: list[str], env: dict[str, str]) -> bool:
    event = {"session_id": hook_event.TRIAL, "cwd": folder, "source": "startup"}
    answer = _output(command, json.dumps(event).encode(), env=env | {"CLAUDE_PROJECT_DIR": folder})
    return "systemMessage" in load_object(answer)


def of_hook(profile: IndexedProfile) -> str:
    hook = hooks.warnings_in(Path(profile.layout.settings_file))[0]
    env = _claude_env(profile)
    runner = env.get("CLAUDE_CODE_SHELL_PREFIX", "").split() or system.current().hook_shell()
    command = [*runner, hook.command]
    wrong_folder = _a_wrong_folder(profile)
    try:
        if wrong_folder and not _warns_in(wrong_folder, command, env):
            raise _Failed("says nothing in a wrong folder.")
        if _warns_in(_a_home(profile), command, env):
            raise _Failed("warns in a home.")
    except _Failed as failure:
        return f"The registered command {failure}"
    return ""


def of_plugin(profile: IndexedProfile) -> str:
    """With a session at home that is moved nowhere, which takes the whole way through our program."""
    home = _a_home(profile)
    question = {"ask": "index", "root": home, "kept": {"launch": home, "held": home}}
    command = plugin.own_program(plugin.folder_in(profile.root))
    try:
        answer = _output(command, json.dumps(question).encode(), env=_claude_env(profile))
        if "files" not in load_object(answer):
            raise _Failed("does not answer.")
    except _Failed as failure:
        return f"The program that it asks {failure}"
    return ""


def of_guard(name: str) -> str:
    """A shell that is missing, or whose profile leads elsewhere without a terminal, shows nothing either way."""
    if not shell.is_current(name):
        return f"The guard for {name} leads to an earlier installation."
    definition = _definition_of_claude(name)
    if definition is None or any(function in definition.lower() for function in _GUARD_FUNCTIONS):
        return ""
    return f"A new {name} has no guard: something in {short_path(str(shell.profile_of(name)))} skips or hides it."


def _definition_of_claude(name: str) -> bytes | None:
    """What `claude` stands for in a new shell, or None if the shell does not answer."""
    program = next(iter(shell.profiles_of(name)))
    command = [program]
    if name == "bash" and shell.profile_of(name).name != ".bashrc":
        command.append("-l")  # As macOS's terminals do.
    try:
        said = run(command + _ASKING_A_SHELL[name], start_new_session=True).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    _, was_asked, definition = said.rpartition(b"ASKED")
    return definition if was_asked else None


def of_login_entry(command: list[str]) -> str:
    """It is asked for its version, with the few variables that a login has."""
    program = command[0] if command else ""
    if not os.access(program, os.X_OK):
        return f"It starts {short_path(program or 'nothing')}, which is not there."
    env = {name: os.environ[name] for name in _AT_LOGIN if name in os.environ}
    env["PATH"] = os.defpath
    words = [word for word in command if word not in ("run", "--login")]
    try:
        said = _output([*words, "--version"], env=env, cwd=Path.home())
        if __version__.encode() not in said:
            raise _Failed("is another release of tray-sentry, or another program.")
    except _Failed as failure:
        return f"What it starts {failure}"
    return ""

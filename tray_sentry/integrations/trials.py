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
from tray_sentry.sessions.profile_sessions import ProfileSessions
from tray_sentry.system.processes import child_env, run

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
    if done.returncode:
        last_words = plain(done.stderr.decode(errors="replace").strip().rpartition("\n")[2], 200)
        raise _Failed(f"exits with {done.returncode}{f': {last_words}' if last_words else ''}.")
    return done.stdout


def _claude_env(profile: ProfileSessions) -> dict[str, str]:
    given = claude_settings.parse(profile.layout.user_settings()).get("env", {})
    own = {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CONFIG_DIR": profile.root}
    return child_env() | {name: str(value) for name, value in given.items()} | own


def _folders_to_try(profile: ProfileSessions) -> tuple[str, list[str]]:
    """A home, and a wrong folder if there is any."""
    root = profile.layout.flavour.split(profile.layout.disk.user_dir)[0]
    guesses = [profile.layout.flavour.join(root, "tray-sentry-doctor/elsewhere"), root]
    home = next((home.path for home in profile.checker.homes()), guesses[0])  # A new folder is an automatic home.
    return home, [folder for folder in guesses if profile.checker.verdict(folder).status in rule.MISPLACED][:1]


def of_hook(profile: ProfileSessions) -> str:
    command = str(hooks.warnings_in(Path(profile.layout.settings_file))[0].entry.get("command"))
    env = _claude_env(profile)
    prefix = env.get("CLAUDE_CODE_SHELL_PREFIX", "").split()
    words = [*prefix, command] if prefix else [*system.current().hook_shell(), command]
    home, wrong = _folders_to_try(profile)
    try:
        for folder in [*wrong, home]:
            event = json.dumps({"session_id": hook_event.TRIAL, "cwd": folder, "source": "startup"}).encode()
            answer = load_object(_output(words, event, env=env | {"CLAUDE_PROJECT_DIR": folder}))
            if ("systemMessage" in answer) == (folder == home):
                raise _Failed("warns in a home." if folder == home else "says nothing in a wrong folder.")
    except _Failed as failure:
        return f"The registered command {failure}"
    return ""


def of_plugin(profile: ProfileSessions) -> str:
    """With a session at home that is moved nowhere, which takes the whole way through our program."""
    home = _folders_to_try(profile)[0]
    question = {"ask": "index", "root": home, "kept": {"launch": home, "held": home}}
    command = plugin.own_program(plugin.folder_in(profile.root))
    try:
        if "files" not in load_object(_output(command, json.dumps(question).encode(), env=_claude_env(profile))):
            raise _Failed("does not answer.")
    except _Failed as failure:
        return f"The program that it asks {failure}"
    return ""


def of_guard(name: str) -> str:
    """A shell that is missing, or whose profile leads elsewhere without a terminal, shows nothing either way."""
    if not shell.is_current(name):
        return f"The guard for {name} leads to an earlier installation."
    program = next(iter(shell.profiles_of(name)))
    login = ["-l"] if name == "bash" and shell.profile_of(name).name != ".bashrc" else []  # As macOS's terminals do.
    try:
        said = run([program, *login, *_ASKING_A_SHELL[name]], start_new_session=True).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
    _, was_asked, definition = said.rpartition(b"ASKED")
    if was_asked and b"__traysentry" not in definition.lower().replace(b"y_s", b"ys"):
        return f"A new {name} has no guard: something in {short_path(str(shell.profile_of(name)))} skips or hides it."
    return ""


def of_login_entry(command: list[str]) -> str:
    """It is asked for its version, with the few variables that a login has."""
    if not (command and os.access(command[0], os.X_OK)):
        return f"It starts {short_path(''.join(command[:1]) or 'nothing')}, which is not there."
    env = {name: os.environ[name] for name in _AT_LOGIN if name in os.environ} | {"PATH": os.defpath}
    words = [word for word in command if word not in ("run", "--login")]
    try:
        if __version__.encode() not in _output([*words, "--version"], env=env, cwd=Path.home()):
            raise _Failed("is another release of tray-sentry, or another program.")
    except _Failed as failure:
        return f"What it starts {failure}"
    return ""

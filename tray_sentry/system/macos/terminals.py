"""macOS terminals: how to run a command in each, and where each keeps its start folder."""

import os
import plistlib
import shlex
from typing import Any, NamedTuple

from tray_sentry.errors import SystemRefused
from tray_sentry.system import processes
from tray_sentry.system.macos.applescript import osascript
from tray_sentry.system.start_folder import StartFolder, has_application, portable_terminals

_ITERM = "com.googlecode.iterm2"
_BUNDLE_ID_VARIABLE = "__CFBundleIdentifier"


class _Terminal(NamedTuple):
    bundle_id: str
    term_program: str
    run_options: list[str] | None
    """What it takes before a command. None if a command has to be typed into it."""


_TERMINALS = {
    "Terminal": _Terminal("com.apple.Terminal", "Apple_Terminal", None),
    "iTerm": _Terminal(_ITERM, "iTerm.app", None),
    "Ghostty": _Terminal("com.mitchellh.ghostty", "ghostty", ["-e"]),
    "WezTerm": _Terminal("com.github.wez.wezterm", "WezTerm", ["start", "--"]),
    "kitty": _Terminal("net.kovidgoyal.kitty", "kitty", []),
    "Alacritty": _Terminal("org.alacritty", "alacritty", ["-e"]),
}
# The user's own shell finds `claude`, as launchd's short PATH would not.
_USERS_SHELL = '"${SHELL:-/bin/zsh}" -l -i -c'


def present() -> str:
    """kitty and Alacritty set no TERM_PROGRAM, and tmux sets its own."""
    for name, terminal in _TERMINALS.items():
        if terminal.term_program == os.environ.get("TERM_PROGRAM"):
            return name
    for name, terminal in _TERMINALS.items():
        if terminal.bundle_id == os.environ.get(_BUNDLE_ID_VARIABLE):
            return name
    return ""


def command_lines(usual: str, folder: str, command: list[str]) -> list[list[str]]:
    """Ways to run `command` in `folder`: in the user's usual terminal, and else in Terminal."""
    names = ["Terminal"]
    if usual in _TERMINALS and usual != "Terminal":
        names.insert(0, usual)
    return [_command_line(name, folder, command) for name in names]


def _command_line(name: str, folder: str, command: list[str]) -> list[str]:
    options = _TERMINALS[name].run_options
    if options is None:
        return osascript(_typing_script(name), folder, *command)
    # No argument may be the path of something that exists, since Ghostty would also open that as a document.
    script = f"cd {shlex.quote(folder)} && exec {_USERS_SHELL} {shlex.quote(shlex.join(command))}"
    return ["open", "-na", name, "--args", *options, "sh", "-c", script]


def _typing_script(name: str) -> list[str]:
    """AppleScript that takes a folder and a command's words. Both terminals accept only typed text."""
    script = [
        'set typed to "cd " & quoted form of (item 1 of argv) & " &&"',
        "repeat with argument in rest of argv",
        'set typed to typed & " " & quoted form of (argument as text)',
        "end repeat",
    ]
    if name == "iTerm":
        typing = ["tell current session of (create window with default profile) to write text typed"]
        return [*script, f'tell application id "{_ITERM}"', "activate", *typing, "end tell"]
    return [*script, 'tell application "Terminal"', "activate", "do script typed", "end tell"]


class ITerm(StartFolder):
    """Goes through `defaults`, because the preferences daemon would overwrite an edit of the file."""

    def __init__(self) -> None:
        steps = "In Settings > Profiles > General, choose Directory under the initial directory and enter {}."
        super().__init__("iTerm2", steps)

    def read(self) -> bytes | None:
        return processes.output(["defaults", "export", _ITERM, "-"])

    def _default_profile(self, settings: dict[str, Any]) -> dict[str, Any]:
        for profile in settings.get("New Bookmarks", []):
            if profile.get("Guid") == settings.get("Default Bookmark Guid"):
                return profile  # type: ignore[no-any-return]
        raise ValueError("its default profile is not in its preferences")

    def get(self, data: bytes | None) -> str | None:
        profile = self._default_profile(plistlib.loads(data or b""))
        return profile.get("Working Directory") if profile.get("Custom Directory") == "Yes" else None

    def put(self, data: bytes | None, folder: str | None) -> bytes:
        settings = plistlib.loads(data or b"")
        if settings.get("LoadPrefsFromCustomFolder"):
            raise ValueError("it loads its preferences from a folder of your own")
        if processes.output(["pgrep", "-ax", "iTerm2"]):
            raise ValueError("it is running, and would overwrite the change")
        profile = self._default_profile(settings)
        if folder:
            profile["Custom Directory"] = "Yes"
            profile["Working Directory"] = folder
        else:
            profile["Custom Directory"] = "No"
        return plistlib.dumps(settings)

    def write(self, before: bytes | None, after: bytes | None) -> None:
        if processes.output(["defaults", "import", _ITERM, "-"], after or b"") is None:
            raise SystemRefused("macOS would not change iTerm2's preferences.")


def start_folders() -> list[StartFolder]:
    steps = "In Settings > Profiles > Shell, tick Run command and Run inside shell, and enter cd and, in quotes, {}."
    found = [StartFolder("Terminal", steps)]
    if has_application("iTerm"):
        found.append(ITerm())
    return found + portable_terminals()

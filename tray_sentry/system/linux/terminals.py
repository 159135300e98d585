"""Linux terminals: how to run a command in each, and where each keeps its start folder."""

import os
import shlex
import shutil
from collections.abc import Iterator

from tray_sentry.errors import SystemRefused
from tray_sentry.system import processes
from tray_sentry.system.start_folder import KeyValue, StartFolder, portable_terminals
from tray_sentry.system.xdg import config_home, data_home

# What each takes before a command that is given as separate arguments, in order of preference.
_RUN_OPTIONS = {
    "xdg-terminal-exec": [],
    "ptyxis": ["--new-window", "--"],
    "kgx": ["--"],
    "gnome-terminal": ["--"],
    "konsole": ["-e"],
    "xfce4-terminal": ["-x"],
    "mate-terminal": ["-x"],
    "ghostty": ["-e"],
    "kitty": [],
    "alacritty": ["-e"],
    "wezterm": ["start", "--"],
    "foot": [],
    "terminator": ["-x"],
    "x-terminal-emulator": ["-e"],
    "xterm": ["-e"],
}
_XFCE = "Xfce Terminal (new tabs)"  # Its first window starts wherever its launcher does.
_XFCE_STEPS = "In Edit > Preferences > General, tick Working directory and enter {}."
_OWN_TERMINAL = {"KDE": "konsole", "XFCE": "xfce4-terminal", "MATE": "mate-terminal"}

# Some terminals are servers that ignore the caller's folder. The script is constant; paths are its arguments.
# The program's folder joins PATH because an npm install of Claude Code finds `node` there.
_IN_FOLDER = ["/bin/sh", "-c", 'cd "$1" && shift && PATH="$PATH:$1" && shift && exec "$@"', "sh"]


def _chosen_terminal() -> list[str]:
    try:
        return shlex.split(os.environ.get("TERMINAL", ""))
    except ValueError:
        return []


def _terminals_by_preference() -> list[list[str]]:
    """The command of each: the user's choice, then the desktop's own, then the rest."""
    desktops = os.environ.get("XDG_CURRENT_DESKTOP", "").upper().split(":")
    of_the_desktop = [_OWN_TERMINAL[desktop] for desktop in desktops if desktop in _OWN_TERMINAL]
    names = dict.fromkeys(["xdg-terminal-exec", *of_the_desktop, *_RUN_OPTIONS])
    terminals = [[name] for name in names]
    if chosen := _chosen_terminal():
        terminals.insert(0, chosen)
    return terminals


def command_lines(folder: str, command: list[str]) -> Iterator[list[str]]:
    """Ways to run `command` in `folder`, one for each installed terminal, the user's choice first."""
    program = next(word for word in command if os.path.isabs(word))
    in_folder = [*_IN_FOLDER, folder, os.path.dirname(program), *command]
    for terminal in _terminals_by_preference():
        if shutil.which(terminal[0]):
            options = _RUN_OPTIONS.get(os.path.basename(terminal[0]), ["-e"])
            yield [*terminal, *options, *in_folder]


class _XfceFile(KeyValue):
    def __init__(self) -> None:
        path = config_home() / "xfce4" / "terminal" / "terminalrc"
        super().__init__(_XFCE, path, "Configuration", "DefaultWorkingDir")
        self._switch = KeyValue(self.terminal, path, "Configuration", "UseDefaultWorkingDir")
        self.steps = _XFCE_STEPS

    def get(self, data: bytes | None) -> str | None:
        return super().get(data) if self._switch.get(data) == "TRUE" else None

    def put(self, data: bytes | None, folder: str | None) -> bytes:
        with_folder = super().put(data, folder)
        return self._switch.put(with_folder, "TRUE" if folder else None)


class _Xfconf(StartFolder):
    """From release 1.1, Xfce Terminal keeps the same two settings in Xfconf."""

    def __init__(self) -> None:
        super().__init__(_XFCE, _XFCE_STEPS)

    def _query(self, name: str, *change: str) -> bytes | None:
        return processes.output(["xfconf-query", "-c", "xfce4-terminal", "-p", f"/{name}", *change])

    def _set(self, name: str, kind: str, value: str) -> None:
        if self._query(name, "--create", "-t", kind, "-s", value) is None:
            raise SystemRefused("xfconf-query would not change Xfce Terminal's setting.")

    def read(self) -> bytes | None:
        if self._query("use-default-working-dir") != b"true\n":
            return b""
        folder = self._query("default-working-dir") or b""
        return folder.removesuffix(b"\n")

    def get(self, data: bytes | None) -> str | None:
        return os.fsdecode(data) if data else None

    def put(self, data: bytes | None, folder: str | None) -> bytes:
        return os.fsencode(folder or "")

    def write(self, before: bytes | None, after: bytes | None) -> None:
        if after:
            self._set("default-working-dir", "string", os.fsdecode(after))
            self._set("use-default-working-dir", "bool", "true")
        else:
            self._set("use-default-working-dir", "bool", "false")


def _xfce() -> StartFolder:
    said = processes.output(["xfce4-terminal", "--version"]) or b""
    version = said.removeprefix(b"xfce4-terminal ")
    if version.startswith((b"0.", b"1.0")):
        return _XfceFile()
    return _Xfconf()


def _konsole() -> StartFolder:
    settings = KeyValue("Konsole", config_home() / "konsolerc", "Desktop Entry", "DefaultProfile")
    profile_name = settings.get(settings.read()) or ""
    profile = data_home() / "konsole" / profile_name
    if profile.is_file():
        return KeyValue("Konsole", profile, "General", "Directory")
    return StartFolder("Konsole", "In Settings > Create New Profile, tick Default and set Initial directory to {}.")


def start_folders() -> list[StartFolder]:
    found = portable_terminals()
    if shutil.which("xfce4-terminal"):
        found.append(_xfce())
    if shutil.which("konsole"):
        found.append(_konsole())
    if shutil.which("gnome-terminal"):
        steps = "It has no such setting. Add --working-directory= and {} to its launcher or keyboard shortcut."
        found.append(StartFolder("GNOME Terminal", steps))
    return found

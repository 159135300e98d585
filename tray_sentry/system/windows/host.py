"""Windows. Modules that exist only there are imported where they are used, so that the rest is tested anywhere."""

import contextlib
import ctypes
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import platformdirs

from tray_sentry.errors import Problem
from tray_sentry.storage import files
from tray_sentry.system import processes, quoting
from tray_sentry.system.base import LoginEntry, System
from tray_sentry.system.names import EARLIER_TITLE, NAME
from tray_sentry.system.processes import child_env, succeeds
from tray_sentry.system.tray import ASSETS, Notice
from tray_sentry.system.windows import programs

if TYPE_CHECKING:
    from tray_sentry.system.start_folder import StartFolder
    from tray_sentry.system.tray import Tray

CREATE_NEW_CONSOLE = 0x10
# How long WSL's answer is believed. Only a stale "running" would start a guest again.
_RUNNING_FRESH_SECONDS = 1.0
_STOPPED_FRESH_SECONDS = 10.0
_POWERSHELL_PROFILE = "Microsoft.PowerShell_profile.ps1"


def _running_guests() -> list[str]:
    env = child_env() | {"WSL_UTF8": "1"}
    said = processes.output(["wsl", "--list", "--running", "--quiet"], env=env) or b""
    return said.decode(errors="replace").lower().split()


def _git_bash() -> str | None:
    """It is looked for in the order that Claude Code uses."""
    candidates = [
        os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", ""),
        r"C:\Program Files\Git\bin\bash.exe",
        r"C:\Program Files (x86)\Git\bin\bash.exe",
    ]
    if git := shutil.which("git"):
        candidates.append(str(Path(git).parents[1] / "bin/bash.exe"))
    return next((path for path in candidates if os.path.isfile(path)), None)


def _hook_word(word: str) -> str:
    """Without quotes if it can be, so that it needs no shell."""
    with_slashes = word.replace("\\", "/")
    if quoting.is_plain(with_slashes):
        return with_slashes
    shortened = programs.short_name(word).replace("\\", "/")
    if quoting.is_plain(shortened):
        return shortened
    return quoting.for_bash_and_powershell(with_slashes)


class Windows(System):
    tk_remedy = 'Run Python\'s installer again, choose Modify, and tick "tcl/tk and IDLE".'

    first_run_advice = (
        "Windows hides a new icon behind the ^ on the taskbar: drag it out to keep it in view. "
        "Quit the tray before you upgrade tray-sentry, since Windows cannot replace files that are in use."
    )

    hidden_icon_advice = "Look behind the ^ on the taskbar, and drag it out."

    def __init__(self) -> None:
        self._guests: list[str] = []
        self._guests_asked_at = float("-inf")

    def is_guest_running(self, mount: str) -> bool:
        name = mount.replace("/", "\\").rpartition("\\")[2].lower()
        fresh_seconds = _RUNNING_FRESH_SECONDS if name in self._guests else _STOPPED_FRESH_SECONDS
        if time.monotonic() - self._guests_asked_at > fresh_seconds:
            self._guests = _running_guests()
            self._guests_asked_at = time.monotonic()
        return name in self._guests

    def access_remedy(self, folder: str) -> str:
        return f'In an administrator\'s terminal, run: icacls "{folder}" /reset /T'

    def link_folder(self, link: Path, target: Path) -> None:
        """A junction, which unlike a symbolic link needs no privilege."""
        processes.run(["cmd", "/c", "mklink", "/J", str(link), str(target)], check=True)

    def restart(self, command: list[str]) -> NoReturn:
        processes.spawn(command, stdout=sys.stdout, stderr=sys.stderr)
        os._exit(1)

    def windowless(self, python: str) -> str:
        twin = Path(python).with_stem(Path(python).stem + "w")
        return str(twin) if twin.exists() else python

    def hook_command(self, command: list[str]) -> str:
        # No `args`, which older releases drop. With plain words this even runs without a shell: the hook
        # ignores what follows its event.
        return " ".join(map(_hook_word, command)) + " ; exit 0"

    def hook_shell(self) -> list[str]:
        if bash := _git_bash():
            return [bash, "-c"]
        powershell = shutil.which("pwsh") or "powershell"
        return [powershell, "-NoProfile", "-NonInteractive", "-Command"]

    def login_shell(self) -> str:
        return "powershell"

    def powershell_profiles(self) -> dict[str, Path]:
        documents = platformdirs.user_documents_path()
        profiles = {}
        if shutil.which("pwsh"):
            profiles["pwsh"] = documents / "PowerShell" / _POWERSHELL_PROFILE
        profiles["powershell"] = documents / "WindowsPowerShell" / _POWERSHELL_PROFILE
        return profiles

    def why_scripts_cannot_run(self, powershell: str) -> str:
        # What the calling PowerShell has set for itself says nothing of a new one, and breaks the other edition.
        inherited = ("PSMODULEPATH", "PSEXECUTIONPOLICYPREFERENCE")
        env = {name: value for name, value in child_env().items() if name.upper() not in inherited}
        command = [powershell, "-NoProfile", "-NonInteractive", "-Command", "Get-ExecutionPolicy"]
        said = processes.output(command, env=env) or b""
        policy = said.decode(errors="replace").strip()
        if policy not in ("Restricted", "AllSigned"):
            return ""
        return (
            f"The guard was not added to {powershell}, whose execution policy {policy} would refuse it at every start. "
            "To allow it, run this there and repeat the setup: Set-ExecutionPolicy -Scope CurrentUser RemoteSigned"
        )

    def login_problem(self, command: list[str]) -> Problem | None:
        if programs.has_console(command[0]):
            return Problem(
                "It opens a console window, because its pythonw.exe is a console program.",
                "uv before 0.12.4 makes such ones: upgrade uv, and install tray-sentry again.",
            )
        return None

    def is_registered(self) -> bool:
        from tray_sentry.system.windows import registry

        return registry.is_registered_for_toasts()

    def unregister(self) -> None:
        from tray_sentry.system.windows import registry

        registry.unregister_for_toasts()

    def login_entry(self) -> LoginEntry | None:
        from tray_sentry.system.windows import registry

        return registry.login_entry()

    def set_login_entry(self, command: list[str] | None) -> None:
        from tray_sentry.system.windows import registry

        registry.set_login_entry(command)

    def set_app_launcher(self, command: list[str] | None) -> None:
        from tray_sentry.system.windows import shortcut

        path = platformdirs.user_applications_path() / f"{NAME}.lnk"
        files.remove(path.with_name(f"{EARLIER_TITLE}.lnk"))
        if command:
            shortcut.write(path, command, ASSETS / "icon.ico")
        else:
            files.remove(path)

    def has_desktop(self) -> bool:
        return "SSH_CONNECTION" not in os.environ

    def tray(self) -> "Tray":
        from tray_sentry.system.windows.tray import NotifyIcon

        return NotifyIcon()

    def notification_problem(self) -> Problem | None:
        from tray_sentry.system.windows import registry

        if registry.toasts_enabled():
            return None
        return Problem("Notifications are off.", "Turn them on in Settings > System.")

    def notify(self, title: str, body: str) -> bool:
        from tray_sentry.system.windows import toast_content, toasts

        try:
            toasts.show(toast_content.without_links(Notice(title, body)), tag="", link_command=())
        except toasts.UNAVAILABLE:
            return False
        return True

    def prepare_gui(self) -> None:
        if sys.platform == "win32":
            # System-aware, not per-monitor: Tk does not redraw when it moves to a screen of another density.
            ctypes.windll.user32.SetProcessDPIAware()

    def claude_folders(self) -> list[Path]:
        home = Path.home()
        return [home / ".local/bin", home / "AppData/Roaming/npm", home / "AppData/Local/Microsoft/WinGet/Links"]

    def open_claude_link(self, url: str) -> bool:
        from tray_sentry.system.windows import registry

        if sys.platform == "win32" and registry.handles_scheme("claude-cli"):
            with contextlib.suppress(OSError):
                os.startfile(url)
                return True
        return False

    def open_terminal(self, folder: str, command: list[str], variables: dict[str, str], usual: str = "") -> bool:
        env = child_env() | variables
        # The folder is passed as the working directory, since wt splits its arguments at semicolons.
        if terminal := shutil.which("wt"):
            words = [word.replace(";", "\\;") for word in command]
            if succeeds(processes.spawn([terminal, "-w", "new", "-d", ".", *words], cwd=folder, env=env)):
                return True
        return succeeds(subprocess.Popen(command, cwd=folder, env=env, creationflags=CREATE_NEW_CONSOLE))

    def start_folders(self) -> "list[StartFolder]":
        from tray_sentry.system.windows import terminals

        return terminals.start_folders(platformdirs.user_data_path())


SYSTEM = Windows()

"""macOS. Only `tray.py` needs PyObjC; the rest is files and helper programs, and is tested on any system."""

import importlib.util
import io
import os
import plistlib
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from tray_sentry.errors import Problem
from tray_sentry.storage import files
from tray_sentry.system import processes
from tray_sentry.system.base import LoginEntry
from tray_sentry.system.macos.applescript import osascript
from tray_sentry.system.names import EARLIER_TITLE, NAME, registered_name
from tray_sentry.system.posix import Posix, with_variables
from tray_sentry.system.tray import icon_image

if TYPE_CHECKING:
    from tray_sentry.system.start_folder import StartFolder
    from tray_sentry.system.tray import Tray

LABEL = "tray-sentry"
_PYTHON = f"python3.{sys.version_info.minor}"
_CONSENT_SECONDS = 150
"""A little longer than macOS waits for an answer to whether we may control a terminal."""


def _ends_well(process: subprocess.Popen[bytes]) -> bool:
    try:
        return process.wait(_CONSENT_SECONDS) == 0
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
        return False


def _remove_bundle(bundle: Path) -> None:
    if (bundle / "Contents" / "MacOS" / LABEL).exists():
        shutil.rmtree(bundle)


class MacOS(Posix):
    tk_remedy = "Install Tk for this Python: brew install python-tk."

    first_run_advice = (
        "macOS knows tray-sentry by the Python that runs it. Its notice of a new login item, and its questions about "
        f"access to folders, will name that, such as {_PYTHON}. Allow those."
    )
    hidden_icon_advice = (
        f'Turn on {_PYTHON} under System Settings > Menu Bar > "Allow in the Menu Bar". '
        "A full menu bar also hides icons behind the notch."
    )

    types_commands = True

    def bash_profile(self) -> Path:
        """Terminals here start login shells, which read only the first of these that exists."""
        paths = [Path.home() / name for name in (".bash_profile", ".bash_login", ".profile")]
        return next((path for path in paths if path.exists()), paths[0])

    def stable_name(self) -> str:
        # The host name follows the network; this one is set in System Settings.
        said = processes.output(["scutil", "--get", "LocalHostName"]) or b""
        return said.decode(errors="replace").strip()

    def private_areas(self, user_dir: str) -> list[str]:
        names = ("Desktop", "Documents", "Downloads", "Library/Mobile Documents", "Library/CloudStorage")
        return [*(f"{user_dir}/{name}" for name in names), "/Volumes"]

    def _agent_file(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{registered_name()}.plist"

    def _error_log(self) -> Path:
        return Path.home() / "Library" / "Logs" / f"{registered_name()}.log"

    def _domain(self) -> str:
        return f"gui/{Path.home().stat().st_uid}"

    def start_login_entry(self) -> bool:
        """Under launchd it asks for access to folders in its own name, as it will after the next login."""
        self._boot_out()
        return processes.output(["launchctl", "bootstrap", self._domain(), str(self._agent_file())]) is not None

    def _boot_out(self) -> None:
        processes.output(["launchctl", "bootout", f"{self._domain()}/{registered_name()}"])

    def is_registered(self) -> bool:
        return self._agent_file().exists() or self._error_log().exists()

    def unregister(self) -> None:
        self._boot_out()
        files.remove(self._error_log())

    def login_entry(self) -> LoginEntry | None:
        data = files.read_if_there(self._agent_file())
        if data is None:
            return None
        try:
            agent = plistlib.loads(data)
        except Exception:  # plistlib passes on whatever its XML parser raises.
            return LoginEntry([], enabled=True)
        is_disabled = self._is_disabled_in_launchd() or agent.get("Disabled")
        return LoginEntry(agent.get("ProgramArguments", []), enabled=not is_disabled)

    def _is_disabled_in_launchd(self) -> bool:
        overrides = processes.output(["launchctl", "print-disabled", self._domain()]) or b""
        return any(f'"{registered_name()}" => {word}'.encode() in overrides for word in ("true", "disabled"))

    def set_login_entry(self, command: list[str] | None) -> None:
        path = self._agent_file()
        if command is None:
            files.put(path, None)
            return
        agent = {
            "Label": registered_name(),
            "StandardErrorPath": str(self._error_log()),  # For a failure that comes before our own log.
            "ProgramArguments": command,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},  # Restart on failure only, or Quit could not work.
            "LimitLoadToSessionType": "Aqua",
            "ProcessType": "Interactive",
        }
        files.put(path, plistlib.dumps(agent))
        processes.output(["launchctl", "enable", f"{self._domain()}/{registered_name()}"])

    def set_app_launcher(self, command: list[str] | None) -> None:
        """An application bundle whose program is a script, so that Spotlight can start us after Quit."""
        applications = Path.home() / "Applications"
        _remove_bundle(applications / f"{EARLIER_TITLE}.app")
        if command is None:
            _remove_bundle(applications / f"{NAME}.app")
            return
        contents = applications / f"{NAME}.app" / "Contents"
        script = contents / "MacOS" / LABEL
        facts = {
            "CFBundleName": NAME,
            "CFBundleIdentifier": f"local.{LABEL}",
            "CFBundleExecutable": LABEL,
            "CFBundlePackageType": "APPL",
            "CFBundleIconFile": "icon.icns",
            "LSArchitecturePriority": ["arm64", "x86_64"],  # Otherwise a script is taken to need Rosetta.
        }
        files.write(contents / "Info.plist", plistlib.dumps(facts))
        icon = io.BytesIO()
        icon_image("guarding").save(icon, "ICNS")
        files.write(contents / "Resources" / "icon.icns", icon.getvalue())
        files.write(script, os.fsencode(f"#!/bin/sh\nexec {shlex.join(command)}\n"))
        script.chmod(0o700)

    def has_desktop(self) -> bool:
        return "SSH_CONNECTION" not in os.environ

    def tray(self) -> "Tray":
        from tray_sentry.system.macos.tray import MenuBarIcon

        return MenuBarIcon(self.notify)

    def notification_problem(self) -> Problem | None:
        if importlib.util.find_spec("AppKit"):
            return None
        return Problem("PyObjC is missing, so there is no icon and no alert.", "Install tray-sentry again.")

    def notify(self, title: str, body: str) -> bool:
        script = ["display notification (item 2 of argv) with title (item 1 of argv)"]
        try:
            process = processes.spawn(osascript(script, title, body))
        except OSError:
            return False
        threading.Thread(target=process.wait, daemon=True).start()
        return True

    def open_claude_link(self, url: str) -> bool:
        return processes.output(["open", url]) is not None  # `open` fails if no application claims the scheme.

    def open_terminal(self, folder: str, command: list[str], variables: dict[str, str], usual: str = "") -> bool:
        from tray_sentry.system.macos import terminals

        terminal = self.present_terminal() or usual
        lines = terminals.command_lines(terminal, folder, with_variables(command, variables))
        return any(_ends_well(processes.spawn(line)) for line in lines)

    def present_terminal(self) -> str:
        from tray_sentry.system.macos import terminals

        return terminals.present()

    def start_folders(self) -> "list[StartFolder]":
        from tray_sentry.system.macos import terminals

        return terminals.start_folders()


SYSTEM = MacOS()

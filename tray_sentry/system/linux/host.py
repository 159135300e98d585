"""Linux and other freedesktop systems."""

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from tray_sentry.errors import Problem
from tray_sentry.system import processes
from tray_sentry.system.base import LoginEntry
from tray_sentry.system.linux import desktop_entry, service
from tray_sentry.system.posix import Posix, with_variables
from tray_sentry.system.processes import succeeds
from tray_sentry.system.xdg import config_home, data_home

if TYPE_CHECKING:
    from tray_sentry.system.start_folder import StartFolder
    from tray_sentry.system.tray import Tray


_START_TIME_FIELD = 19
"""In /proc/PID/stat, counted from after the program's name."""


class Linux(Posix):
    tk_remedy = "Install Tk for this Python: python3-tk on Debian and Ubuntu, python3-tkinter on Fedora, tk on Arch."

    def start_mark(self, pid: int) -> str | None:
        try:
            after_name = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2]
            return after_name.split()[_START_TIME_FIELD].decode()
        except (OSError, IndexError):
            return None

    def is_foreign_pid_domain(self, domain: str) -> bool:
        try:
            machine = Path("/etc/machine-id").read_text().strip()
            namespace = os.readlink("/proc/self/ns/pid")
        except OSError:
            return False
        return domain != f"linux:{machine}:{namespace}"

    def _autostart_file(self) -> Path:
        return config_home() / "autostart" / desktop_entry.FILE_NAME

    def login_entry(self) -> LoginEntry | None:
        return desktop_entry.read(self._autostart_file())

    def set_login_entry(self, command: list[str] | None) -> None:
        desktop_entry.write(self._autostart_file(), command)

    service_advice = (
        "To start it now, run `systemctl --user daemon-reload && systemctl --user start tray-sentry`. "
        "`loginctl enable-linger` keeps it running while you are logged out."
    )

    def service(self) -> LoginEntry | None:
        return service.read()

    def set_service(self, command: list[str] | None) -> None:
        service.write(command)

    def set_app_launcher(self, command: list[str] | None) -> None:
        desktop_entry.write(data_home() / "applications" / desktop_entry.FILE_NAME, command)

    def has_desktop(self) -> bool:
        return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))

    def tray(self) -> "Tray":
        from tray_sentry.system.linux.tray import StatusNotifierIcon

        return StatusNotifierIcon()

    def tray_host_problem(self) -> Problem | None:
        from tray_sentry.system.linux import bus

        if bus.offers(bus.WATCHER):
            return None
        from tray_sentry.system.linux import xembed

        return None if xembed.probe() else bus.NO_WATCHER

    def window_problem(self) -> Problem | None:
        from tray_sentry.system.linux import xembed

        if xembed.probe() is None:
            return Problem(
                "Tk needs an X server, and none answers.", "On Wayland, install Xwayland and let it set DISPLAY."
            )
        return None

    def notification_problem(self) -> Problem | None:
        from tray_sentry.system.linux import bus

        server = bus.ask(bus.method(bus.NOTIFICATIONS, "GetServerInformation"))
        return None if server else bus.NO_NOTIFICATIONS

    def notify(self, title: str, body: str) -> bool:
        from tray_sentry.system.linux import notifications

        return notifications.send_once(title, body)

    def open_claude_link(self, url: str) -> bool:
        handler = processes.output(["xdg-mime", "query", "default", "x-scheme-handler/claude-cli"]) or b""
        if not handler.strip() or not shutil.which("xdg-open"):
            return False
        return succeeds(processes.spawn(["xdg-open", url]))

    def open_terminal(self, folder: str, command: list[str], variables: dict[str, str], usual: str = "") -> bool:
        from tray_sentry.system.linux import terminals

        lines = terminals.command_lines(folder, with_variables(command, variables))
        return any(succeeds(processes.spawn(line, cwd=folder)) for line in lines)

    def start_folders(self) -> "list[StartFolder]":
        from tray_sentry.system.linux import terminals

        return terminals.start_folders()


SYSTEM = Linux()

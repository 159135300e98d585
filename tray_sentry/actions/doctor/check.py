"""One of the doctor's checks."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from tray_sentry.core.commands import runnable
from tray_sentry.core.text import plain, short_path
from tray_sentry.sessions.catalog import Catalog

_LABELS = {"Store": "Sessions", "Daemon": "Watcher"}


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"
    OFF = "off"
    """For what the user turned off, or does not apply here."""


OK, FAILED, OFF = Status.OK, Status.FAILED, Status.OFF


@dataclass
class Check:
    name: str
    status: Status
    message: str
    remedy: str = ""
    command: str = ""
    """The `tray-sentry` command that fixes it, for the terminal."""
    fix: Callable[[Catalog], object] | None = None
    """The same, for a button."""
    profile: str = ""
    """If it is not about the main one."""

    @property
    def label(self) -> str:
        return _LABELS.get(self.name, self.name) + (f" ({short_path(self.profile)})" if self.profile else "")

    @property
    def remedy_with_command(self) -> str:
        return runnable(f"{self.remedy} Run `tray-sentry {self.command}`.".strip()) if self.command else self.remedy

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name + (f" ({plain(self.profile)})" if self.profile else ""),
            "status": self.status,
            "message": self.message,
            "remedy": self.remedy_with_command,
            "ok": self.status != FAILED,
        }

"""One of the doctor's checks."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from tray_sentry.core.commands import runnable
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import Problem
from tray_sentry.sessions.catalog import Catalog

_LABELS = {"Store": "Sessions", "Daemon": "Watcher"}


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"
    OFF = "off"
    """For what the user turned off, or does not apply here."""


OK = Status.OK
FAILED = Status.FAILED
OFF = Status.OFF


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
    fix_label: str = ""
    """Where "Fix" or "Turn on" would not say what that does."""
    profile: str = ""
    """If it is not about the main one."""

    @property
    def label(self) -> str:
        label = _LABELS.get(self.name, self.name)
        return f"{label} ({short_path(self.profile)})" if self.profile else label

    @property
    def remedy_with_command(self) -> str:
        if not self.command:
            return self.remedy
        return runnable(f"{self.remedy} Run `tray-sentry {self.command}`.".strip())

    def as_json(self) -> dict[str, Any]:
        return {
            "name": f"{self.name} ({plain(self.profile)})" if self.profile else self.name,
            "status": self.status,
            "message": self.message,
            "remedy": self.remedy_with_command,
            "ok": self.status != FAILED,
        }


def failed(name: str, problem: Problem, fallback_remedy: str = "") -> Check:
    return Check(name, FAILED, problem.cause, problem.remedy or fallback_remedy)

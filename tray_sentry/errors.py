"""What can go wrong, and how a person is told. The two errors that the hook needs are in `core`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from tray_sentry.core.config import ConfigError
from tray_sentry.core.text import plain, short_path

T = TypeVar("T")
_MAX_DESCRIPTION = 4000


@dataclass(frozen=True)
class Problem:
    """Something that is wrong for as long as it lasts, unlike an error, which ends one request."""

    cause: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}".strip()


class Refused(Exception):
    """A request that was understood, but cannot be carried out. Its text is for the user."""

    def __init__(self, text: str, command_hint: str = "") -> None:
        """`command_hint` is a further sentence for the terminal only."""
        super().__init__(text)
        self.command_hint = command_hint


class BadPath(Refused):
    """Wrong usage, unlike other refusals."""


class NotAFolder(BadPath):
    def __init__(self, path: str) -> None:
        super().__init__(f"{short_path(path)} is not a folder.")


class ReadOnly(Refused):
    def __init__(self, path: str, by_hand: str = "") -> None:
        super().__init__(f"{short_path(path)} is read-only, so it was left alone. {by_hand}".strip())


class NothingToRelink(Refused):
    """Claude Code and the config hold nothing of the old path."""


class StillRunning(Refused):
    """A session that is to be moved has not exited."""


class ProjectUnknown(Refused):
    def __init__(self) -> None:
        super().__init__("Nothing shows which project this belongs to. Choose one.", "Name it with --to.")


class NoMainHome(Refused):
    pass


class UnknownName(Refused):
    """No project is called so."""


class Interrupted(Refused):
    """A rescue, relink or undo stopped part way, now or earlier, and must be finished or undone."""

    def __init__(self, text: str) -> None:
        super().__init__(text, "`tray-sentry rescue --finish` completes it, and `tray-sentry undo` reverses it.")


class DamagedJournal(Refused):
    """It has been set aside, so trying again gets past it."""


class NoTerminal(Refused):
    def __init__(self, why: str, command: str) -> None:
        super().__init__(f"{why}. Run this yourself: {command}")
        self.command = command


class Busy(OSError):
    def __init__(self) -> None:
        super().__init__("Another tray-sentry command is at work. Try again when it is done.")


class ChangedMeanwhile(OSError):
    def __init__(self, path: str) -> None:
        super().__init__(None, "another program changed it meanwhile, so it was left alone; try again", path)


class Asleep(TimeoutError):
    """A profile lies in another system that is not running. That is no problem, and we do not wake it."""


class SystemRefused(OSError):
    """The operating system, or one of its helper programs, would not make a change."""


EXPECTED = (Refused, ConfigError, OSError)
"""Failures whose own text tells the user what happened. Any other is a bug of ours."""


def describe(error: BaseException) -> str:
    """An error as a person should read it."""
    if not isinstance(error, OSError) or not error.strerror:
        return plain(str(error), _MAX_DESCRIPTION)
    if error.filename:
        return f"{short_path(str(error.filename))}: {error.strerror}"
    return error.strerror


def for_each(items: Iterable[T], change: Callable[[T], object]) -> None:
    """One that cannot be changed does not hold back the others. All failures are raised at the end, as one."""
    if failures := failures_of(items, change):
        raise Refused(" ".join(failures))


def failures_of(items: Iterable[T], change: Callable[[T], object]) -> list[str]:
    failures = []
    for item in items:
        try:
            change(item)
        except EXPECTED as error:
            failures.append(describe(error))
    return failures

"""What the commands share."""

import contextlib
import json
import os
import re
import sys
import time
from datetime import datetime
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import click

from tray_sentry.core.commands import runnable
from tray_sentry.core.paths import HOST, TOO_DEEP, is_too_deep
from tray_sentry.core.text import plain

if TYPE_CHECKING:
    from tray_sentry.actions.result import Result
    from tray_sentry.sessions.catalog import Catalog
    from tray_sentry.sessions.indexed_profile import IndexedProfile
    from tray_sentry.sessions.names import Names
    from tray_sentry.sessions.scanner import Progress

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else, on stdout.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Go ahead without asking.")
since_option = click.option("--since", metavar="WHEN", help="Only sessions started since a date, or within a span: 7d.")
FOLDER = click.Path(file_okay=False, readable=False)
PROJECT = click.Path(readable=False)
"""A folder, or the name of a project. A file of that name beside the user is no obstacle."""
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


class Exit(IntEnum):
    OK = 0
    FINDING_OR_REFUSAL = 1
    BAD_INPUT = 2


class Failure(click.ClickException):
    def __init__(self, message: str, exit_code: Exit = Exit.FINDING_OR_REFUSAL) -> None:
        super().__init__(runnable(message))
        self.exit_code = exit_code  # type: ignore[misc]


def say(text: str) -> None:
    click.echo(runnable(text))


def warn(message: str) -> None:
    click.echo(runnable(message), err=True)


def tell(lines: list[str]) -> None:
    for line in lines:
        say(line)


def show(result: "Result") -> None:
    """Exits with 1 if a part of the action failed."""
    message = [result.message] if result.message else []
    if not result.failures:
        tell(message + result.warnings)
        return
    tell(result.warnings + message)
    for failure in result.failures:
        warn(f"  - {failure}")
    raise click.exceptions.Exit(Exit.FINDING_OR_REFUSAL)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def confirm(question: str, yes: bool, default: bool = False) -> None:
    """Returns only if the answer is yes."""
    if yes:
        return
    if not has_terminal():
        raise Failure("Nothing was changed. Without a terminal to ask on, add --yes.")
    if not click.confirm(question, default):
        raise Failure("Nothing was changed.")


def positions(answer: str, count: int) -> list[int]:
    """Those of `count` numbered lines that an answer such as "1 3-4" names."""
    chosen: list[int] = []
    words = answer.lower().replace(",", " ").replace("all", f"1-{count}").replace("none", "").split()
    for word in words:
        chosen += _positions_in_word(word, count)
    return list(dict.fromkeys(chosen))


def _positions_in_word(word: str, count: int) -> range:
    if span := re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", word):
        first = int(span[1])
        last = int(span[2] or span[1])
        if 1 <= first <= last <= count:
            return range(first - 1, last)
    raise click.BadParameter(f"give numbers from 1 to {count}, such as 1 3-4, or all, or none")


def pick(question: str, count: int, default: list[int]) -> list[int]:
    preset = " ".join(str(position + 1) for position in default) or "none"
    return list(click.prompt(question, preset, value_proc=lambda answer: positions(answer, count)))


def seconds_in(duration: str) -> float | None:
    """Such as 90s, 30m or 1h30m. A bare number is minutes."""
    parts = r"(\d{1,7}(?:\.\d+)?) *(seconds?|secs?|minutes?|mins?|hours?|days?|weeks?|[smhdw]|$) *"
    text = duration.strip().lower()
    if not re.fullmatch(f"(?:{parts})+", text):
        return None
    return sum(float(number) * _UNITS[unit[:1] or "m"] for number, unit in re.findall(parts, text))


def moment_of(since: str | None) -> float:
    """What --since means. 0 without one."""
    if not since:
        return 0
    with contextlib.suppress(ValueError, OSError):
        return max(0.0, datetime.fromisoformat(since).timestamp())
    span = f"{since}d" if since.isdigit() else since
    seconds = seconds_in(span)
    if seconds is None:
        raise click.BadParameter("give a date or a span, such as 2026-01-31 or 7d", param_hint="--since")
    return max(0.0, time.time() - seconds)


def absolute(folder: str) -> str:
    """A folder from the command line, in full."""
    if is_too_deep(folder):
        raise Failure(f"{plain(folder, 60)} {TOO_DEEP}.", Exit.BAD_INPUT)
    folder = os.path.expanduser(folder)
    return HOST.normal(folder if HOST.is_absolute(folder) else os.path.abspath(folder))


def open_catalog(
    scan: bool = True, persistent: bool = True, progress: "Progress | None" = None, strict: bool = True
) -> "Catalog":
    """If `strict`, it raises when the main profile's config cannot be used, and mentions other problems at the end."""
    from tray_sentry.sessions.catalog import Catalog

    context = click.get_current_context()
    catalog = context.with_resource(Catalog(persistent=persistent))
    if strict and catalog.main.error:
        raise catalog.main.error
    if strict:
        context.call_on_close(lambda: _mention_problems(catalog))
    if scan:
        catalog.refresh(progress)
    return catalog


def _mention_problems(catalog: "Catalog") -> None:
    for problem in catalog.problems():
        warn(str(problem))


def names_in(catalog: "Catalog", profile: "IndexedProfile | None" = None) -> "Names":
    from tray_sentry.sessions.names import Names

    try:
        return Names(catalog, os.getcwd(), profile)
    except FileNotFoundError:  # The shell is in a folder that was deleted, and a full path or a name still works.
        return Names(catalog, os.path.expanduser("~"), profile)


def open_config() -> "Catalog":
    """For commands that edit the config, and so can correct a mistake in it."""
    return open_catalog(scan=False, persistent=False, strict=False)

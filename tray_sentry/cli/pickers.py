"""Choosing sessions, notes and a project on the terminal."""

import os

import click

from tray_sentry.actions import listing
from tray_sentry.actions.moves import rescue
from tray_sentry.cli import session_rows
from tray_sentry.cli.common import pick, positions
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import Refused, describe
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.names import Names
from tray_sentry.sessions.session import Session

PAGE = 30


def pick_sessions(offered: list[Session]) -> list[Session]:
    """A page at a time. A search narrows the list, and the numbers then count within it."""
    if not offered:
        return []
    shown = offered
    start = 0
    _print_page(shown, start, len(offered))
    while True:
        answer = str(click.prompt("Which sessions?", str(start + 1))).strip()
        if answer == "n":
            start += PAGE
            if start >= len(shown):
                start = 0
        elif answer.startswith("/"):
            found = [session for session in offered if listing.fits(session, answer.removeprefix("/"))]
            if found:
                shown = found
                start = 0
            else:
                click.echo("No session fits that.")
        else:
            try:
                return [shown[position] for position in positions(answer, len(shown))]
            except click.BadParameter as mistake:
                click.echo(f"Error: {mistake.message}")
                continue
        _print_page(shown, start, len(offered))


def _print_page(shown: list[Session], start: int, offered_count: int) -> None:
    heading, *rows = session_rows.lines(shown[start : start + PAGE], indent=6)
    click.echo(heading)
    for number, row in enumerate(rows, start + 1):
        click.echo(f"{number:>4}  {row}")
    if offered_count > PAGE:
        click.echo(f"{start + len(rows):,} of {len(shown):,} shown. Type n for the next page, or /words to search.")


def pick_home(homes: list[str], names: Names) -> str:
    """With no default, since that would be a guess."""

    def meant(answer: str) -> str:
        answer = answer.strip()
        if answer.isdecimal() and 0 < int(answer) <= len(homes):
            return homes[int(answer) - 1]
        try:
            return names.home(answer)
        except Refused as refusal:
            raise click.BadParameter(describe(refusal)) from None

    for number, home in enumerate(homes[:PAGE], 1):
        click.echo(f"{number:>3}  {short_path(home)}")
    return str(click.prompt("To which project? Give its number, name or folder", value_proc=meant))


def pick_notes(catalog: Catalog, request: rescue.Request) -> None:
    offered = rescue.notes_to_offer(catalog, request)
    if not offered:
        return
    own = [position for position, note in enumerate(offered) if note.is_own]
    click.echo("These notes can move too." + (" A chosen session wrote those marked *." if own else ""))
    for number, note in enumerate(offered, 1):
        name = plain(os.path.basename(note.path)) if request.sessions else short_path(note.path)
        line = f"{number:>3} {'*' if note.is_own else ' '} {name}  {listing.note_description(note.path)}"
        click.echo(line.rstrip())
    request.choose_notes(offered, [offered[position] for position in pick("Which notes?", len(offered), own)])

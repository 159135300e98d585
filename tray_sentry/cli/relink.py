"""Following a project that was moved, and undoing the last move."""

import click

from tray_sentry.actions.moves import projects
from tray_sentry.actions.moves import undo as undoing
from tray_sentry.cli import moving
from tray_sentry.cli.common import (
    PROJECT,
    confirm,
    has_terminal,
    names_in,
    open_catalog,
    open_config,
    say,
    show,
    yes_option,
)
from tray_sentry.cli.moving import dry_run_option
from tray_sentry.cli.progress import progress_bar
from tray_sentry.core.paths import LINUX, WINDOWS
from tray_sentry.errors import NothingToRelink
from tray_sentry.sessions.catalog import Catalog


def _noticed_move(catalog: Catalog, new: str, may_guess: bool) -> tuple[str, str]:
    try:
        return projects.moved_from(catalog, new)
    except projects.OnlyAGuess as doubt:
        if not may_guess:
            raise
        say(doubt.guess.text)
        return doubt.guess.old, doubt.guess.new


def _old_and_new(catalog: Catalog, first: str, second: str | None, may_guess: bool) -> tuple[str, str]:
    names = names_in(catalog)
    if second is None:
        return _noticed_move(catalog, names.folder(first), may_guess)
    new = names.folder(second)
    is_in_full = WINDOWS.is_absolute(first) != LINUX.is_absolute(first)  # It may be another system's.
    return first if is_in_full else names.earlier_folder(first), new


@click.command()
@click.argument("old", type=PROJECT, metavar="[OLD]")
@click.argument("new", type=PROJECT, required=False, metavar="NEW")
@click.option("--full", is_flag=True, help=f"Also carry {projects.FULL_CARRIES}. This edits {projects.FULL_OPENS}.")
@dry_run_option
@yes_option
def relink(old: str, new: str | None, full: bool, dry_run: bool, yes: bool) -> None:
    """Take sessions and notes along after a project moved to NEW.

    OLD is needed only if tray-sentry has not noticed the move.
    """
    settled = moving.settle_interrupted(yes, dry_run)
    catalog = open_catalog(scan=False, persistent=False)
    try:
        old_path, new_path = _old_and_new(catalog, old, new, may_guess=dry_run or (has_terminal() and not yes))
        projects.scan_for_relink(catalog, old_path, new_path)
        if has_terminal() and not (full or yes or dry_run):
            full = click.confirm(f"Also carry {projects.FULL_CARRIES}? This edits {projects.FULL_OPENS}", False)
        moving.carry_out(catalog, projects.preview_relink(catalog, old_path, new_path, full), yes, dry_run)
    except NothingToRelink:
        if not settled:
            raise


@click.command()
@yes_option
def undo(yes: bool) -> None:
    """Reverse the last move. Repeat it to go further back."""
    last = undoing.last()
    moving.show_list(last.question, last.lines(open_config()))
    confirm("Undo it?", yes)
    with progress_bar("Undoing") as progress:
        result = last.undo(progress)
    show(result)

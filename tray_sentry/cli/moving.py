"""What every command that moves things does: a preview, then a question, then the move."""

import click

from tray_sentry.actions.moves import undo
from tray_sentry.actions.moves.preview import Preview
from tray_sentry.actions.result import Result
from tray_sentry.cli.common import confirm, has_terminal, say, show, tell, warn
from tray_sentry.cli.progress import progress_bar
from tray_sentry.errors import DamagedJournal, Interrupted
from tray_sentry.sessions.catalog import Catalog

dry_run_option = click.option("--dry-run", is_flag=True, help="Only show what would happen.")


def show_list(heading: str, lines: list[str]) -> None:
    click.secho(heading, bold=True)
    tell([f"  {line}" for line in lines])


def _show_outcome(result: Result) -> None:
    show(result)
    if result.data:
        tell(["To go on with the conversation:", *(f"  {command}" for command in result.data)])


def settle_interrupted(yes: bool, dry_run: bool) -> undo.JournalledMove | None:
    """Finishes or undoes what was interrupted, and returns that."""
    try:
        stopped = undo.interrupted()
    except DamagedJournal as damage:
        warn(str(damage))
        return None
    if stopped is None:
        return None

    news = f'"{stopped.title}" was interrupted.'
    if dry_run or not (yes or has_terminal()):
        raise Interrupted(news)
    warn(news)
    finishes = yes or click.prompt("Finish or undo it?", "finish", type=click.Choice(["finish", "undo"])) == "finish"
    with progress_bar("Moving") as progress:
        result = stopped.finish(progress) if finishes else stopped.undo(progress)
    _show_outcome(result)
    return stopped


def carry_out(catalog: Catalog, preview: Preview, yes: bool, dry_run: bool) -> None:
    if preview.is_empty and preview.failures:
        show(Result("Nothing was changed.", failures=preview.failures))
    if preview.is_empty:
        tell([*preview.warnings, "There is nothing to move."])
        return
    show_list(f"{preview.title}:", preview.lines)
    tell(preview.warnings)
    if dry_run:
        say("This was a dry run; nothing was changed.")
        return
    confirm(preview.question, yes)
    with progress_bar("Moving") as progress:
        result = preview.carry_out(catalog, progress, is_fresh=yes)
    _show_outcome(
        Result(f"{result.message} `tray-sentry undo` reverses it.", result.warnings, result.data, result.failures)
    )

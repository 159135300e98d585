"""Checking a folder, and listing, dismissing and opening sessions."""

import sys

import click

from tray_sentry.actions import listing
from tray_sentry.actions import sessions as actions
from tray_sentry.actions.moves import rescue
from tray_sentry.cli import session_rows
from tray_sentry.cli.common import (
    PROJECT,
    Exit,
    has_terminal,
    json_option,
    names_in,
    open_catalog,
    print_json,
    say,
    show,
    warn,
)
from tray_sentry.cli.progress import progress_bar
from tray_sentry.core import memory_loss, messages
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.disk import GONE
from tray_sentry.core.rule import Verdict
from tray_sentry.core.text import short_path
from tray_sentry.loaded.comparison import Comparison
from tray_sentry.sessions import loading
from tray_sentry.sessions.session import Session

_SHOWN = 50


@click.command()
@click.argument("path", type=PROJECT, default=".")
@json_option
def check(path: str, as_json: bool) -> None:
    """Say what a session started in a folder would get.

    Exits with 1 if it is a wrong folder or a subfolder.
    """
    catalog = open_catalog(scan=False, persistent=False)
    names = names_in(catalog, catalog.main)
    folder = names.folder_or_path(path)
    checker = catalog.main.checker
    verdict = checker.verdict(folder)
    if verdict.start.presence == GONE:
        warn(f"{short_path(verdict.start.path)} does not exist. {names.why_unknown(path)}".rstrip())
    last = loading.latest_in(verdict.start, verdict.project)
    if last:
        verdict = loading.for_the_next_start(verdict, last)
    if as_json:
        print_json(_verdict_as_json(verdict) | _loading_as_json(last))
    else:
        _print_verdict(verdict, checker, last)
    sys.exit(Exit.FINDING_OR_REFUSAL if verdict.misplaced else Exit.OK)


def _verdict_as_json(verdict: Verdict) -> dict[str, object]:
    facts: dict[str, object] = {
        "status": verdict.status,
        "start_dir": verdict.start.path,
        "home": verdict.home.path if verdict.home else None,
        "history_dir": verdict.start.history_dir,
        "memory_dir": verdict.start.memory_dir,
        "loses": list(verdict.loses),
        "project": verdict.project.path if verdict.project else None,
    }
    for kind in memory_loss.KINDS:
        if kind.source_key:
            facts[kind.source_key] = None
    loss = verdict.memory_loss
    if loss and loss.kind.source_key:
        facts[loss.kind.source_key] = loss.source
    return facts


def _loading_as_json(last: Comparison | None) -> dict[str, object]:
    if last is None:
        return {"loaded": None, "not_loaded": []}
    facts: dict[str, object] = {"loaded": last.loaded, "not_loaded": [loss.as_json() for loss in last.lost]}
    if last.unexpected_memory:
        facts["memory_dir"] = last.unexpected_memory
    return facts


def _colour_of(verdict: Verdict) -> str:
    if verdict.alarming:
        return "red"
    if verdict.misplaced or verdict.memory_loss or verdict.gaps or verdict.lost_files:
        return "yellow"
    return "green"


def _print_verdict(verdict: Verdict, checker: FolderChecker, last: Comparison | None) -> None:
    start = verdict.start
    status = click.style(messages.status_label(verdict.status), _colour_of(verdict), bold=True)
    choices = checker.choices(start.path) if verdict.misplaced else []
    say(f"{short_path(start.path)}: {status}")
    say(messages.explain(verdict, choices))
    if verdict.memory_loss:
        say(messages.loss_command(verdict.memory_loss))
    if guess := checker.guessed_move(verdict):
        say(f"{guess.text} {guess.command}")
    say(f"  history  {short_path(start.history_dir)}")
    memory_dir = last.unexpected_memory if last and last.unexpected_memory else start.memory_dir
    say(f"  memory   {short_path(memory_dir or 'turned off')}")
    if last:
        _print_loading(last)


def _print_loading(last: Comparison) -> None:
    say("The last session here began with:" if last.loaded else "The last session here began with no instructions.")
    for path in last.loaded:
        say(f"  {short_path(path)}")
    for loss in last.lost:
        say(f"{loss.sentence} {loss.cure}")


@click.command()
@click.option("--all", "everything", is_flag=True, help="List every session, wherever and whenever it started.")
@click.option(
    "--search", metavar="TEXT", default="", help="By folder, project and branch, and by title if those are on."
)
@json_option
def sessions(everything: bool, search: str, as_json: bool) -> None:
    """List the last 30 days' sessions in wrong folders, newest first.

    Those that lost nothing but their place in the history, or that worked across projects, are left out.
    """
    catalog = open_catalog()
    with progress_bar("Reading transcripts") as progress:
        found = listing.described(catalog, catalog.sessions() if everything else catalog.misplaced(), progress)
    if search:
        found = [session for session in found if listing.fits(session, search)]
    if as_json:
        print_json([session.as_json() for session in found])
    elif found:
        sortable = rescue.sortable(catalog, found) if everything and not search else rescue.all_sortable(catalog)
        shown = found if everything or search else [session for session in found if session.assessment.needs_a_move]
        if shown:
            _print_sessions(shown, everything, len(sortable))
        if len(shown) < len(found):
            say(_left_out_text(len(found) - len(shown)))
    elif catalog.main.config.is_guarded or everything:
        say("No sessions to list.")
    else:
        say("No home is chosen yet. Run `tray-sentry setup`.")


def _left_out_text(count: int) -> str:
    if count == 1:
        return "1 session in a subfolder or across projects is left out. --all lists it."
    return f"{count:,} sessions in subfolders or across projects are left out. --all lists them."


def _print_sessions(found: list[Session], everything: bool, sortable: int) -> None:
    shown = found if everything else found[:_SHOWN]
    say("\n".join(session_rows.lines(shown, with_status=everything)))
    if len(found) > len(shown):
        say(f"And {len(found) - len(shown):,} more. --all lists every session, and --search narrows the list.")
    if sortable:
        say(f"In all, {listing.sortable_text(sortable)} {listing.HOW_TO_SORT}")
    if listing.should_ask_about_titles() and has_terminal():
        say(f"{listing.TITLES_QUESTION}\nIf so, run `tray-sentry prefs titles on`.")


@click.command()
@click.argument("targets", nargs=-1, metavar="[ID|FOLDER]...")
@click.option("--all", "everything", is_flag=True, help="Dismiss every session in a wrong folder.")
@click.option("--finding", "finding_ids", multiple=True, metavar="ID", help="Dismiss a finding of the audit.")
def dismiss(targets: tuple[str, ...], everything: bool, finding_ids: tuple[str, ...]) -> None:
    """Take sessions off the badge, or a finding out of the audit."""
    if not (targets or everything or finding_ids):
        raise click.UsageError("Name a session or a folder, or give --all or --finding.")
    catalog = open_catalog()
    chosen = actions.named(catalog, names_in(catalog), targets)
    if finding_ids:
        show(actions.dismiss_findings(catalog, finding_ids))
    if targets:
        show(actions.dismiss(catalog, chosen))
    if everything:
        show(actions.dismiss_all(catalog))


@click.command("open")
@click.argument("session_id", required=False, metavar="[ID]")
@click.option("--home", type=PROJECT, help="The home to start in, in place of the session's project or the main home.")
def open_command(session_id: str | None, home: str | None) -> None:
    """Start Claude Code in a home, or resume a session there."""
    catalog = open_catalog(scan=bool(session_id or home))
    session = catalog.find([session_id])[0] if session_id else None
    profile = catalog.profile(session.profile) if session else catalog.main
    folder = names_in(catalog, profile).home(home) if home else ""
    if session:
        show(actions.resume(catalog, session, folder))
    else:
        show(actions.open_home(profile, folder))

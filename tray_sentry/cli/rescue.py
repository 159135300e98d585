"""The `rescue` command, with a function for each way of using it."""

from dataclasses import dataclass
from typing import Any

import click

from tray_sentry.actions import listing
from tray_sentry.actions.moves import live
from tray_sentry.actions.moves import rescue as rescuing
from tray_sentry.actions.moves.rescue import Request
from tray_sentry.cli import moving, pickers
from tray_sentry.cli.common import (
    PROJECT,
    Failure,
    has_terminal,
    moment_of,
    names_in,
    open_catalog,
    say,
    show,
    since_option,
    yes_option,
)
from tray_sentry.cli.progress import progress_bar
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import ProjectUnknown
from tray_sentry.sessions import destination
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.destination import Choice
from tray_sentry.sessions.session import Session, session_label


@dataclass
class _Options:
    ids: tuple[str, ...]
    auto: bool
    source: str | None
    since: str | None
    target: str | None
    notes: tuple[str, ...]
    live: bool
    cancel: bool
    finish: bool
    dry_run: bool
    yes: bool

    @property
    def is_sorting(self) -> bool:
        return self.auto or self.source is not None

    @property
    def names_something(self) -> bool:
        return bool(self.ids or self.notes or self.is_sorting)

    def check(self) -> None:
        # An unset variable in a script gives an empty value, which must not come to mean every session.
        for name, value in {"--from": self.source, "--to": self.target, "--since": self.since}.items():
            if value == "":
                raise click.UsageError(f"The value of {name} is empty.")
        if self.cancel and self.dry_run:
            raise click.UsageError("--cancel takes no --dry-run.")
        if self.ids and self.is_sorting:
            raise click.UsageError("Give IDs, or --auto, or --from.")
        if self.auto and self.target:
            raise click.UsageError("--auto takes no --to: each session goes to its own project.")
        if self.since and not self.is_sorting:
            raise click.UsageError("--since needs --auto or --from.")
        if (self.live or self.cancel) and not self.ids:
            raise click.UsageError("--live and --cancel need a session's ID.")
        moment_of(self.since)


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--auto", is_flag=True, help="Every session in a wrong folder whose project is known, with its notes.")
@click.option("--from", "source", type=PROJECT, help="Every session that started in this folder, with its notes.")
@since_option
@click.option("--to", "target", type=PROJECT, help="The home to move to, in place of each session's own project.")
@click.option("--note", "notes", multiple=True, metavar="FILE", help="A note to move too, by path or name. Repeatable.")
@click.option("--live", is_flag=True, help="Move a running session now, or if it cannot be, when it exits.")
@click.option("--cancel", is_flag=True, help="Leave a session that --live would move when it exits.")
@click.option("--finish", is_flag=True, help="Finish a rescue, relink or undo that was interrupted.")
@moving.dry_run_option
@yes_option
def rescue(**given: Any) -> None:
    """Move sessions and their notes to their project.

    An ID may be any unique prefix. With no ID, --auto or --from, you choose from a list.
    """
    options = _Options(**given)
    options.check()
    if options.cancel:
        _cancel(options)
    elif options.finish:
        _finish(options)
    else:
        _move(options)


def _cancel(options: _Options) -> None:
    for prefix in options.ids:
        show(live.cancel(prefix))


def _finish(options: _Options) -> None:
    if not moving.settle_interrupted(yes=True, dry_run=options.dry_run):
        say("Nothing was interrupted.")


def _move(options: _Options) -> None:
    if settled := moving.settle_interrupted(options.yes, options.dry_run):
        if not options.names_something:
            return
        has_named_notes = bool(options.notes)
        options.notes = tuple(note for note in options.notes if not settled.has_moved(note))
        if has_named_notes and not options.names_something:
            return
    if options.is_sorting:
        _sort(open_catalog(), options)
    elif options.names_something:
        _move_named(open_catalog(persistent=False), options)
    elif has_terminal():
        _move_picked(open_catalog(), options)
    else:
        raise Failure("Name the sessions or the notes, or give --auto: without a terminal there is no list.")


def _sort(catalog: Catalog, options: _Options) -> None:
    source = names_in(catalog).folder_or_path(options.source) if options.source else ""
    with progress_bar("Reading transcripts") as progress:
        requests = rescuing.sorting(catalog, options.auto, source, moment_of(options.since), progress)
    if not requests:
        say("There is nothing to move.")
        if options.auto:
            say("--auto takes the sessions that lost something and whose project is known. Name any other by its ID.")
    for request in requests:
        _complete(catalog, request, options)
        _carry_out(catalog, request, options)


def _move_named(catalog: Catalog, options: _Options) -> None:
    request = Request(_described(catalog, catalog.find(options.ids)))
    _complete(catalog, request, options)
    if options.live:
        for session in [session for session in request.sessions if session.live]:
            _move_running(catalog, request, session, options)
        if not (request.sessions or request.notes):
            return
    if has_terminal() and not (options.notes or options.yes or options.dry_run):
        pickers.pick_notes(catalog, request)
    _carry_out(catalog, request, options)


def _move_picked(catalog: Catalog, options: _Options) -> None:
    strays = [session for session in catalog.misplaced(recent_only=False) if session.bucket]
    request = Request(pickers.pick_sessions(_described(catalog, strays)))
    _complete(catalog, request, options)
    pickers.pick_notes(catalog, request)
    _carry_out(catalog, request, options)


def _move_running(catalog: Catalog, request: Request, session: Session, options: _Options) -> None:
    """Takes it out of the request. Asking for it is the consent, as a click is."""
    profile = catalog.profile(session.profile)
    if not destination.path_of(session, request.choice):
        _choose_for_the_rest(catalog, request, options)
    home = destination.home_of(profile, session, request.choice).path
    if request.notes:
        request.notes = [request.notes_in(profile).locate(typed).path for typed in request.notes]
        request.choice = Choice(for_all=home)
        request.profile = session.profile
    request.sessions.remove(session)

    if options.dry_run:
        say(f"{session_label(session.id)} would move to {short_path(home)}, now or when it exits.")
        return
    result = live.move(catalog, session, Choice(for_all=home))
    show(result)
    if result.warnings and live.is_waiting(session):
        say(f"`tray-sentry rescue {plain(session.id[:8])} --cancel` cancels that.")


def _described(catalog: Catalog, sessions: list[Session]) -> list[Session]:
    with progress_bar("Reading transcripts") as progress:
        return listing.described(catalog, sessions, progress)


def _complete(catalog: Catalog, request: Request, options: _Options) -> None:
    """With what --note and --to say."""
    request.notes = list(options.notes)
    if options.target:
        request.choice.for_all = names_in(catalog, rescuing.profile_of(catalog, request)).home(options.target)


def _choose_for_the_rest(catalog: Catalog, request: Request, options: _Options) -> None:
    profile = rescuing.profile_of(catalog, request)
    if has_terminal() and not options.yes:
        homes = rescuing.homes_to_offer(catalog, request)
        request.choice.for_the_rest = pickers.pick_home(homes, names_in(catalog, profile))
    else:
        request.choice.for_the_rest = destination.default_home(profile)


def _carry_out(catalog: Catalog, request: Request, options: _Options) -> None:
    try:
        preview = rescuing.preview(catalog, request)
    except ProjectUnknown:
        _choose_for_the_rest(catalog, request, options)
        preview = rescuing.preview(catalog, request)
    moving.carry_out(catalog, preview, options.yes, options.dry_run)

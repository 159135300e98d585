"""Setting up and uninstalling."""

import click

from tray_sentry import state, system
from tray_sentry.actions import first_look, history, install, processes
from tray_sentry.actions.listing import HOW_TO_SORT, TITLES_QUESTION
from tray_sentry.actions.switches import AUTO_HOMES_LABEL
from tray_sentry.audit import suggest_homes
from tray_sentry.cli.common import (
    FOLDER,
    Exit,
    Failure,
    absolute,
    confirm,
    has_terminal,
    open_catalog,
    pick,
    say,
    show,
    tell,
    warn,
    yes_option,
)
from tray_sentry.cli.progress import progress_bar
from tray_sentry.core.config import Config
from tray_sentry.core.messages import HOME_MEANS
from tray_sentry.core.text import counted, short_path
from tray_sentry.errors import Refused
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.state import inbox, prefs

_UNLIKELY_SHOWN = 10


def _choose(chosen: install.Setup, profile: IndexedProfile, asking: bool) -> None:
    """For a machine that has no home yet."""
    proposals = suggest_homes.propose(profile)
    if asking:
        say(HOME_MEANS)
    if chosen.auto_homes is None and asking:
        chosen.auto_homes = click.confirm(f"{AUTO_HOMES_LABEL}? If not, you list them", default=True)
    elif chosen.auto_homes is None:
        chosen.auto_homes = suggest_homes.project_count(proposals) != 1
    if chosen.auto_homes:
        main_home = suggest_homes.most_used_project(profile, proposals)
        chosen.homes = [main_home] if main_home else []
    else:
        chosen.homes = _choose_homes(proposals, asking)


def _show_proposals(shown: list[suggest_homes.Proposal], left_out: int) -> None:
    if shown:
        say("Your sessions have started in these folders. The likely homes are marked.")
    for number, proposal in enumerate(shown, 1):
        mark = "*" if proposal.likely else " "
        say(f" {mark}{number:>3}  {short_path(proposal.folder)}  ({proposal.facts})")
    if left_out:
        say(f"       and {counted(left_out, 'less used folder')}, which `tray-sentry audit --all` lists")


def _choose_homes(proposals: list[suggest_homes.Proposal], asking: bool) -> list[str]:
    chosen = [position for position, proposal in enumerate(proposals) if proposal.likely]
    shown = proposals[: len(chosen) + _UNLIKELY_SHOWN]
    _show_proposals(shown, left_out=len(proposals) - len(shown))
    if shown and asking:
        chosen = pick("Which are homes? Name your main one first", len(shown), chosen)
    if chosen:
        return [shown[position].folder for position in chosen]
    if asking:
        return [absolute(click.prompt("Where should sessions start?"))]
    raise Failure("Your past sessions point to no project. Name its folder with --home DIR.", Exit.BAD_INPUT)


def _needs_homes(chosen: install.Setup, config: Config) -> bool:
    keeps_auto_homes = config.auto_homes and chosen.auto_homes is not False
    return not (chosen.homes or config.homes or keeps_auto_homes)


def _ask_the_rest(chosen: install.Setup, catalog: Catalog) -> None:
    if chosen.hook and install.has_older_hook():
        question = f"Replace the older {install.OLDER_HOOK} hook? Otherwise both will warn"
        chosen.replace_older_hook = click.confirm(question, default=True)
    if chosen.hook and (mistakes := install.syntax_mistakes()):
        tell(mistakes)
        chosen.corrects_syntax = click.confirm("Correct that? All settings in the file then take effect", default=True)
    if not chosen.guard and (shell := install.unguarded_shell()):
        chosen.guard = click.confirm(f"Should {shell} ask before `claude` starts in a wrong folder?", default=False)
    if offer := history.offer(catalog.refresh()):
        say(offer)
        chosen.keeps_history = click.confirm(f"{history.LABEL}?", default=True)
    if not prefs.load().titles_asked:
        chosen.titles = click.confirm(TITLES_QUESTION, default=False)


def _confirm(changes: list[install.Change], yes: bool) -> None:
    tell(["This will:", *(f"  - {change.description}" for change in changes)])
    confirm("Go ahead?", yes, default=True)


@click.command()
@click.option("--home", "homes", multiple=True, type=FOLDER, help="A folder where sessions should start. Repeatable.")
@click.option("--auto-homes/--no-auto-homes", default=None, help="Treat every project as its own home, or list them.")
@yes_option
@click.option("--no-hook", is_flag=True, help="Add nothing to Claude Code: neither the hook nor the plugin.")
@click.option("--no-plugin", is_flag=True, help="Do not add /home to Claude Code.")
@click.option("--no-autostart", is_flag=True, help="Do not start at login.")
@click.option("--no-start", is_flag=True, help="Do not start the tray now.")
@click.option("--shell", "guard", is_flag=True, help="Make your shell ask before a wrong start. --yes alone does not.")
def setup(
    homes: tuple[str, ...],
    auto_homes: bool | None,
    yes: bool,
    no_hook: bool,
    no_plugin: bool,
    no_autostart: bool,
    no_start: bool,
    guard: bool,
) -> None:
    """Choose your projects, add the hook, and start the tray."""
    catalog = open_catalog(scan=False)
    asking = has_terminal() and not yes
    chosen = install.Setup(
        homes=[absolute(home) for home in homes],
        auto_homes=auto_homes,
        hook=not no_hook,
        with_plugin=not no_plugin,
        at_login=not no_autostart,
        guard=guard,
    )
    if _needs_homes(chosen, catalog.main.config):
        _choose(chosen, catalog.refresh().main, asking)
    if asking:
        _ask_the_rest(chosen, catalog)
    if changes := chosen.changes(catalog):
        _confirm(changes, yes)
    result = chosen.carry_out(catalog, changes)
    try:
        show(result)
    finally:
        if not (no_start or inbox.DAEMON.is_running()):
            _start()
    _say_what_was_found(catalog)


def _say_what_was_found(catalog: Catalog) -> None:
    with progress_bar("Reading transcripts") as progress:
        found = first_look.take(catalog.refresh(progress))
    say(found.summary)
    if found.finding_count:
        say(f"{found.findings_text} `tray-sentry audit` has the details.")
    if found.sortable:
        say(f"{found.sortable_text} {HOW_TO_SORT}")


def _start() -> None:
    if not system.current().has_desktop():
        say("There is no desktop here, so the tray was not started. `tray-sentry run --no-tray` prints alerts.")
        return
    try:
        show(processes.start_daemon())
    except Refused as refusal:
        warn(f"{refusal} {refusal.command_hint}")


@click.command()
@yes_option
def uninstall(yes: bool) -> None:
    """Remove what tray-sentry installed. The config stays."""
    changes = install.plan_uninstall()
    if not changes:
        say("Nothing is installed.")
        return
    _confirm(changes, yes)
    kept = f"The config stays, as do the index and what `undo` needs, in {short_path(str(state.folder()))}."
    result = install.make_all(changes, f"Uninstalled. {kept}")
    if remark := history.what_an_uninstall_leaves():
        result.warnings.append(remark)
    show(result)

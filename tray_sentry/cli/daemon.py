"""Running, asking, quietening and stopping the daemon, and opening the window."""

import contextlib
import json
import select
import sys
import time

import click

from tray_sentry import system
from tray_sentry.actions import following_events, processes, switches
from tray_sentry.actions.status import Overview, standing
from tray_sentry.claude.profile import Profile, layout_for
from tray_sentry.cli.common import (
    Failure,
    absolute,
    has_terminal,
    json_option,
    print_json,
    say,
    seconds_in,
    show,
    warn,
)
from tray_sentry.core.config import Config
from tray_sentry.core.text import counted, plain, short_path
from tray_sentry.sessions.session import iso
from tray_sentry.state import heartbeat, inbox
from tray_sentry.state.heartbeat import Heartbeat


@click.command()
@click.option("--no-tray", is_flag=True, help="Print alerts instead of showing them on the desktop.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object per event. Implies --no-tray.")
@click.option("--login", "at_login", is_flag=True, hidden=True)
def run(no_tray: bool, as_json: bool, at_login: bool, welcome: bool = False) -> None:
    """Watch for wrong starts, in the foreground."""
    from tray_sentry.daemon import process

    tray = not (no_tray or as_json)
    if tray and not system.current().has_desktop():
        warn("There is no desktop here, so this runs as with --no-tray, and prints its alerts.")
        tray = False
    is_started_by_hand = tray and not at_login
    if (welcome or is_started_by_hand) and not inbox.DAEMON.is_running():
        _welcome_if_new(tray)
    sys.exit(process.run(tray, as_json, at_login))


def _welcome_if_new(tray: bool) -> None:
    import importlib.util

    profile = Profile(layout_for())
    if profile.error or profile.config.is_guarded:
        return
    if tray and importlib.util.find_spec("_tkinter"):
        processes.open_window()
    elif has_terminal():
        from tray_sentry.cli.install import setup

        click.get_current_context().invoke(setup, no_start=True)
    else:
        warn("tray-sentry is not set up on this machine, so no session is checked. Run `tray-sentry setup`.")


@click.command()
@json_option
@click.option("--follow", is_flag=True, help="Print the running daemon's events, until interrupted.")
def status(as_json: bool, follow: bool) -> None:
    """Say whether it is running, and which projects it guards."""
    if follow:
        _print_events(as_json)
        return
    seen = standing()
    beat = heartbeat.read()
    if beat and beat.is_stalled and not seen.overview.unguarded:
        seen.overview.unguarded = "the watch is stuck"
    problems = [str(problem) for problem in seen.problems]
    if beat:
        problems += [*map(str, beat.problems), *beat.findings]
    problems = list(dict.fromkeys(problems))
    if as_json:
        print_json(_status_as_json(beat, seen.overview, seen.config, problems))
    if seen.config_error:
        raise seen.config_error
    if not as_json:
        _print_status(beat, seen.overview, seen.config)
        for text in problems:
            warn(text)


def _has_a_reader() -> bool:
    """So that `| head -1` ends at once. On Windows only the next write can tell."""
    if sys.platform != "win32":
        output = select.poll()
        output.register(sys.stdout, select.POLLOUT)
        if any(flags & (select.POLLERR | select.POLLHUP) for _, flags in output.poll(0)):
            return False
    return True


def _print_events(as_json: bool) -> None:
    with contextlib.suppress(KeyboardInterrupt):
        for event in following_events.follow(is_wanted=_has_a_reader):
            if as_json:
                click.echo(json.dumps(event.facts))
            else:
                say(event.text)


def _status_as_json(beat: Heartbeat | None, view: Overview, config: Config, problems: list[str]) -> dict[str, object]:
    now = time.time()
    return {
        "running": beat is not None,
        "pid": beat.pid if beat else None,
        "state": view.state(now) if beat else "not running",
        "machine": config.machine,
        "config": config.path,
        "homes": config.homes,
        "unseen": view.unseen,
        "snoozed_until": iso(view.snoozed_until) if view.snoozed_until > now else None,
        "watching": beat.watching if beat else {},
        "problems": problems,
    }


def _print_status(beat: Heartbeat | None, view: Overview, config: Config) -> None:
    now = time.time()
    say(f"Running as process {beat.pid}." if beat else "Not running. `tray-sentry` starts it.")
    if view.unguarded:
        say(f"Not guarding: {view.unguarded}.")
    else:
        homes = [short_path(home) for home in config.homes]
        if config.auto_homes:
            homes.append("every project, automatically")
        say(f"Homes on {plain(config.entry or config.machine)}: {', '.join(homes)}")
    if view.snoozed_until > now:
        say(f"{switches.snoozed_text(view.snoozed_until, now)}.")
    if view.unseen:
        say(f"{counted(view.unseen, 'new session')} in the wrong folder. `tray-sentry sessions` lists them.")


@click.command("quit")
def quit_command() -> None:
    """Stop watching until it is started again."""
    if not inbox.DAEMON.is_running():
        raise Failure("tray-sentry is not running.")
    show(processes.stop_daemon())


@click.command()
@click.argument("duration")
def snooze(duration: str) -> None:
    """Hold notifications for a while: 30m, 2h, or off."""
    seconds = 0 if duration.lower() == "off" else seconds_in(duration)
    if seconds is None or seconds > 366 * 86400:
        raise click.BadParameter("give a time of up to a year, such as 30m, 2h or 1d, or off", param_hint="DURATION")
    show(switches.snooze(seconds))


@click.command()
@click.option(
    "--page", type=click.Choice(["sessions", "projects", "audit", "settings", "health"]), help="The page to show."
)
@click.option("--rescue", metavar="FOLDER", default="", help="Offer to move that folder's sessions to their project.")
@click.option("--session", "session_ids", multiple=True, hidden=True)
@click.option("--finding", default="", hidden=True)
@click.option("--undo", is_flag=True, help="Offer to undo the last move.")
@click.option("--start", is_flag=True, help="Also start the tray, if it is not running.")
def settings(
    page: str | None, rescue: str, session_ids: tuple[str, ...], finding: str, undo: bool, start: bool
) -> None:
    """Open the window."""
    if not system.current().has_desktop():
        raise Failure("There is no desktop here. Every setting has a command too: see `tray-sentry --help`.")
    try:
        import tkinter
    except ImportError:
        system.current().notify("The window needs Tk", system.current().tk_remedy)
        raise Failure(f"The window needs Tk. {system.current().tk_remedy}") from None
    from tray_sentry.window import app

    folder = absolute(rescue) if rescue else ""
    request = {"page": page or "", "rescue": folder, "sessions": session_ids, "finding": finding, "undo": undo}
    try:
        app.main(request, start)
    except tkinter.TclError as error:
        raise Failure(f"The window cannot be opened: {error}") from None

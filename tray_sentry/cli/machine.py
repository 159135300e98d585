"""Switches and integrations that are local to this machine."""

import os
import sys

import click
from click.shell_completion import get_completion_class

from tray_sentry.actions import history, install, switches
from tray_sentry.actions.result import Result
from tray_sentry.cli.common import (
    FOLDER,
    absolute,
    confirm,
    has_terminal,
    open_catalog,
    open_config,
    say,
    show,
    tell,
    yes_option,
)
from tray_sentry.core.text import short_path
from tray_sentry.errors import failures_of
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import prefs

ON_OFF = click.Choice(["on", "off"])


def _switch_command(name: str, help_text: str) -> click.Command:
    @click.command(name, help=help_text)
    @click.argument("switch", type=ON_OFF)
    def command(switch: str) -> None:
        show(switches.turn(open_config(), name, switch == "on"))

    return command


hook = _switch_command("hook", "Turn the warning inside sessions on or off.")
plugin = _switch_command("plugin", "Turn /home in Claude Code on or off.")
autostart = _switch_command("autostart", "Turn start at login on or off.")
checkpoints = _switch_command("checkpoints", "Turn crash checkpoints in project memory on or off.")


@click.command("prefs")
@click.argument("name", metavar="[NAME]", type=click.Choice(list(switches.SWITCHES)), required=False)
@click.argument("switch", type=ON_OFF, required=False)
@yes_option
@click.option("--keep-history-against", "lowering_folder", hidden=True)
def prefs_command(name: str | None, switch: str | None, yes: bool, lowering_folder: str | None) -> None:
    """Show every switch, or turn one on or off."""
    if lowering_folder:  # From the hook.
        history.keep_against(lowering_folder)
        return
    catalog = open_config()
    if name is None:
        _show_switches(catalog, list(switches.SWITCHES))
    elif switch is None:
        _show_switches(catalog, [name])
    else:
        _turn(catalog, name, switch == "on", yes)


def _turn(catalog: Catalog, name: str, on: bool, yes: bool) -> None:
    if cost := switches.cost_of_turning(catalog, name, on):
        say(cost)
        confirm("Go ahead?", yes)
    show(switches.turn(catalog, name, on))


def _show_switches(catalog: Catalog, names: list[str]) -> None:
    """One that cannot be read does not hide the others."""

    def show_switch(name: str) -> None:
        switch = switches.SWITCHES[name]
        position = "on" if switch.is_on(catalog) else "off"
        click.echo(f"{name:<16} {position:<3}  {switch.label}")

    failures = failures_of(names, show_switch)
    if failures:
        show(Result("", failures=list(dict.fromkeys(failures))))


@click.group()
def profile() -> None:
    """Edit the other Claude profiles to watch, such as WSL's."""


@profile.command("add")
@click.argument("folder", type=FOLDER)
def profile_add(folder: str) -> None:
    """Watch the profile in FOLDER, which is its CLAUDE_CONFIG_DIR."""
    show(switches.add_profile(absolute(folder)))


@profile.command("remove")
@click.argument("folder", type=FOLDER)
def profile_remove(folder: str) -> None:
    """Stop watching a profile."""
    show(switches.remove_profile(absolute(folder)))


@profile.command("list")
def profile_list() -> None:
    """List the other profiles."""
    tell([short_path(root) for root in prefs.load().profiles])


@click.command("shell-init")
@click.argument("name", type=click.Choice(install.SHELLS))
def shell_init(name: str) -> None:
    """Print a `claude` function that asks before a wrong start.

    \b
    bash, zsh:   eval "$(tray-sentry shell-init bash)"
    fish:        tray-sentry shell-init fish | source
    PowerShell:  tray-sentry shell-init powershell | Out-String | Invoke-Expression
    """
    sys.stdout.buffer.write(os.fsencode(install.guard_script(name)))


@click.command()
@yes_option
def terminal(yes: bool) -> None:
    """Make new terminals open in your main home."""
    catalog = open_catalog(scan=False, persistent=False)
    for change in install.plan_terminals(catalog):
        click.echo(change.description)
        if change.make is None:
            continue
        if not has_terminal():
            confirm("", yes)
        if yes or click.confirm("Change it?"):
            show(install.make_all([change], ""))


@click.command()
@click.argument("name", type=click.Choice(install.SHELLS))
@click.pass_context
def completion(context: click.Context, name: str) -> None:
    """Print tab completion for a shell. Load it as `shell-init` is loaded."""
    completion_class = get_completion_class(name)
    assert completion_class is not None
    completer = completion_class(context.find_root().command, {}, "tray-sentry", "_TRAY_SENTRY_COMPLETE")
    click.echo(completer.source())

"""Editing the config: homes, allowed folders and machines."""

import click

from tray_sentry.actions import folders, switches
from tray_sentry.cli.common import (
    FOLDER,
    PROJECT,
    absolute,
    confirm,
    has_terminal,
    json_option,
    names_in,
    open_catalog,
    open_config,
    print_json,
    show,
    tell,
    warn,
    yes_option,
)
from tray_sentry.core.text import plain, short_path

machine_option = click.option("--machine", metavar="NAME", help="Another machine than this one.")


@click.group()
def home() -> None:
    """Edit your homes: the project folders where sessions should start."""


@home.command("add")
@click.argument("folder", type=PROJECT, default=".")
@machine_option
@click.option("--canonical", is_flag=True, help="Make it the main home, which `open` and `terminal` use.")
@click.option("--replace", is_flag=True, help="Put it in place of that machine's other homes.")
@yes_option
def home_add(folder: str, machine: str | None, canonical: bool, replace: bool, yes: bool) -> None:
    """Make a folder a home. * stands for one folder name."""

    def ask(caution: str) -> None:
        warn(caution)
        confirm("Go ahead?", yes or not has_terminal())  # Scripts need no --yes for this.

    catalog = open_config()
    names = names_in(catalog, catalog.main)
    result = folders.add_home(
        catalog, folder, machine=machine, canonical=canonical, absolute=names.new_home, replaces=replace, confirm=ask
    )
    show(result)


@home.command("remove")
@click.argument("folder", type=PROJECT)
@machine_option
def home_remove(folder: str, machine: str | None) -> None:
    """Stop treating a folder as a home."""
    catalog = open_config()
    show(folders.remove_home(catalog, folder, machine, names_in(catalog, catalog.main).home))


@home.command("auto")
@click.argument("switch", type=click.Choice(["on", "off"]))
def home_auto(switch: str) -> None:
    """Treat every project as its own home, or only the listed ones."""
    show(switches.turn(open_config(), "auto_homes", switch == "on"))


@home.command("list")
@machine_option
@click.option("--all", "everything", is_flag=True, help="With --json: also the automatic homes that are in use.")
@json_option
def home_list(machine: str | None, everything: bool, as_json: bool) -> None:
    """List the homes, the main one first."""
    if machine:
        _list_written_homes(machine, as_json)
    else:
        _list_own_homes(everything, as_json)


def _list_written_homes(machine: str, as_json: bool) -> None:
    homes = [home for found in folders.list_machines(open_config(), machine) for home in found.homes]
    if as_json:
        print_json(homes)
    else:
        tell([plain(str(path)) for path in homes])


def _list_own_homes(everything: bool, as_json: bool) -> None:
    catalog = open_catalog(scan=False)
    config = catalog.main.config
    automatic = []
    if config.auto_homes and (everything or not as_json):
        profile = catalog.refresh().main
        listed_count = len(profile.checker.homes())
        automatic = [home.path for home in profile.homes.all()[listed_count:]]
    if as_json:
        print_json(config.homes + automatic)
    elif config.homes or automatic:
        tell([short_path(path) for path in config.homes])
        tell([f"{short_path(path)}  (automatic)" for path in automatic])
    elif config.auto_homes:
        warn("There is no home yet. Every project will be one.")
    else:
        warn("There is no home yet. `tray-sentry home add DIR` adds one.")


@click.group()
def allow() -> None:
    """Edit the folders where a start raises no alert."""


@allow.command("add")
@click.argument("folder", type=FOLDER, default=".")
@click.option("--subfolders", is_flag=True, help="Allow everything beneath it too.")
@yes_option
def allow_add(folder: str, subfolders: bool, yes: bool) -> None:
    """Allow exactly this folder."""

    def ask(warning: str) -> None:
        warn(warning)
        confirm("Allow it anyway?", yes)

    show(folders.allow(open_config(), absolute(folder), subfolders=subfolders, confirm=ask))


@allow.command("remove")
@click.argument("folder", type=FOLDER)
def allow_remove(folder: str) -> None:
    """Stop allowing a folder."""
    show(folders.disallow(open_config(), folder, absolute))


@allow.command("list")
@json_option
def allow_list(as_json: bool) -> None:
    """List the allowed folders that apply on this machine."""
    config = open_catalog(scan=False, persistent=False).main.config
    if as_json:
        print_json({"dirs": config.dirs, "prefixes": config.prefixes})
    else:
        tell([short_path(folder) for folder in config.dirs])
        tell([f"{short_path(prefix)} and its subfolders" for prefix in config.prefixes])


@click.group()
def machine() -> None:
    """List, rename or remove the machines in the config."""


@machine.command("list")
def machine_list() -> None:
    """List the machines."""
    for found in folders.list_machines(open_config()):
        click.echo(f"{plain(found.name)} (this machine)" if found.is_this else plain(found.name))


@machine.command("rename")
@click.argument("old", required=False)
@click.argument("new", required=False)
def machine_rename(old: str | None, new: str | None) -> None:
    """Rename a machine. With no names, give this one's entry its present name."""
    if old and not new:
        raise click.UsageError("Give both names, or none.")
    show(folders.rename_machine(open_config(), old, new))


@machine.command("remove")
@click.argument("name")
def machine_remove(name: str) -> None:
    """Remove a machine with its homes."""
    show(folders.remove_machine(open_config(), name))

"""Choosing whose memory is whose."""

import click

from tray_sentry.actions.moves import memories
from tray_sentry.actions.moves.preview import Preview
from tray_sentry.cli import moving
from tray_sentry.cli.common import FOLDER, PROJECT, absolute, names_in, open_catalog, say, yes_option
from tray_sentry.cli.moving import dry_run_option
from tray_sentry.sessions.catalog import Catalog


def _carry_out(catalog: Catalog, preview: Preview, yes: bool, dry_run: bool) -> None:
    if preview.is_empty and not preview.failures:
        say("That is so already. Nothing was changed.")
    else:
        moving.carry_out(catalog, preview, yes, dry_run)


@click.command("own-memory")
@click.argument("folders", type=PROJECT, nargs=-1, required=True, metavar="DIR...")
@dry_run_option
@yes_option
def own_memory(folders: tuple[str, ...], dry_run: bool, yes: bool) -> None:
    """Give each folder a memory of its own, with the notes that it had before.

    This ends any sharing. * stands for one folder name.
    """
    moving.settle_interrupted(yes, dry_run)
    catalog = open_catalog(persistent=False)
    meant = memories.folders_meant(catalog, names_in(catalog), list(folders))
    _carry_out(catalog, memories.preview_own(catalog, meant), yes, dry_run)


@click.command("share-memory")
@click.argument("folder", type=PROJECT, required=False, metavar="[DIR]")
@click.option(
    "--with",
    "other",
    type=PROJECT,
    metavar="OTHER",
    help="Use the memory of any project, or of another machine's home.",
)
@click.option("--read-only", is_flag=True, help="With --with: keep its own memory, and only read OTHER's.")
@click.option("--in", "target", type=FOLDER, metavar="FOLDER", help="Keep the memory in FOLDER, such as a synced one.")
@dry_run_option
@yes_option
def share_memory(
    folder: str | None, other: str | None, read_only: bool, target: str | None, dry_run: bool, yes: bool
) -> None:
    """Make a project use another's memory, or one in a synced folder.

    With no option, a second clone gets the first one's memory, and a project whose own notes are no longer loaded adds
    them to the memory that it now uses.
    """
    if other is not None and target is not None:
        raise click.UsageError("Give --with or --in, but not both.")
    if read_only and other is None:
        raise click.UsageError("--read-only needs --with OTHER.")
    if "" in (other, target):
        raise click.UsageError("--with and --in each need a folder.")
    moving.settle_interrupted(yes, dry_run)
    catalog = open_catalog(persistent=False)
    names = names_in(catalog)
    typed = "." if folder is None else folder
    if other:
        if folder is None:
            folders = [memories.project_here(catalog, names)]
        else:
            folders = memories.folders_meant(catalog, names, [folder])
        preview = memories.preview_with(catalog, folders, memories.other_meant(catalog, names, other), read_only)
    elif target:
        preview = memories.preview_in(catalog, names.folder(typed), absolute(target))
    else:
        preview = memories.preview_cure(catalog, names.folder(typed))
    _carry_out(catalog, preview, yes, dry_run)

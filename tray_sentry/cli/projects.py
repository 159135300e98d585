"""The list of homes, with the memory that each uses."""

import time

import click

from tray_sentry.actions import project_overview
from tray_sentry.actions.project_overview import ProjectRow
from tray_sentry.audit import report_json, tally
from tray_sentry.cli import tables
from tray_sentry.cli.common import json_option, open_catalog, print_json, say
from tray_sentry.core.text import counted, day, folder_name, short_path
from tray_sentry.sessions.session import iso

_MAX_NAMED = 2


@click.command()
@json_option
def projects(as_json: bool) -> None:
    """Show which memory each home uses, and with whom."""
    catalog = open_catalog()
    rows = project_overview.rows(catalog, tally.findings(catalog))
    if as_json:
        print_json([_as_json(row) for row in rows])
    elif rows:
        _print(rows)
    elif catalog.main.config.is_guarded:
        say("No project has sessions or notes yet.")
    else:
        say("No home is chosen on this machine yet. Run `tray-sentry setup`.")


def _as_json(row: ProjectRow) -> report_json.Json:
    return {
        "path": row.path,
        "memory_dir": row.memory_dir,
        "notes": row.notes,
        "index_lines": row.index_lines,
        "shares_with": row.shares_with,
        "sessions": row.sessions,
        "last_used": iso(row.last_used) if row.last_used else None,
        "findings": [finding.id for finding in row.findings],
        "profile": row.profile,
        "base_dir": row.base_dir or None,
    }


def _print(rows: list[ProjectRow]) -> None:
    has_several_profiles = len({row.profile for row in rows}) > 1
    columns = {
        "Project": [short_path(row.path) for row in rows],
        "Profile": [short_path(row.profile) if has_several_profiles else "" for row in rows],
        "Memory": [_memory(row) for row in rows],
        "Notes": [f"{row.notes:,}" for row in rows],
        "Shared with": [_sharers(row) for row in rows],
        "Also reads": [short_path(row.base_owner or row.base_dir) for row in rows],
        "Sessions": [f"{row.sessions:,}" for row in rows],
        "Last used": [day(row.last_used, time.time()) if row.last_used else "" for row in rows],
        "Findings": [str(len(row.findings) or "") for row in rows],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    elastic = {"Project": 2, "Memory": 2, "Shared with": 1, "Also reads": 1}
    click.echo("\n".join(tables.lines(columns, elastic, ("Notes", "Sessions", "Findings"))))
    if findings := {finding.id for row in rows for finding in row.findings}:
        say(f"`tray-sentry audit` explains the {counted(len(findings), 'finding')}.")


def _memory(row: ProjectRow) -> str:
    if row.memory_dir is None:
        return "turned off"
    if not row.memory_owner:
        return f"in {short_path(row.memory_dir)}"
    if row.memory_owner == row.path:
        return "its own"
    return f"that of {short_path(row.memory_owner)}"


def _sharers(row: ProjectRow) -> str:
    if len(row.shares_with) > _MAX_NAMED:
        return counted(len(row.shares_with), "home")
    return ", ".join(folder_name(path) for path in row.shares_with)

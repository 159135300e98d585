"""The audit's report."""

import json
import shutil
import sys
import textwrap
from datetime import datetime
from pathlib import Path

import click

from tray_sentry.actions import folders as config_folders
from tray_sentry.audit import merge as merging
from tray_sentry.audit import report_json, tally
from tray_sentry.audit.findings import TITLES
from tray_sentry.audit.report import FindingRow, FolderRow, MachineTotals, Report, Week
from tray_sentry.cli import tables
from tray_sentry.cli.common import (
    Exit,
    Failure,
    json_option,
    moment_of,
    open_catalog,
    open_config,
    print_json,
    since_option,
    warn,
)
from tray_sentry.cli.progress import progress_bar
from tray_sentry.core import rule
from tray_sentry.core.commands import runnable
from tray_sentry.core.config import ConfigError
from tray_sentry.core.messages import status_label
from tray_sentry.core.text import plain, short_path

_MAX_ROWS = 25
_MAX_WEEKS = 12
_MAX_ADVICE = 4
_MAX_MESSAGE = 50_000
"""A command can name hundreds of folders, and must stay whole."""
_WIDE_TERMINAL = 110
_COLOURS = {rule.HOME: "green", rule.WORKTREE: "green", rule.SUBDIR: "yellow", rule.HOMELESS: "red"}


def _load(path: Path) -> Report:
    try:
        return report_json.read(json.loads(path.read_bytes()))
    except (ValueError, RecursionError) as error:
        raise Failure(f"{short_path(str(path))}: {error}", Exit.BAD_INPUT) from None


def _load_all(path: Path) -> list[Report]:
    """In a folder, one file that is empty or half written does not hide the others. Its machine counts as missing."""
    if not path.is_dir():
        return [_load(path)]
    reports = []
    for file in sorted(each for each in path.glob("*.json") if each.is_file()):
        try:
            reports.append(_load(file))
        except Failure as failure:
            warn(f"Left out {failure.message}")
    if not reports:
        raise Failure(f"{short_path(str(path))} holds no .json file from `tray-sentry audit --json`.", Exit.BAD_INPUT)
    return merging.oldest_first(reports)


def _machines_in_the_config() -> list[str]:
    try:
        return [machine.name for machine in config_folders.list_machines(open_config())]
    except ConfigError as error:
        warn(f"No machine can be named as missing, because of a mistake in {error}")
        return []


@click.command()
@click.argument("reports", nargs=-1, metavar="[FILE]...", type=click.Path(exists=True, path_type=Path))
@since_option
@click.option("--merge", is_flag=True, help="Join the FILEs, each from `audit --json` or a folder of such.")
@click.option("--all", "everything", is_flag=True, help=f"List every folder and finding, not only {_MAX_ROWS}.")
@json_option
def audit(reports: tuple[Path, ...], since: str | None, merge: bool, everything: bool, as_json: bool) -> None:
    """Show where sessions started, and what is wrong with memory."""
    if merge != bool(reports) or (merge and since):
        raise click.UsageError("--merge takes one or more files, and no --since.")
    if merge:
        report = merging.merge([report for path in reports for report in _load_all(path)], _machines_in_the_config())
    else:
        report = _audit_this_machine(moment_of(since))
    if as_json:
        print_json(report_json.as_json(report))
    else:
        _print(report, None if everything else _MAX_ROWS)


def _audit_this_machine(since: float) -> Report:
    with progress_bar("Reading transcripts") as progress:
        catalog = open_catalog(progress=progress)
    return tally.audit(catalog, tally.findings(catalog), since)


def _print(report: Report, limit: int | None) -> None:
    lines = [click.style(report.headline, bold=True), click.style(plain(report.basis), dim=True)]
    lines += _machine_section(report)
    lines += _folder_section(report, limit)
    lines += _week_section(report.weeks[-_MAX_WEEKS:], report.has_homes)
    lines += _advice_section(report.folders[:limit])
    lines += _finding_section(report.findings, limit)
    if not report.has_homes:
        lines += ["", runnable("Run `tray-sentry setup` to be warned when a session starts in the wrong folder.")]
    click.echo("\n".join(lines))


def _machine_section(report: Report) -> list[str]:
    if not report.is_merged:
        return []
    machines = report.machines
    blanks = [""] * len(report.missing_machines)
    columns = {
        "Machine": [plain(name) for name in [*(each.machine for each in machines), *report.missing_machines]],
        "Sessions": [f"{each.sessions:,}" for each in machines] + blanks,
        "No memory": [f"{each.without_memory:,}" for each in machines] + blanks,
        "Lost notes": [f"{each.lost_memory:,}" for each in machines] + blanks,
        "Audit": [_date_of(each) for each in machines] + ["missing"] * len(blanks),
    }
    return ["", *tables.lines(columns, {}, ("Sessions", "No memory", "Lost notes"))]


def _date_of(totals: MachineTotals) -> str:
    if totals.audited_at:
        return datetime.fromisoformat(totals.audited_at).date().isoformat()
    if totals.last_session:
        return f"{datetime.fromisoformat(totals.last_session).date().isoformat()} or later"
    return "undated"


def _folder_section(report: Report, limit: int | None) -> list[str]:
    folders = report.folders[:limit]
    if not folders:
        return []
    width = 20 if shutil.get_terminal_size().columns >= _WIDE_TERMINAL else 8
    largest = folders[0].sessions
    columns = {}
    if report.is_merged:
        columns["Machine"] = [plain(row.machine or "") for row in folders]
    columns |= {
        "Start folder": [_folder_name(row) for row in folders],
        "Status": [status_label(row.status) for row in folders],
        "Sessions": [f"{row.sessions:,}" for row in folders],
        "": [_bar(row.without_memory, row.sessions, largest, width) for row in folders],
        "Headless": [f"{row.headless_share:.0%}" for row in folders],
        "Notes": [f"{row.notes:,}" for row in folders],
        "Last use": [plain(row.last_day) for row in folders],
    }
    paints = {"Status": _paint_status, "": _paint_bar}
    table = tables.lines(columns, {"Start folder": 1}, ("Sessions", "Headless", "Notes"), paints)
    return ["", *table, *_more(len(report.folders) - len(folders), "less used folders")]


def _folder_name(row: FolderRow) -> str:
    if row.machine is None:
        return short_path(row.name)
    return plain(row.name)  # Another machine's user folder is not ours.


def _week_section(weeks: list[Week], has_homes: bool) -> list[str]:
    if not weeks:
        return []
    largest = max(week.sessions for week in weeks)
    columns = {
        "Week of": [week.monday.isoformat() for week in weeks],
        "Sessions": [f"{week.sessions:,}" for week in weeks],
        "No memory": [_share_without_memory(week, has_homes) for week in weeks],
        "": [_bar(week.lacking(has_homes), week.sessions, largest, 36) for week in weeks],
    }
    return ["", *tables.lines(columns, {}, ("Sessions", "No memory"), {"": _paint_bar})]


def _share_without_memory(week: Week, has_homes: bool) -> str:
    if not week.sessions:
        return ""
    return f"{week.lacking(has_homes) / week.sessions:.0%}"


def _advice_section(folders: list[FolderRow]) -> list[str]:
    advised = [row for row in folders if row.advice]
    if not advised:
        return []
    lines = ["", click.style("What would help", bold=True)]
    for row in advised[:_MAX_ADVICE]:
        where = f" on {plain(row.machine)}" if row.machine else ""
        lines += _entry(_folder_name(row) + where, row.advice)
    return lines


def _finding_section(findings: list[FindingRow], limit: int | None) -> list[str]:
    if not findings:
        return []
    shown = findings[:limit]
    lines = ["", click.style("Findings", bold=True)]
    for finding in shown:
        lines += _entry(_finding_title(finding), finding.message)
    return lines + _more(len(findings) - len(shown), "more findings")


def _finding_title(finding: FindingRow) -> str:
    title = TITLES.get(finding.kind, "Finding")  # A merged file may come from a later release.
    labels = [label for label in (finding.machine, finding.kind, finding.id) if label]
    return plain(f"{title} ({', '.join(labels)})")


def _more(count: int, what: str) -> list[str]:
    if not count:
        return []
    return [click.style(f"And {count:,} {what}; --all lists them.", dim=True)]


def _entry(title: str, text: str) -> list[str]:
    lines = _wrapped(runnable(plain(text, _MAX_MESSAGE)))
    return [click.style(f"  {title}", "yellow"), *(f"    {line}" for line in lines)]


def _wrapped(text: str) -> list[str]:
    if not sys.stdout.isatty():
        return [text]
    width = shutil.get_terminal_size().columns - 5
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)


def _bar(lacking: int, total: int, largest: int, width: int) -> str:
    """Solid for the sessions without memory, shaded for the rest."""
    if not total:
        return ""
    length = max(1, round(width * total / largest))
    solid = round(length * lacking / total)
    encoding = sys.stdout.encoding or ""
    if encoding.lower().startswith("utf"):
        return "█" * solid + "░" * (length - solid)
    return "#" * solid + "-" * (length - solid)


def _paint_bar(bar: str) -> str:
    rest = bar.lstrip("█#")
    return click.style(bar.removesuffix(rest), "red") + click.style(rest, "green")


def _paint_status(label: str) -> str:
    for status, colour in _COLOURS.items():
        if status_label(status) == label.rstrip():
            return click.style(label, colour, dim=False)
    return click.style(label, dim=True)

"""The audit's report."""

import json
import shutil
import sys
import textwrap
from pathlib import Path
from typing import Any

import click

from tray_sentry.audit import merge as merging
from tray_sentry.audit import report as audits
from tray_sentry.audit.findings import TITLES
from tray_sentry.cli import tables
from tray_sentry.cli.common import (
    Exit,
    Failure,
    json_option,
    moment_of,
    open_catalog,
    print_json,
    since_option,
)
from tray_sentry.cli.progress import progress_bar
from tray_sentry.core import rule
from tray_sentry.core.commands import runnable
from tray_sentry.core.messages import status_label
from tray_sentry.core.text import plain, short_path

_FOLDERS, _WEEKS, _ADVICE = 25, 12, 4
_COLOURS = {rule.HOME: "green", rule.WORKTREE: "green", rule.SUBDIR: "yellow", rule.HOMELESS: "red"}


def _load(path: Path) -> audits.Report:
    try:
        return merging.checked(json.loads(path.read_bytes()))
    except (ValueError, RecursionError) as error:
        raise Failure(f"{short_path(str(path))}: {error}", Exit.BAD_INPUT) from None


@click.command()
@click.argument("reports", nargs=-1, metavar="[FILE]...", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@since_option
@click.option("--merge", is_flag=True, help="Join the FILEs, each from `audit --json`, into one table.")
@click.option("--all", "everything", is_flag=True, help=f"List every folder and finding, not only {_FOLDERS}.")
@json_option
def audit(reports: tuple[Path, ...], since: str | None, merge: bool, everything: bool, as_json: bool) -> None:
    """Show where sessions started, and what is wrong with memory."""
    if merge != bool(reports) or (merge and since):
        raise click.UsageError("--merge takes one or more files, and no --since.")
    if merge:
        report = merging.merge([_load(path) for path in reports])
    else:
        moment = moment_of(since)
        with progress_bar("Reading transcripts") as progress:
            catalog = open_catalog(progress=progress)
        found = audits.findings(catalog)
        report = audits.audit(catalog, found, moment)
    if as_json:
        print_json(report)
    else:
        _print(report, None if everything else _FOLDERS)


def _bar(lacking: int, total: int, largest: int, width: int) -> str:
    """Solid for the sessions without memory, shaded for the rest."""
    length = max(1, round(width * total / largest)) if total > 0 else 0
    solid = round(length * lacking / total) if total > 0 else 0
    marks = "█░" if (sys.stdout.encoding or "").lower().startswith("utf") else "#-"
    return marks[0] * solid + marks[1] * (length - solid)


def _paint_bar(bar: str) -> str:
    rest = bar.lstrip("█#")
    return click.style(bar.removesuffix(rest), "red") + click.style(rest, "green")


def _paint_status(label: str) -> str:
    colour = next((c for status, c in _COLOURS.items() if status_label(status) == label.rstrip()), None)
    return click.style(label, colour, dim=not colour)


def _folder_table(folders: list[dict[str, Any]], names: list[str], is_fleet: bool) -> list[str]:
    width = 20 if shutil.get_terminal_size().columns >= 110 else 8
    largest = folders[0]["sessions"]
    columns = {
        **({"Machine": [plain(row["machine"]) for row in folders]} if is_fleet else {}),
        "Start folder": names,
        "Status": [status_label(row["status"]) for row in folders],
        "Sessions": [f"{row['sessions']:,}" for row in folders],
        "": [_bar(row.get("without_memory") or 0, row["sessions"], largest, width) for row in folders],
        "Headless": [f"{row['headless'] / max(row['sessions'], 1):.0%}" for row in folders],
        "Notes": [f"{row['notes']:,}" for row in folders],
        "Last use": [plain((row.get("last_used") or "")[:10]) for row in folders],
    }
    paints = {"Status": _paint_status, "": _paint_bar}
    return tables.lines(columns, {"Start folder": 1}, ("Sessions", "Headless", "Notes"), paints)


def _week_table(weeks: list[dict[str, Any]]) -> list[str]:
    largest = max(week["sessions"] for week in weeks)
    columns = {
        "Week of": [week["week"] for week in weeks],
        "Sessions": [f"{week['sessions']:,}" for week in weeks],
        "No memory": [f"{week['without_memory'] / week['sessions']:.0%}" if week["sessions"] else "" for week in weeks],
        "": [_bar(week["without_memory"], week["sessions"], largest, 36) for week in weeks],
    }
    return tables.lines(columns, {}, ("Sessions", "No memory"), {"": _paint_bar})


def _print(report: audits.Report, limit: int | None) -> None:
    lines = [click.style(audits.headline(report), bold=True), click.style(plain(audits.basis(report)), dim=True)]
    is_fleet = "machines" in report
    folders = report["folders"][:limit]
    shorten = plain if is_fleet else short_path  # Another machine's user folder is not ours.
    names = [shorten(str(row.get("start_dir") or row.get("store") or "?")) for row in folders]
    if folders:
        lines += ["", *_folder_table(folders, names, is_fleet)]
    if more := len(report["folders"]) - len(folders):
        lines.append(click.style(f"And {more:,} less used folders; --all lists them.", dim=True))
    if weeks := report["weeks"][-_WEEKS:]:
        lines += ["", *_week_table(weeks)]
    advice = [(name, str(row["advice"])) for name, row in zip(names, folders, strict=True) if row.get("advice")]
    findings = [(_finding_title(finding), finding["message"]) for finding in report["findings"]]
    for heading, entries in (("What would help", advice[:_ADVICE]), ("Findings", findings[:limit])):
        lines += ["", click.style(heading, bold=True)] if entries else []
        for title, text in entries:
            lines += [click.style(f"  {title}", "yellow"), *_indented(runnable(plain(text, 4000)))]
    if more := len(findings) - len(findings[:limit]):
        lines.append(click.style(f"And {more:,} more findings; --all lists them.", dim=True))
    if not report["has_homes"]:
        lines += ["", runnable("Run `tray-sentry setup` to be warned when a session starts in the wrong folder.")]
    click.echo("\n".join(lines))


def _indented(text: str) -> list[str]:
    if not sys.stdout.isatty():
        return [f"    {text}"]
    wrapped = textwrap.wrap(
        text, shutil.get_terminal_size().columns - 5, break_long_words=False, break_on_hyphens=False
    )
    return [f"    {line}" for line in wrapped]


def _finding_title(finding: dict[str, str]) -> str:
    labels = [finding.get("machine"), finding["kind"], finding.get("id")]
    return plain(f"{TITLES.get(finding['kind'], 'Finding')} ({', '.join(str(label) for label in labels if label)})")

"""The report as the JSON of `audit --json`, and back from a file that anything may have written."""

from collections.abc import Callable
from dataclasses import asdict
from datetime import date, datetime
from typing import Any

from tray_sentry.audit.report import FindingRow, FolderRow, Report, Week
from tray_sentry.core import rule

FORMAT = 1

Json = dict[str, Any]
Test = Callable[[Any], bool]


def as_json(report: Report) -> Json:
    record: Json = {"version": FORMAT, "machine": report.machine}
    if report.is_merged:
        record["machines"] = [asdict(totals) for totals in report.machines]
        record["missing_machines"] = report.missing_machines
    record["has_homes"] = report.has_homes
    if not report.is_merged:
        record["since"] = report.since
        record["audited_at"] = report.audited_at
    return record | {
        "first_session": report.first_session,
        "last_session": report.last_session,
        "sessions": report.sessions,
        "without_memory": report.without_memory,
        "lost_memory": report.lost_memory,
        "subagent_transcripts": report.subagent_transcripts,
        "by_status": report.by_status,
        "folders": [_folder_as_json(row) for row in report.folders],
        "weeks": [_week_as_json(week) for week in report.weeks],
        "findings": [finding_as_json(row) for row in report.findings],
    }


def _folder_as_json(row: FolderRow) -> Json:
    if row.as_read:
        return {**row.as_read, "machine": row.machine}
    return {
        "start_dir": row.start_dir or None,
        "store": row.store,
        "status": row.status,
        "sessions": row.sessions,
        "headless": row.headless,
        "without_memory": row.without_memory,
        "notes": row.notes,
        "last_used": row.last_used,
        "advice": row.advice,
    }


def _week_as_json(week: Week) -> Json:
    return {
        "week": week.monday.isoformat(),
        "sessions": week.sessions,
        "without_memory": week.without_memory,
        "lost_memory": week.lost_memory,
    }


def finding_as_json(row: FindingRow) -> Json:
    if row.as_read:
        return {**row.as_read, "machine": row.machine}
    return {"kind": row.kind, "paths": row.paths, "message": row.message, "id": row.id}


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 10**12


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_time(value: Any) -> bool:
    try:
        return 1970 <= datetime.fromisoformat(value).year < 3000
    except (TypeError, ValueError):
        return False


def _is_day(value: Any) -> bool:
    return _is_time(value) and datetime.fromisoformat(value).date().isoformat() == value


def _is_list(value: Any) -> bool:
    return isinstance(value, list)


def _optional(test: Test) -> Test:
    return lambda value: value is None or test(value)


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool)


def _is_counts(value: Any) -> bool:
    return isinstance(value, dict) and all(_is_count(count) for count in value.values())


_REPORT: dict[str, Test] = {
    "machine": _is_text,
    "sessions": _is_count,
    "without_memory": _optional(_is_count),
    "lost_memory": _optional(_is_count),
    "subagent_transcripts": _is_count,
    "has_homes": _optional(_is_flag),
    "by_status": _is_counts,
    "audited_at": _optional(_is_time),
    "first_session": _optional(_is_time),
    "last_session": _optional(_is_time),
    "folders": _is_list,
    "findings": _is_list,
    "weeks": _optional(_is_list),
}
_FOLDER: dict[str, Test] = {
    "sessions": _is_count,
    "headless": _is_count,
    "notes": _is_count,
    "start_dir": _optional(_is_text),
    "store": _optional(_is_text),
    "advice": _optional(_is_text),
    "status": _is_text,
    "without_memory": _optional(_is_count),
    "last_used": _optional(_is_time),
}
_FINDING: dict[str, Test] = {"kind": _is_text, "message": _is_text, "id": _optional(_is_text)}
_WEEK: dict[str, Test] = {
    "week": _is_day,
    "sessions": _is_count,
    "without_memory": _is_count,
    "lost_memory": _optional(_is_count),
}


def _wrong_key(record: Any, tests: dict[str, Test]) -> str:
    for key, test in tests.items():
        if not isinstance(record, dict) or not test(record.get(key)):
            return key
    if "without_memory" in tests and (record.get("without_memory") or 0) > record["sessions"]:
        return "without_memory"
    return ""


def _require(record: Any, tests: dict[str, Test], where: str = "") -> None:
    if key := _wrong_key(record, tests):
        raise ValueError(f'it is not the output of `tray-sentry audit --json`: "{key}"{where} is missing or wrong')


def _checked_rows(record: Json, key: str, tests: dict[str, Test]) -> list[Json]:
    rows = record.get(key) or []
    for number, row in enumerate(rows, 1):
        _require(row, tests, f' in entry {number} of "{key}"')
    return rows


def read(record: Any) -> Report:
    """ValueError says what keeps it from being an audit."""
    _require(record, _REPORT)
    machine = record["machine"]
    without_memory = record.get("without_memory")
    if without_memory is None:
        without_memory = record["by_status"].get(rule.HOMELESS, 0)
    return Report(
        machine=machine,
        has_homes=record.get("has_homes") is not False,
        audited_at=record.get("audited_at"),
        first_session=record.get("first_session"),
        last_session=record.get("last_session"),
        sessions=record["sessions"],
        without_memory=without_memory,
        lost_memory=_read_lost_memory(record, without_memory),
        subagent_transcripts=record["subagent_transcripts"],
        by_status=record["by_status"],
        folders=[_read_folder(row, machine) for row in _checked_rows(record, "folders", _FOLDER)],
        findings=[_read_finding(row, machine) for row in _checked_rows(record, "findings", _FINDING)],
        weeks=[_read_week(row) for row in _checked_rows(record, "weeks", _WEEK)],
    )


def _read_folder(row: Json, machine: str) -> FolderRow:
    return FolderRow(
        start_dir=row.get("start_dir") or "",
        store=row.get("store") or "",
        status=row["status"],
        sessions=row["sessions"],
        headless=row["headless"],
        without_memory=row.get("without_memory") or 0,
        notes=row["notes"],
        last_used=row.get("last_used") or "",
        advice=row.get("advice") or "",
        machine=machine,
        as_read=row,
    )


def _read_finding(row: Json, machine: str) -> FindingRow:
    return FindingRow(kind=row["kind"], message=row["message"], id=row.get("id") or "", machine=machine, as_read=row)


def _read_week(row: Json) -> Week:
    without_memory = row["without_memory"]
    return Week(
        date.fromisoformat(row["week"]), row["sessions"], without_memory, _read_lost_memory(row, without_memory)
    )


def _read_lost_memory(record: Json, without_memory: int) -> int:
    """A machine on an earlier release does not tell."""
    lost_memory: int | None = record.get("lost_memory")
    return without_memory if lost_memory is None else min(lost_memory, without_memory)

"""Joining the audits of several machines."""

from collections import Counter
from datetime import datetime

from tray_sentry.audit.report import MachineTotals, Report, WeekCounter, most_used_first
from tray_sentry.core.config import keys_for


def oldest_first(reports: list[Report]) -> list[Report]:
    """For those from a folder, which come in no order of their own."""

    def moment(report: Report) -> float:
        made = report.audited_at or report.last_session
        return datetime.fromisoformat(made).timestamp() if made else 0

    return sorted(reports, key=moment)


def merge(reports: list[Report], expected: list[str]) -> Report:
    """One report for a fleet. Of two from the same machine, the one given later counts.

    `expected` has the machines of the config.
    """
    by_machine = {report.machine.lower(): report for report in reports}
    reports = list(by_machine.values())
    heard_from = {name for report in reports for name in keys_for(report.machine, expected)}
    weeks = WeekCounter()
    statuses: Counter[str] = Counter()
    for report in reports:
        statuses.update(report.by_status)
        for week in report.weeks:
            weeks.add(week)
    return Report(
        machine=", ".join(report.machine for report in reports),
        machines=[_totals(report) for report in reports],
        missing_machines=[name for name in expected if name not in heard_from],
        has_homes=any(report.has_homes for report in reports),
        first_session=min((report.first_session for report in reports if report.first_session), default=None),
        last_session=max((report.last_session for report in reports if report.last_session), default=None),
        sessions=sum(report.sessions for report in reports),
        without_memory=sum(report.without_memory for report in reports),
        lost_memory=sum(report.lost_memory for report in reports),
        subagent_transcripts=sum(report.subagent_transcripts for report in reports),
        by_status=dict(statuses.most_common()),
        folders=most_used_first([folder for report in reports for folder in report.folders]),
        weeks=weeks.weeks(),
        findings=[finding for report in reports for finding in report.findings],
    )


def _totals(report: Report) -> MachineTotals:
    return MachineTotals(
        machine=report.machine,
        sessions=report.sessions,
        without_memory=report.without_memory,
        subagent_transcripts=report.subagent_transcripts,
        lost_memory=report.lost_memory,
        audited_at=report.audited_at,
        last_session=report.last_session,
    )

"""Projects whose settings make Claude Code delete every project's conversations sooner."""

from collections.abc import Iterator

from tray_sentry.audit.advice import Advice
from tray_sentry.audit.checks.facts import Facts
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import Kind
from tray_sentry.core import history
from tray_sentry.core.history import Limit


def find(facts: Facts) -> Iterator[Finding]:
    by_project: dict[str, Limit] = {}
    for lowered in facts.limit.lowered:
        by_project.setdefault(lowered.key, lowered)
    for lowered in by_project.values():
        finding = finding_of(lowered)
        folder = finding.paths[0]
        verdict = facts.profile.verdicts.assess(folder).verdict
        if verdict and verdict.project and verdict.project.path != folder:
            finding.project = verdict.project.path
        yield finding


def finding_of(lowered: Limit) -> Finding:
    assert lowered.place is not None
    advice = Advice(command=f"{history.KEEP_COMMAND} overrides that, in a file that stays out of git.")
    if lowered.place.layout.disk.mount:
        advice = Advice("Raise it in that project's .claude/settings.local.json.")
    return Finding(
        kind=Kind.SHORT_HISTORY,
        paths=[lowered.place.path, lowered.file],
        cause=history.cause_of(lowered),
        advice=advice,
        concerns_home=True,
        subject=lowered.key,
        silences=(lowered.key,),
    )

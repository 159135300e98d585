"""Where sessions really started. The report is the JSON of `audit --json`, so that reports can be merged."""

import functools
import time
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from tray_sentry.audit import survey
from tray_sentry.audit.advice import Adviser
from tray_sentry.audit.findings import Finding
from tray_sentry.core import rule
from tray_sentry.core.known_folders import group_of
from tray_sentry.core.text import day
from tray_sentry.sessions import project_list
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import HEADLESS, Session, iso

FORMAT = 1
Report = dict[str, Any]


@functools.lru_cache(4096)
def _monday(quarter_hour: float) -> str:
    then = date.fromtimestamp(quarter_hour * 900)
    return (then - timedelta(then.weekday())).isoformat()


@dataclass(slots=True)
class _Tally:
    """The sessions of one start folder. Building a `Session` for each of thousands would be slow."""

    latest: Session
    starts: list[float]
    last_used: float = 0.0
    headless: int = 0


def _tallies(profile: IndexedProfile, since: float, seen: set[str]) -> list[_Tally]:
    """The most recently started first."""
    tallies: dict[str, _Tally] = {}
    for row, _ in profile.index.sessions(profile.root, since):
        if row.id in seen or row.started < since:
            continue
        seen.add(row.id)
        key = row.folder or row.bucket
        if key not in tallies:
            tallies[key] = _Tally(profile.sessions.of_row(row), [])
        tally = tallies[key]
        tally.starts.append(row.started)
        tally.headless += row.entrypoint.startswith(HEADLESS)
        tally.last_used = max(tally.last_used, row.modified)
    return list(tallies.values())


def _lacks_memory(session: Session, count: int) -> bool:
    if session.assessment.status == rule.UNLISTED:
        return count == 0
    return session.assessment.misplaced and rule.MEMORY in session.assessment.loses


def _folder_row(
    profile: IndexedProfile, tallies: list[_Tally], weeks: Counter[tuple[str, bool]], advice: str
) -> dict[str, Any]:
    counts: dict[str | None, int] = {}
    without_memory = 0
    for tally in tallies:
        if (memory_dir := profile.verdicts.memory_dir(tally.latest.folder, tally.latest.bucket)) not in counts:
            counts[memory_dir] = profile.layout.count_notes(memory_dir)
        lacks = _lacks_memory(tally.latest, counts[memory_dir])
        without_memory += len(tally.starts) if lacks else 0
        weeks.update([(_monday(started // 900), lacks) for started in tally.starts])
    latest = tallies[0].latest
    return {
        "start_dir": group_of(latest.folder) or None,
        "store": latest.bucket,
        "status": latest.assessment.status,
        "sessions": sum(len(tally.starts) for tally in tallies),
        "headless": sum(tally.headless for tally in tallies),
        "without_memory": without_memory,
        "notes": sum(counts.values()),
        "last_used": iso(min(max(tally.last_used for tally in tallies), 32e9)),
        "advice": advice,
    }


def trend(weeks: Counter[tuple[str, bool]]) -> list[dict[str, Any]]:
    """Every week from the first to the last, but at most ten years' worth."""
    if not weeks:
        return []
    first, last = (date.fromisoformat(pick(week for week, _ in weeks)) for pick in (min, max))
    mondays = [(last - timedelta(7 * n)).isoformat() for n in range(min((last - first).days // 7, 520), -1, -1)]
    return [
        {"week": w, "sessions": weeks[w, True] + weeks[w, False], "without_memory": weeks[w, True]} for w in mondays
    ]


def findings(catalog: Catalog) -> list[Finding]:
    """Also records what identifies each project, so that a later move is noticed."""
    project_list.record_every_profile(catalog)
    return survey.find(catalog)


def audit(catalog: Catalog, found: list[Finding], since: float = 0, with_commands: bool = True) -> Report:
    return catalog.together(lambda: _audit(catalog, found, since, with_commands))


def _audit(catalog: Catalog, found: list[Finding], since: float, with_commands: bool) -> Report:
    folders = []
    seen: set[str] = set()
    starts = []
    subagents = 0
    statuses: Counter[str] = Counter()
    weeks: Counter[tuple[str, bool]] = Counter()
    for profile in catalog.stores:
        groups: dict[str, list[_Tally]] = {}
        for tally in _tallies(profile, since, seen):
            groups.setdefault(group_of(tally.latest.folder) or tally.latest.bucket, []).append(tally)
            starts += [tally.starts[0], tally.starts[-1]]
            statuses[tally.latest.assessment.status] += len(tally.starts)
        adviser = Adviser(profile)
        for tallies in sorted(groups.values(), key=lambda group: -sum(len(tally.starts) for tally in group)):
            advice = adviser.on(tallies[0].latest)
            folders.append(
                _folder_row(profile, tallies, weeks, advice.for_terminal() if with_commands else advice.text)
            )
        subagents += catalog.index.count_subagents(profile.root, since)
        subagents += profile.scanner.store.count_nested_subagents(since)
    config = catalog.main.config
    return {
        "version": FORMAT,
        "machine": config.machine,
        "has_homes": config.is_guarded,
        "since": iso(since) if since else None,
        "first_session": iso(min(starts)) if starts else None,
        "last_session": iso(max(starts)) if starts else None,
        "sessions": len(seen),
        "without_memory": sum(folder["without_memory"] for folder in folders),
        "subagent_transcripts": subagents,
        "by_status": dict(statuses.most_common()),
        "folders": sorted(folders, key=lambda folder: -folder["sessions"]),
        "weeks": trend(weeks),
        "findings": [finding.as_json() for finding in found],
    }


def headline(report: Report) -> str:
    total, lacking = report["sessions"], report["without_memory"]
    if not total:
        return "There are no sessions to audit."
    what = "ran without their project's memory" if report["has_homes"] else "ran with no notes in their memory folder"
    return f"{lacking:,} of {total:,} sessions ({lacking / total:.0%}) {what}."


def basis(report: Report) -> str:
    first, last = report["first_session"], report["last_session"]
    if not (first and last):
        return ""
    start, end = (day(datetime.fromisoformat(moment).timestamp(), time.time()) for moment in (first, last))
    return f"{start if start == end else f'{start} to {end}'}, without subagents"

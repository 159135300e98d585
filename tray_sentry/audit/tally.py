"""Counting this machine's sessions into a report."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from tray_sentry.audit import survey
from tray_sentry.audit.advice import Adviser
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.report import FolderRow, Report, Week, WeekCounter, most_used_first
from tray_sentry.core import rule
from tray_sentry.core.entrypoints import is_a_script
from tray_sentry.sessions import project_list
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.index import Row
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import How, Session, iso
from tray_sentry.sessions.work_reader import WorkReader

_LATEST_PRINTABLE_TIME = 32e9


def findings(catalog: Catalog) -> list[Finding]:
    """Also records what identifies each project, so that a later move is noticed."""
    project_list.record_every_profile(catalog)
    return survey.find(catalog)


def audit(catalog: Catalog, found: list[Finding], since: float = 0, with_commands: bool = True) -> Report:
    return catalog.together(lambda: _Count(since, with_commands).report(catalog, found))


@dataclass(slots=True)
class _Tally:
    """The sessions of one start folder. Building a `Session` for each of thousands would be slow."""

    latest: Session
    rows: list[Row] = field(default_factory=list)
    starts: list[float] = field(default_factory=list)
    last_used: float = 0.0
    by_entrypoint: Counter[str] = field(default_factory=Counter)

    @property
    def headless(self) -> int:
        return sum(count for entrypoint, count in self.by_entrypoint.items() if is_a_script(entrypoint))


def _sessions_in(tallies: list[_Tally]) -> int:
    return sum(len(tally.starts) for tally in tallies)


def _typical(tallies: list[_Tally]) -> Session:
    """The latest, as if it had been started the way that most were."""
    latest = tallies[0].latest
    counts = sum((tally.by_entrypoint for tally in tallies), Counter[str]())
    candidates = [replace(latest, entrypoint=entrypoint) for entrypoint in counts]
    by_how: Counter[How] = Counter()
    for candidate in candidates:
        by_how[candidate.how] += counts[candidate.entrypoint]
    return max(candidates, key=lambda candidate: by_how[candidate.how])


def _has_left_its_notes_behind(session: Session) -> bool:
    """Every session at a project's new path ran without them. Of other losses, nothing tells when they began."""
    verdict = session.assessment.verdict
    loss = verdict.memory_loss if verdict else None
    return loss is not None and loss.kind.has_moved and loss.count > 0


def _lacks_memory(session: Session, note_count: int) -> bool:
    if session.assessment.status == rule.UNLISTED:
        return note_count == 0
    if _has_left_its_notes_behind(session):
        return True
    return session.assessment.misplaced and rule.MEMORY in session.assessment.loses


def _starts_that_lost_notes(profile: IndexedProfile, tally: _Tally) -> list[float]:
    """Of the sessions that belong to a project that has notes. Where the folder does not tell, their work does."""
    if _has_left_its_notes_behind(tally.latest):
        return tally.starts
    if tally.latest.suggested:
        return tally.starts if profile.verdicts.place(tally.latest.suggested).count_notes() else []
    sessions = [profile.sessions.of_row(row) for row in tally.rows]
    WorkReader(profile).update(sessions)
    lacking = [session for session in sessions if session.project and rule.MEMORY in session.assessment.loses]
    projects = {session.project for session in lacking}
    with_notes = {project for project in projects if profile.verdicts.place(project).count_notes()}
    return [session.started for session in lacking if session.project in with_notes]


def _by_monday(starts: list[float]) -> Counter[date]:
    by_monday: Counter[date] = Counter()
    for day, count in Counter(map(date.fromtimestamp, starts)).items():
        by_monday[day - timedelta(days=day.weekday())] += count
    return by_monday


class _Count:
    """The making of one report."""

    def __init__(self, since: float, with_commands: bool) -> None:
        self._since = since
        self._with_commands = with_commands
        self._seen_ids: set[str] = set()
        self._starts: list[float] = []
        self._statuses: Counter[str] = Counter()
        self._weeks = WeekCounter()
        self._lost_memory = 0

    def report(self, catalog: Catalog, found: list[Finding]) -> Report:
        folders = []
        subagents = 0
        for profile in catalog.stores:
            folders += self._folder_rows(profile)
            subagents += catalog.index.count_subagents(profile.root, self._since)
            subagents += profile.scanner.store.count_nested_subagents(self._since)
        return Report(
            machine=catalog.main.config.machine,
            has_homes=catalog.main.config.is_guarded,
            audited_at=iso(time.time()),
            since=iso(self._since) if self._since else None,
            first_session=iso(min(self._starts)) if self._starts else None,
            last_session=iso(max(self._starts)) if self._starts else None,
            sessions=len(self._seen_ids),
            without_memory=sum(folder.without_memory for folder in folders),
            lost_memory=self._lost_memory,
            subagent_transcripts=subagents,
            by_status=dict(self._statuses.most_common()),
            folders=most_used_first(folders),
            weeks=self._weeks.weeks(),
            findings=[finding.as_row() for finding in found],
        )

    def _folder_rows(self, profile: IndexedProfile) -> list[FolderRow]:
        groups = defaultdict(list)
        for tally in self._tallies(profile):
            groups[tally.latest.source or tally.latest.bucket].append(tally)
            self._starts += tally.starts
            self._statuses[tally.latest.assessment.status] += len(tally.starts)
        adviser = Adviser(profile)
        most_used = sorted(groups.values(), key=_sessions_in, reverse=True)  # The adviser's few guesses go to these.
        return [self._folder_row(profile, adviser, tallies) for tallies in most_used]

    def _tallies(self, profile: IndexedProfile) -> list[_Tally]:
        """The most recently started first."""
        tallies: dict[str, _Tally] = {}
        for row, _ in profile.index.sessions(profile.root, self._since):
            if row.id in self._seen_ids or row.started < self._since:
                continue
            self._seen_ids.add(row.id)
            key = row.folder or row.bucket
            if key not in tallies:
                by_its_folder = profile.verdicts.assess(row.folder, row.bucket)
                tallies[key] = _Tally(replace(profile.sessions.of_row(row), assessment=by_its_folder))
            tally = tallies[key]
            tally.rows.append(row)
            tally.starts.append(row.started)
            tally.last_used = max(tally.last_used, row.modified)
            tally.by_entrypoint[row.entrypoint] += 1
        return list(tallies.values())

    def _folder_row(self, profile: IndexedProfile, adviser: Adviser, tallies: list[_Tally]) -> FolderRow:
        note_counts: dict[str | None, int] = {}
        without_memory = 0
        for tally in tallies:
            memory_dir = profile.verdicts.memory_dir(tally.latest.folder, tally.latest.bucket)
            if memory_dir not in note_counts:
                note_counts[memory_dir] = profile.layout.count_notes(memory_dir)
            lacks_memory = _lacks_memory(tally.latest, note_counts[memory_dir])
            lost = []
            if lacks_memory:
                without_memory += len(tally.starts)
                lost = _starts_that_lost_notes(profile, tally)
            self._lost_memory += len(lost)
            self._add_to_weeks(tally.starts, lacks_memory, lost)
        latest = tallies[0].latest
        advice = adviser.on(_typical(tallies))
        last_used = max(tally.last_used for tally in tallies)
        return FolderRow(
            start_dir=latest.source,
            store=latest.bucket,
            status=latest.assessment.status,
            sessions=_sessions_in(tallies),
            headless=sum(tally.headless for tally in tallies),
            without_memory=without_memory,
            notes=sum(note_counts.values()),
            last_used=iso(min(last_used, _LATEST_PRINTABLE_TIME)),
            advice=advice.for_terminal() if self._with_commands else advice.text,
        )

    def _add_to_weeks(self, starts: list[float], lacks_memory: bool, lost: list[float]) -> None:
        lost_by_monday = _by_monday(lost)
        for monday, count in _by_monday(starts).items():
            without_memory = count if lacks_memory else 0
            self._weeks.add(Week(monday, count, without_memory=without_memory, lost_memory=lost_by_monday[monday]))

"""The audit's report: where sessions started, how many lacked their memory, and what was found."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from tray_sentry.core.text import day

_MAX_WEEKS = 520


@dataclass(kw_only=True)
class Row:
    machine: str | None = None
    """Only a row from a file names its machine."""
    as_read: Mapping[str, object] = field(default_factory=dict)
    """A row from a file is passed on whole, with whatever a later release has added."""


@dataclass(kw_only=True)
class FolderRow(Row):
    start_dir: str
    """Empty if only its bucket is known."""
    store: str
    status: str
    sessions: int
    headless: int
    without_memory: int
    notes: int
    last_used: str
    advice: str

    @property
    def name(self) -> str:
        return self.start_dir or self.store or "?"

    @property
    def headless_share(self) -> float:
        return self.headless / max(self.sessions, 1)

    @property
    def last_day(self) -> str:
        return self.last_used[: len("2026-01-31")]


@dataclass(kw_only=True)
class FindingRow(Row):
    kind: str
    message: str
    id: str
    paths: list[str] = field(default_factory=list)


@dataclass
class Week:
    monday: date
    sessions: int
    without_memory: int
    lost_memory: int

    def lacking(self, has_homes: bool) -> int:
        """Those that the report's headline counts."""
        return self.lost_memory if has_homes else self.without_memory


class WeekCounter:
    def __init__(self) -> None:
        self._sessions: Counter[date] = Counter()
        self._without_memory: Counter[date] = Counter()
        self._lost_memory: Counter[date] = Counter()

    def add(self, week: Week) -> None:
        self._sessions[week.monday] += week.sessions
        self._without_memory[week.monday] += week.without_memory
        self._lost_memory[week.monday] += week.lost_memory

    def weeks(self) -> list[Week]:
        """Every week from the first to the last, but at most ten years' worth."""
        if not self._sessions:
            return []
        last = max(self._sessions)
        span = min((last - min(self._sessions)).days // 7, _MAX_WEEKS)
        mondays = [last - timedelta(weeks=back) for back in reversed(range(span + 1))]
        return [
            Week(monday, self._sessions[monday], self._without_memory[monday], self._lost_memory[monday])
            for monday in mondays
        ]


@dataclass(kw_only=True)
class MachineTotals:
    machine: str
    sessions: int
    without_memory: int
    subagent_transcripts: int
    lost_memory: int
    audited_at: str | None
    last_session: str | None


@dataclass(kw_only=True)
class Report:
    """Its times are ISO 8601."""

    machine: str
    has_homes: bool
    audited_at: str | None = None
    """An earlier release does not tell."""
    since: str | None = None
    first_session: str | None
    last_session: str | None
    sessions: int
    without_memory: int
    lost_memory: int
    """Those of them whose project has notes."""
    subagent_transcripts: int
    by_status: dict[str, int]
    folders: list[FolderRow]
    weeks: list[Week]
    findings: list[FindingRow]
    machines: list[MachineTotals] = field(default_factory=list)
    """Those whose reports were merged into this one."""
    missing_machines: list[str] = field(default_factory=list)
    """Those in the config of which a merge had no report."""

    @property
    def is_merged(self) -> bool:
        return bool(self.machines)

    @property
    def headline(self) -> str:
        if not self.sessions:
            return "There are no sessions to audit."
        if self.has_homes:
            return f"{self._share(self.lost_memory)} ran without their project's memory."
        return f"{self._share(self.without_memory)} ran with no notes in their memory folder."

    def _share(self, count: int) -> str:
        return f"{count:,} of {self.sessions:,} sessions ({count / self.sessions:.0%})"

    @property
    def basis(self) -> str:
        if not self.first_session or not self.last_session:
            return ""
        first = _day_of(self.first_session)
        last = _day_of(self.last_session)
        span = first if first == last else f"{first} to {last}"
        basis = f"{span}, without subagents"
        others = self.without_memory - self.lost_memory
        if self.has_homes and others:
            return f"{basis}. {others:,} more started in a wrong folder, and missed no known notes."
        return basis


def _day_of(moment: str) -> str:
    return day(datetime.fromisoformat(moment).timestamp(), time.time())


def most_used_first(folders: list[FolderRow]) -> list[FolderRow]:
    return sorted(folders, key=lambda folder: -folder.sessions)

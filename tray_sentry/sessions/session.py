"""A session with its verdict, and sessions grouped by folder."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from tray_sentry.claude.running import RunningSession
from tray_sentry.claude.transcript import LATEST_DATE
from tray_sentry.core import entrypoints, rule
from tray_sentry.core.disk import GONE
from tray_sentry.core.known_folders import group_of, temporary_source
from tray_sentry.core.rule import Verdict
from tray_sentry.core.text import plain

MAX_ANNOUNCED = 50


class How(StrEnum):
    """How a session was started."""

    TERMINAL = "terminal"
    EDITOR = "editor"
    DESKTOP_APP = "desktop app"
    HEADLESS = "headless"


@dataclass(frozen=True, slots=True)
class Assessment:
    """What holds for every session that started in one folder and did the same work."""

    status: str
    verdict: Verdict | None = None
    """Absent for a folder that is not judged: unlisted, foreign or unknown."""
    candidates: tuple[str, ...] = ()
    """For an unknown folder, those that fit its slug."""
    worked_in: bool = False
    """Whether the verdict's project comes from what one session did, and not from its folder."""
    project_candidates: tuple[str, ...] = ()

    @property
    def misplaced(self) -> bool:
        return self.status in rule.MISPLACED

    @property
    def alarming(self) -> bool:
        return self.verdict is not None and self.verdict.alarming

    @property
    def needs_a_move(self) -> bool:
        """Whether it is offered, sorted or moved without being named."""
        return self.verdict is not None and self.verdict.misplaced and not self.verdict.is_harmless

    @property
    def loses(self) -> tuple[str, ...]:
        return self.verdict.loses if self.verdict else ()


@dataclass(slots=True)
class Session:
    id: str
    profile: str
    bucket: str
    """Empty while it has no transcript."""
    folder: str
    started: float
    modified: float
    entrypoint: str
    assessment: Assessment
    key: str
    """What it is known by in the notices: its id, unless this is a resumption in another folder."""
    processes: tuple[RunningSession, ...] = ()
    """Those that have it open."""
    is_new: bool = False
    dismissed: bool = False
    size: int = 0
    began_in: str = ""
    branch: str = ""
    also_works_in: tuple[str, ...] = ()
    """The homes other than its project whose files it edited, the most edited first. `WorkReader` fills it in."""
    has_edited_its_project: bool = False
    title: str = ""
    """Filled in only to be shown, and only with consent."""

    @property
    def last_used(self) -> float:
        latest = max(self.started, self.modified)
        return min(latest, LATEST_DATE)

    @property
    def live(self) -> bool:
        return bool(self.processes)

    @property
    def was_moved(self) -> bool:
        return self.began_in not in ("", self.folder)

    @property
    def headless(self) -> bool:
        return entrypoints.is_a_script(self.entrypoint)

    @property
    def source(self) -> str:
        """The folder that it is listed under. All the throwaway folders of tools, or of the Desktop app, are one."""
        verdict = self.assessment.verdict
        if self.headless and verdict and (verdict.status == rule.HOMELESS or verdict.start.presence == GONE):
            return temporary_source(self.folder) or group_of(self.folder)
        return group_of(self.folder)

    @property
    def how(self) -> How:
        if self.headless:
            return How.HEADLESS
        if entrypoints.is_the_desktop_app(self.entrypoint):
            return How.DESKTOP_APP
        if entrypoints.is_an_editor(self.entrypoint):
            return How.EDITOR
        return How.TERMINAL

    @property
    def project(self) -> str:
        """The home that it belongs to, or "" where nothing shows that."""
        verdict = self.assessment.verdict
        return verdict.project.path if verdict and verdict.project else ""

    @property
    def suggested(self) -> str:
        """The home that a message may name: its project, or the only home that there is."""
        verdict = self.assessment.verdict
        return verdict.suggested.path if verdict and verdict.suggested else ""

    @property
    def project_reason(self) -> str | None:
        if self.assessment.worked_in:
            return "worked-in"
        return "inside" if self.project else None

    @property
    def unseen(self) -> bool:
        """Whether it counts on the badge."""
        return self.is_new and not self.dismissed and self.assessment.alarming

    def as_json(self) -> dict[str, Any]:
        facts = {
            "id": self.id,
            "start_dir": self.folder or None,
            "status": self.assessment.status,
            "started": iso(self.started),
            "headless": self.headless,
            "live": self.live,
            "loses": list(self.assessment.loses),
            "dismissed": self.dismissed,
            "project": self.project or None,
            "project_reason": self.project_reason,
            "project_candidates": list(self.assessment.project_candidates),
            "also_works_in": list(self.also_works_in),
            "title": self.title or None,
            "branch": self.branch or None,
            "bytes": self.size,
            "last_used": iso(self.last_used),
        }
        if self.assessment.status == rule.UNKNOWN:
            facts["candidates"] = list(self.assessment.candidates)
        return facts


def session_label(session_id: str) -> str:
    """How a session is named wherever its title may not be."""
    return f"Session {plain(session_id[:8])}"


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")


@dataclass
class Group:
    folder: str
    latest: Session
    count: int = 0
    unseen: int = 0
    sessions: list[Session] = field(default_factory=list)
    announced: list[Session] = field(default_factory=list)
    """The first few of the unseen ones."""
    running: list[Session] = field(default_factory=list)

    def tally(self, session: Session) -> None:
        self.count += 1
        if session.started > self.latest.started:
            self.latest = session
        if session.unseen:
            self.unseen += 1
            if self.unseen <= MAX_ANNOUNCED:
                self.announced.append(session)
        if session.live:
            self.running.append(session)


def grouped(sessions: Iterable[Session], keep: bool = True) -> list[Group]:
    """By folder, the most recently used first. Without `keep`, the groups only count their sessions."""
    groups: dict[tuple[str, str], Group] = {}
    for session in sessions:
        folder = session.source
        key = (session.profile, folder or session.bucket)
        if key not in groups:
            groups[key] = Group(folder, session)
        group = groups[key]
        group.tally(session)
        if keep:
            group.sessions.append(session)
    return sorted(groups.values(), key=lambda group: group.latest.started, reverse=True)

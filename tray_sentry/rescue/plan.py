"""A plan: the steps of one move, and the rows that show it to a person. A journal stores it as JSON."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from tray_sentry.rescue import (
    index_steps,
    note_steps,
    own_file_steps,
    path_steps,
    settings_steps,
    steps,
    transcript_steps,
)
from tray_sentry.rescue.background_jobs import JobPaths
from tray_sentry.rescue.project_entries import ProjectEntries
from tray_sentry.rescue.steps import Step

FORMAT = 2
_STEP_CLASSES = (
    transcript_steps.Append,
    own_file_steps.Backup,
    own_file_steps.ChangeFlag,
    steps.Copy,
    steps.DropCopy,
    steps.MakeFolder,
    steps.Move,
    steps.MoveFolder,
    steps.RemoveFolder,
    own_file_steps.Touch,
    note_steps.FollowRenames,
    note_steps.KeepLaterNotes,
    note_steps.Lines,
    path_steps.Fields,
    path_steps.Link,
    path_steps.Pointer,
    path_steps.Repoint,
    path_steps.TrackedFiles,
    settings_steps.EditSettings,
    settings_steps.SetMemory,
    steps.MoveThatFolder,
    index_steps.ListNotes,
    index_steps.MoveEntries,
    transcript_steps.DropEarlierPart,
    transcript_steps.MovedByClaudeCode,
    own_file_steps.SetFlag,
    JobPaths,
    ProjectEntries,
)
_STEPS_BY_NAME: dict[str, type[Step]] = {step_class.__name__: step_class for step_class in _STEP_CLASSES}
"""A journal stores each step's class name and fields."""


@dataclass(frozen=True)
class TextRow:
    text: str
    home: str = ""
    """Where a plan has several homes, the one that it is listed under."""


@dataclass(frozen=True)
class SessionRow:
    """Its title and its time are put into words only when it is shown."""

    session_id: str
    started: float
    origin: str
    home: str


Row = TextRow | SessionRow


class Span(NamedTuple):
    """The steps that move one session."""

    session_id: str
    start: int
    end: int


class NewerFormat(Exception):
    pass


@dataclass
class Plan:
    title: str
    profile: str
    steps: list[Step] = field(default_factory=list)
    session_ids: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """What was asked for and is left out, each with the way on. This is not stored."""
    question: str = ""
    """What to ask before it is carried out, if more than "Go ahead?". This is not stored."""
    afterwards: list[str] = field(default_factory=list)
    """The commands that resume its sessions."""
    spans: list[Span] = field(default_factory=list)
    other_profiles: list[str] = field(default_factory=list)
    new_folders: list[str] = field(default_factory=list)
    """Where a relink's projects are. This is not stored."""

    @property
    def profiles(self) -> list[str]:
        return [self.profile, *self.other_profiles]

    def show(self, *lines: str) -> None:
        self.rows += [TextRow(line) for line in lines]

    def as_record(self) -> dict[str, Any]:
        return {
            "version": FORMAT,
            "title": self.title,
            "profile": self.profile,
            "other_profiles": self.other_profiles,
            "session_ids": self.session_ids,
            "spans": self.spans,
            "afterwards": self.afterwards,
            "preview": [asdict(row) for row in self.rows],
            "steps": [{"kind": type(step).__name__, **vars(step)} for step in self.steps],
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Plan":
        """Raises NewerFormat; and for a damaged record, LookupError, TypeError or ValueError."""
        if record["version"] > FORMAT or any(step["kind"] not in _STEPS_BY_NAME for step in record["steps"]):
            raise NewerFormat
        return cls(
            title=record["title"],
            profile=record["profile"],
            other_profiles=record.get("other_profiles", []),
            session_ids=record["session_ids"],
            spans=[Span(*span) for span in record.get("spans", [])],
            afterwards=record["afterwards"],
            rows=[_row(stored) for stored in record["preview"]],
            steps=[_STEPS_BY_NAME[step.pop("kind")](**step) for step in record["steps"]],
        )


def _row(stored: str | dict[str, Any]) -> Row:
    if isinstance(stored, str):  # Version 1 stored lines.
        return TextRow(stored)
    return SessionRow(**stored) if "session_id" in stored else TextRow(**stored)

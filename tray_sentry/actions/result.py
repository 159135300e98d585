"""What every action returns. A refusal is raised instead."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Conversation:
    profile: str
    folder: str
    session_id: str


@dataclass(frozen=True)
class Result:
    message: str
    warnings: list[str] = field(default_factory=list)
    """What the user must be told even where the message is left out, as in the tray."""
    data: list[str] = field(default_factory=list)
    """Such as the commands that resume the sessions that were moved."""
    failures: list[str] = field(default_factory=list)
    """Of an action in several steps: those that could not be done, each with the way on."""
    to_resume: Conversation | None = None
    """One that can now go on in its project."""

    @property
    def text(self) -> str:
        return " ".join([self.message, *self.warnings, *self.failures]).strip()


def outcome_of_turning(label: str, on: bool, failures: list[str]) -> str:
    position = "on" if on else "off"
    if failures:
        return f"{label}: not yet {position} everywhere."
    return f"{label}: {position}."


def joined(results: list[Result]) -> Result:
    messages = dict.fromkeys(result.message for result in results if result.message)
    warnings = [warning for result in results for warning in result.warnings]
    return Result(" ".join(messages), warnings)

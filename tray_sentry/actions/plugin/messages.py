"""The plugin's questions, and our answers. `integrations/scripts/register.js` is the other side."""

import dataclasses
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

STAY = "--stay"
TAKE_NOTES = "--notes"
LEAVE_NOTES = "--leave-notes"
ADD = "+"
DECLINE = "--without "
"""These follow `/home`, or come from a button of the row. The last two are followed by a project."""


class Ask(StrEnum):
    LOOK = "look"
    HOME = "home"
    AFTER_CD = "after-cd"
    AFTER_TURN = "after-turn"
    TOUCH = "touch"
    INDEX = "index"
    BASE = "base"


class Turn(StrEnum):
    NONE = "none"
    """The session has not had one yet."""
    RUNNING = "running"
    DONE = "done"


@dataclass
class Kept:
    """What the plugin keeps from one answer to the next question."""

    launch: str
    root: str = ""
    going_to: str = ""
    is_requested: bool = False
    """The move in progress was asked for from outside, and so can still be cancelled from there."""
    is_going_back: bool = False
    moved: bool = False
    is_unchecked: bool = False
    """No turn has shown yet whether the memory arrived."""
    notes: list[str] = field(default_factory=list)
    """Those that it wrote before the move, while they are on offer."""
    session_id: str = ""
    settled: dict[str, str] = field(default_factory=dict)
    """The folders in which a tool call needs no question, each with its home if it has one."""
    launch_memory: str = ""
    """The memory folder that its system prompt names."""
    fingerprint: str = ""
    checked_at: float = 0.0
    """These two are of the memory that it holds."""


@dataclass
class Question:
    ask: str
    kept: Kept
    id: str = ""
    root: str = ""
    name: str = ""
    """What follows `/home`."""
    folder: str = ""
    """The one that a tool has touched."""
    carried: list[str] | None = None
    """Only of a new fork: the fingerprint in the last line of each added index that its conversation holds."""
    can_cd: bool = True
    """The Desktop app and editors have no `/cd`."""
    can_add: bool = True
    """A plugin that an earlier release installed cannot add a memory."""
    turn: str = Turn.NONE
    heard: list[str] = field(default_factory=list)
    """Which of the "section" and the "context" Claude Code has let the plugin change."""

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Question":
        fields = _known(cls, record)
        fields["kept"] = Kept(**_known(Kept, record["kept"]))
        question = cls(**fields)
        question.name = question.name.strip()
        question.can_add = "can_cd" in fields  # Only a plugin that can add a memory sends that.
        return question


def _known(record_class: type, record: dict[str, Any]) -> dict[str, Any]:
    """A session that began before an upgrade may send other keys."""
    names = {each.name for each in dataclasses.fields(record_class)}
    return {key: value for key, value in record.items() if key in names and value is not None}


@dataclass
class Button:
    label: str
    name: str
    """What it stands for after `/home`."""
    hotkey: str = field(init=False)

    def __post_init__(self) -> None:
        self.hotkey = self.label[0].lower()


@dataclass
class Row:
    """Above the prompt."""

    text: str
    buttons: list[Button]
    hint: str


@dataclass
class AddedIndex:
    """The index of a memory that was added. The plugin gives it to a conversation that holds neither of its ends."""

    path: str
    text: str
    message_end: str
    """Its last line, in a tool's result or beside a prompt."""
    file_end: str
    """Its last line among the instruction files, where it stands after a compaction."""
    folders: list[str]
    """A subagent gets it when it touches one of these."""


@dataclass
class Answer:
    kept: Kept
    say: str | None = None
    """For the person, once."""
    tell: str | None = None
    """For the model, with the next prompt."""
    status: str | None = None
    row: Row | None = None
    cd: str | None = None
    memory: dict[str, str | None] | None = None
    """The memory folder that the system prompt names, and the one that it should name."""
    reload: bool = False
    signal: str | None = None
    """A file to look for. When it appears, the plugin asks again."""
    during_turn: bool = False
    after_turn: bool = False
    """When else to ask again."""
    watch: str | None = None
    """If this file is newer than `kept.checked_at`, the plugin asks before the next prompt."""
    follows: bool = False
    """Whether to ask after a tool call in a folder that is not settled."""
    added: list[AddedIndex] = field(default_factory=list)
    readable: list[str] = field(default_factory=list)
    """The real paths of the folders whose files Claude may read without a prompt."""

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in dataclasses.asdict(self).items() if value is not None}

"""What each kind of finding means, and what helps. Other modules ask a finding's meaning, and never its kind."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from tray_sentry.core import memory_loss


class Kind(StrEnum):
    MISSING_HOME = "missing-home"
    MOVED_PROJECT = memory_loss.MOVED.name
    SECOND_CLONE = memory_loss.SECOND_CLONE.name
    UNLOADED_MEMORY = memory_loss.UNLOADED.name
    MEMORY_CHOICE_LOST = memory_loss.CHOICE_LOST.name
    MISSING_MEMORY = memory_loss.FOLDER_MISSING.name
    CONFLICT_COPIES = "conflict-copies"
    OTHER_MACHINE = "other-machine"
    SHARED_MEMORY = "shared-memory"
    SPLIT_STORE = "split-store"
    INDEX_OVERFLOW = "index-overflow"
    NOT_LOADED = "not-loaded"
    STRANDED_MEMORY = "stranded-memory"
    EXPIRING = "expiring"
    SHORT_HISTORY = "short-history"


class Remedy(Enum):
    """What a button beside a finding does."""

    RELINK = auto()
    RELINK_IF_GONE = auto()
    CURE_THE_LOSS = auto()
    CURE_IT_OTHERWISE = auto()
    SET_APART = auto()
    SHARE_WITH = auto()
    LIST_NOTES = auto()
    MOVE_NOTES = auto()
    MOVE_SESSIONS = auto()
    KEEP_HISTORY = auto()


@dataclass(frozen=True)
class Meaning:
    title: str
    remedies: tuple[Remedy, ...] = ()
    is_lost_memory: bool = False
    """Whether a project surely lacks notes that were meant for it, which fails the doctor's check of memory."""
    dismissal_lasts: bool = True
    """Whether a dismissal of the whole finding also covers items that join it later."""
    is_told_once: bool = False
    """Whether the tray keeps from announcing it again after it has been away."""


def _of_loss(kind: memory_loss.LossKind) -> Meaning:
    remedies: tuple[Remedy, ...] = (Remedy.CURE_THE_LOSS, Remedy.CURE_IT_OTHERWISE)
    if kind.cure == memory_loss.RELINK:
        remedies = (Remedy.RELINK,)
    return Meaning(kind.title, remedies, is_lost_memory=not kind.may_be_intended)


MEANINGS: dict[Kind, Meaning] = {
    **{Kind(kind.name): _of_loss(kind) for kind in memory_loss.KINDS},
    Kind.MISSING_HOME: Meaning("A project folder is gone", (Remedy.RELINK,)),
    Kind.SHARED_MEMORY: Meaning("Folders share one memory", (Remedy.SET_APART,)),
    Kind.OTHER_MACHINE: Meaning("Another machine has this project's notes", (Remedy.SHARE_WITH,)),
    Kind.CONFLICT_COPIES: Meaning("A sync has left conflict copies of notes", is_lost_memory=True),
    Kind.SPLIT_STORE: Meaning("One folder has two histories"),
    Kind.INDEX_OVERFLOW: Meaning("MEMORY.md is too long"),
    Kind.NOT_LOADED: Meaning("Claude Code did not load a file", (Remedy.LIST_NOTES,)),
    Kind.STRANDED_MEMORY: Meaning("Notes that no project uses", (Remedy.RELINK_IF_GONE, Remedy.MOVE_NOTES)),
    Kind.EXPIRING: Meaning("Sessions are about to be deleted", (Remedy.MOVE_SESSIONS,), dismissal_lasts=False),
    Kind.SHORT_HISTORY: Meaning("A project shortens all history", (Remedy.KEEP_HISTORY,)),
}
# Two further meanings of an EXPIRING finding.
NO_LIMIT_CHOSEN = Meaning("Sessions are about to be deleted", (Remedy.KEEP_HISTORY,), is_told_once=True)
MOVED_WITH_THEIR_AGE = Meaning("Sessions are about to be deleted", (Remedy.KEEP_HISTORY,), dismissal_lasts=False)

"""The ways in which a project lacks its notes although the session started in the right place.

KINDS says what each means and what cures it. Other modules ask a loss's kind, and never which kind it is.
"""

from tray_sentry.core import commands, identity
from tray_sentry.core.text import counted, folder_name, short_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

RELINK = "relink"
"""The cure that brings sessions and notes from the folder's earlier path."""
SHARE = "share"
"""The cure that makes the folder use the memory of the loss's source."""
MERGE = "merge"
"""The cure that adds the folder's own notes to the memory that it uses."""
SET_APART = "set-apart"
"""The cure that makes the folder load its own notes again. MERGE is the second choice."""
RESTORE = "restore"
"""The cure that writes again the settings for what was chosen."""
DO_WITHOUT = "do-without"
"""The cure that gives up a memory folder which is gone."""
BY_HAND = "by-hand"


class LossKind:
    def __init__(
        self,
        *,
        name: str,
        title: str,
        cause: "Callable[[MemoryLoss], str]",
        cure: str,
        command: str,
        has_moved: bool,
        may_be_intended: bool,
        source_key: str,
    ) -> None:
        self.name = name
        """As it is in JSON and in stored dismissals."""
        self.title = title
        self.cause = cause
        self.cure = cure
        self.command = command
        """The sentence that offers the cure, with a place for the folder."""
        self.has_moved = has_moved
        """Whether the source is the folder's earlier path, so that the notes lie there and this is the right folder."""
        self.may_be_intended = may_be_intended
        """If so, a person is told once, in a note, and the doctor does not fail."""
        self.source_key = source_key
        """The key of `check --json` that gives the source, if one does."""

    def but(self, *, cause: "Callable[[MemoryLoss], str]", cure: str, command: str) -> "LossKind":
        """A variety, which goes by the same name."""
        variety = LossKind(**vars(self))
        variety.cause = cause
        variety.cure = cure
        variety.command = command
        return variety


def _cause_of_move(loss: "MemoryLoss") -> str:
    left = "its history"
    if loss.count:
        left = f"its memory ({counted(loss.count, 'note')}) and history"
    name = folder_name(loss.folder)
    return f"{name} was moved to {short_path(loss.folder)} from {short_path(loss.source)}. Not loaded: {left}."


def _cause_in_clone(loss: "MemoryLoss") -> str:
    return (
        f"{short_path(loss.folder)} is a second clone of {short_path(loss.source)}. "
        f"Not loaded: that clone's memory ({counted(loss.count, 'note')})."
    )


def _cause_in_fork(loss: "MemoryLoss") -> str:
    return (
        f"Of {short_path(loss.folder)} and {short_path(loss.source)}, one is a fork of the other. "
        f"Not loaded: {folder_name(loss.source)}'s memory ({counted(loss.count, 'note')})."
    )


def _cause_in_workspace(loss: "MemoryLoss") -> str:
    return (
        f"{short_path(loss.folder)} and {short_path(loss.source)} are workspaces of one jj repository. "
        f"Not loaded: {folder_name(loss.source)}'s memory ({counted(loss.count, 'note')})."
    )


def _no_longer_gets(loss: "MemoryLoss") -> str:
    memory = f"{counted(loss.count, 'note')} in {short_path(loss.source)}"
    return f"{folder_name(loss.folder)} no longer gets the memory that you chose for it ({memory})"


def _cause_of_lost_choice(loss: "MemoryLoss") -> str:
    return f"{_no_longer_gets(loss)}, because its .claude/settings.local.json has lost that setting or has a mistake."


def _cause_of_overruled_choice(loss: "MemoryLoss") -> str:
    return f"{_no_longer_gets(loss)}, because its repository's local settings, or managed ones, name another."


def _cause_of_missing_folder(loss: "MemoryLoss") -> str:
    had = f" It had {counted(loss.count, 'note')}." if loss.count else ""
    return (
        f"{short_path(loss.source)}, which holds memory for {folder_name(loss.folder)}, is missing or empty.{had} "
        "Check its disk and its sync."
    )


def _cause_of_unloading(loss: "MemoryLoss") -> str:
    if loss.source:
        why = f"{short_path(loss.source)} makes it share that repository's memory"
    else:
        why = "autoMemoryDirectory is set to another folder"
    name = folder_name(loss.folder)
    return f"{name}'s own memory ({counted(loss.count, 'note')}) is no longer loaded, because {why}."


MOVED = LossKind(
    name="moved-project",
    title="A project moved without its memory",
    cause=_cause_of_move,
    cure=RELINK,
    command="`tray-sentry relink {folder}` brings it all here.",
    has_moved=True,
    may_be_intended=False,
    source_key="moved_from",
)
SECOND_CLONE = LossKind(
    name="second-clone",
    title="A second clone has its own memory",
    cause=_cause_in_clone,
    cure=SHARE,
    command="`tray-sentry share-memory {folder}` makes both use one memory.",
    has_moved=False,
    may_be_intended=True,
    source_key="clone_of",
)
UNLOADED = LossKind(
    name="unloaded-memory",
    title="A project's notes are no longer loaded",
    cause=_cause_of_unloading,
    cure=SET_APART,
    command=(
        "`tray-sentry own-memory {folder}` makes it load them again. If it should share, "
        "`tray-sentry share-memory {folder}` adds them to the memory that it now uses."
    ),
    has_moved=False,
    may_be_intended=False,
    source_key="",
)
CHOICE_LOST = LossKind(
    name="memory-choice-lost",
    title="A project no longer gets the memory that you chose",
    cause=_cause_of_lost_choice,
    cure=RESTORE,
    command="`tray-sentry share-memory {folder}` sets that up again.",
    has_moved=False,
    may_be_intended=False,
    source_key="",
)
FOLDER_MISSING = LossKind(
    name="missing-memory",
    title="A memory folder is missing",
    cause=_cause_of_missing_folder,
    cure=DO_WITHOUT,
    command="If it is gone for good, `tray-sentry own-memory {folder}` does without it.",
    has_moved=False,
    may_be_intended=False,
    source_key="",
)
KINDS = (MOVED, SECOND_CLONE, UNLOADED, CHOICE_LOST, FOLDER_MISSING)


def unloaded_by_choice() -> LossKind:
    """The folder was given its memory on purpose, so there is nothing to set apart."""
    command = "`tray-sentry share-memory {folder}` adds those notes to the memory that it now uses."
    return UNLOADED.but(cause=_cause_of_unloading, cure=MERGE, command=command)


def choice_overruled() -> LossKind:
    return CHOICE_LOST.but(
        cause=_cause_of_overruled_choice, cure=BY_HAND, command="Take autoMemoryDirectory out of those."
    )


def of_fork(other: str) -> LossKind:
    return SECOND_CLONE.but(cause=_cause_in_fork, cure=SHARE, command=_command_to_share_with(other))


def of_workspace(other: str) -> LossKind:
    return SECOND_CLONE.but(cause=_cause_in_workspace, cure=SHARE, command=_command_to_share_with(other))


def _command_to_share_with(other: str) -> str:
    word = commands.path_word(other).replace("{", "{{").replace("}", "}}")
    return "`tray-sentry share-memory {folder} --with " + word + "` makes both use one memory."


class MemoryLoss:
    def __init__(self, kind: LossKind, folder: str, source: str, count: int) -> None:
        self.kind = kind
        self.folder = folder
        """The project that lacks the notes."""
        self.source = source
        """Where it was before, or the first clone, the memory folder that was chosen, or the `.git` that decides its
        memory ("" if a setting does).
        """
        self.count = count
        """How many notes are not loaded."""

    @property
    def key(self) -> str:
        return identity.digest(self.kind.name, self.folder, self.source)

    @property
    def is_by_a_repository(self) -> bool:
        """Then other folders in that repository may have the same."""
        return self.kind.cure == SET_APART and bool(self.source)

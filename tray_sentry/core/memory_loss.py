"""The ways in which a project lacks its notes although the session started in the right place.

KINDS says what each means and what cures it. Other modules ask a loss's kind, and never which kind it is.
"""

import os

from tray_sentry.core import identity, notes
from tray_sentry.core.disk import read_file
from tray_sentry.core.identity import CHECKOUT, FILES, INODE
from tray_sentry.core.known_projects import KnownProject, KnownProjects
from tray_sentry.core.layout import Layout, Place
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

_MAX_ALIKE = 20
"""Of many clones, the last used and the first seen are looked at."""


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
    cure=MERGE,
    command="`tray-sentry share-memory {folder}` adds those notes to the memory that it now uses.",
    has_moved=False,
    may_be_intended=False,
    source_key="",
)
KINDS = (MOVED, SECOND_CLONE, UNLOADED)


class MemoryLoss:
    def __init__(self, kind: LossKind, folder: str, source: str, count: int) -> None:
        self.kind = kind
        self.folder = folder
        """The project that lacks the notes."""
        self.source = source
        """Where it was before, or the first clone, or the `.git` that decides its memory ("" if a setting does)."""
        self.count = count
        """How many notes are not loaded."""

    @property
    def key(self) -> str:
        return identity.digest(self.kind.name, self.folder, self.source)


def unloaded_notes(place: Place) -> list[str]:
    """The notes in the folder's own bucket, where it now loads another memory that does not have them."""
    layout = place.layout
    own = layout.own_memory(place.path)
    loaded = place.memory_dir
    if loaded is None or loaded == own or not layout.count_notes(own):
        return []
    paths = layout.notes_in(own) or [os.path.join(own, notes.INDEX)]

    def missing_from(memory_dir: str) -> list[str]:
        return [path for path in paths if not _is_kept_in(memory_dir + path.removeprefix(own), path)]

    return layout.disk.look_natively([], missing_from, loaded)


def _is_kept_in(namesake: str, note: str) -> bool:
    """A copy may have been edited since. Every memory has a `user_role.md`, so the name alone shows nothing."""
    try:
        own_lines = _lines_of_note(note)
        shared = own_lines & _lines_of_note(namesake)
        is_edited_copy = 2 * len(shared) > len(own_lines) and os.path.getmtime(namesake) > os.path.getmtime(note)
    except OSError:
        return os.path.exists(namesake)
    return shared == own_lines or is_edited_copy


def _lines_of_note(path: str) -> set[bytes]:
    """Without its front matter."""
    lines = [line.strip() for line in read_file(path, notes.MAX_INDEX_BYTES, cut=True).splitlines()]
    if lines[:1] == [b"---"] and b"---" in lines[1:]:
        lines = lines[lines.index(b"---", 1) + 1 :]
    return set(lines) - {b""}


def unloaded(layout: Layout, place: Place) -> MemoryLoss | None:
    lost = unloaded_notes(place)
    if not lost:
        return None
    source = "" if place.memory_is_set else layout.flavour.join(place.memory_root, ".git")
    return MemoryLoss(UNLOADED, folder=place.path, source=source, count=len(lost))


def alike(known: KnownProjects, place: Place) -> list[KnownProject]:
    """The known projects at other paths that this one could be, or be a copy or a clone of."""
    marks = known.marks_of(place.path)
    similar = known.with_any(identity.of_kinds(marks, INODE + CHECKOUT + FILES) + identity.marks_of_clones(marks))
    others = [other for other in similar if place.layout.flavour.key(other.path) != place.key]
    same_inode = [other for other in others if marks[0] in other.marks]
    return same_inode + _worth_a_look([other for other in others if other not in same_inode])


def moved_or_cloned(layout: Layout, known: KnownProjects, place: Place) -> MemoryLoss | None:
    others = alike(known, place)
    if not others:
        return None
    from tray_sentry.core.folder_moves import FolderMoves  # Most starts never come this far.

    moves = FolderMoves(layout, known)
    if old := moves.proven_origin(place.path, others):
        count = layout.count_notes(layout.own_memory(old.path))
        return MemoryLoss(MOVED, folder=place.path, source=old.path, count=count)
    present = [
        other for other in others if layout.disk.is_folder(other.path) and layout.start_dir(other.path) == other.path
    ]
    own_entry = known.at(place.path)
    return _second_clone(known, place, present, own_entry.first_seen if own_entry else float("inf"))


def _in_order_seen(projects: list[KnownProject]) -> list[KnownProject]:
    return sorted(projects, key=lambda project: project.first_seen)


def _worth_a_look(by_last_use: list[KnownProject]) -> list[KnownProject]:
    last_used = by_last_use[:_MAX_ALIKE]
    the_rest = _in_order_seen(by_last_use[_MAX_ALIKE:])
    return last_used + the_rest[:_MAX_ALIKE]


def _has_anothers_notes(known: KnownProjects, layout: Layout, path: str) -> bool:
    from tray_sentry.core.folder_moves import FolderMoves

    moves = FolderMoves(layout, known)
    earlier = moves.left_from(path)
    return earlier is not None and bool(moves.whereabouts(earlier))


def _second_clone(
    known: KnownProjects, place: Place, others: list[KnownProject], first_seen: float
) -> MemoryLoss | None:
    if place.memory_dir is None or place.memory_is_chosen:
        return None
    clone_marks = set(identity.marks_of_clones(known.marks_of(place.path)))
    clones = [other for other in others if clone_marks.intersection(other.marks)]
    if place.count_notes():  # Of two with notes, the earlier one is the first clone.
        clones = [clone for clone in clones if clone.first_seen < first_seen]
    for clone in _in_order_seen(clones):
        is_still_a_clone = clone_marks.intersection(known.marks_of(clone.path))
        if not is_still_a_clone or _has_anothers_notes(known, place.layout, clone.path):
            continue
        first = place.layout.place(clone.path)
        if first.memory_id != place.memory_id and (count := first.count_notes()):
            return MemoryLoss(SECOND_CLONE, folder=place.path, source=clone.path, count=count)
    return None

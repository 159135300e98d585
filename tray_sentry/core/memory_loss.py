"""The ways in which a project lacks its notes although the session started in the right place."""

import os

from tray_sentry.core import identity, notes
from tray_sentry.core.disk import GONE, PRESENT
from tray_sentry.core.identity import CHECKOUT, FILES, INODE, REMOTE
from tray_sentry.core.known_projects import KnownProject, KnownProjects
from tray_sentry.core.layout import Layout, Place

MOVED, SECOND_CLONE, UNLOADED = "moved-project", "second-clone", "unloaded-memory"


_MAX_ALIKE = 20
"""Of many clones, the last used and the first seen are looked at."""


class MemoryLoss:
    def __init__(self, kind: str, folder: str, source: str, count: int) -> None:
        self.kind = kind
        self.folder = folder
        """The project that lacks the notes."""
        self.source = source
        """Where it was before, or the first clone, or the `.git` that decides its memory ("" if a setting does)."""
        self.count = count
        """How many notes are not loaded."""

    @property
    def key(self) -> str:
        return identity.digest(self.kind, self.folder, self.source)


def unloaded_notes(place: Place) -> list[str]:
    """The notes in the folder's own bucket, where it now loads another memory that has none of that name."""
    own = place.layout.own_memory(place.path)
    if place.memory_dir in (None, own) or not place.layout.count_notes(own):
        return []
    loaded = place.memory_dir or ""
    paths = place.layout.notes_in(own) or [os.path.join(own, notes.INDEX)]
    return place.layout.disk.look_natively(
        [], lambda _: [path for path in paths if not os.path.exists(loaded + path[len(own) :])], loaded
    )


def unloaded(layout: Layout, place: Place) -> MemoryLoss | None:
    if not (lost := unloaded_notes(place)):
        return None
    git = "" if place.memory_is_set else layout.flavour.join(place.memory_root, ".git")
    return MemoryLoss(UNLOADED, place.path, git, len(lost))


def moved_or_cloned(layout: Layout, known: KnownProjects, place: Place) -> MemoryLoss | None:
    marks = known.marks_of(place.path)
    clone_marks = identity.marks_of_clones(marks)
    similar = known.with_any(identity.of_kinds(marks, INODE + CHECKOUT + FILES) + clone_marks)
    key = layout.flavour.key
    others = [other for other in similar if other.path != place.path and key(other.path) != place.key]
    if not others:
        return None
    first_seen = next((own.first_seen for own in similar if key(own.path) == place.key), float("inf"))
    others = others[:_MAX_ALIKE] + sorted(others[_MAX_ALIKE:], key=lambda other: other.first_seen)[:_MAX_ALIKE]
    vanished = [other for other in others if _has_vanished(layout, other.path)]
    if old := _earlier_self(layout, known, place, marks, vanished, first_seen):
        return MemoryLoss(MOVED, place.path, old, layout.count_notes(layout.own_memory(old)))
    if place.memory_dir is None or place.memory_is_chosen:
        return None
    clones = [other for other in others if other not in vanished and set(other.marks) & set(clone_marks)]
    has_notes = bool(place.count_notes())
    for other in sorted(clones, key=lambda clone: clone.first_seen):
        if has_notes and other.first_seen >= first_seen:  # Of two with notes, the earlier one is the first clone.
            break
        first = layout.place(other.path)
        is_still_a_clone = set(known.marks_of(other.path)) & set(clone_marks)
        if is_still_a_clone and first.memory_id != place.memory_id and (count := first.count_notes()):
            return MemoryLoss(SECOND_CLONE, place.path, other.path, count)
    return None


def _has_vanished(layout: Layout, path: str) -> bool:
    """People often leave a link at the old place."""
    presence = layout.disk.presence(path)
    return presence == GONE or (presence == PRESENT and layout.start_dir(path) != path)


def _earlier_self(
    layout: Layout,
    known: KnownProjects,
    place: Place,
    marks: list[str],
    vanished: list[KnownProject],
    first_seen: float,
) -> str:
    """The vanished project that this one is, if sessions or notes are still filed under its path."""
    left = [
        other
        for other in vanished
        if has_left_something(layout, other.path) and layout.history_dir(other.path) != place.history_dir
    ]
    if not left:
        return ""
    sure = {*identity.of_kinds(marks, CHECKOUT), *identity.birth_marks(layout.disk, place.path)}
    if same := [other for other in left if sure & set(other.marks)]:
        return same[0].path
    # The same remote or the same files also fit a copy, so the two must never have been seen side by side, and the
    # vanished one must not have turned up elsewhere.
    likely = set(identity.of_kinds(marks, REMOTE + FILES))
    alike = [
        other.path
        for other in left
        if likely & set(other.marks)
        and other.last_seen < first_seen
        and len(known.with_any(identity.of_kinds(other.marks, CHECKOUT + identity.BIRTH))) < 2
    ]
    return alike[0] if len(alike) == 1 else ""


def has_left_something(layout: Layout, path: str) -> bool:
    """Whether sessions or notes are filed under that path."""
    bucket = layout.history_dir(path)
    try:
        names = os.listdir(bucket)
    except OSError:
        return False
    has_sessions = any(name.endswith(".jsonl") and not name.startswith("agent-") for name in names)
    return has_sessions or bool(layout.count_notes(layout.own_memory(path)))

"""Finding which memory a project lacks. `memory_loss` has the kinds."""

import os

from tray_sentry.core import identity, memory_choices, memory_loss, notes
from tray_sentry.core.disk import read_file
from tray_sentry.core.identity import CHECKOUT, FILES, INODE
from tray_sentry.core.known_projects import KnownProject, KnownProjects
from tray_sentry.core.layout import Layout, Place
from tray_sentry.core.memory_choices import MemoryChoice
from tray_sentry.core.memory_loss import (
    CHOICE_LOST,
    FOLDER_MISSING,
    MOVED,
    SECOND_CLONE,
    UNLOADED,
    LossKind,
    MemoryLoss,
)

_MAX_ALIKE = 20
"""Of many clones, the last used and the first seen are looked at."""


def unloaded_notes(place: Place) -> list[str]:
    """The notes in the folder's own bucket, where it now loads another memory that does not have them."""
    layout = place.layout
    own = layout.own_memory(place.path)
    loaded = place.memory_dir
    if loaded is None or loaded == own or not layout.count_notes(own):
        return []
    paths = notes.without_checkpoints(layout.notes_in(own)) or [os.path.join(own, notes.INDEX)]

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


def unloaded(layout: Layout, place: Place, choice: MemoryChoice) -> MemoryLoss | None:
    lost = [] if choice.way == memory_choices.SEPARATE else unloaded_notes(place)
    if not lost:
        return None
    if choice.memory_dir and _id_of(layout, choice.memory_dir) == place.memory_id:
        return MemoryLoss(memory_loss.unloaded_by_choice(), folder=place.path, source="", count=len(lost))
    source = "" if place.memory_is_set else layout.flavour.join(place.memory_root, ".git")
    return MemoryLoss(UNLOADED, folder=place.path, source=source, count=len(lost))


def _id_of(layout: Layout, memory_dir: str) -> str:
    return layout.flavour.fold(layout.real_folder(memory_dir))


def of_choice(place: Place, choice: MemoryChoice) -> MemoryLoss | None:
    """Another value in the folder's own settings is a later choice, and no loss."""
    layout = place.layout
    has_a_choice = place.memory_is_set or place.base_dir or choice.memory_dir or choice.base_dir
    if place.memory_dir is None or not has_a_choice:
        return None
    from tray_sentry.core import local_settings  # Most starts never come this far.

    chosen_id = _id_of(layout, choice.memory_dir) if choice.memory_dir else ""
    is_in_force = chosen_id == place.memory_id
    is_default = choice.is_apart and place.memory_dir == layout.own_memory(place.path)  # Also in another profile.
    if chosen_id and not is_in_force and not is_default:
        written = local_settings.memory_set_in(layout, place.path)
        if not written or written == choice.memory_dir:
            kind = memory_loss.choice_overruled() if written else CHOICE_LOST
            return MemoryLoss(kind, place.path, choice.memory_dir, layout.count_notes(choice.memory_dir))
    if choice.base_dir and not local_settings.base_set_in(layout, place.path):
        return MemoryLoss(CHOICE_LOST, place.path, choice.base_dir, layout.count_notes(choice.base_dir))
    if missing := _missing_folder(place, choice, is_in_force):
        return MemoryLoss(FOLDER_MISSING, place.path, missing, choice.note_count if missing == place.memory_dir else 0)
    return None


def _missing_folder(place: Place, choice: MemoryChoice, is_in_force: bool) -> str:
    """Claude Code makes a missing one anew, and empty, without a word."""
    layout = place.layout
    assert place.memory_dir is not None
    if is_in_force and choice.way in (memory_choices.IN_FOLDER, memory_choices.SHARED):
        has_brought_notes = any(notes.CHECKPOINT_PREFIX not in name for name in choice.brought)
        had_notes = choice.note_count > 0 or has_brought_notes
        if had_notes and not place.count_notes() and not layout.disk.hangs(place.memory_dir):
            return place.memory_dir
    if is_in_force and choice.way == memory_choices.IN_FOLDER and _is_gone(layout, place.memory_dir):
        return place.memory_dir
    if place.memory_is_set and not is_in_force and _is_far_from_there(layout, place.memory_dir):
        return place.memory_dir
    if place.base_dir and _is_gone(layout, place.base_dir):
        return place.base_dir
    return ""


def _is_far_from_there(layout: Layout, memory_dir: str) -> bool:
    """One that was set by hand may just not have been made yet. Its disk and its synced folder are there, though."""
    is_in_the_store = memory_dir.startswith(os.path.join(layout.root, ""))
    return not is_in_the_store and _is_gone(layout, os.path.dirname(os.path.dirname(memory_dir)))


def _is_gone(layout: Layout, folder: str) -> bool:
    return not layout.disk.look_natively(True, os.path.isdir, folder)


def alike(known: KnownProjects, place: Place) -> list[KnownProject]:
    """The known projects at other paths that this one could be, or be a copy or a clone of."""
    marks = known.marks_of(place.path)
    of_kin = identity.marks_of_clones(marks) + identity.marks_of_forks(marks)
    similar = known.with_any(identity.of_kinds(marks, INODE + CHECKOUT + FILES) + of_kin)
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
        left = layout.own_memory(old.path)
        count = 0 if left == place.memory_dir else layout.count_notes(left)  # Its setting may still name that.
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
    marks = known.marks_of(place.path)
    clone_marks = set(identity.marks_of_clones(marks))
    kin_marks = clone_marks.union(identity.marks_of_forks(marks))
    kin = [other for other in others if kin_marks.intersection(other.marks)]
    if not kin or _was_set_apart(known, place.path):
        return None
    if place.count_notes():  # Of two with notes, the earlier one is the first clone.
        kin = [other for other in kin if other.first_seen < first_seen]
    for other in _in_order_seen(kin):
        its_marks = known.marks_of(other.path)
        is_still_kin = kin_marks.intersection(its_marks)
        if not is_still_kin or _has_anothers_notes(known, place.layout, other.path):
            continue
        first = place.layout.place(other.path)
        if first.memory_id == place.memory_id or _was_set_apart(known, other.path):
            continue
        if count := first.count_notes():
            kind = _kind_of_kin(place, other.path, is_a_clone=not clone_marks.isdisjoint(its_marks))
            return MemoryLoss(kind, folder=place.path, source=other.path, count=count)
    return None


def _was_set_apart(known: KnownProjects, folder: str) -> bool:
    choice = memory_choices.read(known.own, folder)
    return choice.is_apart or bool(choice.base_dir)


def _kind_of_kin(place: Place, other: str, is_a_clone: bool) -> LossKind:
    is_a_workspace = any(identity.is_second_workspace(place.layout.disk, each) for each in (place.path, other))
    if is_a_clone and not is_a_workspace:
        return SECOND_CLONE
    return memory_loss.of_workspace(other) if is_a_workspace else memory_loss.of_fork(other)

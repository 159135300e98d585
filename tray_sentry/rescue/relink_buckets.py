"""The part of a relink that moves what one store holds of one project."""

import functools
import os
from collections import Counter
from dataclasses import dataclass

from tray_sentry import state
from tray_sentry.claude.projects import SUBAGENT_PREFIX, SUFFIX, is_link
from tray_sentry.core import flags, memory_choices, notes
from tray_sentry.core.commands import path_word
from tray_sentry.core.disk import long_path
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import MEMORY_FOLDER, Place, dashed
from tray_sentry.core.paths import contains
from tray_sentry.core.text import counted, listed, plain, short_path
from tray_sentry.errors import Refused
from tray_sentry.rescue import (
    move_notes,
    old_place,
    own_file_steps,
    relink_choices,
    relink_pointers,
    relink_records,
)
from tray_sentry.rescue.move_notes import NoteMove
from tray_sentry.rescue.planner import Planner, is_same_folder
from tray_sentry.rescue.relink_moves import Relocation
from tray_sentry.sessions import moved_work
from tray_sentry.sessions.index import Row, TranscriptKind

_MAX_NAMED = 10


@dataclass
class Bucket:
    """Of the project, or of a folder in it."""

    name: str
    new_folder: str
    namesakes: list[str]
    """Folders outside the project that use it too, since Claude Code cannot tell their names apart."""


class StoreRelink:
    def __init__(self, planner: Planner, relocation: Relocation, full: bool) -> None:
        self._planner = planner
        self._relocation = relocation
        self._move = relocation.move
        self._full = full
        self._profile = planner.profile
        self._layout = planner.profile.layout
        self._plan = planner.plan
        self._known = planner.profile.checker.known
        self._moved = functools.cache(self._move.to)
        self.buckets = self._find_buckets()

    # Which buckets

    def _find_buckets(self) -> list[Bucket]:
        found = []
        for name in sorted(self._planner.store.buckets()):
            recorded = self._profile.index.recorded_folders(self._profile.root, name)
            if new_folder := self._new_folder_of(name, recorded):
                candidates = {*recorded, *self._known.finder.named(name)}
                outside = [folder for folder in candidates if not self._moved(folder) and folder != new_folder]
                namesakes = [folder for folder in outside if self._shares(folder, recorded)]
                found.append(Bucket(name, new_folder, sorted(namesakes)))
        return found

    def _new_folder_of(self, bucket: str, recorded: list[str]) -> str:
        move = self._move
        stem = dashed(move.old)
        if self._layout.encodes(move.old, bucket) or move.old_flavour.fold(bucket) == move.old_flavour.fold(stem):
            return move.new
        if recorded or not bucket.startswith(stem + "-"):
            return next(filter(None, map(self._moved, recorded)), "")
        # Only a subfolder's memory is left.
        key = self._layout.flavour.key
        counterparts = self._known.finder.named(dashed(move.new) + bucket.removeprefix(stem))
        return next((folder for folder in counterparts if contains(key(move.new), key(folder))), "")

    def _shares(self, namesake: str, recorded: list[str]) -> bool:
        """Whether Claude Code may have been used there. A folder that merely has such a name shares nothing."""
        if namesake in recorded:
            return True
        project = self._known.at(self._move.old)
        other = self._known.at(namesake)
        if project:
            return other is not None and other.first_seen <= project.last_seen
        return other is not None or not recorded

    def _check_namesakes_of_the_new_name(self, bucket: Bucket) -> None:
        target = os.path.basename(self._planner.bucket_for(bucket.new_folder))
        if target == bucket.name:
            return
        key = self._layout.flavour.key
        recorded = self._profile.index.recorded_folders(self._profile.root, target)
        has_notes = self._layout.count_notes(self._layout.memory_in(target))
        for other in self._known.finder.named(target):
            if contains(key(self._move.new), key(other)) or self._moved(other):
                continue
            text = (
                f"Claude Code cannot tell {short_path(bucket.new_folder)} from {short_path(other)}, so the two would "
                "share one memory. Rename one, so that they differ in a letter from a to z or a digit."
            )
            is_in_use = other in recorded or self._known.at(other) or (has_notes and not recorded)
            if is_in_use or not self._relocation.is_proven:  # A relink that we offered must work where it can.
                raise Refused(text)
            self._plan.warnings.append(text)

    def move_linked_buckets(self) -> None:
        """A bucket that is a link out of the store is not looked into, but the link itself can move."""
        stem = dashed(self._move.old)
        for link in self._planner.store.links_out():
            name = os.path.basename(link)
            is_own = self._layout.encodes(self._move.old, name)
            new_name = dashed(self._move.new) + name.removeprefix(stem)
            if not (is_own or (name.startswith(stem + "-") and self._known.finder.named(new_name))):
                continue
            target = (
                self._planner.bucket_for(self._move.new) if is_own else os.path.join(os.path.dirname(link), new_name)
            )
            if os.path.lexists(target):
                raise Refused(
                    f"{short_path(link)} is a link to {short_path(os.path.realpath(link))}, and {short_path(target)} "
                    "has sessions or notes already. Move those into the folder that the link leads to, delete their "
                    "own folder, and run this again."
                )
            self._planner.move(link, target)
            self._plan.show(f"The link {short_path(link)}: gets the new name, with all that it leads to")

    # Sessions

    def move_sessions(self) -> None:
        counts = Counter[tuple[str, str]]()
        corrections = old_place.AfterRelink(self._plan, self._profile.root, self._move, is_full=self._full)
        later = 0
        for bucket in self.buckets:
            self._check_namesakes_of_the_new_name(bucket)
            for row in self._profile.index.in_bucket(self._profile.root, bucket.name):
                target = self._new_folder_of_session(row, bucket)
                if not target or row.kind == TranscriptKind.SUBAGENT:
                    continue
                if self._is_the_successors(row.started):
                    later += 1
                elif obstacle := self._planner.obstacle(row, target):
                    self._plan.warnings.append(obstacle)
                else:
                    self._planner.move_session(row, target, keep_time=True, corrections=corrections)
                    counts[row.folder or self._move.old, target] += 1
        for (old, new), count in counts.items():
            self._plan.show(f"{counted(count, 'session')} of {short_path(old)}: to {short_path(new)}")
        if later:
            self._say_it_stays(counted(later, "session"))

    def _new_folder_of_session(self, row: Row, bucket: Bucket) -> str:
        if row.recorded:
            return self._moved(row.folder)
        return "" if bucket.namesakes else bucket.new_folder

    def _is_the_successors(self, began: float) -> bool:
        taken_at = self._relocation.taken_at
        return taken_at is not None and began > taken_at

    def _say_it_stays(self, what: str) -> None:
        self._plan.warnings.append(f"Left for the project that is at {short_path(self._move.old)} now: {what}.")

    # Memory, and all else

    def move_the_rest(self) -> list[str]:
        """Returns the paths of the notes that move."""
        relink_pointers.memory_links(self._planner, self._move, {each.name: each.new_folder for each in self.buckets})
        moves: list[NoteMove] = []
        emptied = []
        for bucket in self.buckets:
            source_bucket = os.path.join(self._planner.store.root, bucket.name)
            target_bucket = self._planner.bucket_for(bucket.new_folder)
            if is_same_folder(source_bucket, target_bucket):
                continue
            if bucket.namesakes:
                self._say_whose_notes_stay(bucket)
                continue
            self._move_leftovers(source_bucket, target_bucket)
            emptied += [*self._move_memory(bucket, moves), source_bucket]
        self._plan.show(*move_notes.plan(self._planner, moves))
        for path in emptied:
            self._planner.remove_folder(path)
        return [move.path for move in moves]

    def memories(self, bucket: Bucket) -> tuple[str, str]:
        """Its memory folder, and that of its new folder."""
        source_bucket = os.path.join(self._planner.store.root, bucket.name)
        target_bucket = self._planner.bucket_for(bucket.new_folder)
        return self._layout.memory_in(source_bucket), self._layout.memory_in(target_bucket)

    def name_notes_written_since(self, bucket: Bucket) -> None:
        """For a memory that moves as a whole, although another project has had it for a while."""
        paths = notes.notes_in(self.memories(bucket)[0])
        later = [plain(os.path.basename(path)) for path in paths if self._is_the_successors(os.lstat(path).st_mtime)]
        if later:
            self._plan.warnings.append(
                f"Changed since the folders moved, and so perhaps another project's: {listed(later[:_MAX_NAMED])}. "
                f"They go to {short_path(bucket.new_folder)} with the rest."
            )

    def _say_whose_notes_stay(self, bucket: Bucket) -> None:
        memory = self.memories(bucket)[0]
        if not notes.count_notes(memory):
            return
        first = (notes.notes_in(memory) or [os.path.join(memory, notes.INDEX)])[0]
        command = f"tray-sentry rescue --note {path_word(first)} --to {path_word(self._move.new)}"
        self._plan.warnings.append(
            f"The notes in {short_path(memory)} stay, because {short_path(bucket.namesakes[0])} shares them. You can "
            f"move single ones, as with `{command}`."
        )

    def _move_memory(self, bucket: Bucket, moves: list[NoteMove]) -> list[str]:
        """Adds to `moves`, and returns the folders that this may leave empty."""
        source, target = self.memories(bucket)
        if bucket.new_folder == self._move.new:
            target = self._memory_of_the_project(source, target)
        if is_same_folder(source, target):
            return []
        if is_link(source):
            self._move_linked_memory(source, target, moves)
            return []
        paths, folders = _contents(source)
        if folders and not paths and relink_choices.is_chosen(source):
            self._planner.make_folder(target)  # So that the next relink finds it too.
        moves += [NoteMove(path, source, target) for path in self._without_the_successors(paths, source)]
        return folders

    def _memory_of_the_project(self, source: str, own: str) -> str:
        """Where its notes go: as a rule, into the memory that it loads at its new path."""
        new = self._move.new
        place = self._layout.place(new)
        loaded = place.memory_dir or own
        if is_same_folder(source, loaded) and not is_link(source):  # Its setting follows the notes.
            return own
        if notes.count_notes(source) and self._would_share_by_accident(place):
            self._plan.warnings.append(
                f"{short_path(new)} loads the memory of the repository that it lies in, and its notes are kept out "
                f"of that. Afterwards, `tray-sentry own-memory {path_word(new)}` makes it load them."
            )
            return own
        return os.path.realpath(self._moved(loaded) or loaded)

    def _would_share_by_accident(self, place: Place) -> bool:
        if place.memory_root == place.path or place.memory_is_chosen or place.in_worktree:
            return False
        checker = self._profile.checker
        was_apart = memory_choices.read(state.own_files(), self._move.old).is_apart
        return was_apart or checker.is_listed(place.path) or checker.traits.is_among_homes(place.path)

    def _without_the_successors(self, paths: list[str], memory: str) -> list[str]:
        index = os.path.join(memory, notes.INDEX)
        own_files = [path for path in paths if path != index] or paths  # An index that is alone is itself the note.
        later = [path for path in own_files if self._is_the_successors(os.lstat(path).st_mtime)]
        if not later:
            return paths
        self._say_it_stays(listed([plain(os.path.basename(path)) for path in later[:_MAX_NAMED]]))
        return [path for path in paths if path != index and path not in later]

    def _move_linked_memory(self, link: str, target: str, moves: list[NoteMove]) -> None:
        if not (os.path.isdir(target) and os.listdir(target)):
            self._planner.remove_folder(target)
            self._planner.move(link, target)
            self._plan.show(f"The link {short_path(link)}: moves")
        elif inside := self._moved(os.path.realpath(link)):
            self._plan.warnings.append(
                f"The notes in {short_path(inside)} are not loaded, because {short_path(target)} has notes already."
            )
        else:  # Of a linked folder, only the notes are ours to move.
            index = os.path.join(link, notes.INDEX)
            paths = notes.notes_in(link) + ([index] if os.path.lexists(index) else [])
            moves += [NoteMove(path, link, target) for path in paths]

    def _move_leftovers(self, source_bucket: str, target_bucket: str) -> None:
        """Side folders whose transcript is gone, an old index of sessions, and whatever else lies there."""
        names = set(os.listdir(source_bucket))
        taken = {step.path for step in self._plan.steps}
        for name in sorted(names - {MEMORY_FOLDER}):
            path = long_path(os.path.join(source_bucket, name))
            target = os.path.join(target_bucket, name)
            is_a_sessions = name + SUFFIX in names or (name.endswith(SUFFIX) and not name.startswith(SUBAGENT_PREFIX))
            if is_a_sessions or path in taken or self._is_the_successors(os.lstat(path).st_mtime):
                continue
            if os.path.isdir(path) and not is_link(path):
                self._planner.move_side_folder(path, target)
            else:
                moved_to = self._planner.move(path, target)
                if name == relink_records.SESSIONS_INDEX:
                    relink_records.sessions_index(self._plan, self._move, path, moved_to)
            self._plan.show(f"{short_path(path)}: moves")

    def note_as_relinked(self) -> None:
        """What stays in its buckets is no longer this project's, and a setting that names their memory can follow."""
        relinked = Flags(state.own_files(), flags.RELINKED)
        for bucket in self.buckets:
            path = relinked.path(flags.bucket_name(self._profile.root, bucket.name))
            self._plan.steps.append(own_file_steps.SetFlag(path, bucket.new_folder))
        if self.buckets:
            path = Flags(state.own_files(), flags.MOVED_TO).path(moved_work.flag_name(self._layout, self._move.old))
            self._plan.steps.append(own_file_steps.SetFlag(path, self._move.new))


def _contents(folder: str) -> tuple[list[str], list[str]]:
    """The files and links beneath a folder, and the folders from the deepest up to itself."""
    if not os.path.isdir(long_path(folder)):
        return [], []
    paths = []
    folders = []
    for name in sorted(os.listdir(long_path(folder))):
        path = os.path.join(folder, name)
        if is_link(long_path(path)) or os.path.isfile(long_path(path)):
            paths.append(path)
        else:
            inner_paths, inner_folders = _contents(path)
            paths += inner_paths
            folders += inner_folders
    return paths, [*folders, folder]

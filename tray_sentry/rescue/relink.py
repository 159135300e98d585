"""Planning a relink: a project's sessions and memory, in every profile, follow it to where it was moved."""

import functools
import os
from collections import Counter

from tray_sentry.claude.projects import SUFFIX, is_link
from tray_sentry.core import notes
from tray_sentry.core.disk import PRESENT, long_path
from tray_sentry.core.layout import MEMORY_FOLDER, dashed
from tray_sentry.core.paths import contains
from tray_sentry.core.text import counted, short_path
from tray_sentry.errors import NothingToRelink, Refused
from tray_sentry.rescue import move_notes, relink_pointers, relink_records, still_running
from tray_sentry.rescue.folder_move import FolderMove
from tray_sentry.rescue.move_notes import NoteMove
from tray_sentry.rescue.plan import Plan, TextRow
from tray_sentry.rescue.planner import Planner, is_same_folder
from tray_sentry.sessions.index import TranscriptKind
from tray_sentry.sessions.indexed_profile import IndexedProfile

FULL_CARRIES = "folder trust, local MCP servers, the prompt history and /rewind"
FULL_OPENS = "Claude Code's .claude.json and history.jsonl"
NOT_CARRIED = (
    "Not carried over: folder trust, which Claude Code will ask for again, local MCP servers and the project's other "
    "choices in .claude.json, the prompt history, and /rewind."
)


def _moves(profile: IndexedProfile, old: str, new: str) -> list[FolderMove]:
    """The move, by the old path as Claude Code recorded it, and then as it was typed if that differs."""
    layout = profile.layout
    flavour = layout.flavour
    new = layout.start_dir(new)
    if layout.disk.presence(new) != PRESENT:
        raise Refused(f"{short_path(new)} does not exist. Move the folder first, then relink it.")
    typed = FolderMove(old, new, flavour)
    spellings = [typed.old_flavour.normal(old)]
    if not typed.is_foreign:  # The old folder itself is not resolved: people leave a link to the new one there.
        spellings.insert(0, flavour.join(layout.start_dir(flavour.join(old, "..")), flavour.name_of(old)))
    if spellings[0] == new or len(typed.old_flavour.split(spellings[0])) == 1:
        raise Refused("OLD must be the folder's earlier path, and NEW its present one.")
    return [FolderMove(spelling, new, flavour) for spelling in dict.fromkeys(spellings)]


def plan(profiles: list[IndexedProfile], old: str, new: str, full: bool) -> Plan:
    """`full` is the consent to open what FULL_OPENS names."""
    profiles = [profile for profile in profiles if profile.layout.flavour.is_absolute(new)] or profiles[:1]
    moves = _moves(profiles[0], old, new)
    move = moves[0]
    layout = profiles[0].layout
    result = Plan(f"Relink {short_path(move.old)} to {short_path(move.new)}", profiles[0].root)
    result.other_profiles = [profile.root for profile in profiles[1:]]
    stores = {profile.scanner.store.root: profile for profile in reversed(profiles)}  # Profiles can share one.
    moved_notes = []
    for profile in profiles:
        first_line = len(result.rows)
        planner = Planner(profile, result)
        if stores[planner.store.root] is profile:
            moved_notes += _Store(planner, move, full).plan()
        relink_pointers.memory_settings(planner, move)
        relink_pointers.config(planner, moves)
        if full:
            relink_records.client_files(planner, move)
        if profile is not profiles[0] and result.rows[first_line:]:
            result.rows.insert(first_line, TextRow(f"In the profile {short_path(profile.root)}:"))
    still_running.refuse_if_any(result)
    if not result.rows:
        raise NothingToRelink(f"There are no sessions, notes or homes under {short_path(move.old)}.")
    if not move.is_foreign and layout.disk.presence(move.old) == PRESENT and layout.start_dir(move.old) != move.new:
        result.warnings.append(f"{short_path(move.old)} still exists. It will have no history or memory.")
    relink_pointers.worktrees(result, layout, move)
    relink_pointers.warn_of_mentions(result, profiles, move, moved_notes)
    result.warnings += [] if full else [NOT_CARRIED]
    return result


class _Store:
    """One profile's `projects/`."""

    def __init__(self, planner: Planner, move: FolderMove, full: bool) -> None:
        self.planner, self.move, self.full = planner, move, full
        self.profile = planner.profile
        self.layout = planner.profile.layout
        self.result = planner.plan
        self.finder = self.profile.checker.known.finder
        self.moved = functools.cache(move.to)

    def _buckets(self) -> dict[str, tuple[str, list[str]]]:
        """The project's buckets, each with its folder's new path and the outside folders that share it."""
        found = {}
        old, new = self.move.old, self.move.new
        key, fold = self.layout.flavour.key, self.move.old_flavour.fold
        stem = dashed(old)
        for bucket in sorted(self.planner.store.buckets()):
            recorded = self.profile.index.recorded_folders(self.profile.root, bucket)
            is_own = self.layout.encodes(old, bucket) or fold(bucket) == fold(stem)
            moved = [new] if is_own else list(filter(None, map(self.moved, recorded)))
            if not moved and not recorded and bucket.startswith(stem + "-"):  # Only a subfolder's memory is left.
                counterparts = self.finder.named(dashed(new) + bucket[len(stem) :])
                moved = [folder for folder in counterparts if contains(key(new), key(folder))]
            if moved:
                sharing = {*recorded, *self.finder.named(bucket)}
                found[bucket] = (moved[0], sorted(f for f in sharing if not self.moved(f) and f not in moved))
        return found

    def _refuse_a_namesake(self, bucket: str, folder: str) -> None:
        target = os.path.basename(self.planner.bucket_for(folder))
        key = self.layout.flavour.key
        for other in self.finder.named(target) if target != bucket else ():
            if not contains(key(self.move.new), key(other)) and not self.moved(other):
                raise Refused(
                    f"Claude Code cannot tell {short_path(folder)} from {short_path(other)}, so the two would share "
                    "one memory. Rename one, so that they differ in a letter from a to z or a digit."
                )

    def plan(self) -> list[str]:
        """Returns the notes that move."""
        buckets = self._buckets()
        counts = Counter[tuple[str, str]]()
        rewrite = functools.partial(relink_records.rewind, self.result, self.move) if self.full else None
        for bucket, (folder, others) in buckets.items():
            self._refuse_a_namesake(bucket, folder)
            for row in self.profile.index.in_bucket(self.profile.root, bucket):
                target = self.moved(row.folder) if row.recorded else "" if others else folder
                if not target or row.kind == TranscriptKind.SUBAGENT:
                    continue
                if obstacle := self.planner.obstacle(row, target):
                    self.result.warnings.append(obstacle)
                else:
                    self.planner.move_session(row, target, True, rewrite)
                    counts[row.folder or self.move.old, target] += 1
        for (old, new), count in counts.items():
            self.result.show(f"{counted(count, 'session')} of {short_path(old)}: to {short_path(new)}")
        relink_pointers.memory_links(self.planner, self.move, {b: facts[0] for b, facts in buckets.items()})
        moves: list[NoteMove] = []
        emptied = [path for bucket, facts in buckets.items() for path in self._rest(bucket, *facts, moves)]
        self.result.show(*move_notes.plan(self.planner, moves))
        for path in emptied:
            self.planner.remove_folder(path)
        return [move.path for move in moves]

    def _rest(self, bucket: str, folder: str, others: list[str], moves: list[NoteMove]) -> list[str]:
        """Plans for what a bucket holds besides sessions, and returns the folders that this may leave empty."""
        planner = self.planner
        source_bucket, target_bucket = os.path.join(planner.store.root, bucket), planner.bucket_for(folder)
        source = self.layout.memory_in(source_bucket)
        target = self.layout.memory_in(target_bucket)
        if is_same_folder(source_bucket, target_bucket):
            return []
        if others:
            if notes.count_notes(source):
                self.result.warnings.append(
                    f"The notes in {short_path(source)} stay, because {short_path(others[0])} shares them. "
                    "`tray-sentry rescue --note` moves single ones."
                )
            return []
        self._leftovers(source_bucket, target_bucket)
        if folder == self.move.new:
            loaded = self.layout.place(folder).memory_dir or target
            target = os.path.realpath(self.moved(loaded) or loaded)
        if is_same_folder(source, target):
            return []
        if is_link(source) and not (os.path.isdir(target) and os.listdir(target)):
            planner.remove_folder(target)
            planner.move(source, target)
            self.result.show(f"The link {short_path(source)}: moves")
            return [source_bucket]
        if is_link(source) and (inside := self.moved(os.path.realpath(source))):
            self.result.warnings.append(
                f"The notes in {short_path(inside)} are not loaded, because {short_path(target)} has notes already."
            )
            return []
        # Of a linked folder, only the notes are ours to move.
        paths, folders = (notes.notes_in(source), []) if is_link(source) else _contents(source)
        index = os.path.join(source, notes.INDEX)
        paths += [index] if os.path.lexists(index) and index not in paths else []
        moves += [NoteMove(path, source, target) for path in paths]
        return [*folders, source_bucket]

    def _leftovers(self, source_bucket: str, target_bucket: str) -> None:
        """Side folders whose transcript is gone, an old index of sessions, and whatever else lies there."""
        names = set(os.listdir(source_bucket))
        taken = {step.path for step in self.result.steps}
        for name in sorted(names - {MEMORY_FOLDER}):
            path, target = long_path(os.path.join(source_bucket, name)), os.path.join(target_bucket, name)
            is_sessions = name + SUFFIX in names or (name.endswith(SUFFIX) and not name.startswith("agent-"))
            if is_sessions or path in taken:
                continue
            if os.path.isdir(path) and not is_link(path):
                self.planner.move_side_folder(path, target)
            elif (moved_to := self.planner.move(path, target)) and name == relink_records.SESSIONS_INDEX:
                relink_records.sessions_index(self.result, self.move, path, moved_to)
            self.result.show(f"{short_path(path)}: moves")


def _contents(folder: str) -> tuple[list[str], list[str]]:
    """The files and links beneath a folder, and the folders from the deepest up to itself."""
    paths, folders = [], []
    for name in sorted(os.listdir(long_path(folder))) if os.path.isdir(long_path(folder)) else ():
        path = os.path.join(folder, name)
        if is_link(long_path(path)) or os.path.isfile(long_path(path)):
            paths.append(path)
        elif os.path.isdir(long_path(path)):
            inner_paths, inner_folders = _contents(path)
            paths += inner_paths
            folders += inner_folders
    return paths, [*folders, folder]

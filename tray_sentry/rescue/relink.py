"""Planning a relink: a project's sessions and memory, in every profile, follow it to where it was moved."""

import os

from tray_sentry.claude import foreign
from tray_sentry.core.commands import path_word, word
from tray_sentry.core.disk import PRESENT
from tray_sentry.core.folder_moves import FolderMoves
from tray_sentry.core.layout import Layout
from tray_sentry.core.text import listed, plain, short_path
from tray_sentry.errors import NothingToRelink
from tray_sentry.rescue import (
    exchange_memories,
    relink_choices,
    relink_moves,
    relink_pointers,
    relink_records,
    still_running,
)
from tray_sentry.rescue.exchange_memories import MemoryMove
from tray_sentry.rescue.plan import Plan, TextRow
from tray_sentry.rescue.planner import Planner
from tray_sentry.rescue.relink_buckets import StoreRelink
from tray_sentry.rescue.relink_moves import Relocation
from tray_sentry.sessions.indexed_profile import IndexedProfile

FULL_CARRIES = "folder trust, local MCP servers, the prompt history and /rewind"
FULL_OPENS = "Claude Code's .claude.json and history.jsonl"
NOT_CARRIED = (
    "Not carried over: folder trust, which Claude Code will ask for again, local MCP servers and the project's other "
    "choices in .claude.json, the prompt history, and /rewind."
)
_NOT_EXCHANGED = (
    "These projects took each other's places, so folder trust, local MCP servers and the prompt history stay with "
    "the paths."
)


def plan(profiles: list[IndexedProfile], old: str, new: str, full: bool) -> Plan:
    """`full` is the consent to open what FULL_OPENS names."""
    profiles = [profile for profile in profiles if profile.layout.flavour.is_absolute(new)] or profiles[:1]
    return _Relink(profiles, relink_moves.relocations(profiles, old, new), full).plan()


class _Relink:
    def __init__(self, profiles: list[IndexedProfile], relocations: list[Relocation], full: bool) -> None:
        self._profiles = profiles
        self._relocations = relocations
        self._moves = [relocation.move for relocation in relocations]
        self._is_one = len(relocations) == 1
        self._full = full
        title = "Relink " + listed([f"{short_path(move.old)} to {short_path(move.new)}" for move in self._moves])
        self._plan = Plan(title, profiles[0].root, other_profiles=[profile.root for profile in profiles[1:]])
        self._plan.new_folders = [move.new for move in self._moves]
        self._moved_notes: list[str] = []
        self._planned_stores: set[str] = set()
        self._followers: list[relink_choices.Follower] = []

    def plan(self) -> Plan:
        result = self._plan
        for profile in self._profiles:
            first_row = len(result.rows)
            self._plan_profile(profile)
            if profile is not self._profiles[0] and len(result.rows) > first_row:
                result.rows.insert(first_row, TextRow(f"In the profile {short_path(profile.root)}:"))
        relink_choices.records(Planner(self._profiles[0], result), self._moves, self._followers)
        still_running.refuse_if_any(result)
        if not result.rows and not any(relocation.is_proven for relocation in self._relocations):
            raise NothingToRelink(f"There are no sessions, notes or homes under {short_path(self._moves[0].old)}.")
        if not result.rows:
            result.show("Nothing there is surely this project's, so it is only noted as moved")

        layout = self._profiles[0].layout
        for relocation in self._relocations:
            if _would_be_left_bare(layout, relocation):
                result.warnings.append(
                    f"{short_path(relocation.move.old)} still exists. It will have no history or memory."
                )
            if relocation.is_taken_by_kin:
                result.warnings.append(
                    f"{short_path(relocation.move.old)} is a copy or a clone of this project, and has these sessions "
                    "and notes now. If you go on working there, you need no relink."
                )
            self._name_the_machine(relocation)
            relink_pointers.worktrees(result, layout, relocation.move)
            relink_pointers.warn_of_mentions(result, self._profiles, relocation.move, self._moved_notes)
        if not self._full:
            result.warnings.append(NOT_CARRIED)
        elif not self._is_one:
            result.warnings.append(_NOT_EXCHANGED)
        return result

    def _name_the_machine(self, relocation: Relocation) -> None:
        """Where the store is synced, a relink takes everything away from a machine that may still be in use."""
        move = relocation.move
        if relocation.is_proven:
            return
        machines = (foreign.machine_of(move.old, profile.layout, profile.config) for profile in self._profiles)
        machine = plain(next(filter(None, machines), ""))
        if not machine:
            return
        self._plan.question = f"Take them away from {machine}?"
        self._plan.warnings.append(
            f"{short_path(move.old)} is a home of the machine {machine}, which would lose these sessions and notes. "
            f"If that is still in use, `tray-sentry share-memory {path_word(move.new)} --with {word(move.old)}` "
            "gives both one memory instead."
        )

    def _plan_profile(self, profile: IndexedProfile) -> None:
        planner = Planner(profile, self._plan)
        store = planner.store.root
        parts = [StoreRelink(planner, relocation, self._full) for relocation in self._relocations]
        if store not in self._planned_stores:  # Profiles can share one.
            self._planned_stores.add(store)
            self._plan_store(planner, parts)
        for part in parts:
            part.note_as_relinked()

        new_folders = {each.name: each.new_folder for part in parts for each in part.buckets if not each.namesakes}
        self._plan.new_folders += new_folders.values()
        self._followers.append(relink_pointers.memory_settings(planner, self._moves, new_folders))
        # Of places that projects took from each other, only the first is left and only the last is new.
        first = self._relocations[0]
        if first.move.old != self._moves[-1].new:
            keeps_old = first.taken_at is not None
            relink_pointers.config(planner, first.spellings, self._moves[-1].new, keeps_old)
        if self._full and self._is_one:
            relink_records.client_files(planner, first.move)

    def _displaced_notes(self, profile: IndexedProfile) -> list[MemoryMove]:
        """Those of an unrelated project that was at the new path, and is gone. They go to the path left free."""
        layout = profile.layout
        old = self._moves[0].old
        new = self._moves[-1].new
        if new == old or not self._relocations[0].is_proven or not layout.count_notes(layout.own_memory(new)):
            return []
        moves = FolderMoves(layout, profile.checker.known)
        predecessor = moves.left_from(new)
        if predecessor is None:
            return []
        theirs = f"{short_path(new)} has notes from another project that was there before."
        if moves.is_kin(predecessor, new) or self._relocations[0].taken_at is not None:
            self._plan.warnings.append(f"{theirs} They stay there. If you only moved that project, relink it first.")
            return []
        self._plan.warnings.append(f"{theirs} They are filed under {short_path(old)}, and the audit lists them.")
        store = profile.scanner.store.root
        source = layout.memory_in(os.path.join(store, os.path.basename(layout.history_dir(new))))
        target = layout.memory_in(os.path.join(store, os.path.basename(layout.history_dir(old))))
        return [MemoryMove(source, target, old)]

    def _plan_store(self, planner: Planner, parts: list[StoreRelink]) -> None:
        for part in parts:
            part.move_linked_buckets()
            part.move_sessions()
        memories = self._displaced_notes(planner.profile)
        if self._is_one and not memories:
            self._moved_notes += parts[0].move_the_rest()
            return
        for part in parts:
            for bucket in part.buckets:
                if not bucket.namesakes:
                    memories.append(MemoryMove(*part.memories(bucket), bucket.new_folder))
                    part.name_notes_written_since(bucket)
        exchange_memories.plan(planner, memories)


def _would_be_left_bare(layout: Layout, relocation: Relocation) -> bool:
    move = relocation.move
    if relocation.is_proven or move.is_foreign or layout.disk.presence(move.old) != PRESENT:
        return False
    return not os.path.samefile(layout.disk.native(move.old), layout.disk.native(move.new))

"""What the plans that choose a folder's memory have in common: whose notes are whose, and who uses a memory."""

import os
from dataclasses import dataclass, field
from functools import cached_property

from tray_sentry import state
from tray_sentry.claude import foreign
from tray_sentry.claude.projects import is_link
from tray_sentry.core import local_settings, memory_choices, notes
from tray_sentry.core.claude_settings import MEMORY_SETTING
from tray_sentry.core.commands import path_word
from tray_sentry.core.disk import GONE, PRESENT
from tray_sentry.core.layout import MEMORY_FOLDER, Place
from tray_sentry.core.memory_choices import MemoryChoice
from tray_sentry.core.text import counted, listed, short_path
from tray_sentry.errors import NotAFolder, Refused
from tray_sentry.rescue import move_notes
from tray_sentry.rescue.move_entries import Transfer
from tray_sentry.rescue.move_notes import NoteMove
from tray_sentry.rescue.own_file_steps import ChangeFlag
from tray_sentry.rescue.plan import Plan
from tray_sentry.rescue.planner import Planner, is_same_folder
from tray_sentry.rescue.settings_edit import SettingsEdit
from tray_sentry.sessions.indexed_profile import IndexedProfile

_MAX_NAMED = 3


def some_of(folders: list[str]) -> str:
    names = [short_path(folder) for folder in folders[:_MAX_NAMED]]
    if len(folders) > _MAX_NAMED:
        names.append(f"{len(folders) - _MAX_NAMED} more")
    return listed(names)


def whole_memory(source: str, target: str, is_copy: bool = False) -> list[NoteMove]:
    if is_same_folder(source, target):
        return []
    paths = notes.notes_in(source)
    index = os.path.join(source, notes.INDEX)
    if os.path.isfile(index):
        paths.append(index)
    return [NoteMove(path, source, os.path.realpath(target), is_copy=is_copy) for path in paths]


@dataclass
class _Pending:
    settings: dict[str, SettingsEdit] = field(default_factory=dict)
    choices: dict[str, MemoryChoice] = field(default_factory=dict)
    moves: list[NoteMove] = field(default_factory=list)


class Choosing:
    """One plan. Change `settings`, `choice` and `moves`, and then call `finish`."""

    def __init__(self, profile: IndexedProfile, title: str) -> None:
        self.profile = profile
        self.layout = profile.layout
        self.plan = Plan(title, profile.root)
        self.planner = Planner(profile, self.plan)
        self._own = state.own_files()
        self._pending = _Pending()
        self.moves = self._pending.moves

    def place(self, folder: str) -> Place:
        """Refuses one that is not there, or has no memory."""
        place = self.profile.checker.place(self.layout.start_dir(folder))
        if place.presence != PRESENT:
            raise NotAFolder(folder)
        if place.memory_dir is None:
            raise Refused(f"Auto memory is turned off for {short_path(place.path)}, so nothing was changed.")
        self._refuse_before_a_relink(place)
        return place

    def _refuse_before_a_relink(self, place: Place) -> None:
        """What was chosen for it, and which notes are its own, is still recorded under its earlier path."""
        if not self._gone_folders:
            return
        loss = self.profile.checker.verdict(place.path).memory_loss
        if loss and loss.kind.has_moved and loss.folder == place.path and loss.source in self._gone_folders:
            raise Refused(
                f"{short_path(place.path)} was moved from {short_path(loss.source)}, so nothing was changed.",
                f"Run `tray-sentry relink {path_word(loss.source)} {path_word(place.path)}` first.",
            )

    def settings(self, folder: str) -> SettingsEdit:
        if folder not in self._pending.settings:
            self._pending.settings[folder] = SettingsEdit(self.layout, folder)
        return self._pending.settings[folder]

    def choice(self, folder: str) -> MemoryChoice:
        if folder not in self._pending.choices:
            self._pending.choices[folder] = memory_choices.read(self._own, folder)
        return self._pending.choices[folder]

    def leave_out(self, folder: str) -> None:
        self._pending.settings.pop(folder, None)
        self._pending.choices.pop(folder, None)

    # Who uses what

    @cached_property
    def stored_choices(self) -> list[MemoryChoice]:
        return memory_choices.read_all(self._own)

    @cached_property
    def places(self) -> list[Place]:
        """The homes, and every other folder for which something was chosen."""
        chosen = [self.profile.checker.place(choice.folder) for choice in self.stored_choices]
        by_path = {place.path: place for place in [*self.profile.homes.all(), *chosen]}
        return [place for place in by_path.values() if place.presence == PRESENT]

    @cached_property
    def _gone_folders(self) -> set[str]:
        """Of those for which something was chosen."""
        return {choice.folder for choice in self.stored_choices if self.layout.disk.presence(choice.folder) == GONE}

    def was_chosen(self, place: Place) -> bool:
        """Whether anything was chosen for it before this plan."""
        return any(stored.folder == place.path for stored in self.stored_choices)

    def id_of(self, memory_dir: str) -> str:
        return self.layout.flavour.fold(self.layout.real_folder(memory_dir))

    def pointing_at(self, memory_dir: str) -> list[Place]:
        """Those whose own settings, or a link, make them use it."""
        memory_id = self.id_of(memory_dir)
        users = [place for place in self.places if place.memory_id == memory_id and place.memory_is_chosen]
        return [
            place for place in users if not place.memory_is_set or local_settings.memory_set_in(self.layout, place.path)
        ]

    def bucket_of(self, memory_dir: str) -> str:
        """Empty for a memory that does not really lie in the store."""
        real = self.layout.real_folder(memory_dir)
        bucket = os.path.basename(os.path.dirname(real))
        in_store = os.path.join(self.planner.store.root, bucket, MEMORY_FOLDER)
        return bucket if self.layout.flavour.fold(in_store) == self.layout.flavour.fold(real) else ""

    def is_only_here(self, memory_dir: str) -> bool:
        """Whether notes may be taken out of it. A sync would delete them on the other machines too."""
        bucket = self.bucket_of(memory_dir)
        if not bucket:
            return False
        recorded = self.profile.index.recorded_folders(self.profile.root, bucket)
        return not foreign.holds_anothers_memory(bucket, recorded, self.layout, self.profile.config)

    def namesakes(self, place: Place) -> list[Place]:
        """Homes whose names Claude Code cannot tell from its name, and that use the memory in their common bucket."""
        own = self.layout.own_memory(place.path)
        others = [other for other in self.places if other.key != place.key]
        return [other for other in others if other.history_dir == place.history_dir and other.memory_dir == own]

    def own_notes(self, place: Place, target: str) -> list[NoteMove]:
        """What is the folder's alone, wherever that lies now."""
        choice = self.choice(place.path)
        own = self.layout.own_memory(place.path)
        moves = self._brought_notes(choice, target)
        if choice.way in (memory_choices.SEPARATE, memory_choices.IN_FOLDER):
            moves += whole_memory(choice.memory_dir, target, is_copy=choice.way == memory_choices.IN_FOLDER)
        if choice.way != memory_choices.SEPARATE and not is_link(own) and not self.namesakes(place):
            moves += whole_memory(own, target)
        if by_hand := self._chosen_by_hand(place):
            moves += whole_memory(by_hand, target, is_copy=True)
        return moves

    def _chosen_by_hand(self, place: Place) -> str:
        """The folder outside the store that its own setting or link names, if no other project uses that."""
        if not place.memory_dir or self.bucket_of(place.memory_dir):
            return ""
        recorded = self.choice(place.path).memory_dir
        if recorded and self.id_of(recorded) == place.memory_id:
            return ""
        if place.memory_is_set:
            is_its_choice = bool(local_settings.memory_set_in(self.layout, place.path))
        else:
            is_its_choice = place.memory_is_chosen and place.memory_root == place.path
        others = [other for other in self.places if place.path not in (other.path, other.memory_root)]
        if not is_its_choice or any(other.memory_id == place.memory_id for other in others):
            return ""
        return os.path.realpath(place.memory_dir)

    def _brought_notes(self, choice: MemoryChoice, target: str) -> list[NoteMove]:
        source = choice.brought_to
        if not source or is_same_folder(source, target):
            return []
        needed_by_others = set(choice.twins)
        for other in self._fellow_guests(choice):
            needed_by_others.update(other.brought)
        may_take = self.is_only_here(source)
        target = os.path.realpath(target)
        moves = []
        for name in notes.names_in(source):
            if name in choice.brought:
                path = os.path.join(source, *name.split("/"))
                is_copy = name in needed_by_others or not may_take
                moves.append(NoteMove(path, source, target, is_copy=is_copy, new_name=choice.brought[name]))
        index = os.path.join(source, notes.INDEX)
        if choice.brought_lines and os.path.isfile(index):
            moves.append(NoteMove(index, source, target, is_copy=not may_take, only=tuple(choice.brought_lines)))
        return moves

    def _fellow_guests(self, choice: MemoryChoice) -> list[MemoryChoice]:
        """The others whose notes were merged into the same memory, and are still there by then."""
        others = [self.choice(stored.folder) for stored in self.stored_choices if stored.folder != choice.folder]
        return [other for other in others if other.brought_to and other.brought_to == choice.brought_to]

    def take_back(self, choice: MemoryChoice) -> None:
        """After `own_notes`. A note that it leaves only because another brought it too is that one's from now on."""
        for name in set(choice.brought) - set(choice.twins):
            for other in self._fellow_guests(choice):
                if name in other.twins:
                    other.twins.remove(name)
                    break
        choice.forget_brought()

    def say_what_stays(self, memory_dirs: list[str]) -> None:
        """Of the memories that folders stop using."""
        taken = {os.path.realpath(move.path) for move in self.moves}
        for memory_dir in dict.fromkeys(memory_dirs):
            staying = [path for path in notes.notes_in(memory_dir) if os.path.realpath(path) not in taken]
            if staying:
                self.plan.warnings.append(
                    f"Left in {short_path(memory_dir)}, since nothing shows whose: {counted(len(staying), 'note')}. "
                    "`tray-sentry rescue --note FILE --to HOME` moves one."
                )

    # Settings that overrule each other

    def point_at(self, place: Place, memory_dir: str, way: str) -> None:
        self.settings(place.path).memory_dir = memory_dir
        self.note_down(place, memory_dir, way)

    def note_down(self, place: Place, memory_dir: str, way: str) -> None:
        choice = self.choice(place.path)
        choice.way = way
        choice.memory_dir = memory_dir

    def _memory_set_in(self, folder: str) -> str:
        """By then."""
        if folder in self._pending.settings:
            return self._pending.settings[folder].memory_dir or ""
        return local_settings.memory_set_in(self.layout, folder)

    def obstacle(self, folder: str) -> str:
        """Why its settings cannot do what is planned, if they cannot."""
        return self._memory_obstacle(folder) or self._base_obstacle(folder) or self.settings(folder).obstacle()

    def _memory_obstacle(self, folder: str) -> str:
        settings = self.settings(folder)
        if not settings.memory_dir:
            return ""
        root = self.profile.checker.place(folder).memory_root
        at_the_root = self._memory_set_in(root) if root not in (folder, self.layout.disk.user_dir) else ""
        if at_the_root and at_the_root != settings.memory_dir:
            return (
                f"{short_path(folder)} cannot have another memory than its repository, because the local settings of "
                f"{short_path(root)} set {MEMORY_SETTING} for all in it. Take that out first."
            )
        overruled = [
            path for path in self._homes_in(folder) if self._memory_set_in(path) not in ("", settings.memory_dir)
        ]
        if overruled and settings.changes and folder != self.layout.disk.user_dir:
            return (
                f"{short_path(folder)} is a repository, so its setting would take away the memory of "
                f"{some_of(overruled)}. Use a folder that holds no other home."
            )
        return ""

    def _homes_in(self, repository: str) -> list[str]:
        return [place.path for place in self.places if place.memory_root == repository and place.path != repository]

    def _base_set_in(self, folder: str) -> str:
        """By then."""
        if folder in self._pending.settings:
            return self._pending.settings[folder].base_dir or ""
        return local_settings.base_set_in(self.layout, folder)

    def _base_obstacle(self, folder: str) -> str:
        settings = self.settings(folder)
        user_dir = self.layout.disk.user_dir
        if not settings.changes or folder == user_dir:
            return ""
        overruled = [path for path in self._homes_in(folder) if self._base_set_in(path) not in ("", settings.base_dir)]
        if settings.base_dir and overruled:
            return (
                f"{short_path(folder)} is a repository, so its setting would take away the base of "
                f"{some_of(overruled)}. Use a folder that holds no other home."
            )
        root = self.profile.checker.place(folder).memory_root
        at_the_root = self._base_set_in(root) if root not in (folder, user_dir) else ""
        if not at_the_root:
            return ""
        why = (
            f"{short_path(root)} has {short_path(at_the_root)} as a base for all in it. "
            f"`tray-sentry own-memory {path_word(root)}` ends that."
        )
        if settings.base_dir and settings.base_dir != at_the_root:
            return f"{short_path(folder)} cannot have another base than its repository: {why}"
        if settings.memory_dir and self.id_of(settings.memory_dir) == self.id_of(at_the_root):
            return f"{short_path(folder)} could not save notes there: {why}"
        return ""

    # The plan

    def move_notes(self) -> list[Transfer]:
        lines, transfers = move_notes.plan_transfers(self.planner, self.moves)
        self.plan.show(*lines)
        return transfers

    def finish(self) -> Plan:
        """After `move_notes`."""
        for folder, settings in self._pending.settings.items():
            if obstacle := self.obstacle(folder):
                raise Refused(obstacle, "Then run this again." if "yourself" in obstacle and self.moves else "")
            settings.plan(self.planner)
        for folder, choice in self._pending.choices.items():
            before = memory_choices.stored_text(self._own, folder)
            if choice.as_text() != memory_choices.from_text(before, folder).as_text():
                self.plan.steps.append(ChangeFlag(memory_choices.path_of(self._own, folder), before, choice.as_text()))
        if self.plan.steps and not self.plan.rows:
            self.plan.show("No file needs to change, so this is only noted")
        if self.plan.steps:
            self.plan.warnings.append("This takes effect in sessions that start from now on.")
        return self.plan

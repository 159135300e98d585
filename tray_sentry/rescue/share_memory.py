"""Planning for a folder to use another memory: a project's, or a base beside its own."""

import os

from tray_sentry.core import local_settings, memory_choices, memory_loss, notes
from tray_sentry.core.commands import path_word
from tray_sentry.core.layout import Place
from tray_sentry.core.memory_loss import MemoryLoss
from tray_sentry.core.text import short_path
from tray_sentry.errors import Refused
from tray_sentry.rescue import index_text, own_memory
from tray_sentry.rescue.choosing import Choosing, some_of, whole_memory
from tray_sentry.rescue.move_entries import Transfer
from tray_sentry.rescue.move_notes import NoteMove
from tray_sentry.rescue.plan import Plan
from tray_sentry.rescue.planner import is_same_folder
from tray_sentry.sessions.indexed_profile import IndexedProfile

IF_NOT_SYNCED = "If the machines do not sync that, `tray-sentry share-memory --in FOLDER` on each joins their memories."

# Without an option


def plan(profile: IndexedProfile, folder: str) -> Plan:
    """Cures what the folder is known to lack."""
    loss = profile.checker.verdict(folder).memory_loss
    if loss is None or loss.kind.cure not in _CURES:
        raise Refused(
            f"{short_path(folder)} is not a second clone of a project with notes that it does not load.",
            f"`tray-sentry share-memory {path_word(folder)} --with OTHER` joins any two projects.",
        )
    return _CURES[loss.kind.cure](profile, loss)


def _share(profile: IndexedProfile, loss: MemoryLoss) -> Plan:
    return with_other(profile, [loss.folder], loss.source)


def _merge(profile: IndexedProfile, loss: MemoryLoss) -> Plan:
    choosing = Choosing(profile, f"Add {short_path(loss.folder)}'s own notes to the memory that it uses")
    place = choosing.place(loss.folder)
    assert place.memory_dir is not None
    moves = whole_memory(profile.layout.own_memory(place.path), place.memory_dir)
    choosing.moves += moves
    transfers = choosing.move_notes()
    if choosing.choice(place.path).way in ("", memory_choices.SHARED):
        _note_what_it_brought(choosing, place, moves, transfers)
    return choosing.finish()


def _restore(profile: IndexedProfile, loss: MemoryLoss) -> Plan:
    choosing = Choosing(profile, f"Give {short_path(loss.folder)} back the memory that you chose for it")
    place = choosing.place(loss.folder)
    choice = choosing.choice(place.path)
    settings = choosing.settings(place.path)
    if choice.memory_dir and place.memory_id != choosing.id_of(choice.memory_dir):
        settings.memory_dir = choice.memory_dir
        if choice.way != memory_choices.SEPARATE and not place.memory_is_chosen:  # What it has noted meanwhile.
            choosing.moves += whole_memory(profile.layout.own_memory(place.path), choice.memory_dir)
    settings.base_dir = choice.base_dir or settings.base_dir
    choosing.move_notes()
    return choosing.finish()


_CURES = {
    memory_loss.SHARE: _share,
    memory_loss.SET_APART: _merge,
    memory_loss.MERGE: _merge,
    memory_loss.RESTORE: _restore,
}


# --with


def _memory_of(choosing: Choosing, other: str) -> str:
    """`other` is a project here, or a folder on another machine."""
    layout = choosing.layout
    if layout.flavour.is_absolute(other) and layout.disk.is_folder(other):
        memory_dir = choosing.place(other).memory_dir
        assert memory_dir is not None
        return memory_dir
    if not os.path.isdir(layout.history_dir(other)):
        raise Refused(
            f"{short_path(other)} is not a folder here, and {short_path(layout.projects)} has nothing of it.",
            IF_NOT_SYNCED,
        )
    return layout.own_memory(other)


def with_other(profile: IndexedProfile, folders: list[str], other: str) -> Plan:
    choosing = Choosing(profile, f"Make {some_of(folders)} use the memory of {short_path(other)}")
    target = _memory_of(choosing, other)
    moves_by_place = {}
    for place in _all_but(choosing, folders, other):
        moves_by_place[place] = choosing.own_notes(place, target)
        choosing.moves += moves_by_place[place]
    if choosing.bucket_of(target):  # So that a relink of the other one finds it, even before the first note.
        choosing.planner.make_folder(os.path.realpath(target))
    leaving = [place for place in moves_by_place if place.memory_id != choosing.id_of(target)]
    choosing.say_what_stays([place.memory_dir for place in leaving if place.memory_dir])
    transfers = choosing.move_notes()
    for place, moves in moves_by_place.items():
        if place in leaving:
            for memory_dir in _own_memories(choosing, place):
                let_others_follow(choosing, memory_dir, target, memory_choices.SHARED, transfers)
            choosing.take_back(choosing.choice(place.path))
            choosing.point_at(place, target, memory_choices.SHARED)
            choosing.choice(place.path).note_count = _notes_that_stay(choosing, target)
        elif place.memory_is_set and local_settings.memory_set_in(
            choosing.layout, place.path
        ):  # As after pasting the setting.
            choosing.note_down(place, target, memory_choices.SHARED)
        _note_what_it_brought(choosing, place, moves, transfers)
        drop_a_base_that_is_its_memory(choosing, place, target)
    return choosing.finish()


def _notes_that_stay(choosing: Choosing, memory_dir: str) -> int:
    """Those of a memory in the store may leave with another project that shares it."""
    return 0 if choosing.bucket_of(memory_dir) else notes.count_notes(memory_dir)


def _all_but(choosing: Choosing, folders: list[str], other: str) -> list[Place]:
    """A `*` may stand for the other one too."""
    places = [place for place in map(choosing.place, folders) if not is_same_folder(place.path, other)]
    if not places:
        raise Refused(f"{short_path(other)} is named twice. Give the folder, and after --with another project.")
    return places


def _own_memories(choosing: Choosing, place: Place) -> list[str]:
    """The memory folders that `own_notes` leaves empty."""
    choice = choosing.choice(place.path)
    if choice.way == memory_choices.SEPARATE:
        return [choice.memory_dir]
    own = choosing.layout.own_memory(place.path)
    return [] if os.path.islink(own) or choosing.namesakes(place) else [own]


def _note_what_it_brought(choosing: Choosing, place: Place, moves: list[NoteMove], transfers: list[Transfer]) -> None:
    """So that `own-memory` can give it back."""
    choice = choosing.choice(place.path)
    by_source = {transfer.source_dir: transfer for transfer in transfers}
    for move in moves:
        if choice.brought_to != move.target_dir:
            choice.forget_brought()
            choice.brought_to = move.target_dir
        transfer = by_source[move.source_dir]
        if move.name == notes.INDEX:
            choice.brought_lines += move.only or index_text.digests_of_prose(notes.read_index(move.source_dir))
            continue
        if move.name in _brought_by_others(choosing, place, move.source_dir):
            continue
        name = transfer.new_names[move.name]
        choice.brought[name] = move.new_name or move.name
        if name in transfer.merged:
            choice.twins.append(name)


def _brought_by_others(choosing: Choosing, place: Place, memory_dir: str) -> set[str]:
    """The notes in its own memory that came with those who share that."""
    if not is_same_folder(memory_dir, choosing.layout.own_memory(place.path)):
        return set()
    names: set[str] = set()
    for other in choosing.stored_choices:
        if other.brought_to and is_same_folder(other.brought_to, memory_dir):
            names.update(set(other.brought) - set(other.twins))
    return names


def drop_a_base_that_is_its_memory(choosing: Choosing, place: Place, memory_dir: str) -> None:
    """Its rule would keep Claude from saving any note."""
    if place.base_dir and choosing.id_of(place.base_dir) == choosing.id_of(memory_dir):
        choosing.settings(place.path).base_dir = None
        choosing.choice(place.path).base_dir = ""


def let_others_follow(choosing: Choosing, source: str, target: str, way: str, transfers: list[Transfer]) -> None:
    """Those that use a memory which moves, or have it as their base."""
    source_id = choosing.id_of(source)
    real_target = os.path.realpath(target)
    for follower in choosing.pointing_at(source):
        choosing.point_at(follower, target, way)
        drop_a_base_that_is_its_memory(choosing, follower, target)
    for reader in choosing.places:
        base_dir = local_settings.base_set_in(choosing.layout, reader.path)
        if base_dir and choosing.id_of(base_dir) == source_id:
            is_its_own = reader.memory_id in (source_id, choosing.id_of(target))
            choosing.settings(reader.path).base_dir = None if is_its_own else real_target
            choosing.choice(reader.path).base_dir = "" if is_its_own else real_target
    renames = {}
    merged: set[str] = set()
    for transfer in transfers:
        if choosing.id_of(transfer.source_dir) == source_id:
            renames = transfer.renames
            merged = transfer.merged
    for stored in choosing.stored_choices:
        if stored.brought_to and choosing.id_of(stored.brought_to) == source_id:
            choice = choosing.choice(stored.folder)
            choice.brought_to = real_target
            choice.brought = {renames.get(name, name): earlier for name, earlier in stored.brought.items()}
            twins = {renames.get(name, name) for name in stored.twins}
            choice.twins = sorted(twins | merged.intersection(choice.brought))


# --read-only


def with_base(profile: IndexedProfile, folders: list[str], other: str) -> Plan:
    choosing = Choosing(profile, f"Let {some_of(folders)} read the memory of {short_path(other)}")
    base_dir = os.path.realpath(_memory_of(choosing, other))
    places = _all_but(choosing, folders, other)
    for place in places:
        _refuse_to_lock_others_out(choosing, place, base_dir)
        choosing.settings(place.path).base_dir = base_dir
        choosing.choice(place.path).base_dir = base_dir
        if _lacks_a_memory_of_its_own(choosing, place, base_dir):
            obstacle = own_memory.set_apart(choosing, place, keeps_the_bucket=not choosing.namesakes(place))
        elif obstacle := choosing.obstacle(place.path):
            choosing.leave_out(place.path)
        if obstacle:
            choosing.plan.failures.append(obstacle)
    if len(choosing.plan.failures) == len(places):
        raise Refused("\n".join(choosing.plan.failures))
    choosing.planner.make_folder(base_dir)
    choosing.move_notes()
    return choosing.finish()


def _lacks_a_memory_of_its_own(choosing: Choosing, place: Place, base_dir: str) -> bool:
    if place.memory_id == choosing.id_of(base_dir):
        return True
    return not place.memory_is_chosen and place.memory_root != place.path and not place.in_worktree


def _refuse_to_lock_others_out(choosing: Choosing, place: Place, base_dir: str) -> None:
    base_id = choosing.id_of(base_dir)
    own = choosing.layout.own_memory(place.path)
    if base_id == choosing.id_of(own) and not (choosing.namesakes(place) or os.path.islink(own)):
        raise Refused(f"That is the memory of {short_path(place.path)} itself, so it cannot be its base too.")
    inside = [other for other in choosing.places if other.memory_root == place.path and other.key != place.key]
    if users := [other.path for other in inside if other.memory_id == base_id]:
        raise Refused(
            f"{short_path(place.path)} is a repository, so its rule would also keep {some_of(users)} from saving notes."
        )

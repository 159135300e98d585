"""Planning for a folder to use another memory: a project's, a base beside its own, or one in a synced folder."""

import os

from tray_sentry.core import find_losses, local_settings, memory_choices, memory_loss, notes
from tray_sentry.core.commands import path_word
from tray_sentry.core.layout import Place
from tray_sentry.core.memory_loss import MemoryLoss
from tray_sentry.core.paths import contains
from tray_sentry.core.text import short_path
from tray_sentry.errors import NotAFolder, Refused
from tray_sentry.rescue import index_text, own_memory
from tray_sentry.rescue.choosing import Choosing, some_of, whole_memory
from tray_sentry.rescue.move_entries import Transfer
from tray_sentry.rescue.move_notes import NoteMove
from tray_sentry.rescue.plan import Plan
from tray_sentry.rescue.planner import is_same_folder
from tray_sentry.sessions.indexed_profile import IndexedProfile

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
            "If the machines do not sync that, `tray-sentry share-memory --in FOLDER` on each joins their memories.",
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
    transfers = choosing.move_notes()
    for place, moves in moves_by_place.items():
        if place.memory_id != choosing.id_of(target):
            for memory_dir in _own_memories(choosing, place):
                _let_others_follow(choosing, memory_dir, target, memory_choices.SHARED, transfers)
            choosing.choice(place.path).forget_brought()
            choosing.point_at(place, target, memory_choices.SHARED)
        elif place.memory_is_set and local_settings.memory_set_in(
            choosing.layout, place.path
        ):  # As after pasting the setting.
            choosing.note_down(place, target, memory_choices.SHARED)
        _note_what_it_brought(choosing, place, moves, transfers)
        _drop_a_base_that_is_its_memory(choosing, place, target)
    return choosing.finish()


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


def _drop_a_base_that_is_its_memory(choosing: Choosing, place: Place, memory_dir: str) -> None:
    """Its rule would keep Claude from saving any note."""
    if place.base_dir and choosing.id_of(place.base_dir) == choosing.id_of(memory_dir):
        choosing.settings(place.path).base_dir = None
        choosing.choice(place.path).base_dir = ""


def _let_others_follow(choosing: Choosing, source: str, target: str, way: str, transfers: list[Transfer]) -> None:
    """Those that use a memory which moves, or have it as their base."""
    source_id = choosing.id_of(source)
    real_target = os.path.realpath(target)
    for follower in choosing.pointing_at(source):
        choosing.point_at(follower, target, way)
        _drop_a_base_that_is_its_memory(choosing, follower, target)
    for reader in choosing.places:
        base_dir = local_settings.base_set_in(choosing.layout, reader.path)
        if base_dir and choosing.id_of(base_dir) == source_id:
            is_its_own = reader.memory_id in (source_id, choosing.id_of(target))
            choosing.settings(reader.path).base_dir = None if is_its_own else real_target
            choosing.choice(reader.path).base_dir = "" if is_its_own else real_target
    renames = {}
    for transfer in transfers:
        if choosing.id_of(transfer.source_dir) == source_id:
            renames = transfer.renames
    for stored in choosing.stored_choices:
        if stored.brought_to and choosing.id_of(stored.brought_to) == source_id:
            choice = choosing.choice(stored.folder)
            choice.brought_to = real_target
            choice.brought = {renames.get(name, name): earlier for name, earlier in stored.brought.items()}
            choice.twins = [renames.get(name, name) for name in stored.twins]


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


# --in


def in_folder(profile: IndexedProfile, folder: str, target: str) -> Plan:
    choosing = Choosing(profile, "")
    place = _holder_of_its_memory(choosing, choosing.place(folder))
    choosing.plan.title = f"Keep the memory of {short_path(place.path)} in {short_path(target)}"
    _check_the_folder(choosing, place, target)
    source = _memory_that_moves(choosing, place)
    is_there_already = choosing.id_of(source) == choosing.id_of(target)
    is_copy = not choosing.is_only_here(source) or bool(choosing.namesakes(place))
    choosing.moves += whole_memory(source, target, is_copy)
    choosing.moves += [move for move in _unloaded(choosing, place, target) if move.source_dir != source]
    choosing.planner.make_folder(os.path.realpath(target))
    transfers = choosing.move_notes()

    arriving = {name for transfer in transfers for name in transfer.new_names.values()}
    note_count = len(arriving.union(notes.names_in(target)))
    users = [place]
    if not is_there_already:
        users += [home for home in choosing.places if _has_by_default(choosing, home, source, place)]
        users += choosing.pointing_at(source)
        _let_others_follow(choosing, source, target, memory_choices.IN_FOLDER, transfers)
    if is_copy and not is_there_already and notes.count_notes(source):
        choosing.plan.warnings.append(f"{short_path(source)} keeps its notes, since others may use them.")
    for user in users:
        choosing.point_at(user, target, memory_choices.IN_FOLDER)
        _drop_a_base_that_is_its_memory(choosing, user, target)
        choice = choosing.choice(user.path)
        choice.note_count = note_count
        choice.forget_brought()
    return choosing.finish()


def _holder_of_its_memory(choosing: Choosing, place: Place) -> Place:
    """A subfolder or a worktree has its repository's. One with notes of its own is meant itself."""
    layout = choosing.layout
    if local_settings.memory_set_in(layout, place.path) or layout.count_notes(layout.own_memory(place.path)):
        return place
    root = choosing.profile.checker.place(place.memory_root)
    is_a_project = root.memory_id == place.memory_id and root.path != layout.disk.user_dir
    return root if is_a_project else place


def _memory_that_moves(choosing: Choosing, place: Place) -> str:
    assert place.memory_dir is not None
    if place.memory_is_chosen:
        return place.memory_dir
    return choosing.layout.own_memory(place.path)


def _unloaded(choosing: Choosing, place: Place, target: str) -> list[NoteMove]:
    if choosing.choice(place.path).way == memory_choices.SEPARATE or not find_losses.unloaded_notes(place):
        return []
    return whole_memory(choosing.layout.own_memory(place.path), target)


def _has_by_default(choosing: Choosing, home: Place, memory_dir: str, besides: Place) -> bool:
    """Whether it is the project that the memory belongs to."""
    is_its_own = home.memory_root == home.path and not home.memory_is_chosen
    return is_its_own and home.history_dir != besides.history_dir and home.memory_id == choosing.id_of(memory_dir)


def _check_the_folder(choosing: Choosing, place: Place, target: str) -> None:
    layout = choosing.layout
    key = layout.flavour.key
    real = os.path.realpath(target)
    if os.path.lexists(target) and not os.path.isdir(target):
        raise NotAFolder(target)
    if not os.path.isdir(target) and not any(map(os.path.isdir, _folders_that_show_a_mount(choosing, target))):
        raise NotAFolder(os.path.dirname(target))
    for holder in (place.path, layout.disk.user_dir, layout.root):
        if contains(key(real), key(os.path.realpath(holder))):
            raise Refused(
                f"{short_path(target)} holds {short_path(holder)}, and Claude may write freely in a memory folder. "
                "Name a folder that is only for these notes."
            )
    assert place.memory_dir is not None
    memory = key(os.path.realpath(place.memory_dir))
    if memory != key(real) and (contains(memory, key(real)) or contains(key(real), memory)):
        raise Refused(f"{short_path(target)} and {short_path(place.memory_dir)} lie one in the other.")
    if checkouts := layout.checkouts_around(real, is_present=os.path.isdir(real)):
        repository, _ = checkouts[0]
        choosing.plan.warnings.append(f"That lies in the repository {short_path(repository)}, so git sees the notes.")


def _folders_that_show_a_mount(choosing: Choosing, target: str) -> list[str]:
    """A folder or two may be made. More than that is rather a mistake, or a disk that is not mounted."""
    return choosing.layout.flavour.lineage(target)[1:-1][:2]

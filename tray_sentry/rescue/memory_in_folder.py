"""Planning to keep a memory in a folder that something else syncs."""

import os

from tray_sentry.core import find_losses, local_settings, memory_choices, notes
from tray_sentry.core.layout import Place
from tray_sentry.core.paths import contains
from tray_sentry.core.text import counted, short_path
from tray_sentry.errors import NotAFolder, Refused
from tray_sentry.rescue.choosing import Choosing, some_of, whole_memory
from tray_sentry.rescue.move_notes import NoteMove
from tray_sentry.rescue.plan import Plan
from tray_sentry.rescue.share_memory import drop_a_base_that_is_its_memory, let_others_follow
from tray_sentry.sessions.indexed_profile import IndexedProfile


def plan(profile: IndexedProfile, folder: str, target: str) -> Plan:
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
        _say_what_is_there(choosing, target)
        users += [home for home in choosing.places if _has_by_default(choosing, home, source, place)]
        users += choosing.pointing_at(source)
        let_others_follow(choosing, source, target, memory_choices.IN_FOLDER, transfers)
    if is_copy and not is_there_already and notes.count_notes(source):
        choosing.plan.warnings.append(f"{short_path(source)} keeps its notes, since others may use them.")
    for user in users:
        choosing.point_at(user, target, memory_choices.IN_FOLDER)
        drop_a_base_that_is_its_memory(choosing, user, target)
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
    for holder in (place.path, layout.disk.user_dir, layout.root, *(home.path for home in choosing.places)):
        if contains(key(real), key(os.path.realpath(holder))):
            raise Refused(
                f"{short_path(target)} holds {short_path(holder)}, and Claude may write freely in a memory folder. "
                "Name a folder that is only for these notes."
            )
    for memory_dir in filter(None, (home.memory_dir for home in (place, *choosing.places))):
        memory = key(os.path.realpath(memory_dir))
        if memory != key(real) and (contains(memory, key(real)) or contains(key(real), memory)):
            raise Refused(
                f"{short_path(target)} and the memory in {short_path(memory_dir)} lie one in the other. "
                "Name a folder that is only for these notes."
            )


def _say_what_is_there(choosing: Choosing, target: str) -> None:
    layout = choosing.layout
    real = os.path.realpath(target)
    if count := notes.count_notes(real):
        users = [home.path for home in choosing.places if home.memory_id == choosing.id_of(real)]
        whose = f", and is the memory of {some_of(users)}" if users else ""
        choosing.plan.warnings.append(f"{short_path(target)} already has {counted(count, 'note')}{whose}.")
    names = os.listdir(real) if os.path.isdir(real) else []
    if notes.INDEX not in names and any(not name.startswith(".") and not name.endswith(".md") for name in names):
        choosing.plan.warnings.append(f"{short_path(target)} has other files, which Claude may then change freely.")
    if checkouts := layout.checkouts.around(real, is_present=os.path.isdir(real)):
        repository, _ = checkouts[0]
        choosing.plan.warnings.append(f"That lies in the repository {short_path(repository)}, so git sees the notes.")


def _folders_that_show_a_mount(choosing: Choosing, target: str) -> list[str]:
    """A folder or two may be made. More than that is rather a mistake, or a disk that is not mounted."""
    return choosing.layout.flavour.lineage(target)[1:-1][:2]

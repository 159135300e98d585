"""Planning for folders to have each a memory of its own, with the notes that it had before."""

import os

from tray_sentry.claude.projects import is_link
from tray_sentry.core import identity, local_settings, memory_choices, rule
from tray_sentry.core.commands import path_word
from tray_sentry.core.layout import SLUG_LENGTH, Place, dashed
from tray_sentry.core.text import short_path
from tray_sentry.errors import Refused
from tray_sentry.rescue.choosing import Choosing, some_of
from tray_sentry.rescue.plan import Plan
from tray_sentry.rescue.planner import is_same_folder
from tray_sentry.sessions.indexed_profile import IndexedProfile


def plan(profile: IndexedProfile, folders: list[str]) -> Plan:
    """Of several, one whose settings must be left alone is named among the failures, and the others go ahead."""
    what = "a memory of its own" if len(folders) == 1 else "each a memory of its own"
    choosing = Choosing(profile, f"Give {some_of(folders)} {what}")
    places = {place.path: place for place in map(choosing.place, folders)}
    named = list(places.values())
    for place in named:
        for follower in _followers(choosing, place):
            places.setdefault(follower.path, follower)

    done: list[Place] = []
    for place in sorted(places.values(), key=lambda each: len(each.key)):  # A repository's settings count most.
        keeps_the_bucket = not any(other in done for other in choosing.namesakes(place)) and _is_first(
            choosing, place, places
        )
        if place in named:
            choosing.settings(place.path).base_dir = None
            choosing.choice(place.path).base_dir = ""
        if obstacle := set_apart(choosing, place, keeps_the_bucket):
            choosing.plan.failures.append(obstacle)
        else:
            done.append(place)
    if not done:
        raise Refused("\n".join(choosing.plan.failures))
    _say_what_stays(choosing, done)
    _point_out_a_common_base(choosing, done)
    choosing.move_notes()
    return choosing.finish()


def _followers(choosing: Choosing, place: Place) -> list[Place]:
    """Those that were made to use its own memory. It would not be alone while they do."""
    own = choosing.layout.own_memory(place.path)
    if is_link(own) or place.memory_id != choosing.id_of(own):
        return []
    return [other for other in choosing.pointing_at(own) if other.history_dir != place.history_dir]


def _is_first(choosing: Choosing, place: Place, places: dict[str, Place]) -> bool:
    """Of namesakes, one that is not named keeps their common memory; or else the first that is."""
    return all(other.path in places for other in choosing.namesakes(place))


def set_apart(choosing: Choosing, place: Place, keeps_the_bucket: bool) -> str:
    """Returns what prevents that, if anything does. Then nothing is planned for it."""
    choice = choosing.choice(place.path)
    way = memory_choices.APART
    memory_dir = choosing.layout.own_memory(place.path)
    if choice.way == memory_choices.SEPARATE:
        way = memory_choices.SEPARATE
        memory_dir = choice.memory_dir
    elif is_link(memory_dir) or not keeps_the_bucket:
        way = memory_choices.SEPARATE
        memory_dir = _separate_memory(place)

    moves = choosing.own_notes(place, memory_dir)
    choosing.point_at(place, memory_dir, way)
    if way == memory_choices.APART and _needs_no_setting(place):
        choosing.settings(place.path).memory_dir = None
    if obstacle := choosing.obstacle(place.path):
        choosing.leave_out(place.path)
        return f"{obstacle} Then run this again." if "yourself" in obstacle else obstacle
    choice.note_count = 0
    choosing.take_back(choice)
    choosing.moves += moves
    if choosing.settings(place.path).memory_dir:  # So that a relink finds it, even before the first note.
        choosing.planner.make_folder(os.path.realpath(memory_dir))
    _warn_unless_a_home(choosing, place)
    return ""


def _separate_memory(place: Place) -> str:
    ending = identity.digest("-own-", place.path)
    return place.layout.memory_in(dashed(place.path)[: SLUG_LENGTH - len(ending)] + ending)


def _needs_no_setting(place: Place) -> bool:
    """A repository has its own memory anyway, and a setting there would overrule those of the folders in it."""
    is_a_repository = bool(place.twins) and place.memory_root == place.path
    return is_a_repository and not local_settings.has_lesser_memory_setting(place.layout, place.path)


def _warn_unless_a_home(choosing: Choosing, place: Place) -> None:
    config = choosing.profile.config
    if (
        config.is_guarded
        and not config.auto_homes
        and choosing.profile.checker.placement(place.path).status in rule.MISPLACED
    ):
        command = f"tray-sentry home add {path_word(place.path)}"
        choosing.plan.warnings.append(f"{short_path(place.path)} is not a home. `{command}` makes it one.")


def _say_what_stays(choosing: Choosing, places: list[Place]) -> None:
    left = []
    for place in places:
        if place.memory_dir and not is_same_folder(place.memory_dir, choosing.choice(place.path).memory_dir):
            left.append(place.memory_dir)
    choosing.say_what_stays(left)


def _point_out_a_common_base(choosing: Choosing, places: list[Place]) -> None:
    """A new agent would otherwise go without what those beside it read."""
    parent = choosing.layout.flavour.parent
    paths = {place.path for place in places}
    for place in places:
        beside = [other for other in choosing.places if parent(other.path) == parent(place.path)]
        bases = [other.base_dir for other in beside if other.path not in paths]
        if len(bases) < 2 or len(set(bases)) > 1 or not bases[0] or choosing.was_chosen(place):
            continue
        candidates = [choosing.profile.checker.place(place.memory_root), *choosing.places]
        owners = [owner for owner in candidates if owner.memory_id == choosing.id_of(bases[0])]
        if owners and owners[0].path != place.path:
            owner = owners[0].path
            choosing.plan.warnings.append(
                f"The folders beside it also read the memory of {short_path(owner)}. "
                f"`tray-sentry share-memory {path_word(place.path)} --with {path_word(owner)} --read-only` adds that."
            )

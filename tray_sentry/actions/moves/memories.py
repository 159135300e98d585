"""Keeping memories apart, together, or apart over a common base."""

import os
from collections.abc import Callable

from tray_sentry.actions.moves.preview import Preview
from tray_sentry.audit.checks import shared_memory
from tray_sentry.claude import foreign
from tray_sentry.core import rule
from tray_sentry.core.commands import path_word
from tray_sentry.core.config import keys_for
from tray_sentry.core.listed_homes import ListedHomes
from tray_sentry.core.paths import LINUX, WINDOWS
from tray_sentry.core.text import counted, plain, short_path
from tray_sentry.errors import BadPath, Refused, UnknownName
from tray_sentry.rescue import memory_in_folder, own_memory, share_memory
from tray_sentry.rescue.plan import Plan
from tray_sentry.rescue.settings_steps import EditSettings
from tray_sentry.sessions import siblings
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.names import Names

# What was typed


def folders_meant(catalog: Catalog, names: Names, typed: list[str]) -> list[str]:
    """A `*` is filled in here, since not every shell does that."""
    layout = catalog.main.layout
    folders = []
    for word in typed:
        path = names.new_home(word) if "*" in word else names.folder(word)
        if "*" not in word or layout.disk.is_folder(path):
            folders.append(path)
        elif found := list(filter(layout.disk.is_folder, ListedHomes(layout, [path]).paths())):
            folders += found
        else:
            raise BadPath(f"No folder fits {short_path(path)}.")
    return list(dict.fromkeys(folders))


def project_here(catalog: Catalog, names: Names) -> str:
    """Where no folder is named: the current one, or the project that it is a part of."""
    folder = names.folder(".")
    verdict = catalog.main.checker.placement(folder)
    start = verdict.start
    is_a_part = verdict.status == rule.SUBDIR and not start.layout.count_notes(start.layout.own_memory(start.path))
    if is_a_part and verdict.home and verdict.home.memory_id == start.memory_id:
        return verdict.home.path
    return folder


def other_meant(catalog: Catalog, names: Names, typed: str) -> str:
    """A project here; or another machine's home, by its path there or by that machine's name."""
    flavour = catalog.main.layout.flavour
    for other_system in (WINDOWS, LINUX):
        if other_system.is_absolute(typed) and not flavour.is_absolute(typed):
            return other_system.normal(typed)
    try:
        return names.folder(typed)
    except UnknownName:
        machines = keys_for(typed, list(foreign.homes_by_machine(catalog.main.config)))
        if not machines:
            raise
    return _only_home_of(catalog, machines[0])


def _only_home_of(catalog: Catalog, machine: str) -> str:
    profile = catalog.main
    found = []
    for bucket in profile.scanner.buckets:
        recorded = next(iter(profile.index.recorded_folders(profile.root, bucket)), "")
        folder = foreign.folder_elsewhere(bucket, recorded, profile.layout, profile.config)
        if folder and foreign.machine_of(folder, profile.layout, profile.config) == machine:
            found.append(folder)
    store = short_path(profile.layout.projects)
    if not found:
        raise Refused(f"{store} has no home of {plain(machine)}.", share_memory.IF_NOT_SYNCED)
    if len(found) > 1:
        raise Refused(f"{store} has {counted(len(found), 'home')} of {plain(machine)}. Give the home's path there.")
    return found[0]


def _profile_of(catalog: Catalog, folders: list[str]) -> str:
    """The first that has notes of one of these. A folder's settings hold in every profile."""
    for folder in folders:
        for profile in catalog.answering:
            layout = profile.layout
            if os.path.isabs(folder) and layout.count_notes(layout.own_memory(layout.start_dir(folder))):
                return profile.root
    return ""


# Previews


def _preview(catalog: Catalog, root: str, make_plan: Callable[[IndexedProfile], Plan]) -> Preview:
    def with_warnings(fresh: Catalog) -> Plan:
        plan = make_plan(fresh.profile(root))
        for profile in fresh.answering:
            if profile.root != plan.profile:
                plan.warnings += _unloaded_in(profile, plan)
        return plan

    return Preview(catalog, with_warnings)


def _unloaded_in(profile: IndexedProfile, plan: Plan) -> list[str]:
    """A plan moves the notes of one profile, but a folder's settings hold in all."""
    layout = profile.layout
    warnings = []
    for step in plan.steps:
        if not isinstance(step, EditSettings) or not step.memory_dir:
            continue
        folder = os.path.dirname(os.path.dirname(step.path))
        own = layout.own_memory(folder)
        if own != step.memory_dir and (count := layout.count_notes(own)):
            warnings.append(
                f"{short_path(folder)} gets this memory in every profile. Not loaded from then on: "
                f"{counted(count, 'note')} in {short_path(profile.root)}. "
                f"Afterwards, `tray-sentry share-memory {path_word(folder)}` can add those notes."
            )
    return warnings


def preview_own(catalog: Catalog, folders: list[str], profile: str = "") -> Preview:
    root = profile or _profile_of(catalog, folders)
    preview = _preview(catalog, root, lambda chosen: own_memory.plan(chosen, folders))
    if others := _siblings_left_out(catalog, root, folders):
        command = shared_memory.command_to_part(catalog.main.layout, others)
        preview.warnings.append(f"The same is wrong in {counted(len(others), 'other folder')}. `{command}` mends that.")
    return preview


def _siblings_left_out(catalog: Catalog, root: str, folders: list[str]) -> list[str]:
    profile = catalog.profile(root)
    loss = profile.checker.verdict(folders[0]).memory_loss
    if loss is None:
        return []
    named = set(map(profile.layout.start_dir, folders))
    return [each.folder for each in siblings.losses_like(profile, loss) if each.folder not in {*named, loss.folder}]


def preview_with(
    catalog: Catalog, folders: list[str], other: str, is_read_only: bool = False, profile: str = ""
) -> Preview:
    root = profile or _profile_of(catalog, [other, *folders])
    make_plan = share_memory.with_base if is_read_only else share_memory.with_other
    return _preview(catalog, root, lambda chosen: make_plan(chosen, folders, other))


def preview_in(catalog: Catalog, folder: str, target: str, profile: str = "") -> Preview:
    root = profile or _profile_of(catalog, [folder])
    return _preview(catalog, root, lambda chosen: memory_in_folder.plan(chosen, folder, target))


def preview_cure(catalog: Catalog, folder: str, profile: str = "") -> Preview:
    """Without `profile`, in the first one where the folder lacks notes."""
    lacking = (each.root for each in catalog.profiles if each.checker.verdict(folder).memory_loss)
    root = profile or next(lacking, "")
    return _preview(catalog, root, lambda chosen: share_memory.plan(chosen, folder))

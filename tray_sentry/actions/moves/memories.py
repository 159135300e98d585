"""Keeping memories apart, together, or apart over a common base."""

import os

from tray_sentry.actions.moves.preview import Preview
from tray_sentry.audit.checks import shared_memory
from tray_sentry.claude import foreign
from tray_sentry.core.config import keys_for
from tray_sentry.core.listed_homes import ListedHomes
from tray_sentry.core.paths import LINUX, WINDOWS
from tray_sentry.core.text import counted, plain, short_path
from tray_sentry.errors import BadPath, Refused, UnknownName
from tray_sentry.rescue import own_memory, share_memory
from tray_sentry.sessions import siblings
from tray_sentry.sessions.catalog import Catalog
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
    if len(found) != 1:
        store = short_path(profile.layout.projects)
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


def preview_own(catalog: Catalog, folders: list[str], profile: str = "") -> Preview:
    root = profile or _profile_of(catalog, folders)
    preview = Preview(catalog, lambda fresh: own_memory.plan(fresh.profile(root), folders))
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
    return Preview(catalog, lambda fresh: make_plan(fresh.profile(root), folders, other))


def preview_in(catalog: Catalog, folder: str, target: str, profile: str = "") -> Preview:
    root = profile or _profile_of(catalog, [folder])
    return Preview(catalog, lambda fresh: share_memory.in_folder(fresh.profile(root), folder, target))


def preview_cure(catalog: Catalog, folder: str, profile: str = "") -> Preview:
    """Without `profile`, in the first one where the folder lacks notes."""
    lacking = (each.root for each in catalog.profiles if each.checker.verdict(folder).memory_loss)
    root = profile or next(lacking, "")
    return Preview(catalog, lambda fresh: share_memory.plan(fresh.profile(root), folder))

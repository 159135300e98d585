"""Changing homes, allowed folders and machines, and what makes an entry valid."""

import contextlib
import difflib
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from tray_sentry.actions.result import Result, joined
from tray_sentry.claude.profile import Profile, remember
from tray_sentry.core import config
from tray_sentry.core.commands import word
from tray_sentry.core.config import DIRS, PREFIXES
from tray_sentry.core.disk import GONE
from tray_sentry.core.known_folders import is_scratch_group, is_temporary_source
from tray_sentry.core.paths import LINUX, WINDOWS, covers, covers_everything
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import NotAFolder, Refused
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state.config_draft import Draft
from tray_sentry.state.config_file import ConfigFile


class Field(StrEnum):
    """The kinds of entry that a person types."""

    HOME = "home"
    OTHER_MACHINES_HOME = "other machine's home"
    ALLOWED = DIRS
    ALLOWED_WITH_SUBFOLDERS = PREFIXES
    PROFILE = "profile"
    MACHINE_NAME = "machine name"


def validate(field: Field, value: Any, draft: Draft) -> None:
    """Refuses a folder that would be saved and then ignored, or that would break a machine's entry."""
    disk = draft.disk
    if field == Field.OTHER_MACHINES_HOME:
        text = value.strip(" \"'") if isinstance(value, str) else ""
        if not (text.startswith(("~", "$", "%")) or LINUX.is_absolute(text) or WINDOWS.is_absolute(text)):
            raise Refused("Write the other machine's folder in full, as that machine does, or from ~.")
        return
    try:
        folder = config.expand(value, disk)
    except config.PathProblem as problem:
        if isinstance(problem, config.OtherSystem) and field in (Field.ALLOWED, Field.ALLOWED_WITH_SUBFOLDERS):
            return  # These lists are shared by all machines.
        cause = str(problem)
        raise Refused(f"{cause[:1].upper()}{cause[1:]}.") from None
    spellings = (folder, disk.real(folder))
    if field == Field.ALLOWED_WITH_SUBFOLDERS and any(covers_everything(disk.flavour.key(p)) for p in spellings):
        raise Refused(f"{short_path(folder)} with its subfolders would allow every folder.")
    if field == Field.ALLOWED and "*" in folder and not disk.exists(folder):
        raise Refused("A * works only for a folder that is allowed with its subfolders.")
    is_pattern = field == Field.HOME and "*" in folder
    if field in (Field.HOME, Field.PROFILE) and not is_pattern and disk.presence(folder) == GONE:
        raise NotAFolder(folder)


def validate_name(name: str, others: list[str]) -> None:
    if not name.strip():
        raise Refused("A machine needs a name.")
    if config.keys_for(name, others):
        raise Refused(f"A machine is already called {plain(name)}.")


def too_broad(prefix: str, draft: Draft) -> str:
    """Why allowing a folder with its subfolders deserves a second thought, if it does."""
    key = draft.disk.flavour.key
    with contextlib.suppress(config.PathProblem):
        prefix = config.expand(prefix, draft.disk)
    if covers(key(prefix), key(draft.disk.user_dir)):
        return f"{short_path(prefix)} holds your user folder, so nearly every wrong start would be allowed."
    for _, home in draft.expanded_homes():
        if covers(key(prefix), key(home)):
            return f"{short_path(prefix)} holds the home {short_path(home)}, so starts near it would be allowed."
    return ""


def edit(catalog: Catalog, profile: Profile, change: Callable[[Draft], str]) -> Result:
    """Makes a change to a profile's config. `change` validates, edits the draft, and returns the message."""
    messages: list[str] = []
    remark = ConfigFile(profile.layout).edit(lambda draft: messages.append(change(draft)))
    for each in catalog.profiles:
        each.reload()
    remember(catalog.profiles)
    return Result(messages[0], [remark] if remark else [])


def _meant(folder: str, written: list[Any], absolute: Callable[[str], str]) -> str:
    """An entry can be named exactly as the file has it, even if that is no path here."""
    return folder if folder in written else absolute(folder)


def _machine_and_folder(
    draft: Draft, machine: str | None, folder: str, absolute: Callable[[str], str]
) -> tuple[str, str]:
    if machine is not None:
        validate_name(machine, [])
    key = draft.key_of(machine)
    if key != draft.this_machine:
        return key, folder
    return key, _meant(folder, draft.homes(key), absolute)


def add_home(
    catalog: Catalog,
    folder: str,
    profile: str = "",
    machine: str | None = None,
    canonical: bool = False,
    absolute: Callable[[str], str] = str,
    replaces: bool = False,
    confirm: Callable[[str], object] = str,
) -> Result:
    """`absolute` completes a folder of this machine. Another machine's is kept as typed.

    `confirm` gets each of the `cautions` before anything changes, and raises to cancel.
    """

    def change(draft: Draft) -> str:
        key, path = _machine_and_folder(draft, machine, folder, absolute)
        if path not in draft.homes(key):
            validate(Field.HOME if key == draft.this_machine else Field.OTHER_MACHINES_HOME, path, draft)
        if replaces:
            draft.set_homes(key, [path])
            return f"{short_path(path)} is now the only listed home on {plain(key)}."
        draft.add_home(key, path, canonical)
        return f"{short_path(path)} is now a home on {plain(key)}."

    if machine is not None:
        file = ConfigFile(catalog.profile(profile).layout)
        edited = file.draft()
        change(edited)
        for caution in cautions(file.draft(), edited):
            confirm(caution)
    return edit(catalog, catalog.profile(profile), change)


def cautions(before: Draft, after: Draft) -> list[str]:
    """What a person should know before an edit of other machines' entries is saved."""
    found = []
    for machine in after.machines():
        if machine == after.this_machine:
            continue
        if machine not in before.machines():
            found.append(_about_a_new_machine(machine, before.machines()))
        elif added := homes_that_make_a_list(machine, before, after):
            earlier = plain(str(before.homes(machine)[0]))
            command = f"tray-sentry home add --machine {word(machine)} --replace {word(added[0])}"
            found.append(f"{about_a_list(machine)} To replace {earlier} instead, run `{command}`.")
    return found


def homes_that_make_a_list(machine: str, before: Draft, after: Draft) -> list[str]:
    """Those that are added to a machine which had just one."""
    earlier = before.homes(machine)
    later = after.homes(machine)
    if len(earlier) != 1 or len(later) < 2:
        return []
    return [str(home) for home in later if home not in earlier]


def about_a_list(machine: str) -> str:
    return (
        f"The entry of {plain(machine)} becomes a list. If it still has the one-file hook, that cannot read a list, "
        "and falls silent."
    )


def _about_a_new_machine(machine: str, known: list[str]) -> str:
    text = f"No machine is called {plain(machine)} yet, so this adds one. That must be its host name."
    by_folded_name = {name.casefold(): name for name in known}
    if similar := difflib.get_close_matches(machine.casefold(), by_folded_name, n=1):
        return f"{text} Did you mean {plain(by_folded_name[similar[0]])}?"
    return text


def set_auto_homes(catalog: Catalog, on: bool) -> Result:
    def change(draft: Draft) -> str:
        draft.set_auto_homes(draft.this_machine, on)
        return ""

    result = edit(catalog, catalog.main, change)
    if not catalog.main.config.is_guarded:
        result.warnings.append("No home is listed for this machine, so nothing is checked until you add one.")
    return result


def remove_home(catalog: Catalog, folder: str, machine: str | None, resolve: Callable[[str], str]) -> Result:
    def change(draft: Draft) -> str:
        key, path = _machine_and_folder(draft, machine, folder, resolve)
        draft.remove_home(key, path)
        return f"{short_path(path)} is no longer a home on {plain(key)}."

    return edit(catalog, catalog.main, change)


def allow(
    catalog: Catalog, folder: str, profile: str = "", subfolders: bool = False, confirm: Callable[[str], object] = str
) -> Result:
    """`confirm` gets the warning about a broad prefix, and raises to cancel."""
    subfolders = subfolders or is_scratch_group(folder) or is_temporary_source(folder)  # Sessions start beneath it.
    current = ConfigFile(catalog.profile(profile).layout).draft()
    validate(Field.ALLOWED_WITH_SUBFOLDERS if subfolders else Field.ALLOWED, folder, current)
    if subfolders and (warning := too_broad(folder, current)):
        confirm(warning)

    def change(draft: Draft) -> str:
        draft.allow(folder, subfolders)
        return f"Allowed {short_path(folder)}{' and its subfolders' if subfolders else ''}."

    return edit(catalog, catalog.profile(profile), change)


def disallow(catalog: Catalog, folder: str, absolute: Callable[[str], str]) -> Result:
    def change(draft: Draft) -> str:
        path = _meant(folder, draft.allowed(DIRS) + draft.allowed(PREFIXES), absolute)
        draft.disallow(path)
        return f"{short_path(path)} is no longer allowed."

    return edit(catalog, catalog.main, change)


@dataclass
class Machine:
    name: str
    homes: list[Any]
    """As they are written in the config."""
    is_this: bool = False
    has_auto_homes: bool = False


def machines(draft: Draft) -> list[Machine]:
    return [
        Machine(name, draft.homes(name), name == draft.this_machine, draft.has_auto_homes(name))
        for name in draft.machines()
    ]


def list_machines(catalog: Catalog, name: str = "") -> list[Machine]:
    draft = ConfigFile(catalog.main.layout).draft()
    return [machine for machine in machines(draft) if not name or machine.name == draft.key_of(name)]


def rename_machine(catalog: Catalog, old: str | None = None, new: str | None = None) -> Result:
    """With no names, this machine's entry takes the machine's present name, in every profile that lacks it."""
    name = catalog.main.config.machine if new is None else new

    def change(draft: Draft) -> str:
        validate_name(name, [other for other in draft.machines() if other != draft.key_of(old)])
        draft.rename(draft.key_of(old), name)
        return f"It is now called {plain(name)}."

    renamed = [] if old else [profile for profile in catalog.profiles if profile.config.renamed]
    return joined([edit(catalog, profile, change) for profile in renamed or [catalog.main]])


def remove_machine(catalog: Catalog, name: str) -> Result:
    def change(draft: Draft) -> str:
        if not name or draft.key_of(name) not in draft.machines():
            raise Refused(f"No machine is called {plain(name)}.")
        draft.remove_machine(draft.key_of(name))
        return f"Removed {plain(name)}."

    return edit(catalog, catalog.main, change)

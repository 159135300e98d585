"""The config's content while it is being edited, with other machines' entries and unknown keys kept."""

import copy
from typing import Any

from tray_sentry import system
from tray_sentry.core import config
from tray_sentry.core.config import AUTO_HOMES, DIRS, NODES, PREFIXES
from tray_sentry.core.disk import Disk
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import Refused
from tray_sentry.state import prefs


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    if isinstance(value, list):
        return list(value)
    return [value]


def _restored(entries: list[Any], earlier: list[Any], later: list[Any]) -> list[Any]:
    """`entries` without the change from `earlier` to `later`, unless all that it added has gone since."""
    added = [entry for entry in later if entry not in earlier]
    if added and not any(entry in entries for entry in added):
        return entries
    result = [entry for entry in entries if entry not in added]
    for position, entry in enumerate(earlier):
        if entry not in later and entry not in result:
            result.insert(position, entry)
    return result


class Draft:
    """Paths stay as their author wrote them."""

    def __init__(self, data: dict[str, Any], disk: Disk) -> None:
        self.data = copy.deepcopy(data)
        self.disk = disk
        self.this_machine = self._name_of_this_machine()

    def _name_of_this_machine(self) -> str:
        host_name = config.machine_name(self.disk)
        machines = self.machines()
        known = config.keys_for(host_name, machines) or config.keys_for(prefs.load().machine, machines)
        if known:
            return known[0]
        return system.current().stable_name() or host_name

    def _nodes(self) -> Any:
        return self.data.get(NODES) or {}

    def _is_automatic_everywhere(self) -> bool:
        return self.data.get(AUTO_HOMES) is True

    def _named_as_automatic(self) -> list[str]:
        return [name for name in _as_list(self.data.get(AUTO_HOMES)) if isinstance(name, str)]

    def machines(self) -> list[str]:
        nodes = self._nodes()
        listed = list(nodes) if isinstance(nodes, dict) else []
        only_automatic = [name for name in self._named_as_automatic() if not config.keys_for(name, listed)]
        return listed + only_automatic

    def has_auto_homes(self, machine: str) -> bool:
        return self._is_automatic_everywhere() or bool(config.keys_for(machine, self._named_as_automatic()))

    def set_auto_homes(self, machine: str, on: bool) -> None:
        """Always as a list, so that one machine's choice never changes another's."""
        if on == self.has_auto_homes(machine):
            return
        names = self.machines() if self._is_automatic_everywhere() else self._named_as_automatic()
        if on:
            names.append(machine)
        else:
            own_names = config.keys_for(machine, names)
            names = [name for name in names if name not in own_names]
        if names:
            self.data[AUTO_HOMES] = names
        else:
            del self.data[AUTO_HOMES]

    def remove_machine(self, machine: str) -> None:
        self.set_homes(machine, [])
        if not self._is_automatic_everywhere():
            self.set_auto_homes(machine, False)

    def key_of(self, machine: str | None) -> str:
        """The key that a machine has, or would get. None is this machine."""
        if not machine:
            return self.this_machine
        known = config.keys_for(machine, self.machines())
        return known[0] if known else machine

    def homes(self, machine: str) -> list[Any]:
        return _as_list(self._nodes().get(machine))

    def set_homes(self, machine: str, homes: list[Any]) -> None:
        nodes = self._nodes()
        if not homes:
            nodes.pop(machine, None)
        elif len(homes) == 1:
            nodes[machine] = homes[0]  # The older hook reads only a string.
        else:
            nodes[machine] = homes
        self.data[NODES] = nodes

    def allowed(self, key: str) -> list[Any]:
        return _as_list(self.data.get(key))

    def is_same(self, one: Any, other: Any) -> bool:
        try:
            first = self.disk.flavour.key(config.expand(one, self.disk))
            second = self.disk.flavour.key(config.expand(other, self.disk))
        except config.PathProblem:
            return bool(one == other)
        return first == second

    def add_home(self, machine: str, folder: str, canonical: bool = False) -> None:
        homes = self.homes(machine)
        same = [home for home in homes if self.is_same(home, folder)]
        if canonical:
            first = same[0] if same else folder
            others = [home for home in homes if home not in same]
            self.set_homes(machine, [first, *others])
        elif not same:
            self.set_homes(machine, [*homes, folder])

    def remove_home(self, machine: str, folder: str) -> None:
        kept = [home for home in self.homes(machine) if not self.is_same(home, folder)]
        if kept == self.homes(machine):
            raise Refused(f"{short_path(folder)} is not a home of {plain(machine)}.")
        self.set_homes(machine, kept)

    def rename(self, machine: str, name: str) -> None:
        if machine not in self.machines():
            raise Refused(f"No machine is called {plain(machine)}.")
        if self.has_auto_homes(machine) and not self._is_automatic_everywhere():
            self.set_auto_homes(machine, False)
            self.set_auto_homes(name, True)
        renamed = {}
        for key, homes in self._nodes().items():
            new_key = name if key == machine else key
            renamed[new_key] = homes
        self.data[NODES] = renamed
        if self.this_machine == machine:
            self.this_machine = name

    def _is_allowed_in(self, key: str, folder: str) -> bool:
        return any(self.is_same(entry, folder) for entry in self.allowed(key))

    def allow(self, folder: str, subfolders: bool = False) -> None:
        key = PREFIXES if subfolders else DIRS
        if not self._is_allowed_in(key, folder):
            self.data[key] = [*self.allowed(key), folder]

    def disallow(self, folder: str) -> None:
        keys = [key for key in (DIRS, PREFIXES) if self._is_allowed_in(key, folder)]
        if not keys:
            raise Refused(f"{short_path(folder)} is not among the allowed folders.")
        for key in keys:
            self.data[key] = [entry for entry in self.allowed(key) if not self.is_same(entry, folder)]

    def expanded_homes(self) -> list[tuple[Any, str]]:
        """This machine's usable homes, each as written and as meant."""
        found = []
        for home in self.homes(self.this_machine):
            try:
                found.append((home, config.expand(home, self.disk)))
            except config.PathProblem:
                continue
        return found

    def _update_own_homes(self, homes: list[Any]) -> None:
        """Homes that are the same keep the form in which they were written."""
        if homes != self.homes(self.this_machine):
            self.set_homes(self.this_machine, homes)

    def _update_allowed(self, key: str, entries: list[Any]) -> None:
        if entries != self.allowed(key):
            self.data[key] = entries

    def repoint(self, old: str, new: str, keeps_old: bool = False) -> None:
        """Follows a folder that moved, in this machine's homes and in the allowed folders."""
        self._update_own_homes(self._followed(self.homes(self.this_machine), old, new, keeps_old))
        is_shared = len(self.machines()) > 1
        for key in (DIRS, PREFIXES):
            self._update_allowed(key, self._followed(self.allowed(key), old, new, keeps_old, is_shared))

    def _followed(self, entries: list[Any], old: str, new: str, keeps_old: bool, is_shared: bool = False) -> list[Any]:
        followed = []
        for entry in entries:
            try:
                moved = self.disk.flavour.moved(config.expand(entry, self.disk), old, new)
            except config.PathProblem:
                moved = ""
            if not moved:
                followed.append(entry)
                continue
            # On another machine, an allowed folder beneath `~` has not moved.
            if keeps_old or (is_shared and not self.disk.flavour.is_absolute(entry)):
                followed.append(entry)
            if moved not in entries and moved not in followed:
                followed.append(moved)
        return followed

    def take_back(self, before: "Draft", after: "Draft") -> None:
        """Reverses what a `repoint` changed from `before` to `after`, and nothing that was done since."""
        machine = self.this_machine
        self._update_own_homes(_restored(self.homes(machine), before.homes(machine), after.homes(machine)))
        for key in (DIRS, PREFIXES):
            self._update_allowed(key, _restored(self.allowed(key), before.allowed(key), after.allowed(key)))

    def merge(self, base: "Draft", edited: "Draft") -> None:
        """Takes over what changed from `base` to `edited`, keeping what was synced in since `base`."""
        for machine in dict.fromkeys(base.machines() + edited.machines()):
            self._merge_homes(machine, base.homes(machine), edited.homes(machine))
            if base.has_auto_homes(machine) != edited.has_auto_homes(machine):
                self.set_auto_homes(machine, edited.has_auto_homes(machine))
        for key in (DIRS, PREFIXES):
            self._merge_allowed(key, base.allowed(key), edited.allowed(key))
        self.this_machine = edited.this_machine

    def _merge_homes(self, machine: str, before: list[Any], edited: list[Any]) -> None:
        if edited == before:
            return
        if self.homes(machine) not in (before, edited):
            raise Refused(f"The homes of {plain(machine)} were changed elsewhere too, so nothing was saved.")
        self.set_homes(machine, edited)

    def _merge_allowed(self, key: str, before: list[Any], edited: list[Any]) -> None:
        if edited == before:
            return
        kept = [entry for entry in self.allowed(key) if entry in edited or entry not in before]
        added = [entry for entry in edited if entry not in before and entry not in kept]
        self.data[key] = kept + added

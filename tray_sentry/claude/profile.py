"""A Claude Code profile: its store, and the config that applies to it."""

import contextlib
import errno
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from tray_sentry import state, system
from tray_sentry.claude import conflict_copies
from tray_sentry.core import config
from tray_sentry.core.config import Config, ConfigError
from tray_sentry.core.layout import Layout, dashed
from tray_sentry.core.paths import LINUX, contains, is_beneath
from tray_sentry.core.prefs import Prefs
from tray_sentry.errors import Asleep
from tray_sentry.state import prefs
from tray_sentry.storage import files
from tray_sentry.storage.timeout_disk import TimeoutDisk

T = TypeVar("T")
_WSL = re.compile(r"([\\/]{2}wsl(?:\$|\.localhost)[\\/][^\\/]+)([\\/].*)", re.IGNORECASE)


class _GuestDisk(TimeoutDisk):
    def touch(self, look: Callable[[str], T], path: str) -> T:
        if not system.current().is_guest_running(self.mount):
            raise Asleep
        return super().touch(look, path)

    def read_name(self) -> None:
        host_name = self.read("/etc/hostname", 1024).decode("utf-8", "replace")
        name = host_name.strip().partition(".")[0]
        self.env = {"COMPUTERNAME": name or os.environ.get("COMPUTERNAME", "")}


def layout_for(root: str = "") -> Layout:
    """The default profile's layout, or that of the one at `root`."""
    if wsl := _WSL.fullmatch(root):
        return guest_layout(wsl[1], wsl[2].replace("\\", "/"))
    return Layout(TimeoutDisk(), root)


def guest_layout(mount: str, root: str) -> Layout:
    """A Linux system's profile, seen through `mount`. WSL takes its host name from Windows by default."""
    disk = _GuestDisk(LINUX, _guest_user_dir(root), {}, mount)
    disk.read_name()
    return Layout(disk, disk.native(LINUX.normal(root)))


def _guest_user_dir(root: str) -> str:
    """Such as /home/ann, or /root."""
    parts = LINUX.split(root)
    depth = 3 if root.startswith("/home/") else 2
    return LINUX.unsplit(parts[:depth])


class _Source(NamedTuple):
    """All that a config is made from."""

    path: str
    data: bytes | None
    read_error: str
    machine: str
    earlier_name: str


class Profile:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.root = layout.root
        self.config = Config("", "")
        self.error: ConfigError | None = None
        """Why the config cannot be used. `config` is then the last good one, if there is one."""
        self.is_answering = False
        self._seen: _Source | None = None
        self._data: bytes | None = None
        with contextlib.suppress(TimeoutError):  # Each later use says so.
            self.reload()

    def require_an_answer(self) -> None:
        """Raises if the profile lies on a mount that hangs. Ask it before reading the store, which has no deadline."""
        self.is_answering = False
        mount = self.layout.disk.mount
        if mount and not system.current().is_guest_running(mount):
            raise Asleep
        for folder in (self.root, self.layout.projects):
            if self.layout.disk.hangs(folder):
                raise TimeoutError(errno.ETIMEDOUT, "it does not answer", folder)
        self.is_answering = True

    def reload(self, preferences: Prefs | None = None) -> bool:
        """Reads the config if it changed, and says whether it did."""
        disk = self.layout.disk
        self.require_an_answer()
        if isinstance(disk, _GuestDisk) and self._seen is None:  # It may have been asleep until now.
            disk.read_name()
        earlier_name = ""
        if not disk.mount:
            earlier_name = (preferences or prefs.load()).machine
        path = config.locate(self.root, disk)
        data = None
        read_error = None
        try:
            data = config.read(path)
        except ConfigError as error:
            read_error = error
        source = _Source(path, data, str(read_error or ""), config.machine_name(disk), earlier_name)
        if source == self._seen:
            return False
        self._seen = source
        if read_error:
            self._fall_back(source, read_error)
        else:
            self._interpret(source)
        return True

    def _interpret(self, source: _Source) -> None:
        try:
            self.config = config.interpret(source.path, source.data, self.layout.disk, source.earlier_name)
        except ConfigError as error:
            self._fall_back(source, error)
            return
        self.error = None
        self._data = source.data

    def _fall_back(self, source: _Source, error: ConfigError) -> None:
        self.error = error
        if not self.config.path:
            self.config = self._last_good(source.path, source.earlier_name)

    def _copy(self) -> Path:
        return Path(state.own_files().last_good_config(self.root))

    def _last_good(self, path: str, earlier_name: str) -> Config:
        try:
            return config.interpret(path, files.read_if_there(self._copy()), self.layout.disk, earlier_name)
        except (OSError, ConfigError):
            return Config(path, config.machine_name(self.layout.disk))

    def keep_last_good(self) -> None:
        if self._seen and not self.error and not self.has_lost_its_homes():
            files.swap(self._copy(), files.read_if_there(self._copy()), self._data)

    def has_lost_its_homes(self) -> bool:
        """Whether the config has stopped guarding this machine, other than by an edit that we made here."""
        if self._seen is None or self.error or self.config.is_guarded:
            return False
        return self._last_good(self._seen.path, self._seen.earlier_name).is_guarded

    def conflict_copies(self) -> list[str]:
        if self._seen is None:
            return []
        return conflict_copies.with_more_homes(self.config, self.layout.disk, self._seen.earlier_name)

    def avoid_private_areas(self) -> None:
        """Keeps out of folders that macOS would ask about, except those that hold a home."""
        disk = self.layout.disk
        key = self.layout.flavour.key
        assert isinstance(disk, TimeoutDisk)
        areas = system.current().private_areas(disk.user_dir)
        if areas and self.config.auto_homes:
            areas = self._without_sessions(areas)
        disk.avoided = ()
        homes = [key(spelling) for home in self.config.homes for spelling in (home, disk.real(home))]
        disk.avoided = tuple(area for area in map(key, areas) if not any(contains(area, home) for home in homes))

    def _without_sessions(self, areas: list[str]) -> list[str]:
        """The names of the buckets tell where Claude Code was started, without a look at any of those folders."""
        fold = self.layout.flavour.fold
        buckets = [fold(name) for name in self.layout.disk.names(self.layout.projects)]
        return [area for area in areas if not any(name.startswith(fold(dashed(area)) + "-") for name in buckets)]

    def look_where_sessions_start(self, folders: Iterable[str]) -> bool:
        """Any of them may be an automatic home. Says whether one lies in an area that was avoided until now."""
        disk = self.layout.disk
        if not (self.config.auto_homes and isinstance(disk, TimeoutDisk) and disk.avoided):
            return False
        starts = [self.layout.flavour.key(folder) for folder in folders]
        earlier = disk.avoided
        disk.avoided = tuple(area for area in earlier if not any(is_beneath(area, start) for start in starts))
        return disk.avoided != earlier

    def was_renamed(self) -> bool:
        return self.config.renamed and self.config.entry != system.current().stable_name()


def remember(profiles: Sequence[Profile]) -> None:
    """Keeps what lets the checks go on after a config breaks or the machine is renamed."""
    listed = [profile.config for profile in profiles if profile.config.entry and not profile.layout.disk.mount]
    with contextlib.suppress(OSError):
        for profile in profiles:
            profile.keep_last_good()
        # The machine has one earlier name, however its profiles spell it. It stays while any of them needs it.
        if not listed or any(each.renamed for each in listed):
            return
        if prefs.load().machine != listed[0].entry:
            prefs.update(machine=listed[0].entry)


def all_layouts() -> list[Layout]:
    """The default profile's, then those of the further ones in the preferences."""
    by_root = {}
    for root in ("", *prefs.load().profiles):
        layout = layout_for(root)
        by_root[layout.root] = layout
    return list(by_root.values())

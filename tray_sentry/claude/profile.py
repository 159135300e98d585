"""A Claude Code profile: its store, and the config that applies to it."""

import contextlib
import errno
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from tray_sentry import state, system
from tray_sentry.core import config
from tray_sentry.core.config import Config, ConfigError
from tray_sentry.core.layout import Layout
from tray_sentry.core.paths import LINUX, contains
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
        name = self.read("/etc/hostname", 1024).decode("utf-8", "replace").strip().partition(".")[0]
        self.env = {"COMPUTERNAME": name or os.environ.get("COMPUTERNAME", "")}


def layout_for(root: str = "") -> Layout:
    """The default profile's layout, or that of the one at `root`."""
    if wsl := _WSL.fullmatch(root):
        return guest_layout(wsl[1], wsl[2].replace("\\", "/"))
    return Layout(TimeoutDisk(), root)


def guest_layout(mount: str, root: str) -> Layout:
    """A Linux system's profile, seen through `mount`. WSL takes its host name from Windows by default."""
    parts = LINUX.split(root)
    disk = _GuestDisk(LINUX, LINUX.unsplit(parts[:3] if parts[1:2] == ["home"] else parts[:2]), {}, mount)
    disk.read_name()
    return Layout(disk, disk.native(LINUX.normal(root)))


class Profile:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.root = layout.root
        self.config = Config("", "")
        self.error: ConfigError | None = None
        """Why the config cannot be used. `config` is then the last good one, if there is one."""
        self._seen: object = None
        self._data: bytes | None = None
        with contextlib.suppress(TimeoutError):  # Each later use says so.
            self.reload()

    def require_an_answer(self) -> None:
        """Raises if the profile lies on a mount that hangs. Ask it before reading the store, which has no deadline."""
        self.is_answering = False
        if (mount := self.layout.disk.mount) and not system.current().is_guest_running(mount):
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
        earlier_name = "" if disk.mount else (preferences or prefs.load()).machine
        path = config.locate(self.root, disk)
        try:
            data: bytes | ConfigError | None = config.read(path)
        except ConfigError as error:
            data = error
        seen = (path, str(data) if isinstance(data, ConfigError) else data, config.machine_name(disk), earlier_name)
        if seen == self._seen:
            return False
        self._seen = seen
        try:
            if isinstance(data, ConfigError):
                raise data
            self.config = config.interpret(path, data, disk, earlier_name)
            self.error = None
            self._data = data
        except ConfigError as error:
            self.error = error
            if not self.config.path:
                self.config = self._last_good(path, earlier_name)
        return True

    def _copy(self) -> Path:
        return Path(state.own_files().last_good_config(self.root))

    def _last_good(self, path: str, earlier_name: str) -> Config:
        try:
            return config.interpret(path, files.read_if_there(self._copy()), self.layout.disk, earlier_name)
        except (OSError, ConfigError):
            return Config(path, config.machine_name(self.layout.disk))

    def keep_last_good(self) -> None:
        if self._seen and not self.error:
            files.swap(self._copy(), files.read_if_there(self._copy()), self._data)

    def avoid_private_areas(self) -> None:
        """Keeps out of folders that macOS would ask about, except those that hold a home."""
        disk = self.layout.disk
        key = self.layout.flavour.key
        assert isinstance(disk, TimeoutDisk)
        areas = map(key, system.current().private_areas(disk.user_dir))
        disk.avoided = ()
        homes = [key(spelling) for home in self.config.homes for spelling in (home, disk.real(home))]
        disk.avoided = tuple(area for area in areas if not any(contains(area, home) for home in homes))

    def was_renamed(self) -> bool:
        return self.config.renamed and self.config.entry != system.current().stable_name()


def remember(profiles: Sequence[Profile]) -> None:
    """Keeps what lets the checks go on after a config breaks or the machine is renamed."""
    listed = [profile.config for profile in profiles if profile.config.entry and not profile.layout.disk.mount]
    with contextlib.suppress(OSError):
        for profile in profiles:
            profile.keep_last_good()
        # The machine has one earlier name, however its profiles spell it. It stays while any of them needs it.
        if listed and not any(each.renamed for each in listed) and prefs.load().machine != listed[0].entry:
            prefs.update(machine=listed[0].entry)


def all_layouts() -> list[Layout]:
    """The default profile's, then those of the further ones in the preferences."""
    return list({layout.root: layout for layout in map(layout_for, ["", *prefs.load().profiles])}.values())

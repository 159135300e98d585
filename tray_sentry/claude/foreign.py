"""Whether a bucket or a start folder is another machine's."""

import re

from tray_sentry.core.config import NODES, Config
from tray_sentry.core.disk import GONE
from tray_sentry.core.layout import Layout, dashed
from tray_sentry.core.paths import Flavour, contains, covers, flavour_of

_HOLDERS_OF_OWNED_FOLDERS = ("home", "Users", "Volumes", "private")
_LONGEST_ROOT = len("C:/")


def is_foreign_bucket(bucket: str, layout: Layout) -> bool:
    if layout.flavour.windows:
        return bool(re.match(r"-[^-]", bucket))
    other_root = "-home-" if layout.flavour.name == "macos" else "-Users-"
    return bool(re.match(r"[A-Za-z]--", bucket)) or bucket.startswith(other_root)


def is_foreign(folder: str, layout: Layout, config: Config) -> bool:
    """Whether a recorded folder is on another machine. One that was merely deleted here is not."""
    flavour = layout.flavour
    disk = layout.disk
    if not flavour.is_absolute(folder):
        return True
    if folder.startswith(disk.user_dir + flavour.sep):
        return False
    key = flavour.key(folder)
    ours = [flavour.key(path) for path in (*config.homes, disk.user_dir)]
    below_the_root = [home for home in ours if len(home) > 1]
    if any(covers(home, key) for home in below_the_root):
        return False
    if disk.presence(folder) != GONE:
        return False
    owner = _owned_folder_above(folder, layout)
    if owner:
        holds_ours = any(contains(flavour.key(owner), home) for home in ours)
        if not holds_ours and disk.presence(owner) == GONE:
            return True
    theirs = [flavour_of(home, flavour).key(home) for home in homes_elsewhere(config)]
    return any(covers(home, key) for home in theirs)


def _owned_folder_above(folder: str, layout: Layout) -> str:
    """The user's folder or the volume that `folder` is in, such as /home/ann. Empty if it is in none."""
    parts = layout.flavour.split(folder)
    if len(parts) > 2 and parts[1] in _HOLDERS_OF_OWNED_FOLDERS:
        return layout.flavour.unsplit(parts[:3])
    return ""


def homes_by_machine(config: Config) -> dict[str, list[str]]:
    """Those of the other machines, as written."""
    found = {}
    for name, entry in (config.data.get(NODES) or {}).items():
        homes = entry if isinstance(entry, list) else [entry]
        if name != config.entry:
            found[name] = [home for home in homes if isinstance(home, str) and len(home) > _LONGEST_ROOT]
    return found


def homes_elsewhere(config: Config) -> list[str]:
    return [home for homes in homes_by_machine(config).values() for home in homes]


def machine_of(folder: str, layout: Layout, config: Config) -> str:
    """The other machine that lists the folder as a home. Empty if none does, or if it may as well be one of ours."""
    flavour = flavour_of(folder, layout.flavour)
    key = flavour.key(folder)
    is_ours_too = any(covers(layout.flavour.key(home), key) for home in config.homes)
    if is_ours_too or folder.startswith(layout.disk.user_dir + layout.flavour.sep):
        return ""
    for machine, homes in homes_by_machine(config).items():
        if any(_is_written_as(folder, home, flavour) for home in homes):
            return machine
    return ""


def _is_written_as(folder: str, home: str, flavour: Flavour) -> bool:
    """Another machine's `~` is a folder such as /Users/ann or /root."""
    key = flavour.key(folder)
    if not home.startswith("~"):
        pattern = flavour.key(home)
        return len(pattern) == len(key) and covers(pattern, key)
    names = tuple(flavour.fold(name) for name in re.split(r"[\\/]", home)[1:] if name)
    depth_of_tilde = len(key) - len(names)
    return depth_of_tilde in (2, 3) and covers(names, key[depth_of_tilde:])


def folder_elsewhere(bucket: str, recorded: str, layout: Layout, config: Config) -> str:
    """The folder on another machine that a bucket is of, or "". `recorded` is from a transcript, if it has one."""
    if recorded:
        return recorded if is_foreign(recorded, layout, config) else ""
    for home in homes_elsewhere(config):
        for pattern in _in_full(home):
            if (folder := _filled_in(pattern, bucket)) and is_foreign(folder, layout, config):
                return folder
    return ""


def _in_full(home: str) -> list[str]:
    if not home.startswith("~"):
        return [home.rstrip("/\\")]
    rest = home.removeprefix("~").replace("\\", "/").rstrip("/")
    return [f"/home/*{rest}", f"/Users/*{rest}", "C:\\Users\\*" + rest.replace("/", "\\")]


def _filled_in(pattern: str, bucket: str) -> str:
    """A path that fits the pattern and has that bucket, if there is one."""
    pieces = pattern.split("*")
    match = re.fullmatch("(.+?)".join(dashed(piece) for piece in pieces), bucket)
    if match is None:
        return ""
    return "".join(piece + name for piece, name in zip(pieces, [*match.groups(), ""], strict=True))


def holds_anothers_memory(bucket: str, recorded: list[str], layout: Layout, config: Config) -> bool:
    folder = next(iter(recorded), "")
    return bool(folder_elsewhere(bucket, folder, layout, config)) or is_foreign_bucket(bucket, layout)

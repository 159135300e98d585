"""Whether a bucket or a start folder is another machine's."""

import re

from tray_sentry.core.config import NODES, Config
from tray_sentry.core.disk import GONE
from tray_sentry.core.layout import Layout
from tray_sentry.core.paths import contains, covers, flavour_of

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


def homes_elsewhere(config: Config) -> list[str]:
    """The homes of the other machines, as written."""
    machines = config.data.get(NODES) or {}
    homes = []
    for name, entry in machines.items():
        if name == config.entry:
            continue
        if isinstance(entry, list):
            homes.extend(entry)
        else:
            homes.append(entry)
    return [home for home in homes if isinstance(home, str) and len(home) > _LONGEST_ROOT]

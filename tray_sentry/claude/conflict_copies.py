"""The copies of the config that a sync leaves beside it when two machines have changed it."""

import contextlib
import os

from tray_sentry.core import config
from tray_sentry.core.config import Config, ConfigError
from tray_sentry.core.disk import Disk

_STEM = config.FILE_NAME.removesuffix(".json")
_MAX_READ = 20


def _beside(path: str) -> list[str]:
    """Each sync names them its own way, but all keep the beginning. A `.bak` is a backup of ours."""
    real_path = os.path.realpath(path)
    found = []
    for folder in dict.fromkeys([os.path.realpath(os.path.dirname(path)), os.path.dirname(real_path)]):
        with contextlib.suppress(OSError):
            names = [name for name in os.listdir(folder) if name.startswith(_STEM) and not name.endswith(".bak")]
            found += [os.path.join(folder, name) for name in sorted(names)]
    return [copy for copy in found if os.path.realpath(copy) != real_path]


def with_more_homes(present: Config, disk: Disk, earlier_name: str) -> list[str]:
    """Those that give this machine a home which the config does not."""
    found = []
    for path in _beside(present.path)[:_MAX_READ]:
        with contextlib.suppress(ConfigError):
            copy = config.load(path, disk, earlier_name)
            if set(copy.homes) - set(present.homes) or (copy.auto_homes and not present.auto_homes):
                found.append(path)
    return found

"""What differs by operating system, behind one interface."""

import functools
import importlib

from tray_sentry.core.paths import HOST
from tray_sentry.system.base import System


@functools.cache
def current() -> System:
    system: System = importlib.import_module(f"{__name__}.{HOST.name}.host").SYSTEM
    return system

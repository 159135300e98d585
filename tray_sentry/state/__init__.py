"""The files that tray-sentry itself keeps, and the writing of the config. docs/privacy.md lists them all."""

import os
import sys
from pathlib import Path

import platformdirs

from tray_sentry.core.own_files import OwnFiles
from tray_sentry.errors import Refused
from tray_sentry.system.names import TRIAL

VARIABLE = "TRAY_SENTRY_STATE_DIR"


def folder() -> Path:
    path = os.environ.get(VARIABLE) or platformdirs.user_state_dir("tray-sentry", appauthor=False)
    # Windows redirects what the Store's Python writes to AppData, and other programs need the real place.
    return Path(os.path.realpath(path) if "WindowsApps" in sys.base_prefix else path)


def refuse_in_demo(what: str) -> None:
    """A demo has its own home folder, but shares the user's registry, launchd, terminals and Claude Code."""
    if TRIAL in os.environ:
        raise Refused(f"The demo does not {what}.")


def own_files() -> OwnFiles:
    return OwnFiles(str(folder()))

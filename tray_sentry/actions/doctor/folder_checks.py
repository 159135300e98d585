"""The doctor's checks of the folders that we and Claude Code must agree on, and be able to open."""

import os
from collections.abc import Iterator

from tray_sentry import state, system
from tray_sentry.actions.doctor.check import FAILED, Check
from tray_sentry.core.text import plain, short_path
from tray_sentry.integrations import plugin
from tray_sentry.sessions.catalog import Catalog

_MAX_NAMED = 5


def profile_variable() -> Iterator[Check]:
    value = os.environ.get("CLAUDE_CONFIG_DIR", "")
    if value and not os.path.isabs(value):
        message = (
            f"CLAUDE_CONFIG_DIR is {plain(value)}, which is no full path. Claude Code does not expand a ~, "
            "and makes a new profile under each folder that it starts in."
        )
        yield Check("Profile", FAILED, message, "Set it to the full path, and open a new terminal.")


def _closed_beneath(folder: str, depth: int) -> list[str]:
    """The uppermost folders that may not be opened."""
    try:
        with os.scandir(folder) as entries:
            inner = [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)] if depth else []
    except PermissionError:
        return [folder]
    except OSError:
        return []
    return [closed for path in inner for closed in _closed_beneath(path, depth - 1)]


def access(catalog: Catalog) -> Iterator[Check]:
    """On Windows, earlier releases made such folders when they ran in an administrator's terminal."""
    closed = _closed_beneath(str(state.folder()), depth=2)
    for profile in catalog.answering:
        ours = plugin.folder_in(profile.root)
        closed += _closed_beneath(str(ours.parent), depth=0) or _closed_beneath(str(ours), depth=1)
        closed += _closed_beneath(profile.layout.projects, depth=2)
    for folder in closed[:_MAX_NAMED]:
        yield Check(
            "Folders", FAILED, f"You may not open {short_path(folder)}.", system.current().access_remedy(folder)
        )

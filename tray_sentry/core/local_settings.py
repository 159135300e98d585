"""What a folder's own `.claude/settings.local.json` says of memory, whether or not another file overrules it."""

from tray_sentry.core import claude_settings
from tray_sentry.core.layout import LOCAL_SETTINGS, MAX_SETTINGS_BYTES, PROJECT_SETTINGS, Layout


def _read(layout: Layout, folder: str, name: str) -> bytes:
    return layout.disk.read(layout.flavour.join(folder, name), MAX_SETTINGS_BYTES)


def memory_set_in(layout: Layout, folder: str) -> str:
    return claude_settings.memory_setting([_read(layout, folder, LOCAL_SETTINGS)], {}) or ""


def base_set_in(layout: Layout, folder: str) -> str:
    return claude_settings.base_setting([_read(layout, folder, LOCAL_SETTINGS)])


def has_lesser_memory_setting(layout: Layout, folder: str) -> bool:
    """Whether the project's or the user's settings would name a memory folder, if the local ones did not."""
    files = [_read(layout, folder, PROJECT_SETTINGS), layout.user_settings()]
    return bool(claude_settings.memory_setting(files, {}))

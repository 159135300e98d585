"""Claude Code's settings files, as far as they concern memory and history. The facts are in docs/claude-code.md."""

from tray_sentry.core import hook_shapes
from tray_sentry.core.quickjson import load_strict_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_SWITCH = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"
MEMORY_SETTING = "autoMemoryDirectory"
BASE_VARIABLE = "TRAY_SENTRY_BASE_MEMORY"
"""Under `env`, where the plugin can see it. See `core.base_memory`."""
_YES = ("1", "true", "yes", "on")
_NO = ("0", "false", "no", "off")
KEPT_DAYS = "cleanupPeriodDays"
DESKTOP_DAYS = "desktopSessionCleanupPeriodDays"
_MAX_DAYS = 100_000
_KEYS_BY_TYPE = {
    str: ("apiKeyHelper", "autoMemoryDirectory", "language", "model", "outputStyle"),
    bool: (
        "alwaysThinkingEnabled",
        "autoMemoryEnabled",
        "disableAllHooks",
        "enableAllProjectMcpServers",
        "includeCoAuthoredBy",
        "respectGitignore",
    ),
    dict: ("attribution", "enabledPlugins", "env", "permissions", "sandbox", "statusLine"),
}
_TYPE_NAMES = {str: "text in double quotes", bool: "true or false", dict: "an object in braces"}
_MODES_WITHOUT_HOOKS = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")


def wrong_value(settings: "dict[str, Any]") -> tuple[list[str | int], str] | None:
    """Where a value stands that makes Claude Code ignore the file, and what it must be. Not all such are known."""
    for kind, keys in _KEYS_BY_TYPE.items():
        for key in keys:
            if key in settings and not isinstance(settings[key], kind):
                return [key], _TYPE_NAMES[kind]
    permissions = settings.get("permissions", {})
    for key in ("allow", "ask", "deny"):
        if key in permissions and not isinstance(permissions[key], list):
            return ["permissions", key], "a list"
    if KEPT_DAYS in settings and not _is_whole(settings[KEPT_DAYS], at_least=1):
        return [KEPT_DAYS], "a whole number above 0"
    if DESKTOP_DAYS in settings and not _is_whole(settings[DESKTOP_DAYS], at_least=0):
        return [DESKTOP_DAYS], "a whole number, 0 or above"
    return hook_shapes.fatal_fault(settings)


def _is_whole(value: object, at_least: int) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return value >= at_least and value % 1 == 0


def parse(data: bytes) -> "dict[str, Any]":
    """Empty for a file that Claude Code ignores: one that is not strict JSON, or has a wrong value that we know of."""
    settings = load_strict_object(data)
    return {} if wrong_value(settings) else settings


def is_ignored(data: bytes) -> bool:
    """Whether the file has a mistake, as far as we know them."""
    is_empty = b"".join(data.removeprefix(b"\xef\xbb\xbf").split()) in (b"", b"{}")
    return not (is_empty or parse(data))


def stops_the_cleanup(data: bytes) -> bool:
    """A mistake does so where it may hide a limit. A wrong value in a file that sets none does not."""
    settings = load_strict_object(data)
    may_hide_a_limit = not settings or KEPT_DAYS in settings or DESKTOP_DAYS in settings
    return may_hide_a_limit and is_ignored(data)


def days_kept(data: bytes, key: str = KEPT_DAYS) -> int:
    """How long after its last use Claude Code deletes a conversation. 0 if this file does not say."""
    if key.encode() not in data:
        return 0
    days = parse(data).get(key, 0)
    return int(min(days, _MAX_DAYS))


def memory_setting(files: list[bytes], env: "Mapping[str, str]") -> str | None:
    """`autoMemoryDirectory`, "" if it is not set, or None if memory is off. The first file counts most."""
    settings: dict[str, Any] = {}
    switch = env.get(_SWITCH, "")
    for data in reversed(files):
        if _mentions_memory(data):
            settings.update(parse(data))
            switch = str(settings.get("env", {}).get(_SWITCH, switch))
    switch = switch.strip().lower()
    if switch in _YES:
        return None
    if settings.get("autoMemoryEnabled") is False and switch not in _NO:  # The variable overrules the setting.
        return None
    return str(settings.get("autoMemoryDirectory", "")).replace("\0", "")


def base_in(settings: "Mapping[str, Any]") -> str:
    base = settings.get("env", {}).get(BASE_VARIABLE)
    return base.replace("\0", "") if isinstance(base, str) else ""


def base_setting(files: list[bytes]) -> str:
    """The first file counts most."""
    for data in files:
        if BASE_VARIABLE.encode() in data and (base := base_in(parse(data))):
            return base
    return ""


def _mentions_memory(data: bytes) -> bool:
    """The user's file can be large, and would else be parsed again for each of thousands of folders."""
    return b"autoMemory" in data or b"AUTO_MEMORY" in data


def modes_without_hooks(settings: "Mapping[str, Any]") -> list[str]:
    """The variables under its `env` that make Claude Code skip all hooks."""
    env = settings.get("env", {})
    return [name for name in _MODES_WITHOUT_HOOKS if str(env.get(name)).lower() in _YES]

"""The settings that keep instructions out on purpose."""

import fnmatch
import re
from typing import NamedTuple

from tray_sentry.core import claude_settings
from tray_sentry.core.layout import MANAGED_SETTINGS, MAX_SETTINGS_BYTES, Place
from tray_sentry.loaded.files import Files

_EXCLUDES = "claudeMdExcludes"
_NO_INSTRUCTIONS = "CLAUDE_CODE_DISABLE_CLAUDE_MDS"
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")
_MAX_PATTERNS = 1000


class Exclusion(NamedTuple):
    settings_file: str
    setting: str
    pattern: str


def settings_files(start: Place, profile: str) -> list[str]:
    """Those that may apply, whether or not they exist."""
    flavour = start.layout.flavour
    paths = [
        flavour.join(start.path, ".claude/settings.local.json"),
        flavour.join(start.memory_root, ".claude/settings.local.json"),
        flavour.join(start.path, ".claude/settings.json"),
        flavour.join(profile, "settings.json"),
        MANAGED_SETTINGS[flavour.name],
    ]
    return list(dict.fromkeys(paths))


def read(files: Files, paths: list[str]) -> list[Exclusion]:
    found = []
    for path in paths:
        settings = claude_settings.parse(files.disk.read(path, MAX_SETTINGS_BYTES))
        if str(settings.get("env", {}).get(_NO_INSTRUCTIONS, "")).lower() not in ("", "0", "false"):
            found.append(Exclusion(path, _NO_INSTRUCTIONS, "*"))
        patterns = settings.get(_EXCLUDES)
        if isinstance(patterns, list):
            found += [Exclusion(path, _EXCLUDES, pattern) for pattern in patterns if isinstance(pattern, str)]
    return found


def covering(files: Files, exclusions: list[Exclusion], path: str) -> Exclusion | None:
    """It only explains a file that did not arrive, so it may match more widely than Claude Code does."""
    spellings = {each.replace("\\", "/") for each in (path, files.disk.real(path))}
    for exclusion in exclusions:
        for pattern in _without_braces(exclusion.pattern.replace("\\", "/").replace("**/", "*")):
            if any(fnmatch.fnmatch(spelling, pattern) for spelling in spellings):
                return exclusion
    return None


def _without_braces(pattern: str) -> list[str]:
    patterns = [pattern]
    while len(patterns) < _MAX_PATTERNS and (braces := _ALTERNATIVES.search(patterns[0])):
        first = patterns.pop(0)
        patterns += [first[: braces.start()] + each + first[braces.end() :] for each in braces[1].split(",")]
    return patterns

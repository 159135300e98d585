"""A start in a project whose settings would delete other projects' conversations. The cleanup comes after the hook."""

from tray_sentry.core import commands, flags, history
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import Place, slug
from tray_sentry.core.messages import TAG
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.prefs import Prefs
from tray_sentry.core.text import counted, folder_name

_SECONDS_TO_OVERRIDE = 2.5


def line(start: Place, own: OwnFiles, prefs: Prefs) -> str:
    limits = history.Limits(start.layout)
    lowered = limits.lowered_at(start)
    if lowered is None:
        return ""
    Flags(own, flags.LOWERS_HISTORY).try_to_set(flags.bucket_name(start.layout.root, slug(start.path)), start.path)
    if prefs.keep_history and limits.of_profile.days >= history.LONG_DAYS:
        _override(start, own)
        if limits.lowered_at(start) is None:
            return (
                f"{TAG} NOTE: {folder_name(start.path)} would have had all conversations deleted after "
                f"{counted(lowered.days, 'day')}. That is now overridden, since keep_history is on."
            )
    if Flags(own, flags.SILENCED).is_set(lowered.key):
        return ""
    return f"{TAG} WARNING: {history.cause_of(lowered)} To keep them, run {history.KEEP_COMMAND} now."


def _override(start: Place, own: OwnFiles) -> None:
    """That takes the whole program. Claude Code reads the new setting before it cleans up."""
    import subprocess

    command = [*commands.own_program(own.folder), "prefs", f"--keep-history-against={start.path}"]
    nowhere = subprocess.DEVNULL
    try:
        subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere).wait(_SECONDS_TO_OVERRIDE)
    except (OSError, subprocess.TimeoutExpired):
        pass

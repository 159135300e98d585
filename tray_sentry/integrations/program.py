"""The command lines that start this installation again, from places that have no PATH and no shell variables."""

import os
import sys

from tray_sentry import state, system
from tray_sentry.integrations import launcher


def command(*arguments: str, windowless: bool = True) -> list[str]:
    python = system.current().windowless(sys.executable) if windowless else sys.executable
    words = [python]
    if not launcher.IS_FROZEN:
        # -P keeps a folder named like one of our modules, wherever this is run, from being imported.
        words += ["-P", "-m", "tray_sentry"]
    if claude_dir := os.environ.get("CLAUDE_CONFIG_DIR"):
        words += ["--claude-dir", os.path.abspath(os.path.expanduser(claude_dir))]
    if os.environ.get(state.VARIABLE) or os.environ.get("XDG_STATE_HOME"):
        words += ["--state-dir", str(state.folder())]
    return [*words, *arguments]

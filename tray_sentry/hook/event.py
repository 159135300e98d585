"""What Claude Code tells the hook, in its input and its environment."""

from tray_sentry.core.entrypoints import is_a_script, is_an_app
from tray_sentry.core.quickjson import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

SESSION_START = "SessionStart"
PROMPT = "UserPromptSubmit"
STOP = "Stop"
SESSION_END = "SessionEnd"
CHECKPOINTS_ONLY = "checkpoints-only"
"""Follows SESSION_START on the command line while checkpoints are on and the warning is off."""
TRIAL = "doctor"
"""The session id of a run that only tries the hook out, and so must use up nothing that is told once."""
PLUGIN_VARIABLE = "TRAY_SENTRY_PLUGIN"
"""Our plugin sets it to the session's id, which shows that it has loaded."""
STOPPED_VARIABLE = "TRAY_SENTRY_STOPPED"
"""Our plugin sets it to the session's id from an Esc until the next turn."""

# The sources of a session's start.
STARTUP = "startup"
RESUME = "resume"
FORK = "fork"
CLEAR = "clear"
COMPACT = "compact"


class Event:
    def __init__(self, name: str, fields: "dict[str, Any]", env: "Mapping[str, str]") -> None:
        self.name = name
        self.source = text_of(fields, "source")
        self.reason = text_of(fields, "reason")
        """Why the session ends."""
        self.transcript = text_of(fields, "transcript_path")
        self.cwd = text_of(fields, "cwd")
        """It follows `/cd`, but also the session's shell."""
        self.launched_in = env.get("CLAUDE_PROJECT_DIR", "")
        self.session_id = _usable_id(text_of(fields, "session_id"))
        pid = env.get("CLAUDE_PID", "")
        self.pid = pid if pid.isdigit() else ""

        entrypoint = env.get("CLAUDE_CODE_ENTRYPOINT", "")
        self.is_headless = is_a_script(entrypoint)
        self.is_in_a_terminal = entrypoint == "cli"
        self.is_trial = self.session_id == TRIAL
        self.plugin_has_loaded = bool(self.session_id) and env.get(PLUGIN_VARIABLE) == self.session_id
        self.has_home_command = self.plugin_has_loaded and (entrypoint == "cli" or is_an_app(entrypoint))
        self.turn_was_stopped = bool(self.session_id) and env.get(STOPPED_VARIABLE) == self.session_id


def _usable_id(session_id: str) -> str:
    """It goes into file names and commands, so anything but a plain one counts as none."""
    is_plain = session_id.isascii() and session_id.replace("-", "").isalnum()
    return session_id if is_plain else ""

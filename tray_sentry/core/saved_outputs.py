"""Large tool results lie in a session's side folder. They move with it, but its conversation names their old paths."""

import os

from tray_sentry.core.messages import TAG
from tray_sentry.core.text import quoted


def line(transcript: str) -> str:
    """For the model of a session that was moved. Empty if it has none."""
    folder = os.path.join(os.path.splitext(transcript)[0], "tool-results")
    if not transcript or not os.path.isdir(folder):
        return ""
    return f"{TAG} NOTE: Tool outputs that were saved earlier are now in {quoted(folder)}, under the same names."

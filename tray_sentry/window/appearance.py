"""Whether the desktop is light or dark."""

import os

import darkdetect

VARIABLE = "TRAY_SENTRY_THEME"
LIGHT = "light"
DARK = "dark"


def wanted() -> str:
    """May start a helper program, so keep it off Tk's thread once the window is up."""
    theme = os.environ.get(VARIABLE) or os.environ.get("GTK_THEME") or darkdetect.theme() or ""
    return DARK if DARK in theme.lower() else LIGHT

"""What the system knows tray-sentry by."""

import os

NAME = "tray-sentry"
EARLIER_TITLE = "Tray Sentry"
"""Earlier releases gave it to their entry in the applications menu."""
TRIAL = "TRAY_SENTRY_DEMO"
"""It is set in the demo and the self-test, which have a user folder of their own."""


def registered_name() -> str:
    """For the registry and launchd, which a trial shares with the real installation."""
    return f"{NAME}-trial" if TRIAL in os.environ else NAME

"""Notifications under our own name, through WinRT. Where that is missing, each function raises one of UNAVAILABLE."""

import hashlib
import os
import sys
from collections.abc import Sequence

from tray_sentry.system.names import registered_name
from tray_sentry.system.windows import registry

assert sys.platform == "win32"
UNAVAILABLE = (ImportError, OSError, RuntimeError)
_GROUP = "notices"
"""A program that is not packaged can remove a toast only if that has a group."""


def _short(tag: str) -> str:
    """Windows takes 64 characters at most."""
    return hashlib.sha256(os.fsencode(tag)).hexdigest()


def show(xml: str, tag: str, link_command: Sequence[str]) -> None:
    from winrt.windows.data.xml.dom import XmlDocument
    from winrt.windows.ui.notifications import NotificationMirroring, ToastNotification, ToastNotificationManager

    document = XmlDocument()
    document.load_xml(xml)
    toast = ToastNotification(document)
    toast.notification_mirroring = NotificationMirroring.DISABLED  # Folder names stay on this machine.
    if tag:
        toast.tag = _short(tag)
        toast.group = _GROUP
    registry.register_for_toasts(link_command)
    ToastNotificationManager.create_toast_notifier(registered_name()).show(toast)


def remove(tag: str) -> None:
    from winrt.windows.ui.notifications import ToastNotificationManager

    ToastNotificationManager.history.remove(_short(tag), _GROUP, registered_name())


def clear() -> None:
    """Their buttons work only in the process that showed them."""
    from winrt.windows.ui.notifications import ToastNotificationManager

    ToastNotificationManager.history.clear(registered_name())

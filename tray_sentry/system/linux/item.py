"""What a panel can ask of an org.kde.StatusNotifierItem."""

import html

from tray_sentry.system.linux import dbusmenu
from tray_sentry.system.linux.bus import Properties
from tray_sentry.system.linux.pixmaps import Pixmap
from tray_sentry.system.names import NAME

PATH = "/StatusNotifierItem"
INTERFACE = "org.kde.StatusNotifierItem"
ACTIVATING_METHODS = ("Activate", "SecondaryActivate")
IGNORED_METHODS = ("ContextMenu", "Scroll", "Ping")


def properties(icon: list[Pixmap], tooltip: str) -> Properties:
    return {
        "Category": ("s", "ApplicationStatus"),
        "Id": ("s", NAME),
        "Title": ("s", NAME),
        "Status": ("s", "Active"),
        "WindowId": ("i", 0),
        "IconName": ("s", ""),
        "IconThemePath": ("s", ""),
        "IconPixmap": ("a(iiay)", icon),
        "OverlayIconName": ("s", ""),
        "OverlayIconPixmap": ("a(iiay)", []),
        "AttentionIconName": ("s", ""),
        "AttentionIconPixmap": ("a(iiay)", []),
        "ToolTip": ("(sa(iiay)ss)", ("", [], NAME, html.escape(tooltip, quote=False))),
        "ItemIsMenu": ("b", True),
        "Menu": ("o", dbusmenu.PATH),
    }

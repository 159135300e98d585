"""pystray's macOS icon as a template image with a count, without a Dock icon, touched on the main thread only."""

import logging
import signal
from collections.abc import Callable
from typing import Any

import AppKit
import Foundation
from PyObjCTools import AppHelper, MachSignals
from pystray import _darwin

from tray_sentry.errors import Problem
from tray_sentry.system.macos import glyph
from tray_sentry.system.macos.panel import Panels
from tray_sentry.system.names import NAME
from tray_sentry.system.tray import Action, Notice, Tray, TrayState, do_nothing

NO_PANEL = Problem(
    "Alerts cannot be shown under the icon, and macOS may hide the plain notifications that stand in for them.",
    'To allow those, run `display notification "test"` once in Script Editor, and agree.',
)
_KEPT_HANDLERS = 2000


class _Handlers:
    """In place of pystray's list. No tag is used twice, so a click in an earlier menu runs its own line's action."""

    def __init__(self) -> None:
        self._count = 0
        self._by_tag: dict[int, Any] = {}

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, tag: int) -> Any:
        return self._by_tag.get(tag, do_nothing)

    def append(self, handler: Any) -> None:
        self._by_tag[self._count] = handler
        self._by_tag.pop(self._count - _KEPT_HANDLERS, None)
        self._count += 1


class TraySentryMenuDelegate(Foundation.NSObject):
    on_change: Callable[[bool], None]

    def menuWillOpen_(self, menu: Any) -> None:
        self.on_change(True)

    def menuDidClose_(self, menu: Any) -> None:
        self.on_change(False)


class MenuBarIcon(Tray, _darwin.Icon):
    def __init__(self, notify: Callable[[str, str], object]) -> None:
        self._notify_with = notify
        self._handlers = _Handlers()
        self._menu_is_open = False
        self._menu_is_stale = False
        self._menu_delegate = TraySentryMenuDelegate.alloc().init()
        self._menu_delegate.on_change = self._follow_menu
        AppKit.NSApplication.sharedApplication().setActivationPolicy_(AppKit.NSApplicationActivationPolicyAccessory)
        super().__init__(NAME)
        self._panels = Panels(self._status_item)

    def _run(self) -> None:
        # Python's own signal handlers cannot run while AppKit's loop waits. pystray's for SIGINT would end the process
        # on the spot, and is set after this, so ours waits for the loop.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                AppHelper.callAfter(MachSignals.signal, number, lambda number: self.close())
        super()._run()

    def call_in_loop(self, action: Action) -> None:
        AppHelper.callAfter(action)

    def _follow_menu(self, is_open: bool) -> None:
        self._menu_is_open = is_open
        if self._menu_is_stale and not is_open:
            self.call_in_loop(self._update_menu)

    def _update_menu(self) -> None:
        if self._menu_is_open:
            self._menu_is_stale = True
            return
        self._menu_is_stale = False
        menu = self._create_menu(self.menu, self._handlers)
        if menu:
            menu.setDelegate_(self._menu_delegate)
            self._status_item.setMenu_(menu)
            self._menu_handle = (menu, self._handlers)

    def show_state(self, look: TrayState) -> None:
        if look.state == "snoozed" and self._state and self._state.state != "snoozed":
            self._panels.close_all()
        super().show_state(look)

    def show_notice(self, notice: Notice) -> None:
        problems = []
        try:
            self._panels.show(notice)
        except Exception:
            logging.getLogger(__name__).exception("The alert's panel failed")
            self._notify_with(notice.title, notice.body)
            problems.append(NO_PANEL)
        if self.on_problem:
            self.on_problem(problems)

    def is_showing(self, tag: str) -> bool:
        return self._panels.is_showing(tag)

    def remove_notice(self, tag: str) -> None:
        self._panels.withdraw(tag)

    def _assert_image(self) -> None:
        assert self._state is not None
        png = glyph.template_png(self._state.state)
        image = AppKit.NSImage.alloc().initWithData_(Foundation.NSData.dataWithBytes_length_(png, len(png)))
        image.setSize_((glyph.POINTS, glyph.POINTS))
        image.setTemplate_(True)
        button = self._status_item.button()
        button.setImage_(image)
        button.setImagePosition_(AppKit.NSImageLeft)
        has_count = self._state.state.startswith("badge")
        button.setTitle_(str(self._state.count) if has_count else "")

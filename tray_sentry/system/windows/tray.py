"""pystray's Windows icon, with the menu on either button, clickable notifications and one thread for all of it."""

import contextlib
import ctypes
import dataclasses
import logging
import sys
from collections import deque

from pystray import _win32
from pystray._util import win32

from tray_sentry.system.names import NAME
from tray_sentry.system.tray import Action, Notice, Tray, TrayState
from tray_sentry.system.windows import registry, text, toasts
from tray_sentry.system.windows.toast_content import Links

assert sys.platform == "win32"

WM_QUERYENDSESSION = 0x11
WM_ENDSESSION = 0x16
WM_CANCELMODE = 0x1F
WM_CALL = win32.WM_USER + 20
NIN_BALLOONUSERCLICK = win32.WM_USER + 5


class NotifyIcon(Tray, _win32.Icon):
    def __init__(self) -> None:
        self._calls: deque[Action] = deque()
        self._menu_is_open = False
        self._balloon: Notice | None = None
        self._links = Links()
        self._clear_toasts()
        super().__init__(NAME)
        self._message_handlers |= {
            WM_CALL: lambda wparam, lparam: self._run_calls(),
            # pystray answers 0 to what it does not know, which here would hold up a shutdown.
            WM_QUERYENDSESSION: lambda wparam, lparam: 1,
            WM_ENDSESSION: self._on_end_of_session,
        }
        # Python's own Ctrl+C handler cannot run while the loop waits for a message.
        self._on_console_event = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(self._close_for_console)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(self._on_console_event, True)

    def _on_end_of_session(self, is_ending: int, lparam: int) -> None:
        if is_ending:
            self.quit()

    def _close_for_console(self, event: int) -> int:
        self.close()
        return 1

    def call_in_loop(self, action: Action) -> None:
        self._calls.append(action)
        if self._hwnd:
            ctypes.windll.user32.PostMessageW(ctypes.c_void_p(self._hwnd), WM_CALL, 0, 0)

    def _run_calls(self) -> None:
        # An open menu runs a message loop of its own, and an update would destroy it under the pointer.
        while self._calls and not self._menu_is_open:
            action = self._calls.popleft()
            action()

    def close(self) -> None:
        if self._menu_is_open:
            ctypes.windll.user32.PostMessageW(ctypes.c_void_p(self._menu_hwnd), WM_CANCELMODE, 0, 0)
        super().close()

    def escape_label(self, label: str) -> str:
        return label.replace("&", "&&")

    def show_state(self, look: TrayState) -> None:
        tooltip = text.fit(f"{NAME}: {look.tooltip}", text.MAX_TOOLTIP)
        super().show_state(dataclasses.replace(look, tooltip=tooltip))

    def show_notice(self, notice: Notice) -> None:
        try:
            toasts.show(self._links.xml_for(notice), notice.tag, self.link_command)
        except toasts.UNAVAILABLE as error:
            logging.getLogger(__name__).info("A balloon stands in for a toast: %s", error)
            self._balloon = notice
            self.notify(text.fit(notice.body, text.MAX_BODY), text.fit(notice.title, text.MAX_TITLE))

    def remove_notice(self, tag: str) -> None:
        with contextlib.suppress(*toasts.UNAVAILABLE):
            toasts.remove(tag)
        if self._balloon and self._balloon.tag == tag:
            self._balloon = None
            self.remove_notification()

    def follow_link(self, token: str) -> None:
        self.call_in_loop(lambda: self._run_link(token))

    def _run_link(self, token: str) -> None:
        if action := self._links.take(token):
            action()

    def quit(self) -> None:
        self._clear_toasts()
        super().quit()

    def _clear_toasts(self) -> None:
        with contextlib.suppress(*toasts.UNAVAILABLE):
            if registry.is_registered_for_toasts():
                toasts.clear()

    def _on_notify(self, wparam: int, lparam: int) -> None:
        if lparam == NIN_BALLOONUSERCLICK and self._balloon and self._balloon.on_click:
            self._balloon.on_click()
        elif lparam in (win32.WM_LBUTTONUP, win32.WM_RBUTTONUP) and not self._menu_is_open:
            self._menu_is_open = True
            try:
                super()._on_notify(wparam, win32.WM_RBUTTONUP)
            finally:
                self._menu_is_open = False
            self._run_calls()

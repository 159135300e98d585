"""A pystray backend that speaks org.kde.StatusNotifierItem.

pystray's own Linux backends either need PyGObject, which pip cannot install, or have no menu and no notifications.
"""

import contextlib
import logging
import os
import select
import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jeepney import HeaderFields, new_error, new_method_return

from tray_sentry.errors import Problem
from tray_sentry.system.linux import bus, dbusmenu, item, pixmaps
from tray_sentry.system.linux.notifications import Notifier
from tray_sentry.system.names import NAME
from tray_sentry.system.tray import Action, Notice, Tray, icon_image

os.environ["PYSTRAY_BACKEND"] = "dummy"  # Otherwise the import itself connects to an X server.
try:
    import pystray
finally:
    del os.environ["PYSTRAY_BACKEND"]

if TYPE_CHECKING:
    from tray_sentry.system.linux.xembed import XEmbedIcon

log = logging.getLogger(__name__)

RECONNECT_SECONDS = 2
"""Also how long a panel may be missing before we look for an XEmbed tray, whose library costs memory."""
_WITHOUT_A_PANEL = (bus.NO_WATCHER, bus.NO_BUS)


class StatusNotifierIcon(Tray, pystray.Icon):
    def __init__(self) -> None:
        super().__init__(NAME)
        self._bus: bus.Bus | None = None
        self._calls: deque[Action] = deque()
        self._wake_reader, self._wake_writer = os.pipe()
        os.set_blocking(self._wake_writer, False)
        self._stopping = False
        self._pixmaps: list[pixmaps.Pixmap] = []
        self._served_menu = dbusmenu.DBusMenu(pystray.Menu.SEPARATOR, lambda menu_item: menu_item(self))
        self._notifier = Notifier(lambda works: self._note(bus.NO_NOTIFICATIONS, is_present=not works))
        self._problems: dict[Problem, bool] = {}
        """Whether each is present, in the order in which they first came up."""
        self._told_problems: list[Problem] = []
        self._has_seen_a_panel = False
        """Its loss is then no news: GNOME turns its extension off behind the lock screen."""
        self._xembed: XEmbedIcon | None = None
        self._try_xembed_at: float | None = None
        """None while a panel shows the icon, or once that was tried."""

    def call_in_loop(self, action: Action) -> None:
        self._calls.append(action)
        with contextlib.suppress(BlockingIOError):
            os.write(self._wake_writer, b".")

    def load_icon(self, state: str) -> str:
        return state

    def escape_label(self, label: str) -> str:
        return label.replace("_", "__")

    def show_notice(self, notice: Notice) -> None:
        self._notifier.add(notice)
        if self._bus:
            self._notifier.flush(self._bus)

    def is_showing(self, tag: str) -> bool:
        return self._notifier.is_showing(tag)

    def remove_notice(self, tag: str) -> None:
        self._notifier.withdraw(self._bus, tag)

    # pystray's backend methods

    def _run(self) -> None:
        self._mark_ready()
        while not self._stopping:
            try:
                self._turn()
            except OSError as error:
                if self._bus:
                    log.warning("Lost the session bus: %s", error)
                self._disconnect()
        self._disconnect()
        self._close_xembed()

    def _stop(self) -> None:
        self._stopping = True

    def _show(self) -> None:
        self._register()

    def _hide(self) -> None:
        """The icon goes when the connection closes."""

    def _update_icon(self) -> None:
        self._pixmaps = pixmaps.load(self.icon)
        self._icon_valid = True
        self._draw_xembed()
        if self._bus:
            self._bus.emit(item.PATH, item.INTERFACE, "NewIcon")

    def _update_title(self) -> None:
        if self._bus:
            self._bus.emit(item.PATH, item.INTERFACE, "NewToolTip")

    def _update_menu(self) -> None:
        self._served_menu.load(self.menu)
        if self._bus:
            revision = self._served_menu.revision
            self._bus.emit(dbusmenu.PATH, dbusmenu.INTERFACE, "LayoutUpdated", "ui", revision, dbusmenu.ROOT)

    # The loop

    def _turn(self) -> None:
        if self._bus is None:
            self._connect()
        if self._bus:
            self._bus.pump()
        if self._try_xembed_at is not None and time.monotonic() >= self._try_xembed_at:
            self._open_xembed()
        self._with_xembed(lambda icon: icon.pump())
        if not self._calls:
            self._wait_for_work()
        while self._calls:
            action = self._calls.popleft()
            action()

    def _wait_for_work(self) -> None:
        sources = [self._wake_reader]
        if self._bus:
            sources.append(self._bus.fileno())
        if self._xembed:
            sources.append(self._xembed.fileno())
        has_retry_ahead = self._bus is None or self._try_xembed_at is not None
        timeout = RECONNECT_SECONDS if has_retry_ahead else None
        readable, _, _ = select.select(sources, [], [], timeout)
        if self._wake_reader in readable:
            os.read(self._wake_reader, 4096)

    def _disconnect(self) -> None:
        if self._bus:
            self._bus.close()
        self._bus = None

    def _connect(self) -> None:
        with contextlib.suppress(OSError):
            self._bus = bus.Bus(self._answer, self._signalled)
        self._note(bus.NO_BUS, is_present=self._bus is None)
        if self._bus:
            if self.visible:
                self._register()
            self._notifier.service_changed()
            self._notifier.flush(self._bus)

    def _register(self) -> None:
        if self._bus:
            message = bus.method(bus.WATCHER, "RegisterStatusNotifierItem", "s", self._bus.name)
            self._bus.call(message, self._on_registered)

    def _on_registered(self, reply: tuple[Any, ...] | None) -> None:
        if reply is not None:
            self._has_seen_a_panel = True
        self._note(bus.NO_WATCHER, is_present=reply is None)

    def _activate(self) -> None:
        if self.on_activate:
            self.on_activate()

    # The XEmbed tray, for a desktop without a panel of the newer kind

    def _open_xembed(self) -> None:
        self._try_xembed_at = None
        if self._xembed is None and os.environ.get("DISPLAY"):
            from tray_sentry.system.linux import xembed

            with contextlib.suppress(*xembed.FAILURES):
                self._xembed = xembed.XEmbedIcon(self._activate)
            self._draw_xembed()

    def _draw_xembed(self) -> None:
        self._with_xembed(lambda icon: icon.show(icon_image(self.icon or "guarding")))

    def _with_xembed(self, action: Callable[["XEmbedIcon"], None]) -> None:
        if self._xembed:
            from tray_sentry.system.linux import xembed

            try:
                action(self._xembed)
            except xembed.FAILURES:
                self._close_xembed()
            self._tell_problems()

    def _close_xembed(self) -> None:
        if self._xembed:
            self._xembed.close()
        self._xembed = None
        self._try_xembed_at = None

    # What the desktop lacks

    def _note(self, problem: Problem, *, is_present: bool) -> None:
        if self._problems.get(problem, False) == is_present:
            return
        self._problems[problem] = is_present
        if is_present and problem in _WITHOUT_A_PANEL:
            self._try_xembed_at = time.monotonic() + RECONNECT_SECONDS
        elif not any(self._problems.get(other) for other in _WITHOUT_A_PANEL):
            self._close_xembed()
        self._tell_problems()

    def _tell_problems(self) -> None:
        problems = [problem for problem, is_present in self._problems.items() if is_present]
        is_docked = self._xembed is not None and self._xembed.is_docked
        if bus.NO_WATCHER in problems and (is_docked or self._has_seen_a_panel):
            problems.remove(bus.NO_WATCHER)
        if self.on_problem and problems != self._told_problems:
            self._told_problems = problems
            self.on_problem(problems)

    # What arrives on the bus

    def _signalled(self, name: str, values: tuple[Any, ...]) -> None:
        match name, values:
            case "NameOwnerChanged", (bus.WATCHER, _, owner):
                if owner and self.visible:
                    self._register()
                self._note(bus.NO_WATCHER, is_present=not owner)
            case "NameOwnerChanged", (bus.NOTIFICATIONS, earlier, owner):
                if earlier:
                    self._notifier.service_changed()
                if owner and self._bus:
                    self._note(bus.NO_NOTIFICATIONS, is_present=False)
                    self._notifier.flush(self._bus)
            case "ActionInvoked", (number, key):
                if action := self._notifier.action_for(number, key):
                    action()
            case "NotificationClosed", (number, _):
                self._notifier.closed(number)

    def _properties_at(self, path: str) -> bus.Properties:
        if path == dbusmenu.PATH:
            return dbusmenu.PROPERTIES
        return item.properties(self._pixmaps, tooltip=self.title)

    def _answer(self, call: Any) -> Any:
        fields = call.header.fields
        try:
            reply = self._reply(fields[HeaderFields.path], fields[HeaderFields.member], call.body)
        except (LookupError, TypeError):
            return new_error(call, "org.freedesktop.DBus.Error.InvalidArgs")
        if reply is None:
            return new_error(call, "org.freedesktop.DBus.Error.UnknownMethod")
        return new_method_return(call, reply.signature, reply.values)

    def _reply(self, path: str, method: str, values: tuple[Any, ...]) -> bus.Answer | None:
        """None for an unknown method."""
        if method == "Get":
            name = values[1]
            return bus.Answer("v", (self._properties_at(path)[name],))
        if method == "GetAll":
            return bus.Answer("a{sv}", (self._properties_at(path),))
        if path == dbusmenu.PATH:
            return self._served_menu.answer(method, values)
        if method in item.ACTIVATING_METHODS:
            self._activate()
            return bus.Answer()
        if method in item.IGNORED_METHODS:
            return bus.Answer()
        return None

"""Notifications through org.freedesktop.Notifications."""

import html
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from tray_sentry.system.linux import bus
from tray_sentry.system.names import NAME
from tray_sentry.system.tray import Action, Notice, icon_file

_MAX_WAITING = 5
_MAX_REMEMBERED = 20
_REPLACES_NONE = 0
_DEFAULT_TIMEOUT = -1


def _actions(notice: Notice) -> list[str]:
    """Keys and labels in turn. A button's key is its position."""
    actions = []
    if notice.on_click:
        actions += ["default", "Show"]
    for position, (label, _) in enumerate(notice.buttons):
        actions += [str(position), label]
    return actions


def _notify(notice: Notice, capabilities: list[str], replaces: int = _REPLACES_NONE, sender_stays: bool = True) -> Any:
    body = notice.body
    if "body-markup" in capabilities:
        body = html.escape(body, quote=False)
    actions = _actions(notice) if "actions" in capabilities else []
    icon = icon_file(notice.tone.value).as_uri()
    # GNOME withdraws an application's notification when its sender leaves the bus.
    hints = {"desktop-entry": ("s", NAME)} if sender_stays else {}
    values = (NAME, replaces, icon, notice.title, body, actions, hints, _DEFAULT_TIMEOUT)
    return bus.method(bus.NOTIFICATIONS, "Notify", "susssasa{sv}i", *values)


def _close(number: int) -> Any:
    return bus.method(bus.NOTIFICATIONS, "CloseNotification", "u", number)


def send_once(title: str, body: str) -> bool:
    reply = bus.ask(bus.method(bus.NOTIFICATIONS, "GetCapabilities"))
    if not reply:
        return False
    return bool(bus.ask(_notify(Notice(title, body), capabilities=reply[0], sender_stays=False)))


class Notifier:
    """Sends notices one at a time, and holds them while there is no service to show them."""

    def __init__(self, on_service: Callable[[bool], None]) -> None:
        self._on_service = on_service
        self._waiting: deque[Notice] = deque(maxlen=_MAX_WAITING)
        self._shown: dict[int, Notice] = {}
        self._sending: Notice | None = None
        self._withdrawn: Notice | None = None
        """One that was withdrawn while it was being sent."""

    def add(self, notice: Notice) -> None:
        if notice.tag:
            self._stop_holding(notice.tag)
        self._waiting.append(notice)

    def is_showing(self, tag: str) -> bool:
        return any(shown.tag == tag for shown in self._shown.values())

    def withdraw(self, link: bus.Bus | None, tag: str) -> None:
        self._stop_holding(tag)
        if self._sending and self._sending.tag == tag:
            self._withdrawn = self._sending
        numbers = [number for number, shown in self._shown.items() if shown.tag == tag]
        for number in numbers:
            del self._shown[number]
            if link:
                link.call(_close(number))

    def _stop_holding(self, tag: str) -> None:
        held = [notice for notice in self._waiting if notice.tag == tag]
        for notice in held:
            self._waiting.remove(notice)

    def service_changed(self) -> None:
        """A new service knows none of the old one's ids, and will not answer what the old one was asked."""
        self._shown.clear()
        if self._sending and self._sending is not self._withdrawn:
            self._waiting.appendleft(self._sending)
        self._sending = None

    def flush(self, link: bus.Bus) -> None:
        if self._sending or not self._waiting:
            return
        notice = self._waiting.popleft()
        self._sending = notice
        self._withdrawn = None
        link.call(bus.method(bus.NOTIFICATIONS, "GetCapabilities"), partial(self._on_capabilities, link, notice))

    def _on_capabilities(self, link: bus.Bus, notice: Notice, reply: tuple[Any, ...] | None) -> None:
        if self._sending is not notice:
            return
        if reply is None:
            self._hold(notice)
            return
        message = _notify(notice, capabilities=reply[0], replaces=self._id_replaced_by(notice))
        link.call(message, partial(self._on_sent, link, notice))

    def _on_sent(self, link: bus.Bus, notice: Notice, reply: tuple[Any, ...] | None) -> None:
        if self._sending is not notice:
            return
        if reply is None:
            self._hold(notice)
            return
        self._sending = None
        self._on_service(True)
        if notice is self._withdrawn:
            link.call(_close(reply[0]))
        else:
            self._shown[reply[0]] = notice
        if len(self._shown) > _MAX_REMEMBERED:
            oldest = next(iter(self._shown))
            del self._shown[oldest]
        self.flush(link)

    def _hold(self, notice: Notice) -> None:
        """No service took it, so it is the first to go once there is one."""
        self._sending = None
        self._on_service(False)
        if notice is not self._withdrawn:
            self._waiting.appendleft(notice)

    def _id_replaced_by(self, notice: Notice) -> int:
        for number, shown in self._shown.items():
            if notice.replaces(shown.tag):
                return number
        return _REPLACES_NONE

    def action_for(self, number: int, key: str) -> Action | None:
        notice = self._shown.get(number)
        if notice is None:
            return None
        for position, (_, action) in enumerate(notice.buttons):
            if key == str(position):
                return action
        return notice.on_click

    def closed(self, number: int) -> None:
        self._shown.pop(number, None)

"""The session bus, used from one thread without waiting for replies."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from jeepney import DBusAddress, HeaderFields, MatchRule, MessageType, message_bus, new_method_call, new_signal
from jeepney.io.blocking import open_dbus_connection

from tray_sentry.errors import Problem

WATCHER = "org.kde.StatusNotifierWatcher"
NOTIFICATIONS = "org.freedesktop.Notifications"
NO_WATCHER = Problem(
    "No panel shows tray icons.", "On GNOME, install the AppIndicator extension; elsewhere add a tray to the panel."
)
NO_NOTIFICATIONS = Problem("No notification service is running.", "Start your desktop's, or one such as dunst or mako.")
NO_BUS = Problem(
    "The desktop's session bus cannot be reached, so there is no icon and no notification until it is back."
)

Reply = Callable[[tuple[Any, ...] | None], None]
"""Gets the reply's values, or None for an error."""
Properties = dict[str, tuple[str, Any]]
"""By name, the signature and the value of each."""


class Answer(NamedTuple):
    """Our reply to a call."""

    signature: str | None = None
    values: tuple[Any, ...] = ()


def connect() -> Any:
    """Raises OSError if there is no session bus."""
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    address = os.environ.get("DBUS_SESSION_BUS_ADDRESS")
    if not address and runtime:
        address = f"unix:path={runtime}/bus"
    if not address:
        raise ConnectionError("no session bus")
    try:
        return open_dbus_connection(address)
    except (RuntimeError, ValueError) as error:  # An address that is not a Unix socket, or a refused login.
        raise ConnectionError(str(error)) from error


def method(service: str, name: str, signature: str | None = None, *values: Any) -> Any:
    path = "/StatusNotifierWatcher" if service == WATCHER else "/" + service.replace(".", "/")
    return new_method_call(DBusAddress(path, service, service), name, signature, values)


def ask(message: Any) -> tuple[Any, ...] | None:
    """One call on a connection of its own."""
    try:
        with connect() as connection:
            reply = connection.send_and_get_reply(message, timeout=5)
    except OSError:
        return None
    return _values_of(reply)


def _values_of(reply: Any) -> tuple[Any, ...] | None:
    """None for an error."""
    if reply.header.message_type is MessageType.method_return:
        return tuple(reply.body)
    return None


def offers(service: str) -> bool:
    """Whether the service answers, once a call has had the chance to start it."""
    peer = DBusAddress("/", service, "org.freedesktop.DBus.Peer")
    return ask(new_method_call(peer, "Ping")) is not None


class Bus:
    def __init__(self, on_call: Callable[[Any], Any], on_signal: Callable[[str, tuple[Any, ...]], None]) -> None:
        self._connection = connect()
        self._on_call = on_call
        self._on_signal = on_signal
        self._awaited: dict[int, Reply] = {}
        self.name: str = self._connection.unique_name
        for service in (WATCHER, NOTIFICATIONS):
            rule = MatchRule(type="signal", sender="org.freedesktop.DBus", member="NameOwnerChanged")
            rule.add_arg_condition(0, service)
            self.call(message_bus.AddMatch(rule))
        self.call(message_bus.AddMatch(MatchRule(type="signal", sender=NOTIFICATIONS, interface=NOTIFICATIONS)))

    def fileno(self) -> int:
        return int(self._connection.sock.fileno())

    def close(self) -> None:
        self._connection.close()

    def call(self, message: Any, on_reply: Reply = lambda values: None) -> None:
        serial = next(self._connection.outgoing_serial)
        self._awaited[serial] = on_reply
        self._connection.send(message, serial=serial)

    def emit(self, path: str, interface: str, name: str, signature: str | None = None, *values: Any) -> None:
        self._connection.send(new_signal(DBusAddress(path, interface=interface), name, signature, values))

    def pump(self) -> None:
        """Handles all that has arrived. Raises OSError once the bus is gone."""
        while True:
            try:
                message = self._connection.receive(timeout=0)
            except TimeoutError:
                return
            kind = message.header.message_type
            fields = message.header.fields
            if kind is MessageType.method_call:
                self._connection.send(self._on_call(message))
            elif kind is MessageType.signal:
                self._on_signal(fields[HeaderFields.member], message.body)
            elif on_reply := self._awaited.pop(fields[HeaderFields.reply_serial], None):
                on_reply(_values_of(message))

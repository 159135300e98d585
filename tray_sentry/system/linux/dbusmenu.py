"""A pystray menu, served as com.canonical.dbusmenu."""

import itertools
from collections.abc import Callable
from typing import Any

from tray_sentry.system.linux.bus import Answer, Properties

PATH = "/MenuBar"
INTERFACE = "com.canonical.dbusmenu"
ROOT = 0
PROPERTIES: Properties = {
    "Version": ("u", 3),
    "TextDirection": ("s", "ltr"),
    "Status": ("s", "normal"),
    "IconThemePath": ("as", []),
}


class DBusMenu:
    """Ids are never used twice, so a click in a menu that has since changed cannot run another line's action."""

    def __init__(self, separator: Any, activate: Callable[[Any], None]) -> None:
        self.revision = 0
        self._separator = separator
        self._activate = activate
        self._ids = itertools.count(1)
        self._items: dict[int, Any] = {}
        self._earlier_items: dict[int, Any] = {}
        self._children: dict[int, list[int]] = {ROOT: []}

    def load(self, menu: Any) -> None:
        self.revision += 1
        self._earlier_items = self._items
        self._items = {}
        self._children = {}
        self._add(ROOT, menu)

    def _add(self, parent: int, menu: Any) -> None:
        self._children[parent] = []
        for item in menu or ():
            number = next(self._ids)
            self._items[number] = item
            self._children[parent].append(number)
            self._add(number, item.submenu)

    def _properties(self, number: int) -> Properties:
        item = self._items.get(number)
        if item is self._separator:
            return {"type": ("s", "separator")}
        properties: Properties = {}
        if item:
            properties["label"] = ("s", item.text)
            properties["enabled"] = ("b", item.enabled)
        if number == ROOT or self._children.get(number):
            properties["children-display"] = ("s", "submenu")
        return properties

    def _layout(self, number: int, depth: int) -> tuple[Any, ...]:
        """A negative depth has no limit."""
        children = []
        if depth != 0:
            for child in self._children.get(number, []):
                children.append(("(ia{sv}av)", self._layout(child, depth - 1)))
        return number, self._properties(number), children

    def _event(self, number: int, kind: str, *ignored: Any) -> None:
        item = self._items.get(number) or self._earlier_items.get(number)
        if kind == "clicked" and item:
            self._activate(item)

    def answer(self, method: str, values: tuple[Any, ...]) -> Answer | None:
        """None for an unknown method."""
        match method:
            case "GetLayout":
                layout = self._layout(number=values[0], depth=values[1])
                return Answer("u(ia{sv}av)", (self.revision, layout))
            case "GetGroupProperties":
                numbers = values[0] or self._items
                group = [(number, self._properties(number)) for number in numbers]
                return Answer("a(ia{sv})", (group,))
            case "GetProperty":
                properties = self._properties(number=values[0])
                name = values[1]
                return Answer("v", (properties.get(name, ("s", "")),))
            case "Event":
                self._event(*values)
                return Answer()
            case "EventGroup":
                for event in values[0]:
                    self._event(*event)
                return Answer("ai", ([],))
            case "AboutToShow":
                return Answer("b", (False,))
            case "AboutToShowGroup":
                return Answer("aiai", ([], []))
        return None

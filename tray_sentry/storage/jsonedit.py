"""Edits to someone's JSON that leave every other byte, comments included, where it was."""

import json
import re
from collections.abc import Sequence
from typing import Any

from tray_sentry.core.jsonc import Document, Node

Route = Sequence[str | int]


def find(document: Document, route: Route) -> Node | None:
    node: Node | None = document.root
    for step in route:
        node = node.get(step) if node else None
    return node


def get(text: str, route: Route) -> Any:
    node = find(Document(text), route)
    return node.value if node else None


def put(text: str, route: Route, value: Any) -> str:
    """Sets a value, making the objects on the way to it."""
    document = Document(text)
    if node := find(document, route):
        return text[: node.start] + _render(text, value, _indent_at(text, node.key_start)) + text[node.end :]
    parent = find(document, route[:-1])
    if parent is None or parent.value is None:
        return put(text, route[:-1], {route[-1]: value})
    if not isinstance(parent.value, dict):
        raise ValueError(f'"{route[-2] if route[1:] else "the file"}" is not an object')
    return _insert(text, parent, f"{json.dumps(route[-1])}: ", value)


def append(text: str, route: Route, value: Any) -> str:
    node = find(Document(text), route)
    if node is None or node.value is None:
        return put(text, route, [value])
    if not isinstance(node.value, list):
        raise ValueError(f'"{route[-1]}" is not a list')
    return _insert(text, node, "", value)


def remove(text: str, route: Route) -> str:
    """The exact reverse of the `put` or `append` that added the value."""
    document = Document(text)
    parent, node = find(document, route[:-1]), find(document, route)
    if parent is None or node is None:
        return text
    position = parent.children.index(node)
    lead = parent.children[position - 1].end if position else parent.start + 1
    between = text[lead : node.key_start]
    if position:
        comma = document.next_token(lead) - lead
        between = between[:comma] + between[comma + 1 :]
        return text[:lead] + (between if between.strip() else "") + text[node.end :]
    after = document.next_token(node.end)
    rest = text[node.end : after] + text[after + 1 :] if text[after] == "," else text[node.end :]
    if between.strip() or len(parent.children) > 1:
        return text[: node.key_start] + rest.lstrip()
    return text[:lead] + (rest.lstrip() if rest.lstrip()[0] in "]}" else rest)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _indent_unit(text: str) -> str:
    found = re.search(r'\n([ \t]+)"', text)
    return found[1] if found else "  "


def _indent_at(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _render(text: str, value: Any, indent: str) -> str:
    return json.dumps(value, indent=_indent_unit(text)).replace("\n", _newline(text) + indent)


def _insert(text: str, parent: Node, label: str, value: Any) -> str:
    newline = _newline(text)
    outer = _indent_at(text, parent.start)
    indent = outer + _indent_unit(text)
    entry = newline + indent + label + _render(text, value, indent)
    if parent.children:
        end = parent.children[-1].end
        return f"{text[:end]},{entry}{text[end:]}"
    inside = parent.start + 1
    return text[:inside] + entry + (newline + outer if parent.end == inside + 1 else "") + text[inside:]

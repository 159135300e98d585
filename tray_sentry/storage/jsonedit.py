"""Edits to someone's JSON that leave every other byte, comments included, where it was."""

import json
import re
from collections.abc import Sequence
from typing import Any

from tray_sentry.core.jsonc import Document, Node

Route = Sequence[str | int]


def find(document: Document, route: Route) -> Node | None:
    node = document.root
    for step in route:
        child = node.get(step)
        if child is None:
            return None
        node = child
    return node


def get(text: str, route: Route) -> Any:
    node = find(Document(text), route)
    return node.value if node else None


def put(text: str, route: Route, value: Any) -> str:
    """Sets a value, making the objects on the way to it."""
    document = Document(text)
    if node := find(document, route):
        rendered = _render(text, value, _indent_at(text, node.key_start))
        return text[: node.start] + rendered + text[node.end :]
    *parent_route, key = route
    parent = find(document, parent_route)
    if parent is None or parent.value is None:
        return put(text, parent_route, {key: value})
    if not isinstance(parent.value, dict):
        name = parent_route[-1] if parent_route else "the file"
        raise ValueError(f'"{name}" is not an object')
    return _insert(text, parent, f"{json.dumps(key)}: ", value)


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
    parent = find(document, route[:-1])
    node = find(document, route)
    if parent is None or node is None:
        return text
    position = parent.children.index(node)
    if position == 0:
        return _remove_first(document, parent, node)
    return _remove_after(document, parent.children[position - 1], node)


def _remove_after(document: Document, previous: Node, node: Node) -> str:
    """The comma before it goes too, and so does the space, unless a comment stands there."""
    text = document.text
    comma = document.next_token(previous.end)
    between = text[previous.end : comma] + text[comma + 1 : node.key_start]
    if not between.strip():
        between = ""
    return text[: previous.end] + between + text[node.end :]


def _remove_first(document: Document, parent: Node, node: Node) -> str:
    """The comma after it goes too. A list or object that is left with only space in it closes up."""
    text = document.text
    rest = text[node.end :]
    following = document.next_token(node.end)
    if text[following] == ",":
        rest = text[node.end : following] + text[following + 1 :]
    inside = parent.start + 1
    has_comment_before = bool(text[inside : node.key_start].strip())
    if has_comment_before or len(parent.children) > 1:
        return text[: node.key_start] + rest.lstrip()
    if rest.lstrip().startswith(("]", "}")):
        rest = rest.lstrip()
    return text[:inside] + rest


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _indent_unit(text: str) -> str:
    found = re.search(r'\n([ \t]+)"', text)
    return found[1] if found else "  "


def _indent_at(text: str, offset: int) -> str:
    line_start = text.rfind("\n", 0, offset) + 1
    line = text[line_start:offset]
    return line.removesuffix(line.lstrip(" \t"))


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
    if text[parent.start : parent.end] in ("[]", "{}"):
        entry += newline + outer  # The closing bracket gets a line of its own.
    return text[:inside] + entry + text[inside:]

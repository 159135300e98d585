"""Where values stand in a large text of valid JSON, so that a few can be replaced and every other byte stays.

The json library reads each value. Writing the whole text anew would spell some numbers and escapes otherwise than
JavaScript does, and undo could not bring those back.
"""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

Route = list[Any]
"""The keys and positions that lead to a value."""

_DECODER = json.JSONDecoder()
_BETWEEN_VALUES = re.compile(r"[\s,:\ufeff]*")


@dataclass(frozen=True)
class Member:
    """A value in an object or a list. In a list, its key is an empty span."""

    key_start: int
    key_end: int
    start: int
    end: int
    value: Any


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str


def top_members(text: str) -> dict[str | int, Member]:
    return _members_at(text, _next_token(text, 0))


def members_of(text: str, parent: Member | None) -> dict[str | int, Member]:
    """By key, or by position in a list. Empty unless `parent` is an object or a list."""
    if parent is None:
        return {}
    return _members_at(text, parent.start)


def find(text: str, parent: Member, route: Route) -> Member | None:
    member: Member | None = parent
    for key in route:
        member = members_of(text, member).get(key)
    return member


def cut_out(text: str, member: Member) -> str:
    """The text of a value, indented as if it stood alone."""
    return text[member.start : member.end].replace(_line_break_in(text, member), "\n")


def put_back(text: str, member: Member, changed: str) -> Edit:
    """The reverse of `cut_out`."""
    return Edit(member.start, member.end, changed.replace("\n", _line_break_in(text, member)))


def edited(text: str, edits: list[Edit]) -> str:
    pieces = []
    position = 0
    for edit in sorted(set(edits)):
        pieces.append(text[position : edit.start])
        pieces.append(edit.replacement)
        position = edit.end
    pieces.append(text[position:])
    return "".join(pieces)


def _line_break_in(text: str, member: Member) -> str:
    """A newline, with the indent of the value's key if all its lines have that."""
    line_start = text.rfind("\n", 0, member.key_start) + 1
    indent = text[line_start : member.key_start]
    own_text = text[member.start : member.end]
    if indent.isspace() and own_text.count("\n") == own_text.count("\n" + indent):
        return "\n" + indent
    return "\n"


def _next_token(text: str, position: int) -> int:
    between = _BETWEEN_VALUES.match(text, position)
    assert between is not None
    return between.end()


def _members_at(text: str, opening: int) -> dict[str | int, Member]:
    members: dict[str | int, Member] = {}
    if text[opening] not in "{[":
        return members
    position = _next_token(text, opening + 1)
    while text[position] not in "}]":
        key: str | int = len(members)
        key_end = position
        if text[opening] == "{":
            key, key_end = _DECODER.raw_decode(text, position)
        start = _next_token(text, key_end)
        value, end = _DECODER.raw_decode(text, start)
        members[key] = Member(key_start=position, key_end=key_end, start=start, end=end, value=value)
        position = _next_token(text, end)
    return members

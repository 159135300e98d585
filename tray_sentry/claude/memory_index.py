"""`MEMORY.md`: how much of it loads, and which of its lines belong to a note. See docs/privacy.md."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote

BOM = b"\xef\xbb\xbf"
MAX_LINES = 200
MAX_CHARACTERS = 25_000
LIMITS = f"{MAX_LINES} lines or {MAX_CHARACTERS:,} characters"
_LINK = re.compile(
    rb"(?:(?<=\]\()|(?<=\]\(<)|(?<=\]\(\./))"  # After `](`, `](<` or `](./`,
    rb"(?!<|\./|\w+://)"  # and no web address,
    rb"(?:[^()\r\n]|\([^()\r\n]*+\)){1,300}?\.md"  # a note's name, which may hold pairs of brackets,
    rb"(?=[)>#]| \")"  # up to the link's end, an anchor or a title.
    rb"|\[\[[^\]]{1,300}\]\]"  # Or a wiki link.
)
_ITEM = re.compile(rb"([ \t]*)(?:[-*+]|\d+[.)])\s")
_FRONT_MATTER = re.compile(r"---[ \t\r]*\n.*?^---[ \t\r]*\n", re.DOTALL | re.MULTILINE)
_WORD = re.compile(rb"[\w\x80-\xff][\w./%\x80-\xff-]{0,300}\.md\b")
_BREAKS = (b"#", b"```", b"~~~", b"<!--", b"---")
_MOST_LINES_SPLIT = MAX_LINES * 100


class _Line(NamedTuple):
    number: int
    text: str


def _lines_after_front_matter(text: str) -> list[_Line]:
    lines = [_Line(number, line) for number, line in enumerate(text.split("\n", _MOST_LINES_SPLIT), 1)]
    front_matter = _FRONT_MATTER.match(text)
    if not front_matter:
        return lines
    return lines[front_matter[0].count("\n") :]


def _without_comments(lines: list[_Line]) -> list[_Line]:
    """Comments outside code go, and so do the blank lines that follow them."""
    kept = []
    in_code = False
    in_comment = False
    after_comment = False
    for number, text in lines:
        opens_comment = not in_code and text.lstrip(" ").startswith("<!--")
        if in_comment or opens_comment:
            in_comment = "-->" not in text
            after_comment = True
            text = text.partition("-->")[2]
        elif text.lstrip().startswith(("```", "~~~")):
            in_code = not in_code
        if text.strip() or not after_comment:
            after_comment = False
            kept.append(_Line(number, text))
    return kept


def _trimmed(lines: list[_Line]) -> list[_Line]:
    filled = [position for position, line in enumerate(lines) if line.text.strip()]
    if not filled:
        return []
    kept = lines[filled[0] : filled[-1] + 1]
    kept[0] = _Line(kept[0].number, kept[0].text.lstrip())
    kept[-1] = _Line(kept[-1].number, kept[-1].text.rstrip())
    return kept


def _counted_lines(data: bytes) -> list[_Line]:
    """The lines that count toward the limits."""
    lines = _lines_after_front_matter(data.decode("utf-8-sig", "replace"))
    return _trimmed(_without_comments(lines))


def count_lines(data: bytes) -> int:
    return len(_counted_lines(data))


def first_lost_line(data: bytes) -> int | None:
    """The number of the first line that does not load whole. Claude Code trims the text, and counts UTF-16 units."""
    if len(data) <= MAX_CHARACTERS and data.count(b"\n") < MAX_LINES:
        return None
    characters = 0
    for count, line in enumerate(_counted_lines(data), 1):
        characters += len(line.text.encode("utf-16-le")) // 2
        newlines = count - 1
        if count > MAX_LINES or characters + newlines > MAX_CHARACTERS:
            return line.number
    return None


def as_loaded(data: bytes) -> str:
    """The text that Claude Code gives the model."""
    lost = first_lost_line(data)
    lines = _counted_lines(data)
    if lost is None:
        return "\n".join(line.text for line in lines)
    text = "\n".join(line.text for line in lines if line.number < lost)
    if not text:
        text = lines[0].text[:MAX_CHARACTERS]
    return f"{text}\n\n> WARNING: MEMORY.md is cut off here, since only {LIMITS} of it are loaded."


def _spellings(name: str) -> tuple[bytes, bytes, bytes]:
    """As it is, percent-encoded, and as a wiki link."""
    raw = os.fsencode(name)
    return raw, quote(raw).encode(), b"[[" + raw.removesuffix(b".md") + b"]]"


def entries(lines: list[bytes]) -> list[range]:
    """The lines that belong together: an item with those that it wraps onto. Any other line stands alone."""
    spans: list[range] = []
    item_indent: int | None = None
    item_has_link = False
    for number, line in enumerate(lines):
        if item_indent is not None and _continues_item(line, item_indent, item_has_link):
            spans[-1] = range(spans[-1].start, number + 1)
        else:
            spans.append(range(number, number + 1))
            item_indent = _indent_of_item(line)
            item_has_link = False
        if _LINK.search(line):
            item_has_link = True
    return spans


def _indent_of_item(line: bytes) -> int | None:
    """None if the line does not begin an item of a list."""
    item = _ITEM.match(line.removeprefix(BOM))
    return len(item[1]) if item else None


def _continues_item(line: bytes, item_indent: int, item_has_link: bool) -> bool:
    if not line.strip() or line.lstrip().startswith(_BREAKS):
        return False
    has_link = bool(_LINK.search(line))
    indent = _indent_of_item(line)
    if indent is not None:
        return indent > item_indent and not has_link
    if has_link and item_has_link:
        return line.startswith((b" ", b"\t"))
    return True


def linked(text: bytes) -> set[bytes]:
    """How it spells each note that it refers to."""
    return {match[0] for line in text.splitlines() for match in _references(line)}


def spelt(names: Iterable[str]) -> set[bytes]:
    """All that `linked` may give for these notes."""
    return {spelling for name in names for spelling in _spellings(name)}


def renamed(line: bytes, renames: dict[str, str]) -> bytes:
    """`line` with its references following the notes that get another name."""
    for match in reversed(_references(line)):
        line = line[: match.start()] + _renamed_reference(match[0], renames) + line[match.end() :]
    return line


def _renamed_reference(reference: bytes, renames: dict[str, str]) -> bytes:
    """Spelt in the same way as before."""
    for old, new in renames.items():
        for old_spelling, new_spelling in zip(_spellings(old), _spellings(new), strict=True):
            if reference == old_spelling:
                return new_spelling
    return reference


def _references(line: bytes) -> list[re.Match[bytes]]:
    """The targets of a line's links; or, if it has none, the words in it that name a note."""
    return list(_LINK.finditer(line)) or list(_WORD.finditer(line))

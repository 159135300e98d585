"""Whatever a Markdown text has after an `@`, outside code and comments."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MAX_REST = 400
_MAX_MENTIONS = 500
_SIGN = re.compile(r"(?<![A-Za-zÀ-ɏ0-9\\/@.+=-])(?<![A-Za-z0-9]_)[@＠]")
"""Not that of an address, of a URL, or one that is escaped."""
_MAY_NAME_A_FILE = re.compile(_SIGN.pattern + r" ?\S")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_CODE_ELEMENT = re.compile(r"<(pre|code|script|style|del|s)\b.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_STRUCK_OUT = re.compile(r"~~[^~\n]+~~")
_TAG = re.compile(r"</?[A-Za-z][\w-]*(?:\s[^<>\n]*)?/?>")
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_SECTION_BREAK = re.compile(r"(?<=\n\n)(?=\S)")
"""A line at the margin after an empty one ends every list and quote, but neither fenced code nor HTML."""
_BEARS_ON_MENTIONS = re.compile(r"[@＠<>]|```|~~~")
_PLAIN_SECTION = "text"
_KEPT_AS_WRITTEN = ["emphasis", "entity", "escape", "image", "link", "reference"]


class Mention(NamedTuple):
    line: int
    before: str
    """What its line has before the sign."""
    sign: str
    rest: str
    in_html: bool


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_front_matter(text: str) -> tuple[str, str]:
    """The front matter, and the text with empty lines in its place."""
    match = _FRONT_MATTER.match(text)
    if match is None:
        return "", text
    return match[1], _blank(match) + text[match.end() :]


def without_comments(text: str) -> str:
    return _COMMENT.sub(_blank, text)


def _blank(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


@cache
def _parser(takes_html: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Most instructions have no `@`, and then the tray is spared its memory.

    return MarkdownIt("commonmark", {"html": takes_html}).disable(_KEPT_AS_WRITTEN)


def find(text: str) -> list[Mention]:
    if not _MAY_NAME_A_FILE.search(text):
        return []
    _, body = split_front_matter(text)
    found = []
    for mention in _in_blocks(_without_plain_sections(body), first_line=1, in_html=False):
        found.append(mention)
        if len(found) == _MAX_MENTIONS:
            break
    return found


def _without_plain_sections(text: str) -> str:
    """Each becomes one word and empty lines. Parsing them would be most of the cost of comparing a record."""
    sections = []
    for section in _SECTION_BREAK.split(text):
        if _BEARS_ON_MENTIONS.search(section) or not section.strip():
            sections.append(section)
        else:
            sections.append(_PLAIN_SECTION + "\n" * section.count("\n"))
    return "".join(sections)


def _in_blocks(text: str, first_line: int, in_html: bool) -> Iterator[Mention]:
    for block in _parser(takes_html=not in_html).parse(text):
        if block.map is None or not _SIGN.search(block.content):
            continue
        line = first_line + block.map[0]
        if block.type == "inline":
            yield from _in_prose(_prose_of(block), line, in_html)
        elif block.type == "html_block":
            inner = _CODE_ELEMENT.sub(_blank, without_comments(block.content))
            unindented = "\n".join(each.lstrip() for each in _TAG.sub(" ", inner).split("\n"))
            yield from _in_blocks(unindented, line, in_html=True)


def _prose_of(block: "Token") -> str:
    pieces = []
    for child in block.children or []:
        if child.type == "text":
            pieces.append(child.content)
        elif child.type in ("softbreak", "hardbreak"):
            pieces.append("\n")
        elif child.type == "code_inline":
            pieces.append(" ` ")
        elif child.type == "html_inline" and child.content.startswith("<!--"):
            pieces.append(" " + "\n" * child.content.count("\n"))
        elif child.type == "html_inline":
            pieces.append(child.content)
    return _STRUCK_OUT.sub(" ", _CODE_ELEMENT.sub(_blank, "".join(pieces)))


def _in_prose(prose: str, first_line: int, in_html: bool) -> Iterator[Mention]:
    for number, line in enumerate(prose.split("\n"), first_line):
        for sign in _SIGN.finditer(line):
            before = line[max(0, sign.start() - _MAX_REST) : sign.start()]
            rest = line[sign.end() : sign.end() + _MAX_REST]
            yield Mention(line=number, before=before, sign=sign[0], rest=rest, in_html=in_html)

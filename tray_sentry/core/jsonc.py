"""JSON as people save it: any common encoding, comments, trailing commas, and Windows paths typed as they are.

The result records where each value stands, for messages with a line and for edits that change nothing else.
"""

from tray_sentry.core.jsonc_strings import has_letter_escape, is_escaped, starts_windows_path, unescape
from tray_sentry.core.quickjson import string_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_DEPTH = 100
_WORDS = {"true": True, "false": False, "null": None}
_NUMBER_CHARACTERS = "+-.0123456789eE"
_ENDS_A_WORD = ",:]}/ \t\r\n"
_FOLLOWS_A_STRING = (",", ":", "]", "}")
_INVISIBLE = "\ufeff\u200b\x1a"
"""A byte order mark, a zero-width space, and the end-of-file mark of DOS."""
_ESCAPED_QUOTE = '\\"'
_LOOK_AHEAD = 200
_PATH_BEGINNING = 64


class SyntaxProblem(ValueError):
    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(f"line {line}: {cause}" if line else cause)


class Node:
    """A value and its span. A member of an object also has its `key`, which starts at `key_start`."""

    __slots__ = ("children", "end", "key", "key_start", "start", "value")

    def __init__(self, start: int) -> None:
        self.start = start
        self.end = start
        self.key_start = start
        self.key = ""
        self.value: Any = None
        self.children: list[Node] = []

    def get(self, key: str | int) -> "Node | None":
        """Of two members with one key, the last one counts."""
        if isinstance(key, int):
            return self.children[key]
        for child in reversed(self.children):
            if child.key == key:
                return child
        return None


def _likely_encodings(data: bytes) -> list[str]:
    """By the byte order mark, or else by the zeros in the first character, which is ASCII."""
    if data.startswith(b"\xff\xfe\0\0") or data.startswith(b"\0\0\0", 1):
        return ["utf-32-le"]
    if data.startswith(b"\0\0"):
        return ["utf-32-be"]
    if data.startswith(b"\xff\xfe") or data.startswith(b"\0", 1):
        return ["utf-16-le"]
    if data.startswith((b"\xfe\xff", b"\0")):
        return ["utf-16-be"]
    return ["utf-8", "cp1252"]


def decode(data: bytes) -> tuple[str, str]:
    """The text, with any byte order mark still in it, and the encoding that gives the same bytes back."""
    for encoding in _likely_encodings(data):
        try:
            return data.decode(encoding), encoding
        except UnicodeError:
            continue
    raise SyntaxProblem("it is not text in a known encoding; save it as UTF-8")


def _word_value(word: str) -> object:
    """Raises ValueError for one that is neither a number nor true, false or null."""
    if word in _WORDS:
        return _WORDS[word]
    if any(char not in _NUMBER_CHARACTERS for char in word):
        raise ValueError(word)
    if word.lstrip("-").isdigit():
        return int(word)
    return float(word)


class Document:
    """Parsed text. Beneath the top-level `path_keys`, a backslash in a Windows path is a separator, not an escape.

    Valid JSON is read as JSON, except that "D:\\new\\test" beneath those keys holds no newline and no tab.
    """

    def __init__(self, text: str, path_keys: tuple[str, ...] = ()) -> None:
        self.text = text
        self._path_keys = path_keys
        self._top_key = ""
        self._at = 0
        if not self._peek():
            raise SyntaxProblem("the file is empty")
        self.root = self._value(0)
        if self._peek():
            raise self._problem("there is more text after the closing brace")

    def line_of(self, offset: int) -> int:
        breaks = self.text.count("\n", 0, offset)
        if not breaks:  # Lines may end with a carriage return alone.
            breaks = self.text.count("\r", 0, max(0, offset - 1))
        return breaks + 1

    def _char(self, offset: int) -> str:
        """Empty past the end."""
        return self.text[offset : offset + 1]

    def next_token(self, offset: int) -> int:
        """Where the first thing at or after `offset` starts that is neither space nor comment."""
        self._at = offset
        self._peek()
        return self._at

    def _problem(self, cause: str) -> SyntaxProblem:
        return SyntaxProblem(cause, self.line_of(self._at))

    def _unexpected(self, wanted: str) -> SyntaxProblem:
        found = self._char(self._at)
        if not found:
            return self._problem(f"the file ends where {wanted} should follow")
        if found in "'‘’“”„":
            return self._problem(f'text must stand in straight double quotes ("), not in {found}')
        if found == "`":
            return self._problem("a Markdown fence was copied along with the JSON")
        if self.text.startswith(("<<<<<<<", "=======", ">>>>>>>"), self._at):
            return self._problem("a merge conflict is still marked in the file")
        return self._problem(f"expected {wanted}, found {found!r}")

    def _peek(self) -> str:
        """Moves past spaces and comments, and gives the character that follows. Empty at the end."""
        while char := self._char(self._at):
            if char.isspace() or char in _INVISIBLE:
                self._at += 1
            elif self.text.startswith(("#", "//"), self._at):
                self._at = self._next_of("\r\n")
            elif self.text.startswith("/*", self._at):
                self._skip_block_comment()
            else:
                break
        return char

    def _next_of(self, characters: str) -> int:
        """Where the next of these characters stands, or else the end of the text."""
        at = self._at
        while at < len(self.text) and self.text[at] not in characters:
            at += 1
        return at

    def _skip_block_comment(self) -> None:
        end = self.text.find("*/", self._at + len("/*"))
        if end < 0:
            raise self._problem("a comment is never closed")
        self._at = end + len("*/")

    def _value(self, depth: int) -> Node:
        char = self._peek()
        node = Node(self._at)
        if char in ("{", "[") and depth >= MAX_DEPTH:
            raise self._problem(f"it is nested more than {MAX_DEPTH} levels deep")
        if char == "{":
            node.children = self._members(depth + 1)
            node.value = {child.key: child.value for child in node.children}
        elif char == "[":
            node.children = self._elements(depth + 1)
            node.value = [child.value for child in node.children]
        elif char == '"':
            node.value = self._string(may_be_path=self._top_key in self._path_keys)
        else:
            node.value = self._word()
        node.end = self._at
        return node

    def _members(self, depth: int) -> list[Node]:
        members = []
        self._at += 1
        while self._peek() != "}":
            key_start = self._at
            key = self._key_and_colon()
            if depth == 1:
                self._top_key = key
            member = self._value(depth)
            member.key = key
            member.key_start = key_start
            members.append(member)
            self._skip_comma(closer="}")
        self._at += 1
        return members

    def _elements(self, depth: int) -> list[Node]:
        elements = []
        self._at += 1
        while self._peek() != "]":
            elements.append(self._value(depth))
            self._skip_comma(closer="]")
        self._at += 1
        return elements

    def _key_and_colon(self) -> str:
        if self._peek() != '"':
            raise self._unexpected("a key in double quotes")
        key = self._string(may_be_path=False)
        if self._peek() != ":":
            raise self._unexpected("a colon")
        self._at += 1
        return key

    def _skip_comma(self, closer: str) -> None:
        char = self._peek()
        if char == ",":
            self._at += 1
        elif char != closer:
            raise self._unexpected(f"a comma or {closer}")

    def _word(self) -> object:
        end = self._next_of(_ENDS_A_WORD)
        try:
            value = _word_value(self.text[self._at : end])
        except ValueError:
            raise self._unexpected("a value") from None
        self._at = end
        return value

    def _string(self, may_be_path: bool) -> str:
        value, end = string_at(self.text, self._at)
        if value is None or not self._may_follow_a_string(end):
            return self._typed_string()
        raw = self.text[self._at + 1 : end - 1]
        self._at = end
        if may_be_path and has_letter_escape(raw) and starts_windows_path(raw.removeprefix(_ESCAPED_QUOTE)):
            return unescape(raw, is_path=True)
        return value

    def _may_follow_a_string(self, offset: int) -> bool:
        following = self.text[offset : offset + _LOOK_AHEAD].lstrip()
        return not following or following.startswith(_FOLLOWS_A_STRING)

    def _typed_string(self) -> str:
        """One that is not valid JSON as it stands."""
        start = self._at + 1
        has_doubled_quotes = self._is_pasted_with_quotes(start)
        if has_doubled_quotes:
            start += 1
        beginning = self.text[start : start + _PATH_BEGINNING]
        is_path = bool(self._path_keys) and starts_windows_path(beginning.removeprefix(_ESCAPED_QUOTE))
        # A path can end with a backslash, which then does not escape the closing quote.
        end = self._closing_quote(start, skips_escaped=not is_path or beginning.startswith(_ESCAPED_QUOTE))
        raw = self.text[start:end]
        if end < 0 or "\n" in raw or "\r" in raw:
            raise self._problem("a closing quote is missing")
        self._at = end + 1
        if has_doubled_quotes and self._char(self._at) == '"':
            self._at += 1
        return unescape(raw, is_path)

    def _is_pasted_with_quotes(self, start: int) -> bool:
        """Explorer's "Copy as path" brings its own quotes."""
        if not self._path_keys or self._char(start) != '"':
            return False
        is_empty_string = self._char(start + 1) in (*_FOLLOWS_A_STRING, " ", "\r", "\n", "")
        return not is_empty_string

    def _closing_quote(self, start: int, skips_escaped: bool) -> int:
        """Where it stands, or -1."""
        end = self.text.find('"', start)
        while skips_escaped and end >= 0 and is_escaped(self.text, end):
            end = self.text.find('"', end + 1)
        return end

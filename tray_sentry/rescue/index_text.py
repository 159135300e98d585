"""The lines of a `MEMORY.md` while they are edited, and finding some of them again by a digest of their words."""

import re
from typing import NamedTuple

from tray_sentry.claude import memory_index
from tray_sentry.storage.files import digest


class Passage(NamedTuple):
    """Some lines of an index, known without their text."""

    words: str
    """Their `digest_of`."""
    length: int
    nth: int
    """Which one it is, from 0, of the passages that read alike."""


def digest_of(lines: list[bytes]) -> str:
    """Spaces and line ends do not count, since an editor may change them."""
    return digest(b"\n".join(b" ".join(line.split()) for line in lines))[:24]


def spaces_of(text: bytes) -> list[str]:
    """All that stands before, between and after its words."""
    return [gap.decode("ascii") for gap in re.split(rb"\S+", text)]


def with_spaces(text: bytes, spaces: list[str]) -> bytes:
    """The words of `text`, spaced as they were when `spaces_of` was taken."""
    words = text.split()
    if len(spaces) != len(words) + 1:
        return text
    return b"".join(gap.encode("ascii") + word for gap, word in zip(spaces, [*words, b""], strict=True))


class IndexText:
    def __init__(self, data: bytes | None) -> None:
        data = data or b""
        self.has_bom = data.startswith(memory_index.BOM)
        self.newline = b"\r\n" if b"\r\n" in data else b"\n"
        self.lines = data.removeprefix(memory_index.BOM).splitlines(keepends=True)
        self._starts: dict[int, dict[str, list[int]]] = {}
        """By length and digest, where each passage begins."""

    def as_bytes(self) -> bytes:
        """Only the last line may go without an end."""
        ended = [line if line.endswith((b"\n", b"\r")) else line + self.newline for line in self.lines[:-1]]
        return (memory_index.BOM if self.has_bom else b"") + b"".join(ended + self.lines[-1:])

    def entries(self) -> list[range]:
        return memory_index.entries(self.lines)

    def lines_at(self, span: range) -> list[bytes]:
        return self.lines[span.start : span.stop]

    def text_at(self, span: range) -> bytes:
        return b"".join(self.lines_at(span))

    def passage_at(self, span: range) -> Passage:
        words = digest_of(self.lines_at(span))
        return Passage(words, len(span), self._starts_of(words, len(span)).index(span.start))

    def find(self, passage: Passage) -> range | None:
        starts = self._starts_of(passage.words, passage.length)
        if passage.nth >= len(starts):
            return None
        return range(starts[passage.nth], starts[passage.nth] + passage.length)

    def _starts_of(self, words: str, length: int) -> list[int]:
        if length not in self._starts:
            by_words: dict[str, list[int]] = {}
            for start in range(len(self.lines) - length + 1):
                by_words.setdefault(digest_of(self.lines[start : start + length]), []).append(start)
            self._starts[length] = by_words
        return self._starts[length].get(words, [])

    def append(self, text: bytes) -> range:
        """With this file's line ends."""
        start = len(self.lines)
        self.lines += [line + self.newline for line in text.splitlines()]
        self._starts = {}
        return range(start, len(self.lines))

    def insert(self, position: int, text: bytes) -> None:
        self.lines[position:position] = text.splitlines(keepends=True)
        self._starts = {}

    def remove(self, spans: list[range]) -> None:
        numbers = {number for span in spans for number in span}
        self.lines = [line for number, line in enumerate(self.lines) if number not in numbers]
        self._starts = {}


def digests_of_prose(data: bytes) -> list[str]:
    """Of each entry that has words and lists no note."""
    index = IndexText(data)
    spans = [span for span in index.entries() if index.text_at(span).strip()]
    return [digest_of(index.lines_at(span)) for span in spans if not memory_index.linked(index.text_at(span))]

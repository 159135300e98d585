"""The files as they are now, beside a record of how they once arrived."""

import json
import os
import re
import stat
from functools import cached_property

from tray_sentry.claude.load_record import LoadedFile, LoadRecord
from tray_sentry.core.disk import Disk, read_file
from tray_sentry.core.paths import Key, contains
from tray_sentry.loaded import mentions

MAX_BYTES = 4 * 1024 * 1024
"""Claude Code passes over a larger file."""
_DOCUMENT_SUFFIXES = (".md", ".mdc", ".mdx", ".markdown", ".txt", ".rst")
_NOISY_SHARE = 0.15
"""A few wrong accents leave a text readable."""
_GARBAGE = re.compile("[\x01-\x08\x0e-\x1f\ufffd]")
_HEADER_OF_INIT = "This file provides guidance to"


def is_noise(text: str) -> bool:
    return "\0" in text or len(_GARBAGE.findall(text)) > _NOISY_SHARE * len(text)


def as_written(data: bytes) -> str:
    return mentions.with_plain_line_ends(data.decode(json.detect_encoding(data), "replace"))


def _lines_of(text: str) -> list[str]:
    lines = (" ".join(line.split()) for line in text.splitlines())
    return [line for line in lines if line]


def has_line(text: str, line: str) -> bool:
    return " ".join(line.split()) in _lines_of(text)


def is_document(path: str) -> bool:
    return path.lower().endswith(_DOCUMENT_SUFFIXES)


def _is_absent(path: str) -> bool:
    """Raises where that cannot be told."""
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return True
    return False


def last_change(path: str) -> float:
    """A rename or a new mode shows only in the second of these times."""
    facts = [os.lstat(path)]
    if os.path.exists(path):
        facts.append(os.stat(path))
    return max(max(each.st_mtime, each.st_ctime) for each in facts)


class Files:
    """It remembers what it saw, so make a new one to see changes."""

    def __init__(self, disk: Disk, record: LoadRecord) -> None:
        self.disk = disk
        self.flavour = disk.flavour
        self.record = record
        self._texts: dict[str, str] = {}
        self._identities: dict[str, Key] = {}

    # Now

    def identity(self, path: str) -> Key:
        """Equal for all paths of one file."""
        if path not in self._identities:
            self._identities[path] = self.flavour.key(self.disk.real(path))
        return self._identities[path]

    def lies_in(self, folder: str, path: str) -> bool:
        return contains(self.identity(folder), self.identity(path))

    def is_file(self, path: str) -> bool:
        return self.disk.look(False, lambda native: stat.S_ISREG(os.stat(native).st_mode), path)

    def is_absent(self, path: str) -> bool:
        """Not so for what lies on a mount that hangs, or where we may not look."""
        return self.disk.look(False, _is_absent, path)

    def is_link(self, path: str) -> bool:
        return self.disk.look(False, os.path.islink, path)

    def is_dead_link(self, path: str) -> bool:
        if not self.is_link(path):
            return False
        is_a_circle = self.is_link(self.disk.real(path))
        return is_a_circle or self.is_absent(path)

    def is_readable(self, path: str) -> bool:
        return self.disk.look(False, lambda native: os.access(native, os.R_OK), path)

    def size(self, path: str) -> int:
        return self.disk.look(0, os.path.getsize, path)

    def _may_be_opened(self, path: str) -> bool:
        """An import or a link can name any file, such as one with keys."""
        return is_document(self.disk.real(path))

    def data(self, path: str) -> bytes:
        if not self._may_be_opened(path):
            return b""
        return self.disk.look(b"", lambda native: read_file(native, MAX_BYTES, cut=True), path)

    def text(self, path: str) -> str:
        """As its author sees it."""
        if path not in self._texts:
            self._texts[path] = as_written(self.data(path))
        return self._texts[path]

    def lines(self, path: str) -> list[str]:
        """Those that are meant for the model."""
        _, body = mentions.split_front_matter(self.text(path))
        return _lines_of(mentions.without_comments(body))

    def is_empty(self, path: str) -> bool:
        if not self._may_be_opened(path):
            return not self.size(path)
        return self.is_readable(path) and not self.lines(path)

    def is_copied_into(self, path: str, others: list[str]) -> bool:
        copies = [other for other in others if self.identity(other) != self.identity(path)]
        return self._is_among(path, {line for copy in copies for line in self.lines(copy)})

    def _is_among(self, path: str, other_lines: set[str]) -> bool:
        """A copy for another tool has a title of its own."""
        lines = self.lines(path)
        if lines and lines[0].startswith("# ") and len(lines) > 1:
            lines = lines[1:]
        lines = [line for line in lines if not line.startswith(_HEADER_OF_INIT)]
        return bool(lines) and all(line in other_lines for line in lines)

    def would_be_noise(self, path: str) -> bool:
        return is_noise(self.data(path).decode("utf-8", "replace"))

    # Then

    def has_changed(self, *paths: str) -> bool:
        """Since the record was written."""
        return any(self.disk.look(0.0, last_change, path) > self.record.at for path in paths)

    def has_changed_since_the_start(self, *paths: str) -> bool:
        """For what a session settles once, and a later record only repeats."""
        return any(self.disk.look(0.0, last_change, path) > self.record.first_at for path in paths)

    @cached_property
    def _arrivals(self) -> dict[Key, LoadedFile]:
        return {self.identity(file.path): file for file in reversed(self.record.everything)}

    @cached_property
    def _arrived_lines(self) -> set[str]:
        return {line for file in self.record.everything for line in _lines_of(mentions.without_comments(file.text))}

    def arrival(self, path: str) -> LoadedFile | None:
        return self._arrivals.get(self.identity(path))

    def has_arrived(self, line: str) -> bool:
        return " ".join(line.split()) in self._arrived_lines

    def arrived_another_way(self, path: str) -> bool:
        """As a copy, or as a part of another file."""
        return self._is_among(path, self._arrived_lines)

    def is_named_in_what_arrived(self, name: str) -> bool:
        return any(name in file.text for file in self.record.everything)

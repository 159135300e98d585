"""A transcript's record of the instructions and memory that reached the model. See docs/claude-code.md.

The text in it is only compared, and never stored.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tray_sentry.claude.transcript import is_usable, moment_of
from tray_sentry.core.disk import READ_FLAGS
from tray_sentry.core.messages import TAG
from tray_sentry.core.quickjson import load_object, text_of

_MAX_LINE = 32 * 1024 * 1024
_BUFFER = 96 * 1024
_OPENING = 512
"""A record names its type this near to its start."""
_WANTED = re.compile(rb'"type": ?"(instructions|nested_memory|prompt_snapshot|relocated|message)"')
_MESSAGE = b"message"
_MEMORY_FOLDER = re.compile(r"file-based memory[^`\n]{0,40}`([^\n]+?)[/\\]?`(?:[.,]?\s|\.?$)")
_CUT_NOTICES = ("Only part of it was loaded", "Only the start of this file is shown")
_MEMORY_TYPE = "AutoMem"
_PROJECT_TYPES = ("Project", "Local")
_USER_TYPE = "User"


@dataclass(frozen=True)
class LoadedFile:
    path: str
    type: str
    text: str = field(repr=False)

    @property
    def is_index(self) -> bool:
        return self.type == _MEMORY_TYPE

    @property
    def is_added(self) -> bool:
        """By our plugin, beside the session's own memory."""
        return self.is_index and self.text.startswith(TAG)

    @property
    def is_of_a_project(self) -> bool:
        return self.type in _PROJECT_TYPES

    @property
    def is_of_the_user(self) -> bool:
        return self.type == _USER_TYPE

    @property
    def is_cut(self) -> bool:
        _, _, last_line = self.text.rstrip().rpartition("\n")
        return last_line.startswith(">") and any(notice in last_line for notice in _CUT_NOTICES)


@dataclass
class LoadRecord:
    folder: str
    """Where the session was when it loaded them."""
    at: float
    """When it last did: at its first prompt, on a resume, or after a compaction."""
    files: dict[str, LoadedFile] = field(default_factory=dict)
    pulled_in: dict[str, LoadedFile] = field(default_factory=dict)
    """What came later, with a file that the session read."""
    named_memory: str = ""
    """The folder that the system prompt names."""
    first_at: float = field(init=False)
    """When it first loaded them."""

    def __post_init__(self) -> None:
        self.first_at = self.at

    @property
    def is_renewed(self) -> bool:
        return self.at > self.first_at

    @property
    def index(self) -> LoadedFile | None:
        return next((file for file in self.files.values() if file.is_index and not file.is_added), None)

    @property
    def memory_dir(self) -> str:
        """Empty if the session had no memory, or nothing tells which."""
        if self.index is None:
            return self.named_memory
        return re.sub(r"[/\\][^/\\]*$", "", self.index.path)

    @property
    def everything(self) -> list[LoadedFile]:
        return [*self.files.values(), *self.pulled_in.values()]


def read(path: str) -> LoadRecord | None:
    """None if it has no record, or has moved since. Raises OSError for a file that cannot be read."""
    reading = _Reading()
    for kind, line in _wanted_lines(path):
        if kind == _MESSAGE and reading.record is None and b'"assistant"' in line:
            break  # The model has answered, so this release writes no record.
        if kind == _MESSAGE or (kind == b"prompt_snapshot" and reading.has_snapshot):
            continue
        reading.take(load_object(line))
    return reading.record


def _wanted_lines(path: str) -> Iterator[tuple[bytes, bytes]]:
    """Of a message, only its opening. Other long lines are never held whole."""
    with open(os.open(path, READ_FLAGS), "rb", buffering=_BUFFER) as file:
        while line := file.readline(_BUFFER):
            match = _WANTED.search(line, 0, _OPENING)
            if match and match[1] != _MESSAGE:
                if not line.endswith(b"\n"):
                    line += file.readline(_MAX_LINE)
                if not line.endswith(b"\n"):  # Without this record, the next would say that nothing was loaded.
                    return
                yield match[1], line
                continue
            if match:
                yield _MESSAGE, line[:_OPENING]
            while line and not line.endswith(b"\n"):
                line = file.readline(_BUFFER)


class _Reading:
    def __init__(self) -> None:
        self.record: LoadRecord | None = None
        self.has_snapshot = False
        self._is_void = False

    def take(self, entry: dict[str, Any]) -> None:
        if entry.get("type") == "relocated":
            self.record = None
            self._is_void = True
        attachment = entry.get("attachment")
        if self._is_void or entry.get("isSidechain") is True or not isinstance(attachment, dict):
            return
        kind = attachment.get("type")
        if kind == "instructions":
            self._take_instructions(entry, attachment)
        elif kind == "prompt_snapshot":
            self._take_snapshot(entry, attachment)
        elif kind == "nested_memory" and self.record:
            self.record.pulled_in.update(_by_path([attachment.get("content")]))

    def _begun(self, entry: dict[str, Any]) -> LoadRecord:
        if self.record is None:
            self.record = LoadRecord(folder=text_of(entry, "cwd"), at=moment_of(entry.get("timestamp")) or 0.0)
        return self.record

    def _take_instructions(self, entry: dict[str, Any], attachment: dict[str, Any]) -> None:
        files = attachment.get("files")
        if not isinstance(files, list) or not all(map(_is_a_file, files)):
            # A format that we do not know must not read as "nothing was loaded".
            self.record = None
            self._is_void = True
            return
        record = self._begun(entry)
        if text_of(entry, "cwd") != record.folder:  # It may have been resumed elsewhere.
            return
        record.at = moment_of(entry.get("timestamp")) or record.at
        if attachment.get("changed") is not True:
            record.files = {}
        removed = attachment.get("removed")
        if isinstance(removed, list):
            record.files = {path: file for path, file in record.files.items() if path not in removed}
        record.files.update(_by_path(files))

    def _take_snapshot(self, entry: dict[str, Any], attachment: dict[str, Any]) -> None:
        self.has_snapshot = True
        record = self._begun(entry)
        sections = attachment.get("systemPrompt")
        if not isinstance(sections, list):
            sections = [sections]
        for section in sections:
            if isinstance(section, str) and (match := _MEMORY_FOLDER.search(section)) and is_usable(match[1]):
                record.named_memory = match[1]
                return


def _is_a_file(described: Any) -> bool:
    if not isinstance(described, dict):
        return False
    return is_usable(text_of(described, "path")) and isinstance(described.get("content"), str)


def _by_path(described: list[Any]) -> dict[str, LoadedFile]:
    files = {}
    for each in described:
        if _is_a_file(each):
            path = each["path"]
            files[path] = LoadedFile(path, text_of(each, "type"), text_of(each, "content"))
    return files

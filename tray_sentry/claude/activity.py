"""What a session did, from the records of its own tool calls. What anyone merely said is never looked at.

See docs/privacy.md. Most of a transcript is messages, so lines are searched as bytes and few are ever parsed.
"""

import os
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, BinaryIO, NamedTuple

from tray_sentry.claude import titles
from tray_sentry.claude.transcript import is_usable
from tray_sentry.core.disk import READ_FLAGS
from tray_sentry.core.quickjson import load_object, text_of

CHUNK = 96 * 1024
"""From 128 KB on, each buffer would be fresh memory from the system, which costs more than the search."""
MAX_LINE = 4 * 1024 * 1024
_EDGE = 1024
"""A record's `cwd` stands this near to one of its ends, and the message lies between."""
_LONGEST_TITLE_LINE = 4 * _EDGE
_TITLE_OPENING = 200
_LONGEST_BRANCH = 200
_LONGEST_CALL_ID = 100
_NO_FIELD = b"\n"
"""No line begins with it."""
_CALL = b'"tool_use"'
_NESTED = b'"nested_memory"'
_CWD = b'"cwd"'
_EDITING = ("Edit", "MultiEdit", "NotebookEdit")
_READING = ("Read", "NotebookRead", "Grep", "Glob", "LS")
_OUTCOME = re.compile(rb'"(?:is_error": ?true|type": ?"update")')
_TEXT = rb'"(?:[^"\\]|\\.)*+"'
_CWD_FIELD = re.compile(rb'"cwd"\s*:\s*' + _TEXT)
_CUT_CALL = re.compile(
    rb'"role": ?"assistant".*?(\{"type": ?"tool_use", ?"id": ?%b, ?"name": ?%b, ?"input": ?\{'
    rb'(?:"replace_all": ?\w+, ?)?"(?:file|notebook)_path": ?%b)' % (_TEXT, _TEXT, _TEXT)
)


class Act(Enum):
    EDITED = auto()
    WROTE = auto()
    """A whole file, which is new unless REPLACED follows."""
    REPLACED = auto()
    """The write with this id was of a file that was there before."""
    READ = auto()
    SEARCHED = auto()
    """Its path is a folder."""
    MOVED = auto()
    """The shell's folder changed."""
    GOT_INSTRUCTIONS = auto()
    """Its path is a file of instructions that came with a read."""
    FAILED = auto()
    """The call with this id was refused, or did not work."""


class Event(NamedTuple):
    act: Act
    path: str = ""
    cwd: str = ""
    """What a relative path starts from."""
    call_id: str = ""


class Reader:
    """Reads on from `offset`, and keeps what it learns on the way. Only whole lines count."""

    def __init__(self, offset: int = 0, title_rank: int = 0, title_at: int = 0) -> None:
        self.offset = offset
        self.title_rank = title_rank
        self.title_at = title_at
        self.branch: str | None = None
        """That of the last message, or None if none was read."""
        self._cwd_field = _NO_FIELD
        """The last `cwd` as it was written, so that a line with the same need not be parsed."""
        self._has_calls = offset > 0
        self._path = ""

    def events(self, path: str, budget: float = float("inf")) -> Iterator[Event]:
        """It stops at the first line end after `budget` bytes."""
        self._path = path
        stop = self.offset + budget
        with open(os.open(path, READ_FLAGS), "rb", buffering=0) as file:
            file.seek(self.offset)
            data = b""
            while self.offset < stop and (chunk := file.read(CHUNK)):
                data += chunk
                whole = data.rfind(b"\n") + 1
                yield from self._lines(data, whole)
                self.offset += whole
                data = data[whole:]
                if len(data) > MAX_LINE:
                    if not _skip_to_the_next_line(file):
                        return
                    yield from self._overlong(data[:CHUNK])
                    self.offset = file.tell()
                    data = b""

    def _overlong(self, opening: bytes) -> Iterator[Event]:
        """Only its start is kept, which names the file of a huge write."""
        if call := _CUT_CALL.search(opening):
            block = load_object(call[1] + b"}}")
            yield from _calls({"type": "assistant", "message": {"content": [block]}})
        elif self.title_rank < titles.PROMPT and titles.is_cut_prompt(opening):
            self.title_rank = titles.PROMPT
            self.title_at = self.offset

    def _lines(self, data: bytes, size: int) -> Iterator[Event]:
        """CPython finds a word about twice as fast backwards, so `rfind` is used wherever either would do."""
        last_call = data.rfind(_CALL, 0, size)
        last_nested = -1
        if self._has_calls or last_call >= 0:
            last_nested = data.rfind(_NESTED, 0, size)
        last_message = None
        start = 0
        while start < size:
            end = data.find(b"\n", start)
            cwd_at = _find_cwd(data, start, end)
            is_message = cwd_at >= 0
            if is_message:
                last_message = slice(start, end)
            has_title = self.title_rank < titles.PROMPT if is_message else _may_be_a_title(data, start, end)
            has_moved = is_message and not data.startswith(self._cwd_field, cwd_at)
            has_call = start <= last_call and data.rfind(_CALL, start, end) >= 0
            has_outcome = self._has_calls and _OUTCOME.search(data, start, end) is not None
            if start <= last_nested and data.rfind(_NESTED, start, end) >= 0:
                yield from _nested_instructions(load_object(data[start:end]))
            if has_title or has_moved or has_call or has_outcome:
                record = load_object(data[start:end])
                if has_title:
                    self._note_title(record, self.offset + start)
                if has_moved:
                    yield from self._move(record, data[cwd_at:end])
                yield from _calls(record)
            if has_call:
                self._has_calls = True
            start = end + 1
        if last_message:
            self.branch = _branch_of(load_object(data[last_message]))

    def _note_title(self, record: dict[str, Any], offset: int) -> None:
        rank = titles.rank_of(record, self._path)
        is_renewed = rank == self.title_rank and rank > titles.PROMPT
        if rank > self.title_rank or is_renewed:
            self.title_rank = rank
            self.title_at = offset

    def _move(self, record: dict[str, Any], from_its_cwd: bytes) -> Iterator[Event]:
        cwd = text_of(record, "cwd")
        if not is_usable(cwd):
            return
        if field := _CWD_FIELD.match(from_its_cwd):
            is_the_records_own = load_object(b"{%b}" % field[0]).get("cwd") == cwd
            self._cwd_field = field[0] if is_the_records_own else _NO_FIELD
        yield Event(Act.MOVED, cwd)


def _skip_to_the_next_line(file: BinaryIO) -> bool:
    """False if this one is not yet whole."""
    while chunk := file.read(CHUNK):
        line_end = chunk.find(b"\n")
        if line_end >= 0:
            file.seek(line_end + 1 - len(chunk), os.SEEK_CUR)
            return True
    return False


def _find_cwd(data: bytes, start: int, end: int) -> int:
    """Where that field of the line begins, or -1."""
    if end - start <= _EDGE:
        return data.rfind(_CWD, start, end)
    near_the_end = data.rfind(_CWD, end - _EDGE, end)
    if near_the_end >= 0:
        return near_the_end
    return data.find(_CWD, start, start + _EDGE)


def _may_be_a_title(data: bytes, start: int, end: int) -> bool:
    if end - start >= _LONGEST_TITLE_LINE:
        return False
    return titles.OPENING.search(data, start, start + _TITLE_OPENING) is not None


def _branch_of(record: dict[str, Any]) -> str:
    branch = text_of(record, "gitBranch")[:_LONGEST_BRANCH]
    return "" if branch == "HEAD" else branch  # Outside git, Claude Code writes HEAD.


def _nested_instructions(record: dict[str, Any]) -> Iterator[Event]:
    attachment = record.get("attachment")
    if not isinstance(attachment, dict) or attachment.get("type") != "nested_memory" or record.get("isSidechain"):
        return
    if is_usable(path := text_of(attachment, "path")):
        yield Event(Act.GOT_INSTRUCTIONS, path)


def _calls(record: dict[str, Any]) -> Iterator[Event]:
    message = record.get("message")
    blocks = message.get("content") if isinstance(message, dict) else None
    if not isinstance(blocks, list):
        return
    for block in blocks:
        if isinstance(block, dict) and (event := _outcome(record, block) or _call(record, block)):
            yield event


def _outcome(record: dict[str, Any], block: dict[str, Any]) -> Event | None:
    if block.get("type") != "tool_result":
        return None
    call_id = text_of(block, "tool_use_id")
    if block.get("is_error") is True:
        return Event(Act.FAILED, call_id=call_id)
    result = record.get("toolUseResult")
    if isinstance(result, dict) and result.get("type") == "update":
        return Event(Act.REPLACED, call_id=call_id)
    return None


def _call(record: dict[str, Any], block: dict[str, Any]) -> Event | None:
    given = block.get("input")
    if block.get("type") != "tool_use" or record.get("type") != "assistant" or not isinstance(given, dict):
        return None
    name = block.get("name")
    file = text_of(given, "file_path") or text_of(given, "notebook_path")
    if name == "Write":
        act = Act.WROTE
    elif name in _EDITING:
        act = Act.EDITED
    elif name in _READING:
        act = Act.READ if file else Act.SEARCHED
    else:
        return None
    path = file or text_of(given, "path")
    if not is_usable(path):
        return None
    return Event(act, path, cwd=text_of(record, "cwd"), call_id=text_of(block, "id")[:_LONGEST_CALL_ID])

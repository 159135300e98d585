"""What a session did, from the records of its own tool calls. What anyone merely said is never looked at.

See docs/privacy.md. Most of a transcript is messages, so lines are searched as bytes and few are ever parsed.
"""

import os
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from tray_sentry.claude import titles
from tray_sentry.claude.transcript import is_usable
from tray_sentry.core.disk import READ_FLAGS
from tray_sentry.core.quickjson import load_object, text_of

CHUNK = 96 * 1024
"""From 128 KB on, each buffer would be fresh memory from the system, which costs more than the search."""
MAX_LINE = 4 * 1024 * 1024
_EDGE = 1024
"""A record's `cwd` stands this near to one of its ends, and the message lies between."""
_EDITING = ("Edit", "MultiEdit", "NotebookEdit")
_READING = ("Read", "NotebookRead", "Grep", "Glob", "LS")
_OUTCOME = re.compile(rb'"(?:is_error": ?true|type": ?"update")')
_TEXT = rb'"(?:[^"\\]|\\.)*+"'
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
        self.offset, self.title_rank, self.title_at = offset, title_rank, title_at
        self.branch: str | None = None
        """That of the last message, or None if none was read."""
        self._cwd_field = b"\n"
        self._has_calls = offset > 0

    def events(self, path: str, budget: float = float("inf")) -> Iterator[Event]:
        """It stops at the first line end after `budget` bytes."""
        descriptor = os.open(path, READ_FLAGS)
        try:
            stop = self.offset + budget
            os.lseek(descriptor, self.offset, os.SEEK_SET)
            data = opening = b""
            skipped = 0
            while self.offset < stop and (chunk := os.read(descriptor, CHUNK)):
                data += chunk
                if opening and (end := data.find(b"\n") + 1):
                    yield from self._overlong(opening)
                    self.offset += skipped + end
                    data, opening, skipped = data[end:], b"", 0
                if not opening and (end := data.rfind(b"\n") + 1):
                    yield from self._lines(data, end)
                    self.offset += end
                    data = data[end:]
                if opening or len(data) > MAX_LINE:
                    opening, skipped, data = opening or data[:CHUNK], skipped + len(data), b""
        finally:
            os.close(descriptor)

    def _overlong(self, opening: bytes) -> Iterator[Event]:
        """Only its start is kept, which names the file of a huge write."""
        if call := _CUT_CALL.search(opening):
            yield from _calls({"type": "assistant", "message": {"content": [load_object(call[1] + b"}}")]}})
        elif not self.title_rank and titles.is_cut_prompt(opening):
            self.title_rank, self.title_at = titles.PROMPT, self.offset

    def _lines(self, data: bytes, size: int) -> Iterator[Event]:
        """CPython finds a word about twice as fast backwards, so `rfind` is used wherever either would do."""
        find, rfind, may_be_title = data.find, data.rfind, titles.OPENING.search
        last_call = rfind(b'"tool_use"', 0, size)
        last_nested = rfind(b'"nested_memory"', 0, size) if self._has_calls or last_call >= 0 else -1
        last_message = None
        start = 0
        while start < size:
            end = find(b"\n", start)
            has_call = start <= last_call and rfind(b'"tool_use"', start, end) >= 0
            if end - start <= _EDGE:
                cwd_at = rfind(b'"cwd"', start, end)
            elif (cwd_at := rfind(b'"cwd"', end - _EDGE, end)) < 0:
                cwd_at = find(b'"cwd"', start, start + _EDGE)
            has_moved = cwd_at >= 0 and not data.startswith(self._cwd_field, cwd_at)
            has_error = self._has_calls and _OUTCOME.search(data, start, end) is not None
            if cwd_at >= 0:
                last_message = (start, end)
                has_title = not self.title_rank
            else:
                has_title = end - start < 4 * _EDGE and may_be_title(data, start, start + 200) is not None
            if start <= last_nested and find(b'"nested_memory"', start, end) >= 0:
                yield from _nested_instructions(load_object(data[start:end]))
            if has_call or has_moved or has_error or has_title:
                record = load_object(data[start:end])
                if has_title and (rank := titles.rank_of(record)) >= max(self.title_rank, 1):
                    self.title_rank, self.title_at = rank, self.offset + start
                if has_moved and is_usable(cwd := text_of(record, "cwd")):
                    if field := re.match(rb'"cwd"\s*:\s*' + _TEXT, data[cwd_at:end]):
                        self._cwd_field = field[0] if load_object(b"{%b}" % field[0]).get("cwd") == cwd else b"\n"
                    yield Event(Act.MOVED, cwd)
                yield from _calls(record)
                self._has_calls |= has_call
            start = end + 1
        if last_message:
            branch = text_of(load_object(data[slice(*last_message)]), "gitBranch")[:200]
            self.branch = "" if branch == "HEAD" else branch  # Outside git, Claude Code writes HEAD.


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
    return Event(act, path, text_of(record, "cwd"), text_of(block, "id")[:100]) if is_usable(path) else None

"""The few fields that we take from a transcript, in bounded memory. See docs/privacy.md."""

import contextlib
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from tray_sentry.core.disk import READ_FLAGS, NotRegularFile
from tray_sentry.core.paths import is_too_deep
from tray_sentry.core.quickjson import load_object, object_of, text_of

MAX_BYTES = 64 * 1024 * 1024
"""How far into a transcript we look for the start, and back from its end for a move."""
MAX_PATH = 32767
FIRST_READ = 2048
CHUNK = 256 * 1024
EDGE = 64 * 1024
"""How much of each end of a long record is kept. The message is in the middle, and the fields are around it."""
_TAIL = 1024 * 1024
_LAST_RECORDS = 20
_MAX_ATTEMPTS = 24
_EARLIEST_DATE = 86400
LATEST_DATE = 32e9
"""Every system can show the moments between those two as dates."""
_RELOCATED = b'"relocatedCwd"'
_FIELD = re.compile(
    rb'"(?<!\\")(?:cwd|timestamp|entrypoint|sessionId|isSidechain)"\s*:\s*(?:"(?:[^"\\]|\\.)*+"|true|false)'
)


@dataclass(slots=True)
class Head:
    size: int
    modified: float
    cwd: str = ""
    started: float | None = None
    entrypoint: str = ""
    session_id: str = ""
    is_subagent: bool = False
    is_stub: bool = False
    """It holds no message at all, but only records such as a title."""


def read_head(path: str) -> Head:
    """Reads up to the first record that has a `cwd`. Raises OSError for anything but a readable regular file."""
    descriptor = os.open(path, READ_FLAGS)
    try:
        facts = os.fstat(descriptor)
        if not stat.S_ISREG(facts.st_mode):
            raise NotRegularFile(path)
        record = _first_with_cwd(_records(descriptor))
        is_stub = not record and facts.st_size < EDGE and _has_no_message(descriptor)
    finally:
        os.close(descriptor)
    cwd = text_of(record, "cwd")
    return Head(
        size=facts.st_size,
        modified=facts.st_mtime,
        cwd=cwd if is_usable(cwd) else "",
        started=moment_of(record.get("timestamp")),
        entrypoint=text_of(record, "entrypoint")[:40],
        session_id=text_of(record, "sessionId")[:100],
        is_subagent=record.get("isSidechain") is True,
        is_stub=is_stub,
    )


def _first_with_cwd(records: Iterator[dict[str, Any]]) -> dict[str, Any]:
    for record in records:
        if text_of(record, "cwd"):
            return record
    return {}


def branched_from(path: str) -> str:
    """The id of the session that `/branch` copied it from. Empty for any other, and if it cannot be read."""
    record = _first_with_cwd(_readable_records(path))
    return text_of(object_of(record, "forkedFrom"), "sessionId")


def copied_from_folders(path: str, began_in: str) -> list[str]:
    """Where a fork's conversation ran before. Each copied record gets the fork's `cwd`, but keeps its content."""
    folders: list[str] = []
    for record in _readable_records(path):
        attachment = object_of(record, "attachment")
        if attachment.get("type") != "environment" or record.get("cwd") != began_in:
            continue
        folder = text_of(object_of(attachment, "snapshot"), "workingDirectory")
        if is_usable(folder) and folder not in (began_in, *folders):
            folders.append(folder)
    return folders


def shows_where_it_began(path: str) -> bool:
    """A fork of a compacted conversation lacks its beginning, and old releases wrote no `environment` record."""
    for record in _readable_records(path):
        if record.get("type") == "assistant" or record.get("subtype") == "compact_boundary":
            return False
        if object_of(record, "attachment").get("type") == "environment":
            return True
    return False


def _readable_records(path: str) -> Iterator[dict[str, Any]]:
    with contextlib.suppress(OSError), open(os.open(path, READ_FLAGS), "rb") as file:
        yield from _records(file.fileno())


def _has_no_message(descriptor: int) -> bool:
    os.lseek(descriptor, 0, os.SEEK_SET)
    for line in os.read(descriptor, EDGE).split(b"\n"):
        if line.strip() and load_object(line).get("type") in (None, "user", "assistant"):
            return False
    return True


def _last_records(path: str, key: bytes) -> list[dict[str, Any]]:
    """The last few that may have that key."""
    with open(os.open(path, READ_FLAGS), "rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _TAIL))
        lines = [line for line in file.read(_TAIL).split(b"\n") if key in line]
    return [load_object(line) for line in lines[-_LAST_RECORDS:]]


def last_message_time(path: str) -> float:
    """The latest time among the records near its end, or 0. A fork's first records have its parent's times."""
    records = _last_records(path, b'"timestamp"')
    moments = [moment_of(record.get("timestamp")) or 0 for record in records]
    return max(moments, default=0)


def last_release(path: str) -> tuple[int, ...]:
    """That of the Claude Code which wrote to it last. Empty if no record near its end tells."""
    for record in reversed(_last_records(path, b'"version"')):
        if release := re.match(r"(\d{1,6})\.(\d{1,6})\.(\d{1,6})", text_of(record, "version")):
            return tuple(map(int, release.groups()))
    return ()


def is_usable(folder: str) -> bool:
    return 0 < len(folder) <= MAX_PATH and "\0" not in folder and not is_too_deep(folder)


def is_plausible(moment: float) -> bool:
    """Whether every system can show it as a date."""
    return _EARLIEST_DATE < moment < LATEST_DATE


def moment_of(text: Any) -> float | None:
    try:
        parsed = datetime.fromisoformat(text)
        if parsed.tzinfo is None:
            parsed = parsed.replace(tzinfo=UTC)
        moment = parsed.timestamp()
    except (TypeError, ValueError, OverflowError):
        return None
    return moment if is_plausible(moment) else None


def _may_have_cwd(data: bytes) -> bool:
    return data.rfind(b'"cwd"') >= 0  # Twice as fast as `in`, which a first audit of long prompts feels.


class _Line:
    """One that is being read. Of a long one, only the two ends are kept."""

    def __init__(self) -> None:
        self._opening = b""
        """Empty until the line has proved long."""
        self._pieces: list[bytes] = []

    def add(self, piece: bytes) -> None:
        self._pieces.append(piece)
        if sum(map(len, self._pieces)) <= 2 * EDGE:
            return
        if not self._opening:
            self._opening = b"".join(self._pieces[:-1])[:EDGE]
        del self._pieces[:-1]

    def finish(self, last_piece: bytes) -> dict[str, Any]:
        """Its top-level fields, or none if it cannot have a `cwd`."""
        if not self._opening:
            whole = b"".join([*self._pieces, last_piece])
            return load_object(whole) if _may_have_cwd(whole) else {}
        ending = (self._pieces[-1] + last_piece)[-EDGE:]
        if not (_may_have_cwd(ending) or _may_have_cwd(self._opening)):
            return {}
        return _leading_fields(self._opening) | _trailing_fields(ending)

    def unfinished(self) -> dict[str, Any]:
        """It may be half written. Its end could then be an inner object's, so only its start is sure."""
        if self._opening:
            return _leading_fields(self._opening)
        written = b"".join(self._pieces)
        return load_object(written) or _leading_fields(written)


def _chunks(descriptor: int) -> Iterator[bytes]:
    """Small ones at first, since the record that is wanted is usually near the start."""
    total = 0
    while total < MAX_BYTES:
        size = EDGE if total > 4 * FIRST_READ else FIRST_READ
        chunk = os.read(descriptor, size)
        if not chunk:
            return
        total += len(chunk)
        yield chunk


def _records(descriptor: int) -> Iterator[dict[str, Any]]:
    """The top-level fields of each record that may have a `cwd`."""
    line = _Line()
    for chunk in _chunks(descriptor):
        start = 0
        while (end := chunk.find(b"\n", start)) >= 0:  # Far faster than `split` over long lines.
            yield line.finish(chunk[start:end])
            line = _Line()
            start = end + 1
        line.add(chunk[start:])
    yield line.unfinished()


def _leading_fields(opening: bytes) -> dict[str, Any]:
    """A field is top-level exactly if one brace after it completes the record."""
    ends = [match.end() for match in _FIELD.finditer(opening)]
    for end in reversed(ends[:_MAX_ATTEMPTS]):
        if record := load_object(opening[:end] + b"}"):
            return record
    return {}


def _trailing_fields(ending: bytes) -> dict[str, Any]:
    """A field is top-level exactly if one brace before it makes the rest of the line a single object."""
    starts = [match.start() for match in _FIELD.finditer(ending)]
    for start in starts[-_MAX_ATTEMPTS:]:
        wrapped = load_object(b'{"record":[{' + ending[start:] + b",0]}").get("record")
        if isinstance(wrapped, list) and len(wrapped) == 2 and wrapped[1] == 0:
            return dict(wrapped[0])
    return {}


def relocations(path: str) -> Iterator[str]:
    """The folders that `/cd` or a rescue moved the session to, latest first."""
    for block in _blocks_from_the_end(path):
        if _RELOCATED not in block:
            continue
        for line in reversed(block.split(b"\n")):
            if _RELOCATED not in line:
                continue
            record = load_object(line)
            folder = text_of(record, "relocatedCwd")
            if record.get("type") == "relocated" and is_usable(folder):
                yield folder


def _blocks_from_the_end(path: str) -> Iterator[bytes]:
    """Each begins at the start of a line. Of a long line, only the start is kept."""
    with open(os.open(path, READ_FLAGS), "rb", buffering=0) as file:
        end = file.seek(0, os.SEEK_END)
        floor = max(0, end - MAX_BYTES)
        size = FIRST_READ  # After a relink, what is wanted is the last record.
        cut_line = b""
        while end > floor:
            start = max(floor, end - size)
            file.seek(start)
            block = file.read(end - start) + cut_line
            if start > 0:
                cut_line, _, block = block.partition(b"\n")
                cut_line = cut_line[:EDGE]
            yield block
            end = start
            size = CHUNK

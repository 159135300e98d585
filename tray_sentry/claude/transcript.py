"""The few fields that we take from a transcript, in bounded memory. See docs/privacy.md."""

import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from tray_sentry.core.disk import READ_FLAGS, NotRegularFile
from tray_sentry.core.paths import is_too_deep
from tray_sentry.core.quickjson import load_object, text_of

MAX_BYTES = 64 * 1024 * 1024
"""How far into a transcript we look for the start, and back from its end for a move."""
MAX_PATH = 32767
FIRST_READ, CHUNK = 2048, 256 * 1024
EDGE = 64 * 1024
"""How much of each end of a long record is kept. The message is in the middle, and the fields are around it."""
_TAIL = 1024 * 1024
_MAX_ATTEMPTS = 24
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
        record = next((record for record in _records(descriptor) if text_of(record, "cwd")), {})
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


def _has_no_message(descriptor: int) -> bool:
    os.lseek(descriptor, 0, os.SEEK_SET)
    kinds = (load_object(line).get("type") for line in os.read(descriptor, EDGE).split(b"\n") if line.strip())
    return not any(kind in (None, "user", "assistant") for kind in kinds)


def _last_records(path: str, key: bytes) -> list[dict[str, Any]]:
    """The last few that may have that key."""
    with open(os.open(path, READ_FLAGS), "rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _TAIL))
        lines = [line for line in file.read(_TAIL).split(b"\n") if key in line]
    return [load_object(line) for line in lines[-20:]]


def last_message_time(path: str) -> float:
    """The latest time among the records near its end, or 0. A fork's first records have its parent's times."""
    return max((moment_of(record.get("timestamp")) or 0 for record in _last_records(path, b'"timestamp"')), default=0)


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
    return 86400 < moment < 32e9


def moment_of(text: Any) -> float | None:
    try:
        parsed = datetime.fromisoformat(text)
        moment = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    except (TypeError, ValueError, OverflowError):
        return None
    return moment if is_plausible(moment) else None


def _records(descriptor: int) -> Iterator[dict[str, Any]]:
    """The top-level fields of each record that may have a `cwd`."""
    opening, total = b"", 0
    pieces: list[bytes] = []  # Of the current line. Larger reads, or one growing buffer, would keep needing new memory.
    while total < MAX_BYTES and (chunk := os.read(descriptor, EDGE if total > 4 * FIRST_READ else FIRST_READ)):
        total += len(chunk)
        start = 0
        while (end := chunk.find(b"\n", start)) >= 0:  # Far faster than `split` over long lines.
            pieces.append(chunk[start:end])
            if opening:
                ending = b"".join(pieces[-2:])[-EDGE:]
                if ending.rfind(b'"cwd"') >= 0 or opening.rfind(b'"cwd"') >= 0:  # Twice as fast as `in`.
                    yield _leading_fields(opening) | _trailing_fields(ending)
            elif b'"cwd"' in (line := b"".join(pieces)):
                yield load_object(line)
            opening, pieces, start = b"", [], end + 1
        pieces.append(chunk[start:])
        if sum(map(len, pieces)) > 2 * EDGE:
            opening = opening or b"".join(pieces[:-1])[:EDGE]
            del pieces[:-1]
    # The last line may be half written. Its end could then be an inner object's, so only its start is sure.
    rest = b"".join(pieces)
    yield (not opening and load_object(rest)) or _leading_fields(opening or rest)


def _leading_fields(opening: bytes) -> dict[str, Any]:
    """A field is top-level exactly if one brace after it completes the record."""
    ends = [match.end() for match in _FIELD.finditer(opening)][:_MAX_ATTEMPTS]
    return next(filter(None, (load_object(opening[:end] + b"}") for end in reversed(ends))), {})


def _trailing_fields(ending: bytes) -> dict[str, Any]:
    """A field is top-level exactly if one brace before it makes the rest of the line a single object."""
    for start in [match.start() for match in _FIELD.finditer(ending)][-_MAX_ATTEMPTS:]:
        wrapped = load_object(b'{"record":[{' + ending[start:] + b",0]}").get("record")
        if isinstance(wrapped, list) and len(wrapped) == 2 and wrapped[1] == 0:
            return dict(wrapped[0])
    return {}


def relocations(path: str) -> Iterator[str]:
    """The folders that `/cd` or a rescue moved the session to, latest first."""
    with open(os.open(path, READ_FLAGS), "rb", buffering=0) as file:
        end = file.seek(0, os.SEEK_END)
        floor = max(0, end - MAX_BYTES)
        carried, size = b"", FIRST_READ  # After a relink, it is the last record.
        while end > floor:
            start = max(floor, end - size)
            file.seek(start)
            block = file.read(end - start) + carried
            first, _, whole_lines = block.partition(b"\n") if start else (b"", b"", block)
            if b'"relocatedCwd"' in whole_lines:
                for line in reversed(whole_lines.split(b"\n")):
                    record = load_object(line) if b'"relocatedCwd"' in line else {}
                    if record.get("type") == "relocated" and is_usable(folder := text_of(record, "relocatedCwd")):
                        yield folder
            end, size = start, CHUNK
            carried = first[:EDGE]

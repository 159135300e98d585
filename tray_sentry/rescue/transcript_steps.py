"""The steps for a transcript: adding a record, dropping a shorter copy, and a move that Claude Code made itself."""

import errno
import itertools
import json
import mmap
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tray_sentry.claude.projects import SUFFIX
from tray_sentry.core.quickjson import load_object
from tray_sentry.core.text import short_path
from tray_sentry.rescue.file_moves import (
    digest_of_start,
    drafting,
    exists,
    first_bytes,
)
from tray_sentry.rescue.steps import DropCopy, Move, MoveFolder, Step
from tray_sentry.storage import files

_MAX_RECORD = 64 * 1024


@dataclass
class Append(Step):
    """Adds a record to a transcript that was `offset` bytes long."""

    offset: int
    data: str
    keep_time: bool
    modified_ns: int = 0
    """Its time before the move. Release 1.0 did not record it."""

    def _span(self, size: int) -> tuple[int, int]:
        """Where the record stands, whole or cut short by a full disk; else an empty span at the end."""
        if size <= self.offset:
            return size, size
        record = self.data.encode("latin-1")
        with open(self.path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            start = content.find(record, self.offset)
            if start >= 0:
                return start, start + len(record)
            if size - self.offset < len(record) and record.startswith(content[self.offset :]):
                return self.offset, size
        return size, size

    def apply(self) -> None:
        """The journal puts it on the disk, with all the others."""
        try:
            before = os.stat(self.path)
        except FileNotFoundError:
            return
        start, end = self._span(before.st_size)
        written = end - start
        missing = self.data.encode("latin-1")[written:]
        if missing:
            with open(self.path, "ab") as file:
                file.write(missing)
        has_become_older = os.stat(self.path).st_mtime_ns < before.st_mtime_ns
        if not (self.keep_time or has_become_older):
            return
        modified_ns = before.st_mtime_ns
        is_only_addition = start == self.offset and end == before.st_size
        if written and is_only_addition and self.modified_ns:  # A crash may have come before its time was put back.
            modified_ns = self.modified_ns
        os.utime(self.path, ns=(before.st_atime_ns, modified_ns))

    def revert(self) -> None:
        if not exists(self.path):
            return
        start, end = self._span(os.path.getsize(self.path))
        before = os.stat(self.path)
        if end == before.st_size:
            self._cut_off(start, before)
        elif start < end:
            self._cut_out(start, end)

    def _cut_off(self, start: int, before: os.stat_result) -> None:
        """For a record that nothing follows."""
        if start < before.st_size:
            os.truncate(self.path, start)
        modified_ns = before.st_mtime_ns
        if self.modified_ns and start == self.offset:
            modified_ns = self.modified_ns
        os.utime(self.path, ns=(before.st_atime_ns, modified_ns))

    def _cut_out(self, start: int, end: int) -> None:
        """For a record that later ones follow."""
        if self.data.startswith("\n"):
            start += 1  # That newline now parts the old end from what came later.
        with drafting(self.path, self.path) as draft, open(self.path, "rb") as original:
            draft.writelines(first_bytes(self.path, start))
            original.seek(end)
            shutil.copyfileobj(original, draft)


def relocation(session_id: str, folder: str) -> str:
    """The record by which Claude Code knows where a session was moved to."""
    record = {"type": "relocated", "sessionId": session_id, "relocatedCwd": folder}
    return json.dumps(record, separators=(",", ":")) + "\n"


def appending(present_path: str, path: str, records: str, keep_time: bool) -> Append:
    """For a transcript that is at `present_path` now, and will be at `path` by then."""
    with open(present_path, "rb", buffering=0) as file:
        facts = os.fstat(file.fileno())
        file.seek(max(0, facts.st_size - 1))
        lacks_an_end = file.read(1) not in (b"", b"\n")
    data = ("\n" if lacks_an_end else "") + records
    return Append(path, facts.st_size, data, keep_time, facts.st_mtime_ns)


def _last_relocations(path: str, size: int) -> bytes:
    """Those that end the file. A move adds one to one copy and not to the other."""
    with open(path, "rb") as file:
        file.seek(max(0, size - _MAX_RECORD))
        lines = file.read(_MAX_RECORD).splitlines(keepends=True)
    ending = b""
    while lines and load_object(lines[-1]).get("type") == "relocated":
        ending = lines.pop() + ending
    return ending


@dataclass
class DropEarlierPart(DropCopy):
    """Deletes a transcript that its twin begins with."""

    ending: str
    """What it has after that shared part."""

    @classmethod
    def plan(cls, path: str, twin: str) -> "DropEarlierPart | None":
        """None if the two have gone separate ways."""
        if os.path.islink(path) or os.path.islink(twin) or not (os.path.isfile(path) and os.path.isfile(twin)):
            return None
        facts = os.stat(path)
        ending = _last_relocations(path, facts.st_size)
        size = facts.st_size - len(ending)
        digest = digest_of_start(path, size)
        if digest_of_start(twin, size) != digest:
            return None
        return cls(path, twin, size, digest, facts.st_mode & 0o7777, facts.st_mtime_ns, ending.decode("latin-1"))

    def apply(self) -> None:
        if not (exists(self.path) and exists(self.twin)):  # The twin may have taken its place already.
            return
        is_unchanged = os.path.getsize(self.path) == self.size + len(self.ending)
        if not is_unchanged or digest_of_start(self.twin, self.size) != self.digest:
            raise FileExistsError(errno.EEXIST, "it has changed meanwhile, so it is not deleted", self.path)
        files.remove(Path(self.path))

    def _content(self, size: int) -> Iterator[bytes]:
        return itertools.chain(super()._content(size), [self.ending.encode("latin-1")])


@dataclass
class MovedByClaudeCode(Step):
    """Only for undo: `/cd` has taken a running session's transcript from `path` to `target`."""

    target: str
    origin_folder: str

    @property
    def session_id(self) -> str:
        return os.path.basename(self.path).removesuffix(SUFFIX)

    def apply(self) -> None:
        pass

    def revert(self) -> str | None:
        if exists(self.target):
            if remark := Move(self.path, self.target).revert():
                return remark
        elif not exists(self.path):
            return f"The session is no longer in {short_path(os.path.dirname(self.target))}, or never had a prompt."
        side_folder = self.target.removesuffix(SUFFIX)
        remark = MoveFolder(self.path.removesuffix(SUFFIX), side_folder).revert() if exists(side_folder) else None
        record = relocation(self.session_id, self.origin_folder)
        if not _last_relocations(self.path, os.path.getsize(self.path)).endswith(record.encode()):
            appending(self.path, self.path, record, keep_time=True).apply()
        return remark

    def folders(self) -> set[str]:
        return {os.path.dirname(self.path), os.path.dirname(self.target)}

"""The steps that edit a note or an index of notes."""

import os
from dataclasses import dataclass
from pathlib import Path

from tray_sentry.claude import memory_index
from tray_sentry.core import notes
from tray_sentry.core.text import listed, plain, short_path
from tray_sentry.rescue.steps import Step
from tray_sentry.storage import files
from tray_sentry.storage.files import digest


@dataclass
class Lines(Step):
    """Adds lines to an index, or takes them out. Digests tell whether someone else has changed it since."""

    adding: bool
    lines: list[tuple[int, str]]
    """Each with its position in the file that has them."""
    newline: str
    """What had to be put after the last line of the file that lacks them, if anything."""
    digest_with: str
    digest_without: str

    def apply(self) -> None:
        self._change(self.adding)

    def revert(self) -> None:
        self._change(not self.adding)

    def _change(self, add: bool) -> None:
        before = files.read_if_there(Path(self.path))
        if digest(before) != (self.digest_with if add else self.digest_without):
            exact = digest(before) == (self.digest_without if add else self.digest_with)
            after = self.put_in(before or b"", exact) if add else self._taken_out(before, exact)
            files.swap(Path(self.path), before, after)

    def put_in(self, data: bytes, exact: bool) -> bytes:
        lines = (data + self.newline.encode() if exact else data).splitlines(keepends=True)
        present = set(map(bytes.strip, lines))
        if not exact and self._block_in(lines) is not None:
            return data
        for position, text in self.lines:
            line = text.encode("latin-1")
            if exact:
                lines.insert(position, line)
            elif line.strip() not in present or (self.adding and not memory_index.linked(line)):
                lines.insert(len(lines) if self.adding else position, line.rstrip(b"\n") + b"\n")
        return b"".join(line if line.endswith((b"\n", b"\r")) else line + b"\n" for line in lines[:-1]) + lines[-1]

    def _block_in(self, lines: list[bytes]) -> int | None:
        """Where our lines last stand together."""
        ours, all_lines = [text.encode("latin-1").strip() for _, text in self.lines], list(map(bytes.strip, lines))
        return next((at for at in reversed(range(len(lines))) if all_lines[at : at + len(ours)] == ours), None)

    def _taken_out(self, data: bytes | None, exact: bool) -> bytes | None:
        if data is None or (exact and not self.digest_without):
            return None
        lines = data.splitlines(keepends=True)
        if not exact and (at := self._block_in(lines)) is not None:
            return b"".join(lines[:at] + lines[at + len(self.lines) :])
        for position, text in reversed(self.lines):
            same = [number for number, line in enumerate(lines) if line.strip() == text.encode("latin-1").strip()]
            if exact or (same and text.strip()):
                del lines[position if exact else same[-1]]
        return b"".join(lines).removesuffix(self.newline.encode() if exact else b"")

    def folders(self) -> set[str]:
        return {os.path.dirname(os.path.realpath(self.path))}


@dataclass
class FollowRenames(Step):
    """Keeps a moved note's links on the notes that had to take another name."""

    renames: dict[str, str]
    changed_lines: list[int]
    digest_before: str
    digest_after: str

    def apply(self) -> None:
        self._change(self.renames, self.digest_before, self.digest_after)

    def revert(self) -> None:
        self._change({new: old for old, new in self.renames.items()}, self.digest_after, self.digest_before)

    def _change(self, renames: dict[str, str], start: str, goal: str) -> None:
        before = files.read_if_there(Path(self.path))
        if before is not None and digest(before) != goal:
            lines = before.splitlines(keepends=True)
            for number in self.changed_lines if digest(before) == start else range(len(lines)):
                lines[number] = memory_index.renamed(lines[number], renames)
            files.swap(Path(self.path), before, b"".join(lines))


@dataclass
class KeepLaterNotes(Step):
    """Only for undo: notes that were written since the move stay where they are, with their lines of the index."""

    source: str
    earlier: list[str]
    """The notes that `path` had before the move."""

    def apply(self) -> None:
        pass

    def revert(self) -> str | None:
        later = [name for name in notes.names_in(self.path) if name not in self.earlier]
        if not later:
            return None
        staying, returned = memory_index.spelt(later), memory_index.spelt(notes.names_in(self.source))
        own, other = Path(self.path, notes.INDEX), Path(self.source, notes.INDEX)
        data, present = files.read_if_there(other), files.read_if_there(own)
        lines = (data or b"").splitlines(keepends=True)
        kept, rest = [], []
        for entry in (b"".join(lines[span.start : span.stop]) for span in memory_index.entries(lines)):
            links = memory_index.linked(entry)
            if links & staying and entry.strip() not in (present or b""):
                kept.append(entry.rstrip(b"\n") + b"\n")
            if links & returned or not links & staying:
                rest.append(entry)
        if kept:
            files.swap(own, present, (present.rstrip(b"\n") + b"\n" if present else b"") + b"".join(kept))
        if data is not None:
            files.swap(other, data, b"".join(rest))
        return f"Written since, and left in {short_path(self.path)}: {listed(list(map(plain, later[:10])))}."

    def folders(self) -> set[str]:
        return {self.path, self.source}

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

_NAMES_SHOWN = 10


def _with_newline(text: bytes) -> bytes:
    return text.rstrip(b"\n") + b"\n"


def _joined(lines: list[bytes]) -> bytes:
    """Only the last line may go without an end."""
    ended = []
    for line in lines[:-1]:
        if line.endswith((b"\n", b"\r")):
            ended.append(line)
        else:
            ended.append(line + b"\n")
    return b"".join(ended) + lines[-1]


@dataclass
class Lines(Step):
    """Adds lines to a text file, or takes them out. Digests tell whether someone else has changed it since.

    It holds their text, so only journals of version 1 have it for an index.
    """

    adding: bool
    lines: list[tuple[int, str]]
    """Each with its position in the file that has them."""
    newline: str
    """What had to be put after the last line of the file that lacks them, if anything."""
    digest_with: str
    digest_without: str

    def apply(self) -> None:
        if self.adding:
            self._add()
        else:
            self._remove()

    def revert(self) -> None:
        if self.adding:
            self._remove()
        else:
            self._add()

    def _add(self) -> None:
        before = files.read_if_there(Path(self.path))
        if digest(before) == self.digest_with:
            return
        after = self.put_in(before or b"", exact=digest(before) == self.digest_without)
        files.swap(Path(self.path), before, after)

    def _remove(self) -> None:
        before = files.read_if_there(Path(self.path))
        if before is None or digest(before) == self.digest_without:
            return
        if digest(before) == self.digest_with:
            files.swap(Path(self.path), before, self._taken_out_by_position(before))
        else:
            files.swap(Path(self.path), before, self._taken_out_by_text(before))

    def put_in(self, data: bytes, exact: bool) -> bytes:
        """`exact` says that `data` is as it was when this was planned, so that the positions hold."""
        if exact:
            return self._put_in_by_position(data)
        return self._put_in_where_missing(data)

    def _encoded_lines(self) -> list[tuple[int, bytes]]:
        return [(position, text.encode("latin-1")) for position, text in self.lines]

    def _put_in_by_position(self, data: bytes) -> bytes:
        lines = (data + self.newline.encode()).splitlines(keepends=True)
        for position, line in self._encoded_lines():
            lines.insert(position, line)
        return _joined(lines)

    def _put_in_where_missing(self, data: bytes) -> bytes:
        lines = data.splitlines(keepends=True)
        if self._block_in(lines) is not None:
            return data
        present = {line.strip() for line in lines}
        for position, line in self._encoded_lines():
            is_missing = line.strip() not in present
            if self.adding and (is_missing or not memory_index.linked(line)):
                lines.append(_with_newline(line))
            elif is_missing:
                lines.insert(position, _with_newline(line))
        return _joined(lines)

    def _block_in(self, lines: list[bytes]) -> int | None:
        """Where our lines last stand together."""
        ours = [line.strip() for _, line in self._encoded_lines()]
        stripped = [line.strip() for line in lines]
        for start in reversed(range(len(lines))):
            if stripped[start : start + len(ours)] == ours:
                return start
        return None

    def _taken_out_by_position(self, data: bytes) -> bytes | None:
        """None if there was no file without our lines."""
        if not self.digest_without:
            return None
        lines = data.splitlines(keepends=True)
        for position, _ in reversed(self.lines):
            del lines[position]
        return b"".join(lines).removesuffix(self.newline.encode())

    def _taken_out_by_text(self, data: bytes) -> bytes:
        lines = data.splitlines(keepends=True)
        start = self._block_in(lines)
        if start is not None:
            del lines[start : start + len(self.lines)]
            return b"".join(lines)
        for _, text in reversed(self.lines):
            ours = text.encode("latin-1").strip()
            same = [number for number, line in enumerate(lines) if line.strip() == ours]
            if same and text.strip():
                del lines[same[-1]]
        return b"".join(lines)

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
        if before is None or digest(before) == goal:
            return
        lines = before.splitlines(keepends=True)
        numbers = self.changed_lines
        if digest(before) != start:  # It was edited since, so a link may be on any line.
            numbers = list(range(len(lines)))
        for number in numbers:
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
        self._keep_entries_of(later)
        names = listed([plain(name) for name in later[:_NAMES_SHOWN]])
        return f"Written since, and left in {short_path(self.path)}: {names}."

    def _keep_entries_of(self, later: list[str]) -> None:
        """Takes them from the source's index into our own. One that also links to a returned note is in both."""
        staying = memory_index.spelt(later)
        returned = memory_index.spelt(notes.names_in(self.source))
        own_index = Path(self.path, notes.INDEX)
        source_index = Path(self.source, notes.INDEX)
        source_data = files.read_if_there(source_index)
        own_data = files.read_if_there(own_index)
        if source_data is None:
            return
        lines = source_data.splitlines(keepends=True)
        for_own = []
        for_source = []
        for span in memory_index.entries(lines):
            entry = b"".join(lines[span.start : span.stop])
            links = memory_index.linked(entry)
            if links & staying and entry.strip() not in (own_data or b""):
                for_own.append(_with_newline(entry))
            if links & returned or not links & staying:
                for_source.append(entry)
        if for_own:
            beginning = _with_newline(own_data) if own_data else b""
            files.swap(own_index, own_data, beginning + b"".join(for_own))
        files.swap(source_index, source_data, b"".join(for_source))

    def folders(self) -> set[str]:
        return {self.path, self.source}

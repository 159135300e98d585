"""The steps that change a `MEMORY.md`. They hold digests and positions, and take all text from the files themselves."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from tray_sentry.claude import memory_index, titles
from tray_sentry.core.text import counted, listed, plain, short_path
from tray_sentry.rescue.index_text import IndexText, Passage, digest_of, with_spaces
from tray_sentry.rescue.steps import Step
from tray_sentry.storage import files
from tray_sentry.storage.files import digest


class Entry(NamedTuple):
    """One entry of the source's index, and what becomes of it."""

    position: int
    in_source: Passage
    in_target: Passage
    spaces: list[str]
    is_added: bool
    """Otherwise the target has it in the same words already."""
    is_cut: bool
    """Otherwise it also lists a note that stays."""
    notes: list[str]
    """Those that it lists and that undo takes out of the target again, by their names there."""


def _write_back(path: str, before: bytes | None, index: IndexText, original_digest: str) -> None:
    """After our lines are out: without the line end that we added, or without the file, if that is how it was."""
    after = index.as_bytes()
    if not after and original_digest == digest(None):
        files.swap(Path(path), before, None)
        return
    unended = after.removesuffix(index.newline)
    files.swap(Path(path), before, unended if digest(unended) == original_digest else after)


@dataclass
class MoveEntries(Step):
    """From the index at `path` to the one at `target`. They are added to the one before they leave the other."""

    target: str
    entries: list[Entry]
    renames: dict[str, str]
    target_digest: str
    """From before the move."""
    earlier_entries: list[str]
    """The digests of the target's own entries that list a note by the name of one that moves."""
    deletes_source: bool
    source_has_bom: bool
    source_mode: int
    source_modified_ns: int

    def __post_init__(self) -> None:
        super().__post_init__()
        stored = [Entry(*values) for values in self.entries]  # A journal has them as lists.
        self.entries = [e._replace(in_source=Passage(*e.in_source), in_target=Passage(*e.in_target)) for e in stored]

    def folders(self) -> set[str]:
        return {os.path.dirname(os.path.realpath(path)) for path in (self.path, self.target)}

    def apply(self) -> None:
        source_before = files.read_if_there(Path(self.path))
        target_before = files.read_if_there(Path(self.target))
        source = IndexText(source_before)
        target = IndexText(target_before)
        found = [(entry, span) for entry in self.entries if (span := source.find(entry.in_source))]
        missing = [span for entry, span in found if not target.find(entry.in_target)]
        for span in missing:
            target.append(renamed(source.text_at(span), self.renames))
        if missing:
            files.swap(Path(self.target), target_before, target.as_bytes())

        source.remove([span for entry, span in found if entry.is_cut])
        if self.deletes_source and not source.lines:
            files.swap(Path(self.path), source_before, None)
        elif any(entry.is_cut for entry, _ in found):
            files.swap(Path(self.path), source_before, source.as_bytes())

    def revert(self) -> str | None:
        source_before = files.read_if_there(Path(self.path))
        target_before = files.read_if_there(Path(self.target))
        source = IndexText(source_before)
        target = IndexText(target_before)
        lacking = [entry for entry in self.entries if not source.find(entry.in_source)]
        edited = self._edited_entries(target)

        changed = 0
        growth = 0
        to_remove = []
        for entry in self.entries:
            span = edited.get(entry.position) or target.find(entry.in_target)
            if span is None:
                is_blank = len(entry.spaces) == 1
                if entry in lacking and not is_blank:
                    changed += 1
                continue
            text = renamed(target.text_at(span), {new: old for old, new in self.renames.items()})
            if entry.position in edited:
                _insert_unless_there(source, entry.position + growth, text)
                growth += len(span) - entry.in_source.length
            elif entry.is_cut and entry in lacking:
                source.insert(entry.position + growth, with_spaces(text, entry.spaces))
            if entry.is_added:
                to_remove.append(span)

        self._restore_source(source_before, source)
        if to_remove:
            target.remove(to_remove)
            _write_back(self.target, target_before, target, self.target_digest)
        if not changed:
            return None
        return (
            f"Not put back in {short_path(self.path)}: {counted(changed, 'line')} that "
            f"{short_path(self.target)} has in other words now, or no longer has."
        )

    def _edited_entries(self, target: IndexText) -> dict[int, range]:
        """Where entries stand that were reworded since, by their position in the source. They go with their notes."""
        untouched = {*self.earlier_entries, *(entry.in_target.words for entry in self.entries)}
        others = [span for span in target.entries() if digest_of(target.lines_at(span)) not in untouched]
        edited = {}
        for entry in self.entries:
            span = next((span for span in others if _lists_any(target.text_at(span), entry.notes)), None)
            if span is None or not entry.is_added:
                continue
            own_lines = _without_what_follows(target, span, entry.in_target.length)
            copy = target.find(entry.in_target)
            if copy is None or (copy.start == span.start and copy != own_lines):
                edited[entry.position] = own_lines
                others.remove(span)
        return edited

    def _restore_source(self, before: bytes | None, source: IndexText) -> None:
        if before is not None:
            files.swap(Path(self.path), before, source.as_bytes())
            return
        if not self.deletes_source and not source.lines:
            return

        def finish(draft: Path) -> None:
            os.chmod(draft, self.source_mode)
            os.utime(draft, ns=(self.source_modified_ns, self.source_modified_ns))

        source.has_bom = self.source_has_bom
        files.make_private_folder(Path(self.path).parent)
        with files.replacing(Path(self.path), finish) as draft:
            draft.write(source.as_bytes())


def renamed(text: bytes, renames: dict[str, str]) -> bytes:
    return b"".join(memory_index.renamed(line, renames) for line in text.splitlines(keepends=True))


def _lists_any(text: bytes, names: list[str]) -> bool:
    return bool(memory_index.linked(text) & memory_index.spelt(names))


def _without_what_follows(index: IndexText, span: range, length: int) -> range:
    """Of lines that were added to an entry of that length, only indented ones are surely a part of it."""
    stop = min(span.stop, span.start + length)
    while stop < span.stop and index.lines[stop].startswith((b" ", b"\t")):
        stop += 1
    return range(span.start, stop)


def _insert_unless_there(index: IndexText, position: int, text: bytes) -> None:
    lines = text.splitlines()
    if not index.find(Passage(digest_of(lines), len(lines), nth=0)):
        index.insert(position, text)


def line_for(name: str, note: str) -> bytes:
    """An entry as Claude writes one. `note` is the path from which its description is read."""
    is_plain = not any(character.isspace() or character in "()<>" for character in name)
    link = name if is_plain else quote(os.fsencode(name))
    title = plain(name.removesuffix(".md")).replace("[", "(").replace("]", ")")
    description = titles.description_of(note)
    return os.fsencode(f"- [{title}]({link})" + (f" — {description}" if description else ""))


@dataclass
class ListNotes(Step):
    """Gives notes a line in the index beside them. Claude hears of no note that an index lacks."""

    lines: dict[str, str]
    """By each note's name, the digest of its `line_for`."""
    index_digest: str
    """From before."""

    def folders(self) -> set[str]:
        return {os.path.dirname(os.path.realpath(self.path))}

    def apply(self) -> None:
        before = files.read_if_there(Path(self.path))
        index = IndexText(before)
        unlisted = [name for name in self.lines if not _lists_any(before or b"", [name])]
        for name in unlisted:
            index.append(line_for(name, os.path.join(os.path.dirname(self.path), name)))
        if unlisted:
            files.swap(Path(self.path), before, index.as_bytes())

    def revert(self) -> str | None:
        before = files.read_if_there(Path(self.path))
        index = IndexText(before)
        spans = [span for words in self.lines.values() if (span := index.find(Passage(words, length=1, nth=0)))]
        if spans:
            index.remove(spans)
            _write_back(self.path, before, index, self.index_digest)
        reworded = [plain(name) for name in self.lines if _lists_any(index.as_bytes(), [name])]
        if not reworded:
            return None
        return f"{short_path(self.path)} still lists {listed(reworded)}, since that was edited after the move."

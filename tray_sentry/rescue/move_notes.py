"""Planning the move of notes, with their lines of the index and their links to each other."""

import functools
import os
import posixpath
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from tray_sentry.claude import memory_index
from tray_sentry.claude.projects import is_link
from tray_sentry.core import notes
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import Refused
from tray_sentry.rescue import note_steps, steps
from tray_sentry.rescue.planner import Planner
from tray_sentry.storage import files
from tray_sentry.storage.files import digest


class NoteMove(NamedTuple):
    path: str
    """A note, or the whole index."""
    source_dir: str
    target_dir: str

    @property
    def name(self) -> str:
        return os.path.relpath(self.path, self.source_dir).replace(os.sep, "/")


def plan(planner: Planner, moves: list[NoteMove]) -> list[str]:
    """Call it once for a plan. Returns a line of the preview for each move."""
    return _NoteMoves(planner, moves).plan()


def _text_of(path: str) -> bytes:
    return (files.read_if_there(Path(path)) or b"") if path.endswith(".md") and not is_link(path) else b""


def _index_of(memory_dir: str) -> bytes | None:
    path = os.path.join(memory_dir, notes.INDEX)
    if not os.path.lexists(path):
        return None
    data = notes.read_index(memory_dir)
    size = os.path.getsize(path) if os.path.isfile(path) else None
    if size is None or size > notes.MAX_INDEX_BYTES or (not data and (size or is_link(path))):
        raise Refused(f"{short_path(path)} is a link, too large or unreadable, so notes cannot be moved safely.")
    return data


def _seen_from(name: str, renames: dict[str, str]) -> dict[str, str]:
    """A note in a subfolder links relative to that."""
    folder = posixpath.dirname(name) or "."
    return {posixpath.relpath(old, folder): posixpath.relpath(new, folder) for old, new in renames.items()}


class _NoteMoves:
    def __init__(self, planner: Planner, moves: list[NoteMove]) -> None:
        self._planner, self._moves = planner, moves
        self._new_names: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        self._whole = {(move.source_dir, move.target_dir) for move in moves if move.name == notes.INDEX}
        self._gained: defaultdict[str, list[bytes]] = defaultdict(list)
        self._leaving: defaultdict[str, set[int]] = defaultdict(set)
        # Positions mean something in one reading only, and Claude Code or another move may write at any time.
        self._index_of = functools.cache(_index_of)

    def plan(self) -> list[str]:
        pairs = dict.fromkeys((move.source_dir, move.target_dir) for move in self._moves)
        for source_dir, target_dir in pairs:
            self._planner.plan.steps.append(
                note_steps.KeepLaterNotes(target_dir, source_dir, notes.names_in(target_dir))
            )
        apart = self._to_keep_apart()
        lines = [self._move(move, may_merge=move not in apart) for move in self._moves]
        for move in self._moves:
            self._follow_renames(move)
        for pair in pairs:
            self._take_entries(*pair, is_only_source=[target for _, target in pairs].count(pair[1]) == 1)
        # Lines are added to an index before they leave another.
        for target_dir, entries in self._gained.items():
            self._add_entries(target_dir, entries)
        for source_dir, positions in self._leaving.items():
            self._cut(source_dir, positions)
        return lines

    def _to_keep_apart(self) -> set[NoteMove]:
        """Notes whose name is taken by another. So is one that reads the same, but links to such a note."""
        occupants = {move: self._planner.occupant(os.path.join(move.target_dir, move.name)) for move in self._moves}
        taken = {move: other for move, other in occupants.items() if other is not None and move.name != notes.INDEX}
        apart = {move for move, other in taken.items() if not steps.have_same_content(move.path, other)}
        newly = apart
        while newly:
            names = {move.name: move.name for move in newly}
            newly = {
                move
                for move in taken.keys() - apart
                if memory_index.linked(_text_of(move.path)) & memory_index.spelt(_seen_from(move.name, names))
            }
            apart = apart | newly
        return apart

    def _move(self, move: NoteMove, may_merge: bool) -> str:
        name = move.name
        if name == notes.INDEX:
            return f"{notes.INDEX}: its lines are added to the project's"
        target = os.path.join(move.target_dir, *name.split("/"))
        outcome = ": an identical note is already there" if self._planner.occupant(target) is not None else ""
        new_name = move._replace(path=self._planner.move(move.path, target, may_merge), source_dir=move.target_dir).name
        self._new_names[move.source_dir, move.target_dir][name] = new_name
        if new_name != name:
            outcome = f": another note has that name, so it becomes {plain(new_name)}"
        return f"Note {plain(name)}{outcome}"

    def _follow_renames(self, move: NoteMove) -> None:
        names = self._new_names[move.source_dir, move.target_dir]
        renames = _seen_from(move.name, {old: new for old, new in names.items() if old != new})
        target = os.path.join(move.target_dir, *names.get(move.name, "").split("/"))
        if not renames or self._planner.occupant(target) != move.path:
            return
        before = _text_of(move.path).splitlines(keepends=True)
        after = [memory_index.renamed(line, renames) for line in before]
        if changed := [number for number, line in enumerate(before) if line != after[number]]:
            digests = (digest(b"".join(before)), digest(b"".join(after)))
            self._planner.plan.steps.append(note_steps.FollowRenames(target, renames, changed, *digests))

    def _take_entries(self, source_dir: str, target_dir: str, is_only_source: bool) -> None:
        data = self._index_of(source_dir)
        if data is None:
            return
        names = self._new_names[source_dir, target_dir]
        renames = {old: new for old, new in names.items() if old != new}
        is_whole = (source_dir, target_dir) in self._whole
        if is_whole and is_only_source and not renames and self._index_of(target_dir) is None:
            self._planner.move(os.path.join(source_dir, notes.INDEX), os.path.join(target_dir, notes.INDEX))
            self._warn_of_overflow(target_dir, data)
            return
        moving = {move.name for move in self._moves if move.source_dir == source_dir}
        ours, staying = memory_index.spelt(names), memory_index.spelt(set(notes.names_in(source_dir)) - moving)
        lines = data.splitlines(keepends=True)
        self._leaving[source_dir] |= set()
        for span in memory_index.entries(lines):
            entry = [line.removeprefix(memory_index.BOM) for line in lines[span.start : span.stop]]
            links = memory_index.linked(b"".join(entry))
            if is_whole or links & ours:
                self._gained[target_dir].append(b"".join(memory_index.renamed(line, renames) for line in entry))
                self._leaving[source_dir].update(() if links & staying else span)

    def _add_entries(self, memory_dir: str, entries: list[bytes]) -> None:
        """Every line is kept, except an entry for a note that the index already has in the same words."""
        before = self._index_of(memory_dir)
        lines = (before or b"").removeprefix(memory_index.BOM).splitlines(keepends=True)
        known = {tuple(b"".join(lines[span.start : span.stop]).split()) for span in memory_index.entries(lines)}
        new = [entry for entry in entries if not (memory_index.linked(entry) and tuple(entry.split()) in known)]
        if b"".join(new).strip() and b"".join(entries).split() != b"".join(lines).split():
            added = [line for entry in new for line in entry.splitlines()]
            self._warn_of_overflow(memory_dir, append(self._planner, os.path.join(memory_dir, notes.INDEX), added))

    def _cut(self, source_dir: str, positions: set[int]) -> None:
        path = os.path.join(source_dir, notes.INDEX)
        if any(source == source_dir for source, _ in self._whole):
            self._planner.set_aside(path)
        elif positions:
            old = (self._index_of(source_dir) or b"").splitlines(keepends=True)
            rest = b"".join(line for position, line in enumerate(old) if position not in positions)
            cut = [(position, old[position].decode("latin-1")) for position in sorted(positions)]
            self._planner.plan.steps.append(note_steps.Lines(path, False, cut, "", digest(b"".join(old)), digest(rest)))

    def _warn_of_overflow(self, memory_dir: str, index: bytes) -> None:
        if line := memory_index.first_lost_line(index):
            self._planner.plan.warnings.append(
                f"{short_path(os.path.join(memory_dir, notes.INDEX))} will be too long. Claude Code loads only "
                f"{memory_index.LIMITS}, so it will ignore everything from line {line} on."
            )


def append(planner: Planner, path: str, lines: list[bytes]) -> bytes:
    """Plans lines for the end of a text file, and returns its content with them."""
    before = files.read_if_there(Path(path))
    newline = "\r\n" if b"\r\n" in (before or b"") else "\n"
    count = len((before or b"").splitlines())
    added = [(count + number, line.decode("latin-1") + newline) for number, line in enumerate(lines)]
    lead = newline if before and not before.endswith((b"\n", b"\r")) else ""
    step = note_steps.Lines(path, True, added, lead, "", digest(before))
    after = step.put_in(before or b"", exact=True)
    step.digest_with = digest(after)
    planner.make_folder(os.path.dirname(path))
    planner.plan.steps.append(step)
    return after

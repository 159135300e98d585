"""Planning the move of notes, with their links to each other. `move_entries` plans for their lines of the index."""

import os
import posixpath
from pathlib import Path
from typing import NamedTuple

from tray_sentry.claude import memory_index
from tray_sentry.claude.projects import is_link
from tray_sentry.core import notes
from tray_sentry.core.text import plain
from tray_sentry.rescue import file_moves, note_steps
from tray_sentry.rescue.move_entries import Indexes, Transfer
from tray_sentry.rescue.planner import Planner
from tray_sentry.storage import files
from tray_sentry.storage.files import digest


class NoteMove(NamedTuple):
    path: str
    """A note, or the whole index."""
    source_dir: str
    target_dir: str
    is_copy: bool = False
    """Whether it also stays in the source."""
    new_name: str = ""
    """The name that it should get, if not its own."""
    only: tuple[str, ...] = ()
    """Of an index: the digests of the entries that go, if not all do."""

    @property
    def name(self) -> str:
        return _name_in(self.source_dir, self.path)


def _name_in(memory_dir: str, path: str) -> str:
    return os.path.relpath(path, memory_dir).replace(os.sep, "/")


def _path_in(memory_dir: str, name: str) -> str:
    return os.path.join(memory_dir, *name.split("/"))


def plan(planner: Planner, moves: list[NoteMove]) -> list[str]:
    """Call it once for a plan. Returns a line of the preview for each move."""
    lines, _ = plan_transfers(planner, moves)
    return lines


def plan_transfers(planner: Planner, moves: list[NoteMove]) -> tuple[list[str], list[Transfer]]:
    """Like `plan`, and also tells what becomes of each note."""
    transfers: dict[tuple[str, str], Transfer] = {}
    for source_dir, target_dir in ((move.source_dir, move.target_dir) for move in moves):
        if (source_dir, target_dir) not in transfers:
            transfers[source_dir, target_dir] = Transfer(source_dir, target_dir, {}, set(), takes_whole_index=False)
            planner.plan.steps.append(note_steps.KeepLaterNotes(target_dir, source_dir, notes.names_in(target_dir)))

    apart = _to_keep_apart(planner, moves)
    lines = []
    for move in moves:
        lines.append(_move(planner, move, transfers[move.source_dir, move.target_dir], may_merge=move not in apart))
    for move in moves:
        _follow_renames(planner, move, transfers[move.source_dir, move.target_dir])
    Indexes(planner).follow(list(transfers.values()))
    return lines, list(transfers.values())


def _text_of(path: str) -> bytes:
    if not path.endswith(".md") or is_link(path):
        return b""
    return files.read_if_there(Path(path)) or b""


def _seen_from(name: str, renames: dict[str, str]) -> dict[str, str]:
    """A note in a subfolder links relative to that."""
    folder = posixpath.dirname(name) or "."
    return {posixpath.relpath(old, folder): posixpath.relpath(new, folder) for old, new in renames.items()}


def _to_keep_apart(planner: Planner, moves: list[NoteMove]) -> set[NoteMove]:
    """Notes whose name is taken by another. So is one that reads the same, but links to such a note."""
    apart = set()
    twins = set()
    for move in moves:
        occupant = planner.occupant(_path_in(move.target_dir, move.new_name or move.name))
        if occupant is None or move.name == notes.INDEX:
            continue
        if file_moves.have_same_content(move.path, occupant):
            twins.add(move)
        else:
            apart.add(move)
    newly_apart = set(apart)
    while newly_apart:
        names = {move.name: move.name for move in newly_apart}
        newly_apart = {move for move in twins - apart if _links_to_any(move, names)}
        apart |= newly_apart
    return apart


def _links_to_any(move: NoteMove, names: dict[str, str]) -> bool:
    return bool(memory_index.linked(_text_of(move.path)) & memory_index.spelt(_seen_from(move.name, names)))


def _move(planner: Planner, move: NoteMove, transfer: Transfer, may_merge: bool) -> str:
    name = move.name
    if move.is_copy:
        transfer.copied.add(name)
    if name == notes.INDEX and move.only:
        transfer.prose = move.only
        return f"{notes.INDEX}: its own lines come back"
    if name == notes.INDEX:
        transfer.takes_whole_index = True
        return f"{notes.INDEX}: its lines are added to the project's"
    wanted = move.new_name or name
    carry = planner.copy if move.is_copy else planner.move
    target = carry(move.path, _path_in(move.target_dir, wanted), may_merge)
    new_name = _name_in(move.target_dir, target)
    transfer.new_names[name] = new_name
    is_merged = planner.occupant(target) != move.path
    if is_merged:
        transfer.merged.add(new_name)
    if new_name != wanted:
        return f"Note {plain(name)}: another note has that name, so it becomes {plain(new_name)}"
    if is_merged:
        return f"Note {plain(name)}: an identical note is already there"
    return f"Note {plain(wanted)}: a copy" if move.is_copy else f"Note {plain(wanted)}"


def _follow_renames(planner: Planner, move: NoteMove, transfer: Transfer) -> None:
    new_name = transfer.new_names.get(move.name)
    if not transfer.renames or new_name is None or new_name in transfer.merged:
        return
    renames = _seen_from(move.name, transfer.renames)
    before = _text_of(move.path).splitlines(keepends=True)
    after = [memory_index.renamed(line, renames) for line in before]
    changed = [number for number, line in enumerate(before) if line != after[number]]
    if changed:
        path = _path_in(move.target_dir, new_name)
        step = note_steps.FollowRenames(path, renames, changed, digest(b"".join(before)), digest(b"".join(after)))
        planner.plan.steps.append(step)


def append(planner: Planner, path: str, lines: list[bytes]) -> None:
    """Plans lines of our own for the end of a text file. The journal holds their text."""
    before = files.read_if_there(Path(path))
    data = before or b""
    newline = "\r\n" if b"\r\n" in data else "\n"
    count = len(data.splitlines())
    added = [(count + number, line.decode("latin-1") + newline) for number, line in enumerate(lines)]
    lacks_an_end = bool(data) and not data.endswith((b"\n", b"\r"))
    step = note_steps.Lines(
        path=path,
        adding=True,
        lines=added,
        newline=newline if lacks_an_end else "",
        digest_with="",
        digest_without=digest(before),
    )
    step.digest_with = digest(step.put_in(data, exact=True))
    planner.make_folder(os.path.dirname(path))
    planner.plan.steps.append(step)

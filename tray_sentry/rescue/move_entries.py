"""Planning what a move of notes means for each `MEMORY.md`."""

import os
from dataclasses import dataclass, field

from tray_sentry.claude import memory_index
from tray_sentry.claude.projects import is_link
from tray_sentry.core import notes
from tray_sentry.core.text import short_path
from tray_sentry.errors import Refused
from tray_sentry.rescue import index_steps, index_text
from tray_sentry.rescue.index_steps import Entry, ListNotes, MoveEntries
from tray_sentry.rescue.index_text import IndexText
from tray_sentry.rescue.planner import Planner
from tray_sentry.storage.files import digest


@dataclass
class Transfer:
    """The notes that go from one memory folder to another."""

    source_dir: str
    target_dir: str
    new_names: dict[str, str]
    """Each note's name in the target, by its name in the source."""
    merged: set[str]
    """The new names of those that the target has already."""
    takes_whole_index: bool
    copied: set[str] = field(default_factory=set)
    """The names of those that also stay in the source. The index can be one."""
    prose: tuple[str, ...] = ()
    """The digests of entries that go although they list no note."""

    @property
    def leaving(self) -> set[str]:
        return set(self.new_names) - self.copied

    @property
    def renames(self) -> dict[str, str]:
        return {old: new for old, new in self.new_names.items() if old != new}


def _index_in(memory_dir: str) -> str:
    return os.path.join(memory_dir, notes.INDEX)


def _read(memory_dir: str) -> bytes | None:
    path = _index_in(memory_dir)
    if not os.path.lexists(path):
        return None
    data = notes.read_index(memory_dir)
    size = os.path.getsize(path) if os.path.isfile(path) else None
    could_be_read = bool(data) or (size == 0 and not is_link(path))
    if size is None or size > notes.MAX_INDEX_BYTES or not could_be_read:
        raise Refused(f"{short_path(path)} is a link, too large or unreadable, so notes cannot be moved safely.")
    return data


class Indexes:
    """Each index as it will be after the steps so far. It is read once, since Claude Code may write at any time."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._contents: dict[str, bytes | None] = {}

    def _content(self, memory_dir: str) -> bytes | None:
        if memory_dir not in self._contents:
            self._contents[memory_dir] = _read(memory_dir)
        return self._contents[memory_dir]

    def follow(self, transfers: list[Transfer]) -> None:
        """Call it after the notes themselves are planned."""
        for target_dir in dict.fromkeys(transfer.target_dir for transfer in transfers):
            before = self._content(target_dir)
            arriving = [transfer for transfer in transfers if transfer.target_dir == target_dir]
            to_list = self._to_keep_in_sight(arriving, had_index=before is not None)
            for transfer in arriving:
                self._transfer(transfer, transfers)
            if self._content(target_dir) is not None:
                self.list_notes(target_dir, to_list)
            if self._content(target_dir) != before:
                self.warn_of_overflow(target_dir)

    def _to_keep_in_sight(self, arriving: list[Transfer], had_index: bool) -> dict[str, str]:
        """Names in the target, with present paths. Without an index Claude Code lists every note, and with one none."""
        target_dir = arriving[0].target_dir
        found = {}
        if not had_index:
            found = {name: os.path.join(target_dir, name) for name in notes.names_in(target_dir)}
        for transfer in arriving:
            keeps_its_index = transfer.takes_whole_index and not had_index
            if not keeps_its_index:
                found |= {new: os.path.join(transfer.source_dir, old) for old, new in transfer.new_names.items()}
        return {name: path for name, path in found.items() if _is_a_note(name, path)}

    def list_notes(self, memory_dir: str, paths: dict[str, str]) -> list[str]:
        """Plans a line for each that has none, and returns their names. `paths` has where each note is now."""
        before = self._content(memory_dir)
        listed = memory_index.linked(before or b"")
        lines = {
            name: index_steps.line_for(name, path)
            for name, path in paths.items()
            if not listed & memory_index.spelt([name])
        }
        if not lines:
            return []
        digests = {name: index_text.digest_of([line]) for name, line in lines.items()}
        self._planner.plan.steps.append(ListNotes(_index_in(memory_dir), digests, digest(before)))
        index = IndexText(before)
        index.append(b"\n".join(lines.values()))
        self._contents[memory_dir] = index.as_bytes()
        return list(lines)

    def _transfer(self, transfer: Transfer, all_transfers: list[Transfer]) -> None:
        source_dir = transfer.source_dir
        target_dir = transfer.target_dir
        data = self._content(source_dir)
        if data is None:
            return
        takes_the_file = transfer.takes_whole_index and notes.INDEX not in transfer.copied
        if takes_the_file and not transfer.renames and self._content(target_dir) is None:
            self._planner.move(_index_in(source_dir), _index_in(target_dir))
            self._contents[target_dir] = data
            self._contents[source_dir] = None
            return

        # An entry stays in the source for as long as one of its notes has yet to take it along.
        gone = {name for each in all_transfers if each.source_dir == source_dir for name in each.leaving}
        later = all_transfers[all_transfers.index(transfer) + 1 :]
        gone -= {name for each in later if each.source_dir == source_dir for name in each.new_names}
        self._move_entries(transfer, staying=set(notes.names_in(source_dir)) - gone)

    def _move_entries(self, transfer: Transfer, staying: set[str]) -> None:
        path = _index_in(transfer.source_dir)
        target_before = self._content(transfer.target_dir)
        source = IndexText(self._content(transfer.source_dir))
        target = IndexText(target_before)
        is_only_a_link = transfer.takes_whole_index and is_link(path) and notes.INDEX not in transfer.copied
        arriving = memory_index.spelt(set(transfer.new_names.values()) - transfer.merged)
        earlier = [span for span in target.entries() if memory_index.linked(target.text_at(span)) & arriving]
        earlier_digests = [index_text.digest_of(target.lines_at(span)) for span in earlier]
        may_cut = not is_only_a_link and notes.INDEX not in transfer.copied
        entries = _plan_entries(source, target, transfer, staying, may_cut)
        if not entries and not transfer.takes_whole_index:
            return

        facts = os.stat(path)
        if any(entry.is_added for entry in entries):
            self._planner.make_folder(transfer.target_dir)
            self._contents[transfer.target_dir] = target.as_bytes()
        step = MoveEntries(
            path=_where_its_text_will_be(transfer) if is_only_a_link else path,
            target=_index_in(transfer.target_dir),
            entries=entries,
            renames=transfer.renames,
            target_digest=digest(target_before),
            earlier_entries=earlier_digests,
            deletes_source=transfer.takes_whole_index and may_cut,
            source_has_bom=source.has_bom,
            source_mode=facts.st_mode & 0o7777,
            source_modified_ns=facts.st_mtime_ns,
        )
        self._planner.plan.steps.append(step)
        if is_only_a_link:
            self._planner.set_aside(path)
        source.remove([range(e.position, e.position + e.in_source.length) for e in entries if e.is_cut])
        self._contents[transfer.source_dir] = source.as_bytes()

    def warn_of_overflow(self, memory_dir: str) -> None:
        if line := memory_index.first_lost_line(self._content(memory_dir) or b""):
            self._planner.plan.warnings.append(
                f"{short_path(_index_in(memory_dir))} will be too long. Claude Code loads only "
                f"{memory_index.LIMITS}, so it will ignore everything from line {line} on."
            )


def _is_a_note(name: str, path: str) -> bool:
    is_hidden = any(part.startswith(".") for part in name.split("/"))
    is_checkpoint = name.startswith(notes.CHECKPOINT_PREFIX)
    return name.endswith(".md") and not (is_hidden or is_checkpoint or is_link(path))


def _where_its_text_will_be(transfer: Transfer) -> str:
    """Of an index that is a link to a file beside it, which moves first."""
    real = os.path.realpath(_index_in(transfer.source_dir))
    new_name = transfer.new_names.get(os.path.basename(real))
    return os.path.join(transfer.target_dir, new_name) if new_name else real


def _last_of_each(index: IndexText, digests: tuple[str, ...]) -> list[range]:
    """A merge adds its entries at the end, so an earlier one in the same words is the index's own."""
    if not digests:
        return []
    by_digest = {index_text.digest_of(index.lines_at(span)): span for span in index.entries()}
    return [by_digest[words] for words in digests if words in by_digest]


def _plan_entries(
    source: IndexText, target: IndexText, transfer: Transfer, staying: set[str], may_cut: bool
) -> list[Entry]:
    """Appends to `target` what it gains."""
    moving_links = memory_index.spelt(transfer.new_names)
    staying_links = set() if transfer.takes_whole_index else memory_index.spelt(staying)
    prose = _last_of_each(source, transfer.prose)
    spans = [
        span
        for span in source.entries()
        if transfer.takes_whole_index or span in prose or memory_index.linked(source.text_at(span)) & moving_links
    ]
    texts = [index_steps.renamed(source.text_at(span), transfer.renames) for span in spans]
    own_entries = {tuple(target.text_at(span).split()): span for span in target.entries()}
    adds_nothing = b"".join(texts).split() in ([], b"".join(target.lines).split())
    length_before = len(target.lines)

    places = []
    for text in texts:
        twin = own_entries.get(tuple(text.split()))
        if twin and (adds_nothing or memory_index.linked(text)):
            places.append(twin)
        else:
            places.append(target.append(text))

    leaving = {new: memory_index.spelt([new]) for new in transfer.new_names.values() if new not in transfer.merged}
    entries = []
    for span, text, place in zip(spans, texts, places, strict=True):
        links = memory_index.linked(text)
        entry = Entry(
            position=span.start,
            in_source=source.passage_at(span),
            in_target=target.passage_at(place),
            spaces=index_text.spaces_of(source.text_at(span)),
            is_added=place.start >= length_before,
            is_cut=may_cut and not memory_index.linked(source.text_at(span)) & staying_links,
            notes=[name for name, spellings in leaving.items() if links & spellings],
        )
        entries.append(entry)
    return entries

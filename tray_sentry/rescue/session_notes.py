"""Which notes go with the sessions that are moved, and to which home."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from tray_sentry.claude import memory_index
from tray_sentry.core import notes
from tray_sentry.core.layout import Place
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import Refused
from tray_sentry.rescue import note_trail
from tray_sentry.rescue.index_text import IndexText
from tray_sentry.rescue.note_trail import EarlierMove
from tray_sentry.sessions import destination, touches
from tray_sentry.sessions.destination import Choice
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import Session
from tray_sentry.sessions.work_reader import WorkReader


@dataclass(frozen=True)
class Note:
    """One that could come along."""

    path: str
    memory_dir: str
    is_own: bool = False
    """One of the sessions created it, and all that changed it belong in one home. It goes with them unasked."""
    editor: Session | None = field(default=None, compare=False)
    """One of the sessions that changed it."""
    loaded_by: str = field(default="", compare=False)
    """The home that has it now, if any. Such a note never goes unasked."""


@dataclass
class _History:
    """Of one note."""

    creators: list[Session] = field(default_factory=list)
    editors: list[Session] = field(default_factory=list)
    """The creators too."""

    def take(self, move: EarlierMove) -> "_History":
        """Takes out what belongs to the note that this move took away."""
        taken = _History(list(filter(move.came_after, self.creators)), list(filter(move.came_after, self.editors)))
        self.creators = [session for session in self.creators if not move.came_after(session)]
        self.editors = [session for session in self.editors if not move.came_after(session)]
        return taken


class SessionNotes:
    def __init__(self, profile: IndexedProfile, sessions: list[Session], choice: Choice) -> None:
        """A session that was moved earlier counts too: its notes may have stayed where it began."""
        self._profile = profile
        self._layout = profile.layout
        self._sessions = sessions
        self._ids = {session.id for session in sessions}
        self._choice = choice

    def on_offer(self, further_memory_dirs: Iterable[str] = ()) -> list[Note]:
        """The sessions' own come first."""
        found = []
        for memory_dir in dict.fromkeys([*map(os.path.realpath, further_memory_dirs), *self._users]):
            if not notes.count_notes(memory_dir):
                continue
            paths = notes.notes_in(memory_dir) or [os.path.join(memory_dir, notes.INDEX)]
            if home := self._home_that_loads(memory_dir):
                found += self._made_by_those_that_leave(home, memory_dir, paths)
            else:
                found += [self._note(path, memory_dir) for path in paths]
        return sorted(found, key=lambda note: not note.is_own)

    def own_in_a_home(self, other_than: str) -> list[Note]:
        """Those that the sessions created in a memory that a home loads. They move only if the person says so."""
        found = []
        for memory_dir in self._users:
            home = self._home_that_loads(memory_dir)
            if home and home.memory_id != self._profile.verdicts.place(other_than).memory_id:
                found += [self._note(path, memory_dir) for path in notes.notes_in(memory_dir)]
        return [note for note in found if note.is_own]

    def indexes_with_text(self) -> list[Note]:
        """Those that the sessions changed, that no home loads, and that say more than which notes lie beside them."""
        found = []
        for memory_dir in self._users:
            if self._home_that_loads(memory_dir) or not notes.notes_in(memory_dir):
                continue
            index = self._note(os.path.join(memory_dir, notes.INDEX), memory_dir)
            if index.editor and _has_text_of_its_own(IndexText(notes.read_index(memory_dir))):
                found.append(index)
        return found

    def locate(self, typed: str) -> Note:
        """By its path, or by its name in the sessions' memory."""
        in_buckets = [os.path.realpath(self._layout.memory_in(name)) for name in self._profile.scanner.store.buckets()]
        memory_dirs = [*self._users, *in_buckets]
        found = _notes_among([os.path.expanduser(typed)], memory_dirs)
        found = found or _notes_among([os.path.join(folder, typed) for folder in self._users], memory_dirs)
        unloaded = {path: folder for path, folder in found.items() if not self._home_that_loads(folder)}
        found = unloaded or found
        if not found:
            raise Refused(f"{short_path(typed)} is not a note in one of Claude Code's memory folders.")
        if len(found) > 1:
            raise Refused(f"Several of those sessions' folders have a note {plain(typed)}. Give its whole path.")
        return self._note(*found.popitem())

    def home_of(self, note: Note) -> Place:
        """It goes with the session that wrote it; else with those that used its memory; else by its own folder."""
        if note.is_own:
            return self._home_of_all(self._ours(self._history(note.path).creators), note)
        users = self._users.get(note.memory_dir, [])
        if not (users or self._choice.for_all) and (home := self._home_around(note.memory_dir)):
            return home
        editors = self._ours(self._history(note.path).editors)
        return self._home_of_all(editors or users or self._sessions, note)

    def _home_of_all(self, sessions: list[Session], note: Note) -> Place:
        by_path = {destination.path_of(session, self._choice): session for session in sessions}
        if len(by_path) > 1:
            raise Refused(
                f"The sessions go to several projects, so it is unclear where {plain(os.path.basename(note.path))} "
                "belongs. Move one project's sessions at a time."
            )
        return destination.home_of(self._profile, next(iter(by_path.values()), None), self._choice)

    def _home_around(self, memory_dir: str) -> Place | None:
        if home := self._home_that_loads(memory_dir):
            return home
        folder = self._profile.verdicts.folder_of(os.path.basename(os.path.dirname(memory_dir)))
        verdict = self._profile.verdicts.assess(folder).verdict if folder else None
        return self._profile.homes.at(verdict.project.path) if verdict and verdict.project else None

    # Memory folders

    @cached_property
    def _users(self) -> dict[str, list[Session]]:
        """Each memory folder that the sessions used, or that older starts in their folders may have, with its users."""
        users: dict[str, list[Session]] = {}
        for session in self._sessions:
            for memory_dir in self._memory_dirs_of(session):
                users.setdefault(memory_dir, []).append(session)
        return {os.path.realpath(memory_dir): sessions for memory_dir, sessions in users.items()}

    def _memory_dirs_of(self, session: Session) -> list[str]:
        verdicts = self._profile.verdicts
        memory_dirs = {verdicts.memory_dir(session.folder, session.bucket)}
        if session.bucket:
            memory_dirs.add(self._layout.memory_in(session.bucket))
        if session.was_moved:
            memory_dirs.add(verdicts.place(session.began_in).memory_dir)
        return sorted(filter(None, memory_dirs))

    @cached_property
    def _homes_by_memory(self) -> dict[str, Place]:
        return {home.memory_id: home for home in reversed(self._profile.homes.all())}

    def _home_that_loads(self, memory_dir: str) -> Place | None:
        return self._homes_by_memory.get(self._layout.flavour.fold(os.path.realpath(memory_dir)))

    # Who wrote what

    def _made_by_those_that_leave(self, home: Place, memory_dir: str, paths: list[str]) -> list[Note]:
        leaving = {session.id for session in self._users.get(memory_dir, []) if self._leaves(session, home)}
        if not leaving:
            return []
        found = []
        for path in paths:
            creators = [session for session in self._history(path).creators if session.id in leaving]
            if creators:
                found.append(Note(path, memory_dir, editor=creators[0], loaded_by=home.path))
        return found

    def _leaves(self, session: Session, home: Place) -> bool:
        """Whether it goes to a home with another memory."""
        path = destination.path_of(session, self._choice)
        return bool(path) and self._profile.verdicts.place(path).memory_id != home.memory_id

    def _note(self, path: str, memory_dir: str) -> Note:
        history = self._history(path)
        homes = {self._where_it_belongs(session) for session in history.editors}
        is_own = bool(self._ours(history.creators)) and len(homes) == 1 and None not in homes
        return Note(path, memory_dir, is_own=is_own, editor=next(iter(self._ours(history.editors)), None))

    def _ours(self, sessions: list[Session]) -> list[Session]:
        return [session for session in sessions if session.id in self._ids]

    def _where_it_belongs(self, session: Session) -> str | None:
        """None for one that stays where the note is."""
        if session.id in self._ids:
            return destination.path_of(session, self._choice)
        if session.was_moved and not session.assessment.misplaced:
            return session.project
        return None

    def _history(self, path: str) -> _History:
        return self._histories.get(_key_of(path), _History())

    @cached_property
    def _histories(self) -> dict[tuple[str, str], _History]:
        """By real folder and digest of the name: what ours did, and the others that began in the same folders."""
        folders = {session.folder for session in self._sessions} | {session.began_in for session in self._sessions}
        neighbours = [
            session
            for session in self._profile.sessions.with_transcript()
            if session.id in self._ids or session.folder in folders or session.began_in in folders
        ]
        works = WorkReader(self._profile).update(neighbours)
        histories: dict[tuple[str, str], _History] = {}
        for session in neighbours:
            for folder, counts in works[session.id].touched.items():
                for name in set(counts.edited_notes):
                    real = os.path.normcase(self._layout.real_folder(folder))
                    history = histories.setdefault((real, name), _History())
                    history.editors.append(session)
                    if name in counts.created_notes:
                        history.creators.append(session)
        _follow_earlier_moves(histories)
        return histories


def _has_text_of_its_own(index: IndexText) -> bool:
    for span in index.entries():
        text = index.text_at(span).strip()
        if text and not text.startswith(b"#") and not memory_index.linked(text):
            return True
    return False


def _key_of(path: str) -> tuple[str, str]:
    folder = os.path.realpath(os.path.dirname(path))
    return os.path.normcase(folder), touches.name_digest(path)


def _follow_earlier_moves(histories: dict[tuple[str, str], _History]) -> None:
    if not histories:
        return
    for move in note_trail.earlier_moves():
        history = histories.get(_key_of(move.source))
        if history is None:
            continue
        taken = history.take(move)
        if move.target:
            at_target = histories.setdefault(_key_of(move.target), _History())
            at_target.creators += taken.creators
            at_target.editors += taken.editors


def _notes_among(guesses: list[str], memory_dirs: list[str]) -> dict[str, str]:
    """Those of the paths that are notes, each with its memory folder."""
    found = {}
    for guess in guesses:
        folder, name = os.path.split(os.path.abspath(guess))
        path = os.path.join(os.path.realpath(folder), name)
        if not path.endswith(".md") or not os.path.isfile(path) or os.path.islink(path):
            continue
        for memory_dir in memory_dirs:
            if path.startswith(os.path.join(memory_dir, "")):
                found[path] = memory_dir
    return found

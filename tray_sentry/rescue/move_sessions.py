"""The one plan by which sessions and their notes go to their homes, whichever way that was asked for."""

import os
from dataclasses import dataclass, field

from tray_sentry import state
from tray_sentry.claude.projects import SUFFIX
from tray_sentry.core import commands, departures, flags, notes
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import Place, slug
from tray_sentry.core.text import counted, listed, plain, short_path
from tray_sentry.errors import Refused
from tray_sentry.rescue import background_jobs, move_notes, old_place, still_running
from tray_sentry.rescue.move_notes import NoteMove
from tray_sentry.rescue.own_file_steps import SetFlag
from tray_sentry.rescue.plan import Plan, SessionRow, TextRow
from tray_sentry.rescue.planner import Planner, is_same_folder
from tray_sentry.rescue.session_notes import Note, SessionNotes
from tray_sentry.rescue.steps import Step
from tray_sentry.rescue.transcript_steps import MovedByClaudeCode
from tray_sentry.sessions import destination
from tray_sentry.sessions.destination import Choice
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import Session, session_label

_MAX_NAMED = 5


@dataclass
class Request:
    """What a person has chosen to move. The sessions' own notes go with them."""

    sessions: list[Session]
    notes: list[str] = field(default_factory=list)
    """Further ones, by path or by name."""
    choice: Choice = field(default_factory=Choice)
    declined_notes: list[str] = field(default_factory=list)
    """The paths of own notes that are to stay."""
    moved_earlier: list[Session] = field(default_factory=list)
    """Sessions that are in their homes already. Own notes that they left behind are fetched."""
    profile: str = ""
    """Needed only without sessions."""
    lists_notes: bool = False
    """The person has a list to choose notes from, and so needs no command for those that stay."""
    skip_running: bool = False
    """With many chosen, one running session should not hold back the rest."""
    is_sorting: bool = False
    """Old sessions are being tidied away, and not fetched to go on with.

    They keep their times, so that `claude -c` still continues each project's latest session. One that cannot move is
    left out, instead of holding back all.
    """

    @property
    def movable(self) -> list[Session]:
        if not self.skip_running:
            return self.sessions
        stopped = [session for session in self.sessions if not session.live]
        return stopped if stopped or self.is_sorting else self.sessions

    def choose_notes(self, offered: list[Note], chosen: list[Note]) -> None:
        self.notes = [note.path for note in chosen]
        self.declined_notes = [note.path for note in offered if note not in chosen]

    def notes_in(self, profile: IndexedProfile) -> SessionNotes:
        return SessionNotes(profile, self.movable + self.moved_earlier, self.choice)


def plan(profile: IndexedProfile, request: Request) -> Plan:
    if any(session.profile != profile.root for session in request.sessions):
        raise Refused("Those sessions are in different Claude profiles. Rescue one profile at a time.")
    return _Rescue(profile, request).plan()


class _Rescue:
    def __init__(self, profile: IndexedProfile, request: Request) -> None:
        self._profile = profile
        self._request = request
        self._plan = Plan("", profile.root)
        self._planner = Planner(profile, self._plan)
        self._corrections = old_place.AfterRescue(self._plan, profile.root)
        self._homes: dict[str, Place] = {}

    def plan(self) -> Plan:
        request = self._request
        self._refuse_running()
        session_rows = self._move_sessions()
        self._leave_word(session_rows)
        note_rows = self._move_notes()
        self._plan.rows += [*reversed(session_rows), *note_rows]
        self._plan.title = _title(session_rows, note_rows)
        if not request.is_sorting:
            profile = self._profile.layout.config_dir
            named = session_rows[-_MAX_NAMED:]
            self._plan.afterwards = [commands.claude_in(row.home, row.session_id, profile) for row in named]
        if left_out := len(request.sessions) - len(request.movable):
            self._plan.warnings.append(f"Left out: {counted(left_out, 'session')} still running.")
        return self._plan

    # Sessions

    def _refuse_running(self) -> None:
        for session in self._request.movable:
            if processes := self._profile.open_sessions.processes_of(session.id, session.bucket):
                raise still_running.refuse(processes[0], self._how_to_move_it_now(session))

    def _how_to_move_it_now(self, session: Session) -> str:
        command = f"tray-sentry rescue {plain(session.id[:8])} --live"
        if chosen := self._request.choice.for_all:
            command += f" --to {commands.path_word(chosen)}"
        return f"`{command}` moves it safely."

    def _move_sessions(self) -> list[SessionRow]:
        """In order of last use, which is the order that `claude -c` and its picker go by."""
        rows = []
        for session in sorted(self._request.movable, key=lambda session: session.modified):
            home = self._home_of(session)
            if self._move_session(session, home):
                rows.append(SessionRow(session.id, session.started, session.folder or session.bucket, home.path))
        return rows

    def _leave_word(self, rows: list[SessionRow]) -> None:
        sessions = {session.id: session for session in self._request.movable}
        latest_by_folder = {row.origin: row for row in rows if sessions[row.session_id].folder}
        leaving = set(self._plan.session_ids)
        for folder, row in latest_by_folder.items():
            if departures.is_the_latest(self._profile.layout, folder, sessions[row.session_id].modified, leaving):
                self._plan.steps.append(_word_of_departure(self._profile, row))

    def _home_of(self, session: Session) -> Place:
        path = destination.path_of(session, self._request.choice)
        if path not in self._homes:
            self._homes[path] = destination.home_of(self._profile, session, self._request.choice)
        return self._homes[path]

    def _move_session(self, session: Session, home: Place) -> bool:
        """Says whether it moves."""
        planner = self._planner
        transcripts = [
            row
            for row in self._profile.index.with_id(session.profile, session.id)
            if not is_same_folder(os.path.join(planner.store.root, row.bucket), home.history_dir)
        ]
        if not transcripts:
            self._plan.warnings.append(f"{session_label(session.id)} is already in {short_path(home.path)}.")
        first_step = 0
        journey = None
        for row in transcripts:
            obstacle = planner.obstacle(row, home.path)
            if not obstacle:
                if journey is None:  # The bucket is made apart from the session's own steps, since others need it too.
                    planner.make_folder(planner.bucket_for(home.path))
                    first_step = len(self._plan.steps)
                journey = planner.move_files(row, home.path)
            elif self._request.is_sorting:
                self._plan.warnings.append(obstacle)
            else:
                raise Refused(obstacle)
        if journey is None:
            return False
        planner.record_move(journey, first_step, keep_time=self._request.is_sorting, corrections=self._corrections)
        return True

    # Notes

    def _move_notes(self) -> list[TextRow]:
        request = self._request
        session_notes = request.notes_in(self._profile)
        offered = session_notes.on_offer()
        named = [session_notes.locate(typed) for typed in request.notes]
        own = [note for note in offered if note.is_own and note.path not in request.declined_notes]
        going = {note.path: note for note in named + own}
        self._settle_indexes(session_notes, going)

        homes: dict[NoteMove, str] = {}
        for note in going.values():
            home = session_notes.home_of(note)
            if home.memory_dir is None and note not in named:
                self._plan.warnings.append(f"{_name(note)} stays, since memory is off in {short_path(home.path)}.")
            elif move := self._note_move(note, home, going):
                homes[move] = home.path
        self._name_those_that_stay([note for note in offered if note.editor and note.path not in going])

        lines = move_notes.plan(self._planner, list(homes))
        return [TextRow(line, home) for line, home in zip(lines, homes.values(), strict=True)]

    def _settle_indexes(self, session_notes: SessionNotes, going: dict[str, Note]) -> None:
        """Entries go with their notes. An index's other text goes only if all in its folder is the sessions' own."""
        for index in session_notes.indexes_with_text():
            if index.path in going:
                continue
            beside = [going.get(path) for path in notes.notes_in(index.memory_dir)]
            if index.is_own and all(note and _go_together(session_notes, note, index) for note in beside):
                going[index.path] = index
            elif index.editor and index.editor.id in self._plan.session_ids:
                self._plan.warnings.append(
                    f"{session_label(index.editor.id)} changed {short_path(index.path)}, which has lines that list no "
                    "note. Those stay there."
                )

    def _name_those_that_stay(self, staying: list[Note]) -> None:
        """By home, since the command names one."""
        moving = set(self._plan.session_ids)
        if not moving:
            return
        by_home: dict[str, list[Note]] = {}
        for note in staying:
            assert note.editor is not None
            if note.editor.id in moving or not note.loaded_by:
                by_home.setdefault(destination.path_of(note.editor, self._request.choice), []).append(note)
        for home, group in by_home.items():
            if self._request.lists_notes:
                self._plan.warnings.append(_why_they_stay(group))
            else:
                self._plan.warnings.append(how_to_fetch(group, home or self._home_of_an_editor(group[0])))

    def _home_of_an_editor(self, note: Note) -> str:
        return destination.home_of(self._profile, note.editor, self._request.choice).path

    def _note_move(self, note: Note, home: Place, going: dict[str, Note]) -> NoteMove | None:
        is_index = note.path == os.path.join(note.memory_dir, notes.INDEX)
        if is_index and set(notes.notes_in(note.memory_dir)) - going.keys():
            raise Refused(f"{notes.INDEX} is the index of notes that stay. Name notes; their lines go with them.")
        if home.memory_dir is None:
            raise Refused(f"Memory is turned off for {short_path(home.path)}, so notes cannot go there.")
        if is_same_folder(note.memory_dir, home.memory_dir):
            self._plan.warnings.append(f"{_name(note)} is already in {short_path(home.path)}.")
            return None
        return NoteMove(note.path, note.memory_dir, os.path.realpath(home.memory_dir))


def _go_together(session_notes: SessionNotes, note: Note, index: Note) -> bool:
    return note.is_own and session_notes.home_of(note).path == session_notes.home_of(index).path


def made_by_claude_code(profile: IndexedProfile, session: Session, origin: str, home: str) -> Plan:
    """For the journal of a move that has happened, by `/home` or `/cd`."""
    row = SessionRow(session.id, session.started, origin, home)
    source = os.path.join(profile.layout.history_dir(origin), session.id + SUFFIX)
    target = os.path.join(profile.layout.history_dir(home), session.id + SUFFIX)
    moved = [MovedByClaudeCode(source, target, origin), _word_of_departure(profile, row)]
    for job in background_jobs.by_session(profile.root).get(session.id, []):
        moved.append(background_jobs.moved_by_claude_code(job, origin, home))
    return Plan(_title([row], []), profile.root, moved, session_ids=[session.id], rows=[row])


def _word_of_departure(profile: IndexedProfile, row: SessionRow) -> Step:
    path = Flags(state.own_files(), flags.DEPARTED).path(flags.bucket_name(profile.root, slug(row.origin)))
    return SetFlag(path, departures.flag_text(departures.Departure(row.session_id, row.home)))


def staying_behind(staying: list[Note]) -> str:
    """The beginning of a sentence."""
    names = [_name(note) for note in staying[:_MAX_NAMED]]
    if len(staying) > _MAX_NAMED:
        names.append(f"{len(staying) - _MAX_NAMED} more")
    return f"{listed(names)} {'stays' if len(staying) == 1 else 'stay'} behind"


def _why_they_stay(staying: list[Note]) -> str:
    if all(note.is_own for note in staying):
        return f"{staying_behind(staying)}."
    if all(note.loaded_by for note in staying):
        return f"{staying_behind(staying)}, in the memory of {short_path(staying[0].loaded_by)}."
    return f"{staying_behind(staying)}, since others wrote there too."


def how_to_fetch(staying: list[Note], home: str) -> str:
    command = f"tray-sentry rescue --note {commands.path_word(staying[0].path)} --to {commands.path_word(home)}"
    return f"{_why_they_stay(staying)} `{command}` moves {'it' if len(staying) == 1 else 'the first'}."


def _name(note: Note) -> str:
    return plain(os.path.basename(note.path))


def _title(session_rows: list[SessionRow], note_rows: list[TextRow]) -> str:
    amounts = []
    if session_rows:
        amounts.append(counted(len(session_rows), "session"))
    if note_rows:
        amounts.append(counted(len(note_rows), "note"))
    if not amounts:
        return ""
    homes = {row.home for row in session_rows} | {row.home for row in note_rows}
    where = short_path(homes.pop()) if len(homes) == 1 else counted(len(homes), "project")
    return f"Move {listed(amounts)} to {where}"

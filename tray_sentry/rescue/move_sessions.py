"""Planning a rescue: chosen sessions and chosen notes go to their homes."""

import contextlib
import functools
import os
import time
from dataclasses import dataclass

from tray_sentry.claude import transcript
from tray_sentry.core import commands, notes
from tray_sentry.core.layout import Place
from tray_sentry.core.text import counted, day_and_time, listed, plain, short_path
from tray_sentry.errors import ProjectUnknown, Refused
from tray_sentry.rescue import journal, move_notes
from tray_sentry.rescue.planner import Planner, is_same_folder
from tray_sentry.sessions.profile_sessions import ProfileSessions
from tray_sentry.sessions.session import Session, session_label
from tray_sentry.sessions.work import WorkReader, note_mark


@dataclass(frozen=True)
class Note:
    """A note that could come along."""

    path: str
    suggested: bool


class Rescue:
    def __init__(
        self, profile: ProfileSessions, sessions: list[Session], projects: dict[str, str], to: str, fallback: str
    ) -> None:
        """Each goes to the first there is of: `to`, its entry in `projects`, its project, `fallback`, the only home."""
        if any(session.profile != profile.root for session in sessions):
            raise Refused("Those sessions are in different Claude profiles. Rescue one profile at a time.")
        self._profile, self._sessions, self._to, self._fallback = profile, sessions, to, fallback
        self._projects = {session.id: projects.get(session.id) or session.project for session in sessions}
        self._homes: dict[str, Place] = {}

    @functools.cached_property
    def _writers(self) -> dict[str, set[str]]:
        """For each note, the sessions that wrote it: ours, and the others that started in the same folders."""
        folders = {folder for session in self._sessions for folder in (session.folder, self._began_in(session))}
        neighbours = [session for session in self._profile.transcripts() if session.folder in folders]
        writers: dict[str, set[str]] = {}
        for session_id, work in WorkReader(self._profile).update(neighbours).items():
            for mark in work.notes:
                writers.setdefault(mark, set()).add(session_id)
        return writers

    def _began_in(self, session: Session) -> str:
        """One that is at home may have been moved there without its notes."""
        with contextlib.suppress(OSError):
            if session.bucket and not session.assessment.misplaced:
                return transcript.read_head(self._profile.scanner.store.path(session.bucket, session.id)).cwd
        return session.folder

    def _written_for(self, path: str) -> str | None:
        """The project of the sessions that wrote a note, if they all go there. "" stands for the fallback."""
        projects = {self._projects.get(name) for name in self._writers.get(note_mark(self._profile.layout, path), ())}
        if self._to and projects and None not in projects:
            return self._to
        return projects.pop() if len(projects) == 1 else None

    def _home(self, project: str) -> Place:
        folder = self._to or project or self._fallback
        if not folder and (self._profile.config.auto_homes or self._profile.checker.homes()[1:]):
            raise ProjectUnknown
        if folder not in self._homes:
            self._homes[folder] = self._profile.home(folder)
        return self._homes[folder]

    def _memory_dirs(self) -> dict[str, list[Session]]:
        """Each memory folder that the sessions used, or that older starts in their folders may have, with its users."""
        profile = self._profile
        users: dict[str, list[Session]] = {}
        for session in self._sessions:
            folders = {profile.memory_dir(session)}
            if session.bucket:
                folders.add(profile.layout.memory_in(session.bucket))
            if began_in := self._began_in(session):
                folders.add(profile.place(began_in).memory_dir)
            for folder in sorted(filter(None, folders)):
                users.setdefault(folder, []).append(session)
        return {os.path.realpath(folder): sessions for folder, sessions in users.items()}

    def _loading_home(self, memory_dir: str) -> Place | None:
        return self._by_memory.get(self._profile.layout.flavour.fold(os.path.realpath(memory_dir)))

    @functools.cached_property
    def _by_memory(self) -> dict[str, Place]:
        return {home.memory_id: home for home in reversed(self._profile.homes())}

    def notes_to_offer(self, memory_dirs: tuple[str, ...] = ()) -> list[Note]:
        """Never those that a home loads. Those that only these sessions wrote, for one project, are suggested."""
        found = []
        for memory_dir in dict.fromkeys([*map(os.path.realpath, memory_dirs), *self._memory_dirs()]):
            if notes.count_notes(memory_dir) and not self._loading_home(memory_dir):
                paths = notes.notes_in(memory_dir) or [os.path.join(memory_dir, notes.INDEX)]
                found += [Note(path, self._written_for(path) is not None) for path in paths]
        return sorted(found, key=lambda note: not note.suggested)

    def path_of_note(self, written: str) -> str:
        return self._locate(written, list(self._memory_dirs()))[0]

    def _locate(self, written: str, own: list[str]) -> tuple[str, str]:
        """A note and its memory folder, from its path, or from its name in the sessions' memory."""
        layout = self._profile.layout
        in_buckets = (layout.memory_in(name) for name in self._profile.scanner.store.buckets())
        every = [*own, *map(os.path.realpath, in_buckets)]
        for guesses in ([written], [os.path.join(memory_dir, written) for memory_dir in own]):
            found: dict[str, str] = {}
            for guess in guesses:
                path = os.path.join(os.path.realpath(os.path.dirname(os.path.abspath(guess))), os.path.basename(guess))
                if path.endswith(".md") and os.path.isfile(path) and not os.path.islink(path):
                    found.update((path, folder) for folder in every if path.startswith(os.path.join(folder, "")))
            found = {path: folder for path, folder in found.items() if not self._loading_home(folder)} or found
            if len(found) > 1:
                raise Refused(f"Several of those sessions' folders have a note {plain(written)}. Give its whole path.")
            if found:
                return found.popitem()
        raise Refused(f"{short_path(written)} is not a note in one of Claude Code's memory folders.")

    def _home_of_note(self, path: str, memory_dir: str, users: list[Session]) -> Place:
        """It goes with its sessions; without any, to the project that its folder lies in."""
        if not (users or self._to):
            if home := self._loading_home(memory_dir):
                return home
            folder = self._profile.folder_of(os.path.basename(os.path.dirname(memory_dir)))
            verdict = self._profile.assess(folder).verdict if folder else None
            if verdict and verdict.project:
                return self._home(verdict.project.path)
        if not self._to and (project := self._written_for(path)) is not None:
            return self._home(project)
        homes = {self._home(self._projects[session.id]).path for session in users or self._sessions}
        if len(homes) > 1:
            raise Refused(
                f"The sessions go to several projects, so it is unclear where {plain(os.path.basename(path))} belongs. "
                "Move one project's sessions at a time."
            )
        return self._home(homes.pop() if homes else "")

    def plan(self, note_paths: list[str], is_sorting: bool) -> journal.Plan:
        """Sorting many keeps their times, so that `claude -c` still continues each project's latest session, and
        leaves out one that cannot move instead of refusing all."""
        result = journal.Plan("", self._profile.root)
        planner = Planner(self._profile, result)
        journal.refuse_running([result.profile], list(self._projects))
        lines: dict[str, list[str]] = {}
        # In order of last use, which is the order that `claude -c` and its picker go by.
        for session in sorted(self._sessions, key=lambda session: session.modified):
            home = self._home(self._projects[session.id])
            if self._move_session(planner, session, home, is_sorting):
                when = day_and_time(session.started, time.time())
                line = f"{session_label(session.id)} ({when}, from {short_path(session.folder or session.bucket)})"
                lines.setdefault(home.path, []).insert(0, line)
                result.afterwards = [*result.afterwards[-4:], commands.claude_in(home.path, session.id)]
        moves = self._note_moves(note_paths, result.warnings)
        for folder, line in zip(moves.values(), move_notes.plan(planner, list(moves)), strict=True):
            lines.setdefault(folder, []).append(line)
        for folder in sorted(lines):
            result.preview += [f"To {short_path(folder)}:"] if len(lines) > 1 else []
            result.preview += [f"    {line}" if len(lines) > 1 else line for line in lines[folder]]
        note_count = sum(map(len, lines.values())) - len(result.session_ids)
        amounts = [
            counted(*amount) for amount in ((len(result.session_ids), "session"), (note_count, "note")) if amount[0]
        ]
        where = short_path(next(iter(lines))) if len(lines) == 1 else counted(len(lines), "project")
        result.title = f"Move {listed(amounts)} to {where}" if amounts else ""
        result.afterwards = [] if is_sorting else result.afterwards
        return result

    def _note_moves(self, note_paths: list[str], warnings: list[str]) -> dict[move_notes.NoteMove, str]:
        """Each with its home."""
        users = self._memory_dirs() if note_paths else {}
        located = dict(self._locate(written, list(users)) for written in note_paths)
        moves = {}
        for path, memory_dir in located.items():
            if path == os.path.join(memory_dir, notes.INDEX) and set(notes.notes_in(memory_dir)) - located.keys():
                raise Refused(f"{notes.INDEX} is the index of notes that stay. Name notes; their lines go with them.")
            home = self._home_of_note(path, memory_dir, users.get(memory_dir, []))
            if home.memory_dir is None:
                raise Refused(f"Memory is turned off for {short_path(home.path)}, so notes cannot go there.")
            if is_same_folder(memory_dir, home.memory_dir):
                warnings.append(f"{plain(os.path.basename(path))} is already in {short_path(home.path)}.")
            else:
                moves[move_notes.NoteMove(path, memory_dir, os.path.realpath(home.memory_dir))] = home.path
        return moves

    def _move_session(self, planner: Planner, session: Session, home: Place, is_sorting: bool) -> bool:
        """Says whether it moves."""
        rows = self._profile.index.with_id(session.profile, session.id)
        rows = [r for r in rows if not is_same_folder(os.path.join(planner.store.root, r.bucket), home.history_dir)]
        if not rows:
            planner.plan.warnings.append(f"{session_label(session.id)} is already in {short_path(home.path)}.")
        for row in rows:
            if obstacle := planner.obstacle(row, home.path):
                if not is_sorting:
                    raise Refused(obstacle)
                planner.plan.warnings.append(obstacle)
            else:
                planner.move_session(row, home.path, keep_time=is_sorting)
        return planner.plan.session_ids[-1:] == [session.id]

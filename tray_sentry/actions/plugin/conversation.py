"""Answering the plugin, which decides nothing itself.

A question has `ask`, the session's `id` and `root`, and:

- `name`: what follows `/home`. A button of the row gives it too.
- `turn`: "none" before the first one, "running" or "done".
- `heard`: which of the "section" and the "context" Claude Code has let the plugin change.
- `kept`: what the last answer had under that name.

The fields of an answer are those of `Answer`.
"""

import dataclasses
import os
from dataclasses import dataclass, field
from typing import Any

from tray_sentry import state
from tray_sentry.actions import rescue, sessions
from tray_sentry.claude import memory_index, running
from tray_sentry.claude.profile import layout_for
from tray_sentry.core import commands, flags, held_memory, messages, notes, rule
from tray_sentry.core.chosen_starts import ChosenStarts
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import Place
from tray_sentry.core.paths import TOO_DEEP, is_too_deep
from tray_sentry.core.text import counted, folder_label, folder_name, listed, plain, short_path
from tray_sentry.errors import EXPECTED, Refused, describe
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.session import Session
from tray_sentry.sessions.work import Work, WorkReader
from tray_sentry.state import inbox, move_requests, prefs

STAY, NOTES, LEAVE_NOTES = "--stay", "--notes", "--leave-notes"
_CHOICES = 9
_MISSING = {
    "section": "Claude's system prompt still names the old memory folder",
    "context": "its MEMORY.md is not loaded",
}


@dataclass
class Kept:
    """What lasts from one question to the next."""

    launch: str
    root: str = ""
    held: str = ""
    """The folder whose memory the session is meant to have."""
    going_to: str = ""
    moved: bool = False
    is_unchecked: bool = False
    """No turn has shown yet whether the memory arrived."""
    notes: list[str] = field(default_factory=list)
    """Those that it wrote before the move, while they are on offer."""


@dataclass
class Answer:
    kept: Kept
    say: str | None = None
    """For the person, once."""
    tell: str | None = None
    """For the model, with the next prompt."""
    status: str | None = None
    row: dict[str, Any] | None = None
    cd: str | None = None
    memory: dict[str, str | None] | None = None
    """The memory folder that the system prompt names, and the one that it should name."""
    reload: bool = False
    signal: str | None = None
    """A file to look for. When it appears, the plugin asks again."""
    during_turn: bool = False
    after_turn: bool = False
    """When else to ask again."""


def answer(question: dict[str, Any]) -> dict[str, Any]:
    known = {key.name for key in dataclasses.fields(Kept)}
    kept = Kept(**{key: value for key, value in question["kept"].items() if key in known})
    with Catalog([layout_for()], persistent=question["ask"] != "index") as catalog:
        if question["ask"] == "index":
            return {"files": _index_files(catalog.main.place(kept.held))}
        result = _Conversation(catalog, question, kept).respond()
    return {key: value for key, value in dataclasses.asdict(result).items() if value is not None}


def _index_files(home: Place) -> list[dict[str, str]]:
    text = memory_index.as_loaded(home.layout.read_index(home.memory_dir)) if home.memory_dir else ""
    return (
        [{"path": os.path.join(home.memory_dir or "", notes.INDEX), "kind": "memory", "content": text}] if text else []
    )


def _button(label: str, name: str) -> dict[str, str]:
    return {"label": label, "hotkey": label[0].lower(), "name": name}


class _Conversation:
    def __init__(self, catalog: Catalog, question: dict[str, Any], kept: Kept) -> None:
        self._catalog, self._profile = catalog, catalog.main
        self._id, self._root, self._turn = str(question["id"]), str(question["root"]), question["turn"]
        self._ask, self._name = question["ask"], str(question.get("name") or "").strip()
        self._missing = [text for part, text in _MISSING.items() if part not in question["heard"]]
        self._kept = kept
        self._answer = Answer(kept)
        self._own = state.own_files()
        self._profile.read_running()
        self._process = self._profile.running.get(self._id)
        self._pid = str(self._process.pid) if self._process else ""
        kept.root, kept.held = kept.root or kept.launch, kept.held or kept.launch

    def respond(self) -> Answer:
        kept = self._kept
        try:
            if self._root != kept.root:
                self._arrive()
            elif self._ask == "after-cd" and kept.going_to:
                self._say(f"This session was not moved to {short_path(kept.going_to)}, and stays where it is.")
                kept.going_to = ""
                move_requests.remove(self._id)
            if self._ask == "after-turn" and kept.is_unchecked:
                self._check_memory()
            session = self._session()
            if self._ask == "home":
                self._home(session)
            else:
                self._move_unasked(session)
        except EXPECTED as error:
            self._say(f"{describe(error)} {getattr(error, 'command_hint', '')}".strip())
            move_requests.remove(self._id)
        self._show(self._session())
        return self._answer

    def _say(self, text: str) -> None:
        self._answer.say = " ".join(filter(None, [self._answer.say, commands.runnable(text)]))

    def _session(self) -> Session:
        profile = self._profile
        bucket = os.path.basename(profile.layout.history_dir(self._root))
        profile.scanner.look_at(bucket, [self._id])
        rows = [row for row in profile.index.with_id(profile.root, self._id) if row.bucket == bucket]
        if not rows:  # It has had no prompt yet, or was resumed here.
            assessment = profile.assess_session(self._id, self._root, "", "")
            return Session(self._id, profile.root, "", self._root, 0, 0, "cli", assessment, self._id)
        session = profile.stored(rows[0])
        reader = WorkReader(profile)
        work = reader.load([self._id]).get(self._id) or Work()
        reader.read_on(session, work)
        reader.save({self._id: work})
        return session

    # Setting out

    def _go(self, home: str) -> None:
        self._kept.going_to = self._answer.cd = self._profile.home(home).path

    def _home(self, session: Session) -> None:
        """What `/home` and the row's buttons do."""
        name = self._name
        if name == STAY:
            ChosenStarts(self._own).stay_in(self._root, self._id, self._pid)
            move_requests.remove(self._id)
            sessions.dismiss(self._catalog, [session])
            self._say("This session stays here. /home still moves it.")
        elif name in (NOTES, LEAVE_NOTES):
            self._settle_notes(moves=name == NOTES)
        elif not (home := self._home_called(name) if name else session.suggested):
            self._list_choices(session)
        elif home == self._root or (not name and not session.assessment.misplaced):
            self._say(f"This session is already in {folder_name(home)}.")
        else:
            self._go(home)
            self._say(f"Moving to {short_path(home)}…")

    def _home_called(self, name: str) -> str:
        if is_too_deep(name):
            raise Refused(f"That {TOO_DEEP}.")
        layout = self._profile.layout
        path = layout.flavour.join(self._root, os.path.expanduser(name))
        if name[0] == name[-1] in "\"'" and name[2:] and not layout.disk.is_folder(path):
            return self._home_called(name[1:-1])
        if name[0] != "~" and layout.flavour.name_of(name) == name:
            self._catalog.refresh()
            path = self._profile.home_called(name, path)
        return layout.start_dir(path)

    def _list_choices(self, session: Session) -> None:
        likely = [*session.assessment.project_candidates, *self._profile.checker.choices(self._root, _CHOICES)]
        lines = [commands.home_in(home) for home in list(dict.fromkeys(likely))[:_CHOICES]]
        opening = "Nothing shows yet which project this session belongs to."
        self._say(
            "\n".join([f"{opening} Choose one:", *lines]) if lines else f"{opening} Give its folder: /home FOLDER"
        )

    def _stays(self) -> bool:
        return ChosenStarts(self._own).covers(self._root, self._id, self._pid)

    def _move_unasked(self, session: Session) -> None:
        """For a request from outside, and for `auto_move`."""
        kept = self._kept
        if self._turn == "running" or kept.going_to:
            return
        if request := move_requests.of(self._id):
            self._go(request.to)
        elif prefs.load().auto_move and session.assessment.misplaced and session.project and not self._stays():
            may_wait_to_run = not self._process or running.may_have_a_prompt(self._process)
            if not kept.moved and not (self._turn == "none" and may_wait_to_run):
                kept.moved = True  # Only once, so that it gives way to a declined question and to a typed /cd.
                self._go(session.project)

    # Arriving

    def _arrive(self) -> None:
        kept, profile = self._kept, self._profile
        came_from = profile.assess(kept.root)
        kept.root, kept.going_to, kept.moved = self._root, "", True
        verdict = profile.assess(self._root).verdict
        if not (verdict and verdict.project and verdict.project.memory_id == verdict.start.memory_id):
            return
        move_requests.remove(self._id)
        is_new_memory = profile.place(kept.held).memory_id != verdict.start.memory_id
        if not (is_new_memory or came_from.misplaced):  # Such as into a worktree of the same project.
            return
        self._say(f"Moved to {folder_name(verdict.project.path)}, with its instructions, settings and history.")
        if is_new_memory:
            self._hand_over_memory(verdict.start)
        if self._turn != "none" and not Flags(self._own, flags.SILENCED).is_set("rewind"):
            Flags(self._own, flags.SILENCED).set("rewind")
            self._say("Edits made before a move cannot be rewound after it.")
        inbox.DAEMON.send(inbox.REFRESH)

    def _hand_over_memory(self, home: Place) -> None:
        kept = self._kept
        kept.held = self._root
        kept.is_unchecked = self._answer.reload = True
        Flags(self._own, flags.RESCUED).set(self._id)
        self._answer.tell = messages.rescued_line(home.memory_dir) if home.memory_dir else None
        if self._turn == "done" and self._missing:
            self._check_memory()
        else:
            self._record_memory(self._root)
            self._say("Its memory follows with your next prompt." if home.memory_dir else "")
        if (session := self._session()).bucket:
            self._catalog.refresh()
            kept.notes = [
                n.path for n in rescue.Request([session], to=self._root).notes_to_offer(self._catalog) if n.suggested
            ]

    def _record_memory(self, folder: str) -> None:
        if self._pid:
            held_memory.write(self._own, self._pid, held_memory.HeldMemory(folder))

    def _check_memory(self) -> None:
        kept = self._kept
        kept.is_unchecked = False
        if self._missing:
            self._record_memory(kept.launch)
            self._say(
                f"The memory is still missing: {listed(self._missing)}. This Claude Code does not let a plugin change "
                f"that. To load it, exit and run `{commands.claude_in(self._root)} --continue`."
            )

    def _settle_notes(self, moves: bool) -> None:
        paths = [path for path in self._kept.notes if os.path.exists(path)]
        self._kept.notes = []
        if not (paths and moves):
            self._say("The notes stay where they are." if paths else "There are no notes to move.")
            return
        request = rescue.Request([], paths, self._profile.home(self._root).path, self._profile.root)
        preview = request.preview(self._catalog.refresh())
        result = preview.carry_out(self._catalog, is_fresh=True)
        self._say(" ".join([f"Moved {counted(len(paths), 'note')} here.", *preview.warnings, *result.warnings]))
        self._answer.reload = True

    # What stays on the screen

    def _show(self, session: Session) -> None:
        kept, answer, profile = self._kept, self._answer, self._profile
        launch, held = profile.place(kept.launch), profile.place(kept.held)
        if launch.memory_id != held.memory_id:
            answer.memory = {"from": launch.memory_dir or "\0", "to": held.memory_dir}
        answer.after_turn = kept.is_unchecked or move_requests.of(self._id) is not None
        if kept.notes:
            names = listed([plain(os.path.basename(path), 40) for path in kept.notes[:2]])
            names = counted(len(kept.notes), "note") if kept.notes[2:] else names
            text = f"Before the move, this session saved {names}."
            buttons = [_button("Move here too", NOTES), _button("Leave", LEAVE_NOTES)]
            answer.row = {"text": text, "buttons": buttons, "hint": f"or type /home {NOTES}"}
        if not session.assessment.misplaced:
            if (
                session.assessment.status == rule.HOME
                and kept.moved
                and self._missing
                and not kept.is_unchecked
                and answer.memory
            ):
                answer.status = f"{folder_name(self._root)}'s memory is not fully loaded"
            return
        answer.signal = str(move_requests.signal_file(self._id))
        if self._stays():
            return
        what = "a subfolder" if session.assessment.status == rule.SUBDIR else "not a project"
        what = "the wrong folder" if session.assessment.status == rule.HOMELESS and session.suggested else what
        answer.status = f"{folder_label(self._root, 40)} is {what}. /home moves this session."
        answer.after_turn = True
        answer.during_turn = not session.suggested
        if session.suggested and not kept.going_to:
            missing = f" Not loaded: {listed(list(session.assessment.loses))}." if session.assessment.loses else ""
            buttons = [_button("Move", session.suggested), _button("Stay", STAY)]
            text = f"This session belongs in {folder_name(session.suggested)}.{missing}"
            answer.row = {"text": text, "buttons": buttons, "hint": "or type /home"}

"""Sessions that died. Each has a flag from its first prompt to its end, so one whose process has gone never ended."""

import os

from tray_sentry.core import commands, flags, process_marks
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import Layout, Place
from tray_sentry.core.messages import TAG
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.text import counted

_MAX_NAMED = 3
_YES = "1"


class AtWork:
    def __init__(
        self, session_id: str, *, process: str, folder: str, memory_id: str, root: str, is_script: bool, in_turn: bool
    ) -> None:
        self.session_id = session_id
        self.process = process
        """From `core.process_marks`."""
        self.folder = folder
        self.memory_id = memory_id
        self.root = root
        """Its profile, by `flags.profile_name`."""
        self.is_script = is_script
        self.in_turn = in_turn


def _read(own: OwnFiles, session_id: str) -> AtWork | None:
    try:
        process, folder, memory_id, root, is_script, in_turn = Flags(own, flags.AT_WORK).text_of(session_id).split("\0")
    except ValueError:
        return None
    return AtWork(
        session_id,
        process=process,
        folder=folder,
        memory_id=memory_id,
        root=root,
        is_script=is_script == _YES,
        in_turn=in_turn == _YES,
    )


def _write(own: OwnFiles, session: AtWork) -> None:
    is_script = _YES if session.is_script else ""
    in_turn = _YES if session.in_turn else ""
    fields = [session.process, session.folder, session.memory_id, session.root, is_script, in_turn]
    Flags(own, flags.AT_WORK).try_to_set(session.session_id, "\0".join(fields))


def begin_turn(own: OwnFiles, session_id: str, pid: str, start: Place, is_script: bool) -> None:
    process = process_marks.of(pid)
    if not process:
        return
    session = AtWork(
        session_id,
        process=process,
        folder=start.path,
        memory_id=start.memory_id,
        root=flags.profile_name(start.layout.root),
        is_script=is_script,
        in_turn=True,
    )
    _write(own, session)


def end_turn(own: OwnFiles, session_id: str) -> None:
    if session := _read(own, session_id):
        session.in_turn = False
        _write(own, session)


def follow_move(own: OwnFiles, session_id: str, start: Place) -> None:
    if session := _read(own, session_id):
        session.folder = start.path
        session.memory_id = start.memory_id
        _write(own, session)


def _is_in_a_turn(session: AtWork, transcript: str) -> bool:
    if not session.in_turn:
        return False
    from tray_sentry.core import turn_ends

    return not turn_ends.was_stopped(transcript)


def end(own: OwnFiles, session_id: str, transcript: str, was_asked_to: bool) -> None:
    """A closed terminal or a lost connection ends a session too. In the middle of a turn, that counts as its death."""
    session = _read(own, session_id)
    if was_asked_to or session is None or not _is_in_a_turn(session, transcript):
        forget(own, session_id)


def forget(own: OwnFiles, session_id: str) -> None:
    Flags(own, flags.AT_WORK).clear(session_id)


def _has_died(session: AtWork) -> bool:
    try:
        return process_marks.has_gone(session.process)
    except (ValueError, OverflowError):
        return False


def _concerns(session: AtWork, start: Place, is_script: bool) -> bool:
    """A person hears of all that had this memory, as in a worktree. A script hears only of its own folder."""
    if session.root != flags.profile_name(start.layout.root):
        return False
    if session.folder == start.path:
        return True
    return not is_script and bool(start.memory_id) and session.memory_id == start.memory_id


def _transcript_in(folder: str, session: AtWork, layout: Layout) -> str:
    return os.path.join(layout.history_dir(folder), f"{session.session_id}.jsonl")


def _folder_of_its_transcript(session: AtWork, start: Place) -> str:
    """It may have entered or left a worktree since its last prompt. Empty if it has no transcript."""
    layout = start.layout
    for folder in (session.folder, start.memory_root, *layout.checkouts.worktrees(start.memory_root)):
        if os.path.exists(_transcript_in(folder, session, layout)):
            return folder
    return ""


def take(own: OwnFiles, start: Place, is_script: bool) -> list[AtWork]:
    """Those of the starter's own kind first, and the latest. Each is named once, but a person's waits for a person."""
    records = Flags(own, flags.AT_WORK)
    dead = []
    for session_id in records.names():
        session = _read(own, session_id)
        if session and _concerns(session, start, is_script) and _has_died(session):
            dead.append(session)
    dead.sort(key=lambda session: records.time_of(session.session_id), reverse=True)

    resumable = []
    for session in dead:
        session.folder = _folder_of_its_transcript(session, start)
        if session.folder:
            resumable.append(session)
        else:
            records.clear(session.session_id)
    resumable.sort(key=lambda session: session.is_script != is_script)
    for session in resumable[:_MAX_NAMED]:
        session.in_turn = _is_in_a_turn(session, _transcript_in(session.folder, session, start.layout))
        if session.is_script or not is_script:
            records.clear(session.session_id)
    return resumable


def line(dead: list[AtWork], layout: Layout) -> str:
    if not dead:
        return ""
    sentences = [f"{TAG} NOTE:"]
    for session in dead[:_MAX_NAMED]:
        when = "in the middle of a turn" if session.in_turn else "while it waited for a prompt"
        command = commands.claude_in(session.folder, session.session_id, layout.config_dir)
        sentences.append(f"Session {session.session_id[:8]} died {when}. To go on with it, run `{command}`.")
    if len(dead) > _MAX_NAMED:
        sentences.append(f"{counted(len(dead) - _MAX_NAMED, 'other')} died too, which later starts will name.")
    return " ".join(sentences)

"""Moving a session that is still running: at once through the plugin, or else when it exits."""

import os
from dataclasses import asdict

from tray_sentry.actions.moves import rescue, signals, undo
from tray_sentry.actions.moves.preview import quietly
from tray_sentry.actions.result import Conversation, Result
from tray_sentry.claude import running
from tray_sentry.claude.open_sessions import OpenSessions
from tray_sentry.claude.profile import all_layouts, layout_for
from tray_sentry.claude.running import RunningSession
from tray_sentry.core import rule
from tray_sentry.core.text import counted, short_path
from tray_sentry.errors import Busy, Interrupted, Refused, StillRunning, describe
from tray_sentry.rescue import journal, old_place
from tray_sentry.sessions import destination
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.destination import Choice
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import Session, session_label
from tray_sentry.state import move_requests
from tray_sentry.state.move_requests import MoveRequest


def is_waiting(session: Session) -> bool:
    return session.live and move_requests.of(session.id) is not None


def losses(profile: IndexedProfile, session: Session) -> list[str]:
    """What to say before a session moves while it runs."""
    warnings = [lost_rewind(profile, session), old_place.tasks_that_stay(session.id, session.folder)]
    return [warning for warning in warnings if warning]


def lost_rewind(profile: IndexedProfile, session: Session) -> str:
    """The running process looks for those files in its new folder, whatever the transcript says."""
    transcript = profile.scanner.store.path(session.bucket, session.id)
    if not session.bucket or not os.path.isfile(transcript):
        return ""
    names = old_place.files_tied_to_the_folder(transcript)
    if not names:
        return ""
    edits = f"{counted(len(names), 'file')} in {short_path(session.folder)}"
    return f"Its edits to {edits} cannot be rewound after a move while it runs."


def move(catalog: Catalog, session: Session, choice: Choice) -> Result:
    profile = catalog.profile(session.profile)
    home = destination.home_of(profile, session, choice).path
    name = session_label(session.id)
    profile.read_running()
    processes = profile.open_sessions.processes_of(session.id, session.bucket)
    if not processes:
        return _move_ended(catalog, session.id, session.profile, home)
    if session.folder == home and rule.MEMORY not in session.assessment.loses:
        return Result(f"{name} is already in {short_path(home)}.")

    return signals.ask_to_move(MoveRequest(session.id, session.profile, home, asdict(processes[0])), processes)


def cancel(prefix: str) -> Result:
    waiting = [request.session_id for request in move_requests.pending()]
    ids = [session_id for session_id in waiting if prefix and session_id.startswith(prefix)]
    if len(ids) != 1:
        raise Refused(f"{'More than one' if ids else 'No'} session that is waiting to be moved has that id.")
    move_requests.call_off(ids[0])
    return Result(f"{session_label(ids[0])} stays where it is.")


# At its exit


def has_ended(request: MoveRequest) -> bool:
    """A process writes to the transcript until it is gone, which is a little after it has left the registry."""
    layout = layout_for(request.profile)
    if running.is_live(RunningSession(**request.process), layout):
        return False
    return not OpenSessions.read(layout, all_layouts()).processes_of(request.session_id)


def move_exited() -> list[Result]:
    """Carries out the requests whose sessions have exited. One that can never succeed is dropped, and says why."""
    results = []
    for request in filter(has_ended, move_requests.pending()):
        if undo.is_interrupted():
            break
        try:
            results.append(_carry_out(request))
        except (Busy, StillRunning):
            continue
        except (Refused, OSError) as error:
            hint = error.command_hint if isinstance(error, Interrupted) else ""
            results.append(
                Result(f"{session_label(request.session_id)} was not moved.", failures=[f"{describe(error)} {hint}"])
            )
        move_requests.remove(request.session_id)
    return [result for result in results if result.message]


def _carry_out(request: MoveRequest) -> Result:
    if request.undoes:
        return _undo_ended(request)
    with Catalog([layout_for(request.profile)]) as catalog:
        return _move_ended(catalog, request.session_id, request.profile, request.to)


def _undo_ended(request: MoveRequest) -> Result:
    moved = journal.numbered(request.undoes)
    if moved is None:
        return Result("")
    remarks = journal.undo(moved, quietly, must_be_latest=False)
    name = session_label(request.session_id)
    conversation = Conversation(request.profile, request.to, request.session_id)
    return Result(
        f"{name} has exited, and was moved back to {short_path(request.to)}.", remarks, to_resume=conversation
    )


def _move_ended(catalog: Catalog, session_id: str, profile: str, home: str) -> Result:
    session = catalog.refresh().profile(profile).sessions.with_id(session_id)
    if session is None:  # It exited before its first prompt.
        return Result("")
    preview = rescue.preview(catalog, rescue.Request([session], choice=Choice(for_all=home)))
    if preview.is_empty:
        return Result("")
    result = preview.carry_out(catalog, is_fresh=True)
    message = f"{session_label(session_id)} has exited, and was moved to {short_path(home)}."
    warnings = [*preview.warnings, *result.warnings]
    return Result(message, warnings, result.data, to_resume=Conversation(profile, home, session_id))

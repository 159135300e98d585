"""Moving a session that is still running: at once through the plugin, or else when it exits."""

import time
from dataclasses import asdict

from tray_sentry.actions.moves import rescue, undo
from tray_sentry.actions.result import Result
from tray_sentry.claude import running
from tray_sentry.claude.open_sessions import OpenSessions
from tray_sentry.claude.profile import all_layouts, layout_for
from tray_sentry.claude.running import RunningSession
from tray_sentry.core import rule
from tray_sentry.core.text import listed, short_path
from tray_sentry.errors import Busy, Interrupted, Refused, StillRunning, describe
from tray_sentry.integrations import plugin
from tray_sentry.sessions import destination
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.destination import Choice
from tray_sentry.sessions.session import Session, session_label
from tray_sentry.state import move_requests
from tray_sentry.state.move_requests import MoveRequest

_PLUGIN_ANSWERS_WITHIN = 2.0


def is_waiting(session: Session) -> bool:
    return session.live and move_requests.of(session.id) is not None


def move(catalog: Catalog, session: Session, choice: Choice) -> Result:
    """It may wait two seconds for the plugin. What the result warns of is that the move has to wait."""
    profile = catalog.profile(session.profile)
    home = destination.home_of(profile, session, choice).path
    name = session_label(session.id)
    profile.read_running()
    processes = profile.open_sessions.processes_of(session.id, session.bucket)
    if not processes:
        return _move_ended(catalog, session.id, session.profile, home)
    if session.folder == home and rule.MEMORY not in session.assessment.loses:
        return Result(f"{name} is already in {short_path(home)}.")

    move_requests.add(MoveRequest(session.id, session.profile, home, asdict(processes[0])))
    obstacle = _why_it_must_wait(processes)
    if not obstacle and _plugin_takes_the_signal(session.id):
        return Result(f"{name} is moving to {short_path(home)} now. A turn in progress finishes first.")
    obstacle = obstacle or "It cannot move now, since tray-sentry's plugin does not answer in that session."
    return Result(f"{name} will move to {short_path(home)} when it exits.", [obstacle])


def why_several_cannot_move(processes: tuple[RunningSession, ...]) -> str:
    pids = listed([str(process.pid) for process in processes])
    return f"It is open in {len(processes)} places (processes {pids}), and moving it in one would split it in two."


def _why_it_must_wait(processes: tuple[RunningSession, ...]) -> str:
    if len(processes) > 1:
        return why_several_cannot_move(processes)
    if not processes[0].entry:
        return "Its release of Claude Code is too old to move it while it runs."
    if processes[0].entrypoint != "cli":
        return "Only a session in a terminal can move while it runs."
    if not plugin.own_program(plugin.folder_in(processes[0].profile)):
        return "To move sessions while they run, turn on tray-sentry's plugin for Claude Code."
    return ""


def _plugin_takes_the_signal(session_id: str) -> bool:
    signal = move_requests.signal_file(session_id)
    deadline = time.monotonic() + _PLUGIN_ANSWERS_WITHIN
    while signal.exists() and time.monotonic() < deadline:
        time.sleep(0.03)
    return not signal.exists()


def cancel(prefix: str) -> Result:
    waiting = [request.session_id for request in move_requests.pending()]
    ids = [session_id for session_id in waiting if prefix and session_id.startswith(prefix)]
    if len(ids) != 1:
        raise Refused(f"{'More than one' if ids else 'No'} session that is waiting to be moved has that id.")
    move_requests.remove(ids[0])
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
            with Catalog([layout_for(request.profile)]) as catalog:
                results.append(_move_ended(catalog, request.session_id, request.profile, request.to))
        except (Busy, StillRunning):
            continue
        except (Refused, OSError) as error:
            hint = error.command_hint if isinstance(error, Interrupted) else ""
            results.append(Result(f"{session_label(request.session_id)} was not moved.", [f"{describe(error)} {hint}"]))
        move_requests.remove(request.session_id)
    return [result for result in results if result.message]


def _move_ended(catalog: Catalog, session_id: str, profile: str, home: str) -> Result:
    session = catalog.refresh().profile(profile).sessions.with_id(session_id)
    if session is None:  # It exited before its first prompt.
        return Result("")
    preview = rescue.preview(catalog, rescue.Request([session], choice=Choice(for_all=home)))
    if preview.is_empty:
        return Result("")
    result = preview.carry_out(catalog, is_fresh=True)
    message = f"{session_label(session_id)} has exited, and was moved to {short_path(home)}."
    how_to_go_on = [f"To go on with it: {command}" for command in result.data]
    return Result(message, [*preview.warnings, *result.warnings, *how_to_go_on])

"""Asking a running session to move: its plugin does that at once, or else it is done when the session exits."""

import time

from tray_sentry.actions.result import Result
from tray_sentry.claude.running import RunningSession
from tray_sentry.core.entrypoints import is_an_app
from tray_sentry.core.text import folder_name, listed, short_path
from tray_sentry.integrations import plugin
from tray_sentry.sessions.session import session_label
from tray_sentry.state import move_requests
from tray_sentry.state.move_requests import MoveRequest

_PLUGIN_ANSWERS_WITHIN = 2.0


def ask_to_move(request: MoveRequest, processes: tuple[RunningSession, ...]) -> Result:
    """It may wait two seconds for the plugin. What the result warns of is that the move has to wait."""
    move_requests.add(request)
    name = session_label(request.session_id)
    where = f"{'back ' if request.undoes else ''}to {short_path(request.to)}"
    obstacle = _why_it_must_wait(processes)
    if not obstacle and _plugin_takes_the_signal(request.session_id):
        if is_an_app(processes[0].entrypoint):
            gets = "" if request.undoes else f" gets {folder_name(request.to)}'s memory with its next prompt, and"
            return Result(f"{name}{gets} will move {where} when it ends.")
        return Result(f"{name} is moving {where} now. A turn in progress finishes first.")
    obstacle = obstacle or "It cannot move now, since tray-sentry's plugin does not answer in that session."
    return Result(f"{name} will move {where} when it exits.", [obstacle])


def why_several_cannot_move(processes: tuple[RunningSession, ...]) -> str:
    pids = listed([str(process.pid) for process in processes])
    return f"It is open in {len(processes)} places (processes {pids}), and moving it in one would split it in two."


def _why_it_must_wait(processes: tuple[RunningSession, ...]) -> str:
    if len(processes) > 1:
        return why_several_cannot_move(processes)
    if not processes[0].entry:
        return "Its release of Claude Code is too old to move it while it runs."
    if processes[0].entrypoint != "cli" and not is_an_app(processes[0].entrypoint):
        return "Only a session in a terminal can move while it runs."
    if not plugin.own_program(plugin.folder_in(processes[0].profile)):
        return "To move sessions while they run, turn on tray-sentry's plugin for Claude Code."
    return ""


def _plugin_takes_the_signal(session_id: str) -> bool:
    deadline = time.monotonic() + _PLUGIN_ANSWERS_WITHIN
    while move_requests.is_signal_unseen(session_id) and time.monotonic() < deadline:
        time.sleep(0.03)
    return not move_requests.is_signal_unseen(session_id)

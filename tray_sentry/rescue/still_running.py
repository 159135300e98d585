"""Refusing to move a transcript that a process has open."""

import os

from tray_sentry.claude import running
from tray_sentry.claude.open_sessions import OpenSessions
from tray_sentry.claude.profile import all_layouts, layout_for
from tray_sentry.claude.projects import SUFFIX
from tray_sentry.claude.running import RunningSession
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import StillRunning
from tray_sentry.rescue import background_jobs
from tray_sentry.rescue.plan import Plan


def refuse(process: RunningSession, hint: str = "") -> StillRunning:
    name = plain(process.session_id[:8])
    danger = "moving its transcript would split it in two"
    if not process.entry:
        text = f"Session {name} may still be open in Claude Code (process {process.pid}), and {danger}. Exit that."
    elif jobs := background_jobs.by_session(process.profile).get(process.session_id):
        text = (
            f"Session {name} is still running (process {process.pid}), and {danger}. "
            f"It is a background job, which `claude stop {plain(jobs[0].id)}` ends."
        )
    else:
        where = "in a container or on another machine" if running.is_out_of_reach(process) else "here"
        text = (
            f"Session {name} is still running {where} (process {process.pid}), and {danger}. Exit it first. "
            f"If it has already ended, delete {short_path(process.entry)}."
        )
    return StillRunning(text, hint)


def refuse_if_any(plan: Plan) -> None:
    """As things stand now, wherever the plan has left each transcript."""
    buckets = _buckets_by_session(plan)
    watched = all_layouts()
    for root in plan.profiles:
        open_sessions = OpenSessions.read(layout_for(root), watched)
        for session_id in plan.session_ids:
            for bucket in buckets.get(session_id, {""}):
                if processes := open_sessions.processes_of(session_id, bucket):
                    raise refuse(processes[0])


def _buckets_by_session(plan: Plan) -> dict[str, set[str]]:
    buckets: dict[str, set[str]] = {}
    for step in plan.steps:
        folder, name = os.path.split(step.path)
        if name.endswith(SUFFIX):
            buckets.setdefault(name.removesuffix(SUFFIX), set()).add(os.path.basename(folder))
    return buckets

"""The buttons beside a finding: one for each of its remedies, and one that dismisses it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tray_sentry.actions import history, offers, sessions
from tray_sentry.actions.moves.rescue import Request
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import Remedy
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.session import Session
from tray_sentry.window.context import Context
from tray_sentry.window.plan_dialog import FixDialog
from tray_sentry.window.relink_dialog import RelinkDialog
from tray_sentry.window.rescue_dialog import RescueDialog


class Button(NamedTuple):
    label: str
    command: Callable[[], object]


def _relink(context: Context, finding: Finding) -> Button:
    return Button("Relink…", partial(RelinkDialog, context, finding.paths[0], finding.suggestion))


def _relink_if_gone(context: Context, finding: Finding) -> Button | None:
    return _relink(context, finding) if finding.is_gone else None


def _fix(position: int, context: Context, finding: Finding) -> Button | None:
    fixes = offers.fixes_for(finding)
    if position >= len(fixes):
        return None
    fix = fixes[position]
    return Button(f"{fix.label}…", partial(FixDialog, context, finding.meaning.title, fix))


def _list_notes(context: Context, finding: Finding) -> Button | None:
    fix = offers.listing_for(finding)
    if fix is None:
        return None
    return Button(f"{fix.label}…", partial(FixDialog, context, fix.label, fix))


def _move_notes(context: Context, finding: Finding) -> Button:
    request = Request([], profile=finding.profile)
    return Button("Move notes…", partial(RescueDialog, context, request, finding.memory_dirs))


def _move_sessions(context: Context, finding: Finding) -> Button:
    def find(catalog: Catalog) -> list[Session]:
        ids = set(finding.items)
        return [session for session in catalog.profile(finding.profile).sessions.all() if session.id in ids]

    def open_dialog(found: list[Session]) -> None:
        RescueDialog(context, Request(found))

    return Button("Move sessions…", partial(context.tasks.run, find, open_dialog))


def _keep_history(context: Context, finding: Finding) -> Button:
    return Button(history.BUTTON, partial(context.act, history.keep))


BY_REMEDY: dict[Remedy, Callable[[Context, Finding], Button | None]] = {
    Remedy.RELINK: _relink,
    Remedy.RELINK_IF_GONE: _relink_if_gone,
    Remedy.CURE_THE_LOSS: partial(_fix, 0),
    Remedy.CURE_IT_OTHERWISE: partial(_fix, 1),
    Remedy.SET_APART: partial(_fix, 0),
    Remedy.SHARE_WITH: partial(_fix, 0),
    Remedy.LIST_NOTES: _list_notes,
    Remedy.MOVE_NOTES: _move_notes,
    Remedy.MOVE_SESSIONS: _move_sessions,
    Remedy.KEEP_HISTORY: _keep_history,
}


def buttons_for(context: Context, finding: Finding) -> list[Button]:
    buttons = []
    for remedy in finding.meaning.remedies:
        if button := BY_REMEDY[remedy](context, finding):
            buttons.append(button)
    dismiss = partial(sessions.dismiss_shown, shown=finding)
    buttons.append(Button("Dismiss", partial(context.act, dismiss)))
    return buttons

"""What the hook does at each event while checkpoints are on."""

from tray_sentry.core import crashes, rule
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.checkpoints import Checkpoints
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.prefs import Prefs
from tray_sentry.hook.event import FORK, PROMPT, RESUME, STARTUP, STOP, Event

_UNASKED = "other"
"""The reason for an end by a signal, and for that of a script's run."""


def at_the_end(event: Event, own: OwnFiles) -> None:
    if not event.session_id:
        return
    if event.turn_was_stopped:
        crashes.forget(own, event.session_id)
    else:
        crashes.end(own, event.session_id, event.transcript, was_asked_to=event.reason != _UNASKED)


def lines(event: Event, verdict: rule.Verdict, checker: FolderChecker, own: OwnFiles, prefs: Prefs) -> tuple[str, str]:
    """For the person and for the model."""
    checkpoints = Checkpoints(verdict, checker, own)
    if event.name not in (PROMPT, STOP):
        return _at_a_start(event, checkpoints, own)
    from tray_sentry.core import autosnaps

    if event.name == STOP:
        crashes.end_turn(own, event.session_id)
        checkpoints.snapshot(autosnaps.AFTER_TURN)
        return "", ""
    if prefs.checkpoints_since and event.session_id and event.pid:
        crashes.begin_turn(own, event.session_id, event.pid, verdict.start, event.is_headless)
    checkpoints.snapshot(autosnaps.BEFORE_TURN)
    return "", checkpoints.reminder("" if event.is_headless else event.session_id)


def _at_a_start(event: Event, checkpoints: Checkpoints, own: OwnFiles) -> tuple[str, str]:
    if event.is_trial or event.source not in (STARTUP, RESUME, FORK):
        return "", checkpoints.pointer()
    if event.source == RESUME and event.session_id:
        crashes.forget(own, event.session_id)
    for_person, for_model = checkpoints.after_crashes(event.is_headless)
    return for_person, " ".join(filter(None, [for_model, checkpoints.pointer()]))

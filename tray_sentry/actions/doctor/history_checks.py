"""The doctor's checks that conversations are kept, and checkpoints written."""

import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tray_sentry import state
from tray_sentry.actions import history as keeping
from tray_sentry.actions.doctor.check import FAILED, OFF, OK, Check
from tray_sentry.audit.checks import short_history
from tray_sentry.audit.findings import Dismissals
from tray_sentry.core import autosnaps, checkpoints, history, notes
from tray_sentry.core.checkpoints import Checkpoints
from tray_sentry.core.known_projects import modified_ns
from tray_sentry.core.text import counted, short_path
from tray_sentry.errors import EXPECTED
from tray_sentry.integrations import hooks
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.history_limit import RealLimit
from tray_sentry.sessions.index import Row
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.state import prefs

_NAME = "History"
_CHECKPOINTS = "Checkpoints"
_LONG_ENOUGH_DAYS = 365
_COMMAND = "prefs keep_history on"


def limit(profile: IndexedProfile, dismissals: Dismissals) -> Check:
    real = RealLimit(profile)
    shortest = real.shortest
    check = Check(_NAME, OK, f"Claude Code deletes a conversation {counted(shortest.days, 'day')} after its last use.")
    if shortest.source == history.MANAGED:
        check.message += f" {short_path(shortest.file)} sets that for this machine."
        return check
    if real.is_paused:
        check.message = f"Claude Code deletes nothing while {short_path(profile.layout.settings_file)} has a mistake."
        return check
    if days := real.days_for_the_desktop_app:
        check.message += f" The Desktop app's go after {counted(days, 'day')}."
    if real.has_lapsed:
        check.message += f" {history.lapse_in(profile.layout)}"
        check.status = FAILED
    if real.lowered:
        check.message += f" {history.cause_of(shortest)}"
    for lowered in real.lowered:
        finding = short_history.finding_of(lowered)
        finding.profile = profile.root
        if not dismissals.cover(finding):
            check.status = FAILED
    if (real.lowered or shortest.days < _LONG_ENOUGH_DAYS) and not profile.layout.disk.mount:
        check.remedy = "You can keep them for ten years."
        check.command = _COMMAND
        check.fix = keeping.keep
        check.fix_label = keeping.BUTTON
    return check


def checkpoints_written(profile: IndexedProfile) -> Iterator[Check]:
    """Whether each folder's latest session, since they were turned on, has left one."""
    preferences = prefs.load()
    if not (preferences.checkpoints and _has_their_hooks(profile)):
        return  # The check of the hook reports missing ones.
    if not preferences.checkpoints_since:
        message = "They cannot tell yet which session died, since they lack a hook."
        yield Check(_CHECKPOINTS, FAILED, message, command="checkpoints on", fix=_renew_hooks)
        return
    rows = [row for row in profile.index.origins(profile.root) if row.started > preferences.checkpoints_since]
    has_seen_one = False
    for row in rows:
        verdict = profile.verdicts.assess(row.folder).verdict if row.folder == row.began_in else None
        memory_dir = Checkpoints(verdict, profile.checker, state.own_files()).memory_dir if verdict else ""
        if not memory_dir:
            continue
        if fault := profile.layout.disk.look_natively(None, partial(_fault_of, row), memory_dir):
            yield fault
            return
        has_seen_one = True
    if has_seen_one:
        yield Check(_CHECKPOINTS, OK, "The latest sessions have left theirs.")
    else:
        yield Check(_CHECKPOINTS, OFF, "No session in a project has had a prompt since they were turned on.")


def _has_their_hooks(profile: IndexedProfile) -> bool:
    try:
        return hooks.has_checkpoints(Path(profile.layout.settings_file))
    except EXPECTED:
        return False


def _renew_hooks(catalog: Catalog) -> None:
    hooks.switch_checkpoints(True)


def _fault_of(session: Row, memory_dir: str) -> Check | None:
    todays = checkpoints.path_of(memory_dir, time.time(), notes.AUTOSNAP_SUFFIX)
    if autosnaps.is_someone_elses(todays):
        message = f"{short_path(todays)} was edited, so it is not written any more today."
        return Check(_CHECKPOINTS, FAILED, message, "Rename it.")
    latest = max((modified_ns(path) / 1e9 for path in autosnaps.all_in(memory_dir)), default=0)
    if latest >= session.started - autosnaps.EVERY:
        return None
    message = f"The last session in {short_path(session.folder)} left none in {short_path(memory_dir)}."
    if os.path.lexists(memory_dir) and not (os.path.isdir(memory_dir) and os.access(memory_dir, os.W_OK)):
        return Check(_CHECKPOINTS, FAILED, message, "Make that a folder that your user can write to.")
    remedy = "Its hooks may not have run, as with --bare, or the disk may be full. The next prompt there tries again."
    return Check(_CHECKPOINTS, FAILED, message, remedy)

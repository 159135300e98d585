"""The doctor's checks that conversations are kept."""

from tray_sentry.actions import history as keeping
from tray_sentry.actions.doctor.check import FAILED, OK, Check
from tray_sentry.audit.checks import short_history
from tray_sentry.audit.findings import Dismissals
from tray_sentry.core import history
from tray_sentry.core.text import counted, short_path
from tray_sentry.sessions.history_limit import RealLimit
from tray_sentry.sessions.indexed_profile import IndexedProfile

_NAME = "History"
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
    return check

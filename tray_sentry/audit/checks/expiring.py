"""Misplaced sessions that Claude Code's cleanup is about to delete."""

import time
from collections.abc import Iterator

from tray_sentry.audit.advice import Advice
from tray_sentry.audit.checks.facts import Facts
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import Kind
from tray_sentry.core import claude_settings
from tray_sentry.core.text import counted, day, plain, short_path
from tray_sentry.sessions.session import Session, grouped

_DAY = 86400
_NOTICE = 5 * _DAY


def find(facts: Facts) -> Iterator[Finding]:
    profile = facts.profile
    kept = claude_settings.days_kept(facts.layout.user_settings()) * _DAY
    warned_after = kept - min(_NOTICE, kept / 3)
    rows = profile.index.unused_since(profile.root, time.time() - warned_after)
    old = (profile.sessions.of_row(row) for row in rows)
    for group in grouped(session for session in old if session.assessment.misplaced):
        finding = Finding(kind=Kind.EXPIRING, paths=[group.folder], cause="", advice=Advice(), profile=profile.root)
        sessions = [each for each in group.sessions if not _is_dismissed(facts, finding.id, each, warned_after)]
        if sessions:
            _describe(finding, sessions, kept)
            yield finding


def _is_dismissed(facts: Facts, finding_id: str, session: Session, warned_after: float) -> bool:
    """A dismissal of the whole finding covers the sessions that were in it at the time."""
    if facts.dismissals is None:
        return False
    if session.modified + warned_after <= facts.dismissals.time_of(finding_id):
        return True
    return facts.dismissals.cover_item(finding_id, session.id)


def _describe(finding: Finding, sessions: list[Session], kept: float) -> None:
    now = time.time()
    oldest = min(sessions, key=lambda session: session.modified)
    first_deletion = max(oldest.modified + kept, now)
    finding.items = [session.id for session in sessions]
    finding.cause = (
        f"Claude Code will delete {counted(len(sessions), 'session')} that started in "
        f"{short_path(finding.paths[0])}, from {day(first_deletion, now)} on."
    )
    finding.advice = Advice(
        "To keep a session, move it to its project.",
        f"`tray-sentry rescue {plain(oldest.id[:8])}` moves the oldest.",
    )

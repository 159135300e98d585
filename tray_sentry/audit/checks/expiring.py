"""Conversations that Claude Code's cleanup is about to delete."""

import time
from collections.abc import Iterator

from tray_sentry import state
from tray_sentry.audit.advice import Advice
from tray_sentry.audit.checks.facts import Facts
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import MOVED_WITH_THEIR_AGE, NO_LIMIT_CHOSEN, Kind
from tray_sentry.core import entrypoints, flags, history
from tray_sentry.core.flags import Flags
from tray_sentry.core.text import counted, day, plain, short_path
from tray_sentry.sessions.session import Group, Session, grouped
from tray_sentry.state import prefs

_LONGEST_MOVE = 3600


def _first_deletion(facts: Facts, sessions: list[Session]) -> str:
    now = time.time()
    first = min(facts.limit.deleted_at(session.modified, session.entrypoint) for session in sessions)
    return day(max(first, now), now)


def without_a_choice(facts: Facts) -> Iterator[Finding]:
    """One for the whole profile, if the user never chose a limit, or the one that `keep_history` set has gone."""
    if facts.limit.of_profile.source != history.DEFAULT or facts.disk.mount:
        return
    has_lapsed = facts.limit.has_lapsed
    if prefs.load().keep_history_asked and not has_lapsed:
        return
    limit = facts.limit.shortest
    rows = facts.limit.unused_since(time.time() - limit.warned_after)
    if not has_lapsed:
        rows = [row for row in rows if not entrypoints.is_a_script(row.entrypoint)]
    groups = grouped(map(facts.profile.sessions.of_row, rows))
    by_id = {each.id: each for group in groups for each in _undismissed(facts, group)}
    if not by_id:
        return
    cause = (
        f"Claude Code deletes a conversation {counted(limit.days, 'day')} after its last use. "
        f"It will delete {len(by_id):,} of yours from {_first_deletion(facts, list(by_id.values()))} on."
    )
    if has_lapsed:
        cause += f" {history.lapse_in(facts.layout)}"
    yield Finding(
        kind=Kind.EXPIRING,
        paths=[facts.layout.projects],
        cause=cause,
        advice=Advice(command=f"{history.KEEP_COMMAND} keeps them."),
        concerns_home=True,
        subject="limit lapsed" if has_lapsed else "no limit chosen",
        own_meaning=NO_LIMIT_CHOSEN,
    )


def find(facts: Facts) -> Iterator[Finding]:
    """One for each folder with misplaced sessions, and for each that a move has taken old ones to."""
    profile = facts.profile
    limit = facts.limit.shortest
    old = map(profile.sessions.of_row, facts.limit.unused_since(time.time() - limit.warned_after))
    for group in grouped(session for session in old if session.assessment.misplaced or _kept_its_age(session)):
        if sessions := _undismissed(facts, group):
            finding = _blank_finding(facts, group)
            _describe(finding, sessions, facts)
            yield finding


def _blank_finding(facts: Facts, group: Group) -> Finding:
    return Finding(kind=Kind.EXPIRING, paths=[group.folder], cause="", advice=Advice(), profile=facts.profile.root)


def _undismissed(facts: Facts, group: Group) -> list[Session]:
    """Those that no dismissal of their folder's finding covers."""
    finding_id = _blank_finding(facts, group).id
    warned_after = facts.limit.shortest.warned_after
    return [each for each in group.sessions if not _is_dismissed(facts, finding_id, each, warned_after)]


def _kept_its_age(session: Session) -> bool:
    """Whether we moved it, and left it its earlier time."""
    moved_at = Flags(state.own_files(), flags.RESCUED).time_of(session.id)
    return moved_at > session.modified + _LONGEST_MOVE


def _is_dismissed(facts: Facts, finding_id: str, session: Session, warned_after: float) -> bool:
    """A dismissal of the whole finding covers the sessions that were in it at the time."""
    if facts.dismissals is None:
        return False
    if session.modified + warned_after <= facts.dismissals.time_of(finding_id):
        return True
    return facts.dismissals.cover_item(finding_id, session.id)


def _describe(finding: Finding, sessions: list[Session], facts: Facts) -> None:
    oldest = min(sessions, key=lambda session: session.modified)
    keeping = f"{history.KEEP_COMMAND} keeps all."
    if facts.limit.of_profile.source == history.MANAGED or facts.disk.mount:
        keeping = ""
    if oldest.assessment.misplaced:
        how = "started in"
        command = f"`tray-sentry rescue {plain(oldest.id[:8])}` moves the oldest. {keeping}".strip()
        finding.advice = Advice("A move of one session to its project counts as a use.", command)
    else:
        how = "moved to"
        finding.advice = Advice("To keep a session, go on with it.", keeping)
        finding.own_meaning = MOVED_WITH_THEIR_AGE
    finding.items = [session.id for session in sessions]
    finding.cause = (
        f"Claude Code will delete {counted(len(sessions), 'session')} that {how} "
        f"{short_path(finding.paths[0])}, from {_first_deletion(facts, sessions)} on."
    )

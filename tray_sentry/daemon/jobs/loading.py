"""Reading what each new session loaded, and telling once of a loss that nobody would want."""

import dataclasses
import math
import os
from dataclasses import dataclass

from tray_sentry.audit.checks import not_loaded
from tray_sentry.audit.findings import Dismissals, Finding
from tray_sentry.claude.projects import SUFFIX
from tray_sentry.core import identity
from tray_sentry.core.layout import Place
from tray_sentry.daemon import events
from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Step
from tray_sentry.daemon.jobs import announced_losses
from tray_sentry.daemon.watched_profile import WatchedProfile
from tray_sentry.loaded.comparison import Comparison, compare, whole_files
from tray_sentry.loaded.losses import Cause, Loss, Part
from tray_sentry.sessions import loading
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.state import prefs
from tray_sentry.state.loaded_files import LoadedFiles

_AGAIN = 1.0
"""A line that is added to a transcript gives no event."""
_PATIENCE = 60.0
"""From a transcript's first line to its record, which waits for hooks and MCP servers."""
_MAX_AWAITED = 1000


@dataclass
class _Awaited:
    folder: str
    is_headless: bool
    since: float
    """By uptime: when its transcript appeared, or until then, when it was last seen to run."""
    size: int = 0


class NewRecords:
    def __init__(self) -> None:
        self._only_in_feed: set[str] = set()
        """The ids of findings that no person has been told of, and that each further session therefore brings up."""
        self._awaited: dict[str, dict[str, _Awaited]] = {}
        """By profile and session."""
        self._profiles_seen: set[str] = set()

    def while_one_is_being_written(self, context: Context, last: float) -> float:
        sessions = (each for watched in context.answering for each in self._of(watched.profile).values())
        return last + _AGAIN if any(each.size for each in sessions) else math.inf

    def _of(self, profile: IndexedProfile) -> dict[str, _Awaited]:
        return self._awaited.setdefault(profile.root, {})

    def note_starts(self, context: Context, step: Step, watched: WatchedProfile) -> None:
        awaited = self._of(watched.profile)
        sessions = list(watched.started)
        if watched.profile.root not in self._profiles_seen:  # These may have been opened before we were.
            self._profiles_seen.add(watched.profile.root)
            sessions += watched.profile.sessions.without_transcript()
        for session in sessions[-_MAX_AWAITED:]:
            if session.folder and not_loaded.places_of(watched.profile, session.folder):
                awaited[session.id] = _Awaited(session.folder, session.headless, since=step.uptime)

    def read(self, context: Context, step: Step, watched: WatchedProfile) -> None:
        profile = watched.profile
        awaited = self._of(profile)
        for session_id, session in list(awaited.items()):
            del awaited[session_id]  # So that one which fails is not tried for ever.
            is_done = self._try_to_read(context, step, profile, session_id, session)
            if not is_done and step.uptime - session.since < _PATIENCE:
                awaited[session_id] = session

    def _try_to_read(
        self, context: Context, step: Step, profile: IndexedProfile, session_id: str, session: _Awaited
    ) -> bool:
        transcript = os.path.join(profile.layout.history_dir(session.folder), session_id + SUFFIX)
        try:
            size = os.lstat(transcript).st_size
        except (OSError, ValueError):
            if profile.open_sessions.processes_of(session_id):  # It waits for its first prompt.
                session.since = step.uptime
            return False
        if size == session.size:
            return False
        if not session.size:
            session.since = step.uptime
        session.size = size
        places = not_loaded.places_of(profile, session.folder)
        if places is None or os.path.islink(transcript):
            return True
        start, project = places
        record = loading.record_in(transcript, start)
        if record is None:
            return False
        comparison = compare(record, start, project)
        history = _history_before(profile, start, comparison)
        # Each checkout has keys of its own too, so that a cure in one does not make news of the others.
        told_elsewhere = [loss for loss in comparison.lost if history.was_told(_key_for_all_checkouts(start, loss))]
        if untold := [loss.key for loss in told_elsewhere if not history.was_told(loss.key)]:
            history.set_told(untold)
        news = [loss for loss in comparison.lost if loss not in told_elsewhere and _is_worth_telling(loss, history)]
        history.add(comparison.whole)
        announced_losses.look_again_in(context, step, start.path)
        history.forget_told(_keys_of(start, _cured(comparison)))
        if not news:
            return True
        findings = _findings_of(profile, dataclasses.replace(comparison, lost=news))
        self._add_to_feed(findings)
        if _is_wanted(context, step, session):
            _tell(context, comparison.start, findings)
            history.set_told(_keys_of(start, news))
            self._only_in_feed.difference_update(finding.id for finding in findings)
        return True

    def _add_to_feed(self, findings: list[Finding]) -> None:
        for finding in findings:
            if finding.id not in self._only_in_feed:
                self._only_in_feed.add(finding.id)
                events.finding_appeared(finding)


def _history_before(profile: IndexedProfile, start: Place, comparison: Comparison) -> LoadedFiles:
    """Of sessions from before the watch, only their transcripts tell."""
    history = LoadedFiles(profile.records.notices, profile.root, start.path)
    if comparison.lost and history.is_empty:
        for earlier in loading.recent_records(start):
            if earlier.at < comparison.at:
                history.add(whole_files(earlier))
    return history


def _is_wanted(context: Context, step: Step, session: _Awaited) -> bool:
    """If not, the next session that has the loss tells of it."""
    if not context.reporter.is_for_people:
        return True
    if session.is_headless and not context.prefs.notify_headless:
        return False
    return not prefs.is_quiet(context.prefs, step.now)


def _findings_of(profile: IndexedProfile, comparison: Comparison) -> list[Finding]:
    dismissals = Dismissals(profile.records.notices)
    return [each for each in not_loaded.findings_of(profile, [comparison]) if not dismissals.cover(each)]


def _tell(context: Context, start: str, findings: list[Finding]) -> None:
    if context.reporter.is_for_people:  # One for a session is enough, and the window that it opens has the rest.
        findings = findings[:1]
    for finding in findings:
        context.reporter.finding(finding)
        announced_losses.add(context, start, finding)


def _is_worth_telling(loss: Loss, history: LoadedFiles) -> bool:
    if loss.is_deliberate or history.was_told(loss.key):
        return False
    return loss.is_certain or history.has(loss.path)


def _cured(comparison: Comparison) -> list[Loss]:
    """Should one of these be lost again, that is news. Not so for a script that always starts without instructions."""
    causes = [cause for cause in Cause if cause != Cause.UNEXPLAINED]
    return [Loss(path, cause, Part.PROJECT, comparison.start) for path in comparison.whole for cause in causes]


def _keys_of(start: Place, losses: list[Loss]) -> list[str]:
    return [loss.key for loss in losses] + [_key_for_all_checkouts(start, loss) for loss in losses]


def _key_for_all_checkouts(start: Place, loss: Loss) -> str:
    """Every worktree has its copy of a faulty file, and one correction cures them all."""
    if not start.twins:
        return loss.key
    repository, position = start.twins[0]
    checkout = start.layout.flavour.lineage(start.path)[len(position)]
    path = loss.path.removeprefix(checkout)
    folder = loss.start.removeprefix(checkout)
    return identity.digest("w", repository, Loss.key_of(path, loss.cause, folder))

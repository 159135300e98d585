"""The look at every project, which renews the list of them and finds what is wrong with their memory.

It runs in a process of its own. For thousands of folders it takes seconds, which would hold up the daemon's alerts,
and memory that the daemon would never give back.
"""

import contextlib
import pickle
import subprocess
from dataclasses import dataclass, replace

from tray_sentry import state
from tray_sentry.audit import survey
from tray_sentry.audit.checks import lost_projects, shared_memory, short_history
from tray_sentry.audit.findings import Dismissals, Finding
from tray_sentry.core import history
from tray_sentry.core.memory_loss import MemoryLoss
from tray_sentry.errors import Problem, Refused
from tray_sentry.integrations import program
from tray_sentry.sessions import project_list, siblings
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import Session
from tray_sentry.state import log
from tray_sentry.system.processes import spawn

_PATIENCE_MINUTES = 10
_WAIT_FOR_ITS_END = 5


@dataclass(frozen=True)
class Outcome:
    findings: list[Finding]
    problems: list[Problem]


class Review:
    """One that has been started."""

    def __init__(self) -> None:
        self._process = spawn(program.command("review"), stdout=subprocess.PIPE)

    def outcome(self) -> Outcome:
        """Waits for it."""
        try:
            data, _ = self._process.communicate(timeout=_PATIENCE_MINUTES * 60)
        except subprocess.TimeoutExpired:
            self._process.kill()
            raise Refused(f"That was not done after {_PATIENCE_MINUTES} minutes. A disk may not answer.") from None
        if self._process.returncode:
            raise Refused(f"The process that does that ended with {self._process.returncode}.")
        outcome: Outcome = pickle.loads(data)
        return outcome

    def cancel(self) -> None:
        """So that it writes nothing once the daemon has stopped, as for an uninstall."""
        self._process.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_WAIT_FOR_ITS_END)


def carry_out() -> bytes:
    """In the review's own process. Gives what `Review.outcome` reads."""
    log.start(state.own_files().daemon_log)
    with Catalog() as catalog:
        for profile in catalog.answering:
            with profile.contained():
                profile.avoid_private_areas()
        catalog.refresh()  # The index may have just been deleted, or be of no use.
        project_list.record_every_profile(catalog)
        findings = survey.find(catalog, homes_only=True)
        return pickle.dumps(Outcome(findings, catalog.failures.problems()))


def _short_histories(profile: IndexedProfile, sessions: list[Session]) -> list[Finding]:
    places = [profile.verdicts.place(session.folder) for session in sessions if session.folder]
    with_settings = [place for place in places if place.settings]
    if not with_settings:
        return []
    lowered = map(history.Limits(profile.layout).lowered_at, with_settings)
    return [short_history.finding_of(limit) for limit in lowered if limit]


def findings_about(catalog: Catalog, profile: IndexedProfile, sessions: list[Session]) -> list[Finding]:
    """Those that a review would make of these sessions' lost memory and short history, unless they were dismissed."""
    verdicts = [session.assessment.verdict for session in sessions]
    losses = [verdict.memory_loss for verdict in verdicts if verdict and verdict.memory_loss]
    found = [*(_finding_of(profile, loss) for loss in losses), *_short_histories(profile, sessions)]
    if not found:
        return []
    owner = next(each for each in catalog.stores if each.scanner.store.root == profile.scanner.store.root)
    findings = [replace(finding, profile=owner.root) for finding in found]
    dismissals = Dismissals(catalog.notices)
    return [finding for finding in findings if not dismissals.cover(finding)]


def _finding_of(profile: IndexedProfile, loss: MemoryLoss) -> Finding:
    losses = siblings.losses_like(profile, loss)
    if len(losses) == 1:
        return lost_projects.finding_of(loss)
    return shared_memory.of_repository(profile.layout, loss.source, [], losses, concerns_home=True)

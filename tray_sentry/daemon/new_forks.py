"""A new fork may have a memory from its parent. It is reported once the plugin has said so, or has had its time."""

import os

from tray_sentry import state
from tray_sentry.claude import running, transcript
from tray_sentry.core import added_memory, rule
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import Session

WAITS_FOR_THE_PLUGIN = 4.0
_FORGETS_AFTER = 3600
"""A fork that exits while it waits leaves no transcript, and is never looked at again."""


class NewForks:
    def __init__(self, profile: IndexedProfile) -> None:
        self._profile = profile
        self._first_seen: dict[str, float] = {}

    def must_wait(self, session: Session, uptime: float) -> bool:
        if self._may_have_what_it_seems_to_lack(session):
            self._first_seen = {key: at for key, at in self._first_seen.items() if uptime - at < _FORGETS_AFTER}
            first_seen = self._first_seen.setdefault(session.id, uptime)
            if uptime - first_seen < WAITS_FOR_THE_PLUGIN:
                return True
        self._first_seen.pop(session.id, None)
        return False

    def _may_have_what_it_seems_to_lack(self, session: Session) -> bool:
        verdict = session.assessment.verdict
        if session.headless or verdict is None or rule.MEMORY not in verdict.loses:
            return False
        if not self._is_a_fork(session):
            return False
        added = added_memory.read(state.own_files(), session.id)
        if not added.has_taken_over:
            return True
        # The plugin may have answered since the session was judged.
        return added_memory.applied_to(verdict, added, self._profile.checker).has_added_memory

    def _is_a_fork(self, session: Session) -> bool:
        if any(running.was_started_as_a_fork(process) for process in session.processes):
            return True
        bucket = session.bucket or os.path.basename(self._profile.layout.history_dir(session.folder))
        return bool(transcript.branched_from(self._profile.scanner.store.path(bucket, session.id)))

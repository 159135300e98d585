"""Keeping an eye on the hook from the daemon: what stands in its way, and whether it really runs."""

from tray_sentry.claude import running
from tray_sentry.claude.running import RunningSession
from tray_sentry.core.known_projects import modified_ns
from tray_sentry.errors import Problem
from tray_sentry.integrations import hooks, obstacles
from tray_sentry.sessions.indexed_profile import IndexedProfile

_SLACK = 5
"""The hook may run a little before its session is registered."""
_WAIT_FOR_A_TRANSCRIPT = 60


class HookWatch:
    def __init__(self, profile: IndexedProfile, now: float) -> None:
        self._profile = profile
        self._layout = profile.layout
        self._since = now
        self._seen: set[tuple[int, float]] = set()
        self._awaited: dict[RunningSession, float] = {}
        """Misplaced starts, each with the time after which its hook must have run."""
        self._inputs: object = None
        self.problem: Problem | None = None

    def look(self, now: float, thorough: bool) -> None:
        if self._layout.disk.mount:
            return
        self._await_new_starts()
        for launch, moment in list(self._awaited.items()):
            if obstacles.hook_last_ran(self._layout) >= moment or self._is_settled(launch, now):
                del self._awaited[launch]
        inputs = obstacles.inputs(self._layout)
        if thorough or inputs != self._inputs:
            obstacle = obstacles.first(self._layout)
            self.problem = obstacle.problem if obstacle else None
            self._inputs = inputs

    def _await_new_starts(self) -> None:
        launches = [each for each in self._profile.open_sessions.registered if each.profile == self._layout.root]
        for launch in launches:
            if launch.process not in self._seen and self._is_evidence(launch):
                self._awaited[launch] = max(launch.started - _SLACK, self._settings_changed_at())
        self._seen = {launch.process for launch in launches}

    def _settings_changed_at(self) -> float:
        return modified_ns(self._layout.settings_file) / 1e9

    def _is_evidence(self, launch: RunningSession) -> bool:
        """Only a start that we saw happen here, and that had no reason to skip hooks."""
        if self.problem or launch.started <= max(self._since, self._settings_changed_at()):
            return False
        verdicts = self._profile.verdicts
        if not verdicts.assess(launch.cwd).misplaced:
            return False
        if not obstacles.is_hook_expected(self._layout) or not running.should_run_hooks(launch):
            return False
        folders = [launch.cwd, verdicts.place(launch.cwd).memory_root]
        return not obstacles.disabled_hooks(self._layout, folders)

    def _is_settled(self, launch: RunningSession, now: float) -> bool:
        """Hooks wait for the trust question, so only a first prompt shows that it is past."""
        profile = self._profile
        has_ended = launch.process not in self._seen
        rows = [row for row in profile.index.with_id(profile.root, launch.session_id) if row.started >= launch.started]
        if rows and (has_ended or now - rows[0].started > hooks.TIMEOUT):
            obstacles.note_missed_start(self._layout, launch.cwd)
            return True
        return has_ended and now - launch.started > _WAIT_FOR_A_TRANSCRIPT

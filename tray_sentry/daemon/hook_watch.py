"""Keeping an eye on the hook from the daemon: what stands in its way, and whether it really runs."""

from tray_sentry.claude import running
from tray_sentry.claude.running import RunningSession
from tray_sentry.core.known_projects import modified_ns
from tray_sentry.integrations import hooks, obstacles
from tray_sentry.sessions.indexed_profile import IndexedProfile

_SLACK = 5
"""The hook may run a little before its session is registered."""


class HookWatch:
    def __init__(self, profile: IndexedProfile, now: float) -> None:
        self._profile, self._layout = profile, profile.layout
        self._since = now
        self._seen: set[tuple[int, float]] = set()
        self._awaited: dict[RunningSession, float] = {}
        """Misplaced starts, each with the time after which its hook must have run."""
        self._inputs: object = None
        self.problem = ""

    def look(self, now: float, thorough: bool) -> None:
        if self._layout.disk.mount:
            return
        launches = [each for each in self._profile.open_sessions.registered if each.profile == self._layout.root]
        for launch in launches:
            if launch.process not in self._seen and self._is_evidence(launch):
                changed = modified_ns(self._layout.settings_file) / 1e9
                self._awaited[launch] = max(launch.started - _SLACK, changed)
        self._seen = {launch.process for launch in launches}
        for launch, moment in list(self._awaited.items()):
            if obstacles.hook_last_ran(self._layout) >= moment or self._is_settled(launch, now):
                del self._awaited[launch]
        if self._inputs != (inputs := obstacles.inputs(self._layout)) or thorough:
            obstacle = obstacles.first(self._layout)
            self._inputs, self.problem = inputs, obstacle.text if obstacle else ""

    def _is_evidence(self, launch: RunningSession) -> bool:
        """Only a start that we saw happen here, and that had no reason to skip hooks."""
        return (
            launch.started > max(self._since, modified_ns(self._layout.settings_file) / 1e9)
            and not self.problem
            and self._profile.verdicts.assess(launch.cwd).misplaced
            and obstacles.is_hook_expected(self._layout)
            and running.should_run_hooks(launch)
            and not obstacles.disabled_hooks(
                self._layout, [launch.cwd, self._profile.verdicts.place(launch.cwd).memory_root]
            )
        )

    def _is_settled(self, launch: RunningSession, now: float) -> bool:
        """Hooks wait for the trust question, so only a first prompt shows that it is past."""
        profile = self._profile
        has_ended = launch.process not in self._seen
        rows = [row for row in profile.index.with_id(profile.root, launch.session_id) if row.started >= launch.started]
        if rows and (has_ended or now - rows[0].started > hooks.TIMEOUT):
            obstacles.note_missed_start(self._layout, launch.cwd)
            return True
        return has_ended and now - launch.started > 60

"""Running sessions, from `sessions/<pid>.json`. The `.key` files beside those are secrets: see docs/privacy.md."""

import dataclasses
import itertools
import os
import re
import time
from dataclasses import dataclass

from tray_sentry import system
from tray_sentry.claude.projects import SUFFIX
from tray_sentry.claude.transcript import is_plausible, is_usable
from tray_sentry.core import claude_settings
from tray_sentry.core.disk import read_file
from tray_sentry.core.known_projects import modified_ns
from tray_sentry.core.layout import Layout
from tray_sentry.core.quickjson import load_object, text_of

OUT_OF_REACH_LASTS = 86400
MAX_BYTES = 256 * 1024
CLOCK_SLACK = 2.0
"""Linux gives a process's creation time only to the second."""
_TAKE_A_VALUE = (
    "--add-dir",
    "--agent",
    "--allowedTools",
    "--effort",
    "--mcp-config",
    "--model",
    "--name",
    "--permission-mode",
    "--plugin-dir",
    "--resume",
    "--session-id",
    "--settings",
)
_MAY_SKIP_HOOKS = ("--bare", "--safe-mode", "--restricted", "--setting-sources", "--settings")
_ENTRY_NAME = re.compile(r"(\d+)\.json")


@dataclass(frozen=True)
class RunningSession:
    """One process with one session open. A waiting move stores its fields."""

    pid: int
    session_id: str
    cwd: str
    started: float
    entrypoint: str
    start_mark: str
    pid_domain: str = ""
    """Where its pid means something."""
    entry: str = ""
    """Its file in a registry. Release 2.0 has none."""

    @classmethod
    def unregistered(cls, pid: int, cwd: str, started: float) -> "RunningSession":
        return cls(pid=pid, session_id="", cwd=cwd, started=started, entrypoint="", start_mark="")

    def with_session(self, session_id: str) -> "RunningSession":
        return dataclasses.replace(self, session_id=session_id)

    @property
    def profile(self) -> str:
        """The one in whose registry it is."""
        return os.path.dirname(os.path.dirname(self.entry))

    @property
    def process(self) -> tuple[int, float]:
        """The same for each session that `/clear` starts in it, and never for another process."""
        return self.pid, self.started


def parse(data: bytes, entry: str = "") -> RunningSession | None:
    record = load_object(data)
    pid = record.get("pid")
    started_ms = record.get("startedAt")
    session_id = text_of(record, "sessionId")
    cwd = text_of(record, "cwd")
    if type(pid) is not int or not 0 < pid < 2**31:
        return None
    if not isinstance(started_ms, int | float) or not 0 < started_ms < 1e15 or not is_plausible(started_ms / 1000):
        return None
    if not 0 < len(session_id) <= 100 or not is_usable(cwd):
        return None
    return RunningSession(
        pid=pid,
        session_id=session_id,
        cwd=cwd,
        started=started_ms / 1000,
        entrypoint=text_of(record, "entrypoint")[:40],
        start_mark=text_of(record, "procStart"),
        pid_domain=text_of(record, "pidDomain"),
        entry=entry,
    )


def running_sessions(layout: Layout) -> list[RunningSession]:
    """Those in one profile's registry. To know whether a session runs, ask `OpenSessions`."""
    try:
        matches = [_ENTRY_NAME.fullmatch(name) for name in os.listdir(layout.registry)]
    except OSError:
        return []
    launches = (live_entry(layout, match[1]) for match in matches if match)
    return [launch for launch in launches if launch]


def live_entry(layout: Layout, pid: int | str) -> RunningSession | None:
    path = layout.registry_entry(pid)
    if os.path.islink(path):
        return None
    try:
        launch = parse(read_file(path, MAX_BYTES), entry=path)
    except OSError:
        return None
    return launch if launch and is_live(launch, layout) else None


def is_out_of_reach(launch: RunningSession) -> bool:
    """Whether it runs in a container, or on another machine, that shares the profile."""
    return bool(launch.pid_domain) and system.current().is_foreign_pid_domain(launch.pid_domain)


def _was_active_lately(launch: RunningSession, layout: Layout) -> bool:
    """All that can be known of one that is out of reach."""
    entry = launch.entry or layout.registry_entry(launch.pid)
    transcript = os.path.join(layout.history_dir(launch.cwd), launch.session_id + SUFFIX)
    last_active = max(modified_ns(entry), modified_ns(transcript)) / 1e9
    return time.time() - last_active < OUT_OF_REACH_LASTS


def is_live(launch: RunningSession, layout: Layout) -> bool:
    """An entry stays after a kill, and its pid may by now be another process's."""
    if layout.disk.mount:
        return layout.disk.exists(f"/proc/{launch.pid}")
    if is_out_of_reach(launch):
        return _was_active_lately(launch, layout)
    import psutil  # Costly, and not needed while no session runs.

    try:
        process = psutil.Process(launch.pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return False
        # The mark, unlike the creation time, does not move when the clock is set.
        mark = system.current().start_mark(launch.pid)
        if launch.start_mark == mark:
            return True
        if process.create_time() > launch.started + CLOCK_SLACK:
            return False
        # An older process with another mark, or the system's first, only shares its number with one in a container.
        is_namesake = launch.pid == 1 or bool(launch.start_mark and mark)
        return not is_namesake or _was_active_lately(launch, layout)
    except psutil.AccessDenied:
        return True
    except psutil.Error:
        return False


def own_among(launches: list[RunningSession], session_id: str) -> RunningSession | None:
    """The one that started this process, as Claude Code does for our plugin. Two can have one session open."""
    with_that_id = [launch for launch in launches if launch.session_id == session_id]
    if len(with_that_id) == 1:
        return with_that_id[0]
    import psutil

    by_pid = {launch.pid: launch for launch in launches if not is_out_of_reach(launch)}
    return next((by_pid[parent.pid] for parent in psutil.Process().parents() if parent.pid in by_pid), None)


def may_have_a_prompt(launch: RunningSession) -> bool:
    """Whether its command line may hold one. The words are looked at, and none is kept."""
    import psutil

    try:
        words = psutil.Process(launch.pid).cmdline()
    except psutil.Error:
        return True
    return any(not word.startswith("-") and before not in _TAKE_A_VALUE for before, word in itertools.pairwise(words))


def was_started_as_a_fork(launch: RunningSession) -> bool:
    """By its command line, of which nothing is kept."""
    if is_out_of_reach(launch):
        return False
    import psutil

    try:
        return "--fork-session" in psutil.Process(launch.pid).cmdline()
    except psutil.Error:
        return False


def should_run_hooks(launch: RunningSession) -> bool:
    """Whether it surely loads the user's hooks. Its command line and variables are looked at, and none is kept."""
    if launch.entrypoint not in ("cli", "sdk-cli") or is_out_of_reach(launch):
        return False
    import psutil

    try:
        process = psutil.Process(launch.pid)
        words = process.cmdline()
        env = process.environ()
    except psutil.Error:
        return False
    has_option = any(word.partition("=")[0] in _MAY_SKIP_HOOKS for word in words)
    return bool(words) and not has_option and not claude_settings.modes_without_hooks({"env": env})

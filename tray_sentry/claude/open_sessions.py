"""Which processes have a session open. Moving its transcript under any of them would split it in two."""

import contextlib
import os
from functools import cached_property

from tray_sentry.claude import running, transcript
from tray_sentry.claude.projects import SUFFIX
from tray_sentry.claude.running import RunningSession
from tray_sentry.core.layout import Layout

FIRST_TO_REGISTER = (2, 1, 287)
"""The oldest release that is known to register its sessions."""
_PROGRAM_NAMES = ("claude", "claude.exe")


class OpenSessions:
    """Those of one store, at one moment."""

    def __init__(self, layout: Layout, registered: list[RunningSession]) -> None:
        self._layout = layout
        self.registered = sorted(registered, key=lambda launch: launch.started)
        self._by_id: dict[str, list[RunningSession]] = {}
        for launch in self.registered:
            self._by_id.setdefault(launch.session_id, []).append(launch)

    @classmethod
    def read(cls, layout: Layout, watched: list[Layout]) -> "OpenSessions":
        registered = [launch for each in sharing_a_store(layout, watched) for launch in running.running_sessions(each)]
        return cls(layout, list(set(registered)))

    def launches(self) -> list[RunningSession]:
        """The first process of each registered session."""
        return [processes[0] for processes in self._by_id.values()]

    def processes_of(self, session_id: str, bucket: str = "") -> tuple[RunningSession, ...]:
        """Every one that has it open, or may have. `bucket` is where its transcript lies, if it has one."""
        processes = list(self._by_id.get(session_id, ()))
        for other in self._others if bucket else ():
            if other.session_id == session_id:
                processes.append(other)
            elif not other.session_id and self._may_have_open(other, session_id, bucket):
                processes.append(other.with_session(session_id))
        return tuple(processes)

    def _may_have_open(self, process: RunningSession, session_id: str, bucket: str) -> bool:
        """Release 2.0 registers nothing. Any session that was written in its folder since it began may be its own."""
        if not self._layout.encodes(process.cwd, bucket):
            return False
        path = os.path.join(self._layout.projects, bucket, session_id + SUFFIX)
        try:
            if os.stat(path).st_mtime < process.started - running.CLOCK_SLACK:
                return False
            return transcript.last_release(path) < FIRST_TO_REGISTER
        except OSError:
            return False

    @cached_property
    def _others(self) -> list[RunningSession]:
        """Processes of Claude Code that use this store, and are in none of the registries that were read.

        One of a profile that we do not watch has an entry there. One that has none anywhere has no session id here.
        """
        if self._layout.disk.mount:
            return []
        import psutil  # Costly, and not needed to judge a folder.

        known = {launch.pid for launch in self.registered}
        store = self._layout.real_folder(self._layout.projects)
        others = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):  # Windows may refuse to name a process.
                if process.pid in known or process.name() not in _PROGRAM_NAMES:
                    continue
                layout = Layout(self._layout.disk, _profile_of(process.environ()) or self._layout.root)
                if layout.real_folder(layout.projects) != store:
                    continue
                launch = running.live_entry(layout, process.pid)
                others.append(launch or RunningSession.unregistered(process.pid, process.cwd(), process.create_time()))
        return others


def _profile_of(env: dict[str, str]) -> str:
    if chosen := env.get("CLAUDE_CONFIG_DIR"):
        return chosen
    user_dir = env.get("USERPROFILE" if os.name == "nt" else "HOME")
    return os.path.join(user_dir, ".claude") if user_dir else ""


def sharing_a_store(layout: Layout, watched: list[Layout]) -> list[Layout]:
    """The profile itself, and those whose `projects/` is the same folder through a link. Each has its own registry."""
    if layout.disk.mount:
        return [layout]
    store = layout.real_folder(layout.projects)
    owner = Layout(layout.disk, os.path.dirname(store))  # The link may lead into a profile that we do not watch.
    sharing = {layout.real_folder(layout.root): layout}
    for other in (*watched, owner):
        if other.root != layout.root and not other.disk.mount and other.real_folder(other.projects) == store:
            sharing.setdefault(other.real_folder(other.root), other)
    return list(sharing.values())


class RegistryWatch:
    """For asking thousands of times during a move whether a session has begun to run."""

    def __init__(self, layouts: list[Layout], watched: list[Layout]) -> None:
        self._layouts = [each for layout in layouts for each in sharing_a_store(layout, watched)]
        self._entries: object = None
        self._ids: set[str] = set()

    def __contains__(self, session_id: str) -> bool:
        entries = [_entries_in(layout.registry) for layout in self._layouts]
        if entries != self._entries:
            self._entries = entries
            self._ids = {launch.session_id for layout in self._layouts for launch in running.running_sessions(layout)}
        return session_id in self._ids


def _entries_in(registry: str) -> object:
    """It differs whenever an entry does."""
    try:
        with os.scandir(registry) as entries:
            return [(e.name, e.stat().st_mtime_ns, e.stat().st_size) for e in entries if e.name.endswith(".json")]
    except OSError as error:
        return error.filename

"""Noticing the changes that give no event, after which everything is judged again."""

from tray_sentry.claude.profile import remember
from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Depth, Step
from tray_sentry.daemon.watched_profile import WatchedProfile
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.state import prefs

_CLOCK_JUMP = 5
_HOMES_WATCHED = 50


def read_preferences(context: Context, step: Step) -> None:
    earlier = context.prefs
    context.prefs = prefs.load()
    if earlier.profiles != context.prefs.profiles:
        context.reopen_catalog(step.now)
        step.deepen(Depth.REVIEW)


def read_configs(context: Context, step: Step) -> None:
    """Of every profile, since this is also what finds out which of them answer."""
    for profile in context.catalog.profiles:
        with profile.contained("read the config of"):
            if profile.reload(context.prefs):
                step.deepen(Depth.REVIEW)


def remember_configs(context: Context, step: Step) -> None:
    remember(context.catalog.profiles)


def measure_scale(context: Context, step: Step) -> None:
    context.scale = context.catalog.scale


class Clock:
    def __init__(self) -> None:
        self._offset = 0.0

    def notice_a_jump(self, context: Context, step: Step) -> None:
        """The clock was set, or the machine slept."""
        offset = step.now - step.uptime
        if abs(offset - self._offset) > _CLOCK_JUMP:
            step.deepen(Depth.REVIEW)
        self._offset = offset


class Homes:
    def __init__(self) -> None:
        self._seen: dict[str, list[object]] = {}

    def notice_a_change(self, context: Context, step: Step, watched: WatchedProfile) -> None:
        profile = watched.profile
        if step.is_review:  # Before the first look into a home.
            profile.avoid_private_areas()
        seen = _look_at_homes(profile)
        if seen != self._seen.get(profile.root):
            step.deepen(Depth.REVIEW)
        self._seen[profile.root] = seen


def _look_at_homes(profile: IndexedProfile) -> list[object]:
    """How many there are, whether each is there, and the size of its memory's index."""
    paths = profile.checker.listed.paths()
    seen: list[object] = [len(paths)]
    for path in paths[:_HOMES_WATCHED]:
        home = profile.checker.place(path)
        index = profile.layout.read_index(home.memory_dir or home.history_dir)
        seen.append((profile.layout.disk.presence(home.path), len(index)))
    return seen

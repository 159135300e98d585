"""What a row of the worker's table is made of: when it is due, its work, and the error boundary around that."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

from tray_sentry.daemon.context import Context
from tray_sentry.daemon.watched_profile import WatchedProfile
from tray_sentry.errors import Problem


class Depth(IntEnum):
    """How much a step does. Each includes those before it."""

    TIMERS_ONLY = 0
    LOOK = 1
    """Deals with events and requests, and with what gives no event: the config, the store's identity, processes."""
    SWEEP = 2
    """Looks the store over for lost events, and tries again what has failed."""
    REVIEW = 3
    """Judges everything again."""


@dataclass
class Step:
    """One pass through the table, with what its jobs leave for later ones."""

    now: float
    uptime: float
    depth: Depth
    is_answer_awaited: bool = False
    """Another process has asked for a refresh, and waits for the heartbeat."""
    have_sessions_changed: bool = False
    watch_limit: str = ""
    """Why the system gives no more file events, if that has just come about."""
    problems: list[Problem] = field(default_factory=list)
    desktop_problems: list[Problem] = field(default_factory=list)

    @property
    def all_problems(self) -> list[Problem]:
        return self.problems + self.desktop_problems

    @property
    def is_sweep(self) -> bool:
        return self.depth >= Depth.SWEEP

    @property
    def is_review(self) -> bool:
        return self.depth >= Depth.REVIEW

    def deepen(self, depth: Depth) -> None:
        self.depth = max(self.depth, depth)


Work = Callable[[Context, Step], None]
ProfileWork = Callable[[Context, Step, WatchedProfile], None]
Timer = Callable[[Context, float], float]
"""From the uptime of the last run, gives that of the next. Before the first run it gets minus infinity."""


@dataclass(frozen=True, eq=False)
class Job:
    when: Depth | Timer
    """In each step of at least that depth, or by a timer of its own."""
    run: Work
    """Outside one of the boundaries below, a failure is fatal, and the daemon starts again."""


def contained(what: str, work: Work) -> Work:
    """A failure becomes the problem "Could not `what`", and the other jobs go on."""

    def run(context: Context, step: Step) -> None:
        with context.catalog.failures.contain(what):
            work(context, step)

    return run


def in_each_profile(what: str, work: ProfileWork) -> Work:
    """Of those that answer. A failure becomes the problem "Could not `what` ~/.claude", and the others go on."""

    def run(context: Context, step: Step) -> None:
        for watched in context.answering:
            with watched.profile.contained(what):
                work(context, step, watched)

    return run

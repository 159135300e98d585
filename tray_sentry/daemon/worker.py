"""The daemon's one worker. Events, requests and timers only wake it, and it runs those jobs that are due."""

import math
import threading
import time
from collections.abc import Callable

from tray_sentry.daemon import schedule
from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Depth, Job, Step
from tray_sentry.daemon.reporter import Reporter
from tray_sentry.daemon.stall_watch import StallWatch
from tray_sentry.state import heartbeat
from tray_sentry.storage import pulse
from tray_sentry.storage.lock import Lock

_SHORTEST_REST = 0.005


class Worker:
    def __init__(
        self,
        reporter: Reporter,
        clock: Callable[[], float] = time.time,
        lock: Lock | None = None,
        is_service: bool = False,
    ) -> None:
        self._clock = clock
        self._woken = threading.Event()
        self.context = Context(reporter, wake=self._woken.set, now=clock())
        self._jobs = schedule.jobs(self.context, lock, is_service)
        self._last_run: dict[Depth | Job, float] = {}
        """By uptime: when a step last had each depth, and when each job with a timer last ran."""

    def stop(self) -> None:
        """For any thread."""
        self.context.stop()

    def run(self) -> None:
        stall_watch = StallWatch(self.context)
        stall_watch.start()
        try:
            depth = Depth.LOOK
            while not self.context.is_stopping:
                with stall_watch.step():
                    self.step(depth)
                depth = self._rest()
        finally:
            self.close()

    def close(self) -> None:
        self.context.close()
        heartbeat.clear()

    def step(self, depth: Depth = Depth.LOOK) -> None:
        """Goes through the table once. A timer that has run out, or a job, may make the step deeper."""
        step = Step(now=self._clock(), uptime=time.monotonic(), depth=depth)
        for each in schedule.DEPTH_TIMERS:
            if self._due_time(each) <= step.uptime:
                step.deepen(each)
        for job in self._jobs:
            if self.context.is_stopping:
                return
            pulse.beat()
            if isinstance(job.when, Depth):
                if step.depth >= job.when:
                    job.run(self.context, step)
            elif self._due_time(job) <= step.uptime:
                job.run(self.context, step)
                self._last_run[job] = time.monotonic()
        for each in Depth:
            if step.depth >= each:
                self._last_run[each] = time.monotonic()

    def _due_time(self, timed: Depth | Job) -> float:
        timer = schedule.DEPTH_TIMERS[timed] if isinstance(timed, Depth) else timed.when
        if isinstance(timer, Depth):
            return math.inf
        return timer(self.context, self._last_run.get(timed, -math.inf))

    def _rest(self) -> Depth:
        """Until it is woken or a timer runs out. Gives the least depth of the next step."""
        timed: list[Depth | Job] = [*schedule.DEPTH_TIMERS, *self._jobs]
        next_due = min(map(self._due_time, timed))
        if not self._woken.wait(max(_SHORTEST_REST, next_due - time.monotonic())):
            return Depth.TIMERS_ONLY
        self._woken.clear()
        return Depth.LOOK

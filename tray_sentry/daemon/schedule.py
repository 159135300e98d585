"""Everything that the worker does, in order, and when. A new job is a row of `jobs`."""

import math
import time

from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Depth, Job, Timer, contained, in_each_profile
from tray_sentry.daemon.jobs import announced_losses, changes, problems, requests, sessions, tidying, withdrawing
from tray_sentry.daemon.jobs.auto_moves import AutoMoves
from tray_sentry.daemon.jobs.exits import Exits
from tray_sentry.daemon.jobs.loading import NewRecords
from tray_sentry.daemon.jobs.own_files import OwnFilesKeeper
from tray_sentry.daemon.jobs.publishing import ProblemEvents, Publisher, TrayUpdater
from tray_sentry.daemon.jobs.reviews import Reviews
from tray_sentry.state.heartbeat import WatchMode
from tray_sentry.storage.lock import Lock

TICK = 5.0
POLL = 2.0
"""In place of TICK, while a store gives no events."""
FOLLOW = 4.0
"""A stray's project is to be told within five seconds."""
SWEEP = 60.0
REVIEW = 1800.0


def _next_look(context: Context, last: float) -> float:
    times = [last + TICK]
    if context.alerts.is_waiting:
        times.append(context.alerts.quiet_until)
    for watched in context.watched:
        if watched.mode != WatchMode.EVENTS:
            times.append(last + POLL)
        for first_seen in watched.new_sessions.pending.values():
            # The longer a transcript has been without its folder, the less often it is looked at.
            times.append(last + (last - first_seen) / 2)
    return min(times)


def _rarer_with_many_folders(seconds: float) -> Timer:
    return lambda context, last: last + seconds * context.scale


def _while_strays_run(context: Context, last: float) -> float:
    has_strays = any(watched.strays for watched in context.watched)
    return last + FOLLOW if has_strays else math.inf


DEPTH_TIMERS: dict[Depth, Timer] = {
    Depth.LOOK: _next_look,
    Depth.SWEEP: _rarer_with_many_folders(SWEEP),
    Depth.REVIEW: _rarer_with_many_folders(REVIEW),
}


def jobs(context: Context, lock: Lock | None, is_service: bool) -> list[Job]:
    clock = changes.Clock()
    homes = changes.Homes()
    exits = Exits()
    reviews = Reviews(context)
    records = NewRecords()
    teller = problems.ProblemTeller(context, born=time.monotonic())
    return [
        # These may make the step deeper, so they come first.
        Job(Depth.LOOK, OwnFilesKeeper(lock).keep),
        Job(Depth.LOOK, requests.take),
        Job(Depth.LOOK, changes.read_preferences),
        Job(Depth.LOOK, changes.read_configs),
        Job(Depth.LOOK, clock.notice_a_jump),
        Job(Depth.LOOK, tidying.notice_need),
        Job(Depth.SWEEP, in_each_profile("check the homes of", homes.notice_a_change)),
        # Sessions
        Job(Depth.REVIEW, contained("keep a copy of the config", changes.remember_configs)),
        Job(Depth.LOOK, sessions.prepare),
        Job(Depth.LOOK, in_each_profile("read the sessions in", sessions.catch_up)),
        Job(Depth.LOOK, contained("show a notification", sessions.show_alert)),
        Job(_while_strays_run, in_each_profile("follow the sessions in", sessions.follow_strays)),
        Job(Depth.LOOK, in_each_profile("move an ended session of", AutoMoves().ask_for_the_ended)),
        Job(Depth.LOOK, contained("move a session that has exited", exits.check)),
        Job(exits.while_one_is_exiting, contained("move a session that has exited", exits.check)),
        Job(Depth.LOOK, in_each_profile("check the hook of", sessions.check_hook)),
        Job(Depth.LOOK, in_each_profile("note the new sessions in", records.note_starts)),
        Job(Depth.LOOK, in_each_profile("read what was loaded in", records.read)),
        Job(records.while_one_is_being_written, in_each_profile("read what was loaded in", records.read)),
        Job(Depth.SWEEP, contained("check again what was not loaded", announced_losses.look_again)),
        # Projects
        Job(Depth.SWEEP, changes.measure_scale),
        Job(Depth.LOOK, in_each_profile("note the use of a project in", reviews.note_starts)),
        Job(Depth.LOOK, contained("start a review of your projects", reviews.start_if_due)),
        Job(Depth.LOOK, contained("report a finding", reviews.tell_findings)),
        Job(Depth.REVIEW, contained("tidy the index", tidying.prune)),
        # How things stand
        Job(Depth.LOOK, problems.gather),
        Job(Depth.LOOK, contained("tell of a problem", teller.tell)),
        Job(Depth.LOOK, contained("update a notification", withdrawing.revise_alerts)),
        Job(Depth.LOOK, contained("withdraw a notification", withdrawing.Concerns().withdraw_the_settled)),
        Job(Depth.LOOK, Publisher(is_service).publish),
        Job(Depth.LOOK, contained("report a problem", ProblemEvents(context).emit)),
        Job(Depth.LOOK, contained("update the tray's menu", TrayUpdater().update)),
    ]

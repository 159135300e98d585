"""With hundreds of folders the daemon takes other ways, and must come to the same results."""

import os
import time

import psutil

from tests.daemon.test_error_boundary import problems, sabotaged
from tests.daemon.test_faults import heard, patched
from tests.support.world import until

NO_REVIEW_HERE = "import tray_sentry.audit.survey as survey; del survey.find"


def crowd(world):
    for number in range(310):
        world.session(world.root / f"gone/task-{number}", age=90 * 86400)
    world.write(world.bucket(world.home) / "memory/MEMORY.md", "x\n" * 201)


def test_the_findings_come_from_another_process_which_then_ends(world):
    crowd(world)
    daemon = world.daemon(patched(NO_REVIEW_HERE))
    daemon.expect(event="finding", kind="index-overflow")
    first = heard(world, daemon)
    assert daemon.reported() == [first]
    assert problems() == ""
    until(lambda: not psutil.Process(daemon.process.pid).children())


def test_a_failure_of_that_process_is_a_problem_until_it_works(world):
    crowd(world)
    daemon, switch = sabotaged(world, "daemon.review", "in_another_process", "True")
    until(lambda: "Could not look at your projects' memory" in problems())
    heard(world, daemon)
    switch.unlink()
    daemon.settle()
    daemon.expect(event="finding", kind="index-overflow")
    until(lambda: problems() == "")


def test_marks_go_once_they_are_of_no_use(world):
    moved = world.session(world.home).stem
    days = {f"rescued/{moved}": 90, "rescued/deleted": 90, "rescued/fresh": 0, "reminded/old": 2, "reminded/new": 0}
    for name, age in days.items():
        os.utime(world.write(world.state / name), (time.time() - age * 86400,) * 2)
    world.daemon().settle()
    assert [name for name in days if not (world.state / name).exists()] == ["rescued/deleted", "reminded/old"]

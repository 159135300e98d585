"""The look at every project, which runs in a process of its own."""

import os
import shutil
import time

import psutil

from tests.daemon.test_error_boundary import problems, sabotaged
from tests.daemon.test_faults import heard, patched
from tests.support.world import until

NO_REVIEW_HERE = "import tray_sentry.audit.survey as survey; del survey.find"


def overflow(world):
    world.write(world.bucket(world.home) / "memory/MEMORY.md", "x\n" * 201)


def test_the_findings_come_from_another_process_which_then_ends(world):
    overflow(world)
    daemon = world.daemon(patched(NO_REVIEW_HERE))
    daemon.expect(event="finding", kind="index-overflow")
    first = heard(world, daemon)
    assert daemon.reported() == [first]
    assert problems() == ""
    until(lambda: not psutil.Process(daemon.process.pid).children())


def test_a_failure_of_that_process_is_a_problem_until_it_works(world):
    overflow(world)
    daemon, switch = sabotaged(world, "actions.review", "Review.outcome", "True")
    until(lambda: "Could not look at your projects' memory" in problems())
    heard(world, daemon)
    switch.unlink()
    daemon.settle()
    daemon.expect(event="finding", kind="index-overflow")
    until(lambda: problems() == "")


COUNTS_REVIEWS = """
from tray_sentry.actions.review import Review
start = Review.__init__
def counting(self):
    with open({path!r}, "a") as file:
        file.write("x")
    start(self)
Review.__init__ = counting
"""


def test_what_new_sessions_lack_is_announced_once_and_without_a_review(world):
    world.automatic()
    first = world.repository(world.folder("user/code/shop"))
    world.git(first, "remote", "add", "origin", "https://example.com/shop.git")
    world.notes(first, build="Run make.")
    world.session(first, age=3600)
    reviews = world.root / "reviews"
    daemon = world.daemon(patched(COUNTS_REVIEWS.format(path=str(reviews))))
    daemon.settle()
    daemon.settle()
    before = reviews.read_text()
    clones = [str(shutil.copytree(first, world.user / f"agents/task-{number}")) for number in range(20)]
    for clone in clones:
        world.session(clone)
        daemon.expect(event="finding", paths=[clone, str(first)])
    assert reviews.read_text() == before
    daemon.settle()
    daemon.expect(id=world.session(world.user).stem)
    announced = [event for event in daemon.events if event["event"] == "finding"]
    assert len(announced) == len(clones)
    audited = world.json("audit")["findings"]
    assert all({"event": "finding", **finding} in announced for finding in audited if finding["paths"][0] in clones)


def test_a_review_does_not_outlive_the_daemon(world):
    slow = "import sys, time\nif 'review' in sys.orig_argv: time.sleep(60)"
    site = world.write(world.root / "slow/sitecustomize.py", slow).parent
    daemon = world.daemon(PYTHONPATH=os.pathsep.join(filter(None, [str(site), world.env.get("PYTHONPATH")])))
    review = psutil.Process(daemon.process.pid).children()[0]
    heard(world, daemon)
    daemon.stop()
    assert not review.is_running()


def test_marks_go_once_they_are_of_no_use(world):
    moved = world.session(world.home).stem
    days = {f"rescued/{moved}": 90, "rescued/deleted": 90, "rescued/fresh": 0, "reminded/old": 2, "reminded/new": 0}
    for name, age in days.items():
        os.utime(world.write(world.state / name), (time.time() - age * 86400,) * 2)
    world.daemon().settle()
    assert [name for name in days if not (world.state / name).exists()] == ["rescued/deleted", "reminded/old"]

"""What was announced or dismissed stays quiet."""

import time

import pytest

from tests.daemon.test_faults import heard, patched
from tests.support.needs import posix_only
from tests.support.world import until

TELLS_MESSAGES = """
from tray_sentry.daemon.reporter import JsonReporter
JsonReporter.message = lambda self, title, body, tag="": self._emit("message", {"body": body})
"""


def overflow(world, home):
    world.write(world.bucket(home) / "memory/MEMORY.md", "x\n" * 201)


def told(daemon, kind):
    return [event for event in daemon.events if event["event"] == kind]


@posix_only
@pytest.mark.parametrize("is_stopped", [False, True])
def test_nothing_is_told_again_after_the_index_is_deleted(world, is_stopped):
    other = world.folder("w/other")
    world.configure(world.home, other)
    overflow(world, other)
    (dismissed,) = world.json("audit")["findings"]
    world.cli("dismiss", "--finding", dismissed["id"])
    overflow(world, world.home)
    world.cli("hook", "on")
    world.write(world.settings, "{}")
    daemon = world.daemon(patched(TELLS_MESSAGES))
    stray = world.session(world.user)
    world.launch(world.user, stray.stem)
    world.did(stray, "Edit", world.home / "a.py")
    for kind in ("session", "project", "finding", "message"):
        daemon.expect(event=kind)
    daemon.reported()
    assert len(told(daemon, "finding")) == 1

    if is_stopped:
        daemon.stop()
    for path in world.state.glob("index.sqlite*"):
        path.unlink()
    if is_stopped:
        daemon = world.daemon(patched(TELLS_MESSAGES))
    daemon.events.clear()
    daemon.settle()
    time.sleep(4.5)  # A problem must last before it is told, and strays are followed by a timer.
    assert daemon.reported() == []
    assert {event["event"] for event in daemon.events} == {"session"}


@posix_only
def test_profiles_that_share_a_store_give_each_session_and_finding_once(world):
    overflow(world, world.home)
    second = world.folder("second")
    (second / "projects").symlink_to(world.projects)
    world.write(second / world.config.name, world.config.read_text())
    world.cli("profile", "add", second)
    daemon = world.daemon()
    session = heard(world, daemon)
    until(lambda: daemon.reported() and told(daemon, "finding"))
    assert daemon.reported() == [session]
    assert len(told(daemon, "finding")) == 1

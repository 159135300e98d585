"""A store whose disk hangs in the middle of a step."""

import contextlib
import json
import signal
import subprocess
import sys
import time
from unittest import mock

import psutil
import pytest

from tests.support.needs import posix_only
from tests.support.world import until
from tray_sentry.daemon import stall_watch
from tray_sentry.daemon.worker import Worker
from tray_sentry.state import heartbeat, inbox

# While the file named first is there, opening any transcript waits.
HANGING = """
import os, sys, time
from tray_sentry.__main__ import main
from tray_sentry.actions import patience
from tray_sentry.daemon import stall_watch

down = sys.argv.pop(1)
def hang(event, details):
    path = str(details[0]) if event == "open" else ""
    while "projects" in path and path.endswith(".jsonl") and os.path.exists(down):
        os.makedirs(down + ".met", exist_ok=True)
        time.sleep(0.1)
    if "projects" in path and path.endswith(".jsonl"):
        time.sleep(float(os.environ.get("SECONDS_TO_OPEN", 0)))
sys.addaudithook(hang)
stall_watch.TICK = patience.PATIENCE = float(os.environ.get("SECONDS_TO_WAIT", 1))
main()
"""


def command(world, *arguments):
    return [sys.executable, "-c", HANGING, str(world.root / "down"), *arguments]


def ask(world, name, patience, **env):
    env = world.env | env | {"SECONDS_TO_WAIT": str(patience)}
    done = subprocess.run(command(world, name, "--json"), env=env, input=b"", capture_output=True, timeout=60)
    return json.loads(done.stdout)


def test_status_and_the_doctor_say_so_while_it_hangs_and_nothing_is_lost(world):
    daemon = world.daemon(command(world, "run", "--json"))
    daemon.settle()
    down = world.write(world.root / "down")
    session = world.session(world.elsewhere).stem
    daemon.expect(event="problem", message=str(heartbeat.STALLED))
    status = ask(world, "status", patience=600)
    assert status["state"] == "not guarding"
    assert status["homes"] == [str(world.home)]
    assert str(heartbeat.STALLED) in status["problems"]
    failures = [check["name"] for check in ask(world, "doctor", patience=600)["checks"] if not check["ok"]]
    assert failures == ["Store", "Daemon"]
    down.unlink()
    daemon.expect(id=session)
    until(lambda: not heartbeat.read().problems)


def test_without_a_daemon_status_gives_up_by_itself(world):
    world.session(world.elsewhere)
    world.write(world.root / "down")
    assert "does not answer" in ask(world, "status", patience=2)["problems"][0]


def test_a_store_that_is_only_slow_is_not_stuck(world):
    for _ in range(80):
        world.session(world.home)
    assert ask(world, "status", patience=2, SECONDS_TO_OPEN="0.05")["problems"] == []
    for _ in range(80):
        world.session(world.home)
    daemon = world.daemon(command(world, "run", "--json"), SECONDS_TO_WAIT="0.7", SECONDS_TO_OPEN="0.05")
    assert daemon.events == [{"event": "ready"}]


def test_a_pause_of_the_whole_process_is_not_a_disk_that_hangs(world):
    world.session(world.elsewhere)
    down = world.write(world.root / "down")
    status = world.spawn(command(world, "status", "--json"), {"SECONDS_TO_WAIT": "3"}, stdout=subprocess.PIPE)
    until((world.root / "down.met").exists)
    psutil.Process(status.pid).suspend()
    time.sleep(3.5)
    psutil.Process(status.pid).resume()
    time.sleep(0.7)
    down.unlink()
    assert json.loads(status.communicate(timeout=60)[0])["problems"] == []


def stuck_daemon(world):
    daemon = world.daemon(command(world, "run", "--json"))
    world.write(world.root / "down")
    world.session(world.elsewhere)
    daemon.expect(event="problem", message=str(heartbeat.STALLED))
    return daemon


def test_a_stuck_daemon_obeys_quit(world):
    stuck_daemon(world).stop()


@posix_only
def test_a_stuck_daemon_obeys_a_signal(world):
    daemon = stuck_daemon(world)
    daemon.process.send_signal(signal.SIGTERM)
    assert daemon.process.wait(30) == 0


@contextlib.contextmanager
def stalled_for_a_moment(monkeypatch, reporter):
    monkeypatch.setattr(stall_watch, "TICK", 0.01)
    with contextlib.closing(Worker(reporter)) as worker:
        watch = stall_watch.StallWatch(worker.context)
        watch.start()
        with watch.step():
            until(lambda: reporter.problem.called)
        yield


@pytest.mark.parametrize(("snooze", "notifications"), [("off", 1), ("1h", 0)])
def test_a_snooze_holds_the_notification_but_not_the_icon(world, monkeypatch, snooze, notifications):
    world.cli("snooze", snooze)
    reporter = mock.Mock()
    with stalled_for_a_moment(monkeypatch, reporter):
        assert reporter.stalled.call_count == 1
        assert reporter.message.call_count == notifications


def test_the_alarm_is_taken_back_when_the_step_ends(world, monkeypatch):
    lock = inbox.DAEMON.claim()
    with stalled_for_a_moment(monkeypatch, mock.Mock()):
        assert not heartbeat.read().is_stalled
    lock.release()

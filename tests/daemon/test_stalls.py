"""A store whose disk hangs in the middle of a step."""

import json
import subprocess
import sys

from tests.support.world import until
from tray_sentry.state import heartbeat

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
        time.sleep(0.1)
sys.addaudithook(hang)
stall_watch.TICK = patience.PATIENCE = float(os.environ.get("SECONDS_TO_WAIT", 1))
main()
"""


def command(world, *arguments):
    return [sys.executable, "-c", HANGING, str(world.root / "down"), *arguments]


def ask(world, name, patience):
    env = world.env | {"SECONDS_TO_WAIT": str(patience)}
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

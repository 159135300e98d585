"""What is taken away from under the daemon, or stops answering."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from tests.support.needs import linux_only
from tests.support.world import until
from tray_sentry.integrations import launcher
from tray_sentry.state import heartbeat

pytestmark = linux_only
HANGING = """
import os, sys, time
stat, readlink, mount = os.stat, os.readlink, os.environ["MOUNT"]
def leads_there(path):
    path = os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else ""
    while len(path) > 1 and not path.startswith(mount):
        try:
            path = readlink(path)
        except OSError:
            path = os.path.dirname(path)
    return path.startswith(mount)
def hanging(call, follows):
    def look(path=".", *rest, **options):
        while leads_there(path if follows else os.path.dirname(path)) and is_down():
            time.sleep(0.2)
        return call(path, *rest, **options)
    return look
def is_down():
    return os.access(mount + ".down", os.F_OK)
for name in ("stat", "open", "scandir", "listdir", "lstat", "readlink"):
    setattr(os, name, hanging(getattr(os, name), name not in ("lstat", "readlink")))
from tray_sentry import __main__, hook
hook.main(sys.argv[2], []) if sys.argv[1] == "hook" else __main__.main()
"""


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("meanwhile", [None, "{}"])
def test_a_session_that_starts_while_the_config_is_away_is_announced_when_it_is_back(world, meanwhile, restarts):
    daemon = world.daemon()
    world.config.rename(world.root / "away")
    if meanwhile:
        world.write(world.config, meanwhile)
    daemon.settle()
    session = world.session(world.elsewhere)
    daemon.settle()
    if restarts:
        daemon.stop()
        daemon = world.daemon()
    (world.root / "away").replace(world.config)
    assert daemon.reported() == [session.stem]


def test_sessions_from_before_the_first_config_are_history(world):
    world.config.unlink()
    daemon = world.daemon()
    world.session(world.elsewhere)
    daemon.settle()
    world.configure()
    assert daemon.reported() == []


def test_it_recovers_when_its_state_folder_is_deleted(world):
    world.cli("setup", "--yes", "--no-start", "--no-autostart", "--shell")
    world.cli("profile", "add", world.folder("second"))
    daemon = world.daemon()
    first = world.session(world.elsewhere)
    daemon.expect(id=first.stem)
    shutil.rmtree(world.state, ignore_errors=True)
    until(lambda: len(world.json("status")["watching"]) == 2)
    second = world.session(world.elsewhere)
    assert daemon.reported() == [first.stem, second.stem]
    assert launcher.is_current()
    world.cli("doctor")
    world.cli("quit")
    assert daemon.process.wait(30) == 0


@pytest.mark.parametrize("size", [0, 100, 6000])
@pytest.mark.parametrize("name", ["index.sqlite", "index.sqlite-wal"])
def test_it_goes_on_when_its_index_is_cut_short(world, name, size):
    for _ in range(200):
        world.session(world.home, age=9000)
    world.cli("audit")
    daemon = world.daemon()
    first = world.session(world.elsewhere)
    daemon.expect(id=first.stem)
    os.truncate(world.state / name, size)
    second = world.session(world.elsewhere)
    assert daemon.reported() == [first.stem, second.stem]
    assert {first.stem, second.stem} <= {session["id"] for session in world.json("sessions")}
    third = world.session(world.elsewhere)
    assert daemon.reported() == [first.stem, second.stem, third.stem]
    until(lambda: daemon.settle() or not heartbeat.read().problems)


@pytest.mark.parametrize(
    ("harm", "symptom"),
    [("{}", "not registered"), ('{"model": 3}', '"model" must be text'), ('{"disableAllHooks": true}', "no hook runs")],
)
def test_a_hook_that_cannot_run_is_a_problem_until_it_can_or_is_turned_off(world, harm, symptom):
    world.cli("hook", "on")
    daemon = world.daemon()
    good = world.settings.read_text()
    for cure in (lambda: world.write(world.settings, good), lambda: world.cli("hook", "off")):
        world.write(world.settings, harm)
        daemon.settle()
        assert symptom in heartbeat.read().problems[0].cause
        cure()
        daemon.settle()
        assert heartbeat.read().problems == []


@pytest.mark.parametrize("way", ["link", "setting", "profile"])
def test_a_mount_that_hangs_holds_up_neither_the_daemon_nor_the_hook(world, way):
    mount = world.folder("nas")
    world.write(mount / "memory/note.md")
    world.session(world.home)
    if way == "link":
        (world.bucket(world.home) / "memory").symlink_to(mount / "memory")
    elif way == "setting":
        world.write(world.home / ".claude/settings.json", json.dumps({"autoMemoryDirectory": str(mount / "memory")}))
    else:
        world.cli("profile", "add", world.folder(mount / "claude/projects").parent)
    world.cli("checkpoints", "on")
    command, env = [sys.executable, "-c", HANGING], {"MOUNT": str(mount)}
    daemon = world.daemon([*command, "run", "--json"], **env)
    for _ in range(2):
        daemon.settle()
    time.sleep(1)  # A store is asked whether it answers before each step, and not in the middle of one.
    down = world.write(world.root / "nas.down")
    session = world.session(world.elsewhere)
    assert daemon.reported() == [session.stem]
    options = {"env": world.env | env, "capture_output": True, "timeout": 120}
    event = json.dumps({"cwd": str(world.elsewhere)}).encode()
    assert b"WARNING" in subprocess.run([*command, "hook", world.state], input=event, **options).stdout
    assert b"does not answer" in subprocess.run([*command, "doctor"], **options).stdout
    down.unlink()
    until(lambda: daemon.settle() or not heartbeat.read().problems)

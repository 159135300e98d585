"""The daemon as a process, on a healthy machine."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support.needs import posix_only
from tests.support.world import COMMAND, until
from tray_sentry.state import inbox


def test_only_new_misplaced_sessions_are_reported_once_each(world):
    world.session(world.elsewhere, age=60)
    daemon = world.daemon()
    world.session(world.home)
    world.session(world.elsewhere, age=86400)
    world.session(world.elsewhere, session_id="agent-1")
    wrong, inside = world.session(world.elsewhere), world.session(world.folder("w/proj/docs"), entrypoint="sdk-cli")
    event = daemon.expect(id=inside.stem)
    assert event["status"] == "subdir"
    assert event["start_dir"] == str(world.home / "docs")
    assert event["headless"]
    with wrong.open("a") as file:
        file.write("{}\n")
    assert sorted(daemon.reported()) == sorted([wrong.stem, inside.stem])


def test_it_catches_up_after_being_off(world):
    first = world.daemon()
    first.expect(id=world.session(world.elsewhere).stem)
    first.stop()
    missed = world.session(world.elsewhere).stem
    world.cli("sessions")
    assert world.daemon().reported() == [missed]


def test_a_launch_and_its_transcript_are_one_session(world):
    daemon = world.daemon()
    session_id = world.launch(world.elsewhere).entry["sessionId"]
    assert daemon.expect(id=session_id)["live"]
    world.session(world.elsewhere, session_id=session_id)
    assert daemon.reported() == [session_id]


def test_a_launch_that_ends_without_a_transcript_leaves_the_badge(world):
    daemon, process = world.daemon(), world.launch(world.elsewhere)
    daemon.expect(id=process.entry["sessionId"])
    daemon.settle()
    assert world.json("status")["unseen"] == 1
    process.kill()
    process.wait()
    assert world.json("status")["unseen"] == 0


def test_resuming_a_healthy_session_in_a_wrong_folder_is_a_wrong_start(world):
    session = world.session(world.home, age=3600).stem
    daemon = world.daemon()
    world.launch(world.elsewhere, session)
    assert daemon.expect(id=session)["start_dir"] == str(world.elsewhere)


def test_a_config_change_judges_again_without_announcing_again(world):
    daemon = world.daemon()
    world.session(world.home)
    daemon.settle()
    world.configure(world.elsewhere)
    world.session(world.elsewhere)
    now_wrong = world.session(world.home).stem
    assert daemon.reported() == [now_wrong]
    assert [session["start_dir"] for session in world.json("sessions")].count(str(world.home)) == 2


def test_a_broken_config_keeps_the_last_good_rule_even_over_a_restart(world):
    first = world.daemon()
    world.write(world.config, "{")
    first.expect(id=world.session(world.elsewhere).stem)
    until(lambda: "The last working version of it still applies" in first.log.read_text())
    first.stop()
    second = world.daemon()
    world.session(world.home)
    wrong = world.session(world.elsewhere).stem
    assert second.reported() == [wrong]


def test_with_no_good_rule_yet_sessions_wait_for_one(world):
    world.write(world.config, "")
    daemon = world.daemon()
    wrong = world.session(world.elsewhere).stem
    daemon.settle()
    world.configure()
    assert daemon.reported() == [wrong]


def test_a_renamed_machine_stays_guarded_and_says_so(world, monkeypatch):
    world.daemon().stop()
    monkeypatch.setenv("COMPUTERNAME", "Mac")
    world.env["COMPUTERNAME"] = "Mac"
    daemon = world.daemon()
    daemon.expect(id=world.session(world.elsewhere).stem)
    assert "earlier name, BOX" in world.json("status")["problems"][0]
    assert world.hook(world.elsewhere)
    world.cli("machine", "rename")
    assert list(json.loads(world.config.read_text())["nodes"]) == ["Mac"]


def test_a_further_profile_is_watched_too(world):
    daemon, profile = world.daemon(), world.folder("second")
    world.cli("profile", "add", profile)
    daemon.settle()
    session = world.session(world.elsewhere, profile / "projects" / world.bucket(world.elsewhere).name).stem
    assert daemon.reported() == [session]


def test_a_finding_about_a_home_is_told_once(world):
    world.write(world.bucket(world.home) / "memory/MEMORY.md", "x\n" * 201)
    world.notes(world.elsewhere, stranded="")
    kinds = []
    for _ in range(2):
        daemon = world.daemon()
        daemon.settle()
        daemon.reported()
        daemon.stop()
        kinds += [event["kind"] for event in daemon.events if event["event"] == "finding"]
    assert kinds == ["index-overflow"]


def test_one_instance_and_the_commands_that_talk_to_it(world):
    assert world.json("status")["running"] is False
    world.cli("quit", code=1)
    daemon = world.daemon()
    assert "already running" in world.run("run", "--no-tray").stderr
    assert world.json("status")["state"] == "guarding"
    world.cli("snooze", "1h30m")
    assert world.json("status")["state"] == "snoozed"
    world.cli("snooze", "soon", code=2)
    world.cli("quit")
    assert daemon.process.wait() == 0


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_it_cleanly(world, name):
    handlers = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL); import tray_sentry.__main__ as m; m.main()"
    daemon = world.daemon([sys.executable, "-c", handlers, "run", "--json"])
    daemon.process.send_signal(getattr(signal, name))
    assert daemon.process.wait() == 0
    assert daemon.log.read_text() == ""


@pytest.mark.skipif("sys.platform != 'linux'", reason="elsewhere there is always a desktop")
def test_without_a_desktop_it_says_so_and_prints_alerts(world):
    process = world.spawn(COMMAND, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    with process.stdout as output:
        assert "no desktop" in output.readline()
        assert "Watching" in output.readline()
        world.session(world.elsewhere)
        assert "Claude Code started in the wrong folder" in output.readline()


def test_a_fatal_error_restarts_it_in_place_a_bounded_number_of_times(world):
    sabotage = (
        "import os, sys\n"
        "if 'run' in sys.orig_argv:\n"
        "    import tray_sentry.daemon.worker as worker\n"
        "    worker.Worker.step = lambda *_: print(os.getpid(), file=open('pids', 'a'), flush=True) or 1 / 0\n"
    )
    world.write(world.root / "sabotage/sitecustomize.py", sabotage)
    path = os.pathsep.join(filter(None, [str(world.root / "sabotage"), world.env.get("PYTHONPATH")]))
    assert world.run("run", "--no-tray", PYTHONPATH=path).returncode == 1
    until(lambda: "Gave up after 3 restarts" in (world.state / "daemon.log").read_text())
    pids = (world.root / "pids").read_text().split()
    assert len(pids) == 4
    assert os.name == "nt" or len(set(pids)) == 1
    until(lambda: not inbox.DAEMON.is_running())


def test_a_session_that_the_user_chose_to_start_here_is_not_on_the_badge(world):
    daemon = world.daemon()
    world.write(world.state / "chosen" / str(time.time_ns()), str(world.elsewhere))
    assert daemon.expect(id=world.session(world.elsewhere).stem)["dismissed"]
    assert not daemon.expect(id=world.session(world.elsewhere).stem)["dismissed"]


@pytest.mark.parametrize("quiet", [("prefs", "notifications", "off"), ("snooze", "1h")])
def test_the_events_are_the_same_while_notifications_are_held(world, quiet):
    world.cli(*quiet)
    world.write(world.bucket(world.home) / "memory/MEMORY.md", "x\n" * 201)
    daemon = world.daemon()
    session = world.session(world.elsewhere).stem
    assert daemon.reported() == [session]
    assert [event["kind"] for event in daemon.events if event["event"] == "finding"] == ["index-overflow"]


@pytest.mark.parametrize("spelling", ["box", "BOX.example.com"])
def test_it_comes_to_rest_when_two_profiles_spell_this_machine_differently(world, spelling):
    world.cli("profile", "add", second := world.folder("second"))
    world.write(second / "workdir_homes.json", json.dumps({"nodes": {spelling: str(world.home)}}))
    daemon = world.daemon()
    daemon.reported()
    written = (world.state / "prefs.json").stat().st_mtime_ns
    daemon.reported()
    assert (world.state / "prefs.json").stat().st_mtime_ns == written

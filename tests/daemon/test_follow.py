"""`status --follow`, and the daemon's problems as events."""

import contextlib
import json
import subprocess
import threading
import time
from unittest import mock

from tests.support.needs import posix_only
from tests.support.world import COMMAND, until
from tray_sentry.actions import following_events
from tray_sentry.daemon import events
from tray_sentry.daemon.reporter import Reporter
from tray_sentry.daemon.worker import Worker
from tray_sentry.errors import Problem
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import event_feed, heartbeat, inbox


def follower(world):
    return world.daemon([*COMMAND, "status", "--follow", "--json"])


def test_a_follower_gets_what_run_prints_and_outlasts_the_daemon(world):
    daemon = world.daemon()
    earlier = daemon.expect(id=world.session(world.elsewhere).stem)
    daemon.settle()
    following = follower(world)
    session = world.session(world.elsewhere).stem
    assert following.expect(id=session) == daemon.expect(id=session)
    assert earlier not in following.events

    world.write(world.config, "{\n,")
    problem = following.expect(event="problem")
    assert "line 2" in problem["message"]
    assert daemon.expect(event="problem") == problem
    assert follower(world).expect(event="problem") == problem

    following.events.clear()
    daemon.stop()
    assert "has stopped" in following.expect(event="problem")["message"]
    world.daemon()
    following.expect(event="ready")


def test_a_follower_of_a_daemon_for_people_gets_everything_during_a_snooze_and_no_title_is_stored(world):
    world.automatic()
    shop = world.project("shop", CART="")
    world.cli("audit")
    world.cli("prefs", "titles", "on")
    world.cli("snooze", "1h")
    world.spawn([*COMMAND, "run", "--no-tray"], stdout=subprocess.DEVNULL)
    until(lambda: (beat := heartbeat.read()) and beat.pid and not beat.is_reviewing)
    following = follower(world)
    text = world.root / "text"
    with text.open("wb") as output:
        world.spawn([*COMMAND, "status", "--follow"], stdout=output)
    until(text.read_text)

    session = world.session(world.user, prompt="SECRET-PROMPT").stem
    assert following.expect(id=session)["title"] is None
    world.session(shop.rename(shop.with_name("store")))
    assert "store" in following.expect(event="finding")["message"]
    until(lambda: f"{session[:8]} started in the wrong folder" in text.read_text())
    assert not [path for path in world.state.glob("events/*") if b"SECRET" in path.read_bytes()]


def test_a_title_that_was_read_stays_out_of_the_feed(world):
    world.session(world.elsewhere)
    with Catalog() as catalog:
        (session,) = catalog.refresh().sessions()
    session.title = "SECRET-PROMPT"
    reader = event_feed.Reader()
    events.session_started(session)
    events.project_found(session)
    assert [event.facts["title"] for event in reader.take()] == [None, None]


def test_a_panel_that_starts_after_the_daemon_is_no_event(world):
    reporter = Reporter()
    reporter.problems = [Problem("No panel.")]
    reader = event_feed.Reader()
    with contextlib.closing(Worker(reporter)) as worker:
        worker.step()
        assert reader.take() == [event_feed.ready()]
        with mock.patch("time.monotonic", lambda real=time.monotonic: real() + 100):
            worker.step()
        assert reader.take() == [event_feed.problem("No panel.")]


def test_without_a_daemon_there_is_nothing_to_follow(world):
    assert "not running" in world.cli("status", "--follow", code=1).stderr


def test_the_feed_stays_small_and_a_reader_that_fell_behind_is_told(world, monkeypatch):
    monkeypatch.setattr(event_feed, "FILE_BYTES", 200)
    event_feed.add(event_feed.ready())
    quick = event_feed.Reader()
    slow = event_feed.Reader()
    heard = []
    for number in range(60):
        event_feed.add(event_feed.problem(str(number)))
        if number % 5 == 4:
            heard += [event.text for event in quick.take()]
    assert heard == [str(number) for number in range(60)]
    assert len(list(world.state.glob("events/*"))) == 4
    first, *rest = [event.text for event in slow.take()]
    assert "missed" in first
    assert rest == heard[-len(rest) :]
    assert slow.take() == []


def test_half_a_line_harms_no_later_event(world):
    event_feed.add(event_feed.ready())
    reader = event_feed.Reader()
    (path,) = world.state.glob("events/*")
    with path.open("ab") as file:
        file.write(b'{"facts": {"ev')
    assert reader.take() == []
    event_feed.add(event_feed.ready())
    assert reader.take() == [event_feed.ready()]


def test_status_gives_json_with_a_broken_config(world):
    keys = world.json("status").keys()
    world.write(world.config, "{\n,")
    status = json.loads(world.cli("status", "--json", code=2).stdout)
    assert status.keys() == keys
    assert "line 2" in status["problems"][0]


@posix_only
def test_a_follower_ends_with_its_reader_though_nothing_happens(world):
    world.daemon()
    following = world.spawn([*COMMAND, "status", "--follow"], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    following.stdout.readline()
    following.stdout.close()
    assert following.wait(20) == 0
    with following.stderr as errors:
        assert errors.read() == b""


def test_a_follower_of_a_daemon_that_is_starting_hears_once_of_the_problems_that_stand(world):
    def finish_starting():
        heartbeat.write(heartbeat.Heartbeat(pid=1, problems=[Problem("Old."), Problem("New.")]))
        event_feed.add(event_feed.ready())
        event_feed.add(event_feed.problem("New."))
        event_feed.add(event_feed.problem("Last."))

    heard = []
    lock = inbox.DAEMON.claim()
    threading.Timer(0.5, finish_starting).start()
    for event in following_events.follow():
        heard.append(event.facts.get("message", event.facts["event"]))
        if event.text == "Last.":
            break
    lock.release()
    assert heard == ["ready", "Old.", "New.", "Last."]

"""Which sessions become notifications. The worker is stepped by hand, on a clock of the test's."""

import time

import pytest

from tests.support.world import line, transcript_text, until
from tray_sentry.daemon import alerts
from tray_sentry.daemon.job import Depth
from tray_sentry.daemon.reporter import Reporter
from tray_sentry.daemon.worker import Worker
from tray_sentry.state import inbox, notices, prefs


class Bench(Reporter):
    def __init__(self):
        self.offset, self.alerts, self.ids = 0, [], []
        self.worker = Worker(self, lambda: time.time() + self.offset)

    def alert(self, alert):
        self.alerts.append(alert)

    def session(self, session):
        self.ids.append(session.id)

    def step(self):
        inbox.DAEMON.send(inbox.REFRESH)
        self.worker.step()
        return len(self.alerts)

    def finish_reviews(self):
        until(lambda: self.worker.step() or not self.worker.context.is_reviewing)


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.setattr(alerts, "BURST", 0)
    lock, bench = inbox.DAEMON.claim(), Bench()
    bench.step()
    yield bench
    bench.worker.close()
    lock.release()


def test_a_subfolder_notifies_only_if_it_loses_memory(world, bench):
    world.folder("w/proj/.git")
    world.session(world.folder("w/proj/docs"))
    assert bench.step() == 0
    world.session(world.folder("w/proj/lib/.git").parent)
    assert bench.step() == 1


def test_a_burst_collapses(world, bench, monkeypatch):
    monkeypatch.setattr(alerts, "BURST", 1000)
    for number in range(30):
        world.session(world.folder(f"w/f{number % 5}"))
        bench.step()
    assert len(bench.alerts) == 1
    summary = bench.worker.context.alerts.take(time.monotonic() + 1000)
    assert summary.title == "30 sessions started in wrong folders"
    assert "and 2 more folders" in summary.body


def test_a_burst_that_never_ends_is_begun_anew(world, bench, monkeypatch):
    monkeypatch.setattr(alerts, "BURST", 1000)
    burst = bench.worker.context.alerts
    world.session(world.elsewhere)
    bench.step()
    counts = []
    for turn in range(3):
        for number in range(30):
            world.session(world.folder(f"w/f{turn}-{number}"))
        bench.step()
        counts.append(len(burst.take(burst.quiet_until).groups))
    assert counts == [31, 61, 30]


def test_headless_runs_notify_once_a_day_per_folder_with_a_hint(world, bench):
    for hours in range(0, 72, 5):
        bench.offset = hours * 3600
        for _ in range(3):
            world.session(world.elsewhere, age=-bench.offset, entrypoint="sdk-cli")
        bench.step()
    assert len(bench.ids) == 45
    assert len(bench.alerts) == 3
    assert '"Start in"' in bench.alerts[0].body
    world.session(world.user, age=-bench.offset, entrypoint="sdk-cli")
    assert bench.step() == 4


def test_clear_starts_a_new_session_but_no_new_notification(world, bench):
    process = world.launch(world.elsewhere)
    bench.step()
    world.launch(world.elsewhere, process=process)
    assert bench.step() == 1
    assert len(bench.ids) == 2


def test_snooze_and_preferences_hold_notifications_but_not_the_badge(world, bench):
    world.cli("snooze", "10m")
    world.session(world.elsewhere)
    assert bench.step() == 0
    bench.offset = 601
    prefs.update(notify_headless=False)
    world.session(world.elsewhere, entrypoint="sdk-cli")
    assert bench.step() == 0
    world.session(world.elsewhere)
    assert bench.step() == 1
    assert world.json("status")["unseen"] == 3
    world.cli("dismiss", world.elsewhere)
    assert world.json("status")["unseen"] == 0


def test_a_new_session_is_judged_by_the_disk_as_it_is_now(world, bench):
    docs = world.folder("w/proj/docs")
    world.session(docs)
    assert bench.step() == 1
    world.folder("w/proj/.git")
    session = world.session(docs).stem
    until(lambda: bench.worker.step() or session in bench.ids)
    assert len(bench.alerts) == 1


def test_a_home_that_goes_missing_is_noticed_unasked(world, bench):
    found = []
    bench.finding = found.append
    bench.finish_reviews()
    world.home.rmdir()
    bench.worker.step(Depth.SWEEP)
    bench.finish_reviews()
    assert [finding.kind for finding in found] == ["missing-home"]


def test_marks_of_deleted_sessions_are_bounded_and_a_restored_one_is_not_new(world, bench, monkeypatch):
    monkeypatch.setattr(notices, "MAX_ORPHANS", 5)
    paths = [world.session(world.elsewhere, age=-number / 100) for number in range(20)]
    bench.step()
    contents = {path: path.read_bytes() for path in paths}
    for path in paths:
        path.unlink()
    bench.step()
    assert bench.worker.context.catalog.notices.query("SELECT count(*) FROM sessions") == [(5,)]
    for path, content in contents.items():
        world.write(path, content)
    bench.step()
    assert len(bench.ids) == 20


def test_files_that_hold_only_a_title_are_no_sessions_until_they_get_a_message(world, bench, monkeypatch):
    monkeypatch.setattr("tray_sentry.daemon.new_sessions.GRACE", 0)
    world.session(world.elsewhere)
    records = [{"type": "custom-title", "customTitle": "a"}, {"type": "ai-title", "aiTitle": "b"}, {"type": "summary"}]
    for number, record in enumerate(records):
        world.write(world.bucket(world.elsewhere) / f"{number}.jsonl", line(**record))
    bench.step()
    assert world.json("status")["unseen"] == 1
    assert world.json("audit")["subagent_transcripts"] == 0
    world.session(world.elsewhere, session_id="0")
    bench.step()
    assert world.json("status")["unseen"] == 2


def test_an_old_session_that_is_copied_in_or_goes_on_where_it_was_is_not_new(world):
    continued = world.session(world.elsewhere, age=86400)
    world.daemon().stop()
    world.write(continued, continued.read_text() + transcript_text(continued.stem, world.elsewhere))
    world.session(world.elsewhere, age=86400).touch()
    assert world.daemon().reported() == []


def test_among_several_projects_the_alert_names_none_as_missing(world, bench):
    world.automatic()
    for name in ("a", "b"):
        world.notes(world.folder(f"user/code/{name}/.git").parent, note="")
    world.session(world.user / "code")
    assert bench.step() == 1
    assert "No project's memory is loaded.\nStart in a project instead, such as ~" in bench.alerts[0].body

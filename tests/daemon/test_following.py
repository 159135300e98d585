"""What the daemon makes of sessions whose memory follows their work, and of strays that end."""

import os

import pytest

from tests.actions.test_plugin_answers import Plugin
from tests.daemon.test_alerts import bench  # noqa: F401
from tests.support.world import until
from tray_sentry.actions.moves import live
from tray_sentry.actions.status import overview
from tray_sentry.daemon import schedule
from tray_sentry.state import move_requests


@pytest.fixture
def plugin(world, bench, monkeypatch):  # noqa: F811
    monkeypatch.setattr(schedule, "FOLLOW", 0)
    plugin = Plugin(world)
    plugin.bench = bench
    bench.step()
    return plugin


def end(world, plugin):
    plugin.process.kill()
    plugin.process.wait()
    os.remove(world.claude_dir / f"sessions/{plugin.process.pid}.json")


@pytest.mark.parametrize(
    ("follow_memory", "asked", "notifications"),
    [("off", "", 1), ("off", "+blog", 1), ("off", "+shop", 0), ("on", "", 0), ("on", "--without shop", 1)],
)
def test_finding_the_project_notifies_only_if_the_memory_is_lacking(world, plugin, follow_memory, asked, notifications):
    world.cli("prefs", "follow_memory", follow_memory)
    plugin.ask("home" if asked else "look", asked)
    plugin.works_in(plugin.shop)
    plugin.bench.step()
    assert plugin.bench.step() == notifications
    assert overview(plugin.bench.worker.context.catalog).unseen == 1


def test_a_session_without_the_plugin_is_still_announced(world, plugin):
    world.cli("prefs", "follow_memory", "on")
    plugin.works_in(plugin.shop)
    plugin.bench.step()
    assert plugin.bench.step() == 1


def test_with_auto_move_a_stray_goes_to_its_project_when_it_ends(world, plugin):
    world.cli("prefs", "auto_move", "on")
    plugin.works_in(plugin.shop)
    plugin.bench.step()
    assert plugin.transcript.exists()
    end(world, plugin)
    moved = world.bucket(plugin.shop) / plugin.transcript.name
    until(lambda: plugin.bench.step() >= 0 and moved.exists() and not move_requests.pending())


@pytest.mark.parametrize("why", ["off", "no project", "stay", "script"])
def test_a_stray_that_ends_stays(world, plugin, why):
    world.cli("prefs", "auto_move", "off" if why == "off" else "on")
    if why == "script":
        plugin.process = world.launch(world.user, entrypoint="sdk-cli")
        plugin.transcript = world.session(
            world.user, session_id=plugin.process.entry["sessionId"], entrypoint="sdk-cli"
        )
    if why != "no project":
        plugin.works_in(plugin.shop)
    if why == "stay":
        plugin.ask("home", "--stay")
    plugin.bench.step()
    end(world, plugin)
    plugin.bench.step()
    assert not move_requests.pending() and plugin.transcript.exists()


@pytest.mark.parametrize("how", ["cancel", "undo", "untrusted"])
def test_a_move_that_was_called_off_is_not_made_at_the_end(world, plugin, how):
    world.cli("prefs", "auto_move", "on")
    plugin.works_in(plugin.shop)
    plugin.ask("after-turn", can_cd=how == "untrusted")
    if how == "cancel":
        live.cancel(plugin.id)
    elif how == "undo":
        world.cli("undo", "--yes")
    else:
        assert "was not moved" in plugin.ask("after-cd")["say"]
    plugin.bench.step()
    end(world, plugin)
    plugin.bench.step()
    assert not move_requests.pending() and plugin.transcript.exists()

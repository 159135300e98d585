"""The warning that the hook leaves to the plugin at a fork, without Claude Code."""

import pytest

from tests.actions.test_plugin_answers import Plugin
from tray_sentry import state
from tray_sentry.core import added_memory, flags


@pytest.fixture
def plugin(world):
    plugin = Plugin(world)
    plugin.ask("home", "+shop")
    plugin.ask("home", "+blog")
    plugin.fingerprints = added_memory.read(state.own_files(), plugin.id).projects
    world.cli("home", "add", plugin.shop)
    world.cli("prefs", "auto_homes", "off")
    plugin.start_in(world.user)
    return plugin


def hook(plugin, source="fork", entrypoint="cli", has_loaded=True):
    """What it tells the model."""
    env = {"CLAUDE_CODE_ENTRYPOINT": entrypoint, "TRAY_SENTRY_PLUGIN": plugin.id if has_loaded else ""}
    output = plugin.world.hook(plugin.root, env=env, source=source, session_id=plugin.id)
    return output["hookSpecificOutput"]["additionalContext"] if output else ""


@pytest.mark.parametrize(
    ("start", "by_the_plugin"),
    [
        ({}, True),
        ({"entrypoint": "claude-desktop"}, True),
        ({"entrypoint": "sdk-cli"}, False),
        ({"has_loaded": False}, False),
        ({"source": "resume"}, False),
    ],
)
def test_exactly_one_of_them_warns(plugin, start, by_the_plugin):
    assert ("WARNING" in hook(plugin, **start)) != by_the_plugin
    assert ("tell" in plugin.ask(carried=[])) == by_the_plugin
    assert "tell" not in plugin.ask(carried=[])


def test_a_fork_that_carries_nothing_hears_what_a_start_there_would(plugin):
    at_a_start = hook(plugin, source="startup")
    hook(plugin)
    answer = plugin.ask(carried=[])
    assert answer["tell"] == at_a_start
    assert f"[workdir-sentry] {answer['say']}" == at_a_start


@pytest.mark.parametrize(("carried", "lacks_it"), [(["shop"], False), (["blog"], True), (["blog", "shop"], False)])
def test_only_the_homes_memory_makes_up_for_it(plugin, carried, lacks_it):
    hook(plugin)
    answer = plugin.ask(carried=[plugin.fingerprints[str(getattr(plugin, name))] for name in carried])
    assert answer["say"].startswith("WARNING")
    assert ("memory" in answer["say"]) == lacks_it
    assert ("memory" in answer["tell"]) == lacks_it


def test_it_waits_until_the_conversation_has_been_searched(plugin):
    hook(plugin)
    assert "tell" not in plugin.ask()
    assert "WARNING" in plugin.ask(carried=[])["tell"]


def test_a_fork_that_chose_to_stay_hears_nothing(plugin):
    plugin.ask("home", "--stay")
    assert "WARNING" not in hook(plugin)
    assert "tell" not in plugin.ask(carried=[])


def test_the_hook_warns_by_itself_if_it_cannot_leave_word(plugin, world):
    world.write(world.state / flags.WARNING_OWED, "in the way")
    assert "WARNING" in hook(plugin)

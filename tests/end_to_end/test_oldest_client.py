"""The plugin in the oldest release of Claude Code that we name for it."""

import json
import time

import pytest

from tests.end_to_end.test_live_move import Stray
from tests.support.claude import OLD, make_the_plugin_patient, program
from tray_sentry.integrations.plugin import OLDEST_CLIENT


@pytest.fixture
def stray(world, claude):
    claude.command = program(OLDEST_CLIENT)
    return Stray(world, claude)


def test_home_moves_a_session_with_its_memory(stray):
    terminal = stray.start(ready="`/home`")
    stray.turn("first")
    terminal.enter("/home shop")
    terminal.expect("Moved to shop")
    stray.assert_has_memory(stray.turn("second"))
    assert stray.is_filed_under(stray.shop)


def test_a_move_from_outside_is_made_at_once(stray, world):
    terminal = stray.start(ready="`/home`")
    stray.turn("first")
    time.sleep(3)  # The plugin also asks at the end of a turn, and would find the request without its signal.
    assert "is moving to ~/code/shop now" in world.cli("rescue", stray.id, "--live", "--to", "shop").stdout
    terminal.expect("Moved to shop")
    stray.assert_has_memory(stray.turn("second"))
    assert stray.is_filed_under(stray.shop)
    assert not list(world.state.glob("moves/*"))


def test_a_projects_memory_follows_the_work(stray, world):
    make_the_plugin_patient(world)
    stray.start(ready="`/home`")
    request = stray.turn("first", stray.shop / "a.py")
    assert json.dumps(request).count("(CART.md)") == 1


def test_the_doctor_fails_after_a_start_without_the_plugin_until_one_has_it(stray, world, claude):
    world.cli("doctor")
    claude.command = program(OLD)
    claude.interactive(world.user).expect("workdir-sentry")
    assert "did not load it" in world.cli("doctor", code=1).stdout
    claude.command = program(OLDEST_CLIENT)
    stray.start(ready="`/home`")
    world.cli("doctor")

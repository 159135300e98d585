"""A memory that the plugin adds changes a session's record. That is no loss, and no surprise."""

import shutil

import pytest

from tests.end_to_end.test_following import Machine, read, times
from tests.end_to_end.test_not_loaded import doctors, findings


@pytest.fixture
def machine(world, claude):
    return Machine(world, claude)


def assert_nothing_is_wrong(world, folder):
    facts = world.json("check", folder)
    assert facts["loaded"] is not None
    assert facts["not_loaded"] == []
    assert facts["memory_dir"] == str(world.bucket(folder) / "memory")
    assert findings(world) == []
    assert doctors(world, "Claude Code") is None


@pytest.mark.parametrize("start", ["a project", "a project without notes", "a wrong folder"])
def test_an_added_index_is_not_taken_for_the_sessions_own(machine, world, start):
    folder = world.user if start == "a wrong folder" else machine.shop
    if start == "a project without notes":
        shutil.rmtree(world.bucket(folder) / "memory")
    app = machine.app(folder)
    app.send("/home +blog")
    app.turn("first")
    app.send("/compact")
    assert times(app.turn("second"), "POST") == 1
    app.close()
    assert_nothing_is_wrong(world, folder)
    assert str(machine.note(machine.blog, "MEMORY")) in world.json("check", folder)["loaded"]


def test_an_index_that_came_with_a_tools_result_is_not_lost(machine, world, claude):
    project = machine.shop.rename(machine.code / "store")
    claude.trust(project)
    app = machine.app(project)
    assert times(app.turn("first"), "CART") == 0
    world.cli("relink", machine.shop, project, "--yes")
    assert times(app.turn("second", read(project / "CLAUDE.md")), "CART") == 1
    assert_nothing_is_wrong(world, project)
    app.close()
    world.write(project / "CLAUDE.md", "Use tabs.")
    app = machine.app(project, "-c")
    assert times(app.turn("third"), "CART") == 1
    assert_nothing_is_wrong(world, project)
    app.send("/compact")
    assert times(app.turn("fourth"), "CART") == 1
    assert_nothing_is_wrong(world, project)

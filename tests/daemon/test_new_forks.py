"""A new fork's report waits for the plugin, but not for ever."""

import pytest

from tests.daemon.test_alerts import bench  # noqa: F401
from tray_sentry import state
from tray_sentry.core import added_memory
from tray_sentry.daemon import new_forks


@pytest.fixture
def branch(world, bench, monkeypatch):  # noqa: F811
    monkeypatch.setattr(new_forks, "WAITS_FOR_THE_PLUGIN", 1000)
    world.notes(world.home, note="")
    path = world.session(world.elsewhere)
    world.write(path, path.read_text().replace('"cwd":', '"forkedFrom":{"sessionId":"parent"},"cwd":'))
    other = world.session(world.elsewhere)
    bench.step()
    assert bench.ids == [other.stem]
    return path.stem


def test_it_is_reported_once_the_plugin_has_answered(branch, bench):  # noqa: F811
    added = added_memory.AddedMemory()
    added.has_taken_over = True
    added_memory.write(state.own_files(), branch, added)
    bench.step()
    bench.step()
    assert bench.ids[1:] == [branch]


def test_without_an_answer_it_is_reported_all_the_same(branch, bench, monkeypatch):  # noqa: F811
    monkeypatch.setattr(new_forks, "WAITS_FOR_THE_PLUGIN", 0)
    bench.step()
    assert bench.ids[1:] == [branch]

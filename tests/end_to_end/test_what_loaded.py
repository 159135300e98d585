"""Every loss is reported, and nothing else. The truth is what the real Claude Code sent to the stand-in API."""

import pytest

from tests.support.layouts import ASIDE, HEALTHY, LOSSES, MEANT, marker, path_of, text_of, write_files
from tray_sentry.claude.profile import layout_for
from tray_sentry.sessions import loading
from tray_sentry.sessions.catalog import Catalog

LAYOUTS = HEALTHY | LOSSES


def causes(world, start):
    """What `check` gives, with the cause behind each sentence."""
    profile = layout_for()
    lost = loading.latest_in(profile.place(str(start)), profile.place(str(world.home))).lost
    assert world.json("check", start)["not_loaded"] == [loss.as_json() for loss in lost]
    return lost


def predicted(world, start):
    """As the hook has it, before there is a record."""
    with Catalog(persistent=False) as catalog:
        return catalog.main.checker.verdict(str(start)).loses


def is_covered(world, name, lost):
    """By its own path, by a link to it, or by the folder or pattern that was imported."""
    path = path_of(world, name)
    for each in lost:
        reported = path_of(world, each)
        if path in (reported, reported.resolve()) or reported in path.parents or path.match(str(reported)):
            return True
    return False


def test_there_are_enough_layouts_and_a_third_are_healthy():
    assert len(LAYOUTS) == len(HEALTHY) + len(LOSSES) >= 60
    assert 3 * len(HEALTHY) >= len(LAYOUTS)


@pytest.mark.parametrize("name", LAYOUTS)
def test_what_is_reported_is_what_the_model_lacked(world, claude, name):
    layout = LAYOUTS[name]
    start = layout.write(world)
    if layout.reads:
        claude.tool_calls.append(("Read", {"file_path": world.home / layout.reads}))
    sent = claude.ask(start)

    for file, content in layout.files.items():
        if MEANT in text_of(content):
            assert (marker(file) not in sent) == is_covered(world, file, layout.lost), file
        elif ASIDE in text_of(content):
            assert marker(file) not in sent, file
    expected = {str(path_of(world, file)): cause for file, cause in layout.lost.items()}
    lost = causes(world, start)
    assert {loss.path: loss.cause for loss in lost} == expected
    assert any(loss.is_certain for loss in lost) == layout.notifies

    if not layout.lost:
        assert "instructions" not in world.json("check", start)["loses"]
        assert "not-loaded" not in [finding["kind"] for finding in world.json("audit")["findings"]]
        assert "instructions" not in predicted(world, start)

    if layout.cure:
        write_files(world, layout.cure)
        assert causes(world, start) == []
        claude.ask(start)
        assert causes(world, start) == []

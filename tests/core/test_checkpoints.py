import json
import os
import time

import pytest

from tests.support.needs import posix_only
from tray_sentry import state
from tray_sentry.core import autosnaps, checkpoints

TODAY = time.strftime("%Y%m%d")
pytestmark = posix_only


@pytest.fixture
def memory(world):
    world.cli("hook", "on")
    world.cli("checkpoints", "on")
    world.repository(world.home)
    return world.notes(world.home, a="")


def told(world, event, folder=None, **fields):
    output = world.hook(folder or world.home, event, **fields)
    return output["hookSpecificOutput"]["additionalContext"] if output else ""


def test_their_hooks_are_registered_only_while_they_are_on(world, memory):
    assert set(json.loads(world.settings.read_text())["hooks"]) == {
        "SessionStart",
        "SessionEnd",
        "Stop",
        "UserPromptSubmit",
    }
    world.cli("checkpoints", "off")
    assert set(json.loads(world.settings.read_text())["hooks"]) == {"SessionStart"}
    assert told(world, "Stop") == told(world, "UserPromptSubmit") == ""
    assert not list(memory.glob("project_*"))


def test_the_autosnap_has_git_facts_only_and_is_written_at_most_hourly(world, memory):
    world.write(world.home / "changed.txt", "CONTENT")
    world.hook(world.folder("w/proj/docs"), "Stop", last_assistant_message="PROMPT")
    autosnap = memory / f"project_session_{TODAY}_autosnap.md"
    text = autosnap.read_text()
    assert all(fact in text for fact in ("main", "Begin", "changed.txt"))
    assert not any(secret in text for secret in ("CONTENT", "PROMPT"))
    world.write(world.home / "later.txt")
    world.hook(world.home, "Stop")
    assert autosnap.read_text() == text
    os.utime(autosnap, (time.time() - 3700,) * 2)
    world.hook(world.home, "Stop")
    assert "later.txt" in autosnap.read_text()


def test_only_its_own_unedited_files_are_pruned_or_overwritten(world, memory):
    def snapshot(day):
        for path in memory.iterdir():
            os.utime(path, (1, 1))
        path = memory / f"project_session_202001{day:02}_autosnap.md"
        checkout = autosnaps.Checkout(str(world.home), "BOX", has_git=True)
        autosnaps.write_if_due(
            str(path), checkout, autosnaps.AFTER_TURN, time.mktime((2020, 1, day, 12, 0, 0, 0, 0, -1))
        )
        return path

    theirs = world.write(memory / "project_session_20200101_autosnap.md", "theirs")
    assert snapshot(1) == theirs
    edited = snapshot(2)
    edited.write_text(edited.read_text() + "my remark")
    ours = [snapshot(day) for day in range(3, 13)]
    assert [path.exists() for path in ours] == [False] * 3 + [True] * 7
    assert theirs.read_text() == "theirs"
    assert edited.exists()


def test_the_reminder_comes_at_most_every_half_hour_and_not_for_a_fresh_file(world, memory):
    status = memory / f"project_session_{TODAY}_status.md"
    assert str(status) in told(world, "UserPromptSubmit")
    assert told(world, "UserPromptSubmit") == ""
    now = time.mktime((2020, 1, 1, 12, 0, 0, 0, 0, -1))
    os.utime(world.write(memory / "project_session_20200101_status.md"), (now, now))
    assert not checkpoints.reminder(str(memory), state.own_files(), now + 1700)
    assert checkpoints.reminder(str(memory), state.own_files(), now + 1900)


def test_a_start_names_todays_and_the_latest_earlier_one_preferring_a_fresh_status(world, memory):
    for name in ("20200101_status", "20200102_status", "20200102_autosnap", f"{TODAY}_status", f"{TODAY}_autosnap"):
        world.write(memory / f"project_session_{name}.md")
    os.utime(memory / "project_session_20200102_status.md", (1, 1))
    text = told(world, "SessionStart", source="compact")
    assert [name in text for name in (f"{TODAY}_status", "20200102_autosnap", "20200101")] == [True, True, False]


def test_a_homeless_session_gets_none_but_is_told_of_the_homes_even_when_off(world, memory):
    world.repository(world.elsewhere)
    assert told(world, "Stop", world.elsewhere) == told(world, "UserPromptSubmit", world.elsewhere) == ""
    assert not world.bucket(world.elsewhere).exists()
    world.cli("checkpoints", "off")
    checkpoint = world.write(memory / "project_session_20200102_status.md")
    assert str(checkpoint) in told(world, "SessionStart", world.elsewhere)


def test_they_follow_a_chosen_memory_folder_and_fail_open(world, memory):
    world.write(world.home / ".claude/settings.json", '{"autoMemoryDirectory": "~/mind"}')
    assert world.hook(world.home, "Stop", env={"PATH": "/nowhere"}) is None
    world.hook(world.home, "Stop")
    assert [path.name for path in (world.user / "mind").iterdir()] == [f"project_session_{TODAY}_autosnap.md"]

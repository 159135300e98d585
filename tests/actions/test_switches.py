import itertools
import json
import subprocess
import time

import pytest

from tests.support.needs import posix_only

FLIPS = [("hook", "on"), ("hook", "off"), ("checkpoints", "on"), ("checkpoints", "off")]


def what_runs(world, profile):
    """Whether a wrong start is warned of, and whether a start in the home is told of its checkpoint."""
    path = profile / "settings.json"
    hooks = json.loads(path.read_text())["hooks"] if path.exists() else {}
    said = ""
    for group, folder in itertools.product(hooks.get("SessionStart", []), (world.elsewhere, world.home)):
        event = json.dumps({"cwd": str(folder), "source": "startup"})
        said += subprocess.run(
            group["hooks"][0]["command"], shell=True, input=event, capture_output=True, text=True
        ).stdout
    assert ("Stop" in hooks) == ("UserPromptSubmit" in hooks) == ("earlier checkpoint" in said)
    return {"hook": "WARNING" in said, "checkpoints": "Stop" in hooks}


@posix_only
@pytest.mark.parametrize("first", FLIPS)
def test_each_switch_does_only_its_own_job_in_every_profile(world, first):
    world.write(world.bucket(world.home) / "memory/project_session_20200101_status.md")
    expected = {"hook": False, "checkpoints": False}
    for flips in itertools.permutations(FLIPS, 2):
        for name, state in (first, *flips):
            world.cli(name, state)
            expected[name] = state == "on"
        assert what_runs(world, world.claude_dir) == expected, flips
    world.cli(*first)
    world.cli("profile", "add", second := world.folder("second"))
    assert what_runs(world, second) == what_runs(world, world.claude_dir)


def test_broken_settings_in_one_profile_do_not_hold_back_the_others(world):
    for name in ("second", "third"):
        world.cli("profile", "add", world.folder(name))
    world.write(world.root / "second/settings.json", "{")
    assert "second" in world.cli("hook", "on", code=1).stderr
    assert (world.root / "third/settings.json").read_bytes() == world.settings.read_bytes()


def test_a_long_snooze_gives_its_date(world):
    end = time.localtime(time.time() + 30 * 86400)
    for words in (["snooze", "30d"], ["status"]):
        assert f"Snoozed until {end.tm_mday} {time.strftime('%B', end)}" in world.cli(*words).stdout


def positions(world):
    return dict(row.split()[:2] for row in world.cli("prefs").stdout.splitlines())


@posix_only
@pytest.mark.parametrize("name", ["hook", "plugin", "autostart", "checkpoints", "shell_guard", "auto_homes", "titles"])
def test_prefs_turns_each_switch_and_no_other(world, name, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/bash")
    before = positions(world)
    for position in ("on", "off"):
        assert f": {position}." in world.cli("prefs", name, position).stdout
        assert positions(world) == before | {name: position}
        assert world.cli("prefs", name).stdout.split()[:2] == [name, position]


@pytest.mark.parametrize("settings", ['{"disableAllHooks": true}', "{"])
def test_prefs_fails_as_the_switchs_own_command_does(world, settings):
    world.write(world.settings, settings)
    own = world.cli("hook", "on", code=1)
    assert world.cli("prefs", "hook", "on", code=1).output == own.output
    assert "shell_guard" in world.cli("prefs", code=None).stdout

"""For each way of switching the hook off, the doctor says what the real Claude Code then does."""

import json
import sys

import pytest

from tests.support.world import until
from tray_sentry.integrations import launcher
from tray_sentry.state import heartbeat


def in_settings(**keys):
    return lambda world, settings: json.dumps(settings | keys)


def in_hook(matcher=None, **keys):
    def change(world, settings):
        (group,) = settings["hooks"]["SessionStart"]
        group["hooks"][0] |= keys
        group |= {"matcher": matcher} if matcher else {}
        return json.dumps(settings)

    return change


def with_another(event, group):
    def change(world, settings):
        settings["hooks"].setdefault(event, []).append(group)
        return json.dumps(settings)

    return change


def in_text(old, new):
    return lambda world, settings: json.dumps(settings).replace(old, new, 1)


def beside(harm):
    return lambda world, settings: harm(world) and None


HOOK = {"type": "command", "command": "true"}
WAYS = {
    "untouched": in_settings(),
    "an unknown key": in_settings(zebra=3),
    "a byte order mark": in_text("{", "\ufeff{"),
    "days as a float": in_settings(cleanupPeriodDays=30.0),
    "a fitting matcher": in_hook("resume|startup"),
    "a managed key in the user's file": in_settings(allowManagedHooksOnly=True),
    "another machine name": in_settings(env={"COMPUTERNAME": "OTHER"}),
    "a whole guard": with_another("PreToolUse", {"matcher": "Bash", "hooks": [HOOK]}),
    "an object as another matcher": with_another("SessionStart", {"matcher": {}, "hooks": [HOOK]}),
    "a hook that is not wrapped": with_another("Stop", HOOK),
    "a trailing comma": in_text("}]", "},]"),
    "a comment": in_text("{", "{// why\n"),
    "cut short": lambda world, settings: json.dumps(settings)[:-1],
    "emptied": lambda world, settings: "",
    "a wrong type": in_settings(model=3),
    "a wrong list": in_settings(permissions={"allow": "Bash"}),
    "no days": in_settings(cleanupPeriodDays=0),
    "hooks disabled": in_settings(disableAllHooks=True),
    "hooks disabled in the user's folder": beside(
        lambda world: world.write(world.claude_dir / "settings.local.json", '{"disableAllHooks": true}')
    ),
    "bare mode": in_settings(env={"CLAUDE_CODE_SIMPLE": "1"}),
    "safe mode": in_settings(env={"CLAUDE_CODE_SAFE_MODE": "1"}),
    "a shell prefix that fails": in_settings(env={"CLAUDE_CODE_SHELL_PREFIX": "/bin/false"}),
    "another matcher": in_hook("resume"),
    "a list as its matcher": in_hook(["startup"]),
    "a number for a switch": in_hook(**{"async": 0}),
    "an object as a guard's matcher": with_another("PreToolUse", {"matcher": {}, "hooks": [HOOK]}),
    "a guard that is not wrapped": with_another("PermissionRequest", HOOK),
    "a guard without a command": with_another("PreToolUse", {"hooks": [{"type": "command"}]}),
    "a guard in another shell": with_another("PreToolUse", {"hooks": [HOOK | {"shell": "zsh"}]}),
    "a guard with a number as an argument": with_another("PreToolUse", {"hooks": [HOOK | {"args": [1]}]}),
    "a guard with half an address": with_another("PreToolUse", {"hooks": [{"type": "http", "url": "/check"}]}),
    "a guard outside the hooks": in_settings(PreToolUse=[{"hooks": [HOOK]}]),
    "a guard under another event": with_another("Stop", {"PreToolUse": [{"hooks": [HOOK]}]}),
    "no time": in_hook(timeout=0.001),
    "another type": in_hook(type="cmd"),
    "a condition": in_hook(**{"if": "Bash"}),
    "another event": in_text("SessionStart", "SessionEnd"),
    "no Python": in_text(sys.executable, "/gone/python"),
    "no launcher": beside(lambda world: launcher.script_file().unlink()),
    "no package": beside(lambda world: launcher.script_file().write_text("import missing")),
    "no config": beside(lambda world: world.config.unlink()),
}


@pytest.fixture(autouse=True)
def installed(world):
    world.cli("setup", "--yes", "--no-start", "--no-autostart")


@pytest.mark.parametrize("way", WAYS)
def test_the_doctor_is_green_exactly_if_a_wrong_start_is_warned_of(world, claude, way):
    if (text := WAYS[way](world, json.loads(world.settings.read_text()))) is not None:
        world.write(world.settings, text)
    is_green = world.json("doctor")["ok"]
    assert is_green == ("[workdir-sentry] WARNING" in claude.ask(world.user))
    assert is_green == (list(WAYS).index(way) < list(WAYS).index("a trailing comma"))


def test_a_cause_that_we_do_not_know_is_noticed_by_its_effect_until_the_hook_is_seen_again(world, claude):
    daemon = world.daemon()
    for arguments in ([], ["--bare"], ["--setting-sources", "project"]):
        claude.ask(world.elsewhere, *arguments)
    world.session(world.elsewhere)  # As if it were synced from another machine.
    daemon.settle()
    world.cli("doctor")
    good = world.settings.read_text()
    world.write(world.settings, json.dumps(json.loads(good) | {"permissions": {"defaultMode": "unheard-of"}}))
    world.cli("doctor")
    assert "workdir-sentry" not in claude.ask(world.elsewhere)
    until(lambda: "did not run" in "".join(map(str, heartbeat.read().problems)))
    daemon.stop()
    world.write(world.settings, good)
    assert "did not run" in world.cli("doctor", code=1).stdout
    claude.ask(world.home)
    world.cli("doctor")

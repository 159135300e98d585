"""A guess is answered with the command that was meant."""

import re
import shlex

import pytest

from tests.support.needs import posix_only
from tests.support.world import snapshot

MEANT = {
    "move": "rescue",
    "mv abc --to shop": "rescue abc --to shop",
    "move /old /new": "relink /old /new",
    "fix": "rescue|doctor",
    "list": "sessions",
    "ls --all": "sessions --all",
    "rescue --all": "rescue --auto",
    "move --all --dry-run": "rescue --auto --dry-run",
    "start": "run",
    "stop": "quit",
    "config": "prefs|settings",
    "config titles on": "prefs titles on",
    "install --yes": "setup --yes",
    "remove": "uninstall",
    "remove /somewhere": "home remove /somewhere",
    "help": "--help",
    "help move": "rescue --help",
    "version": "--version",
    "-V": "--version",
    "self-test": "doctor --self-test",
    "--selftest": "doctor --self-test",
    "--check": "check",
    "--check /somewhere --json": "check /somewhere --json",
    "--doctor": "doctor",
    "docter": "doctor",
    "sesions --jsno": "sessions --json",
    "STATUS": "status",
    "share_memory": "share-memory",
    "doctor --selftest": "doctor --self-test",
    "doctor self-test": "doctor --self-test",
    "sessions all": "sessions --all",
    "rescue abc --dryrun --to all": "rescue abc --dry-run --to all",
    "prefs guard on": "prefs shell_guard on",
    "prefs auto-move on": "prefs auto_move on",
    "prefs titles true": "prefs titles on",
    "guard on": "prefs shell_guard on",
    "titles off": "prefs titles off",
    "enable hook": "prefs hook on",
    "uninstall plugin": "prefs plugin off",
    "hook disable": "hook off",
    "home ls": "home list",
    "allow /": "allow add /",
    "mute": "snooze --help",
    "--state-dir /state ls": "--state-dir /state sessions",
}
NOT_RUN_HERE = ("run", "settings", "setup", "quit")
"""They start processes, or need one."""


def suggested(result):
    return re.findall(r"`[^`]*?tray[-_]sentry'? ([^`]*)`", result.stderr)


@pytest.mark.parametrize(("typed", "meant"), MEANT.items())
def test_a_guess_names_what_was_meant_and_changes_nothing(world, typed, meant):
    before = snapshot(world.user)
    result = world.cli(*typed.split(), code=2)
    assert suggested(result) == meant.split("|")
    assert result.stderr.count("Did you mean") == 1
    assert result.stdout == ""
    assert snapshot(world.user) == before


@posix_only
@pytest.mark.parametrize("typed", [typed for typed in MEANT if "/" not in typed and "abc" not in typed])
def test_what_is_suggested_works(world, typed, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/bash")
    monkeypatch.chdir(world.home)
    for command in suggested(world.cli(*typed.split(), code=2)):
        if not command.startswith(NOT_RUN_HERE) and "--self-test" not in command:
            result = world.cli(*shlex.split(command), code=None)
            assert result.exit_code in (0, 1), result.output


@posix_only
def test_a_folder_keeps_its_spelling(world):
    folder = world.folder("w/it's $here")
    (command,) = suggested(world.cli("--check", folder, code=2))
    assert shlex.split(command) == ["check", str(folder)]


@pytest.mark.parametrize("typed", ["xyzzy", "--xyzzy", "check --xyzzy", "prefs xyzzy on", "audit --since x", "home"])
def test_nothing_is_suggested_for_what_resembles_nothing(world, typed):
    assert not suggested(world.cli(*typed.split(), code=2))


def test_wrong_usage_makes_no_waiting_move(world, monkeypatch):
    made = []
    monkeypatch.setattr("tray_sentry.cli.main._make_waiting_moves", lambda: made.append(True))
    world.cli("prefs", "guard", "on", code=2)
    world.cli("home", "ad", code=2)
    assert not made
    world.cli("prefs", "titles", "on")
    assert made

import contextlib
import json
import shutil
import sqlite3
import time

import pytest

from tests.support.needs import linux_only, posix_only, program
from tray_sentry.actions.doctor import examination
from tray_sentry.actions.doctor.check import FAILED
from tray_sentry.integrations import launcher
from tray_sentry.integrations import shell as shells
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import inbox

pytestmark = posix_only


def failures(world):
    with Catalog() as catalog:
        checks = [check for check in examination.examine(catalog.refresh()) if check.status == FAILED]
    assert all(check.remedy_with_command for check in checks)
    return {check.name: check for check in checks if check.name != "Daemon"}


def fix(check):
    with Catalog() as catalog:
        check.fix(catalog)


def edit_settings(world, change):
    settings = json.loads(world.settings.read_text())
    change(settings, settings["hooks"]["SessionStart"])
    world.settings.write_text(json.dumps(settings))


@pytest.fixture(autouse=True)
def installed(world):
    world.cli("setup", "--yes", "--no-start")


@linux_only
def test_without_a_desktop_a_fresh_installation_passes_with_or_without_the_daemon(world):
    assert "systemctl --user start" in world.cli("doctor").stdout
    world.daemon()
    world.cli("doctor")


@pytest.mark.parametrize(
    ("harm", "symptom"),
    [
        (lambda world: world.settings.unlink(), "not registered"),
        (lambda world: edit_settings(world, lambda _, groups: groups.append(groups[0])), "2 times"),
        (lambda world: launcher.script_file().unlink(), "which is not there"),
        (lambda world: launcher.script_file().write_text(""), "says nothing in a wrong folder"),
        (lambda world: launcher.script_file().write_text("print('{\"systemMessage\": 1}')"), "warns in a home"),
    ],
)
def test_a_hook_that_does_not_work_is_found_and_fixed(world, harm, symptom):
    harm(world)
    check = failures(world)["Hook"]
    assert symptom in check.message
    fix(check)
    assert failures(world) == {}


@pytest.mark.parametrize(
    ("harm", "name"),
    [
        (lambda world: world.config.write_text("{"), "Config"),
        (lambda world: world.config.write_text('{"nodes": {}}'), "Machine"),
        (lambda world: shutil.rmtree(world.home), "Homes"),
        (
            lambda world: edit_settings(world, lambda settings, _: settings.update(disableAllHooks=True)),
            "Hooks allowed",
        ),
    ],
)
def test_other_faults_name_their_check(world, harm, name):
    harm(world)
    assert list(failures(world)) == [name]


@linux_only
@pytest.mark.parametrize("program", ["/gone", "/bin/false", "/bin/true"])
def test_a_login_entry_that_starts_something_else(world, program):
    entry = world.user / ".config/systemd/user/tray-sentry.service"
    entry.write_text(entry.read_text().replace("ExecStart=", f"ExecStart={program} "))
    fix(failures(world)["Start at login"])
    assert failures(world) == {}


def test_checkpoints_that_are_on_without_their_hooks(world):
    settings = world.settings.read_bytes()
    world.cli("checkpoints", "on")
    world.settings.write_bytes(settings)
    fix(failures(world)["Checkpoints"])
    assert failures(world) == {}


def test_a_hook_that_the_user_turned_off_is_no_failure(world):
    world.cli("hook", "off")
    assert failures(world) == {}


@pytest.mark.parametrize("name", ["hooks/register.js", "hooks/hooks.json"])
def test_a_damaged_plugin(world, name):
    (world.claude_dir / "skills/tray-sentry" / name).unlink()
    fix(failures(world)["Plugin"])
    assert failures(world) == {}


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.parametrize("harm", ["{}alias claude=true\n", "return\n{}"])
def test_a_guard_that_a_new_shell_does_not_get(world, monkeypatch, shell, harm):
    monkeypatch.setenv("SHELL", program(shell))
    world.cli("setup", "--yes", "--no-start", "--shell")
    assert failures(world) == {}
    profile = shells.profile_of(shell)
    profile.write_text(harm.format(profile.read_text()))
    assert list(failures(world)) == ["Shell guard"]


def test_it_says_when_conversations_are_deleted_and_that_is_no_failure(world):
    assert "30 days after its last use" in (said := world.cli("doctor", code=None).stdout)
    assert "prefs keep_history on" in said
    edit_settings(world, lambda settings, _: settings.update(cleanupPeriodDays=900))
    assert "900 days" in (said := world.cli("doctor", code=None).stdout)
    assert "keep_history" not in said
    assert failures(world) == {}


@pytest.mark.parametrize(("name", "may_be_deleted"), [("index", True), ("notices", False), ("worktrees", False)])
def test_only_a_database_that_can_be_rebuilt_is_to_be_deleted(world, name, may_be_deleted):
    with contextlib.closing(sqlite3.connect(world.state / f"{name}.sqlite")) as database:
        database.execute("PRAGMA user_version=99")
    check = failures(world)["Store"]
    assert f"{name}.sqlite cannot be used" in check.message
    assert ("delete" in check.remedy) == may_be_deleted


def test_the_heartbeat_of_an_earlier_release_is_read(world):
    problem = "No panel shows tray icons. Add a tray to the panel."
    beat = {"pid": 1, "release": "1.0.0", "at": time.time() + 600, "problems": [problem], "own_problems": [problem]}
    world.write(world.state / "daemon.json", json.dumps(beat))
    lock = inbox.DAEMON.claim()
    try:
        restart, *others = world.json("status")["problems"]
        assert restart.startswith("Release 1.0.0 of tray-sentry is still running")
        assert others == [problem]
        assert "The earlier release 1.0.0 is still running." in world.cli("doctor", code=1).stdout
    finally:
        lock.release()

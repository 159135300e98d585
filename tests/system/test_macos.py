"""macOS's logic, on any system. Stand-ins take the place of its helper programs and of AppKit."""

import io
import json
import os
import plistlib
import sys
from pathlib import Path
from unittest import mock

import pytest
from PIL import Image

from tests.support.needs import posix_only
from tests.support.world import until
from tray_sentry.core.layout import MANAGED_SETTINGS
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.system.macos import glyph
from tray_sentry.system.macos.host import SYSTEM

pytestmark = posix_only
HOSTILE = '-e" & (do shell script "x") & "\\'


@pytest.fixture
def helper(world, monkeypatch):
    """Installs a stand-in that prints `output`, and returns a function that gives its arguments."""
    monkeypatch.setenv("PATH", str(world.folder("bin")))

    def install(name, output=""):
        log = world.root / f"{name}.json"
        script = f"#!{sys.executable}\nimport json, sys\nprint({output!r})\n"
        script += f"open({str(log)!r}, 'w').write(json.dumps(sys.argv))"
        world.write(world.root / "bin" / name, script).chmod(0o755)
        return lambda: json.loads(until(lambda: log.exists() and log.read_text()))[1:]

    return install


def test_the_launch_agent_restarts_on_failure_only_and_a_disabled_one_is_noticed(world, helper):
    command = ["/Users/a b/<python>", "run"]
    SYSTEM.set_login_entry(command)
    agent = plistlib.loads((world.user / "Library/LaunchAgents/tray-sentry.plist").read_bytes())
    assert agent["ProgramArguments"] == command
    assert agent["RunAtLoad"]
    assert agent["KeepAlive"] == {"SuccessfulExit": False}
    assert SYSTEM.login_entry().enabled
    helper("launchctl", '\t"tray-sentry" => disabled')
    assert not SYSTEM.login_entry().enabled
    SYSTEM.set_login_entry(None)
    assert SYSTEM.login_entry() is None


def test_the_application_launcher_runs_its_command_and_is_removed_whole(world, helper):
    arguments = helper("python")
    SYSTEM.set_app_launcher(["of an earlier release"])
    (world.user / "Applications/tray-sentry.app").rename(world.user / "Applications/Tray Sentry.app")
    SYSTEM.set_app_launcher([str(world.root / "bin/python"), HOSTILE])
    contents = world.user / "Applications/tray-sentry.app/Contents"
    world.spawn([contents / "MacOS" / plistlib.loads((contents / "Info.plist").read_bytes())["CFBundleExecutable"]])
    assert arguments() == [HOSTILE]
    facts = plistlib.loads((contents / "Info.plist").read_bytes())
    assert facts["LSArchitecturePriority"][0] == "arm64"
    assert (contents / "Resources" / facts["CFBundleIconFile"]).read_bytes().startswith(b"icns")
    SYSTEM.set_app_launcher(None)
    assert list((world.user / "Applications").iterdir()) == []


@pytest.mark.parametrize(
    "act", [lambda: SYSTEM.notify("t", HOSTILE), lambda: SYSTEM.open_terminal(HOSTILE, ["claude"], {})]
)
def test_names_never_enter_applescript_source(helper, act):
    arguments = helper("osascript")
    assert act()
    end = arguments().index("--")
    assert HOSTILE in arguments()[end:]
    assert "shell script" not in " ".join(arguments()[:end])


def test_a_new_entry_takes_the_stable_name_and_a_changing_host_name_is_no_rename(world, helper, monkeypatch):
    helper("scutil", "Als-MBP")
    monkeypatch.setattr("tray_sentry.system.current", lambda: SYSTEM)
    world.config.unlink()
    world.cli("home", "add", world.home)
    assert list(json.loads(world.config.read_text())["nodes"]) == ["Als-MBP"]
    monkeypatch.setenv("COMPUTERNAME", "Mac")
    assert world.cli("check", world.elsewhere, code=1).stderr == ""


@pytest.mark.parametrize("state", ["guarding", "badge-3", "snoozed", "unguarded"])
def test_the_template_is_black_and_clear_at_twice_the_size(state):
    image = Image.open(io.BytesIO(glyph.template_png(state)))
    assert image.size == (36, 36)
    assert image.getextrema() == ((0, 0), (0, 0), (0, 0), (0, 255))


def test_the_tray_is_started_through_launchd_and_uninstall_boots_it_out(world, helper):
    arguments = helper("launchctl")
    SYSTEM.set_login_entry(["/python", "run"])
    plist = world.user / "Library/LaunchAgents/tray-sentry.plist"
    log = world.write(Path(plistlib.loads(plist.read_bytes())["StandardErrorPath"]))
    assert SYSTEM.start_login_entry()
    assert arguments()[::2] == ["bootstrap", str(plist)]
    SYSTEM.unregister()
    assert arguments()[0] == "bootout"
    assert not log.exists()


@pytest.mark.parametrize(
    ("env", "program", "expected"),
    [
        ({}, "osascript", 'tell application "Terminal"'),
        ({"TERM_PROGRAM": "iTerm.app"}, "osascript", 'tell application id "com.googlecode.iterm2"'),
        ({"TERM_PROGRAM": "ghostty"}, "open", "Ghostty"),
        ({"TERM_PROGRAM": "WezTerm"}, "open", "WezTerm"),
        ({"TERM_PROGRAM": "tmux", "__CFBundleIdentifier": "net.kovidgoyal.kitty"}, "open", "kitty"),
        ({"__CFBundleIdentifier": "org.alacritty"}, "open", "Alacritty"),
    ],
)
def test_claude_opens_by_its_plain_name_in_the_terminal_that_setup_ran_in(
    world, helper, monkeypatch, env, program, expected
):
    arguments = helper(program)
    world.folder("user/Applications/iTerm.app")
    monkeypatch.setattr("tray_sentry.system.current", lambda: SYSTEM)
    monkeypatch.delenv("SSH_CONNECTION", raising=False)
    with mock.patch.dict(os.environ, env):
        world.cli("setup", "--yes", "--no-start", "--no-autostart")
    world.cli("open", session := world.session(world.home).stem)
    assert expected in arguments()
    if program == "osascript":
        assert " ".join(arguments()).endswith(f"{world.home} claude --resume {session}")
    else:
        assert not [word for word in arguments() if os.path.exists(os.path.join("/", word))]
        assert arguments()[-1].startswith(f"cd {world.home} && ")
        shell = helper("shell")
        world.spawn(arguments()[arguments().index("sh") :], {"SHELL": str(world.root / "bin/shell")})
        assert shell() == ["-l", "-i", "-c", f"claude --resume {session}"]


def test_ghosttys_file_in_application_support_is_the_one_that_counts(world):
    world.write(world.user / ".config/ghostty/config")
    path = world.write(world.user / "Library/Application Support/com.mitchellh.ghostty/config")
    assert [setting.path for setting in SYSTEM.start_folders() if setting.terminal == "Ghostty"] == [path]


def test_the_folders_that_macos_names():
    assert "/Users/a/Library/CloudStorage" in SYSTEM.private_areas("/Users/a")
    assert MANAGED_SETTINGS["macos"].startswith("/Library/Application Support/")


def test_a_consent_that_is_refused_after_a_while_is_no_success(world, helper):
    world.write(world.root / "bin/osascript", "#!/bin/sh\n/bin/sleep 1.3\nexit 1\n").chmod(0o755)
    assert not SYSTEM.open_terminal(str(world.home), ["claude"], {})


def test_setup_and_the_doctor_say_what_macos_will_not(world, monkeypatch):
    monkeypatch.setattr("tray_sentry.system.current", lambda: SYSTEM)
    monkeypatch.delenv("SSH_CONNECTION", raising=False)
    assert "python3." in world.cli("setup", "--yes", "--no-start", "--no-autostart").stdout
    (tray,) = [check for check in world.json("doctor")["checks"] if check["name"] == "Tray"]
    assert "Allow in the Menu Bar" in tray["remedy"]


def test_automatic_homes_are_seen_in_private_areas_where_sessions_start(world, monkeypatch):
    monkeypatch.setattr("tray_sentry.system.current", lambda: SYSTEM)
    world.automatic()
    known = world.repository(world.user / "Documents/GitHub/app")
    new = world.repository(world.user / "Desktop/new")
    untouched = world.folder("user/Downloads/x")
    world.session(known)
    with Catalog() as catalog:
        catalog.main.avoid_private_areas()
        presence = catalog.main.layout.disk.presence
        assert [presence(str(folder)) for folder in (known, new)] == ["present", "unknown"]
        world.launch(new)
        catalog.refresh()
        catalog.main.avoid_private_areas()
        assert [presence(str(folder)) for folder in (new, untouched)] == ["present", "unknown"]


def test_an_automatic_home_that_macos_denies_is_a_problem(world, monkeypatch):
    def scandir(path, real=os.scandir):
        if "Documents/" in str(path):
            raise PermissionError(path)
        return real(path)

    monkeypatch.setattr("tray_sentry.system.current", lambda: SYSTEM)
    world.automatic()
    world.session(world.folder("user/Documents/app"))
    monkeypatch.setattr(os, "scandir", scandir)
    assert "may not read ~/Documents/app" in world.json("status")["problems"][0]

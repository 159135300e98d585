"""The icon, the menu and the notifications on a real panel and notification daemon."""

import json
import os

import pytest

from tests.daemon import test_stalls
from tests.support.desktop import ICON
from tests.support.needs import program
from tests.support.world import COMMAND, until
from tray_sentry.state import heartbeat


@pytest.fixture
def tray(world, desktop):
    process = world.spawn([*COMMAND, "run", "--login"])
    until(lambda: desktop.icon_colours() == {"green"})
    return process


def test_each_state_has_its_icon_and_its_words(world, desktop, tray):
    assert desktop.tooltip() == "Guarding proj"
    world.session(world.elsewhere)
    world.session(world.elsewhere)
    until(lambda: "red" in desktop.icon_colours() and desktop.tooltip() == "2 new sessions in the wrong folder")
    assert any("2 sessions, just now" in label for label in desktop.menu())
    desktop.choose("For an hour")
    until(lambda: desktop.icon_colours() == {"blue"})
    desktop.choose("Dismiss all")
    desktop.choose("Stop snoozing")
    until(lambda: desktop.icon_colours() == {"green"})
    world.write(world.config, "{\n,")
    until(lambda: desktop.icon_colours() == {"orange"})
    assert "line 2" in desktop.tooltip()
    until(lambda: any("last working version" in notice["body"] for notice in desktop.notices()))
    world.config.unlink()
    until(lambda: desktop.icon_colours() == {"grey"})
    summary, problem = desktop.tooltip().splitlines()
    assert summary == "Not guarding: no home is chosen yet"
    assert summary in desktop.menu()
    assert "no longer gives this machine a home" in problem
    until(lambda: any(problem in notice["body"] for notice in desktop.notices()))
    desktop.choose("Quit")
    assert tray.wait() == 0


def test_names_stay_text_and_make_it_a_home_takes_the_exact_one(world, desktop, tray):
    folder = world.folder("user/<b>&a_b\n\u202e$(x)")
    world.session(folder)
    assert "~/&lt;b&gt;&amp;a_b\\n\\u202e$(x)" in until(desktop.notices)[0]["body"]
    until(lambda: any("~/<b>&a__b\\n\\u202e$(x)" in label for label in desktop.menu()))
    desktop.choose("This is a project")
    until(lambda: world.json("home", "list") == [str(world.home), str(folder)])
    until(lambda: "Open Claude Code in" in desktop.menu())


def test_a_burst_is_one_notification_and_a_click_on_it_opens_the_window(world, desktop, tray):
    for _ in range(25):
        world.session(world.elsewhere)
    until(lambda: any(notice["title"].startswith("25 sessions") for notice in desktop.notices()))
    assert desktop.displayed() == 1
    assert len(desktop.notices()) <= 2
    desktop.click(1100, 90)
    until(lambda: desktop.windows("tray-sentry"))


def test_bring_home_and_undo_from_the_menu(world, desktop, tray):
    session = world.session(world.elsewhere)
    for label, title, is_moved in (
        ("Move to proj…", "^Move to a project$", True),
        ("Undo the last move…", "^Undo$", False),
    ):
        desktop.choose(label)
        (dialog,) = until(lambda title=title: desktop.windows(title))
        width, height = desktop.screenshot(window=dialog).size
        press = ["xdotool", "mousemove", "--window", dialog, width - 45, height - 32, "click", 1, "sleep", 1]
        until(lambda press=press, is_moved=is_moved: desktop.output(*press) or session.exists() != is_moved)
        until(lambda is_moved=is_moved: ("red" in desktop.icon_colours()) != is_moved)
        desktop.keys("Escape")


def test_the_panel_and_the_notification_service_may_start_late_and_restart(world, desktop):
    desktop.stop("xfwm4")  # On a busy machine it takes the tray away from a panel that starts after it.
    for name in ("xfce4-panel", "dunst"):
        desktop.stop(name)
    world.spawn([*COMMAND, "run"])
    until(lambda: (beat := heartbeat.read()) and "AppIndicator" in "".join(map(str, beat.problems)))
    for _ in range(2):
        world.session(world.elsewhere)
        until(lambda: "No notification service" in "".join(map(str, heartbeat.read().problems)))
        desktop.start_panel()
        desktop.start_notifications()
        until(lambda: "red" in desktop.icon_colours() and desktop.displayed() == 1 and not heartbeat.read().problems)
        for name in ("xfce4-panel", "dunst"):
            desktop.stop(name)


def test_the_bus_may_go_away_and_come_back(world, desktop, tray):
    for name in ("xfwm4", "xfce4-panel", "dunst", "dbus-daemon"):
        desktop.stop(name)
    until(lambda: "bus cannot be reached" in "".join(map(str, heartbeat.read().problems)))
    world.session(world.elsewhere)
    desktop.start_bus()
    desktop.start_notifications()
    desktop.start_panel()
    until(lambda: "red" in desktop.icon_colours() and desktop.displayed())
    assert tray.poll() is None


@pytest.mark.parametrize("terminal", ["xterm", "xfce4-terminal"])
def test_a_click_in_the_menu_opens_a_real_terminal_at_home(world, desktop, terminal):
    world.configure(home := world.folder('w/it\'s $(a) "b" & é'))
    record = world.root / "started"
    world.write(world.user / ".local/bin/claude", f'#!/bin/sh\npwd > "{record}"; read answer\n').chmod(0o755)
    bare = world.folder("bin")
    for name in (terminal, "env"):
        (bare / name).symlink_to(program(name))
    world.spawn([*COMMAND, "run"], {"PATH": str(bare)})
    until(lambda: desktop.icon_colours() == {"green"})
    desktop.click(*ICON)
    until(desktop.popups)
    desktop.keys("Down", "Return")
    until(lambda: record.exists() and record.read_text() == f"{home}\n")


def test_the_login_entry_starts_it_from_an_empty_environment(world, desktop, monkeypatch):
    profile = world.folder('my "odd" $profile 100%')
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(profile))
    world.cli("autostart", "on")
    entry = world.user / ".config/autostart/tray-sentry.desktop"
    for path in (entry, world.user / ".local/share/applications/tray-sentry.desktop"):
        assert world.spawn([program("desktop-file-validate"), path]).wait() == 0
    given = [f"{name}={world.env[name]}" for name in ("HOME", "COMPUTERNAME", "DISPLAY", "DBUS_SESSION_BUS_ADDRESS")]
    assert world.spawn([program("env"), "-i", *given, program("gio"), "launch", entry]).wait() == 0
    until(lambda: desktop.icon_colours() == {"green"})
    world.session(world.elsewhere, profile / "projects" / world.bucket(world.elsewhere).name)
    until(desktop.displayed)


def test_the_doctor_passes_a_whole_installation_and_sends_a_test(world, desktop):
    world.run("setup", "--yes")
    done = world.run("doctor", "--json", "--notify")
    assert done.returncode == 0, done.stdout
    assert {"Hook", "Daemon", "Tray", "Notifications", "Window", "Start at login"} <= {
        check["name"] for check in json.loads(done.stdout)["checks"] if check["status"] == "ok"
    }
    until(desktop.displayed)
    desktop.stop("dunst")
    assert "dunst or mako" in world.cli("doctor", code=1).stdout
    world.cli("uninstall", "--yes")
    until(lambda: not desktop.icon_colours())
    assert os.listdir(world.user / ".config/autostart") == []


def test_the_tray_takes_over_from_a_service_that_started_without_a_desktop(world, desktop):
    service = world.spawn([*COMMAND, "run", "--login"], {"DISPLAY": ""})
    until(lambda: (beat := heartbeat.read()) and beat.pid)
    world.spawn([*COMMAND, "run", "--login"])
    until(desktop.icon_colours)
    assert service.wait(30) == 0


def test_the_icon_says_when_the_watch_is_stuck_and_comes_back(world, desktop):
    world.spawn(test_stalls.command(world, "run", "--login"))
    until(lambda: desktop.icon_colours() == {"green"} and not heartbeat.read().is_reviewing)
    down = world.write(world.root / "down")
    world.session(world.home)
    until(lambda: desktop.icon_colours() == {"grey"} and desktop.displayed())
    assert desktop.tooltip() == "Not guarding: the watch is stuck"
    down.unlink()
    until(lambda: desktop.icon_colours() == {"green"} and not desktop.displayed())


def test_the_button_keeps_the_conversations_that_a_project_would_delete(world, desktop, tray):
    world.write(world.home / ".claude/settings.json", '{"cleanupPeriodDays": 7}')
    world.launch(world.home)
    until(lambda: any("shortens all history" in notice["title"] for notice in desktop.notices()))
    until(lambda: desktop.icon_colours() != {"green"})
    desktop.press("Keep conversations")
    until(lambda: any("now overrides" in notice["body"] for notice in desktop.notices()))
    assert json.loads(world.settings.read_text()) == {"cleanupPeriodDays": 3650}
    until(lambda: desktop.icon_colours() == {"green"}, 10)


def test_the_icon_is_green_again_once_the_hook_has_overridden_a_project(world, desktop, tray):
    world.cli("prefs", "keep_history", "on")
    world.write(world.home / ".claude/settings.json", '{"cleanupPeriodDays": 7}')
    world.launch(world.home)
    until(lambda: desktop.icon_colours() != {"green"})
    world.hook(world.home)
    until(lambda: desktop.icon_colours() == {"green"}, 10)

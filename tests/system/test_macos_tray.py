"""The menu bar's icon and alert, over pystray's real backend and a stand-in for AppKit."""

import importlib
import signal
import sys
import threading
from unittest import mock

import pytest

from tests.support import appkit
from tests.support.needs import linux_only
from tray_sentry.system.tray import Entry, Notice, TrayState

pytestmark = linux_only
SHOWN = appkit.NSPanel.ON_SCREEN


@pytest.fixture
def icon(monkeypatch):
    monkeypatch.setenv("PYSTRAY_BACKEND", "dummy")
    importlib.import_module("PIL.PngImagePlugin")
    loop = appkit.Loop()
    with mock.patch.dict(sys.modules, loop.modules()):
        for name in [name for name in sys.modules if name.startswith("pystray")]:
            del sys.modules[name]
        plain = []
        made = importlib.import_module("tray_sentry.system.macos.tray").MenuBarIcon(lambda *texts: plain.append(texts))
        made.loop, made.plain = loop, plain
        yield made


def present(icon, *entries, state="guarding", count=0):
    thread = threading.Thread(target=icon.present, args=[TrayState(state, count, "tip", entries)])
    thread.start()
    thread.join()
    icon.loop.spin()
    return icon._status_item.values["Menu"]


def announce(icon, *facts, **more):
    icon.announce(Notice(*facts, **more))
    icon.loop.spin()
    return SHOWN and SHOWN[-1].values["ContentView"].values["subviews"]


def test_the_stand_in_has_only_what_the_real_library_has():
    assert appkit.unknown_selectors() == set()
    with pytest.raises(AttributeError):
        appkit.constant("NSWindowStyleMaskNonActivatingPanel")


def test_the_icon_is_a_template_with_a_count_and_has_no_place_in_the_dock(icon):
    policy = appkit.NSApplication.sharedApplication().values["ActivationPolicy"]
    assert policy == appkit.constant("NSApplicationActivationPolicyAccessory")
    for state, count, title in (("badge-10", 12, "12"), ("guarding", 0, "")):
        present(icon, Entry("Quit", print), state=state, count=count)
        assert icon._status_item.button().values["Title"] == title
        assert icon._status_item.button().values["Image"].values["Template"]


def test_an_open_menu_stays_as_it_is_and_a_click_runs_its_own_line(icon):
    done = []
    menu = present(icon, Entry("Open", lambda: done.append("open")))
    menu.values["Delegate"].menuWillOpen_(menu)
    assert present(icon, Entry("Allow", lambda: done.append("allow"))) is menu
    menu.values["Delegate"].menuDidClose_(menu)
    icon.loop.spin()
    for shown in (menu, icon._status_item.values["Menu"]):
        (item,) = shown.values["items"]
        item.values["Target"].activate_menu_item(item)
    assert done == ["open", "allow"]


def test_an_alert_has_its_buttons_takes_no_focus_and_fits(icon):
    done = []
    labels = ["Move it now", "Open Claude Code in a-long-project-name", "Allow this folder", "Dismiss"]
    buttons = [(label, lambda label=label: done.append(label)) for label in labels]
    views = announce(icon, "Title", "A long body. " * 20, print, buttons)
    assert [view.values["Title"] for view in views[2:]] == [*labels, "Show", "Close"]
    (panel,) = SHOWN
    assert panel.values["style"] & appkit.constant("NSWindowStyleMaskNonactivatingPanel")
    assert not panel.values["HidesOnDeactivate"]
    width, height = panel.values["frame"][1]
    assert panel.values["FrameTopLeftPoint"][0] + width <= 1440
    boxes = [(x, y, x + w, y + h) for (x, y), (w, h) in (view.values["Frame"] for view in views)]
    assert all(left > 0 and bottom > 0 and right < width and top < height for left, bottom, right, top in boxes)
    for one in boxes:
        assert [o for o in boxes if o[0] < one[2] and one[0] < o[2] and o[1] < one[3] and one[1] < o[3]] == [one]
    getattr(views[4].values["Target"], views[4].values["Action"].replace(":", "_"))(views[4])
    icon.loop.spin()
    assert done == ["Allow this folder"]
    assert SHOWN == []


def test_alerts_replace_their_like_are_few_and_go_by_themselves_or_with_a_snooze(icon):
    present(icon, Entry("Quit", print))
    for tags, count in (("aa", 1), ("bcde", 3)):
        for tag in tags:
            announce(icon, "Title", "Body", tag=tag)
        assert len({panel.values["FrameTopLeftPoint"] for panel in SHOWN}) == len(SHOWN) == count
    icon.loop.wait()
    assert SHOWN == []
    announce(icon, "Title", "Body")
    present(icon, Entry("Quit", print), state="snoozed")
    assert SHOWN == []


def test_if_the_panel_fails_osascript_stands_in_and_that_is_a_problem(icon, monkeypatch):
    problems = []
    icon.on_problem = problems.append
    monkeypatch.delattr(appkit.NSTextField, "fittingSize")
    announce(icon, "Title", "Body")
    assert icon.plain == [("Title", "Body")]
    assert "Script Editor" in problems[0][0].remedy


@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM", "SIGINT"])
def test_a_signal_stops_the_worker_while_appkit_waits(icon, monkeypatch, name):
    monkeypatch.setattr(signal, "getsignal", lambda number: signal.SIG_DFL)
    stopped = []
    icon.on_quit = lambda: stopped.append(True)
    icon._run()
    monkeypatch.setattr(icon, "stop", list)
    icon.loop.signals[number := getattr(signal, name)](number)
    icon.loop.spin()
    assert stopped


def test_an_alert_is_withdrawn_by_its_tag(icon):
    announce(icon, "Untagged", "Body")
    announce(icon, "Tagged", "Body", tag="a")
    for tag in ("", "unknown", "a"):
        icon.withdraw(tag)
    icon.loop.spin()
    (panel,) = SHOWN
    assert panel.values["ContentView"].values["subviews"][0].values["text"] == "Untagged"

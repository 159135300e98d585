"""The Linux icon by itself, on a real panel and notification service."""

import threading

import pytest

from tests.support.desktop import WATCHER
from tests.support.needs import linux_only
from tests.support.world import COMMAND, until
from tray_sentry import system
from tray_sentry.system.tray import Entry, Notice, Tone, TrayState

pytestmark = linux_only


@pytest.fixture
def icon(desktop):
    made = system.current().tray()
    made.problems = []
    made.on_problem = lambda problems: setattr(made, "problems", problems)
    state = TrayState("guarding", 0, "tip", [Entry("Quit", print)])
    loop = threading.Thread(target=made.run, args=[lambda icon: icon.present(state)], daemon=True)
    loop.start()
    until(desktop.item)
    yield made
    made.close()
    loop.join(20)


def test_a_notice_is_replaced_or_withdrawn_by_its_tag_at_any_stage(desktop, icon):
    icon.announce(Notice("Stays", "Body"))
    icon.announce(Notice("Bad", "Body", tag="a"))
    until(lambda: desktop.displayed() == 2)
    icon.announce(Notice("Good", "Body", tag="a", tone=Tone.GOOD))
    until(lambda: len(desktop.notices()) == 3)
    assert [notice["icon"] for notice in desktop.notices()] == ["notice.png", "notice.png", "guarding.png"]
    assert desktop.displayed() == 2
    icon.withdraw("")
    icon.withdraw("a")
    until(lambda: desktop.displayed() == 1)

    def withdraw_before_the_service_answers():
        icon.show_notice(Notice("Being sent", "Body", tag="b"))
        icon.show_notice(Notice("Waiting", "Body", tag="c"))
        icon.remove_notice("b")
        icon.remove_notice("c")
        icon.show_notice(Notice("Last", "Body"))

    icon.call_in_loop(withdraw_before_the_service_answers)
    until(lambda: desktop.notices()[-1]["title"] == "Last")
    assert "Waiting" not in [notice["title"] for notice in desktop.notices()]
    assert desktop.displayed() == 2


def test_the_loss_of_a_panel_that_was_seen_is_no_problem(desktop, icon):
    told = []
    icon.on_problem = told.extend
    desktop.stop("xfce4-panel")
    until(lambda: not desktop.has(WATCHER))
    icon.announce(Notice("After it", "Body"))
    until(desktop.displayed)
    assert told == []


def test_a_notification_whose_sender_leaves_names_no_application(desktop):
    assert system.current().notify("Title", "Body")
    assert until(desktop.notices)[0]["hints"] == {}


def test_an_xembed_tray_shows_around_the_icon(world, desktop):
    desktop.start_i3(background="#d92d2d")
    world.spawn([*COMMAND, "run"])
    until(lambda: "green" in desktop.icon_colours("60x24+1220+2"))
    assert (0, 0, 0) not in {colour for _, colour in desktop.screenshot(crop="60x24+1220+2").getcolors(9999)}

"""Nothing is cut off at the right in the smallest window."""

import pytest


def shrink(ui):
    width, height = ui.app.minsize()
    ui.app.geometry(f"{width}x{height}")
    ui.until(lambda: ui.app.winfo_width() == width)
    ui.settle()
    for _ in range(5):  # Each level of frames is laid out in a turn of its own.
        ui.app.update()


def test_the_switches_ask_for_no_more_room_than_there_is(world, window):
    ui = window("settings")
    shrink(ui)
    assert ui.page.switches.winfo_reqwidth() <= ui.app.winfo_width()


@pytest.mark.parametrize("page", ["projects", "audit"])
def test_a_long_name_is_shortened_in_the_middle(world, window, page):
    world.automatic()
    world.project("WWW-new-and-rather-long-name-of-a-WWW-api")
    ui = window(page)
    shrink(ui)
    table = ui.page.table
    name = table.item(ui.until(table.get_children)[0], "text")
    assert "…" in name and name.endswith("api")
    assert table._font.measure(name) < table.column("#0", "width")


def test_every_button_of_the_sessions_page_has_room_for_its_text(world, window):
    ui = window("sessions")
    shrink(ui)
    for button in (ui.page.move, *ui.page.buttons.values()):
        assert button.winfo_width() >= button.winfo_reqwidth(), button["text"]

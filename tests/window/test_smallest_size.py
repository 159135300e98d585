"""Nothing is cut off at the right in the smallest window."""

import json
import time
from datetime import datetime

import pytest


def shrink(ui):
    width, height = ui.app.minsize()
    ui.app.geometry(f"{width}x{height}")
    ui.until(lambda: ui.app.winfo_width() == width)
    lay_out(ui)


def lay_out(ui):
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


def test_a_long_name_on_the_main_button_pushes_no_other_out(world, window):
    world.automatic()
    project = world.project("WWW-" * 14 + "api")
    world.did(world.session(world.user), "Edit", project / "a.py")
    ui = window("sessions")
    ui.until(lambda: "WWW" in ui.page.move["text"])
    lay_out(ui)
    resume = ui.page.resume
    assert resume.winfo_ismapped() and resume.winfo_width() >= resume.winfo_reqwidth()
    assert ui.page._open["text"].endswith("api")


def test_this_machine_is_marked_however_long_its_name(world, window, monkeypatch):
    name = "WORKSTATION-OF-THE-BUILD-FARM-0042"
    monkeypatch.setenv("COMPUTERNAME", name)
    world.write(world.config, json.dumps({"nodes": {name: str(world.home)}}))
    machines = window("settings").page.machines.list
    label = machines.item(machines.get_children()[0], "text")
    assert label.endswith("42  (this machine)")
    assert machines._font.measure(label) < machines.column("#0", "width")


def test_the_last_use_of_a_project_fits_its_column(world, window):
    world.automatic()
    world.project("shop", age=time.time() - datetime(2024, 9, 28, 12).timestamp())
    table = (ui := window("projects")).page.table
    cell = table.set(ui.until(table.get_children)[-1], "Last used")
    assert "2024" in cell and table._font.measure(cell) < table.column("Last used", "width")

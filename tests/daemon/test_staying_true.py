"""Notifications and the icon follow what they told of, on a real panel and notification daemon."""

from datetime import UTC, datetime

import pytest

from tests.support.world import COMMAND, line, until
from tray_sentry.state import prefs


@pytest.fixture
def shop(world, desktop):
    world.automatic()
    world.project("blog", POST="")
    return world.project("shop", CART="")


def start_the_tray(world, desktop, colour="green"):
    process = world.spawn([*COMMAND, "run", "--login"])
    until(lambda: desktop.icon_colours() == {colour})
    return process


def test_an_alert_shrinks_and_goes_as_its_sessions_are_moved_or_dismissed(world, desktop, shop):
    start_the_tray(world, desktop)
    first, second, third = (world.session(shop.parent) for _ in range(3))
    until(lambda: desktop.notices() and desktop.notices()[-1]["title"].startswith("3 sessions"))
    world.cli("rescue", first.stem, "--to", shop, "--yes")
    until(lambda: desktop.notices()[-1]["title"].startswith("2 sessions"))
    assert desktop.displayed() == 1
    world.cli("dismiss", second.stem, third.stem)
    until(lambda: desktop.displayed() == 0)


def test_an_alert_that_was_closed_does_not_come_back(world, desktop, shop):
    start_the_tray(world, desktop)
    first, _ = (world.session(shop.parent) for _ in range(2))
    until(lambda: desktop.notices() and desktop.notices()[-1]["title"].startswith("2 sessions"))
    desktop.output("dunstctl", "close-all")
    until(lambda: desktop.displayed() == 0)
    sent = len(desktop.notices())
    world.cli("dismiss", first.stem)
    until(lambda: desktop.tooltip() == "1 new session in the wrong folder")
    assert len(desktop.notices()) == sent


def test_a_start_above_the_projects_is_withdrawn_once_it_works_across_them(world, desktop, shop):
    start_the_tray(world, desktop)
    session = world.session(shop.parent)
    world.launch(shop.parent, session.stem)
    until(lambda: desktop.displayed() and "red" in desktop.icon_colours())
    world.did(session, "Edit", shop / "a.py")
    world.did(session, "Edit", shop.with_name("blog") / "a.py")
    until(lambda: desktop.displayed() == 0 and desktop.icon_colours() == {"green"})


def test_a_move_at_exit_is_good_news_and_offers_to_resume(world, desktop, shop):
    record = world.root / "started"
    world.write(world.user / ".local/bin/claude", f'#!/bin/sh\necho "$PWD $*" > "{record}"; read answer\n').chmod(0o755)
    prefs.update(terminal="xterm")
    start_the_tray(world, desktop)
    session = world.session(shop.parent)
    process = world.launch(shop.parent, session.stem)
    until(desktop.displayed)
    world.cli("rescue", session.stem, "--to", shop, "--live")
    process.kill()
    process.wait()
    until(lambda: "was moved to" in desktop.notices()[-1]["title"] and desktop.displayed() == 1)
    assert [notice["icon"] for notice in desktop.notices()] == ["notice.png", "guarding.png"]
    desktop.press("Resume")
    until(lambda: record.exists() and record.read_text() == f"{shop} --resume {session.stem}\n")


def test_a_finding_holds_the_trays_attention_until_the_fix_in_its_menu_is_taken(world, desktop, shop):
    world.cli("audit")
    moved = shop.rename(shop.with_name("store"))
    world.session(moved, age=60)
    start_the_tray(world, desktop, "orange")
    assert "A project moved without its memory: store" in desktop.tooltip()
    until(lambda: "~/code/store" in "".join(world.json("status")["problems"]))
    desktop.choose("Relink")
    until(lambda: desktop.icon_colours() == {"green"})
    assert (world.bucket(moved) / "memory/CART.md").exists()
    assert world.json("status")["problems"] == []
    until(lambda: desktop.displayed() == 1 and desktop.notices()[-1]["icon"] == "guarding.png")


def test_a_file_that_was_not_loaded_holds_it_through_a_restart_and_until_it_is_corrected(world, desktop, shop):
    instructions = (shop / "CLAUDE.md").rename(shop / "CLAUDE.md.txt")
    index = world.bucket(shop) / "memory/MEMORY.md"
    tray = start_the_tray(world, desktop)
    files = [{"path": str(index), "type": "AutoMem", "content": index.read_text()}]
    record = {"attachment": {"type": "instructions", "files": files}, "type": "attachment", "cwd": str(shop)}
    with world.session(shop).open("a") as file:
        file.write(line(**record, timestamp=datetime.now(UTC).isoformat()))
    until(lambda: desktop.displayed() and desktop.icon_colours() == {"orange"})
    world.cli("quit")
    tray.wait(30)
    until(lambda: not desktop.icon_colours())
    start_the_tray(world, desktop, "orange")
    instructions.rename(shop / "CLAUDE.md")
    world.cli("snooze", "off")  # Any command brings the next look forward.
    until(lambda: desktop.icon_colours() == {"green"})

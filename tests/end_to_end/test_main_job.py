"""A wrong start with the real Claude Code, on a real panel."""

from tests.support.desktop import ICON
from tests.support.world import until


def test_a_wrong_start_is_told_three_ways_before_the_first_prompt_and_allow_clears_it(world, desktop, claude):
    world.config.unlink()
    world.notes(world.home, **{f"note{number}": "text" for number in range(44)})
    assert "The tray is running" in world.run("setup", "--home", world.home, "--yes").stdout
    until(lambda: desktop.icon_colours() == {"green"})

    at_home = claude.interactive(world.home)
    assert "workdir-sentry" not in at_home.expect("❯")
    assert [session["status"] for session in world.json("sessions", "--all")] == ["home"]

    astray = claude.interactive(world.elsewhere)
    astray.expect("[workdir-sentry] WARNING")
    until(desktop.displayed)
    (notice,) = desktop.notices()
    assert "other" in notice["body"]
    assert "proj's memory (44 notes)" in notice["body"]
    assert notice["buttons"] == ["Show", "Move it now", "Open Claude Code in proj", "Don't warn here"]
    until(lambda: "red" in desktop.icon_colours())
    assert not list(world.projects.glob("*/*.jsonl"))

    astray.enter("hello")
    astray.expect("Understood.")
    assert "[workdir-sentry] WARNING" in claude.sent()
    assert world.json("status")["unseen"] == 1

    desktop.click(*ICON)
    until(desktop.popups)
    desktop.keys("Down", "Right")
    left, top, _, _ = until(lambda: desktop.popups()[1:])[0]
    desktop.click(left + 60, top + 97)
    until(lambda: desktop.icon_colours() == {"green"})
    assert world.json("allow", "list") == {"dirs": [str(world.elsewhere)], "prefixes": []}
    assert len(desktop.notices()) == 1

"""The window as its own process, driven from the keyboard."""

import subprocess

from tests.support.needs import program
from tests.support.world import COMMAND, snapshot, until


def test_changing_the_canonical_folder_changes_the_running_daemons_verdict(world, desktop):
    world.spawn([*COMMAND, "run"])
    until(lambda: desktop.icon_colours() == {"green"})
    world.session(world.elsewhere)
    until(lambda: "red" in desktop.icon_colours())
    process = world.spawn([*COMMAND, "settings"])
    (window,) = until(lambda: desktop.windows("tray-sentry"))
    assert world.run("settings", "--page", "settings").returncode == 0
    assert desktop.windows("tray-sentry") == [window]
    desktop.output("xdotool", "windowactivate", "--sync", window, "sleep", 1)
    desktop.keys("ctrl+slash")
    desktop.type(str(world.elsewhere))
    desktop.keys("ctrl+s")
    until(lambda: desktop.icon_colours() == {"green"} and desktop.tooltip() == "Guarding other")
    desktop.keys("ctrl+w")
    assert process.wait(30) == 0


def test_it_follows_the_desktops_dark_mode(world, desktop):
    world.env["GSETTINGS_BACKEND"] = "keyfile"
    world.spawn([*COMMAND, "settings"])
    (window,) = until(lambda: desktop.windows("tray-sentry"))
    for scheme, page in (("prefer-dark", 0x1C), ("default", 0xFA)):
        subprocess.run(
            [program("gsettings"), "set", "org.gnome.desktop.interface", "color-scheme", scheme],
            env=world.env,
            check=True,
        )
        until(lambda page=page: desktop.screenshot(window=window).getpixel((10, 300)) == (page,) * 3)


def test_the_first_run_opens_the_welcome(world, desktop):
    world.config.unlink()
    world.write(world.home / "CLAUDE.md")
    world.session(world.home, age=60)
    world.spawn(COMMAND)
    until(lambda: desktop.windows("tray-sentry"))
    until(lambda: desktop.icon_colours() == {"grey"})
    until(lambda: desktop.keys("Return") or world.config.exists())
    until(lambda: desktop.icon_colours() == {"green"})


def test_the_demo_touches_nothing_of_the_users(world, desktop):
    before = snapshot(world.user)
    demo = world.spawn([*COMMAND, "demo"])
    until(lambda: desktop.windows("tray-sentry") and desktop.displayed())
    assert "44 notes" in desktop.notices()[0]["body"]
    desktop.choose("Quit")
    assert demo.wait(30) == 0
    assert snapshot(world.user) == before
    assert list((world.root / "t").glob("demo*")) == []


def test_the_demo_works_without_a_desktop(world):
    demo = world.spawn([*COMMAND, "demo"], {"SSH_CONNECTION": "1"}, stdout=subprocess.PIPE, text=True)
    with demo.stdout as output:
        assert any("memory (44 notes)" in text for text in output)
        demo.terminate()
        demo.wait()

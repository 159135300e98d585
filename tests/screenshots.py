"""Takes the manual's screenshots from `tray-sentry demo`, and every page in both themes and densities to look over.

python -m tests.screenshots FOLDER [light|dark] [DPI]
"""

import sys
import tempfile
import time
from pathlib import Path

from tests.support.desktop import ICON, Desktop
from tests.support.world import COMMAND, World, until


def capture(folder, theme="light", dpi="96"):
    scale = int(dpi) // 96
    with World.apart() as world, Desktop(world, (1280 * scale, 800 * scale), dpi) as desktop:
        desktop.output("xsetroot", "-solid", "#44546a")
        demo = world.spawn([*COMMAND, "demo"], {"TRAY_SENTRY_THEME": theme, "TMPDIR": tempfile.gettempdir()})
        (window,) = until(lambda: desktop.windows("^tray-sentry$"))
        until(lambda: desktop.displayed() and "red" in desktop.icon_colours())

        def shoot(name, **options):
            time.sleep(2)
            desktop.screenshot(Path(folder, f"{name}.png"), **options)

        desktop.output("xdotool", "windowmove", window, 280, 370)
        desktop.click(*ICON)
        until(desktop.popups)
        desktop.keys("Down", "Right")
        shoot("tray", crop="1280x640+0+0")
        desktop.keys("Escape", "Escape")
        desktop.output("dunstctl", "close-all")
        desktop.output("xdotool", "mousemove", 1270 * scale, 790 * scale)
        desktop.output("xdotool", "windowmove", window, 40, 60, "windowactivate", "--sync", window)
        for number, page in enumerate(("sessions", "projects", "audit", "settings", "health"), 1):
            desktop.keys(f"ctrl+{number}")
            shoot(page, window=window)
        desktop.keys("ctrl+1", "Tab", "Return")
        shoot("rescue", window=until(lambda: desktop.windows("^Move to a project$"))[0])
        demo.terminate()
        demo.wait()


if __name__ == "__main__":
    capture(*sys.argv[1:])

"""Other desktops than Xfce, the real terminals, and the self-test."""

import json
import os
import pwd
import subprocess
import tempfile

import pytest
from PIL import Image

from tests.support.desktop import NOTIFICATIONS, WATCHER, colours_in
from tests.support.needs import linux_only, program
from tests.support.world import COMMAND, World, until
from tray_sentry.state import heartbeat
from tray_sentry.system.linux import terminals

pytestmark = linux_only
I3_TRAY = "60x36+1220+0"


def test_on_i3_the_icon_docks_follows_a_restart_and_opens_the_window(world, desktop):
    desktop.start_i3()
    world.spawn([*COMMAND, "run"])
    until(lambda: "green" in desktop.icon_colours(I3_TRAY))
    until(lambda: not heartbeat.read().problems)
    assert {check["name"]: check["status"] for check in world.json("doctor")["checks"]}["Tray"] == "ok"
    desktop.stop("i3")
    until(lambda: "No panel" in "".join(map(str, heartbeat.read().problems)))
    desktop.start_i3()
    world.session(world.elsewhere)
    until(lambda: "red" in desktop.icon_colours(I3_TRAY) and desktop.displayed())
    desktop.click(1264, 16)
    until(lambda: desktop.windows("^tray-sentry$"))


def test_on_sway_with_waybar_and_mako(world, desktop):
    """It uses the desktop's bus, but not its X server."""
    for name in ("xfce4-panel", "dunst"):
        desktop.stop(name)
    with tempfile.TemporaryDirectory(dir="/tmp") as runtime:
        user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())  # sway refuses root.
        os.chown(runtime, user.pw_uid, user.pw_gid)
        env = {"XDG_RUNTIME_DIR": runtime, "WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "DISPLAY": ""}
        identity = {"user": user.pw_uid, "group": user.pw_gid} if os.geteuid() == 0 else {}
        world.spawn([program("sway"), "-c", "/dev/null"], env | {"HOME": runtime}, cwd="/", **identity)
        sockets = until(lambda: [name for name in os.listdir(runtime) if name[:8] == "wayland-" and "." not in name])
        env |= {"WAYLAND_DISPLAY": sockets[0]}
        bar = world.write(world.root / "bar", json.dumps({"modules-left": ["tray"], "tray": {"icon-size": 28}}))
        world.spawn([program("waybar"), "-c", bar, "-s", "/dev/null"], env)
        world.spawn([program("mako")], env)
        until(lambda: desktop.has(WATCHER) and desktop.has(NOTIFICATIONS))

        def run(*command):
            return subprocess.run(command, env=world.env | env, capture_output=True, text=True).stdout

        def colours():
            run(program("grim"), "-g", "0,0 60x40", world.root / "screen.png")
            with Image.open(world.root / "screen.png") as image:
                return colours_in(image.convert("RGB"))

        world.spawn([*COMMAND, "run"], env)
        until(lambda: "green" in colours())
        world.session(world.elsewhere)
        until(lambda: "red" in colours())
        checks = {check["name"]: check["status"] for check in json.loads(run(*COMMAND, "doctor", "--json"))["checks"]}
        assert [checks[name] for name in ("Tray", "Notifications", "Window")] == ["ok", "ok", "failed"]
        run("makoctl", "invoke", str(desktop.notices()[0]["buttons"].index("Don't warn here") - 1))
        until(lambda: world.json("allow", "list")["dirs"])
        assert_opens(world, "foot", env)


def assert_opens(world, name, env):
    folder, record = world.folder('w/it\'s $(a) "b" & é'), world.root / "started"
    os.environ["TERMINAL"] = program(name)
    line = next(terminals.command_lines(str(folder), ["/bin/sh", "-c", 'echo "$PWD $1" > "$0"', str(record), "a b"]))
    world.spawn(line, env)
    until(lambda: record.exists() and record.read_text() == f"{folder} a b\n")


@pytest.mark.parametrize(
    "name", ["alacritty", "gnome-terminal", "kgx", "kitty", "konsole", "mate-terminal", "terminator"]
)
def test_each_terminal_takes_its_options(world, desktop, name):
    if name == "gnome-terminal":  # The desktop's bus starts nothing by itself.
        world.spawn(["/usr/libexec/gnome-terminal-server"])
        until(lambda: desktop.has("org.gnome.Terminal"))
    assert_opens(world, name, {"LIBGL_ALWAYS_SOFTWARE": "1"})


def test_a_notification_service_that_dies_as_it_starts_fails_the_doctor(world, desktop):
    desktop.stop("dunst")
    world.write(
        world.root / f"run/services/{NOTIFICATIONS}.service",
        f"[D-BUS Service]\nName={NOTIFICATIONS}\nExec=/bin/false\n",
    )
    assert {check["name"]: check["status"] for check in world.json("doctor")["checks"]}["Notifications"] == "failed"


def test_the_self_test_goes_through_every_part_and_touches_and_names_nothing_of_the_users(world, desktop):
    before = sorted(world.user.rglob("*"))
    process = world.spawn([*COMMAND, "doctor", "--self-test"], stdout=subprocess.PIPE, text=True)
    until(desktop.notices, 90)
    desktop.press("Don't warn here")
    report = process.communicate()[0]
    assert [line.split()[0] for line in report.splitlines()] == ["ok"] * 8, report
    assert "/" not in report
    assert [path for path in sorted(world.user.rglob("*")) if ".cache" not in path.parts] == before


def test_a_part_that_fails_is_reported_without_its_paths(world, monkeypatch):
    def fail(profile):
        raise OSError(2, "No such file", "/home/someone/my secret/file")

    monkeypatch.setattr("tray_sentry.integrations.trials.of_hook", fail)
    with World.apart() as other:
        report = other.cli("doctor", "--self-test", code=1).stdout
    assert "FAIL  Hook            FileNotFoundError: <path>: No such file" in report

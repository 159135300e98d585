"""A private desktop: Xvfb, a session bus, a window manager, Xfce's panel and dunst."""

import contextlib
import json
import os
import signal
import subprocess

import psutil
from jeepney import DBusAddress, MatchRule, Properties, message_bus, new_method_call
from jeepney.bus_messages import Monitoring
from jeepney.io.blocking import open_dbus_connection

from tests.support.needs import program
from tests.support.world import until

WATCHER, NOTIFICATIONS = "org.kde.StatusNotifierWatcher", "org.freedesktop.Notifications"
ICON = (18, 18)

_PANEL = """<channel name="xfce4-panel" version="1.0">
<property name="configver" type="int" value="2"/>
<property name="plugins" type="empty"><property name="plugin-1" type="string" value="systray">
  <property name="icon-size" type="int" value="28"/></property></property>
<property name="panels" type="array"><value type="int" value="1"/><property name="panel-1" type="empty">
  <property name="plugin-ids" type="array"><value type="int" value="1"/></property>
  <property name="position" type="string" value="p=6;x=0;y=0"/>
  <property name="position-locked" type="bool" value="true"/>
  <property name="size" type="uint" value="36"/><property name="length" type="uint" value="100"/>
</property></property></channel>"""
_DUNST = """[global]
markup = full
dmenu = MENU
origin = top-right
offset = 12x48
width = 400
font = DejaVu Sans 10
padding = 12
horizontal_padding = 12
corner_radius = 8
frame_width = 1
max_icon_size = 44
show_indicators = no
mouse_left_click = do_action,close_current
[urgency_normal]
background = "#2b2d31"
frame_color = "#55585e"
timeout = 0
"""
# Only xfconf may be started on demand, so that a service that a test stops stays away.
_BUS = """<busconfig><type>session</type><listen>unix:path={socket}</listen><servicedir>{services}</servicedir>
<policy context="default">
<allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy>
</busconfig>"""
_XFCONF = "/usr/share/dbus-1/services/org.xfce.Xfconf.service"


def colours_in(image):
    pixels = {colour for _, colour in image.getcolors(image.width * image.height)}
    known = {"green": (0x14, 0x96, 0x7F), "red": (0xD9, 0x2D, 0x2D), "blue": (0x6F, 0x7F, 0xD8)}
    known |= {"orange": (0xE5, 0x76, 0x1B), "grey": (0x87, 0x8C, 0x94)}
    near = lambda a, b: sum(abs(x - y) for x, y in zip(a, b, strict=True)) < 9  # noqa: E731
    return {name for name, colour in known.items() if any(near(colour, pixel) for pixel in pixels)}


class Desktop:
    def __init__(self, world, size=(1280, 800), dpi=96):
        self.world, self._size, self._dpi = world, size, dpi
        self._running = {}
        for name in ("Xvfb", "dbus-daemon", "xfwm4", "xfce4-panel", "dunst", "xdotool", "xwininfo", "import"):
            program(name)

    def __enter__(self):
        world, runtime = self.world, self.world.folder("run")
        runtime.chmod(0o700)
        screen = ["-screen", "0", "{}x{}x24".format(*self._size), "-dpi", self._dpi]
        server = self._start("Xvfb", "-displayfd", 1, "-nolisten", "tcp", "-noreset", *screen, stdout=subprocess.PIPE)
        with server.stdout as output:
            display = f":{int(output.readline())}"
        self.address = f"unix:path={runtime}/bus"
        variables = {"DISPLAY": display, "DBUS_SESSION_BUS_ADDRESS": self.address, "XDG_RUNTIME_DIR": str(runtime)}
        world.env |= variables | {"NO_AT_BRIDGE": "1", "GIO_USE_VFS": "local"}
        os.environ.update(variables)
        menu = world.write(world.root / "desktop/menu", f'#!/bin/sh\ngrep -F -m1 -f "{world.root}/desktop/label"\n')
        menu.chmod(0o755)
        self._own = {"HOME": str(world.folder("desktop"))}
        world.write(world.root / "desktop/.config/xfce4/xfconf/xfce-perchannel-xml/xfce4-panel.xml", _PANEL)
        world.write(world.root / "desktop/.config/dunst/dunstrc", _DUNST.replace("MENU", str(menu)))
        (world.folder("run/services") / os.path.basename(_XFCONF)).symlink_to(_XFCONF)
        world.write(runtime / "bus.conf", _BUS.format(socket=runtime / "bus", services=runtime / "services"))
        self._notices = []
        self.start_bus()
        self._start("xfwm4", "--sm-client-disable", "--compositor=off")
        self.start_notifications()
        self.start_panel()
        return self

    def __exit__(self, *error):
        from tray_sentry.actions.processes import stop_daemon

        stop_daemon()
        for process in psutil.process_iter(["cmdline", "cwd"]):  # One that a window has started may hold no lock yet.
            if process.info["cwd"] == str(self.world.user) and "--login" in (process.info["cmdline"] or ()):
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        for name in reversed(list(self._running)):
            self.stop(name)

    def _start(self, name, *arguments, stdout=subprocess.DEVNULL):
        env = getattr(self, "_own", {})
        self._running[name] = self.world.spawn([name, *arguments], env, stdout=stdout, stderr=subprocess.DEVNULL)
        return self._running[name]

    def stop(self, name):
        process = self._running.pop(name)
        process.send_signal(signal.SIGKILL if name == "xfwm4" else signal.SIGTERM)  # It can miss a TERM as it starts.
        process.wait()
        if name == "dbus-daemon":
            self.bus.close()
            self._monitor.close()

    def start_bus(self):
        config = f"--config-file={self.world.root}/run/bus.conf"
        with self._start("dbus-daemon", config, "--print-address", stdout=subprocess.PIPE).stdout as output:
            output.readline()
        self.bus, self._monitor = open_dbus_connection(self.address), open_dbus_connection(self.address)
        self._monitor.send_and_get_reply(Monitoring().BecomeMonitor([MatchRule(member="Notify").serialise()]))

    def has(self, service):
        return self.bus.send_and_get_reply(message_bus.NameHasOwner(service)).body[0]

    def start_panel(self):
        self._start("xfce4-panel", "--disable-wm-check", "--sm-client-disable")
        until(lambda: self.has(WATCHER))

    def start_i3(self, background="#000000"):
        """In place of Xfce. Its bar has only an XEmbed tray, here at the top right."""
        for name in ("xfce4-panel", "xfwm4"):
            if name in self._running:
                self.stop(name)
        config = "# i3 config file (v4)\nfont pango:DejaVu Sans 16\nbar {\n  position top\n  tray_output screen\n"
        config += f"  colors {{\n    background {background}\n  }}\n}}\n"
        self._start(program("i3") and "i3", "-c", self.world.write(self.world.root / "desktop/i3", config))

    def start_notifications(self):
        self._start("dunst")
        until(lambda: self.has(NOTIFICATIONS))

    # Seeing

    def output(self, *command):
        return subprocess.run(list(map(str, command)), env=self.world.env, capture_output=True, text=True).stdout

    def displayed(self):
        return int(self.output("dunstctl", "count", "displayed"))

    def notices(self):
        """Each notification sent so far."""
        while True:
            try:
                body = self._monitor.receive(timeout=0).body
            except TimeoutError:
                return self._notices
            if len(body) == 8:
                notice = {"title": body[3], "body": body[4], "buttons": body[5][1::2]}
                self._notices.append(notice | {"icon": os.path.basename(body[2]), "hints": body[6]})

    def item(self):
        """The icon's bus name, if the panel knows it."""
        watcher = Properties(DBusAddress("/StatusNotifierWatcher", WATCHER, WATCHER))
        reply = self.bus.send_and_get_reply(watcher.get("RegisteredStatusNotifierItems")).body[0]
        return reply[1][0].partition("/")[0] if isinstance(reply, tuple) and reply[1] else None

    def tooltip(self):
        item = DBusAddress("/StatusNotifierItem", until(self.item), "org.kde.StatusNotifierItem")
        return self.bus.send_and_get_reply(Properties(item).get("ToolTip")).body[0][1][3]

    def _call_menu(self, method, signature, *values):
        address = DBusAddress("/MenuBar", until(self.item), "com.canonical.dbusmenu")
        return self.bus.send_and_get_reply(new_method_call(address, method, signature, values)).body

    def menu(self):
        """The id of each label, at any depth."""
        lines = self._call_menu("GetGroupProperties", "aias", [], [])[0]
        return {properties["label"][1]: number for number, properties in lines if "label" in properties}

    def choose(self, label):
        self._call_menu("Event", "isvu", until(lambda: self.menu().get(label)), "clicked", ("s", ""), 0)

    def screenshot(self, path=None, window="root", crop=None):
        from PIL import Image

        path = path or self.world.root / "screen.png"
        self.output("import", "-silent", "-window", window, *(["-crop", crop, "+repage"] if crop else []), path)
        with Image.open(path) as image:
            return image.convert("RGB")

    def icon_colours(self, crop="36x36+0+0"):
        """Which of the icons' colours the panel shows."""
        return colours_in(self.screenshot(crop=crop))

    def windows(self, title):
        return self.output("xdotool", "search", "--onlyvisible", "--name", title).split()

    def popups(self):
        """The left, top, width and height of each open menu, from left to right."""
        found = []
        for window in self.output("xdotool", "search", "--onlyvisible", "--class", "wrapper|Tray-sentry").split():
            facts = dict(
                pair.split("=") for pair in self.output("xdotool", "getwindowgeometry", "--shell", window).split()
            )
            if int(facts.get("HEIGHT", 0)) > 60 and "Override Redirect State: yes" in self.output(
                "xwininfo", "-id", window
            ):
                found.append(tuple(int(facts[key]) for key in ("X", "Y", "WIDTH", "HEIGHT")))
        return sorted(found)

    def history(self):
        return json.loads(self.output("dunstctl", "history"))["data"][0]

    # Doing

    def click(self, x, y):
        self.output("xdotool", "mousemove", x, y, "sleep", 0.15, "click", 1)

    def press(self, label):
        """Presses a button of the latest notification, through dunst's own context menu."""
        until(lambda: self.displayed() and label in self.notices()[-1]["buttons"])
        self.world.write(self.world.root / "desktop/label", f"#{label} ")
        self.output("dunstctl", "context")

    def keys(self, *names):
        self.output("xdotool", "key", "--delay", 120, *names)

    def type(self, text):
        self.output("xdotool", "type", "--", text)

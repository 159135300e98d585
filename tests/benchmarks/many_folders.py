"""Thousands of folders, as agents and worktree tools leave them, with automatic homes and the plugin on."""

import os
import shutil
import statistics
import subprocess
import time

import psutil

from tests.benchmarks import daemon, starts
from tests.support import workstation
from tests.support.desktop import Desktop
from tests.support.world import COMMAND, World, until

SHAPES = ("deleted", "only memory", "existing")


def build(world, shape, count=3000):
    world.automatic()
    world.cli("setup", "--yes", "--no-start", "--no-autostart")
    folders = [world.user / f"agents/task-{number}" for number in range(count)]
    world.folder("user/agents")
    for number, folder in enumerate(folders):
        if shape != "deleted":
            world.write(folder / ".git/description")
        if shape == "only memory":
            world.notes(folder, build="Run make.")
        elif shape == "existing":
            workstation.write_instructions(world, folder)
            workstation.recorded_session(world, folder, age=3600 + number)
        else:
            world.session(folder, age=3600 + number)
    for number in range(200):
        world.did(world.session(world.user, age=3600 + number), "Edit", folders[number] / "a.py")
    shutil.rmtree(world.state / "projects")
    for path in world.state.glob("index.sqlite*"):
        path.unlink()
    time.sleep(3)  # A folder's time counts as settled only after that.
    return folders


def _first_audit(shape, count):
    """Its CPU seconds and its peak memory."""
    with World.apart() as world:
        build(world, shape, count)
        time_program = ["/usr/bin/time", "-f", "%U %S %M"]  # A child of ours would inherit our peak.
        done = subprocess.run([*time_program, *COMMAND, "audit"], capture_output=True, check=True)
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return user + system, kilobytes * 1024 / 1e6


def audit():
    for shape in SHAPES:
        (small, _), (large, memory) = (_first_audit(shape, count) for count in (300, 3000))
        facts = f"{large:.2f} s, {memory:.0f} MB, {large / small:.1f}x that of 300"
        yield f"audit, 3,000 folders, {shape}", f"{facts}; budget 12x"


def ready():
    with World.apart() as world:
        build(world, "deleted")
        for name in ("first", "next"):
            began = time.perf_counter()
            running = world.daemon()
            yield (
                f"Daemon ready, 3,000 deleted folders, {name} start",
                f"{running.arrival - began:.2f} s",
            )
            running.settle()
            running.stop()


def alert():
    for name, during_reviews in (("3,000 folders", False), ("3,000 folders, during reviews", True)):
        with World.apart() as world:
            folders = build(world, "existing")
            _, p95 = daemon.alert_delays(world, folders[0].parent, during_reviews)
        yield f"New file to alert, {name}", f"p95 {p95:.1f} ms; budget 50 ms"
    with World.apart() as world:
        folders = build(world, "existing", 1000)
        world.configure(folders[0].with_name("*"))
        median, p95 = daemon.alert_delays(world, folders[0].parent)
    facts = f"median {median:.1f} ms, p95 {p95:.1f} ms"
    yield "New file to alert, 1,000 homes from one *", f"{facts}; budget 25 ms, 50 ms"


def hook():
    with World.apart() as world:
        folders = build(world, "existing", 1000)
        world.configure(folders[0].with_name("*"))
        world.cli("audit")
        world.write(world.elsewhere / "notes.txt")
        warnings = {
            "warning": world.elsewhere,
            "warning above them": folders[0].parent,
            "note inside one": world.write(folders[500] / "src/a.py").parent,
            "warning in an unlisted clone": world.repository(world.folder("w/clone")),
        }
        yield from starts.time_hook(world, "1,000 homes from one *", folders[500], warnings)


def rest():
    with World.apart() as world, Desktop(world) as desktop:
        build(world, "existing")
        yield "Tray at rest, 3,000 folders", daemon.resting_cost(world, desktop, world.user / "agents")


def window(seconds=60):
    with World.apart() as world, Desktop(world) as desktop:
        build(world, "existing")
        world.cli("audit")
        delays = []
        for _ in range(3):
            began = time.perf_counter()
            shown = world.spawn(
                [*COMMAND[:1], "-c", _TELLS_OF_ROWS, "settings", "--page", "sessions"], stdout=subprocess.PIPE
            )
            os.read(shown.stdout.fileno(), 1)
            delays.append(time.perf_counter() - began)
            if len(delays) < 3:
                shown.kill()
                shown.wait()
        until(lambda: desktop.windows("tray-sentry"))
        time.sleep(15)
        process = psutil.Process(shown.pid)
        used = sum(process.cpu_times()[:4])
        time.sleep(seconds)
        share = (sum(process.cpu_times()[:4]) - used) / seconds
    facts = f"first rows after {statistics.median(delays):.2f} s, {share:.2%} CPU at rest"
    yield "Window, 3,000 folders", f"{facts}; budget 0.5%"


_TELLS_OF_ROWS = """
from tray_sentry.__main__ import main
from tray_sentry.window.session_table import SessionTable
show = SessionTable.show
def telling(self, sessions):
    show(self, sessions)
    self.update_idletasks()
    if sessions:
        print(flush=True)
SessionTable.show = telling
main()
"""

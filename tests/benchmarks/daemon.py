"""The running daemon."""

import statistics
import time

import psutil

from tests.support import workstation
from tests.support.claude import Claude
from tests.support.desktop import Desktop
from tests.support.world import COMMAND, World, line, until
from tray_sentry.daemon.schedule import SWEEP
from tray_sentry.state import heartbeat, inbox


def alert_delays(world, folder, during_reviews=False):
    """The median and the 95th percentile, in milliseconds."""
    daemon = world.daemon()
    delays = []
    daemon.settle()
    time.sleep(8)
    for _ in range(200):
        if during_reviews and not heartbeat.read().is_reviewing:
            inbox.DAEMON.send(inbox.REFRESH)
            until(lambda: heartbeat.read().is_reviewing)
        began = time.perf_counter()
        daemon.expect(id=world.session(folder).stem)
        delays.append((daemon.arrival - began) * 1000)
        time.sleep(0.05)
    return statistics.median(delays), statistics.quantiles(delays, n=20)[-1]


def alert():
    for scale in (1, 10):
        with World.apart() as world:
            workstation.build(world, scale)
            _, p95 = alert_delays(world, world.user)
        yield f"New file to alert, {8711 * scale:,} transcripts", f"p95 {p95:.1f} ms; budget 50 ms"


def loss(rounds=20):
    """From the start of the real Claude Code, so its own time counts too."""
    delays = []
    with World.apart() as world, Claude(world) as claude:
        workstation.build(world)
        daemon = world.daemon()
        daemon.settle()
        for number in range(rounds):
            lost = world.write(world.home / f"lost{number}.md", f"Rule {number}.")
            world.write(world.home / "CLAUDE.md", f"Use tabs (@{lost.name}).")
            began = time.perf_counter()
            claude.ask(world.home)
            daemon.expect(event="finding", kind="not-loaded", paths=[str(lost)])
            delays.append(daemon.arrival - began)
    facts = f"median {statistics.median(delays):.2f} s, at most {max(delays):.2f} s"
    yield "A session's start to the news of its loss", f"{facts}; budget 5 s"


def resting_cost(world, desktop, folder, seconds=120):
    process = psutil.Process(world.spawn([*COMMAND, "run"]).pid)
    until(desktop.icon_colours)
    workstation.write_instructions(world, world.home)
    workstation.recorded_session(world, world.home, age=0)  # The tray compares it, and keeps what that imports.
    growing = world.session(folder)
    world.launch(folder, growing.stem)
    until(desktop.displayed)
    time.sleep(SWEEP + 8)  # Rest begins after the first sweep.
    used = sum(process.cpu_times()[:4])
    for _ in range(seconds * 10):
        with growing.open("a") as file:
            file.write(line(type="assistant", text="word " * 100))
        time.sleep(0.1)
    share = (sum(process.cpu_times()[:4]) - used) / seconds
    memory = sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
    return f"{memory / 1e6:.1f} MB, {share:.3%} CPU; budget 50 MB, 0.2%"


def rest():
    with World.apart() as world, Desktop(world) as desktop:
        workstation.build(world)
        yield "Tray at rest, while a transcript grows", resting_cost(world, desktop, world.elsewhere)


def soak():
    with World.apart() as world:
        daemon = world.daemon()
        process = psutil.Process(daemon.process.pid)
        for batch in range(1, 101):
            paths = [world.session(world.root / f"w/job{batch}-{number % 5}") for number in range(500)]
            assert sorted(daemon.reported()) == sorted(path.stem for path in paths)
            daemon.events.clear()
            for path in paths:
                path.unlink()
            for bucket in {path.parent for path in paths}:
                bucket.rmdir()
            if batch % 25 == 0:
                daemon.settle()
                sizes = [
                    sum(path.stat().st_size for path in world.state.glob(name)) / 1e6 for name in ("index*", "*.log*")
                ]
                facts = f"{process.memory_info().rss / 1e6:.1f} MB, {process.num_fds()} handles"
                facts += f", {process.num_threads()} threads"
                yield (
                    f"Soak, after {batch * 500:,} sessions",
                    f"{facts}, index {sizes[0]:.1f} MB, log {sizes[1]:.1f} MB",
                )

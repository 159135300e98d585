"""Whole processes, from start to exit."""

import importlib.util
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from functools import partial

from tests.support import workstation
from tests.support.app import App
from tests.support.claude import Claude
from tests.support.desktop import Desktop
from tests.support.world import COMMAND, World, until


def side_by_side(runs, rounds):
    """The seconds of each round, taken in turn so that the machine's mood affects all alike. One round warms up."""
    times = {name: [] for name in runs}
    for _ in range(rounds + 1):
        for name, run in runs.items():
            began = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - began)
    return {name: seconds[1:] for name, seconds in times.items()}


def cpu_of(run):
    """The CPU seconds of the processes that `run` starts and waits for."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def ratio(times, one, other):
    return statistics.median(a / b for a, b in zip(times[one], times[other], strict=True))


def runner(command, stdin=b"", expect=b"", **variables):
    env = os.environ | variables

    def run():
        assert (
            expect
            in subprocess.run(list(map(str, command)), input=stdin, env=env, capture_output=True, check=True).stdout
        )

    return run


def time_hook(world, label, silent, warning, budget=2):
    world.cli("hook", "on")
    command = json.loads(world.settings.read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    runs = {"python": runner([sys.executable, "-c", "pass"])}
    for name, folder in {"silent": silent, **warning}.items():
        transcript = str(world.bucket(folder) / "a.jsonl")
        event = {"session_id": "a", "cwd": str(folder), "transcript_path": transcript, "source": "startup"}
        expect = {"silent": b"", "warning": b"WARNING", "note": b"NOTE"}[name.split()[0]]
        runs[name] = runner(["sh", "-c", command], json.dumps(event).encode(), expect, CLAUDE_PROJECT_DIR=str(folder))
    times = side_by_side(runs, 300)
    for name in list(runs)[1:]:
        result = f"{ratio(times, name, 'python'):.2f}x python -c pass ({statistics.median(times[name]) * 1000:.0f} ms)"
        yield f"Hook, {label}, {name}", f"{result}; budget {budget}x"


def hook():
    with World.apart() as world:
        world.repository(world.home)
        world.notes(world.home, **{f"note{number}": "" for number in range(44)})
        yield from time_hook(world, "one home", world.home, {"warning": world.elsewhere}, budget=1.5)
    with World.apart() as world:
        projects = workstation.build_projects(world, 1000)
        world.cli("setup", "--yes", "--no-start", "--no-autostart")
        warnings = {"warning in ~": world.user, "warning in ~/code": projects[0].parent}
        yield from time_hook(world, "1,000 automatic homes", projects[500], warnings)


def plugin():
    """Beside a plugin whose module does nothing, which shows what Claude Code spends on loading any."""
    for seconds, rounds in ((0, 60), (2, 20)):
        with World.apart() as world, Claude(world, seconds) as claude:
            profiles = {name: world.folder(name) for name in ("ours", "empty", "none")}
            for name, root in profiles.items():
                flags = ["--no-plugin"] if name == "none" else []
                world.run("--claude-dir", root, "setup", "--yes", "--no-start", "--no-autostart", *flags)
            (module,) = profiles["empty"].glob("skills/*/hooks/register.js")
            module.write_text("export function register(on) {}\n")
            assert [name for name, root in profiles.items() if (root / "skills").exists()] == ["ours", "empty"]
            runs = {name: partial(claude.ask, world.home, CLAUDE_CONFIG_DIR=str(p)) for name, p in profiles.items()}
            times = side_by_side(runs, rounds)
        ours, empty = (f"{ratio(times, name, 'none') - 1:+.1%}" for name in ("ours", "empty"))
        result = f"{ours} on {statistics.median(times['none']):.2f} s (an empty plugin: {empty})"
        yield f"The plugin, in claude -p at home, answer after {seconds} s", result


def tool_calls():
    """One turn of 50 reads in a project, in a session that is running, beside a plugin whose module does nothing."""
    with World.apart() as world, Claude(world) as claude:
        world.automatic()
        shop = world.project("shop", CART="")
        world.cli("setup", "--yes", "--no-start", "--no-autostart")
        module = world.claude_dir / "skills/tray-sentry/hooks/register.js"
        scripts = {
            "ours": module.read_text(),
            "empty": "export function register(on) {}\n",
            "passing": 'export function register(on) { on("tool.call", async ($, e, next) => next(e)); }\n',
        }
        files = [world.write(shop / f"folder{number}/a.py", "x") for number in range(50)]

        def seconds(script, folder, count):
            module.write_text(script)
            app = App(claude, folder, "--allowedTools", f"Read(/{shop}/**)")
            app.turn("first")
            time.sleep(1)  # For the question that follows a turn.
            began = time.perf_counter()
            app.turn("second", *[("Read", {"file_path": path}) for path in files[:count]])
            took = time.perf_counter() - began
            app.close()
            return took

        def rounds(folder, count):
            times = {name: [] for name in scripts}
            for _ in range(21):
                for name, script in scripts.items():
                    times[name].append(seconds(script, folder, count))
            return times

        for label, folder in {"at home": shop, "in a stray, with the first": world.user}.items():
            times = rounds(folder, 50)
            result = f"{ratio(times, 'ours', 'empty'):.3f}x of {statistics.median(times['empty']):.2f} s"
            passing = f"a hook that only passes them on: {ratio(times, 'passing', 'empty'):.3f}x"
            yield f"50 tool calls {label}", f"{result}; budget 1.05x; {passing}"
        times = rounds(world.user, 1)
        extra = statistics.median(times["ours"]) - statistics.median(times["empty"])
        yield "The first tool call in another project", f"+{extra * 1000:.0f} ms; budget 250 ms"


def _first_audit(world, count):
    def run():
        shutil.rmtree(world.state, ignore_errors=True)
        runner([*COMMAND, "audit"], expect=f"of {count:,} sessions".encode())()

    return run


def audit():
    with World.apart() as world:
        workstation.build(world, kilobytes=150)
        runs = {"audit": _first_audit(world, 8711)}
        if importlib.util.find_spec("claude_agent_sdk"):
            script = "import claude_agent_sdk as sdk; print(len(sdk.list_sessions()))"
            runs["sdk"] = runner([sys.executable, "-c", script], expect=b"8")
        cpu = {name: [] for name in runs}
        times = side_by_side({name: lambda name=name: cpu[name].append(cpu_of(runs[name])) for name in runs}, 15)
    cpu = {name: seconds[1:] for name, seconds in cpu.items()}
    versus = (
        f"{ratio(cpu, 'sdk', 'audit'):.2f}x as fast as list_sessions in CPU time, "
        f"{ratio(times, 'sdk', 'audit'):.2f}x by the clock"
        if "sdk" in times
        else "claude-agent-sdk is missing"
    )
    yield (
        "First audit, 8,711 transcripts of 150 KB",
        f"{versus} ({statistics.median(times['audit']):.2f} s); budget 8x",
    )
    seconds = []
    for scale in (1, 10):
        with World.apart() as world:
            workstation.build(world, scale, kilobytes=150, sparse=True)
            seconds.append(statistics.median(side_by_side({"audit": _first_audit(world, 8711 * scale)}, 3)["audit"]))
    yield (
        "First audit, ten times the store",
        f"{seconds[1] / seconds[0]:.1f}x the time ({seconds[1]:.2f} s); budget 12x",
    )


def window():
    with World.apart() as world, Desktop(world) as desktop:
        workstation.build(world)
        times = []
        for _ in range(5):
            began, process = time.perf_counter(), world.spawn([*COMMAND, "settings"])
            until(lambda: desktop.windows("tray-sentry"))
            times.append(time.perf_counter() - began)
            process.kill()
            process.wait()
            until(lambda: not desktop.windows("tray-sentry"))
    yield "Window on the screen", f"{statistics.median(times):.2f} s"

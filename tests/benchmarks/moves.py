"""Listing sessions and moving a project, beside the public tools that do the same."""

import importlib.util
import shutil
import statistics
import sys
from pathlib import Path

from tests.benchmarks.starts import cpu_of, ratio, runner, side_by_side
from tests.support import workstation
from tests.support.world import COMMAND, World


def listing():
    if not importlib.util.find_spec("claude_agent_sdk"):
        yield "sessions --all", "claude-agent-sdk is missing"
        return
    with World.apart() as world:
        workstation.build(world, kilobytes=150)
        world.cli("prefs", "titles", "on")
        again = runner([*COMMAND, "sessions", "--all"], expect=b"hello")

        def first():
            for path in world.state.glob("index.sqlite*"):
                path.unlink()
            again()

        sdk = runner([sys.executable, "-c", "import claude_agent_sdk as sdk; sdk.list_sessions()"])
        times = side_by_side({"the first time": first, "after that": again, "sdk": sdk}, 7)
    for name, budget in (("the first time", 1.5), ("after that", 4)):
        result = f"{ratio(times, 'sdk', name):.1f}x as fast as list_sessions ({statistics.median(times[name]):.2f} s)"
        yield f"sessions --all with titles, {name}", f"{result}; budget {budget}x"


def _move_times(command, scale=1.0, kilobytes=150):
    """The CPU seconds of moving one project three times, each without the state of the one before."""
    with World.apart() as world:
        workstation.build(world, scale, kilobytes)
        old, seconds = world.home, []
        for number in range(3):
            new = old.rename(world.root / f"w/moved{number}")
            shutil.rmtree(world.state, ignore_errors=True)
            seconds.append(cpu_of(runner([*command, old, new, "--yes"])))
            assert len(list(world.bucket(new).glob("*.jsonl"))) == round(1921 * scale)
            old = new
    return statistics.median(seconds)


def relink():
    ours = _move_times([*COMMAND, "relink"])
    if (reference := Path(sys.executable).with_name("claudepath")).exists():
        share = f"{ours / _move_times([reference, 'remap']):.0%} of the CPU time of claudepath remap"
    else:
        share = "claudepath is missing"
    yield "relink, 1,921 sessions of 150 KB", f"{share} ({ours:.2f} s); budget 40%"
    small, large = (_move_times([*COMMAND, "relink"], count / 1921, 5) for count in (700, 7000))
    yield "relink, 7,000 sessions against 700", f"{large / small:.1f}x the CPU time ({large:.2f} s); budget 12x"

"""Measures each speed budget beside its reference, on Linux.

python -m tests.benchmarks [PART]...
"""

import os
import platform
import sys

from tests.benchmarks import daemon, many_folders, moves, starts

PARTS = {
    "hook": starts.hook,
    "audit": starts.audit,
    "listing": moves.listing,
    "relink": moves.relink,
    "window": starts.window,
    "alert": daemon.alert,
    "loss": daemon.loss,
    "rest": daemon.rest,
    "soak": daemon.soak,
    "plugin": starts.plugin,
    "tool-calls": starts.tool_calls,
    **{f"many-{name}": getattr(many_folders, name) for name in ("audit", "ready", "alert", "hook", "rest", "window")},
}

print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
for name in sys.argv[1:] or PARTS:
    for what, result in PARTS[name]():
        print(f"{what:<52} {result}", flush=True)

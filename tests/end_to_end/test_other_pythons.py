"""The portable part of this suite, on Windows Python under Wine, on the newest Python, and by macOS's rules."""

import os
import subprocess
import sys
import threading

import pytest

from tests.support import needs
from tests.support.wine import windows_python

pytestmark = [needs.linux_only, pytest.mark.timeout(2100)]
DEADLINE = 1800
PYTEST = ["-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "--ignore", "tests/end_to_end"]


NO_LONG_PROPERTY = "not test_histories and not test_kept_index and not any_two_indexes"
QUICK = f"{NO_LONG_PROPERTY} and not every_interruption and not 20000 and not hangs"
NO_LONG_TABLE = "not test_what_goes_along and not test_proof and not test_one_answer"
# Starting a process takes seconds there, so of the daemon's tests only those run that could differ on Windows.
WITH_PROCESSES = [
    "tests/system",
    "tests/window",
    "tests/integrations",
    "tests/daemon/test_watching.py",
    "tests/daemon/test_faults.py",
    "tests/daemon/test_recovery.py",
]
NO_REPEATS = "not is_lost_repeats and not clock_jump and not spell_this_machine and not notifications_are_held"
ONE_INTERRUPTION = "(not every_interruption or rescue-13)"
UNDER_WINE = {
    "processes": [*WITH_PROCESSES, "-k", NO_REPEATS],
    "files": [
        *(f"--ignore={path}" for path in (*WITH_PROCESSES, "tests/daemon")),
        *("-k", f"{NO_LONG_PROPERTY} and {ONE_INTERRUPTION}"),
    ],
}


def assert_passes(command, env):
    """It waits for the process and not for its output, which a program that it has left behind may hold open."""
    lines = []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}  # For Wine 8.
    process = subprocess.Popen(command, cwd=needs.REPOSITORY, env=env, **pipes)
    process.stdin.close()
    reader = threading.Thread(target=lambda: lines.extend(process.stdout), daemon=True)
    reader.start()
    try:
        process.wait(DEADLINE)
    finally:
        process.kill()
        reader.join(10)
        report = b"".join(lines).decode(errors="replace")
        print(report)
    assert process.returncode == 0
    return report


@pytest.mark.parametrize("part", UNDER_WINE)
def test_under_wine(world, desktop, part):
    with windows_python(world) as (python, variables):
        report = assert_passes([*python, *PYTEST, *UNDER_WINE[part]], world.env | variables)
    assert "test_windows.py" not in report, "a Windows test was skipped"


def test_on_the_newest_python_with_tk_9(world):
    base = needs.TOOLS / "python-3.15/bin/python"
    tk = needs.TOOLS / "tk9"
    if not (base.exists() and tk.exists()):
        needs.missing("Python 3.15 and Tk 9, which .ci/tools installs")
    uv = needs.program("uv")
    python = world.root / "venv/bin/python"
    needs.install(uv, "venv", "--python", base, world.root / "venv")
    needs.install(uv, "pip", "install", "--python", python, "-c", "requirements.lock", "-e", ".[test]")
    env = world.env | {
        "TRAY_SENTRY_TOOLS": str(needs.TOOLS),
        "PYTHONPATH": str(tk / "site"),
        "TCL_LIBRARY": str(tk / "tcl9.0"),
        "TK_LIBRARY": str(tk / "tk9.0"),
    }
    assert_passes([python, "-c", "import tkinter; assert tkinter.TkVersion == 9"], env)
    quick = ["-k", f"{QUICK} and not tmux and {NO_LONG_TABLE}", "--basetemp", world.root / "p"]
    assert_passes([python, *PYTEST, *quick], env)


def test_in_the_macos_flavour(world):
    site = os.pathsep.join(map(str, (needs.REPOSITORY / "tests/support/as_macos", needs.REPOSITORY)))
    env = world.env | {"PYTHONPATH": site, "SSH_CONNECTION": "so that there is no desktop"}
    script = "from tray_sentry import system; print(type(system.current()).__name__)"
    assert subprocess.run([sys.executable, "-c", script], env=env, capture_output=True).stdout == b"MacOS\n"
    suites = ["tests/cli", "tests/daemon", "tests/rescue", "-m", "not desktop", "-k", f"{QUICK} and {NO_LONG_TABLE}"]
    assert_passes([sys.executable, *PYTEST, *suites, "--basetemp", world.root / "p"], env)

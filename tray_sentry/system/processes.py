"""Helpers for starting other programs."""

import os
import subprocess
import sys
from typing import Any


def child_env() -> dict[str, str]:
    """Our environment, without what a frozen build's loader added for its own use."""
    env = dict(os.environ)
    if getattr(sys, "frozen", False):
        env["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
        env.pop("LD_LIBRARY_PATH", None)
        if original := env.pop("LD_LIBRARY_PATH_ORIG", None):
            env["LD_LIBRARY_PATH"] = original
    return env


def _options(detached: bool) -> dict[str, Any]:
    """Keeps a child out of sight, and lets a detached one outlive us."""
    if sys.platform == "win32":
        own_group = subprocess.CREATE_NEW_PROCESS_GROUP if detached else 0
        return {"env": child_env(), "creationflags": subprocess.CREATE_NO_WINDOW | own_group}
    return {"env": child_env(), "start_new_session": detached}


def spawn(command: list[str], **options: Any) -> subprocess.Popen[bytes]:
    defaults = _options(detached=True)
    defaults.update(stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return subprocess.Popen(command, **(defaults | options))


def run(command: list[str], feed: bytes = b"", **options: Any) -> subprocess.CompletedProcess[bytes]:
    defaults = _options(detached=False)
    return subprocess.run(command, input=feed, capture_output=True, timeout=10, **(defaults | options))


def output(command: list[str], feed: bytes = b"", **options: Any) -> bytes | None:
    """What a short helper program prints, or None if it is missing or fails."""
    try:
        return run(command, feed, check=True, **options).stdout
    except (OSError, subprocess.SubprocessError):
        return None


def succeeds(process: subprocess.Popen[bytes]) -> bool:
    """Whether a program that may stay in the foreground got past its start."""
    try:
        return process.wait(timeout=1) == 0
    except subprocess.TimeoutExpired:
        return True

"""Telling whether a process has gone, for the hook, which has no psutil. In doubt, it is still there."""

import os
import sys
import time

_QUERY_LIMITED_INFORMATION = 0x1000
_STILL_ACTIVE = 259
_START_TIME_FIELD = 19
"""In /proc/PID/stat, counted from the state."""


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())


def _birth(pid: int) -> str | None:
    """What tells it from a later process with its number, where the system says. None if there is no such process."""
    if sys.platform == "win32":
        import _winapi

        try:
            handle = _winapi.OpenProcess(_QUERY_LIMITED_INFORMATION, False, pid)
        except PermissionError:
            return ""
        except OSError:
            return None
        try:
            return "" if _winapi.GetExitCodeProcess(handle) == _STILL_ACTIVE else None
        finally:
            _winapi.CloseHandle(handle)
    try:
        os.kill(pid, 0)
        fields = _read(f"/proc/{pid}/stat").rpartition(")")[2].split()
    except ProcessLookupError:
        return None
    except OSError:
        return ""
    return None if fields[0] == "Z" else fields[_START_TIME_FIELD]


def _domain() -> str:
    """Where a number means one process. Each container has its own, as has each machine that shares a user folder."""
    try:
        return _read("/proc/sys/kernel/hostname").strip() + os.readlink("/proc/self/ns/pid")
    except OSError:
        return ""


def of(pid: str) -> str:
    """Empty for a process that cannot be seen from here."""
    birth = _birth(int(pid)) if 0 < int(pid) < 2**31 else None
    if birth is None:
        return ""
    return f"{pid} {birth} {int(time.monotonic())} {_domain()}"


def has_gone(mark: str) -> bool:
    """Raises ValueError for what is no mark."""
    pid, birth, uptime, domain = mark.split(" ", 3)
    if domain != _domain():
        return False
    has_restarted = time.monotonic() < int(uptime)
    return has_restarted or _birth(int(pid)) != birth

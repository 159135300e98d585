"""Writing a `.lnk` file, through the shell's COM object for links."""

import ctypes
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

_SHELL_LINK = uuid.UUID("00021401-0000-0000-c000-000000000046").bytes_le
_I_SHELL_LINK = uuid.UUID("000214f9-0000-0000-c000-000000000046").bytes_le
_I_PERSIST_FILE = uuid.UUID("0000010b-0000-0000-c000-000000000046").bytes_le
_IN_PROCESS = 1

# Positions in the interfaces' method tables.
_QUERY_INTERFACE = 0
_RELEASE = 2
_SAVE = 6
_SET_ARGUMENTS = 11
_SET_ICON = 17
_SET_PATH = 20


def _call(interface: ctypes.c_void_p, position: int, *arguments: Any) -> None:
    """A failure raises OSError."""
    table = ctypes.cast(interface, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
    parameter_types = [ctypes.c_void_p] * (len(arguments) + 1)
    prototype = ctypes.WINFUNCTYPE(ctypes.HRESULT, *parameter_types)
    method = prototype(table[position])
    method(interface, *arguments)


def write(path: Path, command: list[str], icon: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    link = ctypes.c_void_p()
    file = ctypes.c_void_p()
    ctypes.windll.ole32.CoInitialize(None)
    ctypes.oledll.ole32.CoCreateInstance(_SHELL_LINK, None, _IN_PROCESS, _I_SHELL_LINK, ctypes.byref(link))
    try:
        _call(link, _SET_PATH, ctypes.c_wchar_p(command[0]))
        _call(link, _SET_ARGUMENTS, ctypes.c_wchar_p(subprocess.list2cmdline(command[1:])))
        _call(link, _SET_ICON, ctypes.c_wchar_p(str(icon)), 0)
        _call(link, _QUERY_INTERFACE, _I_PERSIST_FILE, ctypes.byref(file))
        _call(file, _SAVE, ctypes.c_wchar_p(str(path)), 1)
    finally:
        if file:
            _call(file, _RELEASE)
        _call(link, _RELEASE)

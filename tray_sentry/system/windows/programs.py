"""What a Windows program's file and path say about it."""

import ctypes
import os
import struct
import sys

from tray_sentry.core.disk import read_file

# Offsets and values of the Portable Executable format.
_POINTER_TO_HEADER = 0x3C
_SUBSYSTEM_IN_HEADER = 92
_CONSOLE_SUBSYSTEM = 3


def has_console(program: str) -> bool:
    try:
        data = read_file(program, 4096, cut=True)
        header: int = struct.unpack_from("<I", data, _POINTER_TO_HEADER)[0]
        subsystem: int = struct.unpack_from("<H", data, header + _SUBSYSTEM_IN_HEADER)[0]
    except (OSError, struct.error):
        return False
    return subsystem == _CONSOLE_SUBSYSTEM


def short_name(path: str) -> str:
    """The path with its folders in 8.3 form, which has no spaces, where the volume keeps such names."""
    if sys.platform == "win32":
        folder, name = os.path.split(path)
        buffer = ctypes.create_unicode_buffer(1024)
        length = ctypes.windll.kernel32.GetShortPathNameW(folder, buffer, len(buffer))
        if length and length < len(buffer):
            return os.path.join(buffer.value, name)
    return path

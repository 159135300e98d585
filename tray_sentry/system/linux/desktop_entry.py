"""Our `.desktop` files, by the Desktop Entry Specification."""

import configparser
import os
import re
from pathlib import Path

from tray_sentry.storage import files
from tray_sentry.system.base import LoginEntry
from tray_sentry.system.names import NAME
from tray_sentry.system.tray import icon_file

FILE_NAME = "tray-sentry.desktop"
_STRING_ESCAPES = {"\\": "\\", "n": "\n", "t": "\t", "r": "\r", "s": " "}


def _string(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t").replace("\r", "\\r")


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w/.-]+", word):
        return word
    escaped = re.sub(r'(["`$\\])', r"\\\1", word)
    return f'"{escaped}"'


def exec_value(command: list[str]) -> str:
    """Each argument is quoted for `Exec`, and then the whole is escaped again as a string."""
    line = " ".join(_quoted(word) for word in command)
    return _string(line).replace("%", "%%")


def exec_command(value: str) -> list[str]:
    """The reverse of `exec_value`."""
    line = re.sub(r"\\(.)", lambda escape: _STRING_ESCAPES.get(escape[1], escape[0]), value)
    line = line.replace("%%", "%")
    words = re.findall(r'"((?:\\.|[^"\\])*)"|(\S+)', line, re.DOTALL)
    return [bare or re.sub(r"\\(.)", r"\1", quoted) for quoted, bare in words]


def write(path: Path, command: list[str] | None) -> None:
    if command is None:
        files.put(path, None)
        return
    lines = [
        "[Desktop Entry]",
        "Type=Application",
        f"Name={NAME}",
        "Comment=Notices when Claude Code starts in the wrong folder",
        f"Exec={exec_value(command)}",
        f"Icon={_string(str(icon_file('guarding')))}",
        "Terminal=false",
        "Categories=Development;",
        "StartupNotify=false",
        "StartupWMClass=Tray-sentry",
    ]
    files.put(path, "\n".join([*lines, ""]).encode("utf-8", "surrogateescape"))


def read(path: Path) -> LoginEntry | None:
    data = files.read_if_there(path)
    if data is None:
        return None
    parser = configparser.ConfigParser(interpolation=None, strict=False, delimiters="=")
    try:
        parser.read_string(os.fsdecode(data))
        keys = parser["Desktop Entry"]
    except (configparser.Error, KeyError):
        return LoginEntry([], enabled=True)
    enabled = keys.get("Hidden") != "true" and keys.get("X-GNOME-Autostart-enabled") != "false"
    return LoginEntry(exec_command(keys.get("Exec", "")), enabled)

"""A systemd user unit, for a machine without a desktop. It is only written: systemd reads it at the next login."""

import os
import re
from pathlib import Path

from tray_sentry.storage import files
from tray_sentry.system.base import LoginEntry
from tray_sentry.system.xdg import config_home

FILE_NAME = "tray-sentry.service"
_WANTED_BY = "default.target"
_ENV = "/usr/bin/env"


def _unit_file() -> Path:
    return config_home() / "systemd" / "user" / FILE_NAME


def _enabling_link() -> Path:
    return _unit_file().parent / f"{_WANTED_BY}.wants" / FILE_NAME


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%")
    return f'"{escaped}"'


def _unescaped(escape: re.Match[str]) -> str:
    """Of a backslash and a character, or of a doubled % or $."""
    if escape[0] == "\\n":
        return "\n"
    return escape[0][1]


def _exec_value(command: list[str]) -> str:
    # systemd refuses a program whose path has a quote or a backslash, but not such an argument.
    if re.search(r"""["'\\\n]""", command[0]):
        command = [_ENV, *command]
    program, *arguments = [_quoted(word) for word in command]
    arguments = [argument.replace("$", "$$") for argument in arguments]  # It expands variables only in these.
    return " ".join([program, *arguments])


def _exec_command(value: str) -> list[str]:
    """The reverse of `_exec_value`."""
    words = re.findall(r'"((?:\\.|[^"\\])*)"|(\S+)', value)
    command = [bare or re.sub(r"\\.|%%|\$\$", _unescaped, quoted) for quoted, bare in words]
    if command and command[0] == _ENV:
        return command[1:]
    return command


def write(command: list[str] | None) -> None:
    unit = _unit_file()
    link = _enabling_link()
    if command is None:
        files.remove(link)
        files.put(unit, None)
        return
    lines = [
        "[Unit]",
        "Description=Notices when Claude Code starts in the wrong folder",
        "",
        "[Service]",
        f"ExecStart={_exec_value(command)}",
        "Restart=on-failure",
        "RestartSec=10",
        "",
        "[Install]",
        f"WantedBy={_WANTED_BY}",
    ]
    files.put(unit, os.fsencode("\n".join([*lines, ""])))
    link.parent.mkdir(exist_ok=True)
    if not link.is_symlink():
        link.symlink_to(f"../{FILE_NAME}")


def read() -> LoginEntry | None:
    data = files.read_if_there(_unit_file())
    if data is None:
        return None
    line = re.search(r"^ExecStart=(.*)", os.fsdecode(data), re.MULTILINE)
    command = _exec_command(line[1]) if line else []  # A masked unit is empty.
    return LoginEntry(command, enabled=bool(command) and _enabling_link().exists())

"""A systemd user unit, for a machine without a desktop. It is only written: systemd reads it at the next login."""

import os
import re

from tray_sentry.storage import files
from tray_sentry.system.base import LoginEntry
from tray_sentry.system.xdg import config_home

FILE_NAME = "tray-sentry.service"
_WANTED_BY = "default.target"


def _word(word: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("\n", "\\n").replace("%", "%%") + '"'


def write(command: list[str] | None) -> None:
    unit = config_home() / "systemd" / "user" / FILE_NAME
    link = unit.parent / f"{_WANTED_BY}.wants" / FILE_NAME
    if command is None:
        files.remove(link)
        files.put(unit, None)
        return
    # systemd refuses a program whose path has a quote or a backslash, but not such an argument.
    words = ["/usr/bin/env", *command] if re.search(r"""["'\\\n]""", command[0]) else command
    lines = [
        "[Unit]",
        "Description=Notices when Claude Code starts in the wrong folder",
        "",
        "[Service]",
        f"ExecStart={' '.join([_word(words[0]), *(_word(word).replace('$', '$$') for word in words[1:])])}",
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
    unit = config_home() / "systemd" / "user" / FILE_NAME
    data = files.read_if_there(unit)
    if data is None:
        return None
    line = next((line for line in os.fsdecode(data).split("\n") if line.startswith("ExecStart=")), "")
    words = [
        bare or re.sub(r"\\(.)|([%$])\2", lambda m: m[2] or m[1].replace("n", "\n"), inside)
        for inside, bare in re.findall(r'"((?:\\.|[^"\\])*)"|(\S+)', line.removeprefix("ExecStart="))
    ]
    is_enabled = bool(words) and (unit.parent / f"{_WANTED_BY}.wants" / FILE_NAME).exists()  # A masked one is empty.
    return LoginEntry(words[1:] if words[:1] == ["/usr/bin/env"] else words, is_enabled)

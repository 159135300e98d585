"""The shell guard's script for each shell, its copy in the state folder, and the line that loads that copy."""

import json
import re
import shlex
from pathlib import Path

from tray_sentry import guard, state
from tray_sentry.core.commands import for_powershell
from tray_sentry.integrations import launcher
from tray_sentry.system import quoting

TEMPLATES = {"bash": "guard.sh", "zsh": "guard.sh", "fish": "guard.fish", "powershell": "guard.ps1"}


def _quote(shell: str, word: str) -> str:
    if shell == "fish":
        return quoting.for_fish(word)
    if shell == "powershell":
        return for_powershell(word)
    return shlex.quote(word)


def _filled(template_name: str, values: dict[str, str]) -> str:
    template = (Path(__file__).parent / "scripts" / template_name).read_text("utf-8")
    return re.sub(r"@([A-Z_]+)@", lambda match: values[match[1]], template)


def text(shell: str) -> str:
    """It works once the launcher is written."""
    command = launcher.command("guard")
    program = command[0]
    launcher_file = program if launcher.IS_FROZEN else str(launcher.script_file())
    values = {
        "PROGRAM": _quote(shell, program),
        "LAUNCHER": _quote(shell, launcher_file),
        "COMMAND": " ".join(_quote(shell, word) for word in command),
        "GO_HOME": str(guard.GO_HOME),
        "CANCEL": str(guard.CANCEL),
    }
    values["BODY"] = shlex.quote(_filled("guard-body.sh", values))
    return _filled(TEMPLATES[shell], values)


def encoding(shell: str) -> str:
    """For a new file. Windows PowerShell reads UTF-8 only after a byte order mark."""
    return "utf-8-sig" if shell == "powershell" else "utf-8"


def file(shell: str) -> Path:
    return Path(state.own_files().guard_script(TEMPLATES[shell]))


def content(shell: str) -> bytes:
    return text(shell).encode(encoding(shell), "surrogateescape")


def loading_line(shell: str) -> str:
    path = str(file(shell))
    if shell == "powershell":
        word = _in_ascii_for_powershell(path)
        return f"if (Test-Path -LiteralPath {word}) {{ . {word} }}"
    word = _quote(shell, path)
    if shell == "fish":
        return f"if test -f {word}; source {word}; end"
    return f"if [ -f {word} ]; then . {word}; fi"


def _in_ascii_for_powershell(path: str) -> str:
    """Windows PowerShell may read the profile as ANSI."""
    if path.isascii():
        return for_powershell(path)
    escaped = json.dumps(path)[1:-1].replace('\\"', '"')
    return f"([regex]::Unescape({for_powershell(escaped)}))"

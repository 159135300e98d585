"""Commands for a person to type. A Windows path is written for PowerShell, any other for a POSIX shell or fish."""

import os
import sys

from tray_sentry.core.text import plain, short_path

NAME = "tray-sentry"
FILE_NAME = f"{NAME}.exe" if os.name == "nt" else NAME
_POWERSHELL_QUOTES = "'‘’‚‛"
_LONGEST_ESCAPE = 10
"""How many characters `plain` may write for one."""


def _is_bare(word: str, also: str = "") -> bool:
    """Whether it needs no quotes. `also` has the further characters that are safe in the shell at hand."""
    return bool(word) and all(char.isalnum() or char in "._-+" + also for char in word)


def for_powershell(word: str) -> str:
    for quote in _POWERSHELL_QUOTES:
        word = word.replace(quote, quote * 2)
    return f"'{word}'"


def _for_posix(word: str) -> str:
    """Quotes and backslashes go outside the quotes, where a backslash escapes alike in sh and in fish."""
    pieces = []
    for char in word:
        if char in "'\\":
            pieces.append(f"'\\{char}'")
        else:
            pieces.append(char)
    return "'" + "".join(pieces) + "'"


def word(text: str) -> str:
    """Any text as one word for this machine's shell, such as a path on another machine."""
    if _is_bare(text, also="/"):
        return text
    return for_powershell(plain(text)) if os.name == "nt" else _for_posix(plain(text))


def path_word(path: str) -> str:
    """A path as one word of a command line, from `~` where the shell allows that."""
    short = short_path(path, limit=len(path) * _LONGEST_ESCAPE)
    if not path.startswith("/"):
        return short if _is_bare(short, also=":\\~") else for_powershell(plain(path))
    rest = short.removeprefix("~/")
    if short == "~" or _is_bare(rest, also="/@"):
        return short
    if short.startswith("~/"):
        return "~/" + _for_posix(rest)
    return _for_posix(short)


def claude_in(folder: str, session_id: str = "", profile: str = "") -> str:
    """Starts Claude Code in `folder`, or resumes a session there. `profile` is its CLAUDE_CONFIG_DIR."""
    word = path_word(folder)
    claude = "claude"
    if session_id:
        id_word = session_id if _is_bare(session_id) else for_powershell(plain(session_id))
        claude = f"claude --resume {id_word}"
    if profile.startswith("/"):
        claude = f"CLAUDE_CONFIG_DIR={path_word(profile)} {claude}"
    elif profile:
        claude = f"$env:CLAUDE_CONFIG_DIR = {for_powershell(plain(profile))}; {claude}"
    if folder.startswith("/"):
        return f"cd {word} && {claude}"
    if word.startswith("'"):
        return f"cd -LiteralPath {word}; {claude}"
    return f"cd {word}; {claude}"


def home_in(folder: str) -> str:
    """What moves a session there from inside Claude Code. A path needs no quotes there, and is never ambiguous."""
    return f"/home {short_path(folder)}"


def own_program(state_dir: str) -> list[str]:
    """For the launcher's code, which runs without the packages that actions need."""
    if getattr(sys, "frozen", False):
        return [sys.executable, "--state-dir", state_dir]
    return [sys.executable, "-P", "-m", "tray_sentry", "--state-dir", state_dir]


def is_on_path() -> bool:
    """Without `shutil`, which is too slow to import for the hook."""
    folders = os.environ.get("PATH", "").split(os.pathsep)
    return any(os.access(os.path.join(folder, FILE_NAME), os.X_OK) for folder in folders if folder)


def own_script() -> str:
    """The `tray-sentry` program of this installation, or "" if it does not lie beside its Python."""
    folder = os.path.dirname(sys.executable)
    for path in (os.path.join(folder, FILE_NAME), os.path.join(folder, "Scripts", FILE_NAME)):
        if os.path.isfile(path):
            return path
    return ""


def _program_word(path: str) -> str:
    word = path_word(path)
    if os.name == "nt" and word.startswith(("'", "~")):  # PowerShell would not take it for a program.
        return f"& {word}"
    return word


def _own_command() -> str:
    if script := own_script():
        return _program_word(script)
    python = sys.executable.replace("pythonw.exe", "python.exe")
    return f"{_program_word(python)} -m tray_sentry"


def runnable(text: str) -> str:
    """A message whose commands work as they stand, even while `tray-sentry` is not on PATH."""
    if f"`{NAME}" not in text or is_on_path():
        return text
    command = _own_command()
    return text.replace(f"`{NAME} ", f"`{command} ").replace(f"`{NAME}`", f"`{command}`")

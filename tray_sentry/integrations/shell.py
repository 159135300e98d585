"""Turning the shell guard on and off, through the lines in a shell's profile that load it."""

import os
import re
from pathlib import Path

from tray_sentry import system
from tray_sentry.core.text import plain
from tray_sentry.errors import Refused, for_each
from tray_sentry.integrations import guard_script, launcher
from tray_sentry.state import ledger
from tray_sentry.storage import files, text_file
from tray_sentry.storage.text_file import TextFile
from tray_sentry.system import processes
from tray_sentry.system.xdg import config_home

SHELLS = guard_script.TEMPLATES
_BEGIN = "# >>> tray-sentry >>>"
_END = "# <<< tray-sentry <<<"
_BLOCK = re.compile(rf"{_BEGIN}.*?{_END}(\r?\n)?", re.DOTALL)


def script(shell: str) -> str:
    """For the user to load by hand."""
    return guard_script.text(shell)


def _zsh_folder() -> Path:
    """ZDOTDIR is often set in ~/.zshenv without being exported, so only zsh knows it."""
    said = processes.output(["zsh", "-c", "printf '\\0%s\\0' \"${ZDOTDIR:-$HOME}\""]) or b""
    pieces = os.fsdecode(said).split("\0")  # The NULs set it apart from whatever ~/.zshenv prints.
    folder = pieces[-2] if len(pieces) > 2 else os.environ.get("ZDOTDIR")
    return Path(folder or Path.home())


def profile_of(shell: str) -> Path:
    if shell not in SHELLS:
        raise Refused(f"There is no guard for the shell {plain(shell) or 'in use'}, only for {', '.join(SHELLS)}.")
    if shell == "zsh":
        return _zsh_folder() / ".zshrc"
    if shell == "fish":
        return config_home() / "fish" / "config.fish"
    if shell == "bash":
        return system.current().bash_profile()
    return next(iter(system.current().powershell_profiles().values()))


def profiles_of(shell: str) -> dict[str, Path]:
    """By the program that reads each. Windows can have two PowerShells."""
    if shell == "powershell":
        return system.current().powershell_profiles()
    return {shell: profile_of(shell)}


def _read_text(path: Path) -> str:
    return text_file.decode(files.read_if_there(path) or b"").text


def _is_ours(block: str) -> bool:
    """Machines can share a profile, and then each has a block of its own."""
    if any(guard_script.loading_line(shell) in block for shell in SHELLS):
        return True
    user_dir = f"{Path.home()}{os.sep}"
    return f" {user_dir}" in block or f"'{user_dir}" in block


def _replace_our_blocks(text: str, replacement: str) -> str:
    return _BLOCK.sub(lambda block: replacement if _is_ours(block[0]) else block[0], text)


def _holds_ours(path: Path) -> bool:
    try:
        text = _read_text(path)
    except (OSError, ValueError):
        return False
    return any(_is_ours(block[0]) for block in _BLOCK.finditer(text))


def is_installed(shell: str) -> bool:
    return _holds_ours(profile_of(shell))


def is_current(shell: str) -> bool:
    """Whether its profile loads a script that leads to this installation."""
    for path in profiles_of(shell).values():
        if guard_script.loading_line(shell) not in _read_text(path):
            return False
    return files.read_if_there(guard_script.file(shell)) == guard_script.content(shell)


def install(shell: str) -> None:
    """The profile loads a saved script, which starts no Python and is harmless once it is gone."""
    profiles = profiles_of(shell)
    launcher.write()
    files.write(guard_script.file(shell), guard_script.content(shell))
    for_each(profiles, lambda program: _add_block(shell, program, profiles[program]))


def _add_block(shell: str, program: str, path: Path) -> None:
    if shell == "powershell" and (why := system.current().why_scripts_cannot_run(program)):
        raise Refused(why)
    before = files.read_if_there(path)
    profile = text_file.decode(before) if before else TextFile("", guard_script.encoding(shell))
    line = guard_script.loading_line(shell)
    after = profile.holding(_with_block(profile.text, line))
    facts = {}
    if str(path) not in ledger.entries(ledger.SHELL):
        facts["had_ours"] = _holds_ours(path)
    by_hand = f"Add this line to its end yourself: {line}"
    ledger.change_file(ledger.SHELL, path, before, after, by_hand, **facts)


def _with_block(text: str, line: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    block = newline.join([_BEGIN, line, _END, ""])
    text = _replace_our_blocks(text, block)
    if line in text:  # In our block, or where the user pasted it.
        return text
    if text and not text.endswith("\n"):
        text += newline
    return text + block


def _has_guard(shell: str) -> bool:
    try:
        path = profile_of(shell)
        return _holds_ours(path) or guard_script.loading_line(shell) in _read_text(path)
    except (OSError, ValueError):
        return False


def shells_with_guard() -> list[str]:
    """Also those whose profile has the line that the user pasted."""
    return [shell for shell in SHELLS if _has_guard(shell)]


def renew() -> None:
    """Only the saved scripts, and only if the launcher leads to this installation."""
    if not launcher.is_current():
        return
    for shell in shells_with_guard():
        path = guard_script.file(shell)
        files.swap(path, files.read_if_there(path), guard_script.content(shell))


def users_shell() -> str:
    return system.current().login_shell() or "bash"


def switch(on: bool) -> None:
    if on:
        install(users_shell())
    else:
        remove()


def installed_in() -> list[Path]:
    found = []
    for shell in SHELLS:
        found += [path for path in profiles_of(shell).values() if _holds_ours(path)]
    recorded = [Path(name) for name in ledger.entries(ledger.SHELL)]
    return list(dict.fromkeys(found + recorded))


def _without_our_blocks(data: bytes) -> bytes:
    profile = text_file.decode(data)
    return profile.holding(_replace_our_blocks(profile.text, ""))


def remove() -> None:
    for shell in SHELLS:
        files.remove(guard_script.file(shell))
    by_hand = f'The guard is off. Remove the lines from "{_BEGIN}" to "{_END}" yourself.'
    for_each(installed_in(), lambda path: ledger.take_back_file(ledger.SHELL, path, _without_our_blocks, by_hand))

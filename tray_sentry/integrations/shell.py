"""The shell guard: its script for each shell, and the lines in a profile that load it."""

import contextlib
import json
import os
import re
import shlex
from pathlib import Path

from tray_sentry import guard, state, system
from tray_sentry.core import jsonc
from tray_sentry.core.commands import for_powershell
from tray_sentry.core.text import plain
from tray_sentry.errors import Refused, for_each
from tray_sentry.integrations import launcher
from tray_sentry.state import ledger
from tray_sentry.storage import files
from tray_sentry.system import processes, quoting
from tray_sentry.system.xdg import config_home

SHELLS = {"bash": "guard.sh", "zsh": "guard.sh", "fish": "guard.fish", "powershell": "guard.ps1"}
_BEGIN, _END = "# >>> tray-sentry >>>", "# <<< tray-sentry <<<"
_BLOCK = re.compile(rf"{_BEGIN}.*?{_END}(\r?\n)?", re.DOTALL)


def _quote(shell: str, word: str) -> str:
    return {"fish": quoting.for_fish, "powershell": for_powershell}.get(shell, shlex.quote)(word)


def script(shell: str) -> str:
    """It works once the launcher is written."""
    command = launcher.command("guard")
    entry = launcher.script_file() if str(launcher.script_file()) in command else command[0]
    values = {
        "PROGRAM": _quote(shell, command[0]),
        "LAUNCHER": _quote(shell, str(entry)),
        "COMMAND": " ".join(_quote(shell, word) for word in command),
        "GO_HOME": str(guard.GO_HOME),
        "CANCEL": str(guard.CANCEL),
    }
    values["BODY"] = shlex.quote(_filled("guard-body.sh", values))
    return _filled(SHELLS[shell], values)


def _filled(name: str, values: dict[str, str]) -> str:
    template = (Path(__file__).parent / "scripts" / name).read_text("utf-8")
    return re.sub(r"@([A-Z_]+)@", lambda match: values[match[1]], template)


def _zsh_folder() -> Path:
    """ZDOTDIR is often set in ~/.zshenv without being exported, so only zsh knows it."""
    said = processes.output(["zsh", "-c", "printf '\\0%s\\0' \"${ZDOTDIR:-$HOME}\""]) or b""
    folder = os.fsdecode(said.split(b"\0")[-2]) if said.count(b"\0") > 1 else os.environ.get("ZDOTDIR")
    return Path(folder or Path.home())


def profile_of(shell: str) -> Path:
    if shell not in SHELLS:
        raise Refused(f"There is no guard for the shell {plain(shell) or 'in use'}, only for {', '.join(SHELLS)}.")
    if shell == "zsh":
        return _zsh_folder() / ".zshrc"
    if shell == "fish":
        return config_home() / "fish" / "config.fish"
    return system.current().bash_profile() if shell == "bash" else next(iter(profiles_of(shell).values()))


def profiles_of(shell: str) -> dict[str, Path]:
    """By the program that reads each. Windows can have two PowerShells."""
    return system.current().powershell_profiles() if shell == "powershell" else {shell: profile_of(shell)}


def _text_of(data: bytes) -> tuple[str, str]:
    return jsonc.decode(data) if b"\0" in data else (data.decode("utf-8", "surrogateescape"), "utf-8")


def _saved(shell: str) -> Path:
    return Path(state.own_files().guard_script(SHELLS[shell]))


def _saved_script(shell: str) -> bytes:
    return (_mark(shell) + script(shell)).encode("utf-8", "surrogateescape")


def _mark(shell: str) -> str:
    return "\ufeff" if shell == "powershell" else ""  # Windows PowerShell reads UTF-8 only after this.


def _loading_line(shell: str) -> str:
    path = str(_saved(shell))
    word = _quote(shell, path)
    if shell == "powershell" and not path.isascii():  # Windows PowerShell may read the profile as ANSI.
        escaped = json.dumps(path)[1:-1].replace('\\"', '"')
        word = f"([regex]::Unescape({for_powershell(escaped)}))"
    return {
        "fish": f"if test -f {word}; source {word}; end",
        "powershell": f"if (Test-Path -LiteralPath {word}) {{ . {word} }}",
    }.get(shell, f"if [ -f {word} ]; then . {word}; fi")


def _is_ours(block: str) -> bool:
    """Machines can share a profile, and then each has a block of its own."""
    from_user_dir = (f"{before}{Path.home()}{os.sep}" for before in " '")
    return any(text in block for text in (*map(_loading_line, SHELLS), *from_user_dir))


def _holds_ours(path: Path) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return any(_is_ours(match[0]) for match in _BLOCK.finditer(_text_of(files.read_if_there(path) or b"")[0]))
    return False


def is_installed(shell: str) -> bool:
    return _holds_ours(profile_of(shell))


def is_current(shell: str) -> bool:
    """Whether its profile loads a script that leads to this installation."""
    texts = (_text_of(files.read_if_there(path) or b"")[0] for path in profiles_of(shell).values())
    return all(_loading_line(shell) in text for text in texts) and files.read_if_there(_saved(shell)) == _saved_script(
        shell
    )


def install(shell: str) -> None:
    """The profile loads a saved script, which starts no Python and is harmless once it is gone."""
    profiles = profiles_of(shell)
    launcher.write()
    files.write(_saved(shell), _saved_script(shell))
    for_each(profiles, lambda program: _add_block(shell, program, profiles[program]))


def _add_block(shell: str, program: str, path: Path) -> None:
    if shell == "powershell" and (why := system.current().why_scripts_cannot_run(program)):
        raise Refused(why)
    before = files.read_if_there(path)
    text, encoding = _text_of(before) if before else (_mark(shell), "utf-8")
    newline = "\r\n" if "\r\n" in text else "\n"
    line = _loading_line(shell)
    block = newline.join([_BEGIN, line, _END, ""])
    facts = {} if str(path) in ledger.entries(ledger.SHELL) else {"had_ours": _holds_ours(path)}
    if _holds_ours(path):
        text = _BLOCK.sub(lambda match: block if _is_ours(match[0]) else match[0], text)
    elif line not in text:
        text += ("" if text == _mark(shell) or text.endswith("\n") else newline) + block
    by_hand = f"Add this line to its end yourself: {line}"
    ledger.change_file(ledger.SHELL, path, before, text.encode(encoding, "surrogateescape"), by_hand, **facts)


def shells_with_guard() -> list[str]:
    """Also those whose profile has the line that the user pasted."""

    def has_guard(shell: str) -> bool:
        with contextlib.suppress(OSError, ValueError):
            path = profile_of(shell)
            return _holds_ours(path) or _loading_line(shell) in _text_of(files.read_if_there(path) or b"")[0]
        return False

    return list(filter(has_guard, SHELLS))


def renew() -> None:
    """Only the saved scripts, and only if the launcher leads to this installation."""
    for shell in shells_with_guard() if launcher.is_current() else ():
        files.swap(_saved(shell), files.read_if_there(_saved(shell)), _saved_script(shell))


def users_shell() -> str:
    return system.current().login_shell() or "bash"


def switch(on: bool) -> None:
    if on:
        install(users_shell())
    else:
        remove()


def installed_in() -> list[Path]:
    known = filter(_holds_ours, (path for shell in SHELLS for path in profiles_of(shell).values()))
    return list(dict.fromkeys([*known, *map(Path, ledger.entries(ledger.SHELL))]))


def remove() -> None:
    def piecemeal(data: bytes) -> bytes:
        text, encoding = _text_of(data)
        text = _BLOCK.sub(lambda match: "" if _is_ours(match[0]) else match[0], text)
        return text.encode(encoding, "surrogateescape")

    for shell in SHELLS:
        files.remove(_saved(shell))
    by_hand = f'The guard is off. Remove the lines from "{_BEGIN}" to "{_END}" yourself.'
    for_each(installed_in(), lambda path: ledger.take_back_file(ledger.SHELL, path, piecemeal, by_hand))

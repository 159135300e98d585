"""The small script that Claude Code and the shell guard run. It calls `hook.main`."""

import os
import shutil
import sys
from pathlib import Path

import tray_sentry
from tray_sentry import state
from tray_sentry.core.own_files import LAUNCHER_NAME
from tray_sentry.storage import files

NAME = LAUNCHER_NAME
IS_FROZEN = bool(getattr(sys, "frozen", False))
_OBSOLETE_FOLDERS = ("bundles", "listings")
"""Caches that earlier releases kept in the state folder."""

_SCRIPT = """\
# Written by tray-sentry. Starts its hook without the cost of `site`, and fails in silence.
import sys
sys.path.append({packages!a})
try:
    try:
        from tray_sentry.hook import main
    except ImportError:  # An upgrade to another Python has moved the package.
        __import__("site").main()
        from tray_sentry.hook import main
    main({state!a}, sys.argv[1:])
except BaseException:
    pass
"""


def script_file() -> Path:
    return Path(state.own_files().launcher)


def command(*arguments: str) -> list[str]:
    """Runs `hook.main`, once `write` has been called. A frozen build is its own launcher."""
    if IS_FROZEN:
        console_program = Path(sys.executable).with_stem("tray-sentry")
        return [str(console_program), NAME, str(state.folder()), *arguments]
    console_python = sys.executable.replace("pythonw.exe", "python.exe")
    return [console_python, "-I", "-S", str(script_file()), *arguments]


def is_ours(command: list[str]) -> bool:
    """Whether it leads to this user's state folder, and not to that of another machine that shares the profile."""
    return any(_names_own_folder(word) for word in command[1:])


def _names_own_folder(word: str) -> bool:
    path = Path(os.path.expanduser(os.path.expandvars(word)))
    if not path.is_absolute():
        return False
    folder = path.parent if path.stem == NAME else path
    real_folder = Path(os.path.realpath(folder))
    return any(real_folder.is_relative_to(os.path.realpath(own)) for own in (state.folder(), Path.home()))


def _packages() -> str:
    return str(Path(tray_sentry.__file__).parents[1])


def _script() -> bytes:
    return _SCRIPT.format(packages=_packages(), state=str(state.folder())).encode()


def is_current() -> bool:
    """Whether it leads to this installation and this state folder, whichever release wrote it."""
    if IS_FROZEN:
        return True
    script = files.read_if_there(script_file()) or b""
    finds_this_installation = f"sys.path.append({_packages()!a})".encode() in script
    uses_this_state_folder = f"main({str(state.folder())!a}, sys.argv[1:])".encode() in script
    return finds_this_installation and uses_this_state_folder


def write() -> None:
    if not IS_FROZEN and files.read_if_there(script_file()) != _script():
        files.write(script_file(), _script())
    _remove_obsolete_folders()


def renew() -> None:
    """After an upgrade. A launcher that is missing, or leads to another installation, is left as it is."""
    if is_current():
        write()


def remove() -> None:
    files.remove(script_file())
    _remove_obsolete_folders()


def _remove_obsolete_folders() -> None:
    for name in _OBSOLETE_FOLDERS:
        shutil.rmtree(state.folder() / name, ignore_errors=True)

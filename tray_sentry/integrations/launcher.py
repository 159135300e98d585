"""The small script that Claude Code and the shell guard run. It calls `hook.main`."""

import os
import sys
from pathlib import Path

import tray_sentry
from tray_sentry import state
from tray_sentry.core.own_files import LAUNCHER_NAME
from tray_sentry.storage import files

NAME = LAUNCHER_NAME
IS_FROZEN = bool(getattr(sys, "frozen", False))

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
        return [str(Path(sys.executable).with_stem("tray-sentry")), NAME, str(state.folder()), *arguments]
    return [sys.executable.replace("pythonw.exe", "python.exe"), "-I", "-S", str(script_file()), *arguments]


def is_ours(command: list[str]) -> bool:
    """Whether it leads to this user's state folder, and not to that of another machine that shares the profile."""
    paths = (Path(os.path.expanduser(os.path.expandvars(word))) for word in command[1:])
    folders = [path.parent if path.stem == NAME else path for path in paths if path.is_absolute()]
    own = {Path(os.path.realpath(folder)) for folder in (state.folder(), Path.home())}
    return any(own & {real, *real.parents} for real in map(Path, map(os.path.realpath, folders)))


def _script() -> bytes:
    packages = str(Path(tray_sentry.__file__).parents[1])
    return _SCRIPT.format(packages=packages, state=str(state.folder())).encode()


def is_current() -> bool:
    return IS_FROZEN or files.read_if_there(script_file()) == _script()


def write() -> None:
    if not is_current():
        files.write(script_file(), _script())


def remove() -> None:
    files.remove(script_file())

"""A throw-away user folder, for the demo and the self-test."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tray_sentry import state, system
from tray_sentry.state import inbox
from tray_sentry.system.names import TRIAL

_LEAD_ELSEWHERE = (
    "CLAUDE_CONFIG_DIR",
    "ZDOTDIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_CACHE_HOME",
)


@contextlib.contextmanager
def entered(machine: str) -> Iterator[tuple[Path, list[subprocess.Popen[bytes]]]]:
    """Gives the folder, and a list for the processes to end with it. This process stays in its environment."""
    user_dir = Path(os.path.realpath(tempfile.mkdtemp(prefix="demo-")))
    children: list[subprocess.Popen[bytes]] = []
    _move_into(user_dir, machine)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            yield user_dir, children
    finally:
        inbox.WINDOW.send(inbox.QUIT)
        inbox.DAEMON.send(inbox.QUIT)
        for child in children:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(10)
            child.kill()
        if system.current().is_registered():
            system.current().unregister()
        shutil.rmtree(user_dir, ignore_errors=True)


def _move_into(user_dir: Path, machine: str) -> None:
    """Points all that this process and its children would read or write at the throw-away folder."""
    if (authority := Path.home() / ".Xauthority").exists():
        os.environ.setdefault("XAUTHORITY", str(authority))
    if site := sys.modules.get("site"):
        os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())  # `pip install --user` must still be found.
    for name in _LEAD_ELSEWHERE:
        os.environ.pop(name, None)
    os.environ.update(HOME=str(user_dir), USERPROFILE=str(user_dir), COMPUTERNAME=machine)
    os.environ.update({state.VARIABLE: str(user_dir / ".state"), TRIAL: "1"})
    os.environ["WIN_PD_OVERRIDE_PERSONAL"] = str(user_dir / "Documents")  # Windows' known folders ignore the above.
    os.environ["WIN_PD_OVERRIDE_PROGRAMS"] = str(user_dir / "Programs")

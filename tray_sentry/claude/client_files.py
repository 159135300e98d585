"""`.claude.json` and `history.jsonl`, which are opened only with consent, and Claude Code's lock on them."""

import contextlib
import errno
import os
import time
from collections.abc import Iterator

from tray_sentry.core.layout import Layout

_SECONDS_UNTIL_STALE = 12
_SECONDS_TO_WAIT = 15


def config_files(layout: Layout) -> list[str]:
    """It lies in the profile if CLAUDE_CONFIG_DIR names that, and otherwise beside it."""
    user_dir = layout.disk.native(layout.disk.user_dir)
    folders = [layout.root]
    if layout.root == os.path.join(user_dir, ".claude"):
        folders.append(user_dir)
    paths = [os.path.join(folder, ".claude.json") for folder in folders]
    return [path for path in paths if os.path.isfile(path)]


def history_file(layout: Layout) -> str:
    return os.path.join(layout.root, "history.jsonl")


def _try_to_take(lock: str) -> bool:
    try:
        os.mkdir(lock)
    except FileExistsError:
        return False
    return True


def _remove_if_stale(lock: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        if time.time() - os.stat(lock).st_mtime > _SECONDS_UNTIL_STALE:
            os.rmdir(lock)


@contextlib.contextmanager
def client_lock(path: str) -> Iterator[None]:
    lock = path + ".lock"
    deadline = time.monotonic() + _SECONDS_TO_WAIT
    while not _try_to_take(lock):
        _remove_if_stale(lock)
        if time.monotonic() > deadline:
            raise TimeoutError(errno.ETIMEDOUT, "Claude Code keeps it locked", path)
        time.sleep(0.02)
    try:
        yield
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.rmdir(lock)

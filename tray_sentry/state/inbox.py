"""How one of our processes asks something of another: a file in a folder that the other watches."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from tray_sentry import state
from tray_sentry.core.disk import PRIVATE_FOLDER_MODE, retry_if_busy
from tray_sentry.storage import files
from tray_sentry.storage.lock import Lock, is_held

REFRESH = "refresh"
QUIT = "quit"
TEST_NOTIFICATION = "test-notification"
SHOW = "show"
LINK = "link-"
"""Followed by the token of a notification's button."""


@dataclass(frozen=True)
class Inbox:
    """The address of a process of which only one runs at a time."""

    owner: str

    @property
    def folder(self) -> Path:
        return Path(state.own_files().inbox(self.owner))

    def is_running(self) -> bool:
        return is_held(state.own_files().process_lock(self.owner))

    def claim(self) -> Lock | None:
        """Makes this process the owner, unless another is. What was sent to an earlier one is dropped."""
        lock = Lock(state.own_files().process_lock(self.owner), wait=0.2)
        if not lock.acquire():
            return None
        self.take()
        self.open()
        return lock

    def open(self) -> None:
        with contextlib.suppress(OSError):
            self.folder.mkdir(PRIVATE_FOLDER_MODE, exist_ok=True)

    def send(self, request: str, detail: bytes = b"") -> None:
        if not self.folder.is_dir():
            return
        path = self.folder / request
        if detail:
            files.write(path, detail)
        else:  # An empty file fits even on a full disk.
            descriptor = retry_if_busy(lambda: files.open_private(str(path), os.O_WRONLY | os.O_CREAT))
            os.close(descriptor)

    def holds(self, request: str) -> bool:
        return os.path.exists(self.folder / request)

    def take(self) -> dict[str, bytes]:
        requests = {}
        with contextlib.suppress(OSError):
            for name in os.listdir(self.folder):
                if not name.startswith("."):
                    requests[name] = files.read_if_there(self.folder / name) or b""
                    files.remove(self.folder / name)
        return requests


DAEMON = Inbox("daemon")
WINDOW = Inbox("window")

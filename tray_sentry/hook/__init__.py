"""The hook that Claude Code runs: bytes in, at most one line out, and always exit 0. See docs/privacy.md."""

import _thread
import os
import time

from tray_sentry.core.disk import BlindDisk, Disk
from tray_sentry.core.layout import Layout
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.quickjson import load_object
from tray_sentry.hook import reply
from tray_sentry.hook.event import CHECKPOINTS_ONLY, SESSION_START, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

MAX_INPUT = 1024 * 1024
INPUT_SECONDS = 1.0
DISK_SECONDS = 3.5
LAST_SECONDS = 1.0


def main(state_dir: str, arguments: list[str]) -> "NoReturn":
    """What every installed launcher calls, for the shell guard and the plugin too."""
    own = OwnFiles(state_dir)
    name = arguments[0] if arguments else SESSION_START
    if name == "guard":
        from tray_sentry import guard

        os._exit(guard.main(own, arguments[1:]))
    if name == "plugin":
        from tray_sentry import plugin_entry

        os._exit(plugin_entry.main(own))
    _Run(own, name, warns=CHECKPOINTS_ONLY not in arguments).start()


class _Run:
    """One run of the hook. Claude Code waits for it, so a second thread answers if the first is stuck."""

    def __init__(self, own: OwnFiles, name: str, warns: bool) -> None:
        self._own = own
        self._name = name
        self._warns = warns
        self._input: dict[str, Any] | None = None
        self._answering = _thread.allocate_lock()

    def start(self) -> "NoReturn":
        try:
            _thread.start_new_thread(self._stand_by, ())
            self._input = _read_input()
        finally:
            self._answer(Disk())

    def _stand_by(self) -> None:
        time.sleep(INPUT_SECONDS)
        if self._input is None:  # The input never ends.
            _thread.start_new_thread(self._answer, (Disk(),))
        time.sleep(DISK_SECONDS)
        _thread.start_new_thread(self._answer, (BlindDisk(),))  # A mount hangs, so this goes by names alone.
        time.sleep(LAST_SECONDS)
        os._exit(0)

    def _answer(self, disk: Disk) -> "NoReturn":
        try:
            event = Event(self._name, self._input or {}, disk.env)
            output = reply.to(event, Layout(disk), self._own, self._warns).as_bytes(self._name)
            self._answering.acquire()
            os.write(1, output)
        finally:
            os._exit(0)  # Skips the interpreter's clean-up, and any thread that is stuck.


def _read_input() -> "dict[str, Any]":
    """Stops at the end of the object, since the pipe may never close. Input past the limit is drained unread."""
    data = b""
    while chunk := os.read(0, 65536):
        if len(data) >= MAX_INPUT:
            continue
        data += chunk
        if chunk.rstrip().endswith(b"}") and (fields := load_object(data)):
            return fields
    return {}

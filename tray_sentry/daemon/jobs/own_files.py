"""Making the state folder anew after it was deleted."""

import time

from tray_sentry.actions import processes
from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Depth, Step
from tray_sentry.state import inbox
from tray_sentry.storage.lock import Lock

_WAIT_FOR_THE_DELETER = 0.3


class OwnFilesKeeper:
    def __init__(self, lock: Lock | None) -> None:
        self._lock = lock

    def keep(self, context: Context, step: Step) -> None:
        lock = self._lock
        if lock is None or (lock.is_intact() and inbox.DAEMON.folder.is_dir()):
            return
        time.sleep(_WAIT_FOR_THE_DELETER)
        if not lock.is_intact():
            lock.release()
            if not lock.acquire():  # Another daemon has taken over meanwhile.
                context.stop()
                return
            _restore(context, step)
        inbox.DAEMON.open()


def _restore(context: Context, step: Step) -> None:
    with context.catalog.failures.contain("restore tray-sentry's deleted files"):
        processes.restore_own_files(context.prefs)
    for watched in context.watched:
        watched.new_sessions.watermark.save()
    step.is_answer_awaited = True  # The heartbeat is gone too.
    step.deepen(Depth.REVIEW)

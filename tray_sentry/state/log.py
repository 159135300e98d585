"""The log files, and the error boundary that writes to them."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

from tray_sentry.core.text import short_path
from tray_sentry.errors import EXPECTED, Asleep, describe
from tray_sentry.storage import files

_BYTES, _BACKUPS = 512 * 1024, 2


def start(path: str) -> None:
    import logging  # Slow to import, and most commands keep no log.
    from logging.handlers import RotatingFileHandler

    class LogFile(RotatingFileHandler):
        def _open(self) -> Any:
            return open(self.baseFilename, "a", encoding="utf-8", errors="backslashreplace", opener=files.open_private)

    logging.raiseExceptions = False  # A full disk must not stop the work.
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    to_file = LogFile(path, maxBytes=_BYTES, backupCount=_BACKUPS, delay=True)
    to_file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    to_terminal = logging.StreamHandler()
    to_terminal.setLevel(logging.WARNING)
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[to_file, to_terminal], force=True)


def explain(error: BaseException) -> str:
    """Logs a failure, and returns what to tell the user: its own words, or for a bug where the details are."""
    import logging

    logger = logging.getLogger("tray_sentry")
    if isinstance(error, EXPECTED):
        logger.info("%s", describe(error))
        return describe(error)
    logger.error("Unexpected error", exc_info=error)
    paths = [handler.baseFilename for handler in logging.root.handlers if isinstance(handler, logging.FileHandler)]
    details = f" The details are in {short_path(paths[0])}." if paths else ""
    return f"This is a bug in tray-sentry; please report it.{details}"


class Failures:
    """Keeps one failing job from stopping the others. A failure is logged once.

    It stands until its job succeeds, or has not been tried for an hour and so no longer exists.
    """

    def __init__(self) -> None:
        self._problems: dict[str, tuple[str, float]] = {}

    def record(self, job: str, error: Exception) -> None:
        text = self._problems[job][0] if job in self._problems else f"Could not {job}. {explain(error)}"
        self._problems[job] = (text, time.monotonic() + 3600)

    def clear(self, job: Callable[[], str]) -> None:
        """For a job that succeeded. Its name is made only if needed."""
        if self._problems:
            self._problems.pop(job(), None)

    def problems(self) -> list[str]:
        self._problems = {job: entry for job, entry in self._problems.items() if entry[1] > time.monotonic()}
        return [text for text, _ in self._problems.values()][:5]

    @contextlib.contextmanager
    def contain(self, job: str) -> Iterator[None]:
        """`job` completes the sentence "Could not …"."""
        try:
            yield
        except BrokenPipeError:  # Whoever reads our output has gone, so there is no one left to work for.
            raise
        except Asleep:
            self._problems.pop(job, None)
        except Exception as error:
            self.record(job, error)
        else:
            self._problems.pop(job, None)

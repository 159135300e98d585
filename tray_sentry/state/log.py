"""The log files, and the error boundary that writes to them."""

import contextlib
import os
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from tray_sentry.core.disk import PRIVATE_FOLDER_MODE
from tray_sentry.core.text import short_path
from tray_sentry.errors import EXPECTED, Asleep, Problem, describe
from tray_sentry.storage import files

_MAX_BYTES = 512 * 1024
_BACKUPS = 2
_FAILURE_STANDS = 3600
_MAX_FAILURES_SHOWN = 5


def start(path: str) -> None:
    import logging  # Slow to import, and most commands keep no log.
    from logging.handlers import RotatingFileHandler

    class LogFile(RotatingFileHandler):
        def _open(self) -> Any:
            return open(self.baseFilename, "a", encoding="utf-8", errors="backslashreplace", opener=files.open_private)

    logging.raiseExceptions = False  # A full disk must not stop the work.
    os.makedirs(os.path.dirname(path), PRIVATE_FOLDER_MODE, exist_ok=True)
    to_file = LogFile(path, maxBytes=_MAX_BYTES, backupCount=_BACKUPS, delay=True)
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


def problem_of(job: str, error: BaseException) -> Problem:
    """Logs a failure. `job` completes the sentence "Could not …"."""
    if isinstance(error, EXPECTED):
        return Problem(f"Could not {job}. {explain(error)}")
    return Problem(f"Could not {job}.", remedy=explain(error))


class _Failure(NamedTuple):
    problem: Problem
    stands_until: float


class Failures:
    """Keeps one failing job from stopping the others. A failure is logged once.

    It stands until its job succeeds, or has not been tried for an hour and so no longer exists.
    """

    def __init__(self) -> None:
        self._by_job: dict[str, _Failure] = {}

    def record(self, job: str, error: Exception) -> None:
        earlier = self._by_job.get(job)
        problem = earlier.problem if earlier else problem_of(job, error)
        self._by_job[job] = _Failure(problem, time.monotonic() + _FAILURE_STANDS)

    def problems(self) -> list[Problem]:
        uptime = time.monotonic()
        self._by_job = {job: failure for job, failure in self._by_job.items() if failure.stands_until > uptime}
        standing = [failure.problem for failure in self._by_job.values()]
        return standing[:_MAX_FAILURES_SHOWN]

    @contextlib.contextmanager
    def contain(self, job: str) -> Iterator[None]:
        """`job` completes the sentence "Could not …"."""
        try:
            yield
        except BrokenPipeError:  # Whoever reads our output has gone, so there is no one left to work for.
            raise
        except Asleep:
            self._by_job.pop(job, None)
        except Exception as error:
            self.record(job, error)
        else:
            self._by_job.pop(job, None)

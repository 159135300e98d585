"""A progress bar for long runs."""

import contextlib
import sys
import time
from collections.abc import Iterator

from tray_sentry.sessions.scanner import Progress

_SECONDS_UNTIL_SHOWN = 0.4


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Appears only on a terminal, and only once the work has taken long enough to wonder about."""
    began = time.monotonic()
    update_bar: Progress | None = None
    with contextlib.ExitStack() as stack:

        def report(done: int, total: int) -> None:
            nonlocal update_bar
            has_taken_long = time.monotonic() - began > _SECONDS_UNTIL_SHOWN
            if update_bar is None and has_taken_long and sys.stderr.isatty():
                update_bar = stack.enter_context(_shown_bar(label))
            if update_bar is not None:
                update_bar(done, total)

        yield report


@contextlib.contextmanager
def _shown_bar(label: str) -> Iterator[Progress]:
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label)
        yield lambda done, total: bar.update(task, completed=done, total=total)

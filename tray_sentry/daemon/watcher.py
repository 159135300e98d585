"""File events for one profile. They only say where to look; the scanner finds out what is so."""

import contextlib
import errno
import logging
import os
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch

from tray_sentry.claude.projects import SUFFIX
from tray_sentry.core.layout import Layout
from tray_sentry.errors import describe
from tray_sentry.state.heartbeat import WatchMode

_MAX_NAMED = 2000

# Leaving out modifications spares us an event for every line that a running session appends.
_COMINGS_AND_GOINGS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


def start_observer() -> BaseObserver:
    observer = Observer()
    observer.start()
    return observer


def _identity_of(path: str) -> tuple[int, int] | None:
    try:
        facts = os.stat(path)
    except OSError:
        return None
    return facts.st_dev, facts.st_ino


class FolderWatch(events.FileSystemEventHandler):
    """Keeps a watch on whatever folder is at a path, through its being missing, deleted, replaced or relinked."""

    def __init__(
        self, observer: BaseObserver, path: str, on_change: Callable[[list[str]], None], deep: bool, must_poll: str = ""
    ) -> None:
        """`on_change` gets a path's names below the folder, or none if anything may have changed."""
        self._observer = observer
        self._path = path
        self._on_change = on_change
        self._deep = deep
        self._watch: ObservedWatch | None = None
        self._identity: tuple[int, int] | None = None
        self._real = ""
        self.failure = must_poll
        """Why events cannot be had, so that the folder must be polled."""
        self._is_always_polled = bool(must_poll)

    @property
    def mode(self) -> WatchMode:
        if self.failure:
            return WatchMode.POLLING
        return WatchMode.EVENTS if self._watch else WatchMode.WAITING

    def ensure(self, retry: bool = False) -> None:
        identity = _identity_of(self._path)
        is_second_try = retry and bool(self.failure)
        is_due = identity != self._identity or self._has_died() or is_second_try
        if self._is_always_polled or not is_due:
            return
        self.close()
        self._identity = identity
        self.failure = ""
        if identity:
            self._start()
        self._on_change([])

    def _has_died(self) -> bool:
        """A watch on a deleted folder dies quietly, and a new folder may get the old one's inode."""
        emitters = list(self._observer.emitters)
        return any(emitter.watch == self._watch and not emitter.is_alive() for emitter in emitters)

    def _start(self) -> None:
        self._real = os.path.realpath(self._path)  # A watch on a link misses new folders.
        wanted = list(_COMINGS_AND_GOINGS)
        if not self._deep:
            wanted.append(events.FileModifiedEvent)
        try:
            self._watch = self._observer.schedule(self, self._real, recursive=self._deep, event_filter=wanted)
        except OSError as error:
            self.failure = describe(error)

    def give_up(self, cause: str) -> None:
        self.close()
        self.failure = cause

    def close(self) -> None:
        if self._watch:
            with contextlib.suppress(KeyError, OSError):
                self._observer.unschedule(self._watch)
        self._watch = None

    def dispatch(self, event: events.FileSystemEvent) -> None:
        for path in (event.src_path, event.dest_path):
            if path:
                below = os.fsdecode(path)[len(self._real) + 1 :]
                self._on_change(below.split(os.sep) if below else [])


class WatchLimit(logging.Handler):
    """When the system's limit is reached under a running watch, watchdog only logs it."""

    def __init__(self, wake: Callable[[], None]) -> None:
        super().__init__(logging.WARNING)
        self._wake = wake
        self._cause = ""
        logging.getLogger("watchdog").addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        candidates: list[object] = list(record.args or ())
        if record.exc_info:
            candidates.append(record.exc_info[1])
        for error in candidates:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EMFILE):
                self._cause = describe(error)
                self._wake()

    def take(self) -> str:
        """The cause, if the limit was reached since the last call."""
        cause = self._cause
        self._cause = ""
        return cause

    def close(self) -> None:
        logging.getLogger("watchdog").removeHandler(self)
        super().close()


@dataclass
class Changes:
    transcripts: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Ids by bucket."""
    buckets: set[str] = field(default_factory=set)
    """Those that came or went."""
    store: bool = False
    replaced: bool = False


class ProfileWatch:
    def __init__(self, observer: BaseObserver, layout: Layout, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._lock = threading.Lock()
        self._changes = Changes()
        must_poll = "it is another system's" if layout.disk.mount else ""
        self.projects = FolderWatch(observer, layout.projects, self._in_projects, deep=True, must_poll=must_poll)
        self.registry = FolderWatch(observer, layout.registry, lambda names: wake(), deep=False, must_poll=must_poll)

    def _in_projects(self, names: list[str]) -> None:
        is_bucket = len(names) == 1
        is_transcript = len(names) == 2 and names[1].endswith(SUFFIX)
        if names and not is_bucket and not is_transcript:
            return
        with self._lock:
            changes = self._changes
            if is_transcript and len(changes.transcripts[names[0]]) < _MAX_NAMED:
                changes.transcripts[names[0]].add(names[1].removesuffix(SUFFIX))
            elif is_bucket and len(changes.buckets) < _MAX_NAMED:
                changes.buckets.add(names[0])
            elif names:  # Too many to name.
                changes.store = True
            else:
                changes.store = True
                changes.replaced = True
        self._wake()

    def ensure(self, retry: bool) -> None:
        self.projects.ensure(retry)
        self.registry.ensure(retry)

    def take(self) -> Changes:
        with self._lock:
            changes = self._changes
            self._changes = Changes()
        return changes

    def close(self) -> None:
        self.projects.close()
        self.registry.close()

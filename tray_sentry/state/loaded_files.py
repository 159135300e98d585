"""Which files have loaded in one folder, and which losses were told. It outlives the transcripts and the index."""

import time
from collections.abc import Iterable

from tray_sentry.core import identity
from tray_sentry.state.notices import Notices, Topic


class LoadedFiles:
    def __init__(self, notices: Notices, profile: str, folder: str) -> None:
        self._notices = notices
        self._prefix = identity.digest("f", profile, folder) + ":"
        self._loaded = notices.keys_from(Topic.LOADED_FILE, self._prefix)
        self._told = set(notices.times(Topic.FILE_NOT_LOADED))

    @property
    def is_empty(self) -> bool:
        return not self._loaded

    def _key(self, path: str) -> str:
        """A file that was renamed to another letter case is still the same one."""
        return self._prefix + identity.digest("p", path.lower())

    def has(self, path: str) -> bool:
        return self._key(path) in self._loaded

    def add(self, paths: Iterable[str]) -> None:
        if new := {self._key(path) for path in paths} - self._loaded:
            self._notices.set_time(Topic.LOADED_FILE, new, time.time())
            self._loaded |= new

    def was_told(self, key: str) -> bool:
        return key in self._told

    def set_told(self, keys: list[str]) -> None:
        self._notices.set_time(Topic.FILE_NOT_LOADED, keys, time.time())

    def forget_told(self, keys: Iterable[str]) -> None:
        if told := self._told.intersection(keys):
            self._notices.forget(Topic.FILE_NOT_LOADED, told)

"""What a finding is, and which ones the user has dismissed."""

import time
import zlib
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from tray_sentry.audit.advice import Advice
from tray_sentry.core import memory_loss
from tray_sentry.state.notices import Notices, Topic, silence_in_sessions


class Kind(StrEnum):
    MISSING_HOME = "missing-home"
    MOVED_PROJECT = memory_loss.MOVED
    SECOND_CLONE = memory_loss.SECOND_CLONE
    UNLOADED_MEMORY = memory_loss.UNLOADED
    SHARED_MEMORY = "shared-memory"
    SPLIT_STORE = "split-store"
    INDEX_OVERFLOW = "index-overflow"
    STRANDED_MEMORY = "stranded-memory"
    EXPIRING = "expiring"


TITLES: dict[str, str] = {
    Kind.MISSING_HOME: "A project folder is gone",
    Kind.MOVED_PROJECT: "A project moved without its memory",
    Kind.SECOND_CLONE: "A second clone has its own memory",
    Kind.UNLOADED_MEMORY: "A project's notes are no longer loaded",
    Kind.SHARED_MEMORY: "Folders share one memory",
    Kind.SPLIT_STORE: "One folder has two histories",
    Kind.INDEX_OVERFLOW: "MEMORY.md is too long",
    Kind.STRANDED_MEMORY: "Notes that no project uses",
    Kind.EXPIRING: "Sessions are about to be deleted",
}


def _checksum(*words: str) -> str:
    identity = "\0".join(words).encode("utf-8", "surrogatepass")
    return f"{zlib.crc32(identity):08x}"


@dataclass
class Finding:
    kind: Kind
    paths: list[str]
    cause: str
    advice: Advice
    concerns_home: bool = False
    subject: str = ""
    """What stays the same while the finding does, if its paths may grow."""
    profile: str = ""
    items: list[str] = field(default_factory=list)
    """The sessions, notes or folders that it is about, if more can join. A dismissal covers only those."""
    memory_dirs: tuple[str, ...] = ()
    suggestion: str = ""
    """Where a missing home may have gone."""
    loss: memory_loss.MemoryLoss | None = None

    @property
    def id(self) -> str:
        return _checksum(self.profile, self.kind, self.subject or self.paths[0])

    @property
    def message(self) -> str:
        return f"{self.cause} {self.advice.for_terminal()}"

    @property
    def text(self) -> str:
        """Without commands, for where there is a button."""
        return f"{self.cause} {self.advice.text}".strip()

    def as_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "paths": self.paths, "message": self.message, "id": self.id}


class Dismissals:
    def __init__(self, notices: Notices) -> None:
        self._notices = notices
        self._times = notices.times(Topic.DISMISSED_FINDING)

    def cover(self, finding: Finding) -> bool:
        if finding.kind != Kind.EXPIRING and finding.id in self._times:
            return True
        return bool(finding.items) and all(self.cover_item(finding.id, item) for item in finding.items)

    def cover_item(self, finding_id: str, item: str) -> bool:
        return f"{finding_id}:{_checksum(item)}" in self._times

    def time_of(self, finding_id: str) -> float:
        """When it was dismissed as a whole, as release 1.0 did with every kind. 0 if it was not."""
        return self._times.get(finding_id, 0.0)

    def add(self, finding: Finding) -> None:
        """Replaces the earlier dismissal, so that items that are gone are forgotten."""
        self._notices.forget(Topic.DISMISSED_FINDING, [key for key in self._times if key.startswith(finding.id)])
        keys = [f"{finding.id}:{_checksum(item)}" for item in finding.items] or [finding.id]
        self._notices.set_time(Topic.DISMISSED_FINDING, keys, time.time())
        if finding.loss:
            silence_in_sessions(finding.loss.key)

"""What a finding is, and which ones the user has dismissed."""

import time
import zlib
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from tray_sentry import state
from tray_sentry.audit.advice import Advice
from tray_sentry.core import flags, memory_loss
from tray_sentry.core.flags import Flags
from tray_sentry.sessions.index import Index

_DISMISSED = "dismissed-finding"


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
    def __init__(self, index: Index) -> None:
        self._index = index
        self._stamps = index.stamps(_DISMISSED)

    def cover(self, finding: Finding) -> bool:
        if finding.kind != Kind.EXPIRING and finding.id in self._stamps:
            return True
        return bool(finding.items) and all(self.cover_item(finding.id, item) for item in finding.items)

    def cover_item(self, finding_id: str, item: str) -> bool:
        return f"{finding_id}:{_checksum(item)}" in self._stamps

    def time_of(self, finding_id: str) -> float:
        """When it was dismissed as a whole, as release 1.0 did with every kind. 0 if it was not."""
        return self._stamps.get(finding_id, 0.0)

    def add(self, finding: Finding) -> None:
        """Replaces the earlier dismissal, so that items that are gone are forgotten."""
        self._index.unstamp(_DISMISSED, [key for key in self._stamps if key.startswith(finding.id)])
        keys = [f"{finding.id}:{_checksum(item)}" for item in finding.items] or [finding.id]
        self._index.stamp_all(_DISMISSED, keys, time.time())
        if finding.loss:  # The hook cannot read the index.
            Flags(state.own_files(), flags.SILENCED).set(finding.loss.key)

"""What a finding is, and which ones the user has dismissed."""

import time
import zlib
from dataclasses import dataclass, field

from tray_sentry.audit import report_json
from tray_sentry.audit.advice import Advice
from tray_sentry.audit.kinds import MEANINGS, Meaning
from tray_sentry.audit.kinds import Kind as Kind
from tray_sentry.audit.report import FindingRow
from tray_sentry.core import memory_loss
from tray_sentry.state.notices import Notices, Topic, silence_in_sessions

TITLES: dict[str, str] = {kind: meaning.title for kind, meaning in MEANINGS.items()}


def _checksum(*words: str) -> str:
    identity = "\0".join(words).encode("utf-8", "surrogatepass")
    return f"{zlib.crc32(identity):08x}"


def _item_key(finding_id: str, item: str) -> str:
    return f"{finding_id}:{_checksum(item)}"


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
    """Where the folder that is its first path has gone, or may have."""
    is_gone: bool = False
    """Whether that folder is, so that a relink may help."""
    to_set_apart: tuple[str, ...] = ()
    """The folders that share a memory by accident."""
    loss: memory_loss.MemoryLoss | None = None
    silences: tuple[str, ...] = ()
    """The keys of what the hook says about the same, which a dismissal ends too."""
    project: str = ""
    """The home that it is about, if that is none of its paths."""
    own_meaning: Meaning | None = None
    """Where it differs from that of its kind."""

    @property
    def meaning(self) -> Meaning:
        return self.own_meaning or MEANINGS[self.kind]

    @property
    def is_lost_memory(self) -> bool:
        """Whether a project surely lacks its notes or gets another's, which fails the doctor's check of memory."""
        return self.meaning.is_lost_memory or bool(self.to_set_apart)

    @property
    def troubled_paths(self) -> list[str]:
        """What it is about, the chief one first. The folder that has the notes which another lacks is all right."""
        if self.loss and self.loss.kind.has_moved:
            return [self.loss.folder, self.loss.source]
        if self.loss:
            return [self.loss.folder]
        return [self.project, *self.paths] if self.project else self.paths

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

    def as_row(self) -> FindingRow:
        return FindingRow(kind=self.kind, paths=self.paths, message=self.message, id=self.id)

    def as_json(self) -> report_json.Json:
        return report_json.finding_as_json(self.as_row())


class Dismissals:
    def __init__(self, notices: Notices) -> None:
        self._notices = notices
        self._times = notices.times(Topic.DISMISSED_FINDING)

    def cover(self, finding: Finding) -> bool:
        if finding.meaning.dismissal_lasts and finding.id in self._times:
            return True
        return bool(finding.items) and all(self.cover_item(finding.id, item) for item in finding.items)

    def cover_item(self, finding_id: str, item: str) -> bool:
        return _item_key(finding_id, item) in self._times

    def time_of(self, finding_id: str) -> float:
        """When it was dismissed as a whole, as release 1.0 did with every kind. 0 if it was not."""
        return self._times.get(finding_id, 0.0)

    def add(self, finding: Finding) -> None:
        """Replaces the earlier dismissal, so that items that are gone are forgotten."""
        earlier = [key for key in self._times if key.startswith(finding.id)]
        self._notices.forget(Topic.DISMISSED_FINDING, earlier)
        keys = [_item_key(finding.id, item) for item in finding.items]
        if not keys:
            keys = [finding.id]
        self._notices.set_time(Topic.DISMISSED_FINDING, keys, time.time())
        for key in finding.silences:
            silence_in_sessions(key)
        if finding.loss:
            silence_in_sessions(finding.loss.key)

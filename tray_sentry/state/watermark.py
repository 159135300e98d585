"""How far the watch on each profile has come, kept apart from the index so that it outlives one that is lost."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path

from tray_sentry import state
from tray_sentry.state import records
from tray_sentry.storage import files

_BLOCK = 4096


@dataclass
class Watermark:
    profile: str
    since: float
    """When the first watch began. What is older is history, and is never announced."""
    told: float = 0.0
    """The start of the latest session that was dealt with."""

    @classmethod
    def load(cls, profile: str) -> "Watermark | None":
        match records.load(state.own_files().watermarks).get(profile):
            case [float(since), float(told)]:
                return cls(profile, since, told)
        return None

    def save(self) -> None:
        """Padded and written in place, so that it can be updated on a full disk."""
        record = records.load(state.own_files().watermarks) | {self.profile: [self.since, self.told]}
        with contextlib.suppress(OSError):
            path = Path(state.own_files().watermarks)
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with open(path, "r+b" if path.exists() else "wb", opener=files.open_private) as file:
                file.write(json.dumps(record).encode().ljust(_BLOCK))

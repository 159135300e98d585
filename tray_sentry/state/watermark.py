"""How far the watch on a profile has come, and so which sessions are new.

It has a file of its own, which can be updated on a full disk. If the notices are lost, or could not be written, this
still tells what was announced.
"""

import contextlib
import json
from pathlib import Path

from tray_sentry import state
from tray_sentry.state import records
from tray_sentry.state.notices import Notices, Topic
from tray_sentry.storage import files

CLOCK_SLACK = 5.0
_BLOCK = 4096
_BEFORE_A_SET_BACK_CLOCK = 60


class Watermark:
    def __init__(self, notices: Notices, profile: str, now: float) -> None:
        self._notices = notices
        self._profile = profile
        self.is_first_watch = True
        self.since = float(now)
        """When the first watch began. What is older is history, and is never announced."""
        self._told = 0.0
        """The start of the latest session that was dealt with."""
        match records.load(state.own_files().watermarks).get(profile):
            case [float(since), float(told)]:
                self.is_first_watch = False
                self.since = since
                self._told = told
        self._forgotten_until = 0.0
        self._generation = -1
        self.save()

    def save(self) -> None:
        """Padded and written in place, so that it needs no new space."""
        path = Path(state.own_files().watermarks)
        record = records.load(str(path))
        record[self._profile] = [self.since, self._told]
        with contextlib.suppress(OSError):
            files.make_private_folder(path.parent)
            with open(path, "r+b" if path.exists() else "wb", opener=files.open_private) as file:
                file.write(json.dumps(record).encode().ljust(_BLOCK))

    @property
    def edge(self) -> float:
        """A session that started up to then is not new."""
        return max(self.since - CLOCK_SLACK, self._forgotten_until)

    def check(self, now: float) -> None:
        """Call it before each look for new sessions."""
        if self._generation != self._notices.generation:
            self._generation = self._notices.generation
            self._forgotten_until = self._noted(Topic.FORGOTTEN_UNTIL)
            if self._told > self._noted(Topic.LATEST_SESSION):  # The notices lack something that was told.
                self.forget_until(self._told)
        if max(self.since, self._forgotten_until) > now + CLOCK_SLACK:
            self._follow_the_clock_back(now - _BEFORE_A_SET_BACK_CLOCK)

    def _follow_the_clock_back(self, moment: float) -> None:
        self.since = min(self.since, moment)
        self._told = min(self._told, moment)
        self._forgotten_until = min(self._forgotten_until, moment)
        self._note(Topic.FORGOTTEN_UNTIL, self._forgotten_until)
        self.save()

    def forget_until(self, moment: float) -> None:
        """Sessions up to then count as told, though no notice says so."""
        if moment > self._forgotten_until:
            self._forgotten_until = moment
            self._note(Topic.FORGOTTEN_UNTIL, moment)

    def advance(self, started: float, now: float) -> None:
        """For a session that was dealt with."""
        started = min(started, now + CLOCK_SLACK)
        if started > self._told or self._told > now:
            self._told = started
            self._note(Topic.LATEST_SESSION, started)
            self.save()

    def was_ever_guarded(self) -> bool:
        return self._profile in self._notices.times(Topic.GUARDED)

    def set_guarded(self, now: float) -> None:
        self._note(Topic.GUARDED, now)

    def _noted(self, topic: Topic) -> float:
        return self._notices.times(topic).get(self._profile, 0.0)

    def _note(self, topic: Topic, at: float) -> None:
        self._notices.set_time(topic, [self._profile], at)

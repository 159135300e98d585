"""Crash checkpoints in project memory: the autosnap, the reminder, and what a session is told when it arrives."""

import os
import time

from tray_sentry.core import crashes, flags, identity, notes, rule
from tray_sentry.core.flags import Flags
from tray_sentry.core.messages import TAG
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.text import quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tray_sentry.core.checker import FolderChecker

REMIND_EVERY = 1800


def _day(now: float) -> str:
    return time.strftime("%Y%m%d", time.localtime(now))


def path_of(memory_dir: str, now: float, suffix: str) -> str:
    return os.path.join(memory_dir, notes.CHECKPOINT_PREFIX + _day(now) + suffix)


def _changed_within(path: str, seconds: float, now: float) -> bool:
    try:
        return abs(now - os.lstat(path).st_mtime) < seconds
    except OSError:
        return False


def pointer(memory_dir: str, now: float) -> str:
    """Names today's checkpoint and the latest earlier one."""
    found = notes.checkpoints_in(memory_dir)
    today = _day(now)
    earlier = [day for day, _ in found if day < today]
    sentences = []
    if any(day == today for day, _ in found):
        sentences.append(f"Today's checkpoint is {quoted(notes.best_checkpoint(found, today))}.")
    if earlier:
        sentences.append(f"The latest earlier checkpoint is {quoted(notes.best_checkpoint(found, earlier[-1]))}.")
    if not sentences:
        return ""
    which = "it" if len(sentences) == 1 else "them"
    return " ".join([f"{TAG} NOTE:", *sentences, f"Read {which} before you begin, to see where the work stood."])


def reminder(memory_dir: str, own: OwnFiles, now: float, session_id: str = "") -> str:
    """A person's session, which has an id here, gets one with its first prompt. Scripts' runs share theirs."""
    status = path_of(memory_dir, now, notes.STATUS_SUFFIX)
    reminded = Flags(own, flags.REMINDED)
    name = identity.digest("r", memory_dir, session_id)
    is_first = bool(session_id) and not reminded.is_set(name)
    is_recent = _changed_within(status, REMIND_EVERY, now) or _changed_within(reminded.path(name), REMIND_EVERY, now)
    if is_recent and not is_first:
        return ""
    reminded.try_to_set(name)
    return (
        f"{TAG} NOTE: The user keeps crash checkpoints. The status file {quoted(status)} is due for a refresh. "
        "Read it if it exists. Then write the current goal, what is done and the next step into it, now and after "
        "each larger step. Keep what other sessions wrote there."
    )


class Checkpoints:
    """Those of one session. It has none unless it uses a home's memory."""

    def __init__(self, verdict: rule.Verdict, checker: "FolderChecker", own: OwnFiles) -> None:
        self._start = verdict.start
        self._checker = checker
        self._disk = checker.layout.disk
        self._own = own
        self.memory_dir = ""
        if verdict.held.memory_dir and _uses_a_homes_memory(verdict, checker):
            self.memory_dir = verdict.held.memory_dir

    def pointer(self) -> str:
        if not self.memory_dir:
            return ""
        return self._disk.look_natively("", lambda folder: pointer(folder, time.time()), self.memory_dir)

    def reminder(self, session_id: str) -> str:
        def remind(memory_dir: str) -> str:
            return reminder(memory_dir, self._own, time.time(), session_id)

        if not self.memory_dir:
            return ""
        return self._disk.look_natively("", remind, self.memory_dir)

    def snapshot(self, occasion: str, folder: str = "") -> str:
        """Of this session's checkout, or of the one around `folder`. Returns the autosnap's path, if all went well."""
        from tray_sentry.core import autosnaps

        def write(memory_dir: str) -> str:
            now = time.time()
            path = path_of(memory_dir, now, notes.AUTOSNAP_SUFFIX)
            try:
                autosnaps.write_if_due(path, checkout, occasion, now)
            except OSError:  # The doctor reports it.
                return ""
            return path

        if not self.memory_dir:
            return ""
        folder = folder or self._start.path
        around = [path for path, _ in self._checker.layout.checkouts.around(folder)]
        checkout = autosnaps.Checkout([*around, folder][0], self._checker.config.machine, has_git=bool(around))
        return self._disk.look_natively("", write, self.memory_dir)

    def after_crashes(self, is_script: bool) -> tuple[str, str]:
        """For the person and for the model. It also records how the latest that died has left its checkout."""
        dead = crashes.take(self._own, self._start, is_script)
        line = crashes.line(dead, self._start.layout)
        if not dead:
            return "", ""
        from tray_sentry.core import autosnaps

        if self._disk.is_folder(dead[0].folder) and (path := self.snapshot(autosnaps.AFTER_CRASH, dead[0].folder)):
            return line, f"{line} How it left the files is in {quoted(path)}."
        return line, line


def _uses_a_homes_memory(verdict: rule.Verdict, checker: "FolderChecker") -> bool:
    memory_id = verdict.held.memory_id
    if verdict.project and verdict.project.memory_id == memory_id and verdict.status != rule.ALLOWED:
        return True
    return any(checker.place(home).memory_id == memory_id for home in checker.listed.near(verdict.held))

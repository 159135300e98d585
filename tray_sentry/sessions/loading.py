"""What sessions really loaded, from their transcripts. That overrules what their folders made us expect."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator

from tray_sentry.claude import load_record
from tray_sentry.claude.load_record import LoadRecord
from tray_sentry.claude.projects import SUFFIX
from tray_sentry.core import rule
from tray_sentry.core.disk import PRESENT
from tray_sentry.core.layout import Place
from tray_sentry.core.rule import Verdict
from tray_sentry.core.text import plain
from tray_sentry.loaded.comparison import Comparison, compare
from tray_sentry.loaded.files import last_change
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import Session

_MAX_TRIED = 3
"""Of a folder's transcripts."""
_MAIN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", ".claude/AGENTS.md")


def record_in(transcript: str, start: Place) -> LoadRecord | None:
    """None too if it is about another folder, as for a fork, or for two folders with one bucket."""
    try:
        record = load_record.read(transcript)
    except OSError:
        return None
    if record is None or start.layout.flavour.key(record.folder) != start.key:
        return None
    return record


def _stays_in_the_store(start: Place) -> bool:
    store = os.path.join(os.path.realpath(start.layout.projects), "")
    return os.path.realpath(start.history_dir).startswith(store)


def _newest_transcripts(start: Place) -> list[tuple[float, str]]:
    found: list[tuple[float, str]] = []
    if os.path.islink(start.history_dir) and not _stays_in_the_store(start):
        return found
    with contextlib.suppress(OSError), os.scandir(start.history_dir) as entries:
        for entry in entries:
            is_session = entry.name.endswith(SUFFIX) and not entry.name.startswith("agent-")
            with contextlib.suppress(OSError):
                if is_session and entry.is_file(follow_symlinks=False):
                    found.append((entry.stat().st_mtime, entry.path))
    return sorted(found, reverse=True)[:_MAX_TRIED]


def recent_records(start: Place) -> Iterator[LoadRecord]:
    for _, transcript in _newest_transcripts(start):
        if record := record_in(transcript, start):
            yield record


def latest_in(start: Place, project: Place | None) -> Comparison | None:
    """Of the session that last loaded anything there. An older one may have been spoken to since."""
    if start.presence != PRESENT:
        return None
    latest = None
    for modified, transcript in _newest_transcripts(start):
        if latest and latest.at >= modified:
            break
        record = record_in(transcript, start)
        if record and (latest is None or record.at > latest.at):
            latest = record
    return compare(latest, start, project) if latest else None


def for_the_next_start(verdict: Verdict, comparison: Comparison) -> Verdict:
    """Where a file has changed since the record, what we expect of it still counts."""
    disk = verdict.start.layout.disk
    untried = [gap for gap in verdict.gaps if disk.look(0.0, last_change, gap.because_of) > comparison.at]
    result = _overruled(verdict, comparison, comparison.loaded)
    return rule.with_gaps(result, [gap for gap in untried if gap not in result.gaps])


def _overruled(verdict: Verdict, comparison: Comparison, arrived: list[str]) -> Verdict:
    if verdict.status in (rule.UNLISTED, rule.ALLOWED):
        return verdict
    lacks_instructions = bool(comparison.lost_instructions)
    if verdict.status == rule.HOMELESS and not verdict.is_alias:
        lacks_instructions = rule.INSTRUCTIONS in verdict.loses and not _has_those_of(verdict.home, arrived)
    lacks_memory = rule.MEMORY in verdict.loses
    if comparison.unexpected_memory and verdict.home and verdict.home.memory_dir:
        layout = verdict.start.layout
        used = layout.flavour.fold(layout.real_folder(layout.disk.native(comparison.memory_dir)))
        lacks_memory = used != verdict.home.memory_id and (verdict.misplaced or bool(verdict.home.count_notes()))
    result = rule.corrected(verdict, rule.INSTRUCTIONS, is_lost=lacks_instructions)
    result = rule.corrected(result, rule.MEMORY, is_lost=lacks_memory or comparison.lacks_memory)
    result.lost_files = [loss.path for loss in comparison.lost_instructions]
    return result


def _has_those_of(home: Place | None, arrived: list[str]) -> bool:
    if home is None:
        return False
    flavour = home.layout.flavour
    wanted = {flavour.key(flavour.join(home.path, name)) for name in _MAIN_FILES}
    return any(flavour.key(path) in wanted for path in arrived)


def overrule(profile: IndexedProfile, sessions: list[Session]) -> None:
    """Corrects the verdicts on those that are running, and on the latest in each folder."""
    latest = {session.folder: session for session in sorted(sessions, key=lambda session: session.started)}
    for session in sessions:
        if session.live or latest[session.folder] is session:
            with profile.failures.contain(f"read what session {plain(session.id[:8])} loaded"):
                _overrule(profile, session)


def _overrule(profile: IndexedProfile, session: Session) -> None:
    verdict = session.assessment.verdict
    if verdict is None or not session.bucket or verdict.start.presence != PRESENT or verdict.held is not verdict.start:
        return
    record = record_in(profile.scanner.store.path(session.bucket, session.id), verdict.start)
    if record is None:
        return
    comparison = compare(record, verdict.start, verdict.project)
    overruled = _overruled(verdict, comparison, comparison.loaded + comparison.pulled_in)
    session.assessment = dataclasses.replace(session.assessment, verdict=overruled)

"""Turning "this goes there" into steps that overwrite nothing. Planning only reads."""

import functools
import os
import stat
from pathlib import Path

from tray_sentry import state
from tray_sentry.claude.projects import SUFFIX, is_link
from tray_sentry.core import flags
from tray_sentry.core.disk import PRIVATE_FOLDER_MODE, long_path
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import MEMORY_FOLDER
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import Refused
from tray_sentry.rescue import file_moves, journal, own_file_steps, steps, transcript_steps
from tray_sentry.rescue.old_place import Corrections, Journey
from tray_sentry.rescue.plan import Plan, Span
from tray_sentry.rescue.transcript_steps import DropEarlierPart
from tray_sentry.sessions.index import Row
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.storage import files


def is_same_folder(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return one == other


def _mode(path: str) -> int:
    return stat.S_IMODE(os.stat(path).st_mode)


def _names_in(folder: str) -> set[str]:
    return set(os.listdir(folder)) if os.path.isdir(folder) else set()


class Planner:
    def __init__(self, profile: IndexedProfile, plan: Plan) -> None:
        self.profile = profile
        self.store = profile.scanner.store
        self.plan = plan
        self._rescued = Flags(state.own_files(), flags.RESCUED)
        self._is_same_folder = functools.cache(is_same_folder)
        self.bucket_for = functools.cache(self._bucket_for)
        self._names = functools.cache(_names_in)
        self._kept = str(journal.next_folder() / "kept")
        self._planned: dict[str, str] = {}
        """What will be at a path: the file that moves there, or "" for a folder."""
        self._removed: set[str] = set()
        self._relocated: dict[str, str] = {}
        """By session, the present path of the transcript that gets the record of its move."""
        self._origins: dict[str, str] = {}
        """By the present path of a transcript that moves, the folder that it is filed under."""
        self._appended: dict[str, str] = {}
        """By the future path of a transcript, what an earlier step adds to it."""
        self.appended_to: set[str] = set()
        """Files that get a line of ours, which several parts of a plan may want there."""
        self._subagents_beside = functools.cache(profile.scanner.subagents_beside)

    # Files

    def occupant(self, path: str) -> str | None:
        """What will be at a path by then: a file by its present path, "" for a new folder, or None for nothing."""
        if path in self._planned:
            return self._planned[path]
        if path in self._removed or not os.path.lexists(long_path(path)):
            return None
        return path

    def make_folder(self, path: str, mode: int = PRIVATE_FOLDER_MODE, origin: str = "") -> None:
        if self.occupant(path) is None:
            self.make_folder(os.path.dirname(path))
            self.plan.steps.append(steps.MakeFolder(path, mode, origin))
            self._planned[path] = ""
        elif path not in self._planned and not os.path.isdir(long_path(path)):
            raise Refused(f"{short_path(path)} should be a folder, but is not.")

    def remove_folder(self, path: str) -> None:
        """Only if it is empty by then."""
        if os.path.isdir(path) and not is_link(path):
            self.plan.steps.append(steps.RemoveFolder(path, _mode(path)))
            self._removed.add(path)

    def set_aside(self, source: str) -> None:
        """Keeps a link, so that undo has the very file to give back."""
        self.plan.steps.append(steps.Move(source, os.path.join(self._kept, str(len(self.plan.steps)))))

    def _drop_copy(self, source: str, twin: str) -> None:
        if is_link(source):
            self.set_aside(source)
            return
        source = long_path(source)
        facts = os.stat(source)
        step = steps.DropCopy(
            source,
            twin=twin,
            size=facts.st_size,
            digest=file_moves.digest_of_start(source, facts.st_size),
            mode=_mode(source),
            modified_ns=facts.st_mtime_ns,
        )
        self.plan.steps.append(step)

    def _room_for(self, source: str, target: str, may_merge: bool) -> tuple[str, bool]:
        """Where the content ends up, and whether it is there already."""
        wanted = target
        number = 1
        while (occupant := self.occupant(target)) is not None:
            if may_merge and occupant and file_moves.have_same_content(source, occupant):
                return target, True
            number += 1
            stem, extension = os.path.splitext(wanted)
            target = f"{stem}-{number}{extension}"
        return target, False

    def copy(self, source: str, target: str, may_merge: bool = True) -> str:
        """Like `move`, for a file that others still need."""
        target, is_there = self._room_for(source, target, may_merge)
        if not is_there:
            self.make_folder(os.path.dirname(target))
            digest = files.digest(files.read_if_there(Path(long_path(source))))
            self.plan.steps.append(steps.Copy(target, origin=source, digest=digest))
            self._planned[target] = source
        return target

    def move(self, source: str, target: str, may_merge: bool = True) -> str:
        """Returns where the content ends up: an identical file merges, and a different one keeps its place."""
        target, is_there = self._room_for(source, target, may_merge)
        if is_there:
            self._drop_copy(source, target)
            return target
        self.make_folder(os.path.dirname(target))
        self.plan.steps.append(steps.Move(source, target))
        self._planned[target] = source
        return target

    def move_side_folder(self, source: str, target: str) -> None:
        """Merges file by file. Links move as links."""
        if is_link(target):
            raise Refused(f"{short_path(target)} is a link, and is not followed.")
        if self.occupant(target) is None:
            self.make_folder(os.path.dirname(target))
            self.plan.steps.append(steps.MoveFolder(source, target))
            self._planned[target] = source
            return
        if first_copy := self._planned.get(target):  # Two copies of one session meet, and the first is yet to move.
            for name in os.listdir(first_copy):
                self._planned[os.path.join(target, name)] = os.path.join(first_copy, name)
        self.make_folder(target, _mode(source), origin=source)
        for name in sorted(os.listdir(source)):
            path = long_path(os.path.join(source, name))
            destination = os.path.join(target, name)
            if os.path.isdir(path) and not is_link(path):
                self.move_side_folder(path, destination)
            elif is_link(path) or os.path.isfile(path):
                self.move(path, destination)
        self.remove_folder(source)

    # Sessions

    def _bucket_for(self, folder: str) -> str:
        path = os.path.join(self.store.root, os.path.basename(self.profile.layout.history_dir(folder)))
        if not self.store.holds(path):
            raise Refused(
                f"{short_path(path)} is a link to outside Claude Code's projects folder, so it is not followed."
            )
        return path

    def obstacle(self, row: Row, folder: str) -> str:
        """Why a session cannot go to `folder`, if it cannot."""
        source = self.store.path(row.bucket, row.id)
        stays = f"Session {plain(row.id[:8])} stays"
        if is_link(source) or not os.access(source, os.W_OK):
            return f"{stays}: its transcript {short_path(source)} is a link or cannot be written."
        bucket = self.bucket_for(folder)
        occupant = self.occupant(os.path.join(bucket, row.id + SUFFIX))
        if not occupant or self._is_same_folder(os.path.dirname(source), bucket):
            return ""
        if DropEarlierPart.plan(source, occupant) or DropEarlierPart.plan(occupant, source):
            return ""
        return (
            f"{stays}: {short_path(occupant)} is a different transcript with that id. "
            "Both have gone on separately, so move the one that you do not need out of that folder."
        )

    def move_session(self, row: Row, folder: str, keep_time: bool, corrections: Corrections) -> None:
        """As `/cd` does: the transcript and its side folder move, and a record says where to."""
        self.make_folder(self.bucket_for(folder))
        first_step = len(self.plan.steps)
        journey = self.move_files(row, folder)
        self.record_move(journey, first_step, keep_time, corrections)

    def move_files(self, row: Row, folder: str) -> Journey:
        """For one copy of a session. `record_move` follows the last."""
        source = self.store.path(row.bucket, row.id)
        bucket = self.bucket_for(folder)
        target = os.path.join(bucket, row.id + SUFFIX)
        self._origins[source] = row.folder
        survivor = source
        if not self._is_same_folder(os.path.dirname(source), bucket):
            survivor = self._move_transcript(source, target)
            self._move_side_files(row, bucket)
        return Journey(row.id, source=survivor, target=target, origin=self._origins.get(survivor, ""), folder=folder)

    def record_move(self, journey: Journey, first_step: int, keep_time: bool, corrections: Corrections) -> None:
        session_id = journey.session_id
        if self._relocated.get(session_id) != journey.source:
            self._append_records(journey, keep_time, corrections)
        if session_id not in self._relocated:
            self.plan.session_ids.append(session_id)
            corrections.outside_the_transcript(journey)
            if session_id not in self._names(self._rescued.folder):
                self.plan.steps.append(own_file_steps.Touch(self._rescued.path(session_id)))
        self._relocated[session_id] = journey.source
        if len(self.plan.steps) > first_step:
            self.plan.spans.append(Span(session_id, first_step, len(self.plan.steps)))

    def _append_records(self, journey: Journey, keep_time: bool, corrections: Corrections) -> None:
        records = corrections.worktree_record(journey) + transcript_steps.relocation(journey.session_id, journey.folder)
        append = transcript_steps.appending(journey.source, journey.target, records, keep_time)
        append.offset += corrections.rewind(journey)
        self.plan.steps.append(append)
        self._appended[journey.target] = append.data

    def _move_transcript(self, source: str, target: str) -> str:
        """Of two parts of one transcript the longer wins. Returns where the one that ends at `target` is now."""
        occupant = self.occupant(target)
        if occupant and (drop := DropEarlierPart.plan(source, occupant)):
            drop.twin = long_path(target)
            self.plan.steps.append(drop)
            return occupant
        if occupant and (drop := DropEarlierPart.plan(occupant, source)):
            if target in self._appended:  # By an earlier step, for a third copy.
                drop.ending += self._appended[target]
            drop.path = long_path(target)
            self.plan.steps.append(drop)
        self.plan.steps.append(steps.Move(source, target))
        self._planned[target] = source
        return source

    def _move_side_files(self, row: Row, bucket: str) -> None:
        side = self.store.path(row.bucket, row.id).removesuffix(SUFFIX)
        has_side = row.id in self._names(os.path.dirname(side)) and row.id != MEMORY_FOLDER
        if has_side and is_link(side):
            self.move(side, os.path.join(bucket, row.id))
        elif has_side and os.path.isdir(side):
            self.move_side_folder(side, os.path.join(bucket, row.id))
        for path in self._subagents_beside(row.bucket).get(row.id, ()):
            self.move(path, os.path.join(bucket, os.path.basename(path)))

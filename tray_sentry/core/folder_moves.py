"""Whether a project is one that we knew at another path. Only proof counts as a move, and all else is a guess.

Proof is the folder's own identity, whatever lies at the old path now, or a link from the old path to it. A copy has the
same history and files as its original, and a clone the same remote, so those prove nothing.
"""

import os

from tray_sentry.core import commands, flags, identity
from tray_sentry.core.disk import GONE, PRESENT
from tray_sentry.core.flags import Flags
from tray_sentry.core.identity import BIRTH, CHECKOUT, FILES, INODE, REMOTE
from tray_sentry.core.known_projects import KnownProject, KnownProjects, modified_ns
from tray_sentry.core.layout import Layout
from tray_sentry.core.text import counted, folder_name, short_path

_MAX_PARENTS = 20
_MAX_NEIGHBOURS = 400


class Guess:
    def __init__(self, old: str, new: str, is_a_copy: bool) -> None:
        self.old = old
        self.new = new
        self.is_a_copy = is_a_copy
        """Otherwise it is a clone with the same name."""

    @property
    def key(self) -> str:
        return identity.digest("guess", self.new, self.old)

    @property
    def text(self) -> str:
        alike = "the same history or files as" if self.is_a_copy else "the same name and remote as"
        return (
            f"{folder_name(self.new)} has {alike} {short_path(self.old)}, which is gone. "
            "It may be that project, but that is only a guess."
        )

    @property
    def command(self) -> str:
        words = f"{commands.path_word(self.old)} {commands.path_word(self.new)}"
        return f"If it is, `tray-sentry relink {words}` shows what it would bring here."


class GuessByName(Guess):
    """See `core.left_notes`."""

    def __init__(self, old: str, new: str, count: int) -> None:
        super().__init__(old, new, is_a_copy=False)
        self.count = count

    @property
    def text(self) -> str:
        return (
            f"{folder_name(self.new)} has no notes, but {short_path(self.old)}, which is gone, left "
            f"{counted(self.count, 'note')}. It may be that project, but that is only a guess."
        )


class FolderMoves:
    """For one profile. It remembers what `known` saw."""

    def __init__(self, layout: Layout, known: KnownProjects) -> None:
        self._layout = layout
        self._disk = layout.disk
        self._known = known
        self._relinked = Flags(known.own, flags.RELINKED)

    # Proof

    def is_at(self, project: KnownProject, folder: str) -> bool:
        """Whether that very folder lies there now."""
        marks = self._known.marks_of(folder)
        if not _share(project.marks, marks, INODE):
            return False
        if identity.of_kinds(project.marks, BIRTH):
            return _share(project.marks, identity.birth_marks(self._disk, folder), BIRTH)
        # This file system keeps no time of birth, and it may have given the inode to a new folder.
        return _share(project.marks, marks, CHECKOUT + FILES)

    def has_left(self, project: KnownProject) -> bool:
        """Whether it is no longer at its path. A folder that cannot be seen has not left."""
        presence = self._disk.presence(project.path)
        if presence != PRESENT:
            return presence == GONE
        if self._layout.start_dir(project.path) != project.path:
            return True
        if identity.of_kinds(project.marks, BIRTH):
            return not self.is_at(project, project.path)
        return bool(project.marks) and not _share(project.marks, self._known.marks_of(project.path), INODE)

    def awaits_relink(self, project: KnownProject) -> bool:
        """Whether it has left, and sessions or notes of its own are still filed under its old path."""
        bucket = os.path.basename(self._layout.history_dir(project.path))
        if self._relinked.time_of(flags.bucket_name(self._layout.root, bucket)) >= project.last_seen:
            return False
        return self.has_left(project) and has_left_something(self._layout, project.path)

    def proven_origin(self, folder: str, alike: list[KnownProject]) -> KnownProject | None:
        for project in alike:
            if self._layout.history_dir(project.path) == self._layout.history_dir(folder):
                continue  # Renamed to a name that Claude Code cannot tell from the old one, so nothing is lost.
            is_proven = self._layout.start_dir(project.path) == folder or self.is_at(project, folder)
            if is_proven and self.awaits_relink(project):
                return project
        return None

    def whereabouts(self, project: KnownProject) -> str:
        """Where one that has left is now, if it lies at or beside the path of a known project. Otherwise empty."""
        leads_to = self._layout.start_dir(project.path)
        if leads_to != project.path and self._disk.is_folder(leads_to):
            return leads_to
        for folder in self._places_to_search(project.path):
            has_its_inode = identity.inode_mark(self._disk, folder) in project.marks
            if folder != project.path and has_its_inode and self.is_at(project, folder):
                return self._layout.start_dir(folder)
        return ""

    def _places_to_search(self, old_path: str) -> list[str]:
        flavour = self._layout.flavour
        places = [project.path for project in self._known.all()]
        parents = list(dict.fromkeys(map(flavour.parent, [old_path, *places])))
        for parent in parents[:_MAX_PARENTS]:
            places += [flavour.join(parent, name) for name in self._disk.subfolders(parent)[:_MAX_NEIGHBOURS]]
        return list(dict.fromkeys(places))

    def left_from(self, path: str) -> KnownProject | None:
        """The project that was at that path, and is waiting for its relink."""
        return next(filter(self.awaits_relink, self._known.all_at(path)), None)

    def is_husk(self, folder: str) -> bool:
        """Whether its project has left, and it holds only what an editor or a build has written again."""
        if not self._disk.is_folder(folder) or not self.left_from(folder):
            return False
        files = set(self._disk.names(folder)) - set(self._disk.subfolders(folder))
        has_git = self._disk.exists(self._layout.flavour.join(folder, ".git"))
        return not has_git and all(name.startswith(".") for name in files)

    def taken_by_a_stranger_at(self, path: str) -> float:
        """When the folder at that path took the place of an unrelated project. Zero if it took none's."""
        known = self._known.all_at(path)
        earlier = [project for project in known if self.has_left(project) and not self.is_kin(project, path)]
        if not earlier:
            return 0
        last_seen = max(project.last_seen for project in earlier)
        return max(last_seen, identity.birth_time(self._disk, path))

    def is_kin(self, project: KnownProject, folder: str) -> bool:
        """Whether one is a copy or a clone of the other."""
        marks = self._known.marks_of(folder)
        is_a_clone = not set(identity.marks_of_clones(marks)).isdisjoint(project.marks)
        return is_a_clone or _share(project.marks, marks, CHECKOUT + FILES)

    # Guesses

    def guessed_origin(self, folder: str, alike: list[KnownProject]) -> Guess | None:
        """None if several fit."""
        guesses = [guess for project in alike if (guess := self.guess(project, folder))]
        return guesses[0] if len(guesses) == 1 else None

    def guess(self, project: KnownProject, folder: str) -> Guess | None:
        marks = self._known.marks_of(folder)
        is_a_copy = _share(project.marks, marks, CHECKOUT + FILES)
        # A starter is cloned for many projects, and each of those gets a name of its own.
        has_its_name = self._layout.flavour.name_of(project.path) == self._layout.flavour.name_of(folder)
        if not (is_a_copy or (has_its_name and _share(project.marks, marks, REMOTE))):
            return None
        if self._disk.presence(project.path) != GONE or not self.awaits_relink(project):
            return None
        if self.were_side_by_side(project.path, project.last_seen, folder) or self.whereabouts(project):
            return None
        return Guess(project.path, folder, is_a_copy)

    def were_side_by_side(self, gone: str, last_seen: float, folder: str) -> bool:
        """Whether `folder` was there already when the other was last seen or used."""
        last_sign = max(last_seen, _last_session(self._layout, gone))
        first_signs = [known.first_seen for known in self._known.all_at(folder)]
        if born := identity.birth_time(self._disk, folder):
            first_signs.append(born)
        return any(sign < last_sign for sign in first_signs)


def _share(marks: list[str], others: list[str], kinds: str) -> bool:
    return not set(identity.of_kinds(marks, kinds)).isdisjoint(others)


def _sessions_under(layout: Layout, path: str) -> list[str]:
    bucket = layout.history_dir(path)
    try:
        names = os.listdir(bucket)
    except OSError:
        return []
    return [os.path.join(bucket, name) for name in names if name.endswith(".jsonl") and not name.startswith("agent-")]


def _last_session(layout: Layout, path: str) -> float:
    return max(map(modified_ns, _sessions_under(layout, path)), default=0) / 1e9


def has_left_something(layout: Layout, path: str) -> bool:
    """Whether sessions or notes are filed under that path."""
    return bool(_sessions_under(layout, path) or layout.count_notes(layout.own_memory(path)))

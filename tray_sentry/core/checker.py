"""Gathers the facts that the rule needs, and no more."""

from tray_sentry.core import find_losses, gaps, memory_choices, memory_loss, rule
from tray_sentry.core.config import Config, load, locate
from tray_sentry.core.disk import GONE, PRESENT, UNKNOWN
from tray_sentry.core.known_folders import temporary_source
from tray_sentry.core.known_projects import KnownProjects, modified_ns
from tray_sentry.core.layout import Layout, Place, Twin
from tray_sentry.core.listed_homes import FEW, ListedHomes, is_hidden_from
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.paths import Key, contains, covers
from tray_sentry.core.traits import Traits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from tray_sentry.core.folder_moves import Guess
    from tray_sentry.core.left_notes import LeftNotes
    from tray_sentry.core.prefs import Prefs

CHOICES = 3


class FolderChecker:
    """Checks folders against one config. It remembers what it saw, so make a new one to see changes."""

    def __init__(self, layout: Layout, config: Config, own: OwnFiles) -> None:
        self.layout = layout
        self.config = config
        self.flavour = layout.flavour
        layout.forget()
        self.listed = ListedHomes(layout, config.homes)
        self.read_known_projects(own)
        self._patterns = {self.flavour.key(home) for home in config.homes}
        self._stars = [self.flavour.key(home) for home in config.homes if "*" in home]
        self._places: dict[str, Place] = {}
        self._automatic_statuses: dict[str, tuple[str, str]] = {}
        self._allowed_prefixes: list[Key] | None = None
        self._allowed_dirs: list[Key] | None = None

    def read_known_projects(self, own: OwnFiles) -> None:
        self.known = KnownProjects(self.layout, own)
        self.traits = Traits(self.layout, self.known)
        self._left_notes: LeftNotes | None = None
        self._losses: dict[str, memory_loss.MemoryLoss | None] = {}

    @property
    def left_notes(self) -> "LeftNotes":
        if self._left_notes is None:
            from tray_sentry.core.left_notes import LeftNotes  # A home with notes never needs it.

            self._left_notes = LeftNotes(self.layout, self.known)
        return self._left_notes

    @classmethod
    def load(cls, layout: Layout, own: OwnFiles, prefs: "Prefs") -> "FolderChecker":
        """With the config as it is on the disk. Raises ConfigError."""
        path = locate(layout.root, layout.disk)
        config = load(path, layout.disk, earlier_name=prefs.machine)
        return cls(layout, config, own)

    def is_listed(self, start_dir: str) -> bool:
        """By its name alone."""
        key = self.flavour.key(start_dir)
        if key in self._patterns:
            return True
        return any(len(star) == len(key) and covers(star, key) for star in self._stars)

    def automatic_status(self, folder: str) -> tuple[str, str]:
        if folder not in self._automatic_statuses:
            self._automatic_statuses[folder] = rule.decide_automatically(folder, self.traits)
        return self._automatic_statuses[folder]

    def place(self, start_dir: str) -> Place:
        if start_dir not in self._places:
            self._places[start_dir] = self.layout.place(start_dir)
        return self._places[start_dir]

    def verdict(self, folder: str, earlier_twins: list[Twin] | None = None) -> rule.Verdict:
        """`earlier_twins` stand in for a worktree that has been removed since."""
        return self.with_memory_loss(self.placement(folder, earlier_twins))

    def placement(self, folder: str, earlier_twins: list[Twin] | None = None) -> rule.Verdict:
        """The verdict, but for what the list of known projects tells of lost memory."""
        start = self.place(self.layout.start_dir(folder))
        if start.presence != PRESENT:
            self._recall_worktree(start, earlier_twins)
        verdict = self._by_list(start)
        if not self.config.is_guarded:
            return verdict
        is_allowed = verdict.status != rule.HOME and rule.is_allowed(start.key, self._prefixes(), self._dirs())
        if self.config.auto_homes and verdict.status not in (rule.HOME, rule.WORKTREE):
            verdict = self._automatic(verdict)
        if verdict.status == rule.SUBDIR:
            verdict = self._unless_its_project_has_left(verdict)
        verdict.is_lenient = self.config.auto_homes
        if is_allowed:
            verdict.status = rule.ALLOWED
        if verdict.suggested and verdict.suggested.presence == GONE:
            verdict.suggested = None
        if start.presence == PRESENT and verdict.status in (rule.HOME, rule.WORKTREE, rule.SUBDIR):
            return rule.with_gaps(verdict, gaps.find(start, verdict.project))
        return verdict

    def _by_list(self, start: Place) -> rule.Verdict:
        if self.is_listed(start.path):
            return rule.in_project(rule.HOME, start, start)
        homes = [self.place(path) for path in self.listed.near(start)]
        homes += self._homes_by_name(start)
        return rule.decide(start, homes, self.only_home())

    def _unless_its_project_has_left(self, subdir: rule.Verdict) -> rule.Verdict:
        """A project that has left a folder with a CLAUDE.md was never a subfolder of it. It waits for its relink."""
        start = subdir.start
        around = subdir.project
        assert around is not None
        if start.in_worktree or not contains(around.key, start.key):
            return subdir
        between = self.flavour.lineage(start.path)[: len(start.key) - len(around.key)]
        gone = next((folder for folder in between if self._has_lost_its_project(folder, around)), None)
        if gone is None:
            return subdir
        if not self.config.auto_homes:
            return rule.outside_projects(start, around)
        return rule.in_project(rule.HOME if gone == start.path else rule.SUBDIR, start, self.place(gone))

    def _has_lost_its_project(self, folder: str, around: Place) -> bool:
        if self.known.at(folder):
            from tray_sentry.core.folder_moves import FolderMoves

            return FolderMoves(self.layout, self.known).left_from(folder) is not None
        # We never saw it. Directly in a folder that is no repository and holds projects, it most likely was one.
        is_directly_in = self.flavour.parent(folder) == around.path
        if not (self.config.auto_homes and is_directly_in) or around.twins or self.layout.disk.presence(folder) != GONE:
            return False
        return any(self.traits.projects_in(around.path))

    def guessed_move(self, verdict: rule.Verdict) -> "Guess | None":
        """For a project that has no loss that is proven."""
        project = verdict.project or verdict.start
        if verdict.memory_loss or verdict.status == rule.ALLOWED or (self.config.auto_homes and not verdict.project):
            return None
        return self._guessed_by_likeness(verdict, project) or self.guessed_by_name(verdict)

    def guessed_by_name(self, verdict: rule.Verdict) -> "Guess | None":
        if verdict.status != rule.HOME or self.traits.has_own_notes(verdict.start.path):
            return None
        old = self.left_notes.earlier_path(verdict.start)
        if not old or self._is_throwaway(old) or self._is_throwaway(verdict.start.path):
            return None
        from tray_sentry.core.folder_moves import FolderMoves, GuessByName

        project = self.known.at(old)
        if project and FolderMoves(self.layout, self.known).whereabouts(project):
            return None
        return GuessByName(old, verdict.start.path, self.layout.count_notes(self.layout.own_memory(old)))

    def _guessed_by_likeness(self, verdict: rule.Verdict, project: Place) -> "Guess | None":
        others = find_losses.alike(self.known, project)
        if not others or self._is_throwaway(project.path):
            return None
        from tray_sentry.core.folder_moves import FolderMoves

        guess = FolderMoves(self.layout, self.known).guessed_origin(project.path, others)
        if guess is None or self._is_throwaway(guess.old):
            return None
        is_watched = self.config.auto_homes or verdict.project or self.is_listed(guess.old)
        return guess if is_watched else None

    def only_home(self) -> Place | None:
        """The one that every session is meant for, on a machine that has just one."""
        paths = self.listed.paths()
        if self.config.auto_homes or len(paths) != 1:
            return None
        return self.place(paths[0])

    def with_memory_loss(self, verdict: rule.Verdict) -> rule.Verdict:
        if verdict.start.presence == PRESENT and verdict.status not in (rule.ALLOWED, rule.UNLISTED):
            verdict.memory_loss = self._memory_loss(verdict)
        if verdict.memory_loss and rule.MEMORY not in verdict.loses:
            verdict.loses = (rule.MEMORY, *verdict.loses)
        return verdict

    def _automatic(self, by_list: rule.Verdict) -> rule.Verdict:
        """The verdict with automatic homes, for a start that is no listed home."""
        start = by_list.start
        status, owner = self._status_and_owner(start)
        if status == rule.HOMELESS:
            return self._outside_projects(start)
        home = self._automatic_home(owner or start.path)
        listed_home = by_list.project if by_list.status == rule.SUBDIR else None
        if listed_home and status in (rule.UNDECIDED, rule.SUBDIR):
            is_automatic_home_nearer = bool(owner) and contains(listed_home.key, home.key)
            if not is_automatic_home_nearer:
                return by_list
        if status == rule.UNDECIDED:  # A new project.
            status = rule.HOME
        return rule.in_project(status, start, home)

    def _status_and_owner(self, start: Place) -> tuple[str, str]:
        if start.presence == PRESENT or not start.in_worktree:
            return self.automatic_status(start.path)
        _, position = start.twins[0]  # Only what we remember tells of this worktree now.
        status = rule.SUBDIR if position else rule.WORKTREE
        return status, start.memory_root

    def _outside_projects(self, start: Place) -> rule.Verdict:
        canonical = self.listed.canonical()
        verdict = rule.outside_projects(start, self.place(canonical) if canonical else None)
        verdict.is_quiet = self.traits.is_everyday(start.path)
        return verdict

    def _automatic_home(self, folder: str) -> Place:
        """A worktree's home is its main checkout. That of a bare repository stays a project of its own."""
        place = self.place(folder)
        if place.in_worktree and self.traits.is_worktree(place.path) and self.traits.is_marked(place.memory_root):
            return self.place(place.memory_root)
        return place

    def _memory_loss(self, verdict: rule.Verdict) -> memory_loss.MemoryLoss | None:
        choice = memory_choices.read(self.known.own, verdict.start.path)
        if loss := find_losses.of_choice(verdict.start, choice):
            return loss
        if self._may_have_been_a_home(verdict) and (loss := find_losses.unloaded(self.layout, verdict.start, choice)):
            return loss
        if self.config.auto_homes and not verdict.project:
            return None
        project = verdict.project or verdict.start
        if project.memory_root == project.path or self.traits.is_everyday(project.memory_root):
            return self._loss_of_project(project, verdict)
        loss = self._loss_of_project(self.place(project.memory_root), verdict)
        if not project.memory_is_set or project.in_worktree or (loss and loss.kind.has_moved):
            return loss
        return self._loss_of_project(project, verdict)  # Its memory is not its repository's.

    def _loss_of_project(self, project: Place, verdict: rule.Verdict) -> memory_loss.MemoryLoss | None:
        if project.path not in self._losses:
            loss = find_losses.moved_or_cloned(self.layout, self.known, project)
            if loss and not self._matters(loss, verdict):
                loss = None
            self._losses[project.path] = loss
        return self._losses[project.path]

    def _may_have_been_a_home(self, verdict: rule.Verdict) -> bool:
        if verdict.status == rule.SUBDIR:
            return self.config.auto_homes
        return verdict.status == rule.HOME

    def _matters(self, loss: memory_loss.MemoryLoss, verdict: rule.Verdict) -> bool:
        if self._is_throwaway(loss.folder) and (loss.kind.may_be_intended or self._is_throwaway(loss.source)):
            return False
        if loss.kind.may_be_intended and self.is_listed(loss.folder):
            return not self.place(loss.folder).count_notes()  # With notes, it is kept apart on purpose.
        if self.config.auto_homes or verdict.project:
            return True
        return self.is_listed(loss.source) or loss.source in self.listed

    def _is_throwaway(self, folder: str) -> bool:
        return bool(temporary_source(folder)) and not self.is_listed(folder)

    def is_project_of_its_own(self, verdict: rule.Verdict) -> bool:
        """Whether a misplaced start lies in a project that is not the one it is measured against, listed or not."""
        start = verdict.start
        if verdict.project:
            if verdict.is_alias:
                return False
            is_in_nested_checkout = len(start.twins) > len(verdict.project.twins)
            return self.traits.is_marked(start.path) or is_in_nested_checkout
        status, _ = rule.decide_automatically(start.path, self.traits)
        if status == rule.UNDECIDED:
            return self.traits.is_in_repository(start.path)
        return status != rule.HOMELESS

    def holds_listed_homes(self, folder: str) -> bool:
        return len(self.listed.beneath(folder)) > 1

    def is_above_several(self, verdict: rule.Verdict) -> bool:
        """Whether the start is a home that is no repository and holds other homes, as ~/code with a CLAUDE.md does."""
        start = verdict.start
        if verdict.project is None or verdict.project.key != start.key or start.twins:
            return False
        if self.config.auto_homes and self.traits.holds_several_projects(start.path):
            return True
        return self.holds_listed_homes(start.path)

    def is_at_home_in_one(self, verdict: rule.Verdict) -> bool:
        """Whether all that lies in the start folder is one project, whose memory a start there loads."""
        return verdict.status in (rule.HOME, rule.WORKTREE) and not self.is_above_several(verdict)

    def choices(self, start_dir: str = "", limit: int = CHOICES) -> list[str]:
        """The likeliest homes for a start that belongs to none: those beneath it, and then by last use."""
        found: list[str] = []
        for folder in self._candidates(start_dir):
            if folder not in found and folder != start_dir and self.layout.disk.is_folder(folder):
                found.append(folder)
                if len(found) == limit:
                    break
        return found

    def _candidates(self, start_dir: str) -> "Iterator[str]":
        if start_dir:
            yield from self._automatic_homes_among(self.known.used(beneath=start_dir))
            yield from self._listed_by_last_use(beneath=start_dir)
            yield from self._automatic_homes_among(self.traits.projects_in(start_dir))
        yield from self._automatic_homes_among(self.known.used())
        yield from self._listed_by_last_use(beneath="")

    def _automatic_homes_among(self, folders: "Iterable[str]") -> "Iterator[str]":
        if not self.config.auto_homes:
            return
        for folder in folders:
            status, _ = rule.decide_automatically(folder, self.traits)
            is_new_project = status == rule.UNDECIDED and not temporary_source(folder)
            if status == rule.HOME or is_new_project or self.is_listed(folder):
                yield folder

    def _listed_by_last_use(self, beneath: str) -> "Iterator[str]":
        homes = self.listed.beneath(beneath)
        if len(homes) <= FEW:
            yield from sorted(homes, key=self._last_use, reverse=True)
            return
        for path in self.known.used(beneath):  # Too many to ask each, but this list has them in that order.
            if path in self.listed:
                yield path
        yield from homes

    def _last_use(self, home: str) -> int:
        return modified_ns(self.layout.history_dir(home))

    def homes(self) -> list[Place]:
        """Every listed home, with `*` filled in from the disk; the canonical one first."""
        return [self.place(path) for path in self.listed.paths()]

    def _homes_by_name(self, start: Place) -> list[Place]:
        """The homes of a `*` that hold the start. A listing lacks those that have gone, and those past its limit."""
        lineage = self.flavour.lineage(start.path)
        homes = []
        for pattern in self._stars:
            if not covers(pattern, start.key):
                continue
            if start.presence == PRESENT and any(map(is_hidden_from, pattern, start.key)):
                continue
            levels_up = len(start.key) - len(pattern)
            homes.append(self.place(lineage[levels_up]))
        return homes

    def _recall_worktree(self, start: Place, earlier_twins: list[Twin] | None) -> None:
        """For a start that cannot be seen: what was recorded, or what a repository lists, may show a worktree."""
        twins = earlier_twins
        if not twins and start.presence == UNKNOWN:
            twins = self._twins_by_listing(start)
        if not twins:
            return
        repository, _ = twins[0]
        main = self.layout.place(repository)
        start.twins = twins
        start.in_worktree = True
        start.memory_root = main.path
        start.memory_dir = main.memory_dir
        start.memory_id = main.memory_id

    def _twins_by_listing(self, start: Place) -> list[Twin]:
        repositories = {home.memory_root for home in self.homes() if home.twins}
        for repository in repositories:
            for worktree in self.layout.checkouts.worktrees(repository):
                key = self.flavour.key(worktree)
                if contains(key, start.key):
                    return [(repository, start.key[len(key) :])]
        return []

    def _prefixes(self) -> list[Key]:
        """The allowed prefixes. A link to a root would allow every folder, so it does not count."""
        if self._allowed_prefixes is None:
            keys = self._as_written_and_resolved(self.config.prefixes)
            self._allowed_prefixes = [key for key in keys if len(key) > 1]
        return self._allowed_prefixes

    def _dirs(self) -> list[Key]:
        """The allowed folders."""
        if self._allowed_dirs is None:
            self._allowed_dirs = self._as_written_and_resolved(self.config.dirs)
        return self._allowed_dirs

    def _as_written_and_resolved(self, folders: list[str]) -> list[Key]:
        resolved = [self.layout.start_dir(folder) for folder in folders]
        return [self.flavour.key(folder) for folder in folders + resolved]

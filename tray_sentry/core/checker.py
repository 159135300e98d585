"""Gathers the facts that the rule needs, and no more."""

from tray_sentry.core import memory_loss, rule
from tray_sentry.core.config import Config, load, locate
from tray_sentry.core.disk import GONE, PRESENT, UNKNOWN
from tray_sentry.core.known_projects import KnownProjects, modified_ns
from tray_sentry.core.layout import Layout, Place, Twin
from tray_sentry.core.listed_homes import FEW, ListedHomes, is_hidden_from
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.paths import Key, contains, covers
from tray_sentry.core.traits import Traits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tray_sentry.core.prefs import Prefs

CHOICES = 3


class FolderChecker:
    """Checks folders against one config. It remembers what it saw, so make a new one to see changes."""

    def __init__(self, layout: Layout, config: Config, own: OwnFiles) -> None:
        self.layout, self.config = layout, config
        self.flavour = layout.flavour
        layout.forget()
        self.listed = ListedHomes(layout, config.homes)
        self.read_known_projects(own)
        self._patterns = {self.flavour.key(home) for home in config.homes}
        self._stars = [self.flavour.key(home) for home in config.homes if "*" in home]
        self._prefixes = [self.flavour.key(prefix) for prefix in config.prefixes]
        self._dirs = [self.flavour.key(folder) for folder in config.dirs]
        self._places: dict[str, Place] = {}
        self._automatic_statuses: dict[str, tuple[str, str]] = {}
        self._resolved: tuple[list[Key], list[Key]] | None = None

    def read_known_projects(self, own: OwnFiles) -> None:
        self.known = KnownProjects(self.layout, own)
        self.traits = Traits(self.layout, self.known)
        self._losses: dict[str, memory_loss.MemoryLoss | None] = {}

    @classmethod
    def load(cls, layout: Layout, own: OwnFiles, prefs: "Prefs") -> "FolderChecker":
        """With the config as it is on the disk. Raises ConfigError."""
        return cls(layout, load(locate(layout.root, layout.disk), layout.disk, prefs.machine), own)

    def is_listed(self, start_dir: str) -> bool:
        """By its name alone."""
        if not self._patterns:
            return False
        key = self.flavour.key(start_dir)
        return key in self._patterns or any(len(star) == len(key) and covers(star, key) for star in self._stars)

    def automatic_status(self, folder: str) -> tuple[str, str]:
        if folder not in self._automatic_statuses:
            self._automatic_statuses[folder] = rule.decide_automatically(folder, self.traits)
        return self._automatic_statuses[folder]

    def is_surely_fine(self, folder: str) -> bool:
        """A quick look, which settles it for most folders that are not misplaced."""
        start = self.layout.start_dir(folder)
        if self.is_listed(start):
            return True
        return self.config.auto_homes and rule.decide_automatically(start, self.traits)[0] in (rule.HOME, rule.WORKTREE)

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
            twins = earlier_twins or (self._twins_by_listing(start) if start.presence == UNKNOWN else None)
            if twins:
                self._as_worktree(start, twins)
        if self.is_listed(start.path):
            verdict = rule.in_project(rule.HOME, start, start)
        else:
            homes = list(map(self.place, self.listed.near(start)))
            verdict = rule.decide(start, homes + self._homes_by_name(start), self.listed.are_many())
        if not self.config.is_guarded:
            return verdict
        is_allowed = verdict.status != rule.HOME and rule.is_allowed(start.key, *self._allowed())
        if self.config.auto_homes and verdict.status not in (rule.HOME, rule.WORKTREE):
            verdict = self._automatic(verdict)
        if is_allowed:
            verdict.status = rule.ALLOWED
        if verdict.suggested and verdict.suggested.presence == GONE:
            verdict.suggested = None
        return verdict

    def with_memory_loss(self, verdict: rule.Verdict) -> rule.Verdict:
        if verdict.start.presence == PRESENT and verdict.status not in (rule.ALLOWED, rule.UNLISTED):
            verdict.memory_loss = self._memory_loss(verdict)
        if verdict.memory_loss and rule.MEMORY not in verdict.loses:
            verdict.loses = (rule.MEMORY, *verdict.loses)
        return verdict

    def _automatic(self, by_list: rule.Verdict) -> rule.Verdict:
        start = by_list.start
        if start.presence != PRESENT and start.in_worktree:  # Only what we remember tells of it now.
            status, owner = rule.SUBDIR if start.twins[0][1] else rule.WORKTREE, start.memory_root
        else:
            status, owner = self.automatic_status(start.path)
        if status == rule.HOMELESS:
            verdict = rule.outside_projects(start, next(map(self.place, self.listed.paths()), None))
            verdict.is_quiet = self.traits.is_everyday(start.path)
            return verdict
        home = self.place(owner or start.path)
        if home.in_worktree and self.traits.is_worktree(home.path) and self.traits.is_marked(home.memory_root):
            home = self.place(home.memory_root)  # That of a bare repository stays a project of its own.
        listed = by_list.project if by_list.status == rule.SUBDIR else None
        if listed and status in ("", rule.SUBDIR) and not (owner and contains(listed.key, home.key)):
            return by_list
        return rule.in_project(status or rule.HOME, start, home)

    def _memory_loss(self, verdict: rule.Verdict) -> memory_loss.MemoryLoss | None:
        start = verdict.start
        may_have_been_a_home = verdict.status == rule.HOME or (verdict.status == rule.SUBDIR and self.config.auto_homes)
        if may_have_been_a_home and (loss := memory_loss.unloaded(self.layout, start)):
            return loss
        if self.config.auto_homes and not verdict.project:
            return None
        project = verdict.project or start
        if project.memory_root != project.path and not self.traits.is_everyday(project.memory_root):
            project = self.place(project.memory_root)
        if project.path not in self._losses:
            loss = memory_loss.moved_or_cloned(self.layout, self.known, project)
            self._losses[project.path] = loss if loss and self._matters(loss, verdict) else None
        return self._losses[project.path]

    def _matters(self, loss: memory_loss.MemoryLoss, verdict: rule.Verdict) -> bool:
        if loss.kind == memory_loss.SECOND_CLONE and self.is_listed(loss.folder):
            return not self.place(loss.folder).count_notes()  # With notes, it is kept apart on purpose.
        return (
            bool(self.config.auto_homes or verdict.project) or self.is_listed(loss.source) or loss.source in self.listed
        )

    def is_project_of_its_own(self, verdict: rule.Verdict) -> bool:
        """Whether a misplaced start lies in a project that is not the one it is measured against, listed or not."""
        start, project = verdict.start, verdict.project
        if project:
            return not verdict.is_alias and (
                self.traits.is_marked(start.path) or start.twins[len(project.twins) :] != []
            )
        status = rule.decide_automatically(start.path, self.traits)[0]
        return status != rule.HOMELESS and bool(status or self.traits.is_in_repository(start.path))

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
        def automatic(folders: "Iterator[str]") -> "Iterator[str]":
            for folder in folders if self.config.auto_homes else ():
                if rule.decide_automatically(folder, self.traits)[0] in (rule.HOME, "") or self.is_listed(folder):
                    yield folder

        if start_dir:
            yield from automatic(self.known.used(beneath=start_dir))
            yield from self._listed_by_last_use(start_dir)
            yield from automatic(self.traits.projects_in(start_dir))
        yield from automatic(self.known.used())
        yield from self._listed_by_last_use("")

    def _listed_by_last_use(self, beneath: str) -> "Iterator[str]":
        first = [path for path, _ in zip(self.listed.beneath(beneath), range(FEW + 1), strict=False)]
        if len(first) > FEW:  # The list of known projects has them in that order.
            yield from (path for path in self.known.used(beneath) if path in self.listed)
            yield from self.listed.beneath(beneath)
        else:
            yield from sorted(first, key=lambda path: -modified_ns(self.layout.history_dir(path)))

    def homes(self) -> list[Place]:
        """Every listed home, with `*` filled in from the disk; the canonical one first."""
        return list(map(self.place, self.listed.paths()))

    def _homes_by_name(self, start: Place) -> list[Place]:
        """The homes of a `*` that hold the start. A listing lacks those that have gone, and those past its limit."""
        parts = self.flavour.split(start.path)
        extra = len(parts) - len(start.key)  # macOS: a key leaves out /private.
        fitting = [pattern for pattern in self._stars if covers(pattern, start.key)]
        if start.presence == PRESENT:
            fitting = [pattern for pattern in fitting if not any(map(is_hidden_from, pattern, start.key))]
        return [self.place(self.flavour.unsplit(parts[: len(pattern) + extra])) for pattern in fitting]

    def _twins_by_listing(self, start: Place) -> list[Twin]:
        for repository in {home.memory_root for home in self.homes() if home.twins}:
            for worktree in map(self.flavour.key, self.layout.worktrees(repository)):
                if contains(worktree, start.key):
                    return [(repository, start.key[len(worktree) :])]
        return []

    def _as_worktree(self, start: Place, twins: list[Twin]) -> None:
        main = self.layout.place(twins[0][0])
        start.twins = twins
        start.in_worktree = True
        start.memory_root = main.path
        start.memory_dir, start.memory_id = main.memory_dir, main.memory_id

    def _allowed(self) -> tuple[list[Key], list[Key]]:
        """Prefixes and folders, both as written and with links resolved."""
        if self._resolved is None:
            key = self.flavour.key
            start_dir = self.layout.start_dir
            prefixes = [key(start_dir(prefix)) for prefix in self.config.prefixes]
            self._resolved = (
                self._prefixes + [prefix for prefix in prefixes if len(prefix) > 1],
                self._dirs + [key(start_dir(folder)) for folder in self.config.dirs],
            )
        return self._resolved

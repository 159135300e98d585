"""What each folder of a profile was judged to be. It is the one cache of verdicts, and is replaced whole."""

from collections.abc import Collection
from functools import cached_property

from tray_sentry import state, system
from tray_sentry.claude import foreign
from tray_sentry.claude.profile import Profile
from tray_sentry.core import flags, rule
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.disk import GONE, PRESENT
from tray_sentry.core.flags import Flags
from tray_sentry.core.folder_moves import FolderMoves
from tray_sentry.core.layout import Place, slug
from tray_sentry.core.paths import is_beneath
from tray_sentry.core.text import short_path
from tray_sentry.sessions import evidence
from tray_sentry.sessions.moved_work import MovedWork
from tray_sentry.sessions.records import Records
from tray_sentry.sessions.session import Assessment
from tray_sentry.state.log import Failures

FAILED = Assessment(rule.UNKNOWN)
"""For a folder whose check raised an error."""
_HOMES_TRIED = 50


class Verdicts:
    """It remembers what it saw, so make a new one to see changes."""

    def __init__(self, profile: Profile, records: Records, failures: Failures) -> None:
        self.profile = profile
        self._records = records
        self._failures = failures
        self._layout = profile.layout
        self.checker = FolderChecker(profile.layout, profile.config, state.own_files())
        self._assessed: dict[str, Assessment] = {}
        self._in_place: set[str] = set()
        """Folders of which no more was asked than that."""
        self._owners: dict[str, str] = {}
        self._taken_at: dict[str, float] = {}

    def without(self, folders: Collection[str]) -> "Verdicts":
        """A new one that looks at the disk afresh, but keeps the verdicts on all other start folders."""
        renewed = Verdicts(self.profile, self._records, self._failures)
        renewed._assessed = {key: value for key, value in self._assessed.items() if key not in folders}
        renewed._in_place = self._in_place.difference(folders)
        return renewed

    # Start folders

    def assess(self, folder: str, bucket: str = "") -> Assessment:
        """`bucket` stands in for a folder that is not known."""
        key = folder or bucket
        if key not in self._assessed:
            assessment = FAILED
            with self._failures.contain(f"check the folder {short_path(key)}"):
                assessment = self._layout.disk.together(lambda: self._assess(folder, bucket))
            self._assessed[key] = assessment
        return self._assessed[key]

    def is_misplaced(self, folder: str, bucket: str) -> bool:
        """As `assess` would say, without asking what memory each of thousands of homes lacks."""
        if folder in self._in_place:
            return False
        if folder and folder not in self._assessed:
            with self._failures.contain(f"check the folder {short_path(folder)}"):
                verdict = self._layout.disk.together(lambda: self.placement(folder))
                if verdict is None or not verdict.misplaced:
                    self._in_place.add(folder)
                    return False
        return self.assess(folder, bucket).misplaced

    def _assess(self, folder: str, bucket: str) -> Assessment:
        if not folder:
            return self._assess_nameless(bucket)
        verdict = self.placement(folder)
        if verdict is None:
            return Assessment(rule.FOREIGN)
        if not self.profile.config.is_guarded:
            return Assessment(rule.UNLISTED)
        return Assessment(verdict.status, self.checker.with_memory_loss(verdict))

    def _assess_nameless(self, bucket: str) -> Assessment:
        candidates = self.folders_of(bucket)
        if not candidates and foreign.is_foreign_bucket(bucket, self._layout):
            return Assessment(rule.FOREIGN)
        return Assessment(rule.UNKNOWN, candidates=tuple(sorted(candidates)))

    def placement(self, folder: str) -> rule.Verdict | None:
        """The first half of an assessment, which needs no list of known projects. None for a foreign folder."""
        if not self.checker.is_listed(folder) and foreign.is_foreign(folder, self._layout, self.profile.config):
            return None
        if slug(folder) in self._out_of_reach and self._layout.disk.presence(folder) == GONE:
            return None
        worktrees = self._records.worktrees
        remembered = worktrees.twins_of(folder)
        verdict = self.checker.placement(folder, remembered)
        start = verdict.start
        twins = start.twins if start.in_worktree else []
        if start.presence == PRESENT and twins != remembered:
            worktrees.remember(folder, twins)
        return verdict

    @cached_property
    def _out_of_reach(self) -> set[str]:
        return set(Flags(state.own_files(), flags.OUT_OF_REACH).names())

    def place(self, folder: str) -> Place:
        assessment = self.assess(folder)
        if assessment.verdict:
            return assessment.verdict.start
        if assessment.status == rule.UNLISTED:
            return self.checker.place(self._layout.start_dir(folder))
        place = Place(folder, (folder,), self._layout)  # It cannot be looked at here.
        place.memory_dir = self._layout.own_memory(folder)
        place.memory_id = place.memory_dir
        return place

    def memory_dir(self, folder: str, bucket: str) -> str | None:
        if folder:
            return self.place(folder).memory_dir
        return self._layout.memory_in(bucket)

    def folders_of(self, bucket: str) -> list[str]:
        """The start folders that a bucket may be named after."""
        recorded = self._records.index.recorded_folders(self.profile.root, bucket)
        return recorded or self.checker.known.finder.named(bucket)

    def folder_of(self, bucket: str) -> str:
        """Empty if nothing tells."""
        return next(iter(self.folders_of(bucket)), "")

    # Folders that sessions touched

    def owner_of(self, touched: str) -> str:
        """See `evidence.owner_of`."""
        if touched not in self._owners:
            self._owners[touched] = self._layout.disk.together(lambda: evidence.owner_of(self.checker, touched))
        return self._owners[touched]

    @cached_property
    def moved_work(self) -> MovedWork:
        return MovedWork(self._layout)

    def taken_by_a_stranger_at(self, home: str) -> float:
        """See `FolderMoves`."""
        if home not in self._taken_at:
            self._taken_at[home] = FolderMoves(self._layout, self.checker.known).taken_by_a_stranger_at(home)
        return self._taken_at[home]

    def home_at(self, owner: str) -> Place | None:
        """The home that an answer of `owner_of` stands for."""
        if not owner:
            return None
        return evidence.home_at(owner, lambda folder: self.assess(folder).verdict)

    @cached_property
    def denied_homes(self) -> list[str]:
        """The homes that this process may not look into, as after a "Don't Allow" on macOS."""
        homes = self.profile.config.homes[:_HOMES_TRIED]
        homes += self._last_used_in_private_areas()
        return [home for home in dict.fromkeys(homes) if self._layout.disk.is_denied(home.partition("*")[0])]

    def _last_used_in_private_areas(self) -> list[str]:
        """One start folder stands for all the automatic homes of its area."""
        areas = system.current().private_areas(self._layout.disk.user_dir)
        if not (areas and self.profile.config.auto_homes):
            return []
        key = self._layout.flavour.key
        used = [use.folder for use in self._records.index.last_use(self.profile.root)]
        found = []
        for area in map(key, areas):
            found += [folder for folder in used if is_beneath(area, key(folder))][:1]
        return found

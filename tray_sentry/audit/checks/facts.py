"""What several checks need to know of one profile."""

import functools
import os
from functools import cached_property
from typing import NamedTuple

from tray_sentry import state
from tray_sentry.audit.advice import Adviser
from tray_sentry.audit.findings import Dismissals
from tray_sentry.core import memory_choices, rule
from tray_sentry.core.layout import Place
from tray_sentry.core.memory_choices import MemoryChoice
from tray_sentry.core.memory_loss import MemoryLoss
from tray_sentry.core.paths import Key, flavour_of
from tray_sentry.core.text import listed, short_path
from tray_sentry.sessions.history_limit import RealLimit
from tray_sentry.sessions.indexed_profile import IndexedProfile

_MAX_NAMED = 3


class Start(NamedTuple):
    """A home or a recorded start folder. The place's path is where it leads today, which a link can make another."""

    status: str
    place: Place


class Facts:
    def __init__(self, profile: IndexedProfile, dismissals: Dismissals | None) -> None:
        self.profile = profile
        self.dismissals = dismissals
        """Absent when dismissed findings are wanted too."""
        self.layout = profile.layout
        self.disk = profile.layout.disk
        self.homes = profile.homes.all()
        self.adviser = Adviser(profile)
        self.origins = profile.index.origins(profile.root)
        self.starts = self._starts()
        self.memory_dirs = {bucket: self.layout.memory_in(bucket) for bucket in profile.scanner.buckets}
        self.losses = self._losses()
        self.explained = {loss.source if loss.kind.has_moved else loss.folder for loss in self.losses}
        """Folders whose notes one of those losses is about."""
        self._choices = {choice.folder: choice for choice in memory_choices.read_all(state.own_files())}

    def choice_of(self, folder: str) -> MemoryChoice:
        return self._choices.get(folder) or MemoryChoice(folder)

    def home_with(self, memory_id: str) -> str:
        """The first that uses this memory. Empty if none does."""
        return next((home.path for home in self.homes if home.memory_id == memory_id), "")

    @cached_property
    def earlier_paths(self) -> dict[str, str]:
        """Gone folders that have left notes, each with the home of that name that has none."""
        recorded = {row.bucket: row.folder for row in self.origins if row.folder}
        found = {}
        for home in self.homes:
            verdict = self.profile.verdicts.assess(home.path).verdict
            guess = self.profile.checker.guessed_by_name(verdict) if verdict and not verdict.memory_loss else None
            if guess is None:
                continue
            old = recorded.get(os.path.basename(self.layout.history_dir(guess.old)), guess.old)
            is_a_namesake = self.layout.flavour.name_of(old) == self.layout.flavour.name_of(home.path)
            if is_a_namesake and old not in self.explained and self.status(old) != rule.FOREIGN:
                found[old] = home.path
        return found

    @functools.cached_property
    def limit(self) -> RealLimit:
        return RealLimit(self.profile)

    def _starts(self) -> dict[str, Start]:
        verdicts = self.profile.verdicts
        starts = {}
        for row in self.origins:
            if row.folder and row.folder not in starts:
                starts[row.folder] = Start(verdicts.assess(row.folder).status, verdicts.place(row.folder))
        for home in self.homes:
            starts[home.path] = Start(rule.HOME, home)
        return starts

    def _losses(self) -> list[MemoryLoss]:
        running = [launch.cwd for launch in self.profile.open_sessions.registered]
        by_key = {}
        for folder in [*self.starts, *running]:
            verdict = self.profile.verdicts.assess(folder).verdict
            if verdict and verdict.memory_loss:
                by_key[verdict.memory_loss.key] = verdict.memory_loss
        return list(by_key.values())

    def status(self, folder: str) -> str:
        """Empty for a folder that is no start."""
        return self.starts[folder].status if folder in self.starts else ""

    def key(self, folder: str) -> Key:
        """By the rules of the system that the folder is on."""
        if self.status(folder) == rule.FOREIGN:
            return flavour_of(folder, self.layout.flavour).key(folder)
        return self.layout.flavour.key(folder)


def some_of(paths: list[str]) -> str:
    """Such as "a, b, c and 2 more"."""
    names = [short_path(path) for path in paths[:_MAX_NAMED]]
    if len(paths) > _MAX_NAMED:
        names.append(f"{len(paths) - _MAX_NAMED} more")
    return listed(names)

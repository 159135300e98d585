"""One profile's homes."""

import os
from collections.abc import Collection, Iterator

from tray_sentry.core import rule
from tray_sentry.core.commands import path_word
from tray_sentry.core.disk import PRESENT
from tray_sentry.core.known_folders import temporary_source
from tray_sentry.core.layout import Place
from tray_sentry.core.text import short_path
from tray_sentry.errors import NoMainHome, Refused
from tray_sentry.sessions.index import FolderUse, Index
from tray_sentry.sessions.verdicts import Verdicts


class Homes:
    """A view that keeps nothing of its own."""

    def __init__(self, verdicts: Verdicts, index: Index, buckets: Collection[str]) -> None:
        self._verdicts = verdicts
        self._index = index
        self._buckets = buckets
        self._profile = verdicts.profile
        self._config = verdicts.profile.config
        self._layout = verdicts.profile.layout
        self._checker = verdicts.checker

    def all(self) -> list[Place]:
        """The listed ones, and then the automatic ones that exist and have sessions or notes, by last use."""
        return self._layout.disk.together(self._all)

    def _all(self) -> list[Place]:
        found = {home.path: home for home in self._checker.homes()}
        if not self._config.auto_homes:
            return list(found.values())
        used = [use.folder for use in self._index.last_use(self._profile.root) if not self._is_a_throwaway(use)]
        for project in self._projects_of(used + self.folders_with_only_notes()):
            found.setdefault(project.path, project)
        return list(found.values())

    def _is_a_throwaway(self, use: FolderUse) -> bool:
        """A temporary folder that only scripts have run in, and that has no notes."""
        if use.last_by_a_person is not None or not temporary_source(use.folder):
            return False
        return not self._verdicts.place(use.folder).count_notes()

    def _projects_of(self, folders: list[str]) -> Iterator[Place]:
        """The homes that exist, and that these start folders are or lie in."""
        for folder in folders:
            verdict = self._verdicts.assess(folder).verdict
            if verdict is None or verdict.status == rule.ALLOWED:
                continue
            if verdict.project and verdict.project.presence == PRESENT:
                yield verdict.project

    def usual(self, limit: int) -> list[str]:
        """For a menu: the listed ones that exist, or if they are automatic or too many, the last used.

        Those that a person has used come first, since busy scripts would otherwise fill the menu.
        """
        listed = self._checker.listed.paths()
        if not self._config.auto_homes and len(listed) <= limit:
            return list(filter(self._layout.disk.is_folder, listed))
        paths = self._last_used_by_a_person(limit) + self._checker.choices(limit=limit)
        return list(dict.fromkeys(paths))[:limit]

    def _last_used_by_a_person(self, limit: int) -> list[str]:
        uses = self._index.last_use(self._profile.root)
        times = {use.folder: use.last_by_a_person for use in uses if use.last_by_a_person is not None}
        paths: list[str] = []
        for project in self._projects_of(sorted(times, key=times.__getitem__, reverse=True)):
            if project.path not in paths and self._layout.disk.is_folder(project.path):
                paths.append(project.path)
            if len(paths) == limit:
                break
        return paths

    def folders_with_only_notes(self) -> list[str]:
        """Claude Code deletes old transcripts, but never notes."""
        folders = []
        for bucket in sorted(set(self._buckets) - set(self._index.buckets(self._profile.root))):
            if self._layout.count_notes(self._layout.memory_in(bucket)):
                folders += self._checker.known.finder.named(bucket)[:1]
        return folders

    def is_home(self, folder: str) -> bool:
        verdict = self._checker.verdict(folder)
        if verdict.project is None or verdict.status == rule.ALLOWED:
            return False
        return verdict.project.key == verdict.start.key

    def at(self, folder: str) -> Place:
        """Refuses a folder that is no home, or does not exist."""
        self._refuse_a_broken_config()
        may_be_one = self._layout.disk.is_folder(folder) or self._checker.is_listed(folder)
        if self._config.is_guarded and not (may_be_one and self.is_home(folder)):
            hint = f"`tray-sentry home add {path_word(folder)}` makes it one." if os.path.isdir(folder) else ""
            raise Refused(f"{short_path(folder)} is not a home.", hint)
        place = self._checker.place(self._layout.start_dir(folder))
        if place.presence != PRESENT:
            raise Refused(f"The home {short_path(place.path)} does not exist.")
        return place

    def main(self) -> Place:
        """The first listed one. A `*` that stands for several names none of them."""
        self._refuse_a_broken_config()
        if not self._config.is_guarded:
            raise NoMainHome("No main home is chosen on this machine yet.", "Run `tray-sentry setup`.")
        hint = "`tray-sentry home add --canonical DIR` chooses one."
        if not self._config.homes:
            raise NoMainHome("No main home is chosen on this machine yet.", hint)
        first = self._config.homes[0]
        paths = self._checker.listed.paths()
        if "*" in first and len(paths) > 1:
            raise NoMainHome(f"There is no main home, since {short_path(first)} names no single folder.", hint)
        return self.at(paths[0])

    def _refuse_a_broken_config(self) -> None:
        if self._profile.error:
            raise self._profile.error

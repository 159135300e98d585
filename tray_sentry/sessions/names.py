"""Which folder a person means by what they typed: a path, or the name of a project. Every front end asks here."""

import difflib
import os
from collections import Counter

from tray_sentry.core.paths import TOO_DEEP, is_too_deep
from tray_sentry.core.text import listed, plain, short_path
from tray_sentry.errors import BadPath, NotAFolder, Refused, UnknownName
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.indexed_profile import IndexedProfile

_MAX_NAMED = 5
_MAX_PARENTS = 20
"""So many folders are searched for a project that has had no session: those that hold the most projects."""


class Names:
    def __init__(self, catalog: Catalog, base: str, profile: IndexedProfile | None = None) -> None:
        """A relative path starts from `base`. Without `profile`, the projects of every profile count."""
        self._catalog = catalog
        self._base = base
        self._profiles = [profile] if profile else catalog.answering or catalog.profiles
        self._layout = self._profiles[0].layout
        self._flavour = self._layout.flavour

    def home(self, typed: str) -> str:
        """Where only a home will do, so that a home of that name comes before any other folder in `base`."""
        path = self._as_path(typed)
        if not self._is_a_name(typed):
            return path
        is_there = self._layout.disk.is_folder(path)
        if is_there and any(profile.homes.is_home(path) for profile in self._profiles):
            return path
        try:
            return self._project_called(typed)
        except UnknownName:
            if is_there:
                return path
            raise

    def folder(self, typed: str) -> str:
        """Where any folder will do, so that one in `base` comes first."""
        path = self._as_path(typed)
        if not self._is_a_name(typed) or self._layout.disk.is_folder(path):
            return path
        return self._project_called(typed)

    def folder_or_path(self, typed: str) -> str:
        """Like `folder`, where the folder need not exist."""
        try:
            return self.folder(typed)
        except UnknownName:
            path = self._as_path(typed)
            self._refuse_a_file(path)
            return path

    def why_unknown(self, typed: str) -> str:
        """Empty unless it is a name that no folder has."""
        try:
            self.folder(typed)
        except UnknownName as error:
            return str(error)
        return ""

    def new_home(self, typed: str) -> str:
        """For the list of homes, where a `*` is kept."""
        if "*" in typed:
            return self._as_path(typed)
        try:
            return self.folder(typed)
        except UnknownName as error:
            raise BadPath(f"{short_path(self._as_path(typed))} is not a folder. {error}") from None

    def earlier_folder(self, typed: str) -> str:
        """For a folder that has gone, and is known by the sessions or notes that it left."""
        path = self._as_path(typed)
        if not self._is_a_name(typed) or os.path.isdir(self._layout.history_dir(path)):
            return path
        self._read_the_store()
        known = []
        for profile in self._profiles:
            known += [use.folder for use in profile.index.last_use(profile.root)]
            known += [project.path for project in profile.checker.known.all()]
            known += profile.checker.listed.paths()
        gone = [folder for folder in self._called(typed, known) if not self._layout.disk.is_folder(folder)]
        return self._the_only_one(typed, gone) if gone else path

    def _is_a_name(self, typed: str) -> bool:
        return not typed.startswith("~") and self._flavour.name_of(typed) == typed

    def _as_path(self, typed: str) -> str:
        if is_too_deep(typed):
            raise BadPath(f"{plain(typed, 60)} {TOO_DEEP}.")
        path = self._flavour.join(self._base, os.path.expanduser(typed))
        if not self._is_a_name(typed):
            self._refuse_a_file(path)
        return path

    def _refuse_a_file(self, path: str) -> None:
        if self._layout.disk.look(False, os.path.isfile, path):
            raise NotAFolder(path)

    def _read_the_store(self) -> None:
        if not self._catalog.read_at:
            self._catalog.refresh()

    def _project_called(self, name: str) -> str:
        self._read_the_store()
        homes = [home.path for profile in self._profiles for home in profile.homes.all()]
        if found := self._called(name, homes):
            return self._the_only_one(name, found)
        neighbours = self._projects_beside(homes)
        if found := self._called(name, neighbours):
            return self._the_only_one(name, found)
        raise UnknownName(f"No project is called {plain(name)}. {self._suggestion(name, homes + neighbours)}")

    def _projects_beside(self, homes: list[str]) -> list[str]:
        """A fresh clone, or a project under its new name, has had no session yet."""
        earlier = [project.path for profile in self._profiles for project in profile.checker.known.all()]
        used = [use.folder for profile in self._profiles for use in profile.index.last_use(profile.root)]
        folders = dict.fromkeys(homes + earlier + used)
        counts = Counter(filter(self._flavour.is_absolute, map(self._flavour.parent, folders)))
        traits = self._profiles[0].checker.traits
        projects = []
        for parent, _ in counts.most_common(_MAX_PARENTS):
            children = (self._flavour.join(parent, name) for name in self._layout.disk.subfolders(parent))
            projects += [child for child in children if traits.is_marked(child) and not traits.is_everyday(child)]
        return projects

    def _called(self, name: str, folders: list[str]) -> list[str]:
        """Letter case counts only where it tells two apart."""
        folders = list(dict.fromkeys(folders))
        exact = [folder for folder in folders if self._flavour.name_of(folder) == name]
        return exact or [folder for folder in folders if self._flavour.name_of(folder).casefold() == name.casefold()]

    def _the_only_one(self, name: str, folders: list[str]) -> str:
        if len(folders) > 1:
            paths = [short_path(folder) for folder in folders[:_MAX_NAMED]]
            raise Refused(f"Several homes are called {plain(name)}: {listed(paths)}. Give its path.")
        return folders[0]

    def _suggestion(self, name: str, folders: list[str]) -> str:
        by_folded_name = {each.casefold(): each for each in map(self._flavour.name_of, folders)}
        wanted = name.casefold()
        similar = [each for each in by_folded_name if wanted in each]
        similar = similar or difflib.get_close_matches(wanted, by_folded_name, cutoff=0.7)
        if not similar:
            return "Give its path."
        return f"Did you mean {' or '.join(plain(by_folded_name[each]) for each in similar[:_MAX_NAMED])}?"

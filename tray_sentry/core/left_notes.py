"""Notes under a path that a folder may have had before. Only the names show that, so it is always a guess."""

import os

from tray_sentry.core import identity
from tray_sentry.core.disk import GONE
from tray_sentry.core.known_projects import KnownProjects
from tray_sentry.core.layout import SLUG_LENGTH, Layout, Place, dashed


class LeftNotes:
    """It lists the store once, so make a new one to see changes."""

    def __init__(self, layout: Layout, known: KnownProjects) -> None:
        self._layout = layout
        self._flavour = layout.flavour
        self._known = known
        self._by_last_word: dict[str, list[str]] | None = None

    def buckets_named_like(self, place: Place) -> list[str]:
        """The others that have notes, and end in the folder's name."""
        ending = self._flavour.fold("-" + dashed(self._flavour.name_of(place.path)))
        if not ending.strip("-"):
            return []
        own = self._flavour.fold(os.path.basename(place.history_dir))
        found = []
        for bucket in self._buckets_ending_in(ending.rpartition("-")[2]):
            folded = self._flavour.fold(bucket)
            if folded.endswith(ending) and folded != own and not self._known.finder.named(bucket):
                found.append(bucket)
        return [bucket for bucket in found if self._layout.count_notes(self._layout.memory_in(bucket))]

    def _buckets_ending_in(self, word: str) -> list[str]:
        if self._by_last_word is None:
            self._by_last_word = {}
            for bucket in _names_in(self._layout.projects):
                last_word = self._flavour.fold(bucket).rpartition("-")[2]
                self._by_last_word.setdefault(last_word, []).append(bucket)
        return self._by_last_word.get(word, [])

    def earlier_path(self, place: Place) -> str:
        """For a folder without notes: the one gone folder of its name that left some. Otherwise empty."""
        if place.memory_dir is None or place.memory_is_chosen:
            return ""
        name = self._flavour.name_of(place.path)
        paths = [self.gone_folder_of(bucket, name) for bucket in self.buckets_named_like(place)]
        paths = [path for path in paths if path and self._flavour.name_of(path) == name and self._may_have_been(path)]
        return paths[0] if len(paths) == 1 else ""

    def _may_have_been(self, path: str) -> bool:
        """Of a repository that we knew, its history and its remote tell more than its name."""
        project = self._known.at(path)
        return project is None or not identity.of_kinds(project.marks, identity.CHECKOUT)

    def gone_folder_of(self, bucket: str, name: str = "") -> str:
        """A path here that has this bucket and is gone. A dash in the part that is gone may have been another sign."""
        if project := self._known.of_bucket(bucket):
            return project.path if self._layout.disk.presence(project.path) == GONE else ""
        above = self._known.finder.deepest_above(bucket)
        if len(self._flavour.split(above)) < 3 or len(bucket) > SLUG_LENGTH:  # It is another user's or machine's.
            return ""
        rest = bucket[len(dashed(above)) + 1 :]
        between = rest.removesuffix(dashed(name)).removesuffix("-") if name else ""
        path = self._flavour.join(self._flavour.join(above, between), name or rest)
        return path if self._layout.encodes(path, bucket) and self._layout.disk.presence(path) == GONE else ""


def _names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []

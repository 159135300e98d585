"""Finding the folders that a bucket is named after. A slug cannot be inverted, so this follows it down the disk."""

from tray_sentry.core.layout import SLUG_LENGTH, Layout, dashed

_MAX_STEPS = 500


class FolderFinder:
    """It lists each folder once, so make a new one to see changes."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._flavour = layout.flavour
        self._listings: dict[str, dict[str, list[str]]] = {}

    def named(self, bucket: str) -> list[str]:
        waiting = self._roots(bucket)
        found = []
        for _ in range(_MAX_STEPS):
            if not waiting:
                break
            folder = waiting.pop()
            if self._layout.encodes(folder, bucket):
                found.append(folder)
            else:
                waiting += self._next_steps(folder, bucket)
        return sorted(folder for folder in found if self._is_recorded_so(folder))

    def deepest_above(self, bucket: str) -> str:
        """The last folder that is there on the way to the one that the bucket is named after."""
        waiting = self._roots(bucket)
        deepest = ""
        for _ in range(_MAX_STEPS):
            if not waiting:
                break
            folder = waiting.pop()
            deepest = max(deepest, folder, key=len)
            waiting += self._next_steps(folder, bucket)
        return deepest

    def _roots(self, bucket: str) -> list[str]:
        """The root that the bucket's name begins with, if there is one."""
        if self._flavour.windows:
            if bucket.startswith("--", 1) and bucket[0].isalpha():
                return [f"{bucket[0]}:\\"]
        elif bucket.startswith("-"):
            return ["/"]
        return []

    def _next_steps(self, folder: str, bucket: str) -> list[str]:
        """The subfolders with which the bucket's name can go on."""
        flavour = self._flavour
        spelt_so_far = dashed(folder.rstrip(flavour.sep)) + "-"
        rest = flavour.fold(bucket[:SLUG_LENGTH])[len(spelt_so_far) :]
        children = self._children(folder)
        words = rest.split("-")
        spellings = {"-".join(words[:count]) for count in range(1, len(words) + 1)}
        if len(bucket) > SLUG_LENGTH:  # The name was cut, so any folder beyond the cut may be the one.
            spellings.update(spelling for spelling in children if spelling.startswith(rest))
        steps = []
        for spelling in sorted(spellings):
            for name in children.get(spelling, []):
                steps.append(flavour.join(folder, name))
        return steps

    def _children(self, folder: str) -> dict[str, list[str]]:
        """Subfolders' names, by how a slug spells them."""
        if folder not in self._listings:
            children: dict[str, list[str]] = {}
            for name in self._layout.disk.subfolders(folder):
                children.setdefault(self._flavour.fold(dashed(name)), []).append(name)
            self._listings[folder] = children
        return self._listings[folder]

    def _is_recorded_so(self, folder: str) -> bool:
        """A start behind a link is recorded by its real path, and so has another bucket."""
        return self._flavour.fold(self._layout.start_dir(folder)) == self._flavour.fold(folder)

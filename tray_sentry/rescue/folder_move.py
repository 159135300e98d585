"""Where paths are after a folder has moved, perhaps from another operating system."""

from tray_sentry.core.paths import HOST, Flavour, contains, flavour_of


class FolderMove:
    def __init__(self, old: str, new: str, flavour: Flavour = HOST) -> None:
        self.old = old
        self.new = new
        self.flavour = flavour
        self.is_foreign = not flavour.is_absolute(old)
        self.old_flavour = flavour_of(old, flavour) if self.is_foreign else flavour

    def to(self, path: str) -> str:
        """Empty if it has not moved."""
        if not self.is_foreign:
            return self.flavour.moved(path, self.old, self.new)
        old_key = self.old_flavour.key(self.old)
        if not contains(old_key, self.old_flavour.key(path)):
            return ""
        beneath = self.old_flavour.split(path)[len(old_key) :]
        return self.flavour.unsplit(self.flavour.split(self.new) + beneath)

    def spelt(self, path: str) -> str:
        """Like `to`, with forward slashes where a Windows path had them."""
        moved = self.to(path)
        if self.flavour.windows and "\\" not in path:
            return moved.replace("\\", "/")
        return moved

    def inside(self, text: str) -> str:
        """Any text, of which only a leading old path is changed, so that it can be changed back exactly."""
        if self.is_foreign or not text.startswith(self.old) or not self.to(text):
            return text
        return self.new + text.removeprefix(self.old)

"""Another operating system's folders, as a list."""

from tray_sentry.core import config
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.disk import GONE, PRESENT, BlindDisk
from tray_sentry.core.layout import Layout
from tray_sentry.core.own_files import OwnFiles


class FakeDisk(BlindDisk):
    def __init__(self, flavour, user_dir, folders=(), links=None, **env):
        super().__init__(flavour, user_dir, {"COMPUTERNAME": "BOX", **env})
        self._folders = {above for folder in folders for above in flavour.lineage(folder)}
        self._links = links or {}

    def presence(self, path):
        return PRESENT if self.flavour.key(path) in map(self.flavour.key, self._folders) else GONE

    def real(self, path):
        return self._links.get(path, path)

    def subfolders_and_links(self, path):
        key = self.flavour.key
        return sorted(self.flavour.name_of(folder) for folder in self._folders if key(folder)[:-1] == key(path)), set()


def checker_on(disk, text):
    return FolderChecker(Layout(disk, "store"), config.interpret("config", text.encode(), disk), OwnFiles("state"))

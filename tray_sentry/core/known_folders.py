"""Folders that are no project by their nature."""

import os
import sys

from tray_sentry.core.disk import Disk
from tray_sentry.core.paths import Key, contains, covers

_SCRATCH = "scratch-workspaces"
_EVERYDAY = ("Desktop", "Documents", "Downloads")
_XDG_KEYS = ("XDG_DESKTOP_DIR", "XDG_DOCUMENTS_DIR", "XDG_DOWNLOAD_DIR")
_WINDOWS_KEYS = ("Desktop", "Personal", "{374DE290-123F-4565-9164-39C4925E467B}")
# Projects do live beneath some of these, such as /opt/app, /var/www/site and /etc/nixos.
_SYSTEM = (
    "/",
    "/applications",
    "/bin",
    "/boot",
    "/dev",
    "/etc",
    "/home",
    "/lib",
    "/library",
    "/media",
    "/mnt",
    "/opt",
    "/run",
    "/sbin",
    "/srv",
    "/system",
    "/tmp",
    "/users",
    "/usr",
    "/usr/bin",
    "/usr/lib",
    "/usr/local",
    "/usr/local/bin",
    "/usr/sbin",
    "/usr/share",
    "/var",
    "/var/lib",
    "/var/log",
    "/var/root",
    "/volumes",
)
_WINDOWS_SYSTEM = ("", "program files", "program files (x86)", "programdata", "users")
_TEMP_ROOTS = ("/tmp", "/var/tmp", "/dev/shm")
_TEMP_VARIABLES = ("TMPDIR", "TEMP", "TMP")
_MACOS_TEMP = "/private/var/folders/"
_WINDOWS_TEMP = "\\AppData\\Local\\Temp"
_ICLOUD = "Library/Mobile Documents/com~apple~CloudDocs"
_MAX_LISTING_BYTES = 65536


def group_of(folder: str) -> str:
    """The folder to list a session under. The Desktop app makes a scratch folder for each; those count as one."""
    at = folder.replace("\\", "/").rfind(f"/{_SCRATCH}/")
    if at < 0:
        return folder
    return folder[: at + len(f"/{_SCRATCH}")]


def is_scratch_group(folder: str) -> bool:
    return folder.endswith((f"/{_SCRATCH}", f"\\{_SCRATCH}"))


def temporary_source(folder: str) -> str:
    """Such as `/tmp/*`, for a folder beneath one for temporary files. Empty for any other."""
    separator = "/" if folder.startswith("/") else "\\"
    for root in _temp_roots_for(folder):
        if not folder.startswith(root + separator):
            continue
        name, _, _ = folder.removeprefix(root + separator).partition(separator)
        top = root + separator + name
        if not _holds_the_user_dir(top + separator, separator):
            return f"{root}{separator}*"
    return ""


def is_temporary_source(folder: str) -> bool:
    return folder.endswith("*") and temporary_source(folder) == folder


def _temp_roots_for(folder: str) -> list[str]:
    """Those that it may lie in, the longest first. Another process may have had another TMPDIR."""
    roots = [os.environ.get(variable, "").rstrip("/\\") for variable in _TEMP_VARIABLES]
    roots += _TEMP_ROOTS
    if folder.startswith("/private/"):
        roots = ["/private" + root.removeprefix("/private") for root in roots if root]
    if folder.startswith(_MACOS_TEMP):
        roots.append(folder.partition("/T/")[0] + "/T")
    if _WINDOWS_TEMP in folder:
        roots.append(folder.partition(_WINDOWS_TEMP)[0] + _WINDOWS_TEMP)
    user_dir = os.path.expanduser("~")
    return sorted((root for root in roots if root and root != user_dir), key=len, reverse=True)


def _holds_the_user_dir(prefix: str, separator: str) -> bool:
    """As in a container or a trial, where all projects lie beneath a temporary folder."""
    user_dir = os.path.expanduser("~").removeprefix("/private") + separator
    return user_dir.startswith(prefix.removeprefix("/private"))


def is_system_folder(folder: str) -> bool:
    path = folder.lower().replace("\\", "/")
    if path.endswith(("/system32", "/syswow64")):
        return True
    if path.startswith(":/", 1):
        _, _, below_drive = path.partition(":/")
        return below_drive in _WINDOWS_SYSTEM or _is_or_lies_in(below_drive, "windows")
    path = path.removeprefix("/private") or "/"
    return path in _SYSTEM or _is_or_lies_in(path, "/proc") or _is_or_lies_in(path, "/sys")


def _is_or_lies_in(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")


def is_tools_folder(folder: str, user_dir: str) -> bool:
    """Whether it lies in a hidden folder of the user's, such as a plugin keeps its own data in."""
    return folder.startswith((user_dir + "/.", user_dir + "\\."))


def _is_macos_temp_root(key: Key) -> bool:
    pattern = ("/", "var", "folders", "*", "*", "t")
    return len(key) == len(pattern) and covers(pattern, key)


def _redirected(disk: Disk) -> list[str]:
    """Where the system keeps Desktop, Documents and Downloads, if it has translated or moved them."""
    if disk.flavour.name == "macos":
        return _everyday_folders_in(disk.flavour.join(disk.user_dir, _ICLOUD), disk)
    if disk.flavour.windows:
        return _onedrive_folders(disk) + _windows_shell_folders()
    return _xdg_folders(disk)


def _everyday_folders_in(parent: str, disk: Disk) -> list[str]:
    return [disk.flavour.join(parent, name) for name in _EVERYDAY]


def _onedrive_folders(disk: Disk) -> list[str]:
    folders = []
    for variable in ("OneDrive", "OneDriveCommercial"):
        if drive := disk.env.get(variable):
            folders += _everyday_folders_in(drive, disk)
    return folders


def _xdg_folders(disk: Disk) -> list[str]:
    config_home = disk.env.get("XDG_CONFIG_HOME") or disk.flavour.join(disk.user_dir, ".config")
    listing = disk.read(disk.flavour.join(config_home, "user-dirs.dirs"), _MAX_LISTING_BYTES)
    folders = []
    for line in listing.decode(errors="replace").split("\n"):
        key, _, value = line.strip().partition("=")
        if key in _XDG_KEYS:
            folders.append(value.strip('"').replace("$HOME", disk.user_dir, 1))
    return folders


def _windows_shell_folders() -> list[str]:
    folders: list[str] = []
    if sys.platform == "win32":
        import winreg

        path = r"Software\Microsoft\Windows\CurrentVersion\Explorer\User Shell Folders"
        for name in _WINDOWS_KEYS:
            try:
                with winreg.OpenKey(winreg.HKEY_CURRENT_USER, path) as key:
                    folders.append(winreg.ExpandEnvironmentStrings(winreg.QueryValueEx(key, name)[0]))
            except (OSError, TypeError):
                continue
    return folders


class KnownFolders:
    """One machine's."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._user_dirs = self._keys([disk.user_dir])
        self._everyday: set[Key] | None = None

    def _keys(self, folders: list[str]) -> set[Key]:
        """Both as written and with links resolved."""
        flavour = self._disk.flavour
        keys = set()
        for folder in folders:
            if flavour.is_absolute(folder):
                keys.add(flavour.key(folder))
                keys.add(flavour.key(self._disk.real(folder)))
        return keys

    def is_user_dir(self, key: Key) -> bool:
        return key in self._user_dirs

    def is_everyday(self, key: Key) -> bool:
        """The user's folder, Desktop, Documents, Downloads or a temp root: where people ask passing questions."""
        if self.is_user_dir(key) or _is_macos_temp_root(key):
            return True
        if self._everyday is None:
            self._everyday = self._keys(self._everyday_folders())
        return key in self._everyday

    def _everyday_folders(self) -> list[str]:
        disk = self._disk
        folders = _everyday_folders_in(disk.user_dir, disk) + _redirected(disk)
        folders += _TEMP_ROOTS
        folders += [disk.env.get(variable, "") for variable in _TEMP_VARIABLES]
        folders.append(disk.flavour.join(disk.user_dir, "AppData/Local/Temp"))
        return folders

    def is_never_a_project(self, folder: str, key: Key) -> bool:
        """A root, the user's folder or one above it, a system folder, or a scratch folder of the Desktop app."""
        is_root = len(key) == 1
        holds_user_dir = any(contains(key, user_dir) for user_dir in self._user_dirs)
        return is_root or holds_user_dir or is_system_folder(folder) or is_scratch_group(group_of(folder))

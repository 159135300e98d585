"""What identifies a project wherever it lies. Only digests leave this file: a remote's URL can hold a password.

Each mark is a letter for its kind and a digest.
"""

import os
import sys

from tray_sentry.core.disk import Disk, read_file
from tray_sentry.core.paths import has_drive, without_long_prefix

try:
    from _blake2 import blake2b  # `hashlib` loads OpenSSL, which costs more than the hook's time budget.
except ImportError:
    from hashlib import blake2b

INODE = "i"
BIRTH = "b"
CHECKOUT = "c"
FILES = "f"
REMOTE = "r"
PATH = "p"
UPSTREAM = "u"
"""Any further remote, as a fork has."""

_MAX_FILES = 64
_MAX_REMOTES = 4
_MAX_LOG_BYTES = 512
_MAX_CONFIG_BYTES = 65536

# From Linux's headers.
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_SIZE = 256
_STX_MASK = slice(0, 4)
_STX_BTIME = slice(80, 92)


def digest(kind: str, *facts: object) -> str:
    return kind + blake2b(ascii(facts).encode(), digest_size=8).hexdigest()


def _statx_birth(folder: str) -> int:
    """0 where the C library or the file system does not tell."""
    import ctypes

    statx = getattr(ctypes.CDLL(None), "statx", None)
    if statx is None:
        return 0
    answer = ctypes.create_string_buffer(_STATX_SIZE)
    if statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, answer) != 0:
        return 0
    if not int.from_bytes(answer.raw[_STX_MASK], sys.byteorder) & _STATX_BTIME:
        return 0
    return int.from_bytes(answer.raw[_STX_BTIME], sys.byteorder)


def _born(folder: str) -> float:
    """As the system gives it, and 0 where it does not."""
    if sys.platform == "linux":
        return _statx_birth(folder)
    facts = os.stat(folder)
    if sys.platform == "win32":
        return getattr(facts, "st_birthtime", facts.st_ctime)
    return getattr(facts, "st_birthtime", 0)


def _birth(folder: str) -> list[str]:
    born = _born(folder)
    if not born:
        return []
    return [digest(BIRTH, os.stat(folder).st_ino, round(born, 5))]


def birth_time(disk: Disk, folder: str) -> float:
    """0 where that is not known."""
    born = disk.look(0.0, _born, folder)
    if sys.platform != "linux":
        return born
    timestamp = int(born).to_bytes(12, sys.byteorder)
    seconds = int.from_bytes(timestamp[:8], sys.byteorder)
    nanoseconds = int.from_bytes(timestamp[8:], sys.byteorder)
    return seconds + nanoseconds / 1e9


def inode_mark(disk: Disk, folder: str) -> str:
    return disk.look("", lambda path: digest(INODE, os.stat(path).st_ino), folder)


def birth_marks(disk: Disk, folder: str) -> list[str]:
    """The folder itself. A deleted folder's inode is soon given to a new one, but not its time of birth.

    On Linux this is too slow for every start, so the hook asks only after an INODE mark has matched.
    """
    return disk.look([], _birth, folder)


def _same_place(url: str) -> str:
    """One spelling for the ways to name a remote: with or without a scheme, a login, a port and `.git`."""
    url = url.strip().strip('"')
    url = url.replace("\\\\", "/").replace("\\", "/")
    url = url.removeprefix("file://")
    is_local = url.startswith("/") or has_drive(url)
    if not is_local:
        url = _host_and_path(url).lower()
    return url.rstrip("/").removesuffix("/.").removesuffix(".git").rstrip("/")


def _host_and_path(url: str) -> str:
    """Of `scheme://login@host:port/path` or `login@host:path`."""
    if "://" in url:
        _, _, after_scheme = url.partition("://")
        address, _, path = after_scheme.partition("/")
    else:
        address, _, path = url.partition(":")
    _, _, host_and_port = address.rpartition("@")
    host, _, _ = host_and_port.partition(":")
    return f"{host}/{path.lstrip('/')}"


def _remotes(git_config: bytes) -> list[str]:
    """Their URLs, with that of `origin` first."""
    urls: dict[str, str] = {}
    section = ""
    for line in git_config.decode("utf-8", "surrogateescape").split("\n"):
        line = line.strip()
        key, _, value = line.partition("=")
        if line.startswith("["):
            section = line
        elif section.startswith('[remote "') and key.strip() == "url":
            urls.setdefault(section, value)
    origin = urls.pop('[remote "origin"]', "")
    return [url for url in (origin, *urls.values()) if url][:_MAX_REMOTES]


def _beginning_of(path: str, limit: int) -> bytes:
    try:
        return read_file(path, limit, cut=True)
    except OSError:
        return b""


def _marks(folder: str) -> list[str]:
    inode_mark = digest(INODE, os.stat(folder).st_ino)
    if os.path.isdir(os.path.join(folder, ".git")):
        return [inode_mark, *_marks_of_checkout(folder)]
    return [inode_mark, *_marks_of_files(folder), *_marks_of_workspace(folder)]


def is_second_workspace(disk: Disk, folder: str) -> bool:
    return disk.look(False, os.path.isfile, disk.flavour.join(folder, ".jj/repo"))


def _marks_of_workspace(folder: str) -> list[str]:
    """Of jj. A second one has a file that names the first one's repository, much as a clone has a remote."""
    repository = os.path.join(folder, ".jj", "repo")
    if os.path.isdir(repository):
        return [digest(PATH, _same_place(folder))]
    pointer = os.fsdecode(_beginning_of(repository, _MAX_CONFIG_BYTES)).strip()
    if not pointer:
        return []
    first = os.path.normpath(os.path.join(folder, ".jj", without_long_prefix(pointer), "..", ".."))
    return [digest(REMOTE, _same_place(first))]


def _marks_of_files(folder: str) -> list[str]:
    """Empty for a folder with no files, or with many."""
    entries = []
    with os.scandir(folder) as listing:
        for entry in listing:
            entries.append(entry)
            if len(entries) > _MAX_FILES:
                return []
    files = []
    for entry in entries:
        if entry.is_file(follow_symlinks=False):
            facts = entry.stat()
            files.append((entry.name, facts.st_size, facts.st_mtime_ns))
    if not files:
        return []
    return [digest(FILES, sorted(files))]


def _marks_of_checkout(folder: str) -> list[str]:
    git_dir = os.path.join(folder, ".git")
    marks = []
    description = os.path.join(git_dir, "description")  # Git writes it once, with the checkout.
    if os.path.exists(description):
        log = _beginning_of(os.path.join(git_dir, "logs", "HEAD"), _MAX_LOG_BYTES)
        first_entry, _, _ = log.partition(b"\n")
        marks.append(digest(CHECKOUT, os.stat(description).st_mtime_ns, first_entry))
    urls = _remotes(_beginning_of(os.path.join(git_dir, "config"), _MAX_CONFIG_BYTES))
    marks += [digest(REMOTE, _same_place(url)) for url in urls[:1]]
    marks += [digest(UPSTREAM, _same_place(url)) for url in urls[1:]]
    marks.append(digest(PATH, _same_place(folder)))
    return marks


def marks_of(disk: Disk, folder: str) -> list[str]:
    """All but the BIRTH mark. Empty if the folder cannot be seen."""
    return disk.look([], _marks, folder)


def of_kinds(marks: list[str], kinds: str) -> list[str]:
    return [mark for mark in marks if mark[0] in kinds]


def _as_kind(kind: str, mark: str) -> str:
    return kind + mark[1:]


def marks_of_clones(marks: list[str]) -> list[str]:
    """What another checkout of the same repository has: the same remote, this path as its remote, or the reverse."""
    as_its_path = [_as_kind(PATH, mark) for mark in of_kinds(marks, REMOTE)]
    as_its_remote = [_as_kind(REMOTE, mark) for mark in of_kinds(marks, REMOTE + PATH)]
    return as_its_path + as_its_remote


def marks_of_forks(marks: list[str]) -> list[str]:
    """What the original has if this is a fork, or the reverse. Two forks of one starter are no kin."""
    as_the_original = [_as_kind(kind, mark) for mark in of_kinds(marks, UPSTREAM) for kind in (REMOTE, PATH)]
    as_a_fork = [_as_kind(UPSTREAM, mark) for mark in of_kinds(marks, REMOTE + PATH)]
    return as_the_original + as_a_fork

"""Finding the notes in a memory folder. See docs/privacy.md."""

import os

from tray_sentry.core.disk import long_path, read_file

INDEX = "MEMORY.md"
CHECKPOINT_PREFIX = "project_session_"
STATUS_SUFFIX = "_status.md"
AUTOSNAP_SUFFIX = "_autosnap.md"
MAX_INDEX_BYTES = 4 * 1024 * 1024
_MAX_DEPTH = 4
_DAY_LENGTH = len("YYYYMMDD")
_HEAD_START_OF_STATUS = 2 * 3600


def notes_in(memory_dir: str | None, depth: int = 0) -> list[str]:
    """The paths of the notes, without the index. `memory_dir` may be a link; nothing in it is followed."""
    found: list[str] = []
    if memory_dir is None or depth > _MAX_DEPTH:
        return found
    try:
        with os.scandir(long_path(memory_dir)) as entries:
            for entry in entries:
                name = entry.name
                is_index = name == INDEX and depth == 0
                if is_index or name.startswith(".") or name.endswith(AUTOSNAP_SUFFIX):
                    continue
                if name.endswith(".md") and entry.is_file(follow_symlinks=False):
                    found.append(memory_dir + os.sep + name)
                elif entry.is_dir(follow_symlinks=False):
                    found += notes_in(os.path.join(memory_dir, name), depth + 1)
    except (OSError, ValueError):
        pass
    return sorted(found)


def names_in(memory_dir: str) -> list[str]:
    """The notes as the index links to them."""
    return [os.path.relpath(path, memory_dir).replace(os.sep, "/") for path in notes_in(memory_dir)]


def without_checkpoints(paths: list[str]) -> list[str]:
    """Status files move with the notes, and count as none."""
    return [path for path in paths if not _day_of_checkpoint(os.path.basename(path))]


def count_notes(memory_dir: str | None) -> int:
    """Checkpoints do not count. An index with no notes beside it counts as one, since some keep everything in it."""
    if memory_dir is None:
        return 0
    if found := without_checkpoints(notes_in(memory_dir)):
        return len(found)
    lines = index_as_claude_reads_it(memory_dir).split(b"\n")
    lines = [line for line in lines if CHECKPOINT_PREFIX.encode() not in line]
    has_more_than_headings = any(line.strip() and not line.startswith(b"#") for line in lines)
    return 1 if has_more_than_headings else 0


def read_index(memory_dir: str) -> bytes:
    """Its first MAX_INDEX_BYTES. Empty if there is none, or if it is a link out of the memory folder."""
    path = memory_dir + os.sep + INDEX
    try:
        if os.path.islink(long_path(path)) and not _leads_into(path, memory_dir):
            return b""
    except (OSError, ValueError):
        return b""
    return index_as_claude_reads_it(memory_dir)


def index_as_claude_reads_it(memory_dir: str) -> bytes:
    """Wherever a link leads, such as into a repository of dotfiles."""
    try:
        return read_file(memory_dir + os.sep + INDEX, MAX_INDEX_BYTES, cut=True)
    except (OSError, ValueError):
        return b""


def _leads_into(link: str, folder: str) -> bool:
    return os.path.dirname(os.path.realpath(link)) == os.path.realpath(folder)


def checkpoints_in(memory_dir: str | None) -> list[tuple[str, str]]:
    """The day (YYYYMMDD) and path of each crash checkpoint, oldest day first."""
    if not memory_dir:
        return []
    try:
        names = os.listdir(memory_dir)
    except (OSError, ValueError):
        return []
    found = []
    for name in sorted(names):
        if day := _day_of_checkpoint(name):
            found.append((day, os.path.join(memory_dir, name)))
    return found


def _day_of_checkpoint(name: str) -> str:
    """Empty for a file that is no checkpoint."""
    if not name.startswith(CHECKPOINT_PREFIX):
        return ""
    rest = name.removeprefix(CHECKPOINT_PREFIX)
    day = rest[:_DAY_LENGTH]
    suffix = rest[_DAY_LENGTH:]
    if day.isdigit() and suffix in (STATUS_SUFFIX, AUTOSNAP_SUFFIX):
        return day
    return ""


def _freshness(path: str) -> float:
    try:
        modified = os.lstat(path).st_mtime
    except OSError:
        return 0
    if path.endswith(STATUS_SUFFIX):
        return modified + _HEAD_START_OF_STATUS
    return modified


def best_checkpoint(checkpoints: list[tuple[str, str]], day: str) -> str:
    """That day's status file, which says more, unless the autosnap is over two hours fresher."""
    paths = [path for its_day, path in checkpoints if its_day == day]
    return max(paths, key=_freshness)


def latest_checkpoint(memory_dir: str) -> str:
    found = checkpoints_in(memory_dir)
    if not found:
        return ""
    last_day, _ = found[-1]
    return best_checkpoint(found, last_day)

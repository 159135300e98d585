"""Making users' text safe to show, and small pieces of English."""

import os
import time

from tray_sentry.core.paths import without_long_prefix

_JOINERS_AND_SPACES = "\xa0\u3000\u200c\u200d"
_LONGEST_ROOT = len("C:\\")
_real_user_dirs: dict[str, str] = {}


def _harmless(char: str) -> str:
    if char.isprintable() or char in _JOINERS_AND_SPACES:
        return char
    return ascii(char).strip("'")


def plain(text: str, limit: int = 1000) -> str:
    """One line with nothing that a terminal or a text layout would obey, shortened in the middle to `limit`."""
    if not text.isprintable():
        text = "".join(_harmless(char) for char in text)
    if len(text) <= limit:
        return text
    head_length = limit // 3
    tail_length = limit - head_length - 1
    return text[:head_length] + "…" + text[len(text) - tail_length :]


def quoted(text: str) -> str:
    """`text` in quotes that it cannot close."""
    return '"' + plain(text).replace('"', '\\"') + '"'


def _from_tilde(path: str, user_dir: str) -> str:
    """Empty unless the path is or lies in `user_dir`. A root does not count as the user's folder."""
    if len(user_dir) <= _LONGEST_ROOT:
        return ""
    if path == user_dir or path.startswith((user_dir + "/", user_dir + os.sep)):
        return "~" + path.removeprefix(user_dir)
    return ""


def _resolved(user_dir: str) -> str:
    """Looked up once, since the window shows thousands of paths and must not wait for a disk."""
    if user_dir not in _real_user_dirs:
        _real_user_dirs[user_dir] = os.path.realpath(user_dir)
    return _real_user_dirs[user_dir]


def short_path(path: str, limit: int = 1000) -> str:
    """A path as people are shown it: from `~` if it lies in the user's folder."""
    path = without_long_prefix(path)
    user_dir = os.path.expanduser("~")
    short = _from_tilde(path, user_dir) or _from_tilde(path, _resolved(user_dir))
    return plain(short or path, limit)


def folder_label(path: str, limit: int = 200) -> str:
    """Like `short_path`, for where a bare `~` would be overlooked."""
    short = short_path(path, limit)
    return "~ (your user folder)" if short == "~" else short


def folder_name(path: str) -> str:
    separator = "/" if path.startswith("/") else "\\"
    _, _, name = path.rstrip(separator).rpartition(separator)
    return plain(name or path, 60)


def counted(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def listed(items: list[str]) -> str:
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} and {items[-1]}"


def size(count: int) -> str:
    """Of a file, in at most six characters."""
    for limit, unit in ((1e9, "GB"), (1e6, "MB"), (1e3, "KB")):
        if count >= limit:
            return f"{count // limit:.0f} {unit}"
    return "1 KB" if count else ""


def day(moment: float, now: float) -> str:
    """Such as "28 June", with the year if it is not this one."""
    then = time.localtime(moment)
    day_and_month = f"{then.tm_mday} {time.strftime('%B', then)}"
    if then.tm_year == time.localtime(now).tm_year:
        return day_and_month
    return f"{day_and_month} {then.tm_year}"


def day_and_time(moment: float, now: float) -> str:
    """Only the time, if it is today."""
    clock = time.strftime("%H:%M", time.localtime(moment))
    if day(moment, now) == day(now, now):
        return clock
    return f"{day(moment, now)}, {clock}"


def brief_moment(moment: float, now: float) -> str:
    """For a narrow column: "Jun 28 14:05", or "Jun 28 2024" if that is not this year."""
    then = time.localtime(moment)
    if then.tm_year == time.localtime(now).tm_year:
        return time.strftime("%b %d %H:%M", then)
    return time.strftime("%b %d %Y", then)


def age(seconds: float) -> str:
    for length, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= length:
            return counted(int(seconds // length), unit) + " ago"
    return "just now"

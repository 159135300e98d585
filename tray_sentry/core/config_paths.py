"""From a folder as someone wrote it in the config, to the absolute path that it means on this machine."""

from tray_sentry.core.disk import Disk
from tray_sentry.core.paths import TOO_DEEP, WINDOWS, is_too_deep
from tray_sentry.core.text import plain, quoted

_DIRECTION_MARKS = "\u202a\u202c"
"""Windows' Properties dialog copies these with a path."""
_QUOTE_PAIRS = ('""', "''", "“”")


class PathProblem(ValueError):
    """An entry that names no folder on this machine."""


class OtherSystem(PathProblem):
    """An entry that was written for another operating system."""


def expand(written: object, disk: Disk) -> str:
    """The absolute folder that an entry means."""
    if not isinstance(written, str):
        raise PathProblem("a folder must be text in double quotes")
    flavour = disk.flavour
    path = _unwrapped(written)
    _refuse_impossible(path)
    if path.startswith(("~", "%", "$")) and "/" not in path:
        path = path.replace("\\", "/")
    path = _with_variables_filled_in(path, disk)
    if path != written and flavour.is_absolute(written) and disk.exists(written):
        path = written  # A folder really has this odd name.
    if path.startswith("\\") and WINDOWS.is_absolute("\\" + path):
        path = "\\" + path  # A share whose first two backslashes JSON has read as one.
    if flavour.is_absolute(path):
        return flavour.normal(path)
    if path.startswith("/") or WINDOWS.is_absolute(path):
        raise OtherSystem(f"{quoted(path)} is a path for another operating system")
    raise PathProblem(f"{quoted(path)} is a relative path; write it in full, or from ~")


def _unwrapped(written: str) -> str:
    """Without the spaces, quotes and marks that come along when a path is pasted."""
    path = written.strip().strip(_DIRECTION_MARKS)
    while len(path) > 1 and path[0] + path[-1] in _QUOTE_PAIRS:
        path = path[1:-1].strip()
    return path


def _refuse_impossible(path: str) -> None:
    if not path:
        raise PathProblem("an entry is empty")
    if "\0" in path:
        raise PathProblem(f"{quoted(path)} holds a character that no path can")
    if is_too_deep(path):
        raise PathProblem(f"{quoted(plain(path, 60))} {TOO_DEEP}")


def _with_variables_filled_in(path: str, disk: Disk) -> str:
    """A variable that is not set is a mistake at the path's beginning. Further on, it is taken for a folder's name."""
    with_slashes = path.replace("\\", "/") if disk.flavour.windows else path
    names = with_slashes.split("/")
    if names[0] == "~":
        names[0] = disk.user_dir
    for position, name in enumerate(names):
        variable = _variable_in(name)
        if variable is None:
            continue
        if value := _value_of(variable, disk):
            names[position] = value
        elif position == 0:
            cause = f"{quoted(path)} uses the variable {plain(variable)}, which is not set"
            is_written_for_windows = name.startswith("%")
            if is_written_for_windows != disk.flavour.windows:
                raise OtherSystem(cause)
            raise PathProblem(cause)
    return "/".join(names)


def _variable_in(name: str) -> str | None:
    """The NAME in %NAME%, $NAME, ${NAME} or $env:NAME."""
    if len(name) > 2 and name.startswith("%") and name.endswith("%"):
        return name[1:-1].upper()
    if name.startswith("$"):
        return name.removeprefix("$").strip("{}").removeprefix("env:")
    return None


def _value_of(variable: str, disk: Disk) -> str:
    if variable.upper() in ("HOME", "USERPROFILE"):
        return disk.user_dir
    return disk.env.get(variable, "")

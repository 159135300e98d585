"""What Windows' shells leave undone, or do wrong, to a command's arguments."""

import glob
import os

from tray_sentry.errors import BadPath

_TAKING_FILES = ("--merge", "--note")


def _without_stray_quote(word: str) -> str:
    """cmd and PowerShell 5.1 take the end of `"C:\\My Project\\"` for a quote that belongs to the word."""
    path, quote, rest = word.partition('"')
    if not quote or "\\" not in path:
        return word
    if not rest:
        return path
    if rest.startswith(" "):  # It has swallowed the next arguments.
        raise BadPath(f'The shell misread the backslash at the end of "{path}\\". Leave it out.')
    return word


def _files_named(word: str) -> list[str]:
    path = os.path.expanduser(word)
    if os.path.exists(path):
        return [path]
    return sorted(glob.glob(path)) or [path]


def repaired(words: list[str]) -> list[str]:
    """Only names of files are expanded. In a folder's path, `*` and `~` are for the config to keep."""
    result = []
    are_files = False
    for word in map(_without_stray_quote, words):
        if word.startswith("-"):
            are_files = word in _TAKING_FILES
            result.append(word)
        elif are_files:
            result += _files_named(word)
        else:
            result.append(word)
    return result

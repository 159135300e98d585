"""Writing one word so that a shell reads it back unchanged."""

import itertools
import re

_PLAIN = re.compile(r"[\w/:.~-]+", re.ASCII)
_LIVE_IN_DOUBLE_QUOTES = '$`"“”„'


def for_fish(word: str) -> str:
    return "'" + word.replace("\\", "\\\\").replace("'", "\\'") + "'"


def is_plain(word: str) -> bool:
    return bool(_PLAIN.fullmatch(word))


def for_bash_and_powershell(path: str) -> str:
    """A path with forward slashes, as a command or an argument in either shell.

    PowerShell takes a word that opens with a quote for a string, not a command, so the root stays bare. Both
    shells join quoted and bare pieces, and agree on what is literal inside each kind of quote.
    """
    if is_plain(path):
        return path
    root, slash, rest = path.partition("/")
    quoted = root + slash
    for is_live, characters in itertools.groupby(rest, lambda character: character in _LIVE_IN_DOUBLE_QUOTES):
        quote = "'" if is_live else '"'
        quoted += quote + "".join(characters) + quote
    return quoted

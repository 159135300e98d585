"""Which command was meant by one that does not exist. A guess is only ever suggested, never run."""

import difflib
import os
import shlex
from collections.abc import Iterable, Mapping

import click

from tray_sentry.actions.switches import SWITCHES
from tray_sentry.cli.usage import HELP_OPTIONS, is_valid
from tray_sentry.core.commands import NAME, for_powershell
from tray_sentry.core.text import plain

_GUESSES_FOR = {
    "rescue": ["move", "mv", "fix", "repair", "recover"],
    "relink": ["rename", "moved", "migrate", "link"],
    "share-memory": ["share"],
    "undo": ["revert", "rollback", "restore"],
    "sessions": ["list", "ls", "show", "strays"],
    "audit": ["report", "scan", "stats"],
    "doctor": ["fix", "repair", "health", "diagnose"],
    "doctor --self-test": ["self-test", "selftest", "test"],
    "status": ["info", "state"],
    "run": ["start", "daemon", "tray", "watch"],
    "quit": ["stop", "exit", "kill"],
    "snooze": ["mute", "pause"],
    "snooze off": ["unmute", "unsnooze"],
    "dismiss": ["ignore", "hide"],
    "open": ["resume"],
    "prefs": ["config", "configure", "preferences", "options", "set", "get"],
    "settings": ["config", "configure", "preferences", "options", "gui", "window"],
    "setup": ["install", "init"],
    "uninstall": ["remove", "rm", "delete"],
    "home add": ["add"],
    "home remove": ["remove", "rm", "delete"],
    "home list": ["homes"],
    "--version": ["version", "v"],
}
_WORD_MEANT_BY = {
    "ls": "list",
    "show": "list",
    "rm": "remove",
    "delete": "remove",
    "mv": "rename",
    "set": "add",
    "enable": "on",
    "install": "on",
    "true": "on",
    "yes": "on",
    "1": "on",
    "disable": "off",
    "uninstall": "off",
    "remove": "off",
    "false": "off",
    "no": "off",
    "0": "off",
    "guard": "shell_guard",
    "shell": "shell_guard",
    "pwsh": "powershell",
}
_OPTION_MEANT_BY = {
    "all": "--auto",
}
_SIMILAR_ENOUGH = 0.75


def advice(root: click.Group, words: list[str]) -> str:
    """A question that names the commands which `words` may have meant. Empty if there is none, or they are right."""
    if is_valid(root, words):
        return ""
    options, rest = _split_off_options(root, words)
    if not rest:
        return ""
    commands = [_as_typed([*options, *meant]) for meant in _meant(root, rest)]
    if not commands:
        return ""
    return f"Did you mean {' or '.join(commands)}?"


def _split_off_options(root: click.Group, words: list[str]) -> tuple[list[str], list[str]]:
    """The options with a value that stand before the command, and the rest."""
    names = [name for option in _options_of(root) if not option.is_flag for name in option.opts]
    count = 0
    while count < len(words):
        name, equals, _ = words[count].partition("=")
        if name not in names:
            break
        count += 1 if equals else 2
    return words[:count], words[count:]


def _meant(root: click.Group, words: list[str]) -> list[list[str]]:
    """Only what is valid. If no more than the command's name can be put right, its help."""
    candidates = _with_known_command(root, words)
    corrected = [_corrected(root, candidate) for candidate in candidates]
    valid = [candidate for candidate in corrected if is_valid(root, candidate)]
    if valid:
        return valid
    if not candidates or candidates[0][0] == words[0]:
        return []
    name = candidates[0][0]
    if name.startswith("-"):
        return [[name]]
    return [[name, "--help"]]


def _with_known_command(root: click.Group, words: list[str]) -> list[list[str]]:
    """The ways to read `words` so that they begin with a command."""
    first = _bare(words[0])
    rest = words[1:]
    names = _commands_of(root)
    if first == "help":
        return [_help_on(root, rest)]
    if switching := _as_switching(first, rest):
        return [switching]
    if first in ("move", "mv") and _are_two_paths(rest):
        return [["relink", *rest]]
    guesses = [guess for guesses in _GUESSES_FOR.values() for guess in guesses]
    word = _closest(first, [*names, *guesses, *SWITCHES])
    if word in names:
        return [[word, *rest]]
    if word in SWITCHES:
        return [["prefs", word, *rest]]
    return [[*command.split(), *rest] for command, guesses in _GUESSES_FOR.items() if word in guesses]


def _help_on(root: click.Group, topic: list[str]) -> list[str]:
    commands = _with_known_command(root, topic) if topic else []
    if commands and commands[0][0] in _commands_of(root):
        return [commands[0][0], "--help"]
    return ["--help"]


def _as_switching(first: str, rest: list[str]) -> list[str]:
    """Such as `enable hook`, `uninstall plugin` or `guard on`."""
    if _WORD_MEANT_BY.get(first) in SWITCHES:
        return ["prefs", first, *rest]
    position = _WORD_MEANT_BY.get(first)
    if position not in ("on", "off") or len(rest) != 1:
        return []
    switch = _closest(rest[0], SWITCHES, _WORD_MEANT_BY)
    if not switch:
        return []
    return ["prefs", switch, position]


def _are_two_paths(words: list[str]) -> bool:
    return len(words) == 2 and all(os.path.dirname(word) for word in words)


def _corrected(command: click.Command, words: list[str]) -> list[str]:
    """`words` with each subcommand, option and choice spelt as `command` has it."""
    if isinstance(command, click.Group):
        return _corrected_in_group(command, words)
    options = {name: option for option in _options_of(command) for name in [*option.opts, *option.secondary_opts]}
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    corrected = []
    remaining = list(words)
    while remaining:
        word = remaining.pop(0)
        if arguments and not word.startswith("-"):
            corrected.append(_corrected_value(arguments[0], word))
            if arguments[0].nargs == 1:
                arguments.pop(0)
            continue
        name, equals, value = word.partition("=")
        if name not in options:
            name = _closest(name, [*options, "--help"], _OPTION_MEANT_BY) or name
        corrected.append(name + equals + value)
        takes_next_word = name in options and not options[name].is_flag and not equals
        if takes_next_word and remaining:
            corrected.append(_corrected_value(options[name], remaining.pop(0)))
    return corrected


def _corrected_in_group(group: click.Group, words: list[str]) -> list[str]:
    if not words or words[0] in HELP_OPTIONS:
        return words
    name = _closest(words[0], _commands_of(group), _WORD_MEANT_BY)
    command = group.get_command(click.Context(group), name)
    if command:
        return [name, *_corrected(command, words[1:])]
    if "add" in _commands_of(group) and os.path.isdir(words[0]):
        return _corrected_in_group(group, ["add", *words])
    return words


def _corrected_value(parameter: click.Parameter, word: str) -> str:
    if isinstance(parameter.type, click.Choice):
        return _closest(word, parameter.type.choices, _WORD_MEANT_BY) or word
    return word


def _closest(word: str, names: Iterable[str], synonyms: Mapping[str, str] | None = None) -> str:
    """The name that `word` is another spelling of, a synonym for, or a slip for. Empty if there is none."""
    by_bare_name = {_bare(name): name for name in names}
    bare = _bare(word)
    if bare in by_bare_name:
        return by_bare_name[bare]
    if synonyms and synonyms.get(bare) in by_bare_name.values():
        return synonyms[bare]
    similar = difflib.get_close_matches(bare, by_bare_name, n=1, cutoff=_SIMILAR_ENOUGH)
    if similar:
        return by_bare_name[similar[0]]
    return ""


def _bare(word: str) -> str:
    return word.lstrip("-").lower().replace("_", "-")


def _commands_of(group: click.Group) -> list[str]:
    return group.list_commands(click.Context(group))


def _options_of(command: click.Command) -> list[click.Option]:
    return [parameter for parameter in command.params if isinstance(parameter, click.Option)]


def _as_typed(words: list[str]) -> str:
    quoted = [_quoted(plain(word, len(word) * 10)) for word in words]
    return f"`{NAME} {' '.join(quoted)}`"


def _quoted(word: str) -> str:
    quoted = shlex.quote(word)
    if os.name == "nt" and quoted != word:
        return for_powershell(word)
    return quoted

"""The question that the shell's `claude` function asks before a start that would lose memory.

The answer is the exit code, with the folder on stdout for GO_HOME. The function runs Claude Code in the
current folder on any other code, so a failure here never stands in the way.
"""

import os
import sys

from tray_sentry.core import commands, messages, rule
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.chosen_starts import ChosenStarts
from tray_sentry.core.disk import Disk
from tray_sentry.core.layout import Layout
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.paths import is_too_deep
from tray_sentry.core.prefs import Prefs
from tray_sentry.core.quickjson import quote
from tray_sentry.core.text import folder_label, short_path

START_HERE = 0
GO_HOME = 70
CANCEL = 71

_CHOICES = 5
_KEY_FIRST_HOME = "1"
_KEY_HERE = "h"
_KEY_MAKE_HOME = "m"
_KEY_ALLOW = "a"
_KEY_CANCEL = "q"

_NO_NEW_SESSION = {
    "-p",
    "--print",
    "-r",
    "--resume",
    "-c",
    "--continue",
    "-h",
    "--help",
    "-v",
    "-V",
    "--version",
    "--from-pr",
    "--teleport",
    "--cloud",
}
_SUBCOMMANDS = {
    "accept-program",
    "agents",
    "attach",
    "auth",
    "auto-mode",
    "config",
    "doctor",
    "gateway",
    "import",
    "install",
    "kill",
    "logs",
    "mcp",
    "migrate-installer",
    "plugin",
    "plugins",
    "purge",
    "rc",
    "remote-control",
    "respawn",
    "rm",
    "setup-token",
    "stop",
    "ultrareview",
    "update",
    "upgrade",
}
_SWITCHES = ("--verbose", "--bare", "--ide", "--chrome", "--no-", "--dangerously-", "--allow-", "--strict-")
"""How the options begin that take no value."""


def starts_new_session(arguments: list[str]) -> bool:
    if "--" in arguments:
        arguments = arguments[: arguments.index("--")]
    for word in arguments:
        if _rules_out_new_session(word) or _NO_NEW_SESSION.intersection(_bundled_options(word)):
            return False
    return _first_free_word(arguments) not in _SUBCOMMANDS


def _rules_out_new_session(word: str) -> bool:
    option, _, _ = word.partition("=")
    return option in _NO_NEW_SESSION


def _bundled_options(word: str) -> list[str]:
    """`-dc` stands for `-d` and `-c`."""
    letters = word.removeprefix("-")
    if not word.startswith("-") or not letters.isalpha():
        return []
    return [f"-{letter}" for letter in letters]


def _first_free_word(arguments: list[str]) -> str:
    """The first that is neither an option nor its value. Only that one can be a subcommand."""
    value_follows = False
    for word in arguments:
        is_option = word.startswith("-")
        if not is_option and not value_follows:
            return word
        value_follows = is_option and "=" not in word and not word.startswith(_SWITCHES)
    return ""


def main(own: OwnFiles, arguments: list[str]) -> int:
    """`arguments` are the text of the user's `claude` alias, after a `=`, and then those of the call."""
    try:
        alias, *call = arguments
        alias_options = [word for word in alias.removeprefix("=").split() if _rules_out_new_session(word)]
        if not starts_new_session(alias_options + call):
            return START_HERE
        return _check_current_folder(own)
    except (KeyboardInterrupt, EOFError):
        _say("")
        return CANCEL
    except Exception:
        return START_HERE


def _check_current_folder(own: OwnFiles) -> int:
    layout = Layout(Disk())
    checker = FolderChecker.load(layout, own, Prefs(own))
    here = layout.start_dir(os.getcwd())
    if is_too_deep(here) or checker.is_listed(here) or not checker.config.is_guarded:
        return START_HERE
    verdict = checker.verdict(here)
    if not _is_worth_asking(verdict):
        return START_HERE
    homes = _homes_to_offer(checker, verdict)
    if not homes:
        return START_HERE
    answer = _ask(checker, verdict, homes)
    return _carry_out(answer, homes, here, own)


def _is_worth_asking(verdict: rule.Verdict) -> bool:
    """Whether a start in another folder would load memory that this one does not."""
    if not verdict.misplaced or rule.MEMORY not in verdict.loses:
        return False
    if verdict.project and verdict.project.memory_id == verdict.start.memory_id:
        return False
    # A project that was moved is the right folder. The hook says how to bring its memory along.
    was_moved = verdict.memory_loss is not None and verdict.memory_loss.kind.has_moved
    return not was_moved


def _homes_to_offer(checker: FolderChecker, verdict: rule.Verdict) -> dict[str, str]:
    """By the key that chooses each, the likeliest first."""
    homes = checker.choices(verdict.start.path, _CHOICES)
    if verdict.suggested:
        others = [home for home in homes if home != verdict.suggested.path]
        homes = [verdict.suggested.path, *others]
    return {str(number): home for number, home in enumerate(homes[:_CHOICES], start=1)}


def _say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


def _ask(checker: FolderChecker, verdict: rule.Verdict, homes: dict[str, str]) -> str:
    """The key that the person chose."""
    is_project = checker.is_project_of_its_own(verdict)
    # A prompt on the command line runs wherever Enter leads, so Enter never leaves a project, and never guesses.
    default = _KEY_FIRST_HOME if verdict.suggested and not is_project else _KEY_HERE
    labels = _labels(homes, can_be_a_home=not checker.traits.folders.is_user_dir(verdict.start.key))
    _say(_headline(verdict, is_project))
    for key, label in labels.items():
        keys = f"{key}, Enter" if key == default else key
        _say(f"  {keys:<9} {label}")
    return _read_answer(list(labels), default)


def _headline(verdict: rule.Verdict, is_project: bool) -> str:
    here = folder_label(verdict.start.path)
    if is_project:
        return f"tray-sentry: {here} is not one of the projects that you listed."
    return f"tray-sentry: {here} is the wrong folder for Claude Code. {messages.not_loaded(verdict)}".strip()


def _labels(homes: dict[str, str], can_be_a_home: bool) -> dict[str, str]:
    labels = {key: f"start in {short_path(home)}" for key, home in homes.items()}
    labels[_KEY_HERE] = "start here, this once"
    if can_be_a_home:
        labels[_KEY_MAKE_HOME] = "make this a home: a project that you always start in"
    labels[_KEY_ALLOW] = "always allow this folder"
    labels[_KEY_CANCEL] = "cancel"
    return labels


def _read_answer(keys: list[str], default: str) -> str:
    while True:
        _say("> ", end="")
        line = sys.stdin.readline()
        if not line:  # The input has ended.
            return _KEY_CANCEL
        answer = line.strip().lower() or default
        if answer in keys:
            return answer


def _carry_out(answer: str, homes: dict[str, str], here: str, own: OwnFiles) -> int:
    if answer == _KEY_CANCEL:
        return CANCEL
    if answer in homes:
        _tell_shell(homes[answer])
        return GO_HOME
    if answer == _KEY_HERE:
        ChosenStarts(own).start_in(here)
    elif answer == _KEY_ALLOW:
        _run_action(own, "allow", "add", here)
    else:
        _run_action(own, "home", "add", here)
    return START_HERE


def _tell_shell(folder: str) -> None:
    if "TRAY_SENTRY_JSON" in os.environ:  # PowerShell asks for that, since it decodes by the console's code page.
        os.write(1, quote(folder).encode())
    else:  # The final dot keeps a newline at the end of the name from being trimmed.
        os.write(1, os.fsencode(folder) + b"/.")


def _run_action(own: OwnFiles, *arguments: str) -> None:
    import subprocess

    subprocess.run([*commands.own_program(own.folder), *arguments], stdout=sys.stderr)

"""The question that the shell's `claude` function asks before a start that would lose memory.

The answer is the exit code, with the folder on stdout for GO_HOME. The function runs Claude Code in the
current folder on any other code, so a failure here never stands in the way.
"""

import os
import sys

from tray_sentry.core import commands, memory_loss, rule
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.chosen_starts import ChosenStarts
from tray_sentry.core.disk import Disk
from tray_sentry.core.layout import Layout
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.paths import is_too_deep
from tray_sentry.core.prefs import Prefs
from tray_sentry.core.quickjson import quote
from tray_sentry.core.text import folder_label, short_path

START_HERE, GO_HOME, CANCEL = 0, 70, 71

_CHOICES = 5
_NO_NEW_SESSION = {"-p", "--print", "-r", "--resume", "-c", "--continue", "-h", "--help", "-v", "-V", "--version"}
_NO_NEW_SESSION |= {"--from-pr", "--teleport", "--cloud"}
_SUBCOMMANDS = (
    " accept-program agents attach auth auto-mode config doctor gateway import install kill logs mcp migrate-installer"
    " plugin plugins purge rc remote-control respawn rm setup-token stop ultrareview update upgrade "
)
_SWITCHES = ("--verbose", "--bare", "--ide", "--chrome", "--no-", "--dangerously-", "--allow-", "--strict-")


def starts_new_session(arguments: list[str]) -> bool:
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    for option in options:
        bundle = option[1:] if option[:1] == "-" and option[1:].isalpha() else ""
        if option.partition("=")[0] in _NO_NEW_SESSION or any(f"-{letter}" in _NO_NEW_SESSION for letter in bundle):
            return False
    # Only the first word that is neither an option nor its value can be a subcommand.
    is_value = False
    for word in options:
        if word[:1] != "-" and not is_value:
            return word not in _SUBCOMMANDS.split()
        is_value = word[:1] == "-" and "=" not in word and not word.startswith(_SWITCHES)
    return True


def main(own: OwnFiles, arguments: list[str]) -> int:
    """`arguments` are the text of the user's `claude` alias, after a `=`, and then those of the call."""
    try:
        alias_options = [word for word in arguments[0][1:].split() if word.partition("=")[0] in _NO_NEW_SESSION]
        if not starts_new_session(alias_options + arguments[1:]):
            return START_HERE
        layout = Layout(Disk())
        checker = FolderChecker.load(layout, own, Prefs(own))
        here = layout.start_dir(os.getcwd())
        if is_too_deep(here) or checker.is_listed(here) or not checker.config.is_guarded:
            return START_HERE
        verdict = checker.verdict(here)
        project = verdict.project
        loses_memory = rule.MEMORY in verdict.loses and not (project and project.memory_id == verdict.start.memory_id)
        return _ask(checker, verdict, own) if verdict.misplaced and loses_memory else START_HERE
    except (KeyboardInterrupt, EOFError):
        _say("")
        return CANCEL
    except Exception:
        return START_HERE


def _say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


def _ask(checker: FolderChecker, verdict: rule.Verdict, own: OwnFiles) -> int:
    from tray_sentry.core import messages

    here = verdict.start.path
    if verdict.memory_loss and verdict.memory_loss.kind == memory_loss.MOVED:
        return START_HERE  # This is the right folder. The hook says how to bring its memory along.
    likeliest = [verdict.suggested.path] if verdict.suggested else []
    homes = list(dict.fromkeys([*likeliest, *checker.choices(here, _CHOICES)]))[:_CHOICES]
    if not homes:
        return START_HERE
    is_project = checker.is_project_of_its_own(verdict)
    # A prompt on the command line runs wherever Enter leads, so Enter never leaves a project, and never guesses.
    default = "1" if verdict.suggested and not is_project else "h"
    choices = {str(number): home for number, home in enumerate(homes, 1)}
    labels = {key: f"start in {short_path(home)}" for key, home in choices.items()} | {"h": "start here, this once"}
    if not checker.traits.folders.is_user_dir(verdict.start.key):
        labels["m"] = "make this a home: a project that you always start in"
    labels |= {"a": "always allow this folder", "q": "cancel"}
    what = "is not one of the projects that you listed" if is_project else "is the wrong folder for Claude Code"
    _say(f"tray-sentry: {folder_label(here)} {what}. {'' if is_project else messages.not_loaded(verdict)}".strip())
    for key, label in labels.items():
        _say(f"  {f'{key}, Enter' if key == default else key:<9} {label}")
    answer = ""
    while answer not in labels:
        _say("> ", end="")
        line = sys.stdin.readline()
        answer = (line.strip().lower() or default) if line else "q"
    if answer in choices:
        # The final dot keeps a newline at the end of the name from being trimmed. PowerShell decodes
        # a program's output by the console's code page, so it asks for JSON.
        as_json = "TRAY_SENTRY_JSON" in os.environ
        os.write(1, quote(choices[answer]).encode() if as_json else os.fsencode(choices[answer]) + b"/.")
        return GO_HOME
    if answer == "h":
        ChosenStarts(own).start_in(here)
    elif answer != "q":
        _run_action(own, "allow" if answer == "a" else "home", "add", here)
    return CANCEL if answer == "q" else START_HERE


def _run_action(own: OwnFiles, *arguments: str) -> None:
    import subprocess

    subprocess.run([*commands.own_program(own.folder), *arguments], stdout=sys.stderr)

"""Where the plugin's questions arrive. The one from a session that starts at home is answered here, at little cost."""

import os
import sys

from tray_sentry.core import commands
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.config import ConfigError
from tray_sentry.core.disk import Disk
from tray_sentry.core.layout import Layout
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.prefs import Prefs
from tray_sentry.core.quickjson import load_object, quote, text_of


def _has_nothing_to_say(own: OwnFiles, root: str) -> bool:
    try:
        checker = FolderChecker.load(Layout(Disk()), own, Prefs(own))
        return not checker.verdict(root).misplaced
    except ConfigError:
        return True  # The hook has said so.


def _answer_with_silence(root: str) -> None:
    answer = '{"kept":{"launch":' + quote(root) + "}}"
    os.write(1, answer.encode())


def _ask_the_whole_program(own: OwnFiles, question: bytes) -> int:
    import subprocess  # Costly, and not needed at home.

    command = [*commands.own_program(own.folder), "answer-plugin"]
    return subprocess.run(command, input=question).returncode


def main(own: OwnFiles) -> int:
    data = sys.stdin.buffer.read()
    question = load_object(data)
    root = text_of(question, "root")
    is_first_look = question.get("ask") == "look" and question.get("kept") == {"launch": root}
    if is_first_look and _has_nothing_to_say(own, root):
        _answer_with_silence(root)
        return 0
    return _ask_the_whole_program(own, data)

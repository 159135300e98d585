"""Where the plugin's questions arrive. The one from a session that starts at home is answered here, at little cost."""

import os
import sys
import time

from tray_sentry.core import added_memory, commands, held_memory
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.config import ConfigError
from tray_sentry.core.disk import Disk
from tray_sentry.core.layout import Layout, Place
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.prefs import Prefs
from tray_sentry.core.quickjson import load_object, quote, text_of


def _answer_at_home(own: OwnFiles, root: str, session_id: str, place: Place) -> str:
    """As `actions.plugin` would."""
    kept = [
        f'"launch":{quote(root)}',
        f'"session_id":{quote(session_id)}',
        f'"settled":{{{quote(root)}:{quote(root)}}}',
        f'"launch_memory":{quote(place.memory_dir or "")}',
        f'"fingerprint":{quote(held_memory.fingerprint(place))}',
        f'"checked_at":{time.time()}',
    ]
    return f'{{"kept":{{{",".join(kept)}}},"watch":{quote(held_memory.change_signal(own))}}}'


def quick_answer(own: OwnFiles, root: str, session_id: str) -> str:
    """To a session's first question. Empty if that takes the whole program."""
    try:
        checker = FolderChecker.load(Layout(Disk()), own, Prefs(own))
    except ConfigError:
        return f'{{"kept":{{"launch":{quote(root)}}}}}'  # The hook has said so.
    verdict = checker.verdict(root)
    if not checker.is_at_home_in_one(verdict) or added_memory.read(own, session_id).projects:
        return ""
    return _answer_at_home(own, root, session_id, verdict.start)


def _ask_the_whole_program(own: OwnFiles, question: bytes) -> int:
    import subprocess  # Costly, and not needed at home.

    command = [*commands.own_program(own.folder), "answer-plugin"]
    return subprocess.run(command, input=question).returncode


def main(own: OwnFiles) -> int:
    data = sys.stdin.buffer.read()
    question = load_object(data)
    root = text_of(question, "root")
    is_first_look = question.get("ask") == "look" and question.get("kept") == {"launch": root}
    is_a_fork = "carried" in question
    if is_first_look and not is_a_fork and (answer := quick_answer(own, root, text_of(question, "id"))):
        os.write(1, answer.encode())
        return 0
    return _ask_the_whole_program(own, data)

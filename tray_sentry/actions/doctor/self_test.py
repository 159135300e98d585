"""Going through every part that depends on the operating system, in a throw-away user folder."""

import getpass
import json
import os
import platform
import re
import subprocess
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

from tray_sentry import __version__, system
from tray_sentry.actions import folders, offers, processes
from tray_sentry.actions.demo import scratch_home
from tray_sentry.actions.demo.show import DemoStore
from tray_sentry.actions.doctor.check import FAILED, OFF, OK, Check, Status
from tray_sentry.actions.moves import rescue, undo
from tray_sentry.core import rule
from tray_sentry.errors import Problem, Refused, describe
from tray_sentry.integrations import autostart, hooks, plugin, trials
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import heartbeat
from tray_sentry.system.processes import spawn

Outcome = tuple[Status, str]
_PYTHONS = {"windowsapps": "Microsoft Store", "homebrew": "Homebrew", "cellar": "Homebrew", "conda": "conda"}
_PATH = re.compile(r"""(?<![\w~.])(?:[A-Za-z]:[\\/]|\\\\|/(?=[\w.-]+/))[^"'`:\n]*""")


def heading() -> str:
    prefix = sys.base_prefix.lower()
    kinds = [kind for sign, kind in _PYTHONS.items() if sign in prefix]
    if "uv" in Path(prefix).parts:
        kinds.append("uv")
    python = f"Python {platform.python_version()}"
    if kinds:
        python += f" ({kinds[0]})"
    desktop = os.environ.get("XDG_CURRENT_DESKTOP", "")
    where = [f"{platform.system()} {platform.mac_ver()[0] or platform.release()}", platform.machine(), desktop]
    return ", ".join(filter(None, [f"tray-sentry {__version__}", python, *where]))


def run(ask: Callable[[str], object], patience: float) -> Iterator[Check]:
    """`ask` tells the person to press a button, which they have `patience` seconds for."""
    personal = [name for name in (getpass.getuser(), platform.node()) if len(name) > 2]
    with scratch_home.entered("SELF-TEST") as (user_dir, children), Catalog() as catalog:
        test = _SelfTest(user_dir, children, catalog)
        steps: dict[str, Callable[[], Outcome]] = {
            "Folders": test.folders,
            "Hook": test.hook,
            "Plugin": test.plugin,
            "Start at login": test.login,
            "Rescue": test.rescue,
            "Tray": test.tray,
            "Notification": lambda: test.notification(ask, patience),
        }
        for name, step in steps.items():
            try:
                status, message = step()
            except Exception as error:
                status = FAILED
                message = f"{type(error).__name__}: {describe(error)}"
            yield Check(name, status, _anonymous(message, personal))


def _anonymous(message: str, personal: list[str]) -> str:
    message = _PATH.sub("<path>", message)
    for word in personal:
        message = re.sub(rf"\b{re.escape(word)}\b", "<name>", message)
    return message


def _has_tray() -> bool:
    beat = heartbeat.read()
    return beat is not None and beat.tray


def _wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def _unless(failure: Problem | str | None, success: str) -> Outcome:
    return (FAILED, str(failure)) if failure else (OK, success)


class _SelfTest:
    def __init__(self, user_dir: Path, children: list[subprocess.Popen[bytes]], catalog: Catalog) -> None:
        self._children = children
        self._catalog = catalog
        self._store = DemoStore(user_dir)
        self._project = user_dir / unicodedata.normalize("NFD", "Données") / "my app"  # As Finder spells it.
        self._link = user_dir / "linked"
        self._wrong = user_dir / "elsewhere"

    def folders(self) -> Outcome:
        self._project.mkdir(parents=True)
        system.current().link_folder(self._link, self._project.parent)
        folders.add_home(self._catalog, str(self._link / self._project.name))
        checker = self._catalog.main.checker
        statuses = [checker.verdict(str(folder)).status for folder in (self._project, self._wrong)]
        failure = "" if statuses == [rule.HOME, rule.HOMELESS] else f"A home and a wrong folder are {statuses}."
        return _unless(failure, "A home with an accent, listed through a link, is recognised.")

    def hook(self) -> Outcome:
        hooks.switch_warning(True)
        return _unless(trials.of_hook(self._catalog.main), "It warns in a wrong folder and is silent in the home.")

    def plugin(self) -> Outcome:
        plugin.switch(True)
        return _unless(trials.of_plugin(self._catalog.main), "The program that it asks answers.")

    def login(self) -> Outcome:
        host = system.current()
        try:
            host.set_login_entry(autostart.wanted())
            entry = host.login_entry()
        finally:
            host.set_login_entry(None)
        is_still_there = host.login_entry() is not None
        if entry is None or not entry.enabled or entry.command != autostart.wanted() or is_still_there:
            return FAILED, "The entry does not read back as it was written, or cannot be removed."
        failure = trials.of_login_entry(entry.command) or host.login_problem(entry.command)
        return _unless(failure, "The entry was written, its command ran, and it was removed. No login was tried.")

    def rescue(self) -> Outcome:
        self._store.add_session(self._wrong, "A stray", days_ago=1)
        (path,) = self._store.root.glob("projects/*/*.jsonl")
        before = path.read_bytes()
        sessions = list(self._catalog.refresh().sessions())
        rescue.preview(self._catalog, rescue.Request(sessions)).carry_out(self._catalog)
        if [session.assessment.status for session in self._catalog.refresh().sessions()] != [rule.HOME]:
            raise Refused("The session did not arrive in the home.")
        undo.last().undo()
        if path.read_bytes() != before:
            return FAILED, "Undo changed it."
        return OK, "A session moved home, and back."

    def _daemons_problem(self) -> str:
        beat, has_answered = processes.ask_daemon(patience=15)
        if beat is None:
            return "The watcher has ended."
        if not has_answered:
            return "The watcher does not answer."
        return " ".join(map(str, beat.own_problems))

    def tray(self) -> Outcome:
        if not system.current().has_desktop():
            return OFF, "There is no desktop here."
        self._children.append(spawn(autostart.wanted()))
        if not _wait_for(_has_tray, 30):
            return FAILED, "It did not start."
        time.sleep(5)  # For a panel to take the icon, or refuse it.
        if problem := self._daemons_problem():
            return FAILED, problem
        if advice := system.current().hidden_icon_advice:
            return OK, f"It runs. Say whether you saw its icon, which this system can hide. {advice}"
        return OK, "It runs, and the system took its icon."

    def notification(self, ask: Callable[[str], object], patience: float) -> Outcome:
        if not self._children:
            return OFF, "There is no desktop here."
        self._store.add_session(self._wrong, "Another stray")
        ask(f'A notification should appear now. Press its button "{offers.ALLOW_LABEL}".')
        config = Path(self._catalog.main.config.path)
        if _wait_for(lambda: "always_ok_dirs" in json.loads(config.read_bytes()), patience):
            return OK, "It appeared, and its button worked."
        if problem := self._daemons_problem():
            return FAILED, problem
        return OFF, "It was sent without an error, but no one pressed its button. Say whether you saw it."

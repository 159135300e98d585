"""Why sessions keep starting in a folder, and what would stop it."""

import functools
from typing import NamedTuple

from tray_sentry.audit import moved_folder
from tray_sentry.core import messages, rule
from tray_sentry.core.commands import path_word
from tray_sentry.core.disk import GONE
from tray_sentry.core.known_folders import (
    group_of,
    is_scratch_group,
    is_system_folder,
    is_temporary_source,
    is_tools_folder,
    temporary_source,
)
from tray_sentry.core.text import short_path
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import How, Session
from tray_sentry.state import ledger

_FOR_A_JOB = 'Set the job\'s "Start in" folder to the project, or begin the job with a cd to it.'
_MAX_GUESSES = 10


class Advice(NamedTuple):
    text: str = ""
    command: str = ""
    """A sentence for the terminal only. The window has a button for the same."""

    def for_terminal(self) -> str:
        return f"{self.text} {self.command}".strip()


def for_a_script(session: Session, user_dir: str) -> Advice:
    if is_temporary_source(session.source):
        return Advice(messages.FOR_TEMPORARY_FOLDERS, f"`tray-sentry allow add {path_word(session.source)}` does that.")
    if is_tools_folder(session.folder, user_dir):
        return Advice(messages.FOR_A_TOOL, f"`tray-sentry allow add {path_word(session.folder)}` does that.")
    return Advice(f"A script or a scheduled job starts here. {_FOR_A_JOB}")


def on_a_relink(folder: str, guess: str) -> Advice:
    target = path_word(guess) if guess else "NEW_FOLDER"
    command = f"`tray-sentry relink {path_word(folder)} {target}`"
    text = f"It may now be {short_path(guess)}, but that is only a guess." if guess else ""
    return Advice(text, f"If it moved, {command} takes its sessions and notes along.")


class Adviser:
    """For one profile, as it is now."""

    def __init__(self, profile: IndexedProfile) -> None:
        self._profile = profile
        self._guesses: dict[str, str] = {}
        self._installed = {kind for kind in (ledger.SHELL, ledger.TERMINAL) if ledger.entries(kind)}

    @functools.cached_property
    def _used(self) -> list[moved_folder.Use]:
        return moved_folder.uses(self._profile.index.origins(self._profile.root), self._profile.layout.flavour)

    def guess(self, gone: str) -> str:
        """Where a folder may have gone. A search is costly, so only the first few folders get one."""
        if gone not in self._guesses and len(self._guesses) < _MAX_GUESSES:
            self._guesses[gone] = moved_folder.guess(gone, self._profile.checker, self._used)
        return self._guesses.get(gone, "")

    def on_gone_folder(self, folder: str) -> Advice:
        return on_a_relink(folder, self.guess(folder))

    def on(self, session: Session) -> Advice:
        """On the folder that it started in."""
        verdict = session.assessment.verdict
        if verdict is None:
            return Advice()
        if verdict.memory_loss and not verdict.project:
            return Advice(messages.loss_cause(verdict.memory_loss), messages.loss_command(verdict.memory_loss))
        if self._may_be_a_gone_project(session, verdict):
            relink = self.on_gone_folder(group_of(session.folder))
            return Advice(f"This folder no longer exists. {relink.text}".strip(), relink.command)
        if not verdict.misplaced:
            return Advice()
        return self._on_what_started_it(session) or self._on_the_folder(group_of(session.folder), verdict)

    def _may_be_a_gone_project(self, session: Session, verdict: rule.Verdict) -> bool:
        if verdict.start.presence != GONE or session.headless or is_scratch_group(group_of(session.folder)):
            return False
        if temporary_source(session.folder):
            return False
        if verdict.status == rule.HOME:
            return self._profile.config.auto_homes
        return verdict.status == rule.HOMELESS

    def _on_what_started_it(self, session: Session) -> Advice | None:
        if is_scratch_group(group_of(session.folder)) or session.how == How.DESKTOP_APP:
            return Advice("The Desktop app starts here unless you choose a folder. Choose one in its folder picker.")
        if session.headless:
            return for_a_script(session, self._profile.layout.disk.user_dir)
        if session.how == How.EDITOR:
            return Advice("An editor starts Claude Code in the folder that it has open. Open the project's folder.")
        return None

    def _on_the_folder(self, folder: str, verdict: rule.Verdict) -> Advice:
        command = ""
        if ledger.SHELL not in self._installed:
            command = "`tray-sentry setup --shell` asks you before each such start."
        if self._profile.checker.traits.folders.is_user_dir(verdict.start.key):
            if verdict.suggested and ledger.TERMINAL not in self._installed:
                command = "`tray-sentry terminal` makes them open in your project."
            return Advice("New terminal tabs open here. Change to your project before you start Claude Code.", command)
        if is_system_folder(folder):
            return Advice(f"Administrator shells and scheduled tasks start here. {_FOR_A_JOB}")
        if verdict.status == rule.SUBDIR:
            return Advice("Start in the project's top folder. Claude Code can work in a subfolder from there.")
        if self._profile.config.auto_homes:
            return Advice("Start in a project's folder. If you start here on purpose, allow this folder.", command)
        return Advice("If you start here on purpose, allow this folder or make it a home.", command)

"""One question with its answer, and the facts about the session that asks."""

import os

from tray_sentry import state
from tray_sentry.actions.plugin.messages import Answer, Question
from tray_sentry.claude import running
from tray_sentry.claude.running import RunningSession
from tray_sentry.core import added_memory, commands, held_memory, rule
from tray_sentry.core.chosen_starts import ChosenStarts
from tray_sentry.core.held_memory import HeldMemory
from tray_sentry.core.layout import Place
from tray_sentry.sessions import loading
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.names import Names
from tray_sentry.sessions.session import Session
from tray_sentry.sessions.work_reader import WorkReader

_WHAT_IS_MISSING = {
    "section": "Claude's system prompt still names the old memory folder",
    "context": "its MEMORY.md is not loaded",
}


class Exchange:
    def __init__(self, catalog: Catalog, question: Question) -> None:
        self.catalog = catalog
        self.profile = catalog.main
        self.question = question
        self.kept = question.kept
        self.kept.root = self.kept.root or self.kept.launch
        self.answer = Answer(self.kept)
        self.profile.read_running()
        self.process = running.own_among(self.profile.open_sessions.registered, question.id)
        self.pid = str(self.process.pid) if self.process else ""
        self.added = added_memory.read(state.own_files(), question.id)
        self.is_renewed = False
        """Its own memory was handed to it anew, in this exchange."""

    def save_added(self) -> None:
        added_memory.write(state.own_files(), self.question.id, self.added)

    def say(self, text: str) -> None:
        self.answer.say = " ".join(filter(None, [self.answer.say, commands.runnable(text)]))

    def tell(self, line: str) -> None:
        if line not in (self.answer.tell or ""):
            self.answer.tell = " ".join(filter(None, [self.answer.tell, line]))

    @property
    def missing(self) -> list[str]:
        """What Claude Code has not let the plugin change so far."""
        return [text for part, text in _WHAT_IS_MISSING.items() if part not in self.question.heard]

    def session(self) -> Session:
        """As it is now, with its work."""
        profile = self.profile
        question = self.question
        bucket = os.path.basename(profile.layout.history_dir(question.root))
        profile.scanner.look_at(bucket, [question.id])
        for row in profile.index.with_id(profile.root, question.id):
            if row.bucket == bucket:
                session = profile.sessions.of_row(row)
                WorkReader(profile).update([session])
                if rule.INSTRUCTIONS in session.assessment.loses:
                    loading.overrule(profile, [session])
                return session
        # It has had no prompt yet, or was resumed here.
        store = profile.scanner.store
        for other in store.buckets():
            if os.path.exists(store.path(other, question.id)):
                profile.scanner.look_at(other, [question.id])
        unregistered = RunningSession.unregistered(0, question.root, 0).with_session(question.id)
        return profile.sessions.of_launch(self.process or unregistered, folder=question.root)

    def folder_called(self, name: str) -> str:
        layout = self.profile.layout
        root = self.question.root
        is_quoted = len(name) > 2 and name[0] in "\"'" and name.endswith(name[0])
        if is_quoted and not layout.disk.is_folder(layout.flavour.join(root, name)):
            name = name[1:-1]
        return layout.start_dir(Names(self.catalog, root).home(name))

    def home_called(self, name: str) -> Place:
        return self.profile.homes.at(self.folder_called(name))

    def has_chosen_to_stay(self) -> bool:
        return ChosenStarts(state.own_files()).covers(self.question.root, self.question.id, self.pid)

    def held(self) -> HeldMemory:
        started = self.process.started if self.process else 0
        return held_memory.read(state.own_files(), self._holder, started) or HeldMemory(self.kept.launch)

    def set_held(self, held: HeldMemory) -> None:
        held_memory.write(state.own_files(), self._holder, held)

    @property
    def _holder(self) -> str:
        """A process that could not register itself is known by its session."""
        return self.pid or self.question.id.encode("utf-8", "surrogatepass").hex() or "0"

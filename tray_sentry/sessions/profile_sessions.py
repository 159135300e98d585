"""One profile's homes and sessions, judged by today's config."""

import dataclasses
import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager

from tray_sentry import state
from tray_sentry.claude import foreign, running
from tray_sentry.claude.profile import Profile
from tray_sentry.claude.running import RunningSession
from tray_sentry.core import held_memory, rule
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.commands import path_word
from tray_sentry.core.disk import PRESENT
from tray_sentry.core.layout import Layout, Place, Twin
from tray_sentry.core.prefs import Prefs
from tray_sentry.core.text import listed, plain, short_path
from tray_sentry.errors import Refused
from tray_sentry.sessions import evidence
from tray_sentry.sessions.index import Index, Row
from tray_sentry.sessions.scanner import Scanner
from tray_sentry.sessions.session import Assessment, Session
from tray_sentry.state.log import Failures

FAILED = Assessment(rule.UNKNOWN)
"""For a folder whose check raised an error."""
_RESUMED_AFTER = 5.0
_HOMES_TRIED, _JUDGED_AT_ONCE = 50, 100


def _checking(folder: str) -> str:
    return f"check the folder {short_path(folder)}"


class ProfileSessions(Profile):
    """One profile's part of the catalog."""

    def __init__(self, layout: Layout, index: Index, failures: Failures) -> None:
        super().__init__(layout)
        self.forget_verdicts()
        self.index = index
        self.failures = failures
        self.scanner = Scanner(layout, index, failures)
        self.running: dict[str, RunningSession] = {}

    def contained(self, job: str = "read the sessions in") -> AbstractContextManager[None]:
        """The error boundary around a job for this profile."""
        return self.failures.contain(f"{job} {short_path(self.root)}")

    def reload(self, preferences: Prefs | None = None) -> bool:
        if changed := super().reload(preferences):
            self.forget_verdicts()
        return changed

    def renew_checker(self) -> None:
        self.checker = FolderChecker(self.layout, self.config, state.own_files())

    def forget_verdicts(self) -> None:
        self.renew_checker()
        self._assessed: dict[str, Assessment] = {}
        self._by_work: dict[tuple[str, str], Assessment] = {}
        self._places: dict[str, Place] = {}
        self._named: dict[str, list[str]] = {}
        self._worktrees: dict[str, list[Twin]] | None = None
        self._placed: dict[str, rule.Verdict] = {}
        self._fine: set[int] = set()
        """The hashes of folders that are not misplaced, which is all that the tray keeps of thousands."""
        self._denied: list[str] | None = None

    def denied_homes(self) -> list[str]:
        """A problem for each listed home that this process may not look into, as after a "Don't Allow" on macOS."""
        if self._denied is None:
            self._denied = [
                f"tray-sentry may not read {short_path(home)}, so its alerts can be wrong. Give it access there."
                for home in self.config.homes[:_HOMES_TRIED]
                if self.layout.disk.is_denied(home.partition("*")[0])
            ]
        return self._denied

    def reconsider(self, folders: set[str]) -> None:
        """Judges just these folders afresh, since a session has started in them."""
        if folders:
            self.renew_checker()
            self._by_work = {key: value for key, value in self._by_work.items() if key[0] not in folders}
        for folder in folders:
            self._assessed.pop(folder, None)
            self._places.pop(folder, None)
            self._placed.pop(folder, None)
            self._fine.discard(hash(folder))

    def place(self, folder: str) -> Place:
        if folder not in self._places:
            assessment = self.assess(folder)
            if assessment.verdict:
                place = assessment.verdict.start
            elif assessment.status in (rule.FOREIGN, rule.UNKNOWN):
                place = Place(folder, (folder,), self.layout)
                place.memory_dir = place.memory_id = self.layout.own_memory(folder)
            else:
                place = self.checker.place(self.layout.start_dir(folder))
            self._places[folder] = place
        return self._places[folder]

    def _is_home(self, folder: str) -> bool:
        verdict = self.checker.verdict(folder)
        return (
            verdict.project is not None and verdict.project.key == verdict.start.key and verdict.status != rule.ALLOWED
        )

    def home(self, folder: str = "") -> Place:
        """The canonical home, or `folder` if that is a home. Refuses one that does not exist."""
        if self.error:
            raise self.error
        is_missing = not self.layout.disk.is_folder(folder) and not self.checker.is_listed(folder)
        if folder and self.config.is_guarded and (is_missing or not self._is_home(folder)):
            hint = f"`tray-sentry home add {path_word(folder)}` makes it one." if os.path.isdir(folder) else ""
            raise Refused(f"{short_path(folder)} is not a home.", hint)
        if not (folder or self.config.homes):
            hint = (
                "`tray-sentry home add --canonical DIR` chooses one."
                if self.config.auto_homes
                else "Run `tray-sentry setup`."
            )
            raise Refused("No main home is chosen on this machine yet.", hint)
        place = (
            self.checker.place(self.layout.start_dir(folder))
            if folder
            else self.checker.place(self.checker.listed.paths()[0])
        )
        if place.presence != PRESENT:
            raise Refused(f"The home {short_path(place.path)} does not exist.")
        return place

    def homes(self) -> list[Place]:
        """The listed ones, and then the automatic ones that exist and have sessions or notes, by last use."""
        return self.layout.disk.together(self._homes)

    def _homes(self) -> list[Place]:
        found = {home.path: home for home in self.checker.homes()}
        if self.config.auto_homes:
            for folder in [*(row[0] for row in self.index.last_use(self.root)), *self.folders_with_only_notes()]:
                verdict = self.assess(folder).verdict
                if (
                    verdict
                    and verdict.project
                    and verdict.project.presence == PRESENT
                    and verdict.status != rule.ALLOWED
                ):
                    found.setdefault(verdict.project.path, verdict.project)
        return list(found.values())

    def home_called(self, name: str, as_path: str) -> str:
        """What a person means by `name`: the folder `as_path` if that is a home, or else the only home of that name."""
        flavour = self.layout.flavour
        if flavour.name_of(name) != name or (self.layout.disk.is_folder(as_path) and self._is_home(as_path)):
            return as_path
        named = [home.path for home in self.homes() if flavour.name_of(home.path).lower() == name.lower()]
        named = [path for path in named if flavour.name_of(path) == name] or named
        if named[1:]:
            raise Refused(
                f"Several homes are called {plain(name)}: {listed(list(map(short_path, named)))}. Give its path."
            )
        return named[0] if named else as_path

    def buckets(self) -> list[str]:
        """As of the last scan."""
        return list(self.scanner.buckets)

    def usual_homes(self, limit: int) -> list[str]:
        """For a menu: the listed ones that exist, or of automatic ones the last used."""
        if self.config.auto_homes:
            return self.checker.choices(limit=limit)
        return list(filter(self.layout.disk.is_folder, self.checker.listed.paths()))

    def folder_of(self, bucket: str) -> str:
        """The start folder that a bucket is named after, or "" if nothing tells."""
        return next(iter(self._folders_of(bucket)), "")

    def _folders_of(self, bucket: str) -> list[str]:
        return self.index.recorded_folders(self.root, bucket) or self._folders_named(bucket)

    def _folders_named(self, bucket: str) -> list[str]:
        if bucket not in self._named:
            self._named[bucket] = self.checker.known.finder.named(bucket)
        return self._named[bucket]

    def folders_with_only_notes(self) -> list[str]:
        """Claude Code deletes old transcripts, but never notes."""
        bare = sorted(set(self.buckets()) - set(self.index.buckets(self.root)))
        memory_dirs = {name: self.layout.memory_in(name) for name in bare}
        return [f for name in bare if self.layout.count_notes(memory_dirs[name]) for f in self._folders_named(name)[:1]]

    def memory_dir(self, session: Session) -> str | None:
        if session.folder:
            return self.place(session.folder).memory_dir
        return self.layout.memory_in(session.bucket)

    def read_running(self) -> bool:
        """Says whether they changed."""
        earlier = self.running
        self.running = running.running_sessions(self.layout)
        self.reconsider({launch.cwd for launch in set(self.running.values()) - set(earlier.values())})
        return earlier != self.running

    def assess(self, folder: str, bucket: str = "") -> Assessment:
        if (key := folder or bucket) not in self._assessed:
            try:
                assessment = (
                    self.layout.disk.together(lambda: self._assess(folder)) if folder else self._assess_nameless(bucket)
                )
                self.failures.clear(lambda: _checking(key))
            except Exception as error:  # Entering a boundary for each of thousands would be slow.
                self.failures.record(_checking(key), error)
                assessment = FAILED
            self._assessed[key] = assessment
        return self._assessed[key]

    def _assess(self, folder: str) -> Assessment:
        verdict = self._placed.pop(folder, None) or self.placement(folder, keep=False)
        if verdict is None:
            return Assessment(rule.FOREIGN)
        if not self.config.is_guarded:
            return Assessment(rule.UNLISTED)
        return Assessment(verdict.status, self.checker.with_memory_loss(verdict))

    def placement(self, folder: str, keep: bool = True) -> rule.Verdict | None:
        """The first half of an assessment, which needs no list of known projects. None for a foreign folder."""
        checker = self.checker
        if not checker.is_listed(folder) and foreign.is_foreign(folder, self.layout, self.config):
            return None
        if self._worktrees is None:
            self._worktrees = self.index.worktrees()
        known = self._worktrees.get(folder, [])
        verdict = checker.placement(folder, known)
        start = verdict.start
        if start.presence == PRESENT and (twins := start.twins if start.in_worktree else []) != known:
            self.index.keep_twins(folder, twins)
            self._worktrees[folder] = twins
        if keep:
            self._placed[folder] = verdict
        return verdict

    def _is_fine(self, folder: str, bucket: str) -> bool:
        if hash(folder) in self._fine:
            return True
        if folder in self._assessed or not folder:
            return not self.assess(folder, bucket).misplaced
        if len(self._fine) % _JUDGED_AT_ONCE == _JUDGED_AT_ONCE - 1:
            self.renew_checker()  # What it has seen of those is not needed again.
        is_quick = len(self._fine) > _JUDGED_AT_ONCE and self.layout.flavour.is_absolute(folder)
        if not (is_quick and self.checker.is_surely_fine(folder)):
            if self.assess(folder).misplaced:
                return False
            if self.assess(folder) is not FAILED and is_quick:
                del self._assessed[folder]
        self._fine.add(hash(folder))
        return True

    def _assess_nameless(self, bucket: str) -> Assessment:
        candidates = self._folders_of(bucket)
        if not candidates and foreign.is_foreign_bucket(bucket, self.layout):
            return Assessment(rule.FOREIGN)
        return Assessment(rule.UNKNOWN, candidates=tuple(sorted(candidates)))

    def assess_work(self, folder: str, bucket: str, counts: str) -> Assessment:
        """For one session. `counts` is the JSON of what it did, which matters only if its folder shows no project."""
        assessment = self.assess(folder, bucket)
        verdict = assessment.verdict
        if not counts or verdict is None or verdict.status != rule.HOMELESS or verdict.project:
            return assessment
        if (folder, counts) not in self._by_work:
            project, candidates = evidence.conclude(self.checker, json.loads(counts))
            verdict = rule.worked_in(verdict, project) if project else verdict
            self._by_work[folder, counts] = Assessment(verdict.status, verdict, (), bool(project), candidates)
        return self._by_work[folder, counts]

    def assess_session(self, session_id: str, folder: str, bucket: str, counts: str) -> Assessment:
        """One that is running may have been resumed elsewhere, or hold another folder's memory after `/cd`."""
        assessment = self.assess_work(folder, bucket, counts) if counts else self.assess(folder, bucket)
        launch = self.running.get(session_id)
        verdict = assessment.verdict
        if launch is None or verdict is None or verdict.status == rule.ALLOWED:
            return assessment
        there = self.assess(launch.cwd).verdict if launch.cwd != folder else None
        record = held_memory.read(state.own_files(), str(launch.pid), launch.started)
        held = record.folder if record else ""
        if verdict.misplaced and there and there.project and not there.misplaced:
            return Assessment(verdict.status, rule.resumed_in(verdict, there))
        if held not in ("", folder) and not there and (other := self.assess(held).verdict):
            return dataclasses.replace(assessment, verdict=rule.holding(verdict, other))
        return assessment

    def stored(
        self, row: Row, is_new: bool = False, dismissed: bool = False, counts: str = "", branch: str = ""
    ) -> Session:
        assessment = self.assess_session(row.id, row.folder, row.bucket, counts)
        facts = (row.bucket, row.folder, row.started, row.modified, row.entrypoint, assessment)
        process = launch.process if (launch := self.running.get(row.id)) else ""
        return Session(row.id, row.profile, *facts, row.id, process, is_new, dismissed, row.size, branch)

    def without_transcript(self) -> Iterator[Session]:
        """Running sessions that no transcript tells of: not yet prompted, or resumed in a wrong folder."""
        for launch in self.running.values():
            key = launch.session_id
            assessment = self.assess_session(launch.session_id, launch.cwd, "", "")
            if rows := self.index.with_id(self.root, launch.session_id):
                row = rows[0]
                is_resumed = launch.started > row.started + _RESUMED_AFTER
                if not (is_resumed and assessment.alarming) or self.assess(row.folder, row.bucket).misplaced:
                    continue
                key += f"@{launch.started}"
            is_new, dismissed = self.index.mark_of(key)
            facts = ("", launch.cwd, launch.started, launch.started, launch.entrypoint, assessment)
            yield Session(launch.session_id, self.root, *facts, key, launch.process, bool(is_new), dismissed)

    def transcripts(self, used_since: float = 0) -> Iterator[Session]:
        return (self.stored(*found) for found in self.index.sessions(self.root, used_since))

    def misplaced(self, used_since: float) -> Iterator[Session]:
        """As `sessions` gives them, without building the others."""
        without_transcript = {session.id: session for session in self.without_transcript()}
        yield from (session for session in without_transcript.values() if session.assessment.misplaced)
        for found in self.index.sessions(self.root, used_since):
            if found[0].id not in without_transcript and not self._is_fine(found[0].folder, found[0].bucket):
                yield self.stored(*found)

    def sessions(self, used_since: float = 0) -> Iterator[Session]:
        without_transcript = {session.id: session for session in self.without_transcript()}
        yield from without_transcript.values()
        yield from (session for session in self.transcripts(used_since) if session.id not in without_transcript)

"""Whose memory a session may be given unasked. One project's never goes to another's session: it may be a client's."""

import os
from typing import NamedTuple

from tray_sentry import state
from tray_sentry.claude import transcript
from tray_sentry.core import added_memory
from tray_sentry.core.layout import Place
from tray_sentry.core.paths import contains
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import Session


class Reach(NamedTuple):
    """What one of a session's folders permits."""

    is_open: bool
    beneath: Place | None = None
    """Only the projects in this folder."""
    own_project: Place | None = None
    """Only this one."""

    def includes(self, project: Place) -> bool:
        if self.beneath:
            return contains(self.beneath.key, project.key)
        if self.own_project:
            return self.own_project.memory_id == project.memory_id
        return self.is_open


class Following:
    """For one session. Every folder where it is or was must permit it, since its conversation carries their work."""

    def __init__(self, profile: IndexedProfile, session: Session, launched_in: str = "") -> None:
        self._profile = profile
        self._session_id = session.id
        folders = [session.folder, session.began_in, launched_in]
        self._rows = profile.index.with_id(profile.root, session.id)
        for row in self._rows:
            folders += [row.folder, row.began_in]
        self._reaches = [self._reach_of(folder) for folder in dict.fromkeys(folders) if folder]
        if session.headless:
            self._reaches.append(Reach(is_open=False))

    def _reach_of(self, folder: str) -> Reach:
        checker = self._profile.checker
        verdict = self._profile.verdicts.assess(folder).verdict
        if verdict is None or verdict.start.memory_dir is None:
            return Reach(is_open=False)
        if checker.is_above_several(verdict):
            return Reach(is_open=True, beneath=verdict.start)
        is_the_project_itself = verdict.project is not None and verdict.project.key == verdict.start.key
        if not is_the_project_itself and checker.is_project_of_its_own(verdict):
            return Reach(is_open=False)
        return Reach(is_open=True, own_project=verdict.project)

    def includes(self, project: Place) -> bool:
        if _may_name_any_folder(project):
            return False
        if not all(reach.includes(project) for reach in self._reaches):
            return False
        return all(reach.includes(project) for reach in self._reaches_before_a_fork())

    def _reaches_before_a_fork(self) -> list[Reach]:
        """This reads the whole transcript, so it is asked last."""
        store = self._profile.scanner.store
        rows_by_path = {store.path(row.bucket, row.id): row for row in self._rows}
        is_a_fork = added_memory.read(state.own_files(), self._session_id).has_taken_over
        if is_a_fork and not any(map(transcript.shows_where_it_began, rows_by_path)):
            return [Reach(is_open=False)]
        folders = []
        for path, row in rows_by_path.items():
            folders += transcript.copied_from_folders(path, row.began_in)
        return [self._reach_of(folder) for folder in folders]

    def has_more_than(self, had: list[Place]) -> bool:
        """Whether any memory is left that it could get."""
        memory_ids = {place.memory_id for place in had}
        for reach in self._reaches:
            if not reach.is_open or (reach.own_project and reach.own_project.memory_id in memory_ids):
                return False
        return True


def _may_name_any_folder(project: Place) -> bool:
    """Settings can call any folder the memory. Those of a download count only once a session has started there."""
    return project.memory_is_set and not os.path.isdir(project.layout.history_dir(project.path))

"""Moving sessions that are not running, and notes, to their projects."""

import os

from tray_sentry.actions import sessions
from tray_sentry.actions.moves.preview import Preview, quietly
from tray_sentry.audit import survey
from tray_sentry.core.disk import GONE
from tray_sentry.core.folder_moves import FolderMoves
from tray_sentry.rescue import move_sessions
from tray_sentry.rescue.move_sessions import Request as Request
from tray_sentry.rescue.session_notes import Note as Note
from tray_sentry.sessions import destination
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.scanner import Progress
from tray_sentry.sessions.session import Session
from tray_sentry.sessions.work_reader import WorkReader


def profile_of(catalog: Catalog, request: Request) -> IndexedProfile:
    if request.sessions:
        return catalog.profile(request.sessions[0].profile)
    if request.profile:
        return catalog.profile(request.profile)
    paths = [os.path.realpath(note) for note in request.notes]
    holding = (profile for profile in catalog.profiles if any(map(profile.scanner.store.holds, paths)))
    return next(holding, catalog.main)


def destinations(catalog: Catalog, request: Request) -> list[str]:
    return destination.paths_of(profile_of(catalog, request), request.sessions, request.choice)


def homes_to_offer(catalog: Catalog, request: Request) -> list[str]:
    return destination.homes_to_offer(profile_of(catalog, request), request.sessions)


def notes_to_offer(catalog: Catalog, request: Request, memory_dirs: tuple[str, ...] = ()) -> list[Note]:
    """With neither sessions nor `memory_dirs`, all of the profile's that no project uses."""
    profile = profile_of(catalog, request)
    if not (request.sessions or memory_dirs):
        found = [finding for finding in survey.find(catalog) if finding.profile == profile.root]
        memory_dirs = tuple(folder for finding in found for folder in finding.memory_dirs)
    return request.notes_in(profile).on_offer(memory_dirs)


def preview(catalog: Catalog, request: Request) -> Preview:
    return Preview(catalog, lambda fresh: move_sessions.plan(profile_of(fresh, request), request))


def _with_a_project(profile: IndexedProfile, strays: list[Session]) -> list[Session]:
    """One whose project has moved away waits for the relink, even if another project has taken that path."""
    moves = FolderMoves(profile.layout, profile.checker.known)
    projects = {session.project for session in strays if session.project}
    present = {path for path in projects if profile.layout.disk.presence(path) != GONE and not moves.is_husk(path)}
    taken_at = {path: profile.verdicts.taken_by_a_stranger_at(path) for path in present}
    return [
        session for session in strays if session.project in present and session.started >= taken_at[session.project]
    ]


def sortable(catalog: Catalog, sessions: list[Session]) -> list[Session]:
    """Those that sorting would move now. Every count of them comes from here. Their work must have been read."""
    found = []
    for profile in catalog.stores:
        ended = [session for session in sessions if session.profile == profile.root and not session.live]
        found += _to_sort(profile, ended)
    return found


def all_sortable(catalog: Catalog) -> list[Session]:
    """Of any age. This reads what is new in the strays' transcripts."""
    strays = catalog.together(lambda: list(catalog.misplaced(recent_only=False)))
    for profile in catalog.stores:
        WorkReader(profile).update([session for session in strays if session.profile == profile.root])
    return sortable(catalog, strays)


def _to_sort(profile: IndexedProfile, sessions: list[Session]) -> list[Session]:
    return _with_a_project(profile, [session for session in sessions if session.assessment.needs_a_move])


def sorting(
    catalog: Catalog, only_known: bool, folder: str, since: float, progress: Progress = quietly
) -> list[Request]:
    """One request for each store, with its sessions that started since then, and in `folder` if that is given.

    With `only_known` they are the misplaced ones whose project is known, and notes that earlier moves left behind.
    """
    requests = []
    for profile in catalog.stores:
        chosen = [session for session in profile.sessions.with_transcript(since) if session.started >= since]
        if folder:
            chosen = sessions.started_in(profile, folder, chosen)
        request = Request(chosen, profile=profile.root, skip_running=True, is_sorting=True)
        if only_known:
            request.sessions = [session for session in chosen if session.assessment.misplaced]
            moved = [session for session in chosen if session.was_moved and not session.assessment.misplaced]
            request.moved_earlier = _with_a_project(profile, moved)
        WorkReader(profile).update(request.sessions, progress)
        if only_known:
            if folder:  # Naming a folder names its sessions.
                request.sessions = _with_a_project(profile, request.sessions)
            else:
                request.sessions = _to_sort(profile, request.sessions)
        if request.sessions or any(note.is_own for note in request.notes_in(profile).on_offer()):
            requests.append(request)
    return requests

"""With `auto_move`, a stray that could not move while it ran goes to its project when it ends."""

from dataclasses import asdict

from tray_sentry import state
from tray_sentry.claude.running import RunningSession
from tray_sentry.core import flags
from tray_sentry.core.chosen_starts import ChosenStarts
from tray_sentry.core.flags import Flags
from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Step
from tray_sentry.daemon.watched_profile import WatchedProfile
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import Session
from tray_sentry.sessions.work_reader import WorkReader
from tray_sentry.state import move_requests
from tray_sentry.state.move_requests import MoveRequest


class AutoMoves:
    def __init__(self) -> None:
        self._running: dict[str, dict[str, RunningSession]] = {}
        """By profile and session id, as of the last look."""

    def ask_for_the_ended(self, context: Context, step: Step, watched: WatchedProfile) -> None:
        profile = watched.profile
        earlier = self._running.pop(profile.root, {})
        if not context.prefs.auto_move:
            return
        running = {launch.session_id: launch for launch in profile.open_sessions.launches()}
        self._running[profile.root] = running
        for session_id in earlier.keys() - running.keys():
            _ask_to_move(profile, earlier[session_id])


def _ask_to_move(profile: IndexedProfile, launch: RunningSession) -> None:
    session = profile.sessions.with_id(launch.session_id)
    if session is None or not session.assessment.misplaced or session.headless or _is_settled(session, launch):
        return
    WorkReader(profile).update([session])
    verdict = session.assessment.verdict
    if not (verdict and session.project and session.assessment.needs_a_move):
        return
    if not profile.checker.is_project_of_its_own(verdict):
        move_requests.add(MoveRequest(session.id, profile.root, session.project, asdict(launch)))


def _is_settled(session: Session, launch: RunningSession) -> bool:
    """The person has said where it goes, chosen to stay, or cancelled a move or taken it back."""
    own = state.own_files()
    if session.dismissed or move_requests.of(session.id) or Flags(own, flags.RESCUED).is_set(session.id):
        return True
    if move_requests.was_called_off(session.id):
        return True
    return ChosenStarts(own).covers(session.folder, session.id, str(launch.pid))

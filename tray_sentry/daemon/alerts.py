"""Which new sessions become notifications, and what those say."""

from dataclasses import dataclass, replace

from tray_sentry import state
from tray_sentry.audit.advice import for_a_script
from tray_sentry.core import added_memory, messages
from tray_sentry.core.known_folders import is_temporary_source
from tray_sentry.core.prefs import Prefs
from tray_sentry.core.text import counted, folder_label, folder_name
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.following import Following
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import MAX_ANNOUNCED, Group, Session, grouped
from tray_sentry.state.notices import Topic
from tray_sentry.state.prefs import is_quiet

BURST = 5.0
DAY = 86400
_PATH_LENGTH = 52
_MAX_NAMED = 3
_MAX_KEPT_TRUE = 20
_MAX_FOLDERS = 50
"""A burst that never ends is begun anew once it has been told with so many."""


@dataclass(frozen=True)
class Alert:
    title: str
    body: str
    groups: list[Group]
    """The folders that it is about."""
    tag: str = "sessions"
    """It replaces the last notification with the same tag."""


class Alerts:
    """The first of a burst goes out at once. The rest wait for its end, and then go out with it, as one."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._notices = catalog.notices
        self._burst: dict[tuple[str, str], Group] = {}
        self._shown: dict[str, Alert] = {}
        """By tag."""
        self.is_waiting = False
        self.quiet_until = 0.0

    def add(self, session: Session, prefs: Prefs, now: float, uptime: float) -> None:
        folder = session.source
        if not self._is_wanted(session, folder, prefs, now):
            return
        is_over = uptime >= self.quiet_until or len(self._burst) >= _MAX_FOLDERS
        if is_over and not self.is_waiting:
            self._burst = {}
        group = self._burst.setdefault((session.profile, folder), Group(folder, session))
        group.latest = session
        group.count += 1
        # Past a few, its buttons stand for all recent sessions of the folder.
        group.sessions = [*group.sessions, session] if group.count <= MAX_ANNOUNCED else []
        self.is_waiting = True

    def about_project(self, session: Session, prefs: Prefs, now: float) -> Alert | None:
        """For a quiet start that has begun to work in a project. Any other was announced when it started."""
        verdict = session.assessment.verdict
        assert verdict is not None
        if not verdict.is_quiet or session.dismissed or self._gets_the_memory(session, prefs):
            return None
        if not self._is_wanted(session, session.project, prefs, now):
            return None
        lines = [f"It started in {folder_label(session.folder, _PATH_LENGTH)}.", messages.not_loaded(verdict)]
        title = f"A session is working in {folder_name(session.project)}, but started elsewhere"
        return self._noted(Alert(title, "\n".join(filter(None, lines)), grouped([session]), session.id))

    def _noted(self, alert: Alert) -> Alert:
        self._shown[alert.tag] = alert
        if len(self._shown) > _MAX_KEPT_TRUE:
            del self._shown[next(iter(self._shown))]
        return alert

    def _gets_the_memory(self, session: Session, prefs: Prefs) -> bool:
        """An edit is in the transcript before it is permitted, and the plugin adds the memory only after it."""
        verdict = session.assessment.verdict
        assert verdict is not None and verdict.project is not None
        added = added_memory.read(state.own_files(), session.id)
        if verdict.project.path in added.projects or verdict.has_added_memory:
            return True
        if not (prefs.follow_memory and added.is_followed and session.live) or added.is_full:
            return False
        if verdict.project.path in added.declined:
            return False
        following = Following(self._catalog.profile(session.profile), session)
        return following.includes(verdict.project) and verdict.project.count_notes() > 0

    def _is_wanted(self, session: Session, folder: str, prefs: Prefs, now: float) -> bool:
        if is_quiet(prefs, now):
            return False
        if not session.headless:
            return True
        if not prefs.notify_headless:
            return False
        if is_temporary_source(folder):
            return self._take_the_only_turn(folder, now)
        return self._take_todays_turn(folder, now)

    def _take_the_only_turn(self, source: str, now: float) -> bool:
        if source in self._notices.times(Topic.TEMPORARY_SOURCE):
            return False
        self._notices.set_time(Topic.TEMPORARY_SOURCE, [source], now)
        return True

    def _take_todays_turn(self, folder: str, now: float) -> bool:
        """Scripts are told of once a day for each folder."""
        told = self._notices.times(Topic.HEADLESS_FOLDER)
        if abs(now - told.get(folder, 0)) < DAY:
            return False
        self._notices.forget(Topic.HEADLESS_FOLDER, [other for other, at in told.items() if abs(now - at) >= DAY])
        self._notices.set_time(Topic.HEADLESS_FOLDER, [folder], now)
        return True

    def take(self, uptime: float) -> Alert | None:
        if not self.is_waiting or uptime < self.quiet_until:
            return None
        has_waited = _total(list(self._burst.values())) > 1
        self.is_waiting = False
        self.quiet_until = uptime + BURST
        # Some may have been moved or dismissed while they waited.
        groups = (
            self._still_open(list(self._burst.values()))
            if has_waited
            else [replace(group) for group in self._burst.values()]
        )
        return self._noted(self._about(groups)) if groups else None

    def _about(self, groups: list[Group]) -> Alert:
        if len(groups) > 1:
            return _about_several(sorted(groups, key=lambda group: -group.count))
        return _about_one(groups[0], self._catalog.profile(groups[0].latest.profile))

    def revisions(self) -> dict[str, Alert | None]:
        """By tag, for those of whose sessions some have been dealt with: what is left of each."""
        revised: dict[str, Alert | None] = {}
        for tag, alert in list(self._shown.items()):
            groups = self._still_open(alert.groups)
            if not groups:
                del self._shown[tag]
                revised[tag] = None
            elif _total(groups) < _total(alert.groups):
                revised[tag] = self._noted(self._about(groups))
        return revised

    def _still_open(self, groups: list[Group]) -> list[Group]:
        """A group that lists no sessions goes by its latest."""
        found = []
        for group in groups:
            sessions = [
                self._catalog.profile(each.profile).sessions.again(each) for each in group.sessions or [group.latest]
            ]
            still_open = [each for each in sessions if each and each.assessment.alarming and not each.dismissed]
            if still_open and group.sessions:
                found.append(Group(group.folder, still_open[-1], len(still_open), sessions=still_open))
            elif still_open:
                found.append(replace(group))
        return found


def _total(groups: list[Group]) -> int:
    return sum(group.count for group in groups)


def _about_several(groups: list[Group]) -> Alert:
    lines = [f"{folder_label(group.folder, _PATH_LENGTH)}: {group.count:,}" for group in groups[:_MAX_NAMED]]
    if len(groups) > _MAX_NAMED:
        lines.append(f"and {counted(len(groups) - _MAX_NAMED, 'more folder')}")
    return Alert(f"{_total(groups):,} sessions started in wrong folders", "\n".join(lines), groups)


def _who(group: Group) -> str:
    if group.count > 1:
        return f"{group.count:,} sessions"
    return "A script's run" if group.latest.headless else "Claude Code"


def _about_one(group: Group, profile: IndexedProfile) -> Alert:
    session = next((each for each in reversed(group.sessions) if not each.headless), group.latest)
    verdict = session.assessment.verdict
    assert verdict is not None
    if session.headless:
        step = for_a_script(session, profile.layout.disk.user_dir).text
    elif not (verdict.suggested or profile.config.auto_homes) and profile.checker.is_project_of_its_own(verdict):
        step = "It is not one of the projects that you listed. If you work here, add it."
    else:
        step = messages.where_to_start(verdict, profile.checker.choices(session.folder), _PATH_LENGTH)
    lines = [f"Started in {folder_label(group.folder, _PATH_LENGTH)}.", messages.not_loaded(verdict), step]
    return Alert(f"{_who(group)} started in the wrong folder", "\n".join(filter(None, lines)), [group])

"""The icon, tooltip and menu for an overview."""

import os
import textwrap

from tray_sentry.actions import offers, sessions, switches
from tray_sentry.actions.moves import undo
from tray_sentry.actions.status import HOMES_IN_THE_MENU, Overview, State
from tray_sentry.audit.findings import Finding
from tray_sentry.core.text import age, counted, day_and_time, folder_label, folder_name, listed, short_path
from tray_sentry.daemon.clicks import Clicks
from tray_sentry.errors import Problem
from tray_sentry.sessions import destination
from tray_sentry.sessions.session import Group, Session, grouped
from tray_sentry.system.tray import Entry, TrayState

MAX_FOLDERS = 8
MAX_FINDINGS = 4
MAX_RUNNING = 5
_MAX_PROBLEMS = 2
_MAX_ON_BADGE = 10
_SNOOZES = {"For an hour": 3600, "For 4 hours": 4 * 3600, "For a day": 86400}
_SEPARATOR = Entry()
_UNDO_OFFERED = 86400


def _image_and_summary(overview: Overview, needs_attention: bool, now: float) -> tuple[str, str]:
    match overview.state(now):
        case State.NOT_GUARDING:
            return "unguarded", f"Not guarding: {overview.unguarded}"
        case State.SNOOZED:
            return "snoozed", switches.snoozed_text(overview.snoozed_until, now)
        case State.ALERT:
            image = f"badge-{min(overview.unseen, _MAX_ON_BADGE)}"
            return image, f"{counted(overview.unseen, 'new session')} in the wrong folder"
    image = "notice" if needs_attention else "guarding"
    return image, f"Guarding {_what_is_guarded(overview)}"


def _what_is_guarded(overview: Overview) -> str:
    if overview.has_auto_homes:
        return "all your projects"
    if overview.home_count == 1:
        return folder_name(overview.homes[0])
    return counted(overview.home_count, "project")


def tray_state(
    overview: Overview, problems: list[Problem], findings: list[Finding], now: float, clicks: Clicks
) -> TrayState:
    concerns = [*map(str, problems), *map(_label_of, findings)]
    image, summary = _image_and_summary(overview, bool(concerns), now)
    entries = [
        Entry(summary),
        *_problems(overview, problems, clicks),
        *_findings(findings, clicks),
        _SEPARATOR,
        *_sessions(overview, now, clicks),
        *_suggestions(now, clicks),
        _SEPARATOR,
        *_homes(overview, clicks),
        Entry("Projects…", clicks.to_window("projects")),
        Entry("Sessions…", clicks.to_window("sessions")),
        Entry("Settings…", clicks.to_window("settings")),
        _snooze(overview, now, clicks),
        _SEPARATOR,
        Entry("Quit", clicks.quit),
    ]
    tooltip = f"{summary}\n{concerns[0]}" if concerns else summary
    return TrayState(image, overview.unseen, tooltip, entries)


def _problems(overview: Overview, problems: list[Problem], clicks: Clicks) -> list[Entry]:
    if overview.unguarded and not problems:
        return [Entry("Choose your projects…", clicks.to_window("settings"))]
    entries = []
    for problem in problems[:_MAX_PROBLEMS]:
        first, *rest = textwrap.wrap(str(problem), 64, max_lines=4)
        entries.append(Entry(f"⚠ {first}", clicks.to_window("health")))
        entries += [Entry(line) for line in rest]
    return entries


def _label_of(finding: Finding) -> str:
    folder = finding.troubled_paths[0]
    if folder.startswith(os.path.join(finding.profile, "")):  # It is about no one project.
        return finding.meaning.title
    return f"{finding.meaning.title}: {folder_name(folder)}"


def _findings(findings: list[Finding], clicks: Clicks) -> list[Entry]:
    entries = [_finding(finding, clicks) for finding in findings[:MAX_FINDINGS]]
    more = len(findings) - MAX_FINDINGS
    if more > 0:
        entries.append(Entry(f"{counted(more, 'more finding')}…", clicks.to_window("projects")))
    return entries


def _finding(finding: Finding, clicks: Clicks) -> Entry:
    children = [Entry(line) for line in textwrap.wrap(offers.text_beside_fixes(finding), 64, max_lines=8)]
    children.append(_SEPARATOR)
    *fixes, dismiss = [Entry(label, action) for label, action in clicks.for_finding(finding)]
    children += [*fixes, Entry("Show it…", clicks.to_finding(finding)), dismiss]
    return Entry(f"⚠ {_label_of(finding)}", children=children, subject=finding.id)


def _suggestions(now: float, clicks: Clicks) -> list[Entry]:
    entries = []
    if undo.can_undo(since=now - _UNDO_OFFERED):
        entries.append(Entry("Undo the last move…", clicks.to_window("sessions", "--undo")))
    if switches.is_plugin_on_offer():
        turn_on = clicks.to(lambda catalog: switches.turn(catalog, "plugin", True))
        entries.append(Entry(switches.SWITCHES["plugin"].label, turn_on))
    if switches.is_following_on_offer():
        turn_on = clicks.to(lambda catalog: switches.turn(catalog, "follow_memory", True))
        entries.append(Entry(switches.FOLLOW_MEMORY_LABEL, turn_on))
    return entries


def _snooze(overview: Overview, now: float, clicks: Clicks) -> Entry:
    def entry(label: str, seconds: float) -> Entry:
        return Entry(label, clicks.to(lambda catalog: switches.snooze(seconds)))

    if overview.state(now) == State.SNOOZED:
        return entry("Stop snoozing", 0)
    return Entry("Snooze", children=[entry(label, seconds) for label, seconds in _SNOOZES.items()])


def _sessions(overview: Overview, now: float, clicks: Clicks) -> list[Entry]:
    if not overview.groups:
        return [] if overview.unguarded else [Entry("No sessions in wrong folders")]
    entries = [_folder(group, now, clicks) for group in overview.groups[:MAX_FOLDERS]]
    more = len(overview.groups) - MAX_FOLDERS
    if more > 0:
        entries.append(Entry(f"{counted(more, 'more folder')}…", clicks.to_window("sessions")))
    entries.append(Entry("Dismiss all", clicks.to(sessions.dismiss_all)))
    return entries


def _folder(group: Group, now: float, clicks: Clicks) -> Entry:
    label = f"{folder_label(group.folder, 44)}  —  {counted(group.count, 'session')}, {age(now - group.latest.started)}"
    if group.unseen:
        label = f"● {label}"
    children = []
    if loses := group.latest.assessment.loses:
        children.append(Entry(f"Missing: {listed(list(loses))}"))
        children.append(_SEPARATOR)
    for session in group.running[:MAX_RUNNING]:
        children += _running(session, now, clicks, is_one_of_several=len(group.running) > 1)
    for offer in offers.IN_LISTS:
        if offer.applies([group]):
            children.append(Entry(offer.label([group]), clicks.to_offer(offer, [group])))
    return Entry(label, children=children, subject=group.latest.profile + group.folder)


def _running(session: Session, now: float, clicks: Clicks, is_one_of_several: bool) -> list[Entry]:
    selection = grouped([session])
    which = ""
    if is_one_of_several:
        which = f" (to {folder_name(destination.path_of(session))}, started {day_and_time(session.started, now)})"
    return [
        Entry(offer.label(selection) + which, clicks.to_offer(offer, selection), subject=session.id)
        for offer in offers.FOR_ONE_RUNNING
        if offer.applies(selection)
    ]


def _homes(overview: Overview, clicks: Clicks) -> list[Entry]:
    def entry(label: str, home: str) -> Entry:
        opening = clicks.to(lambda catalog: sessions.open_claude(catalog.main.layout, home), is_slow=True)
        return Entry(label, opening, subject=home)

    if len(overview.homes) == 1:
        return [entry(offers.open_label(overview.homes[0]), overview.homes[0])]
    choices = [entry(short_path(home, 60), home) for home in overview.homes[:HOMES_IN_THE_MENU]]
    if len(overview.homes) > HOMES_IN_THE_MENU:
        choices += [_SEPARATOR, Entry(offers.ALL_PROJECTS, clicks.to_window("projects"))]
    return [Entry("Open Claude Code in", children=choices)] if choices else []

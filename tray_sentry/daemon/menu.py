"""The icon, tooltip and menu for an overview."""

import textwrap

from tray_sentry.actions import offers, sessions, switches
from tray_sentry.actions.moves import undo
from tray_sentry.actions.status import Overview, State
from tray_sentry.core.text import age, counted, day_and_time, folder_label, folder_name, listed, short_path
from tray_sentry.daemon.clicks import Clicks
from tray_sentry.sessions import destination
from tray_sentry.sessions.session import Group, grouped
from tray_sentry.system.tray import Entry, TrayState

MAX_FOLDERS, MAX_HOMES, MAX_RUNNING = 8, 30, 5
_SNOOZES = {"For an hour": 3600, "For 4 hours": 4 * 3600, "For a day": 86400}
_SEPARATOR = Entry()
_UNDO_OFFERED = 86400


def _image_and_summary(overview: Overview, problems: list[str], now: float) -> tuple[str, str]:
    match overview.state(now):
        case State.NOT_GUARDING:
            return "unguarded", f"Not guarding: {overview.unguarded}"
        case State.SNOOZED:
            return "snoozed", switches.snoozed_text(overview.snoozed_until, now)
        case State.ALERT:
            return f"badge-{min(overview.unseen, 10)}", f"{counted(overview.unseen, 'new session')} in the wrong folder"
    homes = overview.homes
    guarded = folder_name(homes[0]) if len(homes) == 1 else counted(len(homes), "project")
    guarded = "all your projects" if overview.has_auto_homes else guarded
    return "notice" if problems else "guarding", f"Guarding {guarded}"


def tray_state(overview: Overview, problems: list[str], now: float, clicks: Clicks) -> TrayState:
    def snooze(label: str, seconds: float) -> Entry:
        return Entry(label, clicks.to(lambda catalog: switches.snooze(seconds)))

    image, summary = _image_and_summary(overview, problems, now)
    entries = [Entry(summary)]
    for problem in problems[:2]:
        first, *rest = textwrap.wrap(problem, 64, max_lines=4)
        entries += [Entry(f"⚠ {first}", clicks.to_window("health")), *map(Entry, rest)]
    if overview.unguarded and not problems:
        entries.append(Entry("Choose your projects…", clicks.to_window("settings")))
    entries += [_SEPARATOR, *_sessions(overview, now, clicks)]
    if undo.can_undo(since=now - _UNDO_OFFERED):
        entries.append(Entry("Undo the last move…", clicks.to_window("sessions", "--undo")))
    if switches.is_plugin_on_offer():
        entries.append(Entry(switches.SWITCHES["plugin"].label, clicks.to(lambda c: switches.turn(c, "plugin", True))))
    snoozes = Entry("Snooze", children=[snooze(*choice) for choice in _SNOOZES.items()])
    entries += [
        _SEPARATOR,
        *_homes(overview, clicks),
        Entry("Sessions and audit…", clicks.to_window("sessions")),
        Entry("Settings…", clicks.to_window("settings")),
        snooze("Stop snoozing", 0) if overview.state(now) == State.SNOOZED else snoozes,
        _SEPARATOR,
        Entry("Quit", clicks.quit),
    ]
    return TrayState(image, overview.unseen, "\n".join([summary, *problems[:1]]), entries)


def _sessions(overview: Overview, now: float, clicks: Clicks) -> list[Entry]:
    if not overview.groups:
        return [] if overview.unguarded else [Entry("No sessions in wrong folders")]
    entries = [_folder(group, now, clicks) for group in overview.groups[:MAX_FOLDERS]]
    if (more := len(overview.groups) - MAX_FOLDERS) > 0:
        entries.append(Entry(f"{counted(more, 'more folder')}…", clicks.to_window("sessions")))
    return [*entries, Entry("Dismiss all", clicks.to(sessions.dismiss_all))]


def _folder(group: Group, now: float, clicks: Clicks) -> Entry:
    label = f"{folder_label(group.folder, 44)}  —  {counted(group.count, 'session')}, {age(now - group.latest.started)}"
    loses = group.latest.assessment.loses
    children = [Entry(f"Missing: {listed(list(loses))}"), _SEPARATOR] if loses else []
    for session in group.running[:MAX_RUNNING]:
        one = grouped([session])
        which = f"{folder_name(destination.path_of(session))}, started {day_and_time(session.started, now)}"
        for offer in [offer for offer in offers.FOR_ONE_RUNNING if offer.applies(one)]:
            text = offer.label(one) + (f" (to {which})" if group.running[1:] else "")
            children.append(Entry(text, clicks.to_offer(offer, one), subject=session.id))
    for offer in offers.IN_LISTS:
        if offer.applies([group]):
            children.append(Entry(offer.label([group]), clicks.to_offer(offer, [group])))
    return Entry(
        f"● {label}" if group.unseen else label, children=children, subject=group.latest.profile + group.folder
    )


def _homes(overview: Overview, clicks: Clicks) -> list[Entry]:
    def entry(label: str, home: str) -> Entry:
        opening = clicks.to(lambda catalog: sessions.open_claude(catalog.main.layout, home), is_slow=True)
        return Entry(label, opening, subject=home)

    if len(overview.homes) == 1:
        return [entry(offers.open_label(overview.homes[0]), overview.homes[0])]
    choices = [entry(short_path(home, 60), home) for home in overview.homes[:MAX_HOMES]]
    return [Entry("Open Claude Code in", children=choices)] if choices else []

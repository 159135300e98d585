"""Dismissing sessions and findings, and opening Claude Code in a home."""

import contextlib
import functools
import os
import shutil
from collections.abc import Iterable
from urllib.parse import quote

from tray_sentry import state, system
from tray_sentry.actions.result import Result
from tray_sentry.audit import survey
from tray_sentry.audit.findings import Dismissals
from tray_sentry.core import commands
from tray_sentry.core.known_folders import group_of
from tray_sentry.core.layout import Layout
from tray_sentry.core.text import counted, plain, short_path
from tray_sentry.errors import NoMainHome, NoTerminal, ProjectUnknown, Refused
from tray_sentry.sessions import destination
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.destination import Choice
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import Session
from tray_sentry.sessions.work_reader import WorkReader
from tray_sentry.state import inbox, prefs
from tray_sentry.state.notices import Started


def started_in(profile: IndexedProfile, folder: str, sessions: Iterable[Session]) -> list[Session]:
    """`folder` may also be a group of scratch folders."""
    key = functools.cache(profile.layout.flavour.key)
    wanted = {key(folder), key(profile.layout.start_dir(folder))}
    return [s for s in sessions if s.profile == profile.root and wanted & {key(s.folder), key(group_of(s.folder))}]


def misplaced_in(catalog: Catalog, folder: str, profile: str = "") -> list[Session]:
    """The recent ones that are not dismissed."""
    recent = [session for session in catalog.misplaced() if not session.dismissed]
    return [s for each in catalog.profiles if profile in ("", each.root) for s in started_in(each, folder, recent)]


def dismiss(catalog: Catalog, sessions: Iterable[Session]) -> Result:
    dismissed = list({Started(session.key, session.started) for session in sessions})
    catalog.notices.dismiss(dismissed)
    inbox.DAEMON.send(inbox.REFRESH)
    return Result(f"Dismissed {counted(len(dismissed), 'session')}.")


def dismiss_all(catalog: Catalog) -> Result:
    return dismiss(catalog, (session for session in catalog.misplaced() if not session.dismissed))


def dismiss_findings(catalog: Catalog, ids: Iterable[str]) -> Result:
    known = {finding.id: finding for finding in survey.find(catalog, dismissed_too=True)}
    if unknown := (wanted := set(ids)) - known.keys():
        raise Refused(f"The audit has no finding {plain(unknown.pop())}.")
    for finding_id in wanted:
        Dismissals(catalog.notices).add(known[finding_id])
    inbox.DAEMON.send(inbox.REFRESH)
    return Result(f"Dismissed {counted(len(wanted), 'finding')}.")


def resume(catalog: Catalog, session: Session, home: str = "") -> Result:
    """In `home`, or else where a move would take it."""
    profile = catalog.profile(session.profile)
    WorkReader(profile).update([session])
    choice = Choice(for_all=home, for_the_rest=destination.default_home(profile))
    try:
        folder = destination.home_of(profile, session, choice).path
    except ProjectUnknown:
        raise Refused("Nothing shows which project that session belongs to.", "Name one with --home.") from None
    return open_claude(profile.layout, folder, session.id)


def open_home(profile: IndexedProfile, folder: str = "") -> Result:
    """Without `folder`, the main one."""
    try:
        home = profile.homes.at(folder) if folder else profile.homes.main()
    except NoMainHome as refusal:
        raise Refused(str(refusal), f"Name one with --home. {refusal.command_hint}") from None
    return open_claude(profile.layout, home.path)


def open_claude(layout: Layout, folder: str, session_id: str = "") -> Result:
    """In a new terminal. It may wait a second for that, so the tray and the window call it on a thread of its own."""
    state.refuse_in_demo("start Claude Code")
    if session_id[:1] == "-":
        raise Refused(f"{plain(session_id)} is not a session id.")
    host = system.current()
    places = [os.environ.get("PATH", ""), *map(str, host.claude_folders())]
    claude = "claude" if host.types_commands else shutil.which("claude", path=os.pathsep.join(filter(None, places)))
    is_default = layout.root == os.path.join(layout.disk.user_dir, ".claude") and "CLAUDE_CONFIG_DIR" not in os.environ
    opened = Result(f"Opened Claude Code in {short_path(folder)}.")
    if host.has_desktop() and not layout.disk.mount:
        # The link can neither resume nor choose a profile, and refuses network paths.
        link = f"claude-cli://open?cwd={quote(os.fsencode(folder), safe='')}"
        if is_default and not session_id and not folder.startswith("\\\\") and host.open_claude_link(link):
            return opened
        arguments = ["--resume", session_id] if session_id else []
        variables = {} if is_default else {"CLAUDE_CONFIG_DIR": layout.root}
        with contextlib.suppress(OSError):
            if claude and host.open_terminal(folder, [claude, *arguments], variables, prefs.load().terminal):
                return opened
    why = "No terminal could be opened" if claude else "The claude program was not found"
    raise NoTerminal(why, commands.claude_in(folder, session_id))

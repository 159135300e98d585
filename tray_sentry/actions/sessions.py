"""Dismissing sessions and findings, and opening Claude Code in a home."""

import functools
import os
import shutil
from collections.abc import Iterable
from urllib.parse import quote

from tray_sentry import state, system
from tray_sentry.actions.result import Conversation, Result
from tray_sentry.audit import survey
from tray_sentry.audit.findings import Dismissals, Finding
from tray_sentry.core import commands
from tray_sentry.core.layout import Layout
from tray_sentry.core.text import counted, plain, short_path
from tray_sentry.errors import NoMainHome, NoTerminal, ProjectUnknown, Refused, UnknownName
from tray_sentry.sessions import destination
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.destination import Choice
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.names import Names
from tray_sentry.sessions.session import Session
from tray_sentry.sessions.work_reader import WorkReader
from tray_sentry.state import inbox, prefs
from tray_sentry.state.notices import Started


def started_in(profile: IndexedProfile, folder: str, sessions: Iterable[Session]) -> list[Session]:
    """`folder` may also be a source of throwaway folders."""
    key = functools.cache(profile.layout.flavour.key)
    wanted = {key(folder), key(profile.layout.start_dir(folder))}
    own = [session for session in sessions if session.profile == profile.root]
    return [session for session in own if key(session.folder) in wanted or key(session.source) in wanted]


def misplaced_in(catalog: Catalog, folder: str, profile: str = "") -> list[Session]:
    """The recent ones that are not dismissed."""
    recent = [session for session in catalog.misplaced() if not session.dismissed]
    found = []
    for each in catalog.profiles:
        if not profile or profile == each.root:
            found += started_in(each, folder, recent)
    return found


def named(catalog: Catalog, names: Names, targets: Iterable[str]) -> list[Session]:
    """Each target is a folder, the start of an id, or a project's name, in that order."""
    ids = [session.id for session in catalog.sessions()]
    prefixes = []
    found = []
    for target in targets:
        is_an_id = any(session_id.startswith(target) for session_id in ids)
        if is_an_id and not os.path.isdir(target):
            prefixes.append(target)
            continue
        try:
            folder = names.folder(target)
        except UnknownName as unknown:
            raise Refused(f"No session's id starts with {plain(target)}. {unknown}") from None
        found += misplaced_in(catalog, folder)
    return catalog.find(prefixes) + found


def dismiss(catalog: Catalog, sessions: Iterable[Session]) -> Result:
    dismissed = list({Started(session.key, session.started) for session in sessions})
    catalog.notices.dismiss(dismissed)
    inbox.DAEMON.send(inbox.REFRESH)
    return Result(f"Dismissed {counted(len(dismissed), 'session')}.")


def dismiss_all(catalog: Catalog) -> Result:
    return dismiss(catalog, (session for session in catalog.misplaced() if not session.dismissed))


def dismiss_findings(catalog: Catalog, ids: Iterable[str]) -> Result:
    known = _findings_by_id(catalog)
    wanted = set(ids)
    if unknown := wanted - known.keys():
        raise Refused(f"The audit has no finding {plain(unknown.pop())}.")
    return _dismiss_each(catalog, [known[finding_id] for finding_id in wanted])


def dismiss_shown(catalog: Catalog, shown: Finding) -> Result:
    """For the button beside a finding, which may have grown or been cured since it was drawn."""
    return _dismiss_each(catalog, [_findings_by_id(catalog).get(shown.id, shown)])


def _findings_by_id(catalog: Catalog) -> dict[str, Finding]:
    return {finding.id: finding for finding in survey.find(catalog, dismissed_too=True)}


def _dismiss_each(catalog: Catalog, findings: list[Finding]) -> Result:
    for finding in findings:
        Dismissals(catalog.notices).add(finding)
    inbox.DAEMON.send(inbox.REFRESH)
    return Result(f"Dismissed {counted(len(findings), 'finding')}.")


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


def go_on_with(catalog: Catalog, conversation: Conversation) -> Result:
    return open_claude(catalog.profile(conversation.profile).layout, conversation.folder, conversation.session_id)


def open_home(profile: IndexedProfile, folder: str = "") -> Result:
    """Without `folder`, the main one."""
    try:
        home = profile.homes.at(folder) if folder else profile.homes.main()
    except NoMainHome as refusal:
        raise Refused(str(refusal), f"Name one with --home. {refusal.command_hint}") from None
    return open_claude(profile.layout, home.path)


def open_claude(layout: Layout, folder: str, session_id: str = "") -> Result:
    """In a new terminal. That may wait for the user's consent, so front ends call it on a thread of its own."""
    state.refuse_in_demo("start Claude Code")
    if session_id.startswith("-"):
        raise Refused(f"{plain(session_id)} is not a session id.")
    claude = _claude_program()
    can_open = system.current().has_desktop() and not layout.disk.mount
    if can_open and (
        _open_by_link(layout, folder, session_id) or _open_in_terminal(claude, layout, folder, session_id)
    ):
        return Result(f"Opened Claude Code in {short_path(folder)}.")
    why = "No terminal could be opened" if claude else "The claude program was not found"
    raise NoTerminal(why, commands.claude_in(folder, session_id, layout.config_dir))


def _claude_program() -> str | None:
    host = system.current()
    if host.types_commands:
        return "claude"
    places = [os.environ.get("PATH", ""), *map(str, host.claude_folders())]
    return shutil.which("claude", path=os.pathsep.join(place for place in places if place))


def _is_default_profile(layout: Layout) -> bool:
    return layout.root == os.path.join(layout.disk.user_dir, ".claude") and "CLAUDE_CONFIG_DIR" not in os.environ


def _open_by_link(layout: Layout, folder: str, session_id: str) -> bool:
    """The link can neither resume nor choose a profile, and refuses network paths."""
    if session_id or not _is_default_profile(layout) or folder.startswith("\\\\"):
        return False
    return system.current().open_claude_link(f"claude-cli://open?cwd={quote(os.fsencode(folder), safe='')}")


def _open_in_terminal(claude: str | None, layout: Layout, folder: str, session_id: str) -> bool:
    if not claude:
        return False
    command = [claude, "--resume", session_id] if session_id else [claude]
    variables = {} if _is_default_profile(layout) else {"CLAUDE_CONFIG_DIR": layout.root}
    try:
        return system.current().open_terminal(folder, command, variables, prefs.load().terminal)
    except OSError:
        return False

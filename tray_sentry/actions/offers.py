"""What can be done about misplaced sessions: each action's label, when it applies, and what it does.

The tray's menu, the notification and the window all build their buttons from this table.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tray_sentry.actions import folders, processes, sessions
from tray_sentry.actions.moves import live, memories, projects
from tray_sentry.actions.moves.preview import Preview
from tray_sentry.actions.result import Result, joined
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import Remedy
from tray_sentry.core import memory_loss
from tray_sentry.core.disk import GONE
from tray_sentry.core.known_folders import is_scratch_group, is_temporary_source
from tray_sentry.core.memory_loss import MemoryLoss
from tray_sentry.core.text import counted, folder_name, plain
from tray_sentry.sessions import destination
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.destination import Choice
from tray_sentry.sessions.session import MAX_ANNOUNCED, Group, Session

ALLOW_LABEL = "Don't warn here"
_LONGEST_NAME = 28
Selection = list[Group]
"""Misplaced sessions by folder. A group that lists no sessions stands for all recent ones of its folder."""


@dataclass(frozen=True)
class Offer:
    label: Callable[[Selection], str]
    run: Callable[[Catalog, Selection], Result]
    condition: Callable[[Selection], bool] = bool
    is_slow: bool = False
    """It starts another program, and must be kept off the thread that owns the catalog's index."""

    def applies(self, selection: Selection) -> bool:
        return bool(selection) and self.condition(selection)


def sessions_of(catalog: Catalog, selection: Selection) -> list[Session]:
    found = []
    for group in selection:
        found += group.sessions or sessions.misplaced_in(catalog, group.folder, group.latest.profile)
    return found


def _concerned(selection: Selection) -> list[Session]:
    """Those that were chosen or announced, and never a folder's whole history."""
    found = []
    for group in selection:
        found += group.sessions or group.announced or [group.latest]
    return found[:MAX_ANNOUNCED]


def _on_a_button(home: str) -> str:
    return plain(folder_name(home), _LONGEST_NAME)


def move_label(homes: list[str], noun: str = "session") -> str:
    """`homes` has where each session goes, or "" where that is not known."""
    if not homes:
        return "Move sessions to their projects…"
    if not all(homes):
        where = "a project"
    elif len(set(homes)) > 1:
        where = "their projects"
    else:
        where = _on_a_button(homes[0])
    if len(homes) == 1 and noun == "session":
        return f"Move to {where}…"
    return f"Move {counted(len(homes), noun)} to {where}…"


def _common_home(selection: Selection) -> str:
    """The home that all of them belong in, if that is known."""
    homes = {destination.path_of(session) for session in _concerned(selection)}
    return homes.pop() if len(homes) == 1 else ""


def _are_misplaced(selection: Selection) -> bool:
    return all(group.latest.assessment.misplaced for group in selection)


def _has_scratch(selection: Selection) -> bool:
    return any(is_scratch_group(group.folder) or is_temporary_source(group.folder) for group in selection)


def _could_be_a_home(group: Group) -> bool:
    verdict = group.latest.assessment.verdict
    return verdict is not None and verdict.start.presence != GONE and not verdict.is_quiet


def _is_a_checkout(group: Group) -> bool:
    verdict = group.latest.assessment.verdict
    return verdict is not None and bool(verdict.start.twins or verdict.start.instructions)


ALL_PROJECTS = "All projects…"


def open_label(home: str) -> str:
    return f"Open Claude Code in {_on_a_button(home)}"


def _can_open(selection: Selection) -> bool:
    return bool(_common_home(selection)) and not all(group.latest.headless for group in selection)


def _open(catalog: Catalog, selection: Selection) -> Result:
    layout = catalog.profile(selection[0].latest.profile).layout
    return sessions.open_claude(layout, _common_home(selection))


def _move_in_the_window(catalog: Catalog, selection: Selection) -> Result:
    options = []
    for session in _concerned(selection):
        options += ["--session", session.id]
    return processes.open_window("sessions", *options)


def _label_of_open(selection: Selection) -> str:
    return open_label(_common_home(selection))


def _label_of_move(selection: Selection) -> str:
    concerned = _concerned(selection)
    is_a_part = len(concerned) < sum(group.count for group in selection)
    return move_label(
        [destination.path_of(session) for session in concerned], "recent session" if is_a_part else "session"
    )


def _is_of_one_profile(selection: Selection) -> bool:
    return len({group.latest.profile for group in selection}) == 1


OPEN = Offer(label=_label_of_open, run=_open, condition=_can_open, is_slow=True)
MOVE = Offer(label=_label_of_move, run=_move_in_the_window, condition=_is_of_one_profile, is_slow=True)


def _running(selection: Selection) -> Session | None:
    """The session, if it is just one and is running."""
    concerned = _concerned(selection)
    return concerned[0] if len(concerned) == 1 and concerned[0].live else None


def _can_move_now(selection: Selection) -> bool:
    session = _running(selection)
    if session is None or session.headless or live.is_waiting(session) or not session.assessment.misplaced:
        return False
    return bool(destination.path_of(session))


def move_now(session: Session, to: str = "") -> Result:
    with Catalog() as own:
        return live.move(own, session, Choice(for_all=to))


def _move_the_running_one(catalog: Catalog, selection: Selection) -> Result:
    return move_now(_concerned(selection)[0])


def _waiting(selection: Selection) -> list[Session]:
    return [session for session in _concerned(selection) if live.is_waiting(session)]


def _is_one_waiting(selection: Selection) -> bool:
    return bool(_waiting(selection))


def _cancel_moves(catalog: Catalog, selection: Selection) -> Result:
    return joined([live.cancel(session.id) for session in _waiting(selection)])


def _label_of_allow(selection: Selection) -> str:
    if len(selection) > 1 or _has_scratch(selection):
        return "Don't warn in these"
    return ALLOW_LABEL


def _allow(catalog: Catalog, selection: Selection) -> Result:
    return joined([folders.allow(catalog, group.folder, group.latest.profile) for group in selection])


def _label_of_make_home(selection: Selection) -> str:
    return "These are projects" if len(selection) > 1 else "This is a project"


def _could_be_homes(selection: Selection) -> bool:
    return _are_misplaced(selection) and not _has_scratch(selection) and all(map(_could_be_a_home, selection))


def _make_homes(catalog: Catalog, selection: Selection) -> Result:
    return joined([folders.add_home(catalog, group.folder, group.latest.profile) for group in selection])


def _dismiss(catalog: Catalog, selection: Selection) -> Result:
    return sessions.dismiss(catalog, sessions_of(catalog, selection))


def _can_resume(selection: Selection) -> bool:
    first, *others = _concerned(selection)
    return not others and not first.live and bool(first.bucket and _where_to_resume(first))


def _where_to_resume(session: Session) -> str:
    """A stray goes on in its project, where it has that memory. Empty if the folder is not on this machine."""
    verdict = session.assessment.verdict
    if verdict is None:
        return ""
    place = verdict.start
    if verdict.project and session.assessment.needs_a_move:
        place = verdict.project
    return "" if place.presence == GONE else place.path


def _resume(catalog: Catalog, selection: Selection) -> Result:
    session = _concerned(selection)[0]
    return sessions.open_claude(catalog.profile(session.profile).layout, _where_to_resume(session), session.id)


def _always(label: str) -> Callable[[Selection], str]:
    return lambda selection: label


MOVE_NOW = Offer(label=_always("Move it now"), run=_move_the_running_one, condition=_can_move_now, is_slow=True)
CANCEL_MOVE = Offer(label=_always("Cancel the move"), run=_cancel_moves, condition=_is_one_waiting)
ALLOW = Offer(label=_label_of_allow, run=_allow, condition=_are_misplaced)
MAKE_HOME = Offer(label=_label_of_make_home, run=_make_homes, condition=_could_be_homes)
DISMISS = Offer(label=_always("Dismiss"), run=_dismiss, condition=_are_misplaced)
RESUME = Offer(label=_always("Resume"), run=_resume, condition=_can_resume, is_slow=True)

IN_LISTS = (MOVE, ALLOW, MAKE_HOME, DISMISS)
_MAX_BUTTONS = 3
FOR_ONE_RUNNING = (MOVE_NOW, CANCEL_MOVE)


def on_notification(selection: Selection) -> list[Offer]:
    """GNOME shows only three. The one that then goes is Dismiss, which the menu has too."""
    offers = [offer for offer in (MOVE_NOW, *_likeliest_offers(selection)) if offer.applies(selection)]
    return offers[:_MAX_BUTTONS]


def _likeliest_offers(selection: Selection) -> list[Offer]:
    """Allowing is left out where one click would cover folders that are not named."""
    if len(selection) > 1:
        return [OPEN, DISMISS]
    group = selection[0]
    if not _common_home(selection):
        first = MAKE_HOME if _is_a_checkout(group) else MOVE
        return [first, ALLOW, DISMISS]
    if not group.latest.assessment.worked_in:
        return [OPEN, ALLOW, DISMISS]
    if MOVE_NOW.applies(selection):
        return [OPEN, DISMISS]
    return [MOVE, OPEN, DISMISS]


@dataclass(frozen=True)
class Fix:
    """For a finding whose cause is certain. A notification's button carries it out, and the window previews it."""

    label: str
    preview: Callable[[Catalog], Preview]

    def run(self, catalog: Catalog) -> Result:
        with Catalog() as own:  # It is slow, and so runs apart from the thread that owns `catalog`.
            preview = self.preview(own.refresh())
            remarks = [*preview.warnings, *preview.carry_out(own, is_fresh=True).warnings]
        return Result(f"Done: {preview.title}", [*remarks, "You can undo this from the tray's menu."])


RELINK_ALL_MEANS = f"“Relink all” also carries {projects.FULL_CARRIES}. For that it edits {projects.FULL_OPENS}."


def _relink_fixes(loss: MemoryLoss, profile: str) -> list[Fix]:
    relink = partial(projects.preview_relink, old=loss.source, new=loss.folder)
    return [Fix("Relink", relink), Fix("Relink all", partial(relink, full=True))]


def _sharing_fixes(label: str, loss: MemoryLoss, profile: str) -> list[Fix]:
    return [Fix(label, partial(memories.preview_cure, folder=loss.folder, profile=profile))]


def _own_memory_fix(label: str, folders: list[str], profile: str) -> Fix:
    return Fix(label, partial(memories.preview_own, folders=folders, profile=profile))


def _unloaded_fixes(loss: MemoryLoss, profile: str) -> list[Fix]:
    return [
        _own_memory_fix("Load them again", [loss.folder], profile),
        *_sharing_fixes("Merge the notes", loss, profile),
    ]


def _missing_folder_fixes(loss: MemoryLoss, profile: str) -> list[Fix]:
    return [_own_memory_fix("Do without it", [loss.folder], profile)]


_FIXES_BY_CURE: dict[str, Callable[[MemoryLoss, str], list[Fix]]] = {
    memory_loss.RELINK: _relink_fixes,
    memory_loss.SHARE: partial(_sharing_fixes, "Share memory"),
    memory_loss.MERGE: partial(_sharing_fixes, "Merge the notes"),
    memory_loss.SET_APART: _unloaded_fixes,
    memory_loss.RESTORE: partial(_sharing_fixes, "Set it up again"),
    memory_loss.DO_WITHOUT: _missing_folder_fixes,
    memory_loss.BY_HAND: lambda loss, profile: [],
}


def listing_for(finding: Finding) -> Fix | None:
    """Notes may be left out of an index on purpose, so this one is only offered with its preview."""
    if not finding.memory_dirs:
        return None
    memory_dir = finding.memory_dirs[0]
    preview = partial(projects.preview_listing, profile=finding.profile, memory_dir=memory_dir, notes=finding.items)
    return Fix("Add to MEMORY.md", preview)


def text_beside_fixes(finding: Finding) -> str:
    if finding.loss and finding.loss.kind.cure == memory_loss.RELINK:
        return f"{finding.text}\n{RELINK_ALL_MEANS}"
    return finding.text


def fixes_for(finding: Finding) -> list[Fix]:
    if finding.to_set_apart:
        label = "Keep them apart" if len(finding.to_set_apart) > 1 else "Give it its own memory"
        return [_own_memory_fix(label, list(finding.to_set_apart), finding.profile)]
    if Remedy.SHARE_WITH in finding.meaning.remedies:
        folder, other = finding.paths
        preview = partial(memories.preview_with, folders=[folder], other=other, profile=finding.profile)
        return [Fix("Share memory", preview)]
    if finding.loss is None:
        return []
    return _FIXES_BY_CURE[finding.loss.kind.cure](finding.loss, finding.profile)

"""Keeping conversations from Claude Code's cleanup. It only changes settings, and makes no copies."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from tray_sentry.actions.result import Result, outcome_of_turning
from tray_sentry.claude.profile import all_layouts, layout_for
from tray_sentry.core import claude_settings, history
from tray_sentry.core.history import DAY, LONG_DAYS, Limits
from tray_sentry.core.layout import Layout
from tray_sentry.core.text import counted, short_path, size
from tray_sentry.errors import Refused, failures_of
from tray_sentry.integrations import history_settings
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.history_limit import RealLimit
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.state import inbox, prefs
from tray_sentry.storage import files

LABEL = "Keep conversations for ten years"
BUTTON = "Keep conversations"
_DAYS_MEASURED = 30
_FEWEST_DAYS_MEASURED = 7
_SIZE_OF_A_SHORT_ONE = 150_000


class _Edit(NamedTuple):
    path: Path
    before: bytes | None
    after: bytes | None


def _local_layouts() -> list[Layout]:
    """Another system's profile, such as WSL's, needs an installation of its own."""
    return [layout for layout in all_layouts() if not layout.disk.mount]


def _local_profiles(catalog: Catalog) -> list[IndexedProfile]:
    return [profile for profile in catalog.answering if not profile.layout.disk.mount]


def is_kept() -> bool:
    return Limits(layout_for()).of_profile.days >= LONG_DAYS


def _refuse_if_managed() -> None:
    limit = Limits(layout_for()).of_profile
    if limit.source == history.MANAGED:
        raise Refused(
            f"Nothing was changed. {short_path(limit.file)} sets the limit to {counted(limit.days, 'day')}, and "
            "overrules every other setting. Ask whoever manages this machine."
        )


# Asking


def _yearly_growth(catalog: Catalog) -> int:
    """In bytes, at the pace of the last month. 0 if there is nothing to go by."""
    now = time.time()
    since = now - _DAYS_MEASURED * DAY
    rows = [row for profile in catalog.stores for row, _ in profile.index.sessions(profile.root, since)]
    if not rows:
        return 0
    days = (now - min(row.modified for row in rows)) / DAY
    return round(sum(row.size for row in rows) * 365 / max(days, _FEWEST_DAYS_MEASURED))


def offer(catalog: Catalog) -> str:
    """What a setup says with its question, after a scan. Empty where the user has chosen already, or has no say."""
    limit = RealLimit(catalog.main)
    has_chosen = limit.of_profile.source == history.USER and not limit.lowered
    if has_chosen or limit.of_profile.source == history.MANAGED or prefs.load().keep_history_asked:
        return ""
    if growth := _yearly_growth(catalog):
        cost = f"At your pace, keeping them takes about {size(growth)} a year."
    else:
        cost = f"A short one takes about {size(_SIZE_OF_A_SHORT_ONE)}."
    return f"Claude Code deletes conversations after {counted(limit.shortest.days, 'day')}. {cost}"


# On


def _raise_in(layouts: list[Layout]) -> list[str]:
    """Returns what failed."""
    unmanaged = [layout for layout in layouts if Limits(layout).of_profile.source != history.MANAGED]
    paths = [Path(layout.settings_file) for layout in unmanaged]
    return failures_of(paths, lambda path: history_settings.raise_to(path, LONG_DAYS))


def keep(catalog: Catalog) -> Result:
    """In every profile, and against every known project."""
    if not is_kept():
        _refuse_if_managed()
    prefs.update(keep_history=True, keep_history_asked=True)
    failures = _raise_in(_local_layouts())

    days_by_folder: dict[str, int] = {}
    for profile in _local_profiles(catalog.refresh()):
        profile.forget_verdicts()
        limit = RealLimit(profile)
        for place in filter(None, (lowered.place for lowered in limit.lowered)):
            folder = history_settings.folder_for_override(place)
            days_by_folder[folder] = max(LONG_DAYS, limit.of_profile.days, days_by_folder.get(folder, 0))

    remarks = []

    def override(folder: str) -> None:
        path = history_settings.override_in(folder, days_by_folder[folder])
        remarks.append(f"{short_path(str(path))} now overrides that project's shorter limit.")

    failures += failures_of(days_by_folder, override)
    for profile in catalog.answering:
        profile.forget_verdicts()
    inbox.DAEMON.send(inbox.REFRESH)
    return Result(outcome_of_turning(LABEL, True, failures), remarks, failures=failures)


def follow_profile(root: str) -> list[str]:
    """A profile that is added while it is on is kept too. Returns what failed."""
    if not (prefs.load().keep_history and is_kept()):
        return []
    layouts = [layout for layout in _local_layouts() if os.path.realpath(layout.root) == os.path.realpath(root)]
    return _raise_in(layouts)


def keep_apart(catalog: Catalog) -> Result:
    """For a thread that does not own `catalog`."""
    with Catalog() as own:
        return keep(own)


def keep_against(folder: str) -> None:
    """For the hook, which has met a further project that lowers the limit, and has no time for a scan."""
    layout = layout_for()
    place = layout.place(layout.start_dir(folder))
    limits = Limits(layout)
    if limits.lowered_at(place):
        history_settings.override_in(history_settings.folder_for_override(place), limits.of_profile.days)
        inbox.DAEMON.send(inbox.REFRESH)


# Off


def _edits_to_stop() -> list[_Edit]:
    """Each file gets its earlier number back. A user's number that would keep the switch on goes too."""
    users = [Path(layout.settings_file) for layout in _local_layouts()]
    edits = []
    for path in dict.fromkeys([*history_settings.raised_files(), *users]):
        before = files.read_if_there(path)
        if before and path in users:  # What would be deleted cannot be told.
            history_settings.refuse_a_mistake(path, before)
        after = history_settings.as_taken_back(path, before)
        if after and path in users and claude_settings.days_kept(after) >= LONG_DAYS:
            after = history_settings.without_limit(path, after)
        edits.append(_Edit(path, before, after))
    return edits


def cost_of_stopping(catalog: Catalog) -> str:
    """How many conversations would be deleted at once. Empty if none."""
    _refuse_if_managed()
    instead = {str(edit.path): edit.after or b"" for edit in _edits_to_stop() if edit.after != edit.before}
    if not instead:
        return ""
    doomed: set[str] = set()
    limits = []
    for profile in _local_profiles(catalog.refresh()):
        limit = RealLimit(profile, instead)
        if rows := limit.unused_since(time.time() - limit.shortest.seconds):
            doomed.update(row.id for row in rows)
            limits.append(limit.shortest.days)
    if not doomed:
        return ""
    return (
        f"Claude Code will then delete {counted(len(doomed), 'conversation')}, unused for over "
        f"{counted(min(limits), 'day')}. There is no copy."
    )


def stop_keeping(catalog: Catalog) -> Result:
    _refuse_if_managed()
    edits = _edits_to_stop()
    prefs.update(keep_history=False, keep_history_asked=True)
    failures = failures_of(edits, lambda edit: history_settings.take_back(edit.path, edit.before, edit.after))
    catalog.main.forget_verdicts()
    days = RealLimit(catalog.main).shortest.days
    remark = f"Claude Code deletes a conversation {counted(days, 'day')} after its last use."
    return Result(outcome_of_turning(LABEL, False, failures), [remark], failures=failures)


def switch(catalog: Catalog, on: bool) -> Result:
    return keep(catalog) if on else stop_keeping(catalog)


def what_an_uninstall_leaves() -> str:
    if not (history_settings.raised_files() and is_kept()):
        return ""
    return (
        f"{claude_settings.KEPT_DAYS} stays raised, so that no conversation is deleted. "
        "`tray-sentry prefs keep_history off` takes that back."
    )

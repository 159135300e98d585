"""Looking for what is wrong with memory even when sessions start in the right folder. See docs/privacy.md."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tray_sentry.audit.checks import (
    conflict_copies,
    expiring,
    long_indexes,
    lost_projects,
    not_loaded,
    other_machines,
    shared_memory,
    short_history,
    split_stores,
    stranded_notes,
)
from tray_sentry.audit.checks.facts import Facts
from tray_sentry.audit.findings import Dismissals, Finding
from tray_sentry.core.text import short_path
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.indexed_profile import IndexedProfile


@dataclass(frozen=True)
class Check:
    subject: str
    """Completes "look for"."""
    find: Callable[[Facts], Iterator[Finding]]
    is_reviewed: bool = True
    """Whether the daemon's review makes it, and announces what concerns a home."""


CHECKS = (
    Check("moved projects and second clones", lost_projects.lost_memory),
    Check("missing projects", lost_projects.missing_homes),
    Check("colliding folder names", shared_memory.colliding_names),
    Check("folders inside one repository", shared_memory.inside_one_repository),
    Check("copies of folders that were set apart", shared_memory.copied_settings),
    Check("notes under another machine's home", other_machines.find),
    Check("notes under an earlier path", stranded_notes.left_behind),
    Check("conflict copies of notes", conflict_copies.find),
    Check("misfiled sessions", shared_memory.misfiled_sessions),
    Check("folders with two histories", split_stores.find),
    Check("long MEMORY.md files", long_indexes.find),
    Check("files that were not loaded", not_loaded.find, is_reviewed=False),
    Check("unused notes", stranded_notes.find, is_reviewed=False),
    Check("projects that shorten the history", short_history.find),
    Check("a history that nobody chose to limit", expiring.without_a_choice),
    Check("sessions about to be deleted", expiring.find, is_reviewed=False),
)


def find(catalog: Catalog, homes_only: bool = False, dismissed_too: bool = False) -> list[Finding]:
    """A check that fails becomes one of the catalog's problems, and the others still run."""
    return catalog.together(lambda: _find(catalog, homes_only, dismissed_too))


def _find(catalog: Catalog, homes_only: bool, dismissed_too: bool) -> list[Finding]:
    dismissals = None if dismissed_too else Dismissals(catalog.notices)
    checks = [check for check in CHECKS if check.is_reviewed or not homes_only]
    found = []
    for profile in catalog.stores:
        with catalog.failures.contain(f"audit {short_path(profile.root)}"):
            found += _run(checks, profile, dismissals)
    if homes_only:
        found = [finding for finding in found if finding.concerns_home]
    if dismissals:
        found = [finding for finding in found if not dismissals.cover(finding)]
    return found


def _run(checks: list[Check], profile: IndexedProfile, dismissals: Dismissals | None) -> list[Finding]:
    facts = Facts(profile, dismissals)
    found = []
    for check in checks:
        with profile.failures.contain(f"look for {check.subject} in {short_path(profile.root)}"):
            for finding in check.find(facts):
                finding.profile = profile.root
                found.append(finding)
    return found

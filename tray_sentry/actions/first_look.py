"""What setup and the welcome page end with: what was found in the sessions so far."""

from dataclasses import dataclass

from tray_sentry.actions import listing
from tray_sentry.actions.moves import rescue
from tray_sentry.audit import tally
from tray_sentry.core.text import counted
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.session import Session


@dataclass(frozen=True)
class FirstLook:
    summary: str
    finding_count: int
    sortable: list[Session]

    @property
    def findings_text(self) -> str:
        if not self.finding_count:
            return ""
        return (
            f"There {'is' if self.finding_count == 1 else 'are'} {counted(self.finding_count, 'finding')} to look at."
        )

    @property
    def sortable_text(self) -> str:
        return listing.sortable_text(len(self.sortable)) if self.sortable else ""


def take(catalog: Catalog) -> FirstLook:
    findings = tally.findings(catalog)
    report = tally.audit(catalog, findings)
    projects = sum(len(profile.homes.all()) for profile in catalog.stores)
    summary = "You have no sessions yet."
    if report.sessions:
        summary = f"Found {counted(projects, 'project')}. {report.headline}"
    return FirstLook(summary, len(findings), rescue.all_sortable(catalog))

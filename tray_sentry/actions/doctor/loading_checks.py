"""The doctor's checks of what the latest sessions really loaded."""

from collections.abc import Iterator

from tray_sentry.actions.doctor.check import FAILED, OFF, OK, Check
from tray_sentry.audit.checks import not_loaded
from tray_sentry.audit.findings import Dismissals
from tray_sentry.core.text import counted, short_path
from tray_sentry.loaded.comparison import Comparison
from tray_sentry.sessions.catalog import Catalog

_NAME = "Loaded"


def examine(catalog: Catalog) -> Iterator[Check]:
    dismissals = Dismissals(catalog.notices)
    comparisons = []
    findings = []
    for profile in catalog.stores:
        own = not_loaded.latest_comparisons(profile)
        comparisons += own
        findings += [finding for finding in not_loaded.findings_of(profile, own) if not dismissals.cover(finding)]

    unwanted = [finding for finding in findings if finding.concerns_home]
    if unwanted:
        more = f" The audit has {counted(len(unwanted) - 1, 'more such finding')}." if len(unwanted) > 1 else ""
        yield Check(_NAME, FAILED, unwanted[0].cause, unwanted[0].advice.text + more, command="audit")
    elif findings:
        yield Check(_NAME, OK, f"Perhaps on purpose: {findings[0].cause}")
    elif comparisons:
        yield Check(_NAME, OK, "The latest sessions got their instructions and memory.")
    else:
        yield Check(_NAME, OFF, "No session has recorded what it loaded. Claude Code does so from 2.1.280 on.")

    surprising = [comparison for comparison in comparisons if comparison.unexpected_memory]
    if surprising:
        yield _unexpected_memory(surprising[0])


def _unexpected_memory(comparison: Comparison) -> Check:
    message = (
        f"The last session in {short_path(comparison.start)} used the memory in {short_path(comparison.memory_dir)}, "
        "which is not the folder that tray-sentry expected."
    )
    remedy = "Unless an option or a variable chose it, Claude Code may have changed. Look for a newer tray-sentry."
    return Check("Claude Code", FAILED, message, remedy)

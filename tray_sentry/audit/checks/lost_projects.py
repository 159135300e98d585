"""Projects that lack their memory, and homes that are gone."""

from collections.abc import Iterator

from tray_sentry.audit.advice import Advice, on_a_relink
from tray_sentry.audit.checks import shared_memory
from tray_sentry.audit.checks.facts import Facts
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import Kind
from tray_sentry.core import messages
from tray_sentry.core.disk import GONE
from tray_sentry.core.memory_loss import MemoryLoss
from tray_sentry.core.text import short_path


def lost_memory(facts: Facts) -> Iterator[Finding]:
    """Where one repository has taken the memory of several folders, that is one finding of `shared_memory`."""
    together = {loss.key for losses in shared_memory.losses_by_repository(facts).values() for loss in losses}
    return (finding_of(loss) for loss in facts.losses if loss.key not in together)


def finding_of(loss: MemoryLoss) -> Finding:
    return Finding(
        kind=Kind(loss.kind.name),
        paths=_paths_of(loss),
        cause=messages.loss_cause(loss),
        advice=Advice(command=messages.loss_command(loss)),
        concerns_home=True,
        subject=loss.key,
        suggestion=loss.folder if loss.kind.has_moved else "",
        loss=loss,
    )


def _paths_of(loss: MemoryLoss) -> list[str]:
    """The folder whose notes are not loaded comes first."""
    if loss.kind.has_moved:
        return [loss.source, loss.folder]
    if loss.source:
        return [loss.folder, loss.source]
    return [loss.folder]


def missing_homes(facts: Facts) -> Iterator[Finding]:
    for home in facts.homes:
        if home.presence != GONE or home.path in facts.explained:
            continue
        guess = facts.adviser.guess(home.path) or facts.earlier_paths.get(home.path, "")
        advice = on_a_relink(home.path, guess)
        yield Finding(
            kind=Kind.MISSING_HOME,
            paths=[home.path, guess] if guess else [home.path],
            cause=f"{short_path(home.path)} no longer exists.",
            advice=Advice(advice.text or "If you deleted it, remove it from your homes.", advice.command),
            concerns_home=True,
            suggestion=guess,
        )

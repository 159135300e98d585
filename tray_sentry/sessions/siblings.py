"""The folders of one repository whose own notes its `.git` keeps from loading."""

from tray_sentry.core.memory_loss import MemoryLoss
from tray_sentry.sessions.indexed_profile import IndexedProfile


def losses_like(profile: IndexedProfile, loss: MemoryLoss) -> list[MemoryLoss]:
    """It is one of them."""
    found = {loss.folder: loss}
    if not loss.is_by_a_repository:
        return [loss]
    root = profile.layout.flavour.parent(loss.source)
    for folder in [*profile.checker.known.used(beneath=root), *profile.checker.listed.beneath(root)]:
        verdict = profile.verdicts.assess(folder).verdict
        other = verdict.memory_loss if verdict else None
        if other and other.is_by_a_repository and other.source == loss.source:
            found[other.folder] = other
    return [found[folder] for folder in sorted(found)]

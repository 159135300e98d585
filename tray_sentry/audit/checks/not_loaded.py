"""What the latest session in each of a project's folders was meant to load, and did not."""

from collections.abc import Iterator

from tray_sentry.audit.advice import Advice
from tray_sentry.audit.checks.facts import Facts, some_of
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import Kind
from tray_sentry.core import gaps, rule
from tray_sentry.core.layout import Place
from tray_sentry.core.text import counted, folder_name, short_path
from tray_sentry.loaded.comparison import Comparison
from tray_sentry.loaded.losses import Cause, Loss, Part
from tray_sentry.sessions import loading
from tray_sentry.sessions.indexed_profile import IndexedProfile

_WATCHED = (rule.HOME, rule.WORKTREE, rule.SUBDIR, rule.UNLISTED)
"""A start in a wrong folder has its own warning, and one in an allowed folder gets none."""
_TOLD_OTHERWISE = (Cause.BEHIND_ANOTHER, Cause.INDEX_CUT)


def find(facts: Facts) -> Iterator[Finding]:
    yield from findings_of(facts.profile, latest_comparisons(facts.profile))


def places_of(profile: IndexedProfile, folder: str) -> tuple[Place, Place | None] | None:
    """The start and its project, if what sessions load there is watched."""
    assessment = profile.verdicts.assess(folder)
    if assessment.status not in _WATCHED:
        return None
    return profile.verdicts.place(folder), assessment.verdict.project if assessment.verdict else None


def latest_comparisons(profile: IndexedProfile) -> list[Comparison]:
    found = []
    for use in profile.index.last_use(profile.root):
        with profile.failures.contain(f"compare what was loaded in {short_path(use.folder)}"):
            places = places_of(profile, use.folder)
            if places and (comparison := loading.latest_in(*places)):
                found.append(comparison)
    return found


def findings_of(profile: IndexedProfile, comparisons: list[Comparison]) -> list[Finding]:
    """One for each cause in a project, in a memory, and in the user's own files."""
    groups: dict[tuple[str, Cause], dict[str, Loss]] = {}
    projects = {comparison.start: comparison.project for comparison in comparisons}
    for comparison in comparisons:
        owners = {Part.PROJECT: comparison.project, Part.MEMORY: comparison.memory_dir, Part.USER: profile.root}
        for loss in comparison.lost:
            if loss.cause not in _TOLD_OTHERWISE:
                groups.setdefault((owners[loss.part], loss.cause), {}).setdefault(loss.path, loss)
    findings = []
    for (owner, _), by_path in groups.items():
        losses = list(by_path.values())
        findings.append(_finding(profile, owner, projects[losses[0].start], losses))
    return findings


def _finding(profile: IndexedProfile, owner: str, project: str, losses: list[Loss]) -> Finding:
    first = losses[0]
    paths = [loss.path for loss in losses]
    finding = Finding(
        kind=Kind.NOT_LOADED,
        paths=paths,
        cause=first.sentence,
        advice=Advice(first.cure),
        concerns_home=not first.is_deliberate,
        subject=f"{owner}\0{first.cause.name}",
        profile=profile.root,
        project="" if first.part == Part.USER else project,
        items=paths,
        silences=tuple(gaps.key_of(loss.path) for loss in losses if loss.part == Part.PROJECT),
    )
    if first.cause == Cause.UNLISTED_NOTE:
        names = some_of([path.removeprefix(owner)[1:] for path in paths])
        finding.cause = f"{folder_name(project)}'s MEMORY.md does not list {counted(len(paths), 'note')}: {names}."
        finding.advice = Advice(
            "Claude hears only of the notes that have a line there.",
            "`tray-sentry settings --page projects` has a button that adds the lines.",
        )
        finding.memory_dirs = (owner,)
    elif len(paths) > 1:
        finding.advice = Advice(f"{first.cure} Likewise not loaded: {some_of(paths[1:])}.")
    return finding

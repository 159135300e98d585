"""Folders that share one memory by accident."""

from collections import defaultdict
from collections.abc import Iterator

from tray_sentry.audit.advice import Advice
from tray_sentry.audit.checks.facts import Facts, Start, some_of
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import Kind
from tray_sentry.core import rule
from tray_sentry.core.disk import GONE
from tray_sentry.core.paths import Key
from tray_sentry.core.text import short_path


def _sharing_groups(facts: Facts) -> list[list[Start]]:
    """Starts that load one memory which nobody chose for them."""
    by_memory = defaultdict(list)
    for start in facts.starts.values():
        if start.place.memory_dir and not start.place.memory_is_chosen:
            by_memory[start.place.memory_dir].append(start)
    return [starts for starts in by_memory.values() if len(starts) > 1]


def colliding_names(facts: Facts) -> Iterator[Finding]:
    for starts in _sharing_groups(facts):
        roots = _distinct_roots(facts, starts)
        statuses = {start.status for start in starts}
        if len(roots) < 2 or statuses == {rule.ALLOWED}:
            continue
        if facts.profile.config.auto_homes and all(start.place.presence == GONE for start in starts):
            continue
        yield Finding(
            kind=Kind.SHARED_MEMORY,
            paths=roots,
            cause=f"Claude Code cannot tell {some_of(roots)} apart, so each loads the other's notes.",
            advice=Advice(
                "Rename one, so that they differ in a letter from a to z or a digit.",
                "Then `tray-sentry relink OLD NEW` takes its sessions along.",
            ),
            concerns_home=rule.HOME in statuses,
            subject=starts[0].place.memory_id,
            items=roots,
        )


def _distinct_roots(facts: Facts, starts: list[Start]) -> list[str]:
    """A folder that was renamed to a colliding name keeps its own memory by luck, so its old name is left out."""
    by_key = {facts.key(start.place.memory_root): start.place.memory_root for start in starts}
    roots = sorted(by_key.values())
    if len(roots) == 2:
        gone = [root for root in roots if facts.disk.presence(root) == GONE]
        if len(gone) == 1 and facts.status(gone[0]) != rule.FOREIGN:
            roots.remove(gone[0])
    return roots


def inside_one_repository(facts: Facts) -> Iterator[Finding]:
    for starts in _sharing_groups(facts):
        root = starts[0].place.memory_root
        git = facts.layout.flavour.join(root, ".git")
        sharing = _unrelated(facts, starts, root, git)
        if len(sharing) < 2:
            continue
        folders = sorted(start.place.path for start in sharing)
        yield Finding(
            kind=Kind.SHARED_MEMORY,
            paths=[*folders, git],
            cause=f"{some_of(folders)} all use one memory, because they lie beneath {short_path(git)}.",
            advice=Advice("Give each a git repository of its own, or set autoMemoryDirectory in its settings."),
            concerns_home=any(start.status == rule.HOME for start in sharing),
            subject=git,
            items=folders,
        )


def _unrelated(facts: Facts, starts: list[Start], root: str, git: str) -> list[Start]:
    """Subfolders of a project are related. Those of the user's folder or of a stray .git are not."""
    by_subfolder: dict[Key, Start] = {}
    for start in starts:
        if start.place.twins and start.place.memory_root == root:
            _, subfolder = start.place.twins[0]
            by_subfolder[subfolder] = start
    inside = by_subfolder.values()
    if _is_stray(facts, root, git, is_started_in=() in by_subfolder):
        return [start for start in inside if start.status not in (rule.ALLOWED, rule.WORKTREE)]
    if facts.profile.verdicts.assess(root).status == rule.HOME:
        return []  # A monorepo and its packages share one memory on purpose.
    return [start for start in inside if start.status == rule.HOME]


def _is_stray(facts: Facts, root: str, git: str, is_started_in: bool) -> bool:
    if facts.key(root) == facts.key(facts.disk.user_dir):
        return facts.disk.exists(git)
    if is_started_in or facts.disk.exists(facts.layout.flavour.join(git, "HEAD")):
        return False
    return facts.disk.exists(git)


def misfiled_sessions(facts: Facts) -> Iterator[Finding]:
    verdicts = facts.profile.verdicts
    for row in facts.origins:
        if not row.is_misfiled or not row.folder:
            continue
        if facts.disk.presence(row.began_in) == GONE:
            continue  # Someone renamed the bucket to follow the project.
        filed = facts.starts[row.folder]
        if verdicts.place(row.began_in).memory_id == filed.place.memory_id:
            continue
        statuses = {verdicts.assess(row.began_in).status, filed.status}
        if rule.WORKTREE in statuses or rule.FOREIGN in statuses or statuses == {rule.ALLOWED}:
            continue
        paths = [row.began_in, row.folder]
        yield Finding(
            kind=Kind.SHARED_MEMORY,
            paths=paths,
            cause=f"A session that ran in {short_path(row.began_in)} was saved under {short_path(row.folder)}.",
            advice=Advice("An editor with both folders open can cause this. Open each in a window of its own."),
            concerns_home=rule.HOME in statuses,
            subject="\0".join(paths),
        )

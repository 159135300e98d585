"""Folders that share one memory by accident."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from tray_sentry.audit.advice import Advice
from tray_sentry.audit.checks.facts import Facts, Start, some_of
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import Kind
from tray_sentry.core import local_settings, rule
from tray_sentry.core.commands import path_word
from tray_sentry.core.disk import GONE, PRESENT
from tray_sentry.core.layout import Layout
from tray_sentry.core.memory_loss import MemoryLoss
from tray_sentry.core.paths import Key, covers
from tray_sentry.core.text import counted, short_path

_OF_A_BUILD = (
    "package.json",
    "pnpm-workspace.yaml",
    "pyproject.toml",
    "Cargo.toml",
    "go.work",
    "go.mod",
    "pom.xml",
    "settings.gradle",
    "settings.gradle.kts",
    "MODULE.bazel",
    "CMakeLists.txt",
    "build.gradle",
    "build.gradle.kts",
    "build.sbt",
    "WORKSPACE",
    "WORKSPACE.bazel",
    "meson.build",
    "setup.py",
    "Gemfile",
    "composer.json",
    "deno.json",
    "mix.exs",
    "pubspec.yaml",
    "Package.swift",
)
"""With one of these at its top, or in most of its homes, a repository's folders are parts of one piece of software."""
_ENDINGS_OF_A_BUILD = (".sln", ".slnx", ".csproj", ".xcworkspace", ".xcodeproj", ".cabal")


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
        present = [root for root in roots if facts.status(root) != rule.FOREIGN and facts.disk.is_folder(root)]
        command = "Then `tray-sentry relink OLD NEW` takes its sessions along."
        if len(present) > 1:
            command += (
                f" Or keep the names: with `{command_to_part(facts.layout, present)}`, the first keeps the notes."
            )
        yield Finding(
            kind=Kind.SHARED_MEMORY,
            paths=roots,
            cause=f"Claude Code cannot tell {some_of(roots)} apart, so each loads the other's notes.",
            advice=Advice("Rename one, so that they differ in a letter from a to z or a digit.", command),
            concerns_home=rule.HOME in statuses,
            subject=starts[0].place.memory_id,
            items=roots,
            to_set_apart=tuple(present) if len(present) > 1 else (),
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


def command_to_part(layout: Layout, folders: list[str]) -> str:
    """With a `*` where that stands for exactly these."""
    parent = layout.flavour.parent(folders[0])
    names = [name for name in layout.disk.subfolders(parent) if not name.startswith(".")]
    if len(folders) > 2 and sorted(folders) == sorted(layout.flavour.join(parent, name) for name in names):
        folders = [layout.flavour.join(parent, "*")]
    return f"tray-sentry own-memory {' '.join(path_word(folder) for folder in folders)}"


def losses_by_repository(facts: Facts) -> dict[str, list[MemoryLoss]]:
    """By its `.git`, for each that keeps several folders' own notes from loading."""
    by_git = defaultdict(list)
    for loss in facts.losses:
        if loss.is_by_a_repository:
            by_git[loss.source].append(loss)
    return {git: losses for git, losses in by_git.items() if len(losses) > 1}


def inside_one_repository(facts: Facts) -> Iterator[Finding]:
    losses = losses_by_repository(facts)
    by_root = defaultdict(list)
    for start in facts.starts.values():
        if start.place.twins and start.place.memory_dir and not start.place.memory_is_chosen:
            by_root[start.place.memory_root].append(start)
    roots = {*by_root, *map(facts.layout.flavour.parent, losses)}
    apart = _count_set_apart(facts)
    for root in sorted(roots):
        git = facts.layout.flavour.join(root, ".git")
        sharing = _unrelated(facts, by_root[root], root, git)
        unlike_their_siblings = _beside_those_set_apart(facts, by_root[root], root, apart)
        if len(sharing) < 2:
            sharing = []
        starts = {start.place.path: start for start in sharing + unlike_their_siblings}
        if starts or git in losses:
            is_about_a_home = git in losses or any(start.status == rule.HOME for start in starts.values())
            yield of_repository(facts.layout, git, list(starts), losses.get(git, []), is_about_a_home)


def of_repository(
    layout: Layout, git: str, folders: list[str], losses: list[MemoryLoss], concerns_home: bool
) -> Finding:
    folders = sorted({*folders, *(loss.folder for loss in losses)})
    root = layout.flavour.parent(git)
    to_part = [folder for folder in folders if folder != root and layout.disk.is_folder(folder)]
    if len(folders) > 1:
        cause = f"{some_of(folders)} all use one memory, because they lie beneath {short_path(git)}."
    else:
        cause = f"{short_path(folders[0])} uses the memory of {short_path(root)}, unlike the folders beside it."
    if losses:
        cause += f" Not loaded: their own {counted(sum(loss.count for loss in losses), 'note')}."
    advice = Advice("Each can have a memory of its own, with the notes that it had.")
    if to_part:
        advice = Advice(advice.text, f"`{command_to_part(layout, to_part)}` does that.")
    return Finding(
        kind=Kind.SHARED_MEMORY,
        paths=[*folders, git],
        cause=cause,
        advice=advice,
        concerns_home=concerns_home,
        subject=git,
        items=folders,
        to_set_apart=tuple(to_part),
        silences=tuple(loss.key for loss in losses),
    )


def _count_set_apart(facts: Facts) -> Counter[str]:
    """The homes with a memory of their own, by their parent folder."""
    flavour = facts.layout.flavour
    return Counter(flavour.parent(home.path) for home in facts.homes if facts.choice_of(home.path).is_apart)


def _beside_those_set_apart(facts: Facts, starts: list[Start], root: str, apart: Counter[str]) -> list[Start]:
    """Such as a new agent. One package of a monorepo that was set apart says nothing of the others."""
    flavour = facts.layout.flavour
    homes = [start for start in starts if start.status == rule.HOME and start.place.presence == PRESENT]
    homes = [start for start in homes if start.place.path != root and start.place.path not in facts.explained]
    sharing = Counter(flavour.parent(start.place.path) for start in homes)
    parents = {parent for parent, count in sharing.items() if apart[parent] > 1 and apart[parent] >= count}
    return [start for start in homes if flavour.parent(start.place.path) in parents]


def _unrelated(facts: Facts, starts: list[Start], root: str, git: str) -> list[Start]:
    """Subfolders of a project are related. Those of the user's folder or of a stray .git are not."""
    by_subfolder: dict[Key, Start] = {}
    for start in starts:
        _, subfolder = start.place.twins[0]
        by_subfolder[subfolder] = start
    inside = by_subfolder.values()
    if len(inside) < 2:
        return []
    if _is_stray(facts, root, git, is_started_in=() in by_subfolder):
        return [start for start in inside if start.status not in (rule.ALLOWED, rule.WORKTREE)]
    homes = [start for start in inside if start.status == rule.HOME and start.place.path != root]
    if _is_a_monorepo(facts, root, homes):
        return []
    return homes


def _has_a_build_file(facts: Facts, folder: str) -> bool:
    return any(name in _OF_A_BUILD or name.endswith(_ENDINGS_OF_A_BUILD) for name in facts.disk.names(folder))


def _is_a_monorepo(facts: Facts, root: str, homes: list[Start]) -> bool:
    """Its packages share one memory on purpose. A row of homes is no monorepo for having its root added later."""
    flavour = facts.layout.flavour
    if _has_a_build_file(facts, root):
        return True
    packages = [start for start in homes if _has_a_build_file(facts, start.place.path)]
    if 2 * len(packages) > len(homes):
        return True
    if facts.profile.verdicts.assess(root).status != rule.HOME:
        return False
    for written in facts.profile.config.homes:
        if flavour.key(written) == flavour.key(root):
            return True
        if "*" in written and any(covers(flavour.key(written), start.place.key) for start in homes):
            return False
    return True


def copied_settings(facts: Facts) -> Iterator[Finding]:
    """A copy of a folder has its settings too, and so its memory."""
    owners = {
        home.memory_id: home for home in facts.homes if facts.choice_of(home.path).is_apart and home.memory_is_set
    }
    copies = defaultdict(list)
    for home in facts.homes:
        if home.memory_id in owners and not facts.choice_of(home.path).way and home.path not in facts.explained:
            is_inherited = not local_settings.memory_set_in(facts.layout, home.path)
            if not is_inherited:
                copies[owners[home.memory_id].path].append(home.path)
    for owner, folders in copies.items():
        command = command_to_part(facts.layout, folders)
        yield Finding(
            kind=Kind.SHARED_MEMORY,
            paths=[*folders, owner],
            cause=f"You gave {short_path(owner)} its own memory, but the settings of {some_of(folders)} name it too.",
            advice=Advice("That happens when a folder is copied.", f"`{command}` ends it."),
            concerns_home=True,
            subject=f"copies of {owner}",
            items=folders,
            to_set_apart=tuple(folders),
        )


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

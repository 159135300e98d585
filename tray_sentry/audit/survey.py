"""Looking for what is wrong with memory even when sessions start in the right folder. See docs/privacy.md."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tray_sentry.audit.advice import Advice, Adviser
from tray_sentry.audit.findings import Dismissals, Finding, Kind
from tray_sentry.claude import foreign, memory_index
from tray_sentry.core import claude_settings, messages, notes, rule
from tray_sentry.core.disk import GONE
from tray_sentry.core.known_folders import group_of
from tray_sentry.core.layout import Place, dashed
from tray_sentry.core.memory_loss import MOVED
from tray_sentry.core.paths import Key, flavour_of
from tray_sentry.core.text import counted, day, listed, plain, short_path
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.sessions.session import grouped

_NOTICE_DAYS = 5


def find(catalog: Catalog, homes_only: bool = False, dismissed_too: bool = False) -> list[Finding]:
    """A check that fails becomes one of the catalog's problems, and the others still run."""
    return catalog.together(lambda: _find(catalog, homes_only, dismissed_too))


def _find(catalog: Catalog, homes_only: bool, dismissed_too: bool) -> list[Finding]:
    dismissals = None if dismissed_too else Dismissals(catalog.notices)
    found = []
    for profile in catalog.stores:
        where = short_path(profile.root)
        with catalog.failures.contain(f"audit {where}"):
            survey = _Survey(profile, dismissals)
            checks = {
                "moved projects and second clones": survey.lost_memory,
                "missing projects": survey.missing,
                "colliding folder names": survey.collisions,
                "folders inside one repository": survey.enclosed,
                "misfiled sessions": survey.misfiled,
                "folders with two histories": survey.split,
                "long MEMORY.md files": survey.overflow,
            }
            if not homes_only:
                checks |= {"unused notes": survey.stranded, "sessions about to be deleted": survey.expiring}
            for subject, check in checks.items():
                with catalog.failures.contain(f"look for {subject} in {where}"):
                    for finding in check():
                        finding.profile = profile.root
                        found.append(finding)
    return [f for f in found if (f.concerns_home or not homes_only) and not (dismissals and dismissals.cover(f))]


def _names(paths: list[str]) -> str:
    names = [short_path(path) for path in paths[:3]]
    return listed([*names, f"{len(paths) - 3} more"] if len(paths) > 3 else names)


class _Start(NamedTuple):
    """A home or a recorded start folder. The place's path is where it leads today, which a link can make another."""

    status: str
    place: Place


class _Survey:
    def __init__(self, profile: IndexedProfile, dismissals: Dismissals | None) -> None:
        self.profile = profile
        self.dismissals = dismissals
        self.layout = profile.layout
        self.disk = profile.layout.disk
        self.homes = profile.homes.all()
        self.adviser = Adviser(profile)
        self.origins = profile.index.origins(profile.root)
        folders = dict.fromkeys(row.folder for row in self.origins if row.folder)
        self.starts = {
            folder: _Start(profile.verdicts.assess(folder).status, profile.verdicts.place(folder)) for folder in folders
        }
        self.starts |= {home.path: _Start(rule.HOME, home) for home in self.homes}
        self.memory_dirs = {bucket: self.layout.memory_in(bucket) for bucket in profile.scanner.buckets}
        running = (launch.cwd for launch in profile.open_sessions.registered)
        verdicts = (profile.verdicts.assess(folder).verdict for folder in (*self.starts, *running))
        self.losses = {v.memory_loss.key: v.memory_loss for v in verdicts if v and v.memory_loss}
        self.explained = {loss.source if loss.kind == MOVED else loss.folder for loss in self.losses.values()}
        """Folders whose notes one of those losses is about."""

    def _status(self, folder: str) -> str:
        return self.starts[folder].status if folder in self.starts else ""

    def _key(self, folder: str) -> Key:
        is_foreign = self._status(folder) == rule.FOREIGN
        return (flavour_of(folder, self.layout.flavour) if is_foreign else self.layout.flavour).key(folder)

    def _by_memory(self) -> list[list[_Start]]:
        sharing = defaultdict(list)
        for start in self.starts.values():
            if start.place.memory_dir and not start.place.memory_is_chosen:
                sharing[start.place.memory_dir].append(start)
        return [starts for starts in sharing.values() if len(starts) > 1]

    def lost_memory(self) -> Iterator[Finding]:
        for loss in self.losses.values():
            paths = [loss.source, loss.folder] if loss.kind == MOVED else [loss.folder, *filter(None, [loss.source])]
            advice = Advice("", messages.loss_command(loss))
            yield Finding(Kind(loss.kind), paths, messages.loss_cause(loss), advice, True, loss.key, loss=loss)

    def missing(self) -> Iterator[Finding]:
        for home in self.homes:
            if home.presence == GONE and home.path not in self.explained:
                text, command = self.adviser.on_gone_folder(home.path)
                advice = Advice(text or "If you deleted it, remove it from your homes.", command)
                guess = self.adviser.guess(home.path)
                paths = [home.path, *filter(None, [guess])]
                cause = f"{short_path(home.path)} no longer exists."
                yield Finding(Kind.MISSING_HOME, paths, cause, advice, True, suggestion=guess)

    def collisions(self) -> Iterator[Finding]:
        for starts in self._by_memory():
            roots = sorted({self._key(place.memory_root): place.memory_root for _, place in starts}.values())
            # A folder that was renamed to a colliding name keeps its own memory by luck.
            roots = [root for root in roots if self._status(root) == rule.FOREIGN or not self._renamed(root, roots)]
            statuses = {start.status for start in starts}
            is_history = all(start.place.presence == GONE for start in starts) and self.profile.config.auto_homes
            if len(roots) > 1 and statuses != {rule.ALLOWED} and not is_history:
                cause = f"Claude Code cannot tell {_names(roots)} apart, so each loads the other's notes."
                advice = Advice(
                    "Rename one, so that they differ in a letter from a to z or a digit.",
                    "Then `tray-sentry relink OLD NEW` takes its sessions along.",
                )
                subject = starts[0].place.memory_id
                yield Finding(Kind.SHARED_MEMORY, roots, cause, advice, rule.HOME in statuses, subject, items=roots)

    def _renamed(self, root: str, roots: list[str]) -> bool:
        return len(roots) == 2 and [self.disk.presence(r) == GONE for r in roots] == [r == root for r in roots]

    def enclosed(self) -> Iterator[Finding]:
        join = self.layout.flavour.join
        for starts in self._by_memory():
            root = starts[0].place.memory_root
            git = join(root, ".git")
            inside = {s.place.twins[0][1]: s for s in starts if s.place.twins and s.place.memory_root == root}
            # Subfolders of a project are related. Those of the user's folder or of a stray .git are not.
            is_user_dir = self._key(root) == self._key(self.disk.user_dir)
            is_stray = is_user_dir or (() not in inside and not self.disk.exists(join(git, "HEAD")))
            if is_stray and self.disk.exists(git):
                sharing = [s for s in inside.values() if s.status not in (rule.ALLOWED, rule.WORKTREE)]
            elif self.profile.verdicts.assess(root).status == rule.HOME:
                continue  # A monorepo and its packages share one memory on purpose.
            else:
                sharing = [s for s in inside.values() if s.status == rule.HOME]
            if len(sharing) > 1:
                folders = sorted(start.place.path for start in sharing)
                cause = f"{_names(folders)} all use one memory, because they lie beneath {short_path(git)}."
                advice = Advice("Give each a git repository of its own, or set autoMemoryDirectory in its settings.")
                concerns_home = any(start.status == rule.HOME for start in sharing)
                yield Finding(Kind.SHARED_MEMORY, [*folders, git], cause, advice, concerns_home, git, items=folders)

    def misfiled(self) -> Iterator[Finding]:
        for row in self.origins:
            if not (row.is_misfiled and row.folder) or self.disk.presence(row.began_in) == GONE:
                continue  # If it is gone, someone renamed the bucket to follow the project.
            filed = self.starts[row.folder]
            statuses = {self.profile.verdicts.assess(row.began_in).status, filed.status}
            same_memory = self.profile.verdicts.place(row.began_in).memory_id == filed.place.memory_id
            if not same_memory and not statuses & {rule.WORKTREE, rule.FOREIGN} and statuses != {rule.ALLOWED}:
                cause = f"A session that ran in {short_path(row.began_in)} was saved under {short_path(row.folder)}."
                advice = Advice("An editor with both folders open can cause this. Open each in a window of its own.")
                paths = [row.began_in, row.folder]
                yield Finding(Kind.SHARED_MEMORY, paths, cause, advice, rule.HOME in statuses, "\0".join(paths))

    def split(self) -> Iterator[Finding]:
        spellings: defaultdict[Key, dict[str, str]] = defaultdict(dict)
        for row in self.origins:
            if row.folder and row.recorded and (start := self.starts[row.folder]).status != rule.ALLOWED:
                key = self._key(row.folder) if start.status == rule.FOREIGN else start.place.real_key
                spellings[key][row.bucket] = row.folder
        for by_bucket in spellings.values():
            if len(by_bucket) > 1 and not self.explained & set(by_bucket.values()):
                folders = sorted(by_bucket.values())
                paths = [*folders, *(os.path.join(self.layout.projects, bucket) for bucket in sorted(by_bucket))]
                cause = f"{_names(folders)} are the same folder, but each path has its own history and memory."
                advice = Advice("Always start it by the same path.", "`tray-sentry relink OLD NEW` joins the two.")
                concerns_home = any(self._status(folder) == rule.HOME for folder in folders)
                yield Finding(Kind.SPLIT_STORE, paths, cause, advice, concerns_home, items=folders)

    def overflow(self) -> Iterator[Finding]:
        fold = self.layout.flavour.fold
        of_homes = {home.memory_id: home.memory_dir for home in self.homes if home.memory_dir}
        others = set(self.memory_dirs.values()) - set(of_homes.values())
        everything = {fold(self.layout.real_folder(folder)): folder for folder in sorted(others)} | of_homes
        for real, folder in everything.items():
            if line := memory_index.first_lost_line(self.layout.read_index(folder)):
                path = os.path.join(folder, notes.INDEX)
                cause = f"Claude Code ignores {short_path(path)} from line {line} on. It loads {memory_index.LIMITS}."
                advice = Advice("Move the details out of it into separate notes.")
                yield Finding(Kind.INDEX_OVERFLOW, [path], cause, advice, real in of_homes)

    def _is_stranded(self, bucket: str, folder: str) -> bool:
        config = self.profile.config
        if not folder:
            intended = [*config.prefixes, *config.dirs, *foreign.homes_elsewhere(config)]
            is_intended = any((bucket + "-").startswith(dashed(path) + "-") for path in intended)
            return not is_intended and not foreign.is_foreign_bucket(bucket, self.layout)
        if folder in self.explained:
            return False
        status = self.profile.verdicts.assess(folder).status
        if status == rule.UNLISTED:  # Without homes, only notes that no start could load are surely stranded.
            return group_of(folder) != folder or self.disk.presence(folder) == GONE
        return status not in (rule.ALLOWED, rule.FOREIGN)

    def stranded(self) -> Iterator[Finding]:
        loaded = {home.memory_id for home in self.homes}
        loaded |= {place.memory_id for status, place in self.starts.values() if status == rule.ALLOWED}
        groups = defaultdict(list)
        for bucket, memory_dir in self.memory_dirs.items():
            if memory_dir in loaded:
                continue
            if (
                self.layout.count_notes(memory_dir)
                and self.layout.flavour.fold(self.layout.real_folder(memory_dir)) not in loaded
            ):
                folder = self.profile.verdicts.folder_of(bucket)
                if not os.path.islink(memory_dir) and self._is_stranded(bucket, folder):
                    groups[group_of(folder) or memory_dir].append(memory_dir)
        for owner, memory_dirs in groups.items():
            items = [path for memory_dir in memory_dirs for path in self.layout.notes_in(memory_dir) or [memory_dir]]
            verb = "is" if len(items) == 1 else "are"
            cause = f"{counted(len(items), 'note')} saved in {short_path(owner)} {verb} not used by any project."
            advice = Advice(
                "Move the ones that you need to a project. If you start there on purpose, allow the folder.",
                "`tray-sentry rescue` lets you choose them.",
            )
            guess = ""
            if self.disk.presence(owner) == GONE:
                guess = self.adviser.guess(owner)
                text, command = self.adviser.on_gone_folder(owner)
                advice = Advice(
                    f"That folder no longer exists. {text}".strip(), f"{command} Otherwise {advice.command}"
                )
            paths = list(dict.fromkeys([owner, *memory_dirs]))
            finding = Finding(Kind.STRANDED_MEMORY, paths, cause, advice, items=items, suggestion=guess)
            finding.memory_dirs = tuple(memory_dirs)
            yield finding

    def expiring(self) -> Iterator[Finding]:
        kept = claude_settings.days_kept(self.layout.user_settings()) * 86400
        warned_after = kept - min(_NOTICE_DAYS * 86400, kept / 3)
        now = time.time()
        old = map(self.profile.sessions.of_row, self.profile.index.unused_since(self.profile.root, now - warned_after))
        for group in grouped(session for session in old if session.assessment.misplaced):
            finding = Finding(Kind.EXPIRING, [group.folder], "", Advice(), profile=self.profile.root)
            sessions = group.sessions
            if dismissals := self.dismissals:
                sessions = [s for s in sessions if s.modified + warned_after > dismissals.time_of(finding.id)]
                sessions = [s for s in sessions if not dismissals.cover_item(finding.id, s.id)]
            if sessions:
                first = min(sessions, key=lambda session: session.modified)
                finding.items = [session.id for session in sessions]
                finding.cause = (
                    f"Claude Code will delete {counted(len(sessions), 'session')} that started in "
                    f"{short_path(group.folder)}, from {day(max(first.modified + kept, now), now)} on."
                )
                finding.advice = Advice(
                    "To keep a session, move it to its project.",
                    f"`tray-sentry rescue {plain(first.id[:8])}` moves the oldest.",
                )
                yield finding

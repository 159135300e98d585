"""The instructions that a session lacked.

The record says what is missing, and the files as they are now say why. So a loss ends when its cause does. One with no
cause in sight counts only while nothing that it depends on has changed.
"""

import dataclasses
import re
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from tray_sentry.claude.load_record import LoadedFile
from tray_sentry.core.layout import Place
from tray_sentry.core.paths import Key, contains
from tray_sentry.loaded import exclusions, meant, mentions
from tray_sentry.loaded.files import MAX_BYTES, Files, has_line, is_document, is_noise
from tray_sentry.loaded.imports import Import, ImportFinder, import_line
from tray_sentry.loaded.losses import Cause, Loss, Part
from tray_sentry.loaded.meant import AGENTS_MD, CLAUDE_FOLDER, CLAUDE_MD, LOCAL_MD, Meant

_MAX_HOPS = 4
_MAX_IMPORTERS = 300
_LONGEST_POINTER = 700
"""Of an AGENTS.md that only sends other tools to CLAUDE.md."""
_YAML_KEY = re.compile(r"""^["']?[\w-]+["']?:(?:\s|$)""", re.MULTILINE)
_NOT_TEXT = re.compile(r"\.(?:pdf|png|jpe?g|gif|webp|ico|svg|docx?|xlsx?|pptx?|zip|db|sqlite3?|mp[34])$", re.IGNORECASE)
_MAY_BE_ONLY_A_MENTION = (Cause.NO_SUCH_FILE, Cause.DEAD_LINK, Cause.NOT_ONE_FILE, Cause.NOT_TEXT)


class _Importer(NamedTuple):
    path: str
    part: Part
    hops: int = 0


class Instructions:
    """For one session."""

    def __init__(self, files: Files, start: Place, project: Place | None, profile: str) -> None:
        self._files = files
        self._flavour = files.flavour
        self._start = start
        self._project = project
        self._profile = profile
        self._folders = _folders_of_project(start, project)
        self._root = self._folders[-1]
        self._settings = exclusions.settings_files(start, profile)
        self._lost: dict[Key, Loss] = {}
        self._newly_imported: set[Key] = set()
        """By a line that no session has tried yet."""

    def lost(self) -> list[Loss]:
        in_project = list(self._meant_in_project())
        of_user = list(meant.in_claude_folder(self._files, self._profile, is_profile=True))
        importers = [_Importer(each.path, Part.PROJECT) for each in in_project]
        importers += [_Importer(each.path, Part.USER) for each in of_user]
        importers += self._importers_above()

        self._follow_imports([each for each in importers if self._files.arrival(each.path)])
        for each in in_project:
            self._add(self._of_meant(each, Part.PROJECT))
        for each in of_user:
            self._add(self._of_meant(each, Part.USER))
        for path in self._left_in_main_checkout():
            self._add(self._loss(path, Cause.NOT_IN_WORKTREE, Part.PROJECT, other=self._root))
        for file in self._files.record.everything:
            if file.is_of_a_project or file.is_of_the_user:
                self._add(self._of_damage(file))
        if self._lost:
            self._drop_the_corrected(in_project + of_user)
        self._add_what_the_lost_import()
        return [self._with_certainty(loss) for loss in self._lost.values()]

    def _drop_the_corrected(self, meant_files: list[Meant]) -> None:
        """Those that have since been imported by a file that should load, or copied into one."""
        files = self._files
        should_load = [file.path for file in files.record.files.values()]
        for file in meant_files:
            if file.path == file.proper_path and self._flavour.name_of(file.path) != AGENTS_MD:
                should_load.append(file.path)
        changed = [path for path in should_load if files.has_changed(path) and files.identity(path) not in self._lost]
        for path in changed:
            if not files.arrival(path):
                imports = ImportFinder(files, path, self._folders).find()
                self._newly_imported.update(files.identity(each.path) for each in imports if each.flaw is None)
        for identity, loss in list(self._lost.items()):
            if identity in self._newly_imported or files.is_copied_into(loss.path, changed):
                del self._lost[identity]

    def _add(self, loss: Loss | None) -> None:
        if loss:
            self._lost.setdefault(self._files.identity(loss.path), loss)

    def _loss(self, path: str, cause: Cause, part: Part, other: str = "", fix: str = "") -> Loss:
        return Loss(path=path, cause=cause, part=part, start=self._start.path, other=other, fix=fix)

    def _is_missed(self, path: str) -> bool:
        files = self._files
        if files.arrival(path) or not files.is_file(path):
            return False
        return not files.is_empty(path) and not files.arrived_another_way(path)

    # Files that look like instructions

    def _meant_in_project(self) -> Iterator[Meant]:
        for folder in self._folders:
            yield from meant.in_folder(self._files, folder, is_root=folder == self._root)
            claude_folder = self._flavour.join(folder, CLAUDE_FOLDER)
            if self._files.identity(claude_folder) != self._files.identity(self._profile):
                yield from meant.in_claude_folder(self._files, claude_folder)

    def _importers_above(self) -> list[_Importer]:
        found = []
        for file in self._files.record.files.values():
            if file.is_of_a_project and self._flavour.name_of(file.path) in (CLAUDE_MD, LOCAL_MD, AGENTS_MD):
                found.append(_Importer(file.path, Part.PROJECT))
        return found

    def _left_in_main_checkout(self) -> list[str]:
        project = self._project
        if project is None or not self._start.in_worktree or project.in_worktree:
            return []
        left = []
        for name in sorted(project.instructions):
            path = self._flavour.join(project.path, name)
            has_a_copy = any(self._files.disk.exists(self._flavour.join(each, name)) for each in self._folders)
            if not has_a_copy and self._is_missed(path) and not self._files.has_changed(path):
                left.append(path)
        return left

    def _of_meant(self, file: Meant, part: Part) -> Loss | None:
        files = self._files
        path = file.path
        if files.is_dead_link(path):
            return self._loss(path, Cause.DEAD_LINK, part, other=files.disk.real(path))
        if not self._is_missed(path) or self._only_points_to_claude_md(path):
            return None
        if files.identity(path) != files.identity(file.proper_path):
            return self._of_misnamed(file, part)
        if loss := self._of_any_file(path, part):
            return loss
        if self._flavour.name_of(path) == AGENTS_MD and (loss := self._of_agents_md(path)):
            return loss
        is_rule = self._flavour.name_of(path) not in (CLAUDE_MD, LOCAL_MD, AGENTS_MD)
        is_linked = files.identity(path) != self._flavour.key(path)
        if part == Part.PROJECT and is_rule and is_linked and not files.lies_in(self._start.path, path):
            return self._loss(path, Cause.LINK_OUTSIDE, part, other=self._start_that_holds(path))
        if self._is_explained_by_a_change(path):
            return None
        return self._loss(path, Cause.UNEXPLAINED, part)

    def _of_misnamed(self, file: Meant, part: Part) -> Loss:
        """Renaming it must not replace another."""
        files = self._files
        if not files.is_file(file.proper_path) or files.is_empty(file.proper_path):
            return self._loss(file.path, Cause.WRONG_NAME, part, other=file.proper_path)
        if self._flavour.name_of(file.path) != AGENTS_MD:
            return self._loss(file.path, Cause.NAME_TAKEN, part, other=file.proper_path)
        fix = import_line(files, self._flavour.parent(files.disk.real(file.proper_path)), file.path)
        return self._loss(file.path, Cause.BESIDE_CLAUDE_MD, part, other=file.proper_path, fix=fix)

    def _only_points_to_claude_md(self, path: str) -> bool:
        if not self._flavour.name_of(path).upper().startswith("AGENT"):
            return False
        text = " ".join(self._files.lines(path))
        has_claude_md = any(self._flavour.name_of(file.path) == CLAUDE_MD for file in self._switches)
        return has_claude_md and CLAUDE_MD in text and len(text) <= _LONGEST_POINTER

    def _of_any_file(self, path: str, part: Part) -> Loss | None:
        if exclusion := exclusions.covering(self._files, self._exclusions, path):
            return self._loss(path, Cause.EXCLUDED, part, other=exclusion.settings_file, fix=exclusion.setting)
        if not self._files.is_readable(path):
            return self._loss(path, Cause.UNREADABLE, part)
        if self._files.size(path) > MAX_BYTES:
            return self._loss(path, Cause.TOO_LARGE, part)
        return None

    @cached_property
    def _exclusions(self) -> list[exclusions.Exclusion]:
        return exclusions.read(self._files, self._settings)

    @cached_property
    def _switches(self) -> list[LoadedFile]:
        """The files that arrived, and for whose sake Claude Code reads no AGENTS.md. The nearest comes first."""
        arrived = reversed(self._files.record.files.values())
        return [f for f in arrived if f.is_of_a_project and self._flavour.name_of(f.path) in (CLAUDE_MD, LOCAL_MD)]

    def _of_agents_md(self, path: str) -> Loss | None:
        files = self._files
        switches = [file.path for file in self._switches if files.is_file(file.path) and not files.is_empty(file.path)]
        if not switches or any(self._now_imports(switch, path) for switch in switches):
            return None
        folder = self._owning_folder(path)
        has_own_claude_md = files.is_file(self._flavour.join(folder, CLAUDE_MD))
        if has_own_claude_md and self._now_imports(self._flavour.join(folder, CLAUDE_MD), path):
            return None
        beside = [switch for switch in switches if self._owning_folder(switch) == folder]
        if not beside:
            return self._loss(path, Cause.SWITCHED_OFF, Part.PROJECT, other=switches[0])
        switch = min(beside, key=lambda each: self._flavour.name_of(each) != CLAUDE_MD)
        base = self._flavour.parent(files.disk.real(switch))
        fix = import_line(files, base, path)
        if self._flavour.name_of(switch) == LOCAL_MD:
            cause = Cause.SWITCHED_OFF
        elif files.lines(switch) in ([fix.removeprefix("@")], [fix.replace("@", "./")]):
            cause = Cause.LINK_AS_TEXT
        else:
            cause = Cause.BESIDE_CLAUDE_MD
        return self._loss(path, cause, Part.PROJECT, other=switch, fix=fix)

    def _now_imports(self, importer: str, path: str) -> bool:
        found = ImportFinder(self._files, importer, self._folders).find()
        return any(self._files.identity(each.path) == self._files.identity(path) for each in found)

    def _owning_folder(self, path: str) -> str:
        folder = self._flavour.parent(path)
        return self._flavour.parent(folder) if self._flavour.name_of(folder) == CLAUDE_FOLDER else folder

    def _is_explained_by_a_change(self, *paths: str) -> bool:
        """What kept it out may have been edited or deleted since, and a deletion shows only in its folder."""
        folders = {self._flavour.parent(path) for path in (*paths, *self._settings[:3])}
        for path in paths:
            folders.update(self._subfolders_on_the_way_to(path))
        switches = [file.path for file in self._switches]
        if any(self._files.is_absent(switch) for switch in switches):
            return True
        return self._files.has_changed(*paths, *folders, *switches, *self._settings)

    def _subfolders_on_the_way_to(self, path: str) -> list[str]:
        """Moving one of them brings the file here, and leaves its own times as they were."""
        tops = {self._flavour.key(folder) for folder in (*self._folders, self._profile)}
        above = self._flavour.lineage(path)[1:]
        return list(takewhile(lambda folder: self._flavour.key(folder) not in tops, above))

    def _start_that_holds(self, path: str) -> str:
        return self._root if self._files.lies_in(self._root, path) else ""

    # Imports

    def _follow_imports(self, importers: list[_Importer]) -> None:
        waiting = deque(importers)
        seen: set[Key] = set()
        while waiting and len(seen) < _MAX_IMPORTERS:
            importer = waiting.popleft()
            identity = self._files.identity(importer.path)
            if identity in seen:
                continue
            seen.add(identity)
            finder = ImportFinder(self._files, importer.path, self._folders if importer.part == Part.PROJECT else [])
            for found in finder.find():
                if self._files.arrival(found.path) and found.flaw != Cause.NO_SUCH_FILE:
                    if is_document(found.path):
                        waiting.append(_Importer(found.path, importer.part, importer.hops + 1))
                elif not self._was_written_then(importer, found):
                    if found.flaw is None:
                        self._newly_imported.add(self._files.identity(found.path))
                elif loss := self._of_import(importer, found, finder):
                    self._add(dataclasses.replace(loss, importer=importer.path, line=found.mention.line))

    def _was_written_then(self, importer: _Importer, found: Import) -> bool:
        """An import that was added or reworded since has not been tried."""
        if self._files.arrival(found.path):
            return False
        arrival = self._files.arrival(importer.path)
        if arrival is None or is_noise(arrival.text):
            return not self._files.has_changed(importer.path)
        lines = self._files.text(importer.path).split("\n")
        line = lines[min(found.mention.line, len(lines)) - 1]
        return not self._files.has_changed(importer.path) or has_line(arrival.text, line)

    def _of_import(self, importer: _Importer, found: Import, finder: ImportFinder) -> Loss | None:
        files = self._files
        path = found.path
        part = importer.part
        if found.flaw == Cause.DEAD_LINK:
            return self._loss(path, found.flaw, part, other=files.disk.real(path))
        if found.flaw in (Cause.NO_SUCH_FILE, Cause.NOT_ONE_FILE):
            return self._loss(path, found.flaw, part)
        if not self._is_missed(path):
            return None
        if loss := self._of_any_file(path, part):
            return loss
        if files.would_be_noise(importer.path):
            return self._loss(path, Cause.BEHIND_ANOTHER, part, other=importer.path)
        if _NOT_TEXT.search(path):
            return self._loss(path, Cause.NOT_TEXT, part)
        if found.flaw:
            return self._loss(path, found.flaw, part, fix=finder.line_for(path))
        if part == Part.PROJECT and not files.lies_in(self._start.path, path):
            return self._loss(path, Cause.OUTSIDE, part, other=self._start_that_holds(path))
        if importer.hops >= _MAX_HOPS:
            return self._loss(path, Cause.TOO_DEEP, part)
        if not path.endswith(".md") and not files.has_changed(path, *self._settings):
            return self._loss(path, Cause.FILE_TYPE, part)
        if self._is_explained_by_a_change(path, importer.path):
            return None
        return self._loss(path, Cause.PASSED_OVER, part, fix=finder.line_for(path))

    def _add_what_the_lost_import(self) -> None:
        waiting = deque(loss for loss in self._lost.values() if not loss.is_deliberate)
        while waiting and len(self._lost) < _MAX_IMPORTERS:
            loss = waiting.popleft()
            if not is_document(loss.path) or self._files.arrival(loss.path):
                continue
            for found in ImportFinder(self._files, loss.path, self._folders).find():
                if self._files.identity(found.path) not in self._lost and self._is_missed(found.path):
                    behind = self._loss(found.path, Cause.BEHIND_ANOTHER, loss.part, other=loss.path)
                    self._add(behind)
                    waiting.append(behind)

    # Files that arrived, but not whole

    def _of_damage(self, file: LoadedFile) -> Loss | None:
        files = self._files
        part = Part.USER if file.is_of_the_user else Part.PROJECT
        if is_noise(file.text) and files.would_be_noise(file.path) and not files.is_empty(file.path):
            return self._loss(file.path, Cause.NOISE, part)
        if file.is_cut and not files.has_changed(file.path):
            return self._loss(file.path, Cause.CUT, part)
        if is_document(file.path) and self._has_lost_its_opening(file.path):
            return self._loss(file.path, Cause.FRONT_MATTER, part)
        return None

    def _has_lost_its_opening(self, path: str) -> bool:
        """Prose between two rules at the top is taken for front matter."""
        opening, _ = mentions.split_front_matter(self._files.text(path))
        prose = [line for line in opening.split("\n") if line.strip() and not line.startswith("#")]
        if not prose or _YAML_KEY.search(opening) or self._files.has_changed(path):
            return False
        return not any(map(self._files.has_arrived, prose))

    # Which losses nobody would want

    def _with_certainty(self, loss: Loss) -> Loss:
        if loss.is_deliberate or loss.cause == Cause.BEHIND_ANOTHER:
            return loss
        if loss.importer:
            is_certain = loss.cause not in _MAY_BE_ONLY_A_MENTION
            importer = self._files.arrival(loss.importer)
            if not is_certain and importer and _says_something(importer):
                return loss
        else:
            is_certain = loss.cause == Cause.LINK_AS_TEXT
        is_certain = is_certain or (loss.part == Part.PROJECT and not self._has_any_of_the_project)
        return dataclasses.replace(loss, is_certain=is_certain)

    @cached_property
    def _has_any_of_the_project(self) -> bool:
        """Someone's own additions do not count, and neither does a file that only imports."""
        root = self._flavour.key(self._root)
        for file in self._files.record.files.values():
            is_shared = file.is_of_a_project and self._flavour.name_of(file.path) != LOCAL_MD
            if is_shared and contains(root, self._flavour.key(file.path)) and _says_something(file):
                return True
        return False


def _says_something(file: LoadedFile) -> bool:
    lines = [line.strip() for line in file.text.splitlines() if line.strip()]
    if is_noise(file.text):
        return False
    return any(not line.startswith("@") or " " in line for line in lines)


def _folders_of_project(start: Place, project: Place | None) -> list[str]:
    """From the start up to the root of its project or of its checkout, whichever is higher."""
    flavour = start.layout.flavour
    lineage = flavour.lineage(start.path)
    levels = 0
    if start.twins:
        _, position = start.twins[0]
        is_the_users_folder = flavour.key(lineage[len(position)]) == flavour.key(start.layout.disk.user_dir)
        if not is_the_users_folder:
            levels = len(position)
    if project and contains(project.key, start.key) and start.in_worktree == project.in_worktree:
        levels = max(levels, len(start.key) - len(project.key))
    return lineage[: levels + 1]

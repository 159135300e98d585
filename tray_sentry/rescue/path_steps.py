"""The steps that change a path where some other file records it."""

import json
import os
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tray_sentry.claude.client_files import client_lock
from tray_sentry.claude.profile import layout_for
from tray_sentry.claude.projects import is_link
from tray_sentry.core import config
from tray_sentry.core.disk import Disk
from tray_sentry.core.quickjson import string_at
from tray_sentry.rescue.file_moves import drafting, exists
from tray_sentry.rescue.steps import Step
from tray_sentry.state.config_draft import Draft
from tray_sentry.state.config_file import ConfigFile
from tray_sentry.storage import files


@dataclass
class Repoint(Step):
    """Follows a moved folder in the config."""

    before: str
    after: str
    profile: str
    old: list[str]
    """The old folder in each of its spellings."""
    new: str
    keeps_old: bool = False

    def apply(self) -> None:
        def repoint(draft: Draft) -> None:
            for old in self.old:
                draft.repoint(old, self.new, self.keeps_old)

        self._change(self.before, self.after, repoint)

    def revert(self) -> None:
        def take_back(draft: Draft) -> None:
            before = self._draft_of(self.before, draft.disk)
            after = self._draft_of(self.after, draft.disk)
            draft.take_back(before, after)

        self._change(self.after, self.before, take_back)

    def _draft_of(self, text: str, disk: Disk) -> Draft:
        document = config.parse(self.path, text.encode("latin-1"))[0]
        return Draft(document.root.value, disk)

    def _change(self, start: str, goal: str, piecemeal: Callable[[Draft], None]) -> None:
        current = files.read_if_there(Path(self.path))
        if current == start.encode("latin-1"):
            files.swap(Path(self.path), current, goal.encode("latin-1"))
        elif current != goal.encode("latin-1"):
            ConfigFile(layout_for(self.profile)).edit(piecemeal)

    def folders(self) -> set[str]:
        return {os.path.dirname(os.path.realpath(self.path))}


@dataclass
class Pointer(Step):
    """One of git's one-line files. One that someone else has changed since is left alone."""

    before: str
    after: str

    def apply(self) -> None:
        self._change(self.before, self.after)

    def revert(self) -> None:
        self._change(self.after, self.before)

    def _change(self, start: str, goal: str) -> None:
        current = files.read_if_there(Path(self.path))
        if current == start.encode("latin-1"):
            files.swap(Path(self.path), current, goal.encode("latin-1"))


class Link(Pointer):
    """A link to a folder."""

    def _change(self, start: str, goal: str) -> None:
        if is_link(self.path) and os.readlink(self.path) == start:
            draft = os.path.join(os.path.dirname(self.path), files.DRAFT_PATTERN.replace("*", "link"))
            os.symlink(goal, draft, target_is_directory=True)
            if os.name == "nt":  # It replaces no link to a folder.
                os.rmdir(self.path)
            os.replace(draft, self.path)


@dataclass
class Fields(Step):
    """Changes paths in a file of JSON lines. The lines can hold prompts, so they are known by their checksums."""

    names: list[str]
    paths: dict[str, str]
    """Each as the file spells it in JSON, with what it becomes."""
    before: list[int]
    after: list[int]
    is_shared: bool
    """Whether a running Claude Code writes to it, under its lock."""
    lookalikes: list[int] = field(default_factory=list)
    """The numbers of the lines that already read as one of ours will."""

    def fill(self, source: str, follow: Callable[[str], str], is_wanted: Callable[[bytes], bool] = bool) -> int:
        """Plans the change from the file as it is now, at `source`. Returns by how much it will grow.

        `follow` gives what a path becomes, or "" for one that stays.
        """
        pattern = self.pattern(self.names)
        for _, line in self._candidates(source, is_wanted):
            for _, literal in pattern.findall(line):
                self._learn(literal, follow)
        if not self.paths:
            return 0

        way_back = self._way_back()
        growth = 0
        unchanged = {}
        for number, line in self._candidates(source, is_wanted):
            after = self.changed(line, pattern, self.paths)
            if after != line and self.changed(after, pattern, way_back) == line:
                self.before.append(zlib.crc32(line.rstrip()))
                self.after.append(zlib.crc32(after.rstrip()))
                growth += len(after) - len(line)
            else:
                unchanged[number] = zlib.crc32(line.rstrip())
        ours = set(self.after)
        self.lookalikes = [number for number, checksum in unchanged.items() if checksum in ours]
        return growth

    def _hints(self) -> list[bytes]:
        """A line that has none of these needs no closer look."""
        return [name.encode() for name in self.names]

    def _candidates(self, source: str, is_wanted: Callable[[bytes], bool]) -> Iterator[tuple[int, bytes]]:
        hints = self._hints()
        with open(source, "rb") as file:
            for number, line in enumerate(file):
                if any(hint in line for hint in hints) and is_wanted(line):
                    yield number, line

    def _learn(self, literal: bytes, follow: Callable[[str], str]) -> None:
        path = string_at(literal.decode("utf-8", "surrogateescape"), 0)[0]
        if moved := follow(path or ""):
            encoded = json.dumps(moved, ensure_ascii=False).encode("utf-8", "backslashreplace")
            self.paths[literal.decode("latin-1")] = encoded.decode("latin-1")

    def _way_back(self) -> dict[str, str]:
        return {new: old for old, new in self.paths.items()}

    def apply(self) -> None:
        self._change(self.paths, set(self.before))

    def revert(self) -> None:
        self._change(self._way_back(), set(self.after))

    @staticmethod
    def pattern(names: list[str]) -> re.Pattern[bytes]:
        """Matches one of these keys with its colon, and then its string value."""
        return re.compile(rb'("(?<!\\")(?:%b)"\s*:\s*)("(?:[^"\\]|\\.)*+")' % "|".join(names).encode())

    @staticmethod
    def changed(line: bytes, pattern: re.Pattern[bytes], paths: dict[str, str]) -> bytes:
        def with_new_path(match: re.Match[bytes]) -> bytes:
            key = match[1]
            old = match[2].decode("latin-1")
            return key + paths.get(old, old).encode("latin-1")

        return pattern.sub(with_new_path, line)

    def _change(self, paths: dict[str, str], checksums: set[int]) -> None:
        if not exists(self.path):
            return
        if self.is_shared:
            with client_lock(self.path):
                self._rewrite(paths, checksums)
        else:
            self._rewrite(paths, checksums)

    def _rewrite(self, paths: dict[str, str], checksums: set[int]) -> None:
        def is_listed(line: bytes) -> bool:
            return zlib.crc32(line.rstrip()) in checksums

        pattern = self.pattern(self.names)
        target = os.path.realpath(self.path)
        with open(target, "rb") as original:
            if not any(is_listed(line) for line in original):
                return
        with drafting(target, target) as draft, open(target, "rb") as original:
            for number, line in enumerate(original):
                if is_listed(line) and number not in self.lookalikes:
                    draft.write(self.changed(line, pattern, paths))
                else:
                    draft.write(line)

    def folders(self) -> set[str]:
        return {os.path.dirname(os.path.realpath(self.path))}


class TrackedFiles(Fields):
    """Changes paths in the records for `/rewind`, where a snapshot has them as keys too."""

    def _hints(self) -> list[bytes]:
        return [b"file-history"]

    @staticmethod
    def pattern(names: list[str]) -> re.Pattern[bytes]:
        string = rb'"(?:[^"\\]|\\.)*+"'
        before_a_value = rb'"(?<!\\")(?:%b)"\s*:\s*' % "|".join(names).encode()
        before_a_key = rb'(?:"trackedFileBackups":\{|\},)(?=%b:\{"backupFileName")' % string
        return re.compile(b"(%b|%b)(%b)" % (before_a_value, before_a_key, string))

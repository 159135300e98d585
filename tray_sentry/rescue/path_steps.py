"""The steps that change a path where some other file records it."""

import contextlib
import json
import os
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tray_sentry.claude.client_files import client_lock
from tray_sentry.claude.profile import layout_for
from tray_sentry.claude.projects import is_link
from tray_sentry.core import config
from tray_sentry.core.config import ConfigError
from tray_sentry.rescue.steps import Step, drafting, exists
from tray_sentry.state.config_file import ConfigFile, Draft
from tray_sentry.storage import files, jsonedit

MEMORY_SETTING = "autoMemoryDirectory"


@dataclass
class Repoint(Step):
    """Follows a moved folder in the config."""

    before: str
    after: str
    profile: str
    old: list[str]
    """The old folder in each of its spellings."""
    new: str

    def apply(self) -> None:
        def repoint(draft: Draft) -> None:
            for old in self.old:
                draft.repoint(old, self.new)

        self._change(self.before, self.after, repoint)

    def revert(self) -> None:
        def take_back(draft: Draft) -> None:
            documents = (config.parse(self.path, text.encode("latin-1"))[0] for text in (self.before, self.after))
            draft.take_back(*(Draft(document.root.value, draft.disk) for document in documents))

        self._change(self.after, self.before, take_back)

    def _change(self, start: str, goal: str, piecemeal: Callable[[Draft], None]) -> None:
        current = files.read_if_there(Path(self.path))
        if current == start.encode("latin-1"):
            files.swap(Path(self.path), current, goal.encode("latin-1"))
        elif current != goal.encode("latin-1"):
            ConfigFile(layout_for(self.profile)).edit(piecemeal)

    def folders(self) -> set[str]:
        return {os.path.dirname(os.path.realpath(self.path))}


@dataclass
class SetMemory(Step):
    """Sets one key of a settings file. The rest can hold secrets, so the journal has nothing of it."""

    memory_dir: str
    earlier: str
    """The key's earlier value, as JSON."""
    existed: bool

    def apply(self) -> None:
        self._change(lambda text: jsonedit.put(text, [MEMORY_SETTING], self.memory_dir))

    def revert(self) -> None:
        def restore(text: str) -> str:
            if jsonedit.get(text, [MEMORY_SETTING]) != self.memory_dir:
                return text
            earlier = json.loads(self.earlier)
            route = [MEMORY_SETTING]
            return jsonedit.remove(text, route) if earlier is None else jsonedit.put(text, route, earlier)

        if exists(self.path):
            self._change(restore)

    def _change(self, edit: Callable[[str], str]) -> None:
        before = files.read_if_there(Path(self.path))
        try:
            after = edit(before.decode("utf-8", "surrogateescape") if before and before.strip() else "{}\n")
        except ValueError as problem:
            raise ConfigError(self.path, problem) from None
        is_unneeded = after == "{}\n" and not self.existed
        files.swap(Path(self.path), before, None if is_unneeded else after.encode("utf-8", "surrogateescape"))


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
        if (current := files.read_if_there(Path(self.path))) == start.encode("latin-1"):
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

    def apply(self) -> None:
        self._change(self.paths, set(self.before))

    def revert(self) -> None:
        self._change({new: old for old, new in self.paths.items()}, set(self.after))

    @staticmethod
    def pattern(names: list[str]) -> re.Pattern[bytes]:
        return re.compile(rb'("(?<!\\")(?:%b)"\s*:\s*)("(?:[^"\\]|\\.)*+")' % "|".join(names).encode())

    @staticmethod
    def changed(line: bytes, pattern: re.Pattern[bytes], paths: dict[str, str]) -> bytes:
        return pattern.sub(lambda m: m[1] + paths.get(old := m[2].decode("latin-1"), old).encode("latin-1"), line)

    def _change(self, paths: dict[str, str], checksums: set[int]) -> None:
        if not exists(self.path):
            return
        pattern = self.pattern(self.names)
        target = os.path.realpath(self.path)
        with client_lock(self.path) if self.is_shared else contextlib.nullcontext():
            with open(target, "rb") as original:
                if not any(zlib.crc32(line.rstrip()) in checksums for line in original):
                    return
            with drafting(target, target) as draft, open(target, "rb") as original:
                for number, line in enumerate(original):
                    is_ours = zlib.crc32(line.rstrip()) in checksums and number not in self.lookalikes
                    draft.write(self.changed(line, pattern, paths) if is_ours else line)

    def folders(self) -> set[str]:
        return {os.path.dirname(os.path.realpath(self.path))}

"""The memory that a session lacked."""

import re
from urllib.parse import unquote

from tray_sentry.claude import memory_index
from tray_sentry.core import notes
from tray_sentry.core.layout import Place
from tray_sentry.core.paths import composed
from tray_sentry.loaded import exclusions
from tray_sentry.loaded.files import Files, as_written, is_noise
from tray_sentry.loaded.losses import Cause, Loss, Part

_MAX_NOTES_FOLLOWED = 500
_NOT_FOR_THE_INDEX = re.compile(
    rf"(?:^|/)(?:{notes.CHECKPOINT_PREFIX}|README\.md$|MEMORY[ .]|(?:archived?|logs|team)/)"
)


def as_the_session_spells(start: Place, native_path: str) -> str:
    """A record has the paths of the system that the session ran on."""
    mount = start.layout.disk.mount
    if not mount:
        return native_path
    return native_path.removeprefix(mount).replace("\\", "/")


class Memory:
    """For one session."""

    def __init__(self, files: Files, start: Place, profile: str) -> None:
        self._files = files
        self._start = start
        self._profile = profile
        self._join = files.flavour.join
        self._folder = files.record.memory_dir
        self._index = self._join(self._folder, notes.INDEX)
        self._expected = as_the_session_spells(start, start.memory_dir or "")

    def unexpected_folder(self) -> str:
        """The one that the record names, if we expect another and nothing has been changed since that explains it."""
        if not self._is_elsewhere():
            return ""
        if self._files.has_changed_since_the_start(*self._deciding_files()):
            return ""
        if self._files.is_link(self._expected) and self._files.has_changed_since_the_start(self._expected):
            return ""
        return self._folder

    def _deciding_files(self) -> list[str]:
        """Those that decide where the memory is. A deleted one shows only in its folder."""
        start = self._start
        disk = self._files.disk
        paths = exclusions.settings_files(start, self._profile)
        for folder in (start.path, start.memory_root):
            claude_folder = self._join(folder, ".claude")
            paths.append(claude_folder if disk.exists(claude_folder) else folder)
        paths.append(self._join(start.memory_root, ".git/description"))
        if start.in_worktree:
            listing = self._join(start.memory_root, ".git/worktrees")
            paths += [self._join(listing, f"{name}/gitdir") for name in disk.subfolders(listing)]
        for folder in disk.flavour.lineage(start.path):
            if as_the_session_spells(start, start.layout.own_memory(folder)) == self._folder:
                paths.append(folder)
        return paths

    def _is_elsewhere(self) -> bool:
        if not self._folder or not self._expected:
            return False
        return self._files.identity(self._folder) != self._files.identity(self._expected)

    def lost(self) -> list[Loss]:
        if not self._folder or not self._expected:  # Memory was off then, or is now.
            return []
        if not self._is_elsewhere():
            return self._lost_in_folder()
        if not self.unexpected_folder():
            return []
        lost = self._lost_in_folder()
        if self._start.count_notes() and self._files.record.index is None:
            lost.append(self._out_of_reach(self._join(self._expected, notes.INDEX), Cause.OTHER_MEMORY, self._folder))
        return lost

    def _out_of_reach(self, path: str, cause: Cause, other: str = "") -> Loss:
        return Loss(path=path, cause=cause, part=Part.MEMORY, start=self._start.path, other=other, is_certain=True)

    def _lost_in_folder(self) -> list[Loss]:
        files = self._files
        for path in (self._folder, self._index):
            if files.is_dead_link(path):
                return [self._out_of_reach(path, Cause.DEAD_LINK, files.disk.real(path))]
        if not files.is_file(self._index):  # Claude Code then lists the notes itself.
            return []
        arrival = files.record.index or files.arrival(self._index)
        if arrival is None:
            return self._without_index()
        is_unchanged = not files.has_changed(self._index)
        data = self._start.layout.read_index(files.disk.native(self._folder))
        if "\ufffd" in arrival.text and _is_garbled(data.decode("utf-8", "replace")):
            return [self._out_of_reach(self._index, Cause.NOISE)]
        lost = []
        if arrival.is_cut and (is_unchanged or memory_index.first_lost_line(data)):
            lost.append(Loss(path=self._index, cause=Cause.INDEX_CUT, part=Part.MEMORY, start=self._start.path))
        if data:
            lost += self._unlisted(as_written(data))
        return lost

    def _without_index(self) -> list[Loss]:
        files = self._files
        if not files.is_readable(self._index):
            return [self._out_of_reach(self._index, Cause.UNREADABLE)]
        if files.is_link(self._index) or files.has_changed(self._index):
            return []
        settings = exclusions.settings_files(self._start, self._profile)
        if exclusion := exclusions.covering(files, exclusions.read(files, settings), self._index):
            return [self._excluded(exclusion)]
        if files.is_empty(self._index):
            return self._unlisted("", is_certain=True)
        if files.has_changed(*settings):
            return []
        if files.record.is_renewed:  # The plugin leaves out an index that the conversation already holds.
            return []
        return [self._out_of_reach(self._index, Cause.UNEXPLAINED)]

    def _excluded(self, exclusion: exclusions.Exclusion) -> Loss:
        return Loss(
            path=self._index,
            cause=Cause.EXCLUDED,
            part=Part.MEMORY,
            start=self._start.path,
            other=exclusion.settings_file,
            fix=exclusion.setting,
        )

    def _unlisted(self, index: str, is_certain: bool = False) -> list[Loss]:
        """A note that was written since may be about to get its line."""
        lost = []
        for name in self._out_of_sight(index):
            path = self._join(self._folder, name)
            if self._files.has_changed(path) or self._files.is_empty(path) or self._files.arrived_another_way(path):
                continue
            if not self._files.arrival(path):
                cause = Cause.UNLISTED_NOTE
                lost.append(Loss(path, cause, Part.MEMORY, self._start.path, other=self._folder, is_certain=is_certain))
        return lost

    def _out_of_sight(self, index: str) -> list[str]:
        """The notes that neither the index names, nor a note that it leads to."""
        native = self._files.disk.native(self._folder)
        names = self._files.disk.look_natively(list[str](), notes.names_in, native)
        unseen = [name for name in names if not _NOT_FOR_THE_INDEX.search(name)]
        texts = [index]
        followed = 0
        while texts and unseen and followed < _MAX_NOTES_FOLLOWED:
            text = composed(unquote(texts.pop())).replace("\\", "/").lower()
            named = [name for name in unseen if _is_named(composed(name).lower(), text)]
            unseen = [name for name in unseen if name not in named]
            if unseen:
                texts += [self._files.text(self._join(self._folder, name)) for name in named]
            followed += 1
        return unseen


def _is_garbled(index: str) -> bool:
    """Claude Code takes the control characters out of an index, so English survives UTF-16 there."""
    return is_noise(index.replace("\0", ""))


def _is_named(name: str, text: str) -> bool:
    """By its file's name, as a wiki link, by a name that is no ordinary word, or by its folder."""
    folder, _, file_name = name.rpartition("/")
    stem = file_name.removesuffix(".md")
    if folder and re.search(rf"(?<![\w-]){re.escape(folder)}/(?![\w-])", text):
        return True
    if stem not in text:
        return False
    word = re.escape(stem)
    if not stem.isalpha():
        return bool(re.search(rf"(?<![a-z0-9_-]){word}(?![a-z0-9_-])", text))
    return bool(re.search(rf"(?<![a-z0-9_-]){word}\.md|\[\[{word}[\]|#]|\]\((?:\./)?{word}\)", text))

"""Turning a transcript into its row of the index: above all, deciding which folder it belongs to."""

import contextlib
import os
import time
from collections.abc import Mapping

from tray_sentry.claude import transcript
from tray_sentry.claude.projects import SUBAGENT_PREFIX, Store
from tray_sentry.claude.transcript import Head
from tray_sentry.core.disk import GONE
from tray_sentry.core.folder_finder import FolderFinder
from tray_sentry.core.layout import Layout
from tray_sentry.sessions.index import Row, TranscriptKind, Version

_MISSING = Version(size=-1, modified=0)


def version_of(path: str) -> Version:
    try:
        facts = os.stat(path)
    except OSError:
        return _MISSING
    return Version(facts.st_size, facts.st_mtime)


class RowReader:
    """It remembers what it saw of folders, so make a new one to see changes."""

    def __init__(self, layout: Layout, store: Store, links: Mapping[str, tuple[str, ...]]) -> None:
        """`links` has the further names of each bucket."""
        self._layout = layout
        self._store = store
        self._links = links
        self.finder = FolderFinder(layout)
        self._fits: dict[tuple[str, str], bool] = {}

    def read(self, bucket: str, name: str) -> Row | None:
        """None if it is gone."""
        if name.startswith(SUBAGENT_PREFIX):
            return self.unread(bucket, name)._replace(kind=TranscriptKind.SUBAGENT, recorded=True)
        path = self._store.path(bucket, name)
        try:
            head = transcript.read_head(path)
        except FileNotFoundError:
            return None
        except OSError:
            return self.unread(bucket, name)
        if head.is_subagent:
            return self._row(bucket, name, head, head.cwd)._replace(kind=TranscriptKind.SUBAGENT, recorded=True)
        return self._row(bucket, name, head, self._folder(path, bucket, head.cwd))

    def unread(self, bucket: str, name: str) -> Row:
        """By its size and time alone."""
        size, modified = version_of(self._store.path(bucket, name))
        return self._row(bucket, name, Head(size, modified), folder="")

    def _row(self, bucket: str, name: str, head: Head, folder: str) -> Row:
        started = head.started or head.modified
        return Row(
            profile=self._layout.root,
            bucket=bucket,
            id=name,
            folder=folder,
            began_in=head.cwd,
            recorded=bool(folder),
            started=started if transcript.is_plausible(started) else time.time(),
            modified=head.modified,
            size=head.size,
            entrypoint=head.entrypoint,
            kind=TranscriptKind.STUB if head.is_stub else TranscriptKind.SESSION,
        )

    def _folder(self, path: str, bucket: str, began_in: str) -> str:
        """Where it began or was moved to, whichever its bucket is named after. Empty if that is neither."""
        if not began_in:
            return ""
        if (began_in, bucket) not in self._fits:
            fits = self._is_named_after(bucket, began_in) and not self._was_renamed_in_place(began_in, bucket)
            self._fits[began_in, bucket] = fits
        if self._fits[began_in, bucket]:
            return began_in
        with contextlib.suppress(OSError):
            for folder in transcript.relocations(path):
                if self._is_named_after(bucket, folder):
                    return folder
        return began_in if self._is_named_after(bucket, began_in) else ""

    def _is_named_after(self, bucket: str, folder: str) -> bool:
        return any(self._layout.encodes(folder, name) for name in (bucket, *self._links.get(bucket, ())))

    def _was_renamed_in_place(self, folder: str, bucket: str) -> bool:
        """From `a_b` to `a-b`, say: the bucket is the same, and only a later record tells of the new name."""
        layout = self._layout
        is_gone = layout.flavour.is_absolute(folder) and layout.disk.presence(folder) == GONE
        return is_gone and bool(self.finder.named(bucket))

"""The steps that write a small file of our own: a flag, or a backup."""

import os
from dataclasses import dataclass
from pathlib import Path

from tray_sentry.rescue.file_moves import make_parent
from tray_sentry.rescue.steps import Step
from tray_sentry.storage import files


@dataclass
class Touch(Step):
    def apply(self) -> None:
        make_parent(self.path)
        os.close(files.open_private(self.path, os.O_WRONLY | os.O_CREAT))

    def revert(self) -> None:
        files.remove(Path(self.path))


@dataclass
class SetFlag(Touch):
    """One of `core.flags`, with a text."""

    text: str

    def apply(self) -> None:
        files.write(Path(self.path), os.fsencode(self.text))


@dataclass
class Backup(Step):
    """Keeps the config's earlier bytes beside it."""

    data: str

    def apply(self) -> None:
        files.write(Path(self.path), self.data.encode("latin-1"))

    def revert(self) -> None:
        if files.read_if_there(Path(self.path)) == self.data.encode("latin-1"):
            files.remove(Path(self.path))


@dataclass
class ChangeFlag(Step):
    """One whose earlier text undo brings back. An empty text is no flag."""

    before: str
    after: str

    def apply(self) -> None:
        self._become(self.after)

    def revert(self) -> None:
        self._become(self.before)

    def _become(self, text: str) -> None:
        if text:
            files.write(Path(self.path), os.fsencode(text))
        else:
            files.remove(Path(self.path))

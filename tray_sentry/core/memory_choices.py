"""What a person chose for a folder's memory. The settings carry that out, and this record shows when they stop."""

from tray_sentry.core import flags, identity
from tray_sentry.core.flags import Flags
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.quickjson import load_object, text_of

# The ways
APART = "apart"
"""It has a memory of its own, which we never offer to merge."""
SEPARATE = "separate"
"""Like APART, but the memory in its bucket is another folder's."""
SHARED = "shared"
IN_FOLDER = "in-folder"


class MemoryChoice:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.way = ""
        """Empty where only a base was chosen, or notes were merged."""
        self.memory_dir = ""
        self.base_dir = ""
        """A further memory, which it reads and cannot change."""
        self.note_count = 0
        """Of `memory_dir` at the time. Claude Code makes a missing folder anew, so only this shows that it was."""
        self.brought_to = ""
        """The memory that its own notes were merged into."""
        self.brought: dict[str, str] = {}
        """Those notes, by their names there, with the names that they had."""
        self.twins: list[str] = []
        """Those of them that were there already."""
        self.brought_lines: list[str] = []
        """The digests of its index's entries that list no note."""

    @property
    def is_apart(self) -> bool:
        return self.way in (APART, SEPARATE)

    def forget_brought(self) -> None:
        self.brought_to = ""
        self.brought = {}
        self.twins = []
        self.brought_lines = []

    def as_text(self) -> str:
        import json  # Costly, and the hook only reads.

        return json.dumps(vars(self))


def from_text(text: str, folder: str = "") -> MemoryChoice:
    record = load_object(text.encode("ascii", "replace"))
    choice = MemoryChoice(folder or text_of(record, "folder"))
    for name, default in list(vars(choice).items()):
        if name != "folder" and type(record.get(name)) is type(default):
            setattr(choice, name, record[name])
    return choice


def _name(folder: str) -> str:
    """Not by profile, since a folder's settings hold in all of them."""
    return identity.digest("c", folder)


def path_of(own: OwnFiles, folder: str) -> str:
    return Flags(own, flags.MEMORY_CHOICES).path(_name(folder))


def stored_text(own: OwnFiles, folder: str) -> str:
    return Flags(own, flags.MEMORY_CHOICES).text_of(_name(folder))


def read(own: OwnFiles, folder: str) -> MemoryChoice:
    """An empty one if nothing was chosen."""
    return from_text(stored_text(own, folder), folder)


def read_all(own: OwnFiles) -> list[MemoryChoice]:
    stored = Flags(own, flags.MEMORY_CHOICES)
    choices = [from_text(stored.text_of(name)) for name in stored.names()]
    return sorted((choice for choice in choices if choice.folder), key=lambda choice: choice.folder)

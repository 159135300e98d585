"""The folders that a session touched, and how. They are facts: which project each lies in is judged when asked."""

import json
import os
from dataclasses import dataclass, field

from tray_sentry.core import identity

MAX_FOLDERS = 2000
ELSEWHERE = "?"
"""Stands for folders that may be a project's, but of no project that we can name. So do those past MAX_FOLDERS."""


@dataclass(slots=True)
class Touches:
    """In one folder."""

    edits: int = 0
    reads: int = 0
    moves: int = 0
    """How often the session's shell went there."""
    edited_notes: list[str] = field(default_factory=list)
    """The `name_digest` for each edit of a Markdown file."""
    created_notes: list[str] = field(default_factory=list)
    """The same for each that it wrote where there was none."""
    gave_instructions: bool = False
    """Whether its CLAUDE.md or AGENTS.md came with a file that the session read."""

    def add(self, other: "Touches") -> None:
        self.edits += other.edits
        self.reads += other.reads
        self.moves += other.moves


Touched = dict[str, Touches]
"""By folder."""


def name_digest(path: str) -> str:
    """Stands for a file's name, without keeping it."""
    return identity.digest("n", os.path.normcase(os.path.basename(path)))


def as_json(touched: Touched) -> str:
    if not touched:
        return ""
    stored = {}
    for folder, counts in touched.items():
        stored[folder] = [
            counts.edits,
            counts.reads,
            counts.moves,
            counts.edited_notes,
            counts.created_notes,
            counts.gave_instructions,
        ]
    return json.dumps(stored)


def from_json(text: str) -> Touched:
    if not text:
        return {}
    return {folder: Touches(*values) for folder, values in json.loads(text).items()}

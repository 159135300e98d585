"""One session's record, set against its project."""

from dataclasses import dataclass

from tray_sentry.claude.load_record import LoadRecord
from tray_sentry.core.layout import Place
from tray_sentry.loaded.files import Files, is_noise
from tray_sentry.loaded.instructions import Instructions
from tray_sentry.loaded.losses import Loss, Part
from tray_sentry.loaded.memory import Memory, as_the_session_spells


@dataclass(frozen=True)
class Comparison:
    """It holds paths, and none of the files' text."""

    start: str
    project: str
    """The start itself, if it lies in none."""
    at: float
    loaded: list[str]
    """What the session began with."""
    pulled_in: list[str]
    whole: list[str]
    """Of those that it began with, the ones that arrived neither cut nor as noise."""
    lost: list[Loss]
    memory_dir: str
    unexpected_memory: str
    """`memory_dir`, if we would have predicted another."""

    @property
    def lost_instructions(self) -> list[Loss]:
        return [loss for loss in self.lost if loss.part == Part.PROJECT and not loss.is_deliberate]

    @property
    def lacks_memory(self) -> bool:
        return any(loss.part == Part.MEMORY and loss.is_certain for loss in self.lost)


def whole_files(record: LoadRecord) -> list[str]:
    return [file.path for file in record.files.values() if not file.is_cut and not is_noise(file.text)]


def compare(record: LoadRecord, start: Place, project: Place | None) -> Comparison:
    return start.layout.disk.together(lambda: _compare(record, start, project))


def _compare(record: LoadRecord, start: Place, project: Place | None) -> Comparison:
    files = Files(start.layout.disk, record)
    profile = as_the_session_spells(start, start.layout.root)
    memory = Memory(files, start, profile)
    return Comparison(
        start=start.path,
        project=(project or start).path,
        at=record.at,
        whole=whole_files(record),
        loaded=list(record.files),
        pulled_in=list(record.pulled_in),
        lost=Instructions(files, start, project, profile).lost() + memory.lost(),
        memory_dir=record.memory_dir,
        unexpected_memory=memory.unexpected_folder(),
    )

"""The ways in which a file fails to reach a session, each with its cause and its cure in plain words."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from tray_sentry.claude.memory_index import LIMITS
from tray_sentry.core import identity
from tray_sentry.core.text import folder_name, plain, short_path


class Cause(Enum):
    NO_SUCH_FILE = auto()
    WRONG_CASE = auto()
    WRONG_BASE = auto()
    PASSED_OVER = auto()
    IN_HTML = auto()
    NOT_ONE_FILE = auto()
    NOT_TEXT = auto()
    FILE_TYPE = auto()
    TOO_DEEP = auto()
    OUTSIDE = auto()
    LINK_OUTSIDE = auto()
    BEHIND_ANOTHER = auto()
    WRONG_NAME = auto()
    NAME_TAKEN = auto()
    DEAD_LINK = auto()
    LINK_AS_TEXT = auto()
    UNREADABLE = auto()
    TOO_LARGE = auto()
    NOISE = auto()
    CUT = auto()
    FRONT_MATTER = auto()
    SWITCHED_OFF = auto()
    BESIDE_CLAUDE_MD = auto()
    EXCLUDED = auto()
    NOT_IN_WORKTREE = auto()
    INDEX_CUT = auto()
    UNLISTED_NOTE = auto()
    OTHER_MEMORY = auto()
    UNEXPLAINED = auto()


class Part(Enum):
    """What a file belongs to."""

    PROJECT = auto()
    USER = auto()
    MEMORY = auto()


class _Words(NamedTuple):
    why: str
    """It follows "because"."""
    cure: str


_WORDS = {
    Cause.NO_SUCH_FILE: _Words("{where} imports it, and there is no such file", "Correct that line, or remove it."),
    Cause.WRONG_CASE: _Words("{where} spells its name in another letter case", "Write {fix} there."),
    Cause.WRONG_BASE: _Words(
        "the import in {where} starts from that file's own folder, and finds nothing", "Write {fix} there."
    ),
    Cause.PASSED_OVER: _Words(
        "Claude Code does not take what {where} says for an import", "Write {fix} on a line of its own."
    ),
    Cause.IN_HTML: _Words(
        "the import in {where} stands inside an HTML tag", "Put an empty line before and after that import."
    ),
    Cause.NOT_ONE_FILE: _Words(
        "{where} imports a folder or a pattern, and an import takes one file", "Import each file on a line of its own."
    ),
    Cause.NOT_TEXT: _Words("{where} imports it, and only text can be imported", "Save what matters in it as Markdown."),
    Cause.FILE_TYPE: _Words(
        "{where} imports it, and Claude Code does not import files of that type",
        "Give it a name that ends in .md, or ask Claude there to read it.",
    ),
    Cause.TOO_DEEP: _Words(
        "it lies at the end of too long a chain of imports, in {where}", "Import it from CLAUDE.md itself."
    ),
    Cause.OUTSIDE: _Words("{where} imports it from outside {start}, where the session started", "{way_in} {allow}"),
    Cause.LINK_OUTSIDE: _Words("a link leads to it outside {start}, where the session started", "{way_in} {allow}"),
    Cause.BEHIND_ANOTHER: _Words("it is imported by {other}, which was not loaded", "Correct that first."),
    Cause.WRONG_NAME: _Words("Claude Code does not look for that name there", "Rename it to {other}."),
    Cause.NAME_TAKEN: _Words("Claude Code does not look for that name there", "Move its text into {other}."),
    Cause.DEAD_LINK: _Words(
        "it is a link to {other}, which does not exist", "Bring that back, or point the link at the right place."
    ),
    Cause.LINK_AS_TEXT: _Words(
        "{other} holds only its name, as a link does that was checked out as text", "Write {fix} in that file."
    ),
    Cause.UNREADABLE: _Words("it cannot be read", "Check its owner and permissions."),
    Cause.TOO_LARGE: _Words("it is too large for Claude Code", "Split it, or shorten it."),
    Cause.NOISE: _Words("it is not saved as UTF-8, and so arrived as noise", "Save it as UTF-8."),
    Cause.CUT: _Words("it is too long", "Split it, or shorten it."),
    Cause.FRONT_MATTER: _Words(
        "it begins with ---, and Claude Code drops all up to the next such line", "Remove its first line."
    ),
    Cause.SWITCHED_OFF: _Words("{other} switches it off", "{import_it}"),
    Cause.BESIDE_CLAUDE_MD: _Words(
        "Claude Code reads {other} in its place", "If it is meant for Claude too, add the line {fix} to that file."
    ),
    Cause.EXCLUDED: _Words("{fix} in {other} excludes it", "If you want it loaded, change that setting."),
    Cause.NOT_IN_WORKTREE: _Words("the worktree {other} has no copy of it", "Commit it, or copy it there."),
    Cause.INDEX_CUT: _Words(f"Claude Code loads only {LIMITS} of it", "Move the details into separate notes."),
    Cause.UNLISTED_NOTE: _Words("MEMORY.md does not list it", "Add a line for it to MEMORY.md."),
    Cause.OTHER_MEMORY: _Words(
        "the session used the memory in {other}", "See whether an option or a variable chose that folder."
    ),
    Cause.UNEXPLAINED: _Words(
        "Claude Code passed it over",
        "See whether the session was started with --safe-mode or --setting-sources, or by a program that does so.",
    ),
}
_ALLOW = "Or, if you trust the file, allow external imports when Claude Code asks in a terminal."
_PARTLY_LOADED = (Cause.CUT, Cause.INDEX_CUT, Cause.FRONT_MATTER)
_BY_START = (Cause.OUTSIDE, Cause.LINK_OUTSIDE, Cause.SWITCHED_OFF, Cause.NOT_IN_WORKTREE)
_DELIBERATE = (Cause.BESIDE_CLAUDE_MD, Cause.EXCLUDED)


@dataclass(frozen=True)
class Loss:
    path: str
    cause: Cause
    part: Part
    start: str
    """The session's folder."""
    importer: str = ""
    line: int = 0
    """Of the import, in `importer`."""
    other: str = ""
    """A second path, which the cause's words name."""
    fix: str = ""
    """What to write. It is made from paths, and never taken from the file's text."""
    is_certain: bool = False
    """Whether nobody would have wanted it so. Only then is it worth a notification."""

    @property
    def is_deliberate(self) -> bool:
        return self.cause in _DELIBERATE

    @property
    def key(self) -> str:
        return self.key_of(self.path, self.cause, self.start)

    @staticmethod
    def key_of(path: str, cause: Cause, start: str) -> str:
        """A file may load in one start folder, and still be lost in another."""
        return identity.digest("l", path, cause.name, start if cause in _BY_START else "")

    @property
    def why(self) -> str:
        return self._filled(_WORDS[self.cause].why)

    @property
    def cure(self) -> str:
        return self._filled(_WORDS[self.cause].cure)

    @property
    def sentence(self) -> str:
        if self.cause in _PARTLY_LOADED:
            return f"Part of {short_path(self.path)} was not loaded, because {self.why}."
        return f"{short_path(self.path)} was not loaded, because {self.why}."

    def as_json(self) -> dict[str, str]:
        return {"path": self.path, "cause": f"{self.sentence} {self.cure}"}

    def _filled(self, words: str) -> str:
        return words.format(
            where=f"line {self.line} of {self._beside(self.importer)}",
            other=self._beside(self.other),
            start=short_path(self.start),
            fix=plain(self.fix),
            way_in=self._way_in(),
            allow=_ALLOW,
            import_it=self._import_it(),
        )

    def _beside(self, path: str) -> str:
        """Only the name of one that lies in the lost file's own folder."""
        name = folder_name(path)
        folder = path.removesuffix(name)[:-1]
        own_folder = self.path.removesuffix(folder_name(self.path))[:-1]
        if path.endswith(name) and folder == own_folder:
            return name
        return short_path(path)

    def _way_in(self) -> str:
        if self.other:
            return f"Start in {short_path(self.other)}, where it loads."
        return "Copy it into the project."

    def _import_it(self) -> str:
        if self.fix:
            return f"Add the line {plain(self.fix)} to that file."
        return "Put a CLAUDE.md beside it, with the line @AGENTS.md."

"""The rule: from facts about folders to a verdict.

It writes nothing. With automatic homes it asks `Traits` for each fact as it needs it, and those look at the disk.
"""

from tray_sentry.core.disk import PRESENT
from tray_sentry.core.layout import Place
from tray_sentry.core.paths import Key, contains, covers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tray_sentry.core.memory_loss import MemoryLoss
    from tray_sentry.core.traits import Traits

# Statuses
UNLISTED = "unlisted"
HOME = "home"
ALLOWED = "allowed"
WORKTREE = "worktree"
SUBDIR = "subdir"
HOMELESS = "homeless"
FOREIGN = "foreign"
UNKNOWN = "unknown"
UNDECIDED = ""
"""Nothing about the folder itself gives it a status."""
MISPLACED = (SUBDIR, HOMELESS)

# What a session can lose
MEMORY = "memory"
HISTORY = "history"
INSTRUCTIONS = "instructions"
SETTINGS = "settings"
_IN_ORDER = (MEMORY, HISTORY, INSTRUCTIONS, SETTINGS)


class Gap:
    """Something that a start inside its project is expected to lack all the same."""

    def __init__(self, what: str, path: str, because_of: str, sentence: str) -> None:
        self.what = what
        """One of the things that a session can lose."""
        self.path = path
        self.because_of = because_of
        self.sentence = sentence
        """The cause and the cure."""


class Verdict:
    """What a session started at `start` gets, measured against `home`."""

    __slots__ = (
        "gaps",
        "has_added_memory",
        "held",
        "home",
        "is_lenient",
        "is_quiet",
        "loses",
        "lost_files",
        "memory_loss",
        "project",
        "start",
        "status",
        "suggested",
        "works_across",
    )

    def __init__(self, status: str, start: Place, home: Place | None = None, loses: tuple[str, ...] = ()) -> None:
        self.status = status
        self.start = start
        self.home = home
        self.loses = loses
        self.project: Place | None = None
        """The home that the start belongs to, where something shows that. `home` may be only the canonical one."""
        self.suggested: Place | None = None
        """The one that a message may name: the project, or the only home that there is."""
        self.is_quiet = False
        """A wrong folder where people ask passing questions, which is listed but not announced."""
        self.is_lenient = False
        """Homes are automatic, so nobody has asked for every session to start in one."""
        self.works_across = False
        """The session works in several projects, which is a reason to start outside them."""
        self.memory_loss: MemoryLoss | None = None
        self.gaps: list[Gap] = []
        self.lost_files: list[str] = []
        """The instructions that a session's record shows to be missing."""
        self.held = start
        """The folder whose memory the session has."""
        self.has_added_memory = False
        """It would lack its project's memory, had the plugin not added that."""

    @property
    def misplaced(self) -> bool:
        return self.status in MISPLACED

    @property
    def is_harmless(self) -> bool:
        """A misplaced start that is left alone, unless the person names it."""
        if not (self.is_lenient and self.misplaced):
            return False
        if self.status == HOMELESS:
            return self.works_across
        return self.loses in ((), (HISTORY,)) and not self.has_added_memory

    @property
    def is_a_passing_question(self) -> bool:
        return self.is_quiet and self.project is None

    @property
    def alarming(self) -> bool:
        """Whether it deserves a notification and the badge."""
        if self.status == HOMELESS:
            return not (self.is_a_passing_question or self.is_harmless)
        return self.status == SUBDIR and (MEMORY in self.loses or self.has_added_memory)

    @property
    def is_alias(self) -> bool:
        """Whether the start is the home's own files, reached by a path that has another history."""
        if self.home is None:
            return False
        return self.start.key != self.home.key and self.start.real_key == self.home.real_key


def is_allowed(start: Key, prefixes: list[Key], dirs: list[Key]) -> bool:
    return start in dirs or any(covers(prefix, start) for prefix in prefixes)


def _belonging_to(project: Place | None, status: str, start: Place, loses: tuple[str, ...]) -> Verdict:
    verdict = Verdict(status, start, project, loses)
    verdict.project = project
    verdict.suggested = project
    return verdict


def in_project(status: str, start: Place, home: Place) -> Verdict:
    """For a start that is known to belong to `home`."""
    loses: tuple[str, ...]
    if status == HOME:
        loses = ()
    elif status == WORKTREE:
        loses = _losses_of_counterpart(start, home)
    else:
        loses = _losses(start, home, lacks_instructions=_lacks_instructions_inside(start, home))
    return _belonging_to(home, status, start, loses)


def worked_in(stray: Verdict, home: Place) -> Verdict:
    """For a session in a wrong folder whose own work shows its project."""
    verdict = _belonging_to(home, stray.status, stray.start, _losses_outside(stray.start, home))
    verdict.is_quiet = stray.is_quiet
    verdict.is_lenient = stray.is_lenient
    return verdict


def _copy(verdict: Verdict) -> Verdict:
    """Many sessions share one verdict."""
    result = Verdict(verdict.status, verdict.start)
    for name in Verdict.__slots__:
        setattr(result, name, getattr(verdict, name))
    return result


def working_across(verdict: Verdict) -> Verdict:
    result = _copy(verdict)
    result.works_across = True
    return result


def corrected(verdict: Verdict, what: str, is_lost: bool) -> Verdict:
    result = _copy(verdict)
    lost = {*verdict.loses, what}
    if not is_lost:
        lost.remove(what)
        result.gaps = [gap for gap in verdict.gaps if gap.what != what]
    result.loses = tuple(each for each in _IN_ORDER if each in lost)
    return result


def with_gaps(verdict: Verdict, gaps: list[Gap]) -> Verdict:
    for gap in gaps:
        verdict = corrected(verdict, gap.what, is_lost=True)
        verdict.gaps = [*verdict.gaps, gap]
    return verdict


def holding(verdict: Verdict, held: Verdict) -> Verdict:
    """For a running session that holds the memory of another folder than the one that it is in."""
    home = verdict.suggested
    if home:
        lacks_memory = home.memory_dir is not None and home.memory_id != held.start.memory_id
    else:
        lacks_memory = MEMORY in verdict.loses and MEMORY in held.loses
    loses = [what for what in verdict.loses if what != MEMORY]
    if lacks_memory:
        loses.insert(0, MEMORY)
    result = _with_losses(verdict, tuple(loses))
    result.held = held.start
    return result


def with_added_memory(verdict: Verdict, added: list[Place]) -> Verdict:
    """For a session that was given these projects' memory where it is."""
    home = verdict.suggested
    if MEMORY not in verdict.loses or verdict.memory_loss:
        return verdict
    if home and not any(project.memory_id == home.memory_id for project in added):
        return verdict
    result = _with_losses(verdict, tuple(what for what in verdict.loses if what != MEMORY))
    result.held = verdict.held
    result.has_added_memory = True
    return result


def _with_losses(verdict: Verdict, loses: tuple[str, ...]) -> Verdict:
    result = Verdict(verdict.status, verdict.start, verdict.home, loses)
    result.project = verdict.project
    result.suggested = verdict.suggested
    result.is_quiet = verdict.is_quiet
    result.is_lenient = verdict.is_lenient
    result.works_across = verdict.works_across
    result.gaps = verdict.gaps
    result.lost_files = verdict.lost_files
    return result


def resumed_in(stray: Verdict, there: Verdict) -> Verdict:
    """For a stray that is running in a project, while its transcript stays filed under the wrong folder."""
    loses = there.loses
    if HISTORY not in loses:
        loses = (*loses, HISTORY)
    verdict = _belonging_to(there.project, stray.status, stray.start, loses)
    verdict.held = there.start
    return verdict


def outside_projects(start: Place, canonical: Place | None) -> Verdict:
    """For a wrong folder, with automatic homes."""
    if start.memory_dir is None or start.memory_is_chosen:
        return Verdict(HOMELESS, start, canonical, (HISTORY,))
    return Verdict(HOMELESS, start, canonical, (MEMORY, HISTORY))


def decide(start: Place, homes: list[Place], only_home: Place | None) -> Verdict:
    """By the listed homes, of which the canonical one is the first. Those that cannot matter may be left out."""
    if not homes:
        return Verdict(UNLISTED, start)
    for home in homes:
        if home.key == start.key:
            return in_project(HOME, start, home)
    for home in homes:
        if _is_counterpart(start, home):
            return in_project(WORKTREE, start, home)
    enclosing = [home for home in homes if contains(home.key, start.key) or _is_in_counterpart(start, home)]
    if enclosing:
        nearest = max(enclosing, key=lambda home: len(home.key))
        return in_project(SUBDIR, start, nearest)
    for home in homes:
        if contains(home.real_key, start.real_key):  # The home's own files, by another path.
            return in_project(HOMELESS, start, home)
    canonical = homes[0]
    verdict = Verdict(HOMELESS, start, canonical, _losses_outside(start, canonical))
    verdict.suggested = only_home
    return verdict


def decide_automatically(folder: str, traits: "Traits") -> tuple[str, str]:
    """The status by the table in docs/config.md, and the home or worktree that the folder is or lies in.

    A folder that is neither stays UNDECIDED: it is a subfolder of a listed home, or else a new project.
    """
    status = _own_status(folder, traits, is_start=True)
    if status == HOMELESS:
        return HOMELESS, ""
    if status != UNDECIDED:
        return status, folder
    if owner := _owner(traits.flavour.parent(folder), traits):
        return (HOME, folder) if _is_one_more_home(folder, traits) else (SUBDIR, owner)
    return UNDECIDED, ""


def _is_one_more_home(folder: str, traits: "Traits") -> bool:
    """For a folder that would otherwise be a subfolder."""
    return traits.is_there(folder) and traits.is_among_homes(folder)


def _owner(folder: str, traits: "Traits") -> str:
    """The home or worktree that a folder above a start is or lies in."""
    if not folder:
        return ""
    if folder not in traits.owners:
        if _own_status(folder, traits, is_start=False) in (HOME, WORKTREE):
            traits.owners[folder] = folder
        else:
            above = _owner(traits.flavour.parent(folder), traits)
            is_a_home = bool(above) and traits.has_history(folder) and _is_one_more_home(folder, traits)
            traits.owners[folder] = folder if is_a_home else above
    return traits.owners[folder]


def _own_status(folder: str, traits: "Traits", is_start: bool) -> str:
    if traits.is_no_project(folder):
        return HOMELESS
    if traits.is_there(folder):
        if traits.is_worktree(folder):
            return WORKTREE
        if traits.is_marked(folder):
            return HOME
    has_notes = traits.has_own_notes(folder)
    if not is_start and not has_notes:  # It is no home, and that is all we ask of a folder above the start.
        return UNDECIDED
    if traits.is_in_repository(folder):
        return UNDECIDED
    if traits.holds_several_projects(folder):
        return HOMELESS
    return HOME if has_notes else UNDECIDED


def _is_counterpart(start: Place, home: Place) -> bool:
    """Whether the start is the home's own position in another checkout of its repository."""
    if not start.twins or not home.twins:
        return False
    repository, position = start.twins[0]
    _, home_position = home.twins[0]
    return position == home_position and _shares_repository(repository, start, home)


def _is_in_counterpart(start: Place, home: Place) -> bool:
    if not home.twins:
        return False
    _, home_position = home.twins[0]
    for repository, position in start.twins:
        if _shares_repository(repository, start, home) and contains(home_position, position):
            return True
    return False


def _shares_repository(repository: str, start: Place, home: Place) -> bool:
    """Whether a repository around the start is the home's, with one of the two in a linked worktree."""
    if not start.in_worktree and not home.in_worktree:
        return False
    home_repository, _ = home.twins[0]
    # Git spells the path itself, perhaps in another letter case than the config does.
    return repository.lower() == home_repository.lower()


def _lacks_instructions_inside(start: Place, home: Place) -> bool:
    """A worktree has only its own copies. Of the files above it, Claude Code reads just the local one."""
    if start.in_worktree == home.in_worktree or start.presence != PRESENT:
        return False
    missing = home.instructions - start.instructions
    if contains(home.key, start.key):
        missing -= {"CLAUDE.local.md"}
    return bool(missing)


def _losses_of_counterpart(start: Place, home: Place) -> tuple[str, ...]:
    lost = []
    if _lacks_instructions_inside(start, home):
        lost.append(INSTRUCTIONS)
    if start.presence == PRESENT and len(start.settings) < len(home.settings):
        lost.append(SETTINGS)
    return tuple(lost)


def _losses_outside(start: Place, home: Place) -> tuple[str, ...]:
    return _losses(start, home, lacks_instructions=bool(home.instructions))


def _losses(start: Place, home: Place, lacks_instructions: bool) -> tuple[str, ...]:
    lost = []
    if home.memory_dir is not None and start.memory_id != home.memory_id:
        lost.append(MEMORY)
    if start.history_dir != home.history_dir:
        lost.append(HISTORY)
    if lacks_instructions:
        lost.append(INSTRUCTIONS)
    if home.settings - start.settings and start.real_key != home.real_key:
        lost.append(SETTINGS)
    return tuple(lost)

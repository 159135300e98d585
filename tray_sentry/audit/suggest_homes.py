"""Proposing homes from where sessions have really started."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from tray_sentry.core import rule
from tray_sentry.core.disk import PRESENT
from tray_sentry.core.known_folders import group_of, is_tools_folder
from tray_sentry.core.layout import Place
from tray_sentry.core.paths import contains
from tray_sentry.core.text import counted
from tray_sentry.sessions.indexed_profile import IndexedProfile

MANY_SIBLINGS = 5


@dataclass
class Proposal:
    folder: str
    """It ends in `*` if it stands for many siblings."""
    sessions: int
    notes: int
    likely: bool
    members: list[str]
    """The start folders that it covers, the most used first."""

    @property
    def facts(self) -> str:
        folders = f"{counted(len(self.members), 'folder')}, " if len(self.members) > 1 else ""
        return f"{folders}{counted(self.sessions, 'session')}, {counted(self.notes, 'note')}"


def propose(profile: IndexedProfile) -> list[Proposal]:
    """The likely homes first. Use alone proves nothing: the most used folder is often the wrong one."""
    uses: Counter[str] = Counter()
    for session in profile.sessions.with_transcript():
        if session.folder and group_of(session.folder) == session.folder and session.assessment.status != rule.FOREIGN:
            place = profile.verdicts.place(session.folder)
            if place.presence == PRESENT:
                uses[place.path] += 1
    places = [profile.checker.place(folder) for folder, _ in uses.most_common()]
    roots = {place.path for place in places if not place.in_worktree}
    proposals = []
    for place in places:
        if place.in_worktree and place.memory_root in roots:
            continue  # A home covers its worktrees.
        own_notes = place.count_notes() if place.memory_root == place.path else 0
        proposals.append(
            Proposal(place.path, uses[place.path], own_notes, _is_likely(profile, place, roots), [place.path])
        )
    proposals = _with_siblings_joined(profile, proposals)
    return sorted(proposals, key=lambda proposal: (not proposal.likely, not proposal.notes, -proposal.sessions))


def _is_likely(profile: IndexedProfile, place: Place, used: set[str]) -> bool:
    traits = profile.checker.traits
    status, owner = rule.decide_automatically(place.path, traits)
    if status == rule.SUBDIR:
        return owner not in used  # Sessions never start in its repository's root, so this is where they belong.
    is_tools = is_tools_folder(place.path, profile.layout.disk.user_dir) and not traits.is_marked(place.path)
    return status in (rule.HOME, rule.WORKTREE) and not is_tools


def _with_siblings_joined(profile: IndexedProfile, proposals: list[Proposal]) -> list[Proposal]:
    """Many used siblings, such as agents' folders, become `parent/*`, and the folders above them are no homes."""
    flavour = profile.layout.flavour
    traits = profile.checker.traits
    by_parent = defaultdict(list)
    for proposal in proposals:
        if not flavour.name_of(proposal.folder).startswith("."):
            by_parent[flavour.join(proposal.folder, "..")].append(proposal)
    for parent, siblings in by_parent.items():
        if len(siblings) < MANY_SIBLINGS or traits.is_everyday(parent) or traits.is_never_a_project(parent):
            continue
        if traits.is_marked(parent) and sum(sibling.likely for sibling in siblings) < MANY_SIBLINGS:
            continue  # One project's own subfolders, such as src and docs.
        joined = Proposal(
            folder=flavour.join(parent, "*"),
            sessions=sum(sibling.sessions for sibling in siblings),
            notes=sum(sibling.notes for sibling in siblings),
            likely=True,
            members=[sibling.folder for sibling in siblings],
        )
        proposals = [joined, *(proposal for proposal in proposals if proposal not in siblings)]
        for proposal in proposals:
            if contains(flavour.key(proposal.folder), flavour.key(parent)):
                proposal.likely = False
    return proposals


def most_used_project(profile: IndexedProfile, proposals: list[Proposal]) -> str:
    """By a person. Scripts' runs only decide between equals."""
    likely = [folder for proposal in proposals if proposal.likely for folder in proposal.members]
    sessions = list(profile.sessions.with_transcript())
    uses = Counter(session.folder for session in sessions)
    uses_by_a_person = Counter(session.folder for session in sessions if not session.headless)
    return max(likely, key=lambda folder: (uses_by_a_person[folder], uses[folder]), default="")


def project_count(proposals: list[Proposal]) -> int:
    return sum(len(proposal.members) for proposal in proposals if proposal.likely)

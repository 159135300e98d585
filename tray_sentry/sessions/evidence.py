"""Which project a stray session worked in, judged from the folders that it touched."""

from collections.abc import Callable
from typing import NamedTuple

from tray_sentry.core import rule
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.known_folders import is_tools_folder
from tray_sentry.core.layout import Place
from tray_sentry.core.paths import contains
from tray_sentry.sessions.touches import ELSEWHERE, Touched, Touches

CLEAR_SHARE = 0.8
_MAX_CANDIDATES = 5


class Conclusion(NamedTuple):
    project: Place | None = None
    candidates: tuple[str, ...] = ()
    """The homes that it touched, the likeliest first, if that gives no clear answer."""
    is_across_projects: bool = False


def owner_of(checker: FolderChecker, touched: str) -> str:
    """What to count a touched folder under: the nearest project, ELSEWHERE, or "" if it says nothing of any."""
    layout = checker.layout
    traits = checker.traits
    key_of = checker.flavour.key
    if touched == ELSEWHERE:
        return ELSEWHERE
    folder = layout.start_dir(touched)
    if contains(key_of(layout.root), key_of(touched)) or contains(key_of(layout.root), key_of(folder)):
        return ""

    user_dir = layout.disk.user_dir
    status, automatic_home = checker.automatic_status(folder)
    is_passing = status == rule.HOMELESS or is_tools_folder(folder, user_dir)
    for above in checker.flavour.lineage(folder):
        if above in checker.listed:
            return above
        if above == automatic_home and not is_tools_folder(above, user_dir):
            return above
        if traits.is_everyday(above):
            is_passing = is_passing or _is_temp_root(checker, above)
            break
        if not layout.disk.is_folder(above):
            if checker.known.at(above):  # A project that has gone is not a part of the folder around it.
                return ELSEWHERE
        elif not (status or is_passing) and traits.is_used(above):
            return above
    return "" if is_passing else ELSEWHERE


def _is_temp_root(checker: FolderChecker, everyday_folder: str) -> bool:
    """Beneath one lies only scratch work."""
    keys = map(checker.flavour.key, checker.flavour.lineage(everyday_folder))
    return not any(map(checker.traits.folders.is_user_dir, keys))


def conclude(by_owner: Touched, verdict_on: Callable[[str], rule.Verdict | None]) -> Conclusion:
    """A wrong answer is much worse than none, so one project must clearly lead."""
    homes: dict[str, Place] = {}
    totals: Touched = {}
    for owner, touches in by_owner.items():
        home = home_at(owner, verdict_on)
        if home:
            homes[home.path] = home
        totals.setdefault(home.path if home else owner, Touches()).add(touches)

    if project := _clear_leader(totals, homes) or _monorepo(totals, homes, verdict_on):
        return Conclusion(project)

    def weight(path: str) -> tuple[int, int, int]:
        return totals[path].edits, totals[path].reads, totals[path].moves

    candidates = [path for path in homes if any(weight(path))]
    candidates.sort(key=weight, reverse=True)
    repositories = {homes[path].memory_root for path in _work_done(totals) if path in homes}
    return Conclusion(candidates=tuple(candidates[:_MAX_CANDIDATES]), is_across_projects=len(repositories) > 1)


def home_at(owner: str, verdict_on: Callable[[str], rule.Verdict | None]) -> Place | None:
    verdict = None if owner == ELSEWHERE else verdict_on(owner)
    if verdict is None or verdict.status == rule.ALLOWED or not verdict.start.layout.disk.is_folder(owner):
        return None
    return verdict.project


def _work_done(totals: Touched) -> dict[str, int]:
    """The edits in each place that has any; or if there are none at all, the reads."""
    edits = {path: touches.edits for path, touches in totals.items() if touches.edits}
    return edits or {path: touches.reads for path, touches in totals.items() if touches.reads}


def _clear_leader(totals: Touched, homes: dict[str, Place]) -> Place | None:
    work = _work_done(totals)
    if not work:
        return None
    leader = max(work, key=work.__getitem__)
    if work[leader] < CLEAR_SHARE * sum(work.values()):
        return None
    has_only_looked = not (totals[leader].edits or totals[leader].moves)
    return None if has_only_looked else homes.get(leader)


def _monorepo(
    totals: Touched, homes: dict[str, Place], verdict_on: Callable[[str], rule.Verdict | None]
) -> Place | None:
    """Several packages of one repository are one project, if its root is a home."""
    worked_in = list(_work_done(totals))
    if len(worked_in) < 2 or not all(path in homes and homes[path].twins for path in worked_in):
        return None
    if not any(totals[path].edits or totals[path].moves for path in worked_in):
        return None
    roots = {homes[path].memory_root for path in worked_in}
    verdict = verdict_on(roots.pop()) if len(roots) == 1 else None
    return verdict.project if verdict and verdict.status == rule.HOME else None

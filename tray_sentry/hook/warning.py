"""Which warning a start gets, if any. The sentences are in `core.messages`."""

import time

from tray_sentry.core import flags, gaps, known_folders, messages, rule
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.chosen_starts import ChosenStarts
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import slug
from tray_sentry.core.memory_loss import MemoryLoss
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.hook.event import COMPACT, FORK, STARTUP, Event


class Words:
    def __init__(self, for_model: str, for_person: str = "") -> None:
        self.for_model = for_model
        self.for_person = for_person or for_model


def about(verdict: rule.Verdict, event: Event, checker: FolderChecker, own: OwnFiles) -> list[Words]:
    if _has_left_its_memory_behind(verdict) and not event.is_headless:
        return [Words(messages.after_cd_line(verdict))]

    silenced = Flags(own, flags.SILENCED)
    loss = _loss_to_tell(verdict, event, silenced)
    if loss and not loss.kind.may_be_intended:
        return [Words(messages.loss_line(loss, event.is_headless))]  # Starting anywhere else would not help.

    verdict = _without_silenced_gaps(verdict, silenced, all_of_them=event.is_trial)
    said = []
    if verdict.gaps and not verdict.misplaced:
        said.append(Words(messages.gaps_line(verdict)))
    if verdict.misplaced and not _was_chosen(verdict.start.path, event, own):
        is_owed = _leave_to_the_plugin(verdict, event, own)
        if not is_owed:
            said.append(_about_the_folder(verdict, event, checker))
    if loss:
        silenced.try_to_set(loss.key)
        said.append(Words(messages.loss_line(loss, event.is_headless)))
    if guess := _guess_to_tell(verdict, event, checker, silenced):
        said.append(Words(guess))
    return said


def owed_to_a_fork(verdict: rule.Verdict, session_id: str, checker: FolderChecker, own: OwnFiles) -> Words | None:
    """For the plugin, once it knows what the fork carries. Each warning is handed out once."""
    owed = Flags(own, flags.WARNING_OWED)
    if not owed.is_set(slug(session_id)):
        return None
    owed.clear(slug(session_id))
    if not verdict.misplaced:
        return None
    verdict = _without_silenced_gaps(verdict, Flags(own, flags.SILENCED), all_of_them=False)
    return _for_a_persons_session(verdict, session_id, checker, has_home_command=True)


def _leave_to_the_plugin(verdict: rule.Verdict, event: Event, own: OwnFiles) -> bool:
    """A fork has the memory that was added to its parent, and a hook is not told whose fork it is."""
    if event.source != FORK or not event.has_home_command or rule.MEMORY not in verdict.loses:
        return False
    owed = Flags(own, flags.WARNING_OWED)
    owed.try_to_set(slug(event.session_id))
    return owed.is_set(slug(event.session_id))


def _without_silenced_gaps(verdict: rule.Verdict, silenced: Flags, all_of_them: bool) -> rule.Verdict:
    for gap in verdict.gaps:
        if all_of_them or silenced.is_set(gaps.key_of_gap(gap)):
            verdict = rule.corrected(verdict, gap.what, is_lost=False)
    return verdict


def _guess_to_tell(verdict: rule.Verdict, event: Event, checker: FolderChecker, silenced: Flags) -> str:
    """It is told once, so it waits for a start that a person sees."""
    if event.is_headless or event.is_trial or event.source == COMPACT:
        return ""
    guess = checker.guessed_move(verdict)
    if guess is None or silenced.is_set(guess.key):
        return ""
    silenced.try_to_set(guess.key)
    return f"{messages.TAG} NOTE: {guess.text} {guess.command}"


def _has_left_its_memory_behind(verdict: rule.Verdict) -> bool:
    """It is in the right folder now, by a `/cd` that the plugin did not follow."""
    if verdict.misplaced or verdict.status == rule.ALLOWED:
        return False
    return verdict.held is not verdict.start and rule.MEMORY in verdict.loses


def _loss_to_tell(verdict: rule.Verdict, event: Event, silenced: Flags) -> MemoryLoss | None:
    loss = verdict.memory_loss
    if loss is None or event.is_trial or silenced.is_set(loss.key):
        return None
    if loss.kind.may_be_intended and (event.is_headless or event.source == COMPACT):
        return None  # It is told once, so it waits for a start that a person sees.
    return loss


def _was_chosen(folder: str, event: Event, own: OwnFiles) -> bool:
    choices = ChosenStarts(own)
    if event.source == STARTUP and not (event.is_headless or event.is_trial):
        return choices.claim(folder, event.session_id, event.pid, started=time.time())
    return choices.covers(folder, event.session_id, event.pid)


def _about_the_folder(verdict: rule.Verdict, event: Event, checker: FolderChecker) -> Words:
    if event.is_headless:
        return Words(_for_a_script(verdict, checker))
    return _for_a_persons_session(verdict, event.session_id, checker, event.has_home_command)


def _for_a_script(verdict: rule.Verdict, checker: FolderChecker) -> str:
    if line := _about_a_tools_folder(verdict, checker):
        return line
    if _is_an_unlisted_project(verdict, checker):
        return messages.unlisted_project_line(verdict.start.path)
    return messages.script_line(verdict, _choices(verdict, checker))


def _for_a_persons_session(
    verdict: rule.Verdict, session_id: str, checker: FolderChecker, has_home_command: bool
) -> Words:
    if _is_an_unlisted_project(verdict, checker):
        return Words(messages.unlisted_project_line(verdict.start.path))
    line = messages.hook_line(verdict, session_id, _choices(verdict, checker), has_home_command)
    if verdict.is_a_passing_question:
        return Words(line, for_person=messages.passing_question_line(verdict, has_home_command))
    return Words(line)


def _is_an_unlisted_project(verdict: rule.Verdict, checker: FolderChecker) -> bool:
    has_better_ones = verdict.suggested or checker.config.auto_homes or checker.holds_listed_homes(verdict.start.path)
    return not has_better_ones and checker.is_project_of_its_own(verdict)


def _choices(verdict: rule.Verdict, checker: FolderChecker) -> list[str]:
    return [] if verdict.suggested else checker.choices(verdict.start.path)


def _about_a_tools_folder(verdict: rule.Verdict, checker: FolderChecker) -> str:
    folder = verdict.start.path
    if known_folders.is_tools_folder(folder, checker.layout.disk.user_dir):
        return messages.tool_line(folder, messages.FOR_A_TOOL, to_allow=folder)
    source = known_folders.temporary_source(folder)
    if source and not verdict.project:
        return messages.tool_line(folder, messages.FOR_TEMPORARY_FOLDERS, to_allow=source)
    return ""

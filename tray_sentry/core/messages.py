"""Every sentence that is made from a verdict."""

from tray_sentry.core import commands, notes, rule
from tray_sentry.core.disk import GONE
from tray_sentry.core.layout import Place
from tray_sentry.core.memory_loss import MemoryLoss
from tray_sentry.core.paths import TOO_DEEP
from tray_sentry.core.text import counted, folder_name, listed, plain, quoted, short_path

TAG = "[workdir-sentry]"
HOME_MEANS = "A home is a project folder where you want Claude Code to start."
TEST_NOTICE = ("Notifications work", "You will get one like this when Claude Code starts in the wrong folder.")
FOR_A_TOOL = "A plugin or tool seems to run these in a folder of its own. If so, allow that folder."
FOR_TEMPORARY_FOLDERS = "A tool seems to start each run in a new temporary folder. If so, allow those folders."
_QUIET_FOLDER_LENGTH = 24
_STATUSES = {
    rule.UNLISTED: "not set up",
    rule.SUBDIR: "subfolder",
    rule.HOMELESS: "wrong folder",
    rule.FOREIGN: "other machine",
}
_ALIAS = "These are the same files, but Claude Code keeps a separate history and memory for this path."


def status_label(status: str) -> str:
    """A status as it is shown on the screen. JSON has the status itself."""
    return _STATUSES.get(status) or plain(status)


def _joined(sentences: list[str]) -> str:
    """Those that are empty are left out."""
    return " ".join(sentence for sentence in sentences if sentence)


def not_loaded(verdict: rule.Verdict) -> str:
    """Such as "Not loaded: webshop's memory (2 notes) and history."."""
    home = verdict.suggested
    if home is None:
        return _no_project_loaded(verdict)
    loses = list(verdict.loses)
    if rule.MEMORY in loses and verdict.held.memory_id == home.memory_id:  # It is the project that lacks its memory.
        loses.remove(rule.MEMORY)
    if not loses:
        return ""
    names = [_name_of_lost(what, home, verdict) for what in loses]
    sentence = f"Not loaded: {folder_name(home.path)}'s {listed(names)}."
    if verdict.is_alias:
        return f"{_ALIAS} {sentence}"
    return sentence


def _no_project_loaded(verdict: rule.Verdict) -> str:
    if not verdict.loses or not verdict.misplaced:
        return ""
    what = rule.MEMORY if rule.MEMORY in verdict.loses else rule.HISTORY
    return f"No project's {what} is loaded."


def _name_of_lost(what: str, home: Place, verdict: rule.Verdict) -> str:
    files = verdict.lost_files or [gap.path for gap in verdict.gaps if gap.what == rule.INSTRUCTIONS]
    if what == rule.INSTRUCTIONS and files:
        return folder_name(files[0]) if len(files) == 1 else what
    if what == rule.MEMORY and (count := home.count_notes()):
        return f"{what} ({counted(count, 'note')})"
    if what == rule.INSTRUCTIONS and "CLAUDE.md" in home.instructions:
        return "CLAUDE.md"
    return what


def loss_cause(loss: MemoryLoss) -> str:
    return loss.kind.cause(loss)


def loss_command(loss: MemoryLoss) -> str:
    return loss.kind.command.format(folder=commands.path_word(loss.folder))


def loss_line(loss: MemoryLoss, is_for_a_script: bool) -> str:
    level = "NOTE" if loss.kind.may_be_intended else "WARNING"
    then = "" if is_for_a_script else "Then restart Claude Code."
    return _joined([f"{TAG} {level}:", loss_cause(loss), loss_command(loss), then])


def _gone_home(verdict: rule.Verdict, choices: list[str]) -> str:
    """Only where it explains why no project can be offered."""
    if verdict.home and verdict.home.presence == GONE and not (choices or verdict.is_lenient):
        return f"The project {short_path(verdict.home.path)} no longer exists."
    return ""


def hook_line(verdict: rule.Verdict, session_id: str, choices: list[str], has_plugin: bool) -> str:
    """The warning about a misplaced start, for the person and the model alike."""
    rescue = ""
    if session_id and rule.MEMORY in verdict.loses:
        rescue = f"`tray-sentry rescue {session_id[:8]}`"
    home = verdict.suggested
    sentences = _what_happened(verdict, choices)
    if home is None:
        sentences += _ways_to_a_project(choices, rescue, has_plugin, verdict.start.layout.config_dir)
    elif verdict.is_harmless and not has_plugin:
        sentences.append(f"To keep a project's history in one list, start in {quoted(short_path(home.path))}.")
    else:
        sentences += _ways_to(home, rescue, has_plugin)
        if verdict.status == rule.HOMELESS:
            sentences.append(_latest_checkpoint(home))
    return _joined(sentences)


def script_line(verdict: rule.Verdict, choices: list[str]) -> str:
    """The same for a script, which cannot start itself elsewhere, and whose task should go on."""
    sentences = _what_happened(verdict, choices)
    home = verdict.suggested
    if home:
        sentences.append(f"Whoever runs this script can start it in {quoted(short_path(home.path))}.")
    elif choices:
        options = " or ".join(quoted(short_path(choice)) for choice in choices)
        sentences.append(f"Whoever runs this script can start it in a project, such as {options}.")
    if home and verdict.status == rule.HOMELESS:
        sentences.append(_latest_checkpoint(home))
    return _joined(sentences)


def passing_question_line(verdict: rule.Verdict, has_plugin: bool) -> str:
    """For the person alone, in at most 160 characters."""
    start = quoted(short_path(verdict.start.path, _QUIET_FOLDER_LENGTH))
    what = f"No project's memory is loaded in {start}."
    if rule.MEMORY not in verdict.loses:
        what = f"This session is filed under {start}, which is no project."
    then = "`/home` moves this session to one." if has_plugin else "To work on one, start in its folder."
    return _joined([f"{TAG} NOTE:", what, then])


def _what_happened(verdict: rule.Verdict, choices: list[str]) -> list[str]:
    reasons = [gap.sentence for gap in verdict.gaps]
    return [TAG, _where_it_started(verdict), not_loaded(verdict), *reasons, _gone_home(verdict, choices)]


def _where_it_started(verdict: rule.Verdict) -> str:
    start = quoted(short_path(verdict.start.path))
    if verdict.suggested is None:
        return f"WARNING: This session started in {start}, outside your projects."
    project = folder_name(verdict.suggested.path)
    if verdict.status == rule.SUBDIR:
        return f"NOTE: This session started in {start}, a subfolder of the project {project}."
    return f"WARNING: This session started in {start}, not in the project {project}."


def _ways_to_a_project(choices: list[str], rescue: str, has_plugin: bool, profile: str) -> list[str]:
    if not choices:
        return []
    if has_plugin:
        options = " or ".join(f"`{commands.home_in(choice)}`" for choice in choices)
        return [f"To move this session to one, type {options}."]
    options = " or ".join(f"`{commands.claude_in(choice, profile=profile)}`" for choice in choices)
    sentences = [f"To work on one, exit and run {options}."]
    if rescue:
        sentences.append(f"After exit, {rescue} asks which project this conversation should move to.")
    return sentences


def _ways_to(home: Place, rescue: str, has_plugin: bool) -> list[str]:
    if has_plugin:
        return [f"Type `/home` to move this session to {quoted(short_path(home.path))}."]
    sentences = [f"Exit, then run `{commands.claude_in(home.path, profile=home.layout.config_dir)}`."]
    if rescue:
        sentences.append(f"To take this conversation along, exit and run {rescue}.")
    return sentences


def _latest_checkpoint(home: Place) -> str:
    if not home.memory_dir:
        return ""
    path = home.layout.disk.look_natively("", notes.latest_checkpoint, home.memory_dir)
    if not path:
        return ""
    return f"The project's latest checkpoint is {quoted(path)}."


def gaps_line(verdict: rule.Verdict) -> str:
    """For a start in the right folder."""
    level = "WARNING" if rule.MEMORY in verdict.loses else "NOTE"
    return _joined([f"{TAG} {level}:", *(gap.sentence for gap in verdict.gaps)])


def after_cd_line(verdict: rule.Verdict) -> str:
    held = quoted(short_path(verdict.held.path))
    command = commands.claude_in(verdict.start.path, profile=verdict.start.layout.config_dir)
    return (
        f"{TAG} WARNING: /cd moved this session, but it still has the memory of {held}. "
        f"{not_loaded(verdict)} Exit, then run `{command} --continue`."
    )


def unlisted_project_line(folder: str) -> str:
    return (
        f"{TAG} WARNING: This session started in {quoted(short_path(folder))}, which is not one of the projects that "
        f"you listed, so none of their memory is loaded. If you work here, add it: "
        f"`tray-sentry home add {commands.path_word(folder)}`."
    )


def tool_line(folder: str, explanation: str, to_allow: str) -> str:
    return (
        f"{TAG} WARNING: This session started in {quoted(short_path(folder))}, outside your projects. {explanation} "
        f"`tray-sentry allow add {commands.path_word(to_allow)}` does that."
    )


def where_to_start(verdict: rule.Verdict, choices: list[str], limit: int = 1000) -> str:
    if verdict.suggested:
        return f"Start in {short_path(verdict.suggested.path, limit)} instead."
    if not choices:
        return "Start in a project's folder instead."
    options = " or ".join(short_path(path, limit) for path in choices)
    return f"Start in a project instead, such as {options}."


def explain(verdict: rule.Verdict, choices: list[str]) -> str:
    """What a start in this folder means, whatever its status."""
    loss = verdict.memory_loss
    if loss and (verdict.status == rule.HOME or not loss.kind.may_be_intended):
        return loss_cause(loss)
    sentences = _meaning_of_status(verdict, choices)
    if loss:
        sentences.append(loss_cause(loss))
    return _joined(sentences)


def _meaning_of_status(verdict: rule.Verdict, choices: list[str]) -> list[str]:
    if verdict.status == rule.UNLISTED:
        return ["tray-sentry is not set up on this machine, so no folder is checked."]
    explained = [gap for gap in verdict.gaps if gap.what == rule.MEMORY or not verdict.lost_files]
    if explained and not verdict.misplaced:
        return [gap.sentence for gap in explained]
    if verdict.status == rule.HOME and rule.MEMORY in verdict.loses:
        return ["This is the project's folder, but its memory is out of reach."]
    if verdict.status == rule.HOME:
        return ["A session started here loads this project's memory, history and settings."]
    if verdict.status == rule.ALLOWED:
        return ["You allowed this folder, so a session started here raises no alert."]
    if verdict.status == rule.WORKTREE and verdict.home and verdict.home.key == verdict.start.key:
        return [f"This is a worktree of {short_path(verdict.start.memory_root)}, whose worktrees share one memory."]
    if verdict.status == rule.WORKTREE and verdict.home:
        return [f"This is a worktree of {short_path(verdict.home.path)}, and shares its memory.", not_loaded(verdict)]
    reasons = [gap.sentence for gap in explained]
    return [not_loaded(verdict), *reasons, _gone_home(verdict, choices), where_to_start(verdict, choices)]


def config_line(error: Exception) -> str:
    return f"{TAG} tray-sentry could not check this session's folder, because of a mistake in {error}"


def too_deep_line() -> str:
    return f"{TAG} tray-sentry could not check this session's folder, because it {TOO_DEEP}."


def moved_line(memory_dir: str) -> str:
    """After a move before the first prompt, Claude Code puts what the hook said at the start after this."""
    return (
        f"{TAG} NOTE: This session has just moved. The memory folder now in force is {quoted(memory_dir)}; any other "
        f"memory folder is no longer read. This overrules what {TAG} said at the session's start, should that "
        "come with this prompt."
    )


def rescued_line(memory_dir: str) -> str:
    """For the model, whose tools need the path in full."""
    return (
        f"{TAG} NOTE: This conversation may have begun in another folder. The memory folder now in force is "
        f"{quoted(memory_dir)}; any other memory folder named earlier in it is no longer read."
    )

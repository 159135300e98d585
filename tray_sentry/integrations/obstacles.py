"""What keeps our hook from running in a profile, as far as files tell. The daemon and the doctor both ask here."""

import contextlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from tray_sentry import state
from tray_sentry.claude import settings_mistakes
from tray_sentry.core import claude_settings, flags, hook_shapes
from tray_sentry.core.flags import Flags
from tray_sentry.core.known_projects import modified_ns
from tray_sentry.core.layout import MANAGED_SETTINGS, MAX_SETTINGS_BYTES, Layout
from tray_sentry.core.text import short_path
from tray_sentry.errors import EXPECTED, Problem, describe
from tray_sentry.integrations import hooks, launcher
from tray_sentry.integrations.hook_entries import Registered
from tray_sentry.state import ledger
from tray_sentry.storage import files

_HARMLESS_KEYS = {"type", "command", "timeout", "once", "statusMessage"}


@dataclass(frozen=True)
class Obstacle:
    cause: str
    remedy: str = ""
    """Empty if turning the hook on again removes it."""
    is_only_syntax: bool = False

    @property
    def problem(self) -> Problem:
        return Problem(self.cause, self.remedy or "The Health page of the window can fix that.")


def ignored_settings(layout: Layout) -> Obstacle | None:
    try:
        mistake = settings_mistakes.find(files.read_if_there(Path(layout.settings_file)))
    except OSError as error:
        return Obstacle(f"{describe(error)}.", "Give your user read access to it.")
    if mistake is None:
        return None
    cause = f"Claude Code ignores all of {short_path(layout.settings_file)}, so no hook runs: {mistake.cause}."
    return Obstacle(cause, "Correct that in the file.", is_only_syntax=mistake.corrected is not None)


def correct_syntax(layout: Layout) -> str:
    """Returns what the user should be told."""
    path = Path(layout.settings_file)
    before = files.read_if_there(path)
    mistake = settings_mistakes.find(before)
    if not (before and mistake and mistake.corrected):
        return ""
    files.refuse_read_only(path, f"Correct it yourself: {mistake.cause}.")
    backup = files.back_up(path, before)
    files.swap(path, before, mistake.corrected)
    return f"{short_path(str(path))} is now strict JSON. A backup is at {short_path(str(backup))}."


def disabled_hooks(layout: Layout, folders: list[str]) -> Obstacle | None:
    """For the whole profile, or for starts in one of `folders`."""
    managed = MANAGED_SETTINGS[layout.flavour.name]
    paths = [managed, layout.settings_file]
    for folder in folders:
        paths.append(layout.flavour.join(folder, ".claude/settings.json"))
        paths.append(layout.flavour.join(folder, ".claude/settings.local.json"))
    for path in paths:
        is_managed = path == managed
        if setting := _setting_against_hooks(layout.disk.read(path, MAX_SETTINGS_BYTES), is_managed):
            remedy = "Ask whoever manages this machine." if is_managed else "Remove that setting."
            return Obstacle(f"{short_path(path)} sets {setting}, so no hook runs.", f"{remedy} The tray still works.")
    return None


def _setting_against_hooks(data: bytes, is_managed: bool) -> str | None:
    settings = claude_settings.parse(data)
    if settings.get("disableAllHooks") is True:
        return "disableAllHooks"
    if is_managed and settings.get("allowManagedHooksOnly") is True:
        return "allowManagedHooksOnly"
    return next(iter(claude_settings.modes_without_hooks(settings)), None)


def _matches_a_start(pattern: object) -> bool:
    if not isinstance(pattern, str):
        return False
    if pattern in ("", "*"):
        return True
    is_list_of_names = re.fullmatch(r"[\w|, -]+", pattern)
    if is_list_of_names:
        return "startup" in re.split(r"[|, ]+", pattern)
    try:
        return bool(re.search(pattern, "startup"))
    except re.error:
        return False


def _harmful_key(hook: Registered) -> str | None:
    """The first key whose value keeps the hook from warning at a start."""
    for key, value in hook.entry.items():
        if value and key not in _HARMLESS_KEYS:
            return key
    if hook.entry.get("type") != "command":
        return "type"
    timeout = hook.entry.get("timeout", hooks.TIMEOUT)
    if type(timeout) not in (int, float) or timeout < 1:
        return "timeout"
    if not _matches_a_start(hook.matcher):
        return "matcher"
    if fault := hook_shapes.fault_in_hook(hook.entry):
        route, _ = fault
        return str(route[0]) if route else "command"
    return None


def _missing_file(hook: Registered) -> str | None:
    """Its program or its launcher, if one is not there."""
    program, *arguments = hook.words
    launchers = [word for word in arguments if word.endswith(f"{launcher.NAME}.py")]
    for word in [program, *launchers]:
        path = os.path.expanduser(os.path.expandvars(word))
        if os.path.isabs(path) and not os.path.exists(path):
            return path
    return None


def broken_registration(layout: Layout) -> Obstacle | None:
    where = short_path(layout.settings_file)
    try:
        ours = hooks.warnings_in(Path(layout.settings_file))
    except EXPECTED as error:
        return Obstacle(describe(error), "Correct that file first.")
    if not ours:
        return Obstacle(f"The hook is not registered in {where}.")
    if len(ours) > 1:
        return Obstacle(f"The hook is registered {len(ours)} times in {where}.")
    key = _harmful_key(ours[0])
    if key is not None:
        return Obstacle(f'The hook\'s "{key}" in {where} keeps it from warning at a start.')
    if path := _missing_file(ours[0]):
        return Obstacle(f"The hook needs {short_path(path)}, which is not there.")
    return None


def note_missed_start(layout: Layout, folder: str) -> None:
    _missed().set(flags.profile_name(layout.root), folder)


def _missed() -> Flags:
    return Flags(state.own_files(), flags.HOOK_MISSED)


def hook_last_ran(layout: Layout) -> float:
    return Flags(state.own_files(), flags.HOOK_RAN).time_of(flags.profile_name(layout.root))


def missed_start(layout: Layout) -> Obstacle | None:
    """No list of causes can be complete, so this is the effect. It stands until the hook is seen again."""
    name = flags.profile_name(layout.root)
    if _missed().time_of(name) <= hook_last_ran(layout):
        return None
    folder = _missed().text_of(name)
    return Obstacle(
        f"A session started in {short_path(folder)}, and Claude Code did not run tray-sentry's hook.",
        f"It may reject a value in {short_path(layout.settings_file)}: /doctor in Claude Code names those. "
        "This clears at the next start that runs the hook.",
    )


def is_hook_expected(layout: Layout) -> bool:
    """Whether the warning was turned on in this profile, and never off."""
    path = Path(layout.settings_file)
    if layout.disk.mount or ledger.flag(hooks.DECLINED):
        return False
    with contextlib.suppress(*EXPECTED):
        if hooks.registered(path):
            return bool(hooks.warnings_in(path))
    return str(path) in ledger.entries(ledger.HOOK) and launcher.is_current()


def first(layout: Layout) -> Obstacle | None:
    if not is_hook_expected(layout):
        return None
    return (
        ignored_settings(layout)
        or disabled_hooks(layout, [layout.disk.user_dir])
        or broken_registration(layout)
        or missed_start(layout)
    )


def inputs(layout: Layout) -> list[int]:
    """Changes whenever `first` may."""
    own = state.own_files()
    paths = [layout.settings_file, MANAGED_SETTINGS[layout.flavour.name], own.ledger, own.launcher]
    times = [modified_ns(path) for path in paths]
    return [*times, missed_start(layout) is None]

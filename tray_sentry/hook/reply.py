"""What the hook says to the person and to the model."""

import os

from tray_sentry.core import claude_settings, commands, flags, messages, rule
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.config import ConfigError
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import MAX_SETTINGS_BYTES, Layout, Place, slug
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.paths import is_too_deep
from tray_sentry.core.prefs import Prefs
from tray_sentry.core.quickjson import quote
from tray_sentry.hook import warning, whereabouts
from tray_sentry.hook.event import COMPACT, FORK, RESUME, SESSION_END, SESSION_START, STARTUP, Event


class Reply:
    def __init__(self, for_person: str = "", for_model: str = "") -> None:
        self.for_person = for_person
        self.for_model = for_model
        self.of_crashes = ""
        """For the person, even while the warning is off."""

    def as_bytes(self, event_name: str) -> bytes:
        """One line of JSON, or nothing. It is ASCII, so that no console encoding can damage it."""
        members = []
        if self.for_person:
            members.append(f'"systemMessage":{quote(self.for_person)}')
        if self.for_model:
            context = f'"hookEventName":{quote(event_name)},"additionalContext":{quote(self.for_model)}'
            members.append('"hookSpecificOutput":{' + context + "}")
        if not members:
            return b""
        return ("{" + ",".join(members) + "}\n").encode()


def to(event: Event, layout: Layout, own: OwnFiles, warns: bool = True) -> Reply:
    prefs = Prefs(own)
    is_start = event.name == SESSION_START
    if is_start and not event.is_trial:
        _note_what_ran(event, flags.profile_name(layout.root), own)
    if not (is_start or prefs.checkpoints):
        return Reply()
    if event.name == SESSION_END:
        from tray_sentry.hook import checkpointing

        checkpointing.at_the_end(event, own)
        return Reply()

    may_warn = warns and is_start and (prefs.warn_headless or not event.is_headless)
    reply = _reply(event, layout, own, prefs, may_warn)
    if not may_warn or event.source == COMPACT:
        reply.for_person = ""
    reply.for_person = " ".join(filter(None, [reply.for_person, reply.of_crashes]))
    return reply


def _note_what_ran(event: Event, profile_name: str, own: OwnFiles) -> None:
    Flags(own, flags.HOOK_RAN).try_to_set(profile_name)
    if event.has_home_command:
        Flags(own, flags.PLUGIN_MISSED).clear(profile_name)
    elif event.source == STARTUP and event.is_in_a_terminal:
        Flags(own, flags.PLUGIN_MISSED).try_to_set(profile_name)


def _reply(event: Event, layout: Layout, own: OwnFiles, prefs: Prefs, may_warn: bool) -> Reply:
    where = whereabouts.find(event, layout, own)
    if not where.folder:
        return Reply()
    if is_too_deep(where.folder) or is_too_deep(where.memory_of):
        return Reply(for_person=messages.too_deep_line())
    try:
        checker = FolderChecker.load(layout, own, prefs)
    except ConfigError as error:
        about_history = _history_line(event, layout.place(layout.start_dir(where.folder)), own, prefs)
        return Reply(for_person=" ".join(filter(None, [messages.config_line(error), commands.runnable(about_history)])))

    names_another_memory = _may_name_another_memory(event, own)
    if not (checker.config.is_guarded or names_another_memory):
        start = checker.place(layout.start_dir(where.folder))
        about_history = _history_line(event, start, own, prefs)
        return Reply(for_person=commands.runnable(about_history), for_model=_base_text(event, start))
    verdict = checker.verdict(where.folder)
    if where.memory_of != where.folder:
        verdict = rule.holding(verdict, checker.verdict(where.memory_of))
    if event.source in (RESUME, COMPACT) and event.session_id:
        from tray_sentry.core import added_memory

        verdict = added_memory.applied_to(verdict, added_memory.read(own, event.session_id), checker)

    about_history = _history_line(event, verdict.start, own, prefs)
    said = []
    if may_warn:
        said = warning.about(verdict, event, checker, own)
        said.append(warning.Words(_departure_line(event, where.folder, layout, own)))
        said.append(warning.Words(about_history))
    warned = _as_one_line([words.for_person for words in said])
    lines = [_as_one_line([words.for_model for words in said])]
    if names_another_memory and verdict.held.memory_dir:
        lines.append(messages.rescued_line(verdict.held.memory_dir))
    if names_another_memory and event.source == RESUME:
        from tray_sentry.core import saved_outputs

        lines.append(saved_outputs.line(event.transcript))
    reply = Reply(for_person=warned)
    if prefs.checkpoints:
        from tray_sentry.hook import checkpointing

        reply.of_crashes, for_model = checkpointing.lines(event, verdict, checker, own, prefs)
        lines.append(for_model)
    paragraphs = [" ".join(filter(None, lines)), _base_text(event, verdict.start)]
    reply.for_model = "\n\n".join(filter(None, paragraphs))
    return reply


def _base_text(event: Event, start: Place) -> str:
    if not start.base_dir or event.name != SESSION_START or event.plugin_has_loaded or event.is_trial:
        return ""
    from tray_sentry.core import base_memory

    return base_memory.for_the_hook(start)


def _as_one_line(lines: list[str]) -> str:
    return commands.runnable(" ".join(filter(None, lines)))


def _departure_line(event: Event, folder: str, layout: Layout, own: OwnFiles) -> str:
    """For `claude -c` in a folder whose latest conversation was moved away."""
    if event.is_headless or event.source not in (STARTUP, RESUME) or event.is_trial:
        return ""
    folder = layout.start_dir(folder)
    if not Flags(own, flags.DEPARTED).is_set(flags.bucket_name(layout.root, slug(folder))):
        return ""
    from tray_sentry.core import departures

    departure = departures.take(own, layout, folder)  # A new start becomes the latest itself.
    if departure is None or event.source == STARTUP or departure.session_id == event.session_id:
        return ""
    return departures.line(departure, layout)


def _may_name_another_memory(event: Event, own: OwnFiles) -> bool:
    """A conversation keeps the memory folder that it began with in its system prompt."""
    if event.source == FORK:
        return True
    if event.source != RESUME:
        return False
    is_filed_elsewhere = bool(event.transcript) and not os.path.exists(event.transcript)
    return is_filed_elsewhere or Flags(own, flags.RESCUED).is_set(event.session_id)


def _history_line(event: Event, start: Place, own: OwnFiles, prefs: Prefs) -> str:
    if event.name != SESSION_START or event.is_trial or event.source == COMPACT or not start.settings:
        return ""
    layout = start.layout
    files = (layout.disk.read(path, MAX_SETTINGS_BYTES) for path in layout.settings_paths(start))
    if not any(map(claude_settings.days_kept, files)):
        return ""
    from tray_sentry.hook import short_history

    return short_history.line(start, own, prefs)

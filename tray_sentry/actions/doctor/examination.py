"""Checks of the real installation, each with its remedy."""

import importlib
import os
import time
from collections.abc import Iterator
from functools import partial

from tray_sentry import __version__, system
from tray_sentry.actions import folders, processes, switches
from tray_sentry.actions.doctor import installed_checks
from tray_sentry.actions.doctor.check import FAILED, OFF, OK, Check
from tray_sentry.actions.result import Result
from tray_sentry.audit import survey
from tray_sentry.audit.findings import Kind
from tray_sentry.core import claude_settings, messages
from tray_sentry.core.disk import GONE, PRESENT
from tray_sentry.core.text import counted, listed, plain, short_path
from tray_sentry.errors import Asleep, Refused, describe
from tray_sentry.integrations import autostart, hooks
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.state import heartbeat, inbox, prefs
from tray_sentry.state.heartbeat import WatchMode

_INSTALLED = (installed_checks.hook, installed_checks.hooks_allowed, installed_checks.home_command)


def examine(catalog: Catalog) -> Iterator[Check]:
    daemon = _daemon()  # First, since it may have news of the hook.
    for profile in catalog.profiles:
        for check in _of_profile(profile):
            check.profile = "" if profile is catalog.main else profile.root
            yield check
    yield _memory(catalog)
    yield daemon
    yield from _desktop()
    yield from installed_checks.guard()
    yield installed_checks.login()


def _of_profile(profile: IndexedProfile) -> Iterator[Check]:
    try:
        profile.require_an_answer()
    except Asleep:
        yield Check("Store", OFF, "Its system is not running, and is left so.")
        return
    except TimeoutError as error:
        yield Check("Store", FAILED, f"{describe(error)}.", "Bring its mount back, or stop watching that profile.")
        return
    for checks in (_config, _store, _history, *(() if profile.layout.disk.mount else _INSTALLED)):
        yield from checks(profile)


def _history(profile: IndexedProfile) -> Iterator[Check]:
    days = claude_settings.days_kept(profile.layout.user_settings())
    setting = f'"{claude_settings.KEPT_DAYS}": 3650'
    how = f"To keep them longer, set {setting} in {short_path(profile.layout.settings_file)}." if days < 365 else ""
    yield Check("History", OK, f"Claude Code deletes a conversation {counted(days, 'day')} after its last use.", how)


def _config(profile: IndexedProfile) -> Iterator[Check]:
    config = profile.config
    if profile.error:
        yield Check("Config", FAILED, str(profile.error), "Correct that in the file.")
        return
    if config.problems:
        yield Check("Config", FAILED, "; ".join(config.problems), "Correct or remove that entry.")
    elif os.path.exists(config.path):
        yield Check("Config", OK, short_path(config.path))
    else:
        yield Check("Config", FAILED, f"There is no {short_path(config.path)}.", "Choose a home.", "setup")
    old, name = plain(config.entry), plain(config.machine)
    if not config.is_guarded:
        yield Check("Machine", FAILED, f"{name} has no home, so nothing is checked.", "Choose one.", "setup")
        return
    if profile.was_renamed():
        message = f"It is now called {name}, but the config still calls it {old}."
        yield Check("Machine", FAILED, message, command="machine rename", fix=folders.rename_machine)
    else:
        yield Check("Machine", OK, f"Listed as {old}." if old else f"{name} has automatic homes, like every machine.")
    homes = profile.checker.homes()
    if gone := [short_path(home.path) for home in homes if home.presence == GONE]:
        remedy = "If it moved, the audit helps to relink it. If not, remove it from your homes."
        yield Check("Homes", FAILED, f"Does not exist: {listed(gone)}", remedy, "audit")
    elif unknown := [short_path(home.path) for home in homes if home.presence != PRESENT]:
        yield Check("Homes", OFF, f"Offline or not readable: {listed(unknown)}")
    elif config.auto_homes:
        yield Check("Homes", OK, "Every project is its own home.")
    else:
        yield Check("Homes", OK, short_path(homes[0].path) if len(homes) == 1 else f"All {len(homes)} exist.")


def _memory(catalog: Catalog) -> Check:
    """A second clone's separate memory may be intended, so it is no failure."""
    for profile in catalog.answering:
        for home in profile.homes.all():
            if home.memory_is_chosen and home.memory_dir and profile.layout.disk.hangs(home.memory_dir):
                return Check("Memory", FAILED, f"{short_path(home.memory_dir)} does not answer.", "Check its mount.")
    kinds = (Kind.MOVED_PROJECT, Kind.UNLOADED_MEMORY)
    if found := [finding for finding in survey.find(catalog, homes_only=True) if finding.kind in kinds]:
        return Check(
            "Memory", FAILED, " ".join(finding.cause for finding in found[:3]), "The audit has a fix.", "audit"
        )
    return Check("Memory", OK, "No project has lost its notes.")


def _store(profile: IndexedProfile) -> Iterator[Check]:
    projects = short_path(profile.layout.projects)
    count = sum(1 for _ in profile.sessions.with_transcript())
    if unreadable := list(profile.scanner.unreadable.values()):
        yield Check("Store", FAILED, plain(unreadable[0]), "Give your user read access to it.")
    elif profile.records.problem():
        yield Check("Store", FAILED, profile.records.problem(), "Free some disk space, upgrade, or delete that file.")
    elif failures := profile.failures.problems():
        yield Check("Store", FAILED, failures[0], "The other sessions are still checked.")
    elif not os.path.isdir(profile.layout.projects):
        yield Check("Store", OFF, f"{projects} is not there yet. Claude Code makes it at its first session.")
    else:
        yield Check("Store", OK, f"{counted(count, 'session')} in {projects}")


def _daemon() -> Check:
    asked = time.time()
    inbox.DAEMON.send(inbox.REFRESH)
    deadline = time.monotonic() + 10
    while (beat := heartbeat.read()) and beat.at < asked and time.monotonic() < deadline:
        time.sleep(0.05)
    restart = partial(
        Check, "Daemon", FAILED, command="quit`, then `tray-sentry", fix=lambda _: processes.restart_daemon()
    )
    if beat is None and not system.current().has_desktop():
        how = system.current().service_advice if autostart.is_on() else ""
        return Check("Daemon", OFF, "Not running. Without a desktop, only the hook warns.", how, "" if how else "run")
    if beat is None:
        return Check("Daemon", FAILED, "It is not running.", command="run", fix=lambda _: processes.start_daemon())
    if beat.at < asked:
        return restart("It is running, but does not answer.")
    if beat.release != __version__:
        return restart(f"The earlier release {beat.release} is still running.")
    if not {str(path.parent) for path in hooks.settings_files()} <= set(beat.watching):
        watched = listed([short_path(root) for root in beat.watching])
        return Check("Daemon", FAILED, f"It watches only {watched}.", "Add this profile to it.", "profile add DIR")
    if beat.is_service and system.current().has_desktop():
        return Check("Daemon", FAILED, "It runs without a tray.", command="run", fix=lambda _: processes.start_daemon())
    if beat.own_problems:
        message, _, remedy = beat.own_problems[0].partition(". ")
        return Check("Daemon", FAILED, f"{message.rstrip('.')}.", remedy or "This clears by itself once that is so.")
    how = "looks for new sessions every two seconds" if WatchMode.POLLING in beat.watching.values() else "is watching"
    return Check("Daemon", OK, f"Process {beat.pid} {how}.")


def _desktop() -> Iterator[Check]:
    host = system.current()
    if not host.has_desktop():
        yield Check("Desktop", OFF, "There is none here, so no tray, notifications or window.")
        return
    for name, problem, fine in (
        ("Tray", host.tray_host_problem(), "There is a place for the icon."),
        ("Notifications", host.notification_problem(), "The desktop can show them."),
        ("Window", _tk_problem() or host.window_problem(), "It can be opened."),
    ):
        message, _, remedy = problem.partition(". ")
        if name == "Notifications" and not problem and (held := _why_notifications_are_held()):
            yield Check(name, OFF, held)
        else:
            yield Check(name, FAILED, message + ".", remedy) if problem else Check(name, OK, fine)


def _tk_problem() -> str:
    try:
        importlib.import_module("tkinter")
    except ImportError:
        return f"Tk is missing. {system.current().tk_remedy}"
    return ""


def _why_notifications_are_held() -> str:
    preferences, now = prefs.load(), time.time()
    if not preferences.notifications:
        return "Turned off. The icon still counts wrong starts."
    return f"{switches.snoozed_text(preferences.snoozed_until, now)}." if preferences.snoozed_until > now else ""


def send_test_notification() -> Result:
    if (beat := heartbeat.read()) and beat.tray:
        inbox.DAEMON.send(inbox.TEST_NOTIFICATION)
    elif not system.current().notify(*messages.TEST_NOTICE):
        raise Refused("The test notification could not be sent. Is the tray running?")
    return Result("Sent a test notification.")

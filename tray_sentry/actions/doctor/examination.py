"""Checks of the real installation, each with its remedy."""

import importlib
import os
import time
from collections.abc import Iterator

from tray_sentry import __version__, system
from tray_sentry.actions import folders, patience, processes, switches
from tray_sentry.actions.doctor import folder_checks, history_checks, installed_checks, loading_checks
from tray_sentry.actions.doctor.check import FAILED, OFF, OK, Check, failed
from tray_sentry.actions.result import Result
from tray_sentry.audit import survey
from tray_sentry.audit.findings import Dismissals
from tray_sentry.core import messages
from tray_sentry.core.disk import GONE, PRESENT
from tray_sentry.core.text import counted, listed, plain, short_path
from tray_sentry.errors import Asleep, Problem, Refused, describe
from tray_sentry.integrations import autostart, hooks
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.indexed_profile import IndexedProfile
from tray_sentry.state import heartbeat, inbox, prefs
from tray_sentry.state.heartbeat import Heartbeat, WatchMode
from tray_sentry.storage import pulse

_PATIENCE = 10
_MAX_NAMED = 3
_CLEARS = "This clears by itself once that is so."


def examine(catalog: Catalog) -> Iterator[Check]:
    daemon = _daemon()  # First, since it may have news of the hook.
    yield from folder_checks.profile_variable()
    yield from folder_checks.access(catalog)
    for profile in catalog.profiles:
        for check in _of_profile(profile, Dismissals(catalog.notices)):
            check.profile = "" if profile is catalog.main else profile.root
            yield check
    yield _memory(catalog)
    yield from loading_checks.examine(catalog)
    yield daemon
    yield from _desktop()
    yield from installed_checks.guard()
    yield installed_checks.login()


def examine_or_give_up() -> list[Check]:
    """If a disk hangs, it gives the checks that were made until then, and says so."""
    checks: list[Check] = []

    def work() -> None:
        with Catalog() as catalog:
            for check in examine(catalog.refresh()):
                checks.append(check)
                pulse.beat()

    try:
        patience.unless_stalled(work)
    except patience.Stalled:
        made = [check for check in checks if check.name != "Daemon"]
        return [*made, failed("Store", patience.NO_ANSWER), _daemon()]
    return checks


def _of_profile(profile: IndexedProfile, dismissals: Dismissals) -> Iterator[Check]:
    try:
        profile.require_an_answer()
    except Asleep:
        yield Check("Store", OFF, "Its system is not running, and is left so.")
        return
    except TimeoutError as error:
        yield Check("Store", FAILED, f"{describe(error)}.", "Bring its mount back, or stop watching that profile.")
        return
    yield from _config(profile)
    yield _store(profile)
    yield history_checks.limit(profile, dismissals)
    if not profile.layout.disk.mount:
        yield from installed_checks.hook(profile)
        yield from history_checks.checkpoints_written(profile)
        yield installed_checks.hooks_allowed(profile)
        yield installed_checks.home_command(profile)


def _config(profile: IndexedProfile) -> Iterator[Check]:
    yield _config_file(profile)
    if profile.error:
        return
    yield _machine(profile)
    for copy in profile.conflict_copies():
        status = OFF if profile.config.is_guarded else FAILED
        message = f"{short_path(copy)} gives this machine homes that the config lacks. A sync may have left it."
        yield Check("Config copy", status, message, "Take what is missing from it into the config, and delete it.")
    if profile.config.is_guarded:
        yield _homes(profile)


def _config_file(profile: IndexedProfile) -> Check:
    config = profile.config
    if profile.error:
        return Check("Config", FAILED, str(profile.error), "Correct that in the file.")
    if config.problems:
        return Check("Config", FAILED, "; ".join(config.problems), "Correct or remove that entry.")
    if not os.path.exists(config.path):
        return Check("Config", FAILED, f"There is no {short_path(config.path)}.", "Choose a home.", command="setup")
    return Check("Config", OK, short_path(config.path))


def _machine(profile: IndexedProfile) -> Check:
    name = plain(profile.config.machine)
    listed_name = plain(profile.config.entry)
    if not profile.config.is_guarded:
        return Check("Machine", FAILED, f"{name} has no home, so nothing is checked.", "Choose one.", command="setup")
    if profile.was_renamed():
        message = f"It is now called {name}, but the config still calls it {listed_name}."
        return Check("Machine", FAILED, message, command="machine rename", fix=folders.rename_machine)
    if listed_name:
        return Check("Machine", OK, f"Listed as {listed_name}.")
    return Check("Machine", OK, f"{name} has automatic homes, like every machine.")


def _homes(profile: IndexedProfile) -> Check:
    homes = profile.checker.homes()
    if gone := [short_path(home.path) for home in homes if home.presence == GONE]:
        remedy = "If it moved, the audit helps to relink it. If not, remove it from your homes."
        return Check("Homes", FAILED, f"Does not exist: {listed(gone)}", remedy, command="audit")
    if unknown := [short_path(home.path) for home in homes if home.presence != PRESENT]:
        return Check("Homes", OFF, f"Offline or not readable: {listed(unknown)}")
    if profile.config.auto_homes:
        return Check("Homes", OK, "Every project is its own home.")
    if len(homes) == 1:
        return Check("Homes", OK, short_path(homes[0].path))
    return Check("Homes", OK, f"All {len(homes)} exist.")


def _memory(catalog: Catalog) -> Check:
    """A second clone's separate memory may be intended, so it is no failure."""
    for profile in catalog.answering:
        for home in profile.homes.all():
            if home.memory_is_chosen and home.memory_dir and profile.layout.disk.hangs(home.memory_dir):
                return Check("Memory", FAILED, f"{short_path(home.memory_dir)} does not answer.", "Check its mount.")
    if found := [finding for finding in survey.find(catalog, homes_only=True) if finding.is_lost_memory]:
        causes = " ".join(finding.cause for finding in found[:_MAX_NAMED])
        return Check("Memory", FAILED, causes, "The audit has a fix.", command="audit")
    return Check("Memory", OK, "No project has lost its notes.")


def _store(profile: IndexedProfile) -> Check:
    projects = short_path(profile.layout.projects)
    count = sum(1 for _ in profile.sessions.with_transcript())
    if unreadable := list(profile.scanner.unreadable.values()):
        return Check("Store", FAILED, plain(unreadable[0]), "Give your user read access to it.")
    if problem := profile.records.problem():
        return failed("Store", problem)
    if failures := profile.failures.problems():
        return failed("Store", failures[0], fallback_remedy="The other sessions are still checked.")
    if not os.path.isdir(profile.layout.projects):
        return Check("Store", OFF, f"{projects} is not there yet. Claude Code makes it at its first session.")
    found = f"{counted(count, 'session')} in {projects}"
    if links := profile.scanner.store.links_out():
        names = [f"{short_path(link)} (to {short_path(os.path.realpath(link))})" for link in links[:5]]
        remedy = "To have them watched, put the folder itself there, and link only its memory."
        return Check("Store", OFF, f"{found}. Not watched, as links out of it: {listed(names)}.", remedy)
    return Check("Store", OK, found)


def _daemon() -> Check:
    beat = heartbeat.read()
    if beat and beat.is_stalled:
        return failed("Daemon", heartbeat.STALLED)
    beat, has_answered = processes.ask_daemon(_PATIENCE)
    if beat is None:
        return _stopped_daemon()
    if not has_answered:
        return _restart_daemon("It is running, but does not answer.")
    if beat.release != __version__:
        return _restart_daemon(f"The earlier release {beat.release} is still running.")
    return _running_daemon(beat)


def _stopped_daemon() -> Check:
    if system.current().has_desktop():
        return _start_daemon("It is not running.")
    message = "Not running. Without a desktop, only the hook warns."
    if autostart.is_on() and system.current().service_advice:
        return Check("Daemon", OFF, message, system.current().service_advice)
    return Check("Daemon", OFF, message, command="run")


def _running_daemon(beat: Heartbeat) -> Check:
    roots_with_hook = {str(path.parent) for path in hooks.settings_files()}
    if not roots_with_hook.issubset(beat.watching):
        message = f"It watches only {listed([short_path(root) for root in beat.watching])}."
        return Check("Daemon", FAILED, message, "Add this profile to it.", command="profile add DIR")
    if beat.is_service and system.current().has_desktop():
        return _start_daemon("It runs without a tray.")
    if beat.own_problems:
        return failed("Daemon", beat.own_problems[0], fallback_remedy=_CLEARS)
    if WatchMode.POLLING in beat.watching.values():
        return Check("Daemon", OK, f"Process {beat.pid} looks for new sessions every two seconds.")
    return Check("Daemon", OK, f"Process {beat.pid} is watching.")


def _start_daemon(message: str) -> Check:
    return Check("Daemon", FAILED, message, command="run", fix=lambda _: processes.start_daemon())


def _restart_daemon(message: str) -> Check:
    command = "quit`, then `tray-sentry"
    return Check("Daemon", FAILED, message, command=command, fix=lambda _: processes.restart_daemon())


def _desktop() -> Iterator[Check]:
    host = system.current()
    if not host.has_desktop():
        yield Check("Desktop", OFF, "There is none here, so no tray, notifications or window.")
        return
    if host.hidden_icon_advice:
        yield Check(
            "Tray", OK, "This system can hide the icon without saying so. Do you see it?", host.hidden_icon_advice
        )
    else:
        yield _fine_unless("Tray", host.tray_host_problem(), "There is a place for the icon.")
    yield _notifications()
    yield _fine_unless("Window", _tk_problem() or host.window_problem(), "It can be opened.")


def _fine_unless(name: str, problem: Problem | None, fine: str) -> Check:
    return failed(name, problem) if problem else Check(name, OK, fine)


def _tk_problem() -> Problem | None:
    try:
        importlib.import_module("tkinter")
    except ImportError:
        return Problem("Tk is missing.", system.current().tk_remedy)
    return None


def _notifications() -> Check:
    if problem := system.current().notification_problem():
        return failed("Notifications", problem)
    preferences = prefs.load()
    now = time.time()
    if not preferences.notifications:
        return Check("Notifications", OFF, "Turned off. The icon still counts wrong starts.")
    if preferences.snoozed_until > now:
        return Check("Notifications", OFF, f"{switches.snoozed_text(preferences.snoozed_until, now)}.")
    return Check("Notifications", OK, "The desktop can show them.")


def send_test_notification() -> Result:
    beat = heartbeat.read()
    if beat and beat.tray:
        inbox.DAEMON.send(inbox.TEST_NOTIFICATION)
    elif not system.current().notify(*messages.TEST_NOTICE):
        raise Refused("The test notification could not be sent. Is the tray running?")
    return Result("Sent a test notification.")

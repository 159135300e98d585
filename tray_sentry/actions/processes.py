"""Starting, restarting and stopping the daemon, and opening the window."""

import contextlib
import os
import re
import subprocess
import time
from pathlib import Path
from typing import NoReturn

from tray_sentry import state, system
from tray_sentry.actions.result import Result
from tray_sentry.core import flags
from tray_sentry.core.flags import Flags
from tray_sentry.core.prefs import Prefs
from tray_sentry.errors import Refused
from tray_sentry.integrations import autostart, hooks, launcher, plugin, program, shell
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import heartbeat, inbox, log, prefs
from tray_sentry.state.heartbeat import Heartbeat
from tray_sentry.system.processes import spawn

_WAIT = 15
_DAY = 86400


def start_daemon() -> Result:
    if system.current().has_desktop():
        stop_service()
    if not inbox.DAEMON.is_running():
        process = None
        if not _start_login_entry():
            process = spawn(autostart.wanted(), cwd=Path.home())
        wait_for_daemon(process, _WAIT)
    if not inbox.DAEMON.is_running():
        raise Refused("The tray did not start.", "Run `tray-sentry` to see why.")
    return Result("The tray is running.")


def _start_login_entry() -> bool:
    return autostart.is_on() and autostart.is_current() and system.current().start_login_entry()


def wait_for_daemon(process: subprocess.Popen[bytes] | None, seconds: float) -> None:
    """Until it is ready, or its process has ended."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        beat = heartbeat.read()
        is_ready = beat is not None and beat.pid != 0
        has_ended = process is not None and process.poll() is not None
        if is_ready or has_ended:
            return
        time.sleep(0.1)


def ask_daemon(patience: float) -> tuple[Heartbeat | None, bool]:
    """Has it judge everything again. Gives its heartbeat, if it runs, and whether it has answered."""
    asked = time.time()
    inbox.DAEMON.send(inbox.REFRESH)
    deadline = time.monotonic() + patience
    while True:
        beat = heartbeat.read()
        has_answered = beat is not None and beat.at >= asked
        if beat is None or has_answered or time.monotonic() > deadline:
            return beat, has_answered
        time.sleep(0.05)


def stop_service() -> None:
    """A daemon that was started at login without a tray gives way to one that has a tray."""
    beat = heartbeat.read()
    if beat and beat.is_service:
        stop_daemon()


def stop_daemon() -> Result:
    deadline = time.monotonic() + _WAIT
    while inbox.DAEMON.is_running():
        if time.monotonic() > deadline:
            raise Refused("The tray does not answer. End its process yourself.", "`tray-sentry status` names it.")
        inbox.DAEMON.send(inbox.QUIT)
        time.sleep(0.1)
    return Result("Stopped.")


def restart_daemon() -> Result:
    stop_daemon()
    return start_daemon()


def replace_daemon(flags: list[str], has_tray: bool) -> NoReturn:
    """For the daemon itself, after a fatal error."""
    system.current().restart(program.command("run", *flags, windowless=has_tray))


def renew_after_upgrade() -> None:
    """For the daemon's start. What fails here is left for the doctor to report."""
    with contextlib.suppress(OSError, Refused):
        launcher.renew()
        shell.renew()
        plugin.renew()
        hooks.renew_checkpoints()


def restore_own_files(preferences: Prefs) -> None:
    """For the daemon, after its state folder was deleted."""
    log.start(state.own_files().daemon_log)
    if not os.path.exists(state.own_files().prefs):
        prefs.update(**vars(preferences))
    hooks.restore_launcher()
    renew_after_upgrade()


def prune_flags(catalog: Catalog) -> None:
    own = state.own_files()
    Flags(own, flags.REMINDED).prune(older_than=_DAY)
    running_pids = {str(launch.pid) for profile in catalog.profiles for launch in profile.open_sessions.registered}
    Flags(own, flags.MEMORY_OF).prune(older_than=_DAY, keep=running_pids)
    for kind in (flags.RESCUED, flags.CALLED_OFF, flags.ADDED_MEMORY, flags.WARNING_OWED, flags.AT_WORK):
        by_session = Flags(own, kind)
        by_session.prune(older_than=30 * _DAY, keep=catalog.index.existing_among(by_session.names()))


def open_window(page: str = "", *arguments: str) -> Result:
    page_arguments = ["--page", page] if page else []
    spawn(program.command("settings", *page_arguments, *arguments), cwd=Path.home())
    return Result("")


def link_command() -> list[str]:
    return program.command("follow-link", "--")


def follow_link(link: str) -> None:
    """Any web page can open such a link, so it can say nothing but a token that the daemon has handed out."""
    match = re.fullmatch(r"tray-sentry[a-z-]*:(?://)?([0-9a-f]{32})/?", link)
    if not match:
        raise Refused("That is not a link from one of tray-sentry's notifications.")
    if inbox.DAEMON.is_running():
        inbox.DAEMON.send(inbox.LINK + match[1])

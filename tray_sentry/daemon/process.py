"""The daemon as a process: one instance, a log, signals, and a bounded restart after a fatal error."""

import logging
import os
import signal
import sys
import threading
import time

from tray_sentry import state, system
from tray_sentry.actions import processes
from tray_sentry.core.text import short_path
from tray_sentry.daemon.reporter import JsonReporter, TextReporter
from tray_sentry.daemon.worker import Worker
from tray_sentry.state import heartbeat, inbox
from tray_sentry.state import log as logs
from tray_sentry.storage.lock import Lock

log = logging.getLogger(__name__)

MAX_RESTARTS, HEALTHY_AFTER = 3, 600
_RESTARTS = "TRAY_SENTRY_RESTARTS"


def run(tray: bool, as_json: bool, at_login: bool) -> int:
    if tray and (beat := heartbeat.read()) and beat.is_service:
        processes.stop_daemon()
    lock = inbox.DAEMON.claim()
    if lock is None:
        print("tray-sentry is already running. `tray-sentry quit` stops it.", file=sys.stderr)
        return 0 if at_login else 1
    logs.start(state.own_files().daemon_log)
    processes.renew_after_upgrade()
    restarts = int(os.environ.pop(_RESTARTS, 0))
    began = time.monotonic()
    try:
        if tray:
            _run_with_tray(lock)
        else:
            worker = Worker(JsonReporter() if as_json else TextReporter(), lock=lock)
            worker.is_service = at_login
            _run_until_signalled(worker)
        return 0
    except BrokenPipeError:  # Whoever read our output has gone.
        os._exit(0)
    except Exception:
        log.exception("Fatal error")
    finally:
        lock.release()
    restarts = 1 if time.monotonic() - began > HEALTHY_AFTER else restarts + 1
    if restarts > MAX_RESTARTS:
        details = f"The details are in {short_path(state.own_files().daemon_log)}."
        log.error("Gave up after %d restarts. %s", MAX_RESTARTS, details)
        system.current().notify("Tray Sentry has stopped", f"It failed repeatedly. {details}")
        os._exit(0 if at_login else 1)  # launchd would answer a failure with yet another start.
    os.environ[_RESTARTS] = str(restarts)
    flags = [flag for flag, is_on in (("--no-tray", not tray), ("--json", as_json), ("--login", at_login)) if is_on]
    return processes.replace_daemon(flags, tray)


def _stop_on_signals(worker: Worker) -> None:
    # A handler may interrupt the very thread that holds the worker's lock, so another thread does the stopping.
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if (number := getattr(signal, name, None)) and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):
            signal.signal(number, lambda *_: threading.Thread(target=worker.stop).start())


def _run_until_signalled(worker: Worker) -> None:
    _stop_on_signals(worker)
    worker.run()


def _run_with_tray(lock: Lock) -> None:
    from tray_sentry.daemon.tray_reporter import TrayReporter

    system.current().prepare_gui()
    tray = system.current().tray()
    reporter = TrayReporter(tray)
    worker = Worker(reporter, lock=lock)
    failures = []
    reporter.serve(worker)

    def work(icon: object) -> None:
        try:
            worker.run()
        except Exception as error:
            failures.append(error)
        finally:
            finished.set()
            tray.close()

    finished = threading.Event()
    _stop_on_signals(worker)
    tray.run(work)  # pystray runs `work` on a thread of its own once the loop is up.
    worker.stop()
    finished.wait(10)
    if failures:
        raise failures[0]

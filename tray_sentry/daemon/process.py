"""The daemon as a process: one instance, a log, signals, and a bounded restart after a fatal error."""

import logging
import os
import signal
import sys
import threading
import time
from typing import NoReturn

from tray_sentry import state, system
from tray_sentry.actions import processes
from tray_sentry.core.text import short_path
from tray_sentry.daemon.reporter import JsonReporter, TextReporter
from tray_sentry.daemon.worker import Worker
from tray_sentry.state import inbox
from tray_sentry.state import log as logs
from tray_sentry.storage.lock import Lock

log = logging.getLogger(__name__)

MAX_RESTARTS = 3
HEALTHY_AFTER = 600
_RESTARTS = "TRAY_SENTRY_RESTARTS"


def run(tray: bool, as_json: bool, at_login: bool) -> int:
    if tray:
        processes.stop_service()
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
            _run_in_terminal(lock, as_json, at_login)
        return 0
    except BrokenPipeError:  # Whoever read our output has gone.
        os._exit(0)
    except Exception:
        log.exception("Fatal error")
    finally:
        lock.release()
    if time.monotonic() - began > HEALTHY_AFTER:
        restarts = 0
    if restarts >= MAX_RESTARTS:
        _give_up(at_login)
    os.environ[_RESTARTS] = str(restarts + 1)
    flags = {"--no-tray": not tray, "--json": as_json, "--login": at_login}
    return processes.replace_daemon([flag for flag, is_on in flags.items() if is_on], has_tray=tray)


def _give_up(at_login: bool) -> NoReturn:
    details = f"The details are in {short_path(state.own_files().daemon_log)}."
    log.error("Gave up after %d restarts. %s", MAX_RESTARTS, details)
    system.current().notify("tray-sentry has stopped", f"It failed repeatedly. {details}")
    os._exit(0 if at_login else 1)  # launchd would answer a failure with yet another start.


def _stop_on_signals(worker: Worker) -> None:
    def stop(*details: object) -> None:
        # A handler may interrupt the very thread that holds the worker's lock, so another thread does the stopping.
        threading.Thread(target=worker.stop).start()

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number is None:
            continue
        is_under_nohup = name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
        if not is_under_nohup:
            signal.signal(number, stop)


def _run_in_terminal(lock: Lock, as_json: bool, at_login: bool) -> None:
    reporter = JsonReporter() if as_json else TextReporter()
    worker = Worker(reporter, lock=lock, is_service=at_login)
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
    if not finished.wait(10):  # The worker is stuck, and its thread would keep the process alive.
        os._exit(0)
    if failures:
        raise failures[0]

"""Starting at login. Only the user's own word writes the entry, so one that they removed stays away."""

from tray_sentry import system
from tray_sentry.errors import for_each
from tray_sentry.integrations import program
from tray_sentry.state import ledger, refuse_in_demo
from tray_sentry.system.base import LoginEntry

_OFFERED = "login_written"


def wanted() -> list[str]:
    return program.command("run", "--login")


def uses_a_service() -> bool:
    host = system.current()
    return bool(host.service_advice) and not host.has_desktop()


def entry() -> LoginEntry | None:
    """The one for a login like the present one."""
    if uses_a_service():
        return system.current().service()
    return system.current().login_entry()


def is_installed() -> bool:
    return bool(system.current().login_entry() or system.current().service()) or ledger.flag(_OFFERED)


def is_on() -> bool:
    found = entry()
    return found is not None and found.enabled


def is_current() -> bool:
    found = entry()
    return found is not None and found.command == wanted()


def was_turned_off() -> bool:
    """Whether the user removed or disabled an entry."""
    login_entry = system.current().login_entry()
    if login_entry is None and ledger.flag(_OFFERED):
        return True
    entries = (login_entry, system.current().service())
    return any(found is not None and not found.enabled for found in entries)


def switch(on: bool) -> str:
    """Without a desktop it writes both entries, since the user may only be logged in from afar. Returns advice."""
    refuse_in_demo("change what starts at login")
    host = system.current()
    command = wanted() if on else None
    steps = [lambda: host.set_login_entry(command)]
    if on:
        steps.append(lambda: host.set_app_launcher(program.command("settings", "--start")))
    if uses_a_service() or host.service():
        steps.append(lambda: host.set_service(command))
    for_each(steps, lambda step: step())
    ledger.set_flag(_OFFERED, True)
    if on and uses_a_service():
        return host.service_advice
    return ""


def remove() -> None:
    host = system.current()
    ledger.set_flag(_OFFERED, False)
    for_each((host.set_login_entry, host.set_service, host.set_app_launcher), lambda write: write(None))

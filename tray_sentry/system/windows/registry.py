"""The few registry values that we read and write."""

import contextlib
import re
import subprocess
import sys
import winreg
from collections.abc import Sequence

from tray_sentry.errors import SystemRefused
from tray_sentry.system.base import LoginEntry
from tray_sentry.system.names import NAME, registered_name
from tray_sentry.system.tray import icon_file

assert sys.platform == "win32"

_CURRENT_VERSION = r"Software\Microsoft\Windows\CurrentVersion"
RUN = rf"{_CURRENT_VERSION}\Run"
APPROVED = rf"{_CURRENT_VERSION}\Explorer\StartupApproved\Run"
CLASSES = r"Software\Classes"
TOAST_SETTINGS = rf"{_CURRENT_VERSION}\Notifications\Settings"
_MAX_COMMAND = 260


def _value(key: str, name: str, hive: int = winreg.HKEY_CURRENT_USER) -> object:
    try:
        with winreg.OpenKey(hive, key) as opened:
            return winreg.QueryValueEx(opened, name)[0]
    except OSError:
        return None


def _set_value(key: str, name: str, value: str) -> None:
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, key) as opened:
        winreg.SetValueEx(opened, name, 0, winreg.REG_SZ, value)


def _delete_value(key: str, name: str) -> None:
    with (
        contextlib.suppress(FileNotFoundError),
        winreg.OpenKey(winreg.HKEY_CURRENT_USER, key, 0, winreg.KEY_SET_VALUE) as opened,
    ):
        winreg.DeleteValue(opened, name)


def _is_disabled_in_task_manager() -> bool:
    """It makes the first byte odd."""
    approval = _value(APPROVED, registered_name())
    if not isinstance(approval, bytes) or not approval:
        return False
    return approval[0] % 2 == 1


def login_entry() -> LoginEntry | None:
    line = _value(RUN, registered_name())
    if not isinstance(line, str):
        return None
    command = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)]
    return LoginEntry(command, enabled=not _is_disabled_in_task_manager())


def set_login_entry(command: list[str] | None) -> None:
    line = subprocess.list2cmdline(command or [])
    if len(line) > _MAX_COMMAND:
        raise SystemRefused(f"Windows ignores a login command of over {_MAX_COMMAND} characters. Use shorter paths.")
    _delete_value(APPROVED, registered_name())
    if command:
        _set_value(RUN, registered_name(), line)
    else:
        _delete_value(RUN, registered_name())


def toasts_enabled() -> bool:
    for_all = _value(rf"{_CURRENT_VERSION}\PushNotifications", "ToastEnabled")
    for_us = _value(_toast_settings_key(), "Enabled")
    return for_all != 0 and for_us != 0


def _toast_settings_key() -> str:
    return rf"{TOAST_SETTINGS}\{registered_name()}"


def _identity_key() -> str:
    """It holds our name and icon."""
    return rf"{CLASSES}\AppUserModelId\{registered_name()}"


def _link_scheme_key() -> str:
    return rf"{CLASSES}\{registered_name()}"


def register_for_toasts(link_command: Sequence[str]) -> None:
    """Without a command, only our name and icon."""
    _ensure_value(_identity_key(), "DisplayName", NAME)
    _ensure_value(_identity_key(), "IconUri", str(icon_file("guarding")))
    if not link_command:
        return
    scheme = _link_scheme_key()
    program, *arguments = link_command
    line = f'"{program}" {subprocess.list2cmdline(arguments)}'.replace("%", "%%")
    _ensure_value(scheme, "", f"URL:{NAME}")
    _ensure_value(scheme, "URL Protocol", "")
    _ensure_value(rf"{scheme}\shell\open\command", "", f'{line} "%1"')


def _ensure_value(key: str, name: str, value: str) -> None:
    if _value(key, name) != value:
        _set_value(key, name, value)


def is_registered_for_toasts() -> bool:
    return bool(_value(_identity_key(), "DisplayName") or _value(_link_scheme_key(), ""))


def delete_tree(key: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as opened:
            subkey_count = winreg.QueryInfoKey(opened)[0]
            names = [winreg.EnumKey(opened, number) for number in range(subkey_count)]
        for name in names:
            delete_tree(rf"{key}\{name}")
        winreg.DeleteKey(winreg.HKEY_CURRENT_USER, key)


def unregister_for_toasts() -> None:
    for key in (_identity_key(), _link_scheme_key(), _toast_settings_key()):
        delete_tree(key)


def handles_scheme(scheme: str) -> bool:
    return bool(_value(rf"{scheme}\shell\open\command", "", winreg.HKEY_CLASSES_ROOT))

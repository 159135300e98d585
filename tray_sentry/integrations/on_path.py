"""Putting the `tray-sentry` command where the shell finds it, for an installation that no installer did that for."""

import contextlib
import os
import shutil
from pathlib import Path

from tray_sentry.core import commands
from tray_sentry.core.text import short_path
from tray_sentry.state import ledger
from tray_sentry.storage import files


def target() -> Path:
    """Claude Code's own installer uses this folder on every system."""
    return Path.home() / ".local" / "bin" / commands.FILE_NAME


def _leads_to() -> str:
    """The script that our entry was made for, if it is still ours."""
    path = target()
    script: str = ledger.entries(ledger.COMMAND).get(str(path), {}).get("script", "")
    if path.is_symlink():
        return script if os.readlink(path) == script else ""
    is_a_copy = os.name == "nt" and path.exists()
    return script if is_a_copy else ""


def is_installed() -> bool:
    return bool(_leads_to())


def is_needed() -> bool:
    script = commands.own_script()
    if not script:
        return False
    if is_installed():
        return script != _leads_to()
    return not commands.is_on_path() and not os.path.lexists(target())


def install() -> str:
    """Returns what the user still has to do, if anything."""
    path = target()
    script = commands.own_script()
    files.refuse_read_only(path.with_name("any"))  # Only the folder counts, and not what an earlier link leads to.
    with ledger.editing() as record:
        made = [str(folder) for folder in path.parents[:2] if not folder.exists()]
        entries = record.setdefault(ledger.COMMAND, {})
        entry = entries.setdefault(str(path), {"made": made})
        entry["script"] = script
    path.parent.mkdir(parents=True, exist_ok=True)
    files.remove(path)
    if os.name == "nt":  # A link needs a privilege there. The script names its Python in full, so a copy works.
        shutil.copy(script, path)
    else:
        path.symlink_to(script)
    if commands.is_on_path():
        return ""
    return f"To use the short name, add {short_path(str(path.parent))} to your PATH."


def remove() -> None:
    files.remove(target())
    with ledger.editing() as record:
        entry = record[ledger.COMMAND].pop(str(target()))
        for folder in entry["made"]:
            with contextlib.suppress(OSError):
                os.rmdir(folder)

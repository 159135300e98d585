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
    script = ledger.entries(ledger.COMMAND).get(str(target()), {}).get("script", "")
    return script if (os.readlink(target()) == script if target().is_symlink() else target().exists()) else ""


def is_installed() -> bool:
    return bool(_leads_to()) and (os.name == "nt" or target().is_symlink())


def is_needed() -> bool:
    script = commands.own_script()
    if is_installed():
        return script not in ("", _leads_to())
    return bool(script) and not commands.is_on_path() and not os.path.lexists(target())


def install() -> str:
    """Returns what the user still has to do, if anything."""
    path, script = target(), commands.own_script()
    files.refuse_read_only(path.with_name("any"))
    with ledger.editing() as record:
        made = [str(folder) for folder in path.parents[:2] if not folder.exists()]
        record.setdefault(ledger.COMMAND, {}).setdefault(str(path), {"made": made})["script"] = script
    path.parent.mkdir(parents=True, exist_ok=True)
    files.remove(path)
    if os.name == "nt":  # A link needs a privilege there. The script names its Python in full, so a copy works.
        shutil.copy(script, path)
    else:
        path.symlink_to(script)
    return "" if commands.is_on_path() else f"To use the short name, add {short_path(str(path.parent))} to your PATH."


def remove() -> None:
    files.remove(target())
    with ledger.editing() as record:
        for folder in record[ledger.COMMAND].pop(str(target()))["made"]:
            with contextlib.suppress(OSError):
                os.rmdir(folder)

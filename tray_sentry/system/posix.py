"""What Linux and macOS share."""

import os
import shlex
from pathlib import Path
from typing import NoReturn

from tray_sentry.system.base import System
from tray_sentry.system.processes import child_env
from tray_sentry.system.xdg import config_home


def with_variables(command: list[str], variables: dict[str, str]) -> list[str]:
    """A terminal that is a server does not pass on its caller's environment."""
    if not variables:
        return command
    assignments = [f"{name}={value}" for name, value in variables.items()]
    return ["env", *assignments, *command]


class Posix(System):
    def restart(self, command: list[str]) -> NoReturn:
        os.execve(command[0], command, child_env())

    def hook_command(self, command: list[str]) -> str:
        return f"{shlex.join(command)} 2>/dev/null || true"

    def hook_shell(self) -> list[str]:
        return ["/bin/sh", "-c"]

    def powershell_profiles(self) -> dict[str, Path]:
        return {"pwsh": config_home() / "powershell" / "Microsoft.PowerShell_profile.ps1"}

    def login_shell(self) -> str:
        return os.path.basename(os.environ.get("SHELL", "")).replace("pwsh", "powershell")

    def claude_folders(self) -> list[Path]:
        home = Path.home()
        names = (".local/bin", ".claude/local", ".npm-global/bin", ".bun/bin", ".volta/bin", ".local/share/pnpm")
        of_the_user = [home / name for name in names]
        of_nvm = sorted(home.glob(".nvm/versions/node/*/bin"), reverse=True)
        return [*of_the_user, *of_nvm, Path("/opt/homebrew/bin"), Path("/usr/local/bin")]

"""The interface that each operating system fills."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from tray_sentry.errors import Problem

if TYPE_CHECKING:
    from tray_sentry.system.start_folder import StartFolder
    from tray_sentry.system.tray import Tray


@dataclass(frozen=True)
class LoginEntry:
    command: list[str]
    enabled: bool
    """False if the user switched it off in the system's own settings."""


class System(ABC):
    tk_remedy: str
    """How to get Tk here."""
    first_run_advice = ""
    hidden_icon_advice = ""
    """Where the system can hide the icon without telling us: how to bring it out."""
    types_commands = False
    """Whether a terminal runs a command through the user's shell, which then finds the program itself."""

    # Processes

    @abstractmethod
    def restart(self, command: list[str]) -> NoReturn:
        """Replaces this process."""

    def windowless(self, python: str) -> str:
        """The interpreter or frozen program to start when no console is wanted."""
        return python

    def start_mark(self, pid: int) -> str | None:
        """What Claude Code records as `procStart` for this process, where we know how it makes that."""
        return None

    def is_foreign_pid_domain(self, domain: str) -> bool:
        """Whether a process with that `pidDomain` of Claude Code's runs in a container or on another machine."""
        return domain.startswith("linux:")

    # Shell text

    @abstractmethod
    def hook_command(self, command: list[str]) -> str:
        """Text that runs `command` in any shell that Claude Code may use, and exits 0 whatever happens."""

    @abstractmethod
    def hook_shell(self) -> list[str]:
        """The shell that Claude Code would pass a hook's text to."""

    @abstractmethod
    def login_shell(self) -> str: ...

    @abstractmethod
    def powershell_profiles(self) -> dict[str, Path]:
        """By the program that reads each."""

    def why_scripts_cannot_run(self, powershell: str) -> str:
        return ""

    def bash_profile(self) -> Path:
        return Path.home() / ".bashrc"

    # The machine

    def stable_name(self) -> str:
        """A name for this machine that outlasts its host name, if the system has one."""
        return ""

    def private_areas(self, user_dir: str) -> list[str]:
        """Folders that cannot be looked into without the system asking the user for consent."""
        return []

    def access_remedy(self, folder: str) -> str:
        """For a folder of the user's that they may not open."""
        return "Give your user access to it."

    def link_folder(self, link: Path, target: Path) -> None:
        link.symlink_to(target, target_is_directory=True)

    def is_guest_running(self, mount: str) -> bool:
        """A look at another system's files would start it if it is not."""
        return True

    # Starting at login

    def start_login_entry(self) -> bool:
        """Starts it now as a login would, where that makes a difference and can be done."""
        return False

    def login_problem(self, command: list[str]) -> Problem | None:
        return None

    def is_registered(self) -> bool:
        """Whether the system holds anything of ours beside the entries below."""
        return False

    def unregister(self) -> None:  # noqa: B027 (most systems hold nothing)
        pass

    @abstractmethod
    def login_entry(self) -> LoginEntry | None: ...

    @abstractmethod
    def set_login_entry(self, command: list[str] | None) -> None:
        """Writes and enables the entry, or removes it."""

    service_advice = ""
    """How to start the service now. Empty where there is none."""

    def service(self) -> LoginEntry | None:
        """What starts us at a login without a desktop."""
        return None

    def set_service(self, command: list[str] | None) -> None:  # noqa: B027 (most systems have none)
        """Writes and enables it, or removes it."""

    @abstractmethod
    def set_app_launcher(self, command: list[str] | None) -> None:
        """Writes or removes the entry in the applications menu."""

    # The desktop

    @abstractmethod
    def has_desktop(self) -> bool: ...

    @abstractmethod
    def tray(self) -> "Tray": ...

    def tray_host_problem(self) -> Problem | None:
        return None

    def notification_problem(self) -> Problem | None:
        return None

    def window_problem(self) -> Problem | None:
        return None

    def notify(self, title: str, body: str) -> bool:
        """Shows a notification without a tray icon, where the system allows that."""
        return False

    def prepare_gui(self) -> None:  # noqa: B027 (most systems need nothing)
        """Called before the first window or icon is made."""

    # Terminals

    @abstractmethod
    def claude_folders(self) -> list[Path]:
        """Where installers put `claude`, for when PATH is a login's short one."""

    @abstractmethod
    def open_claude_link(self, url: str) -> bool:
        """Opens a `claude-cli://` link, if its handler is registered."""

    @abstractmethod
    def open_terminal(self, folder: str, command: list[str], variables: dict[str, str], usual: str = "") -> bool:
        """`usual` is what `present_terminal` once said."""

    def present_terminal(self) -> str:
        """The one that this process runs in, where the system has no setting for the user's choice."""
        return ""

    @abstractmethod
    def start_folders(self) -> "list[StartFolder]":
        """The start folder setting of each installed terminal."""

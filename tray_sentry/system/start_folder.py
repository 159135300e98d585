"""A terminal's setting for the folder where it opens, and the formats that several terminals share."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

import tomlkit

from tray_sentry.core.text import short_path
from tray_sentry.storage import files
from tray_sentry.system.xdg import config_home

_ALACRITTY_KEY = "working_directory"


class StartFolder:
    """A setting that the user has to change by hand. `steps` says how, with {} for the folder."""

    def __init__(self, terminal: str, steps: str) -> None:
        self.terminal = terminal
        self.steps = steps
        self.path: Path | None = None

    def read(self) -> bytes | None:
        return None

    def get(self, data: bytes | None) -> str | None:
        return None

    def put(self, data: bytes | None, folder: str | None) -> bytes:
        """`data` with the setting changed, or removed for None. ValueError says why that is not safe."""
        raise ValueError("")

    def write(self, before: bytes | None, after: bytes | None) -> None:
        raise NotImplementedError


class InFile(StartFolder):
    def __init__(self, terminal: str, steps: str, path: Path) -> None:
        super().__init__(terminal, steps)
        self.path: Path = path

    def read(self) -> bytes | None:
        return files.read_if_there(self.path)

    def write(self, before: bytes | None, after: bytes | None) -> None:
        if before != after:
            files.refuse_read_only(self.path)
        if after is None and self.path.is_symlink():  # The link is the user's, so the file is only emptied.
            after = b""
        files.swap(self.path, before, after)


class _LineNumbers(NamedTuple):
    section: int | None
    key: int | None


class KeyValue(InFile):
    """One `key=value` line, in a section if `section` is given."""

    def __init__(self, terminal: str, path: Path, section: str, key: str, equals: str = "=") -> None:
        place = f" under [{section}]" if section else ""
        super().__init__(terminal, f"In {short_path(str(path))}, set {key}{place} to {{}}.", path)
        self._section = section
        self._key = key
        self._equals = equals

    def encode(self, folder: str) -> str:
        return folder.replace("\\", "\\\\")

    def decode(self, value: str) -> str:
        return value.replace("\\\\", "\\")

    def _locate(self, lines: list[str]) -> _LineNumbers:
        """The last of each, since that one counts."""
        section_line = None
        key_line = None
        section = ""
        for number, line in enumerate(lines):
            if header := re.match(r"\s*\[+(.*?)\]", line):
                section = header[1].strip()
                if section == self._section:
                    section_line = number
            elif section == self._section and re.match(rf"\s*{re.escape(self._key)}\s*=", line):
                key_line = number
        return _LineNumbers(section=section_line, key=key_line)

    def get(self, data: bytes | None) -> str | None:
        lines = _lines(data)
        number = self._locate(lines).key
        if number is None:
            return None
        value = lines[number].partition("=")[2].strip()
        return self.decode(value) or None

    def put(self, data: bytes | None, folder: str | None) -> bytes:
        if folder and (not folder.isprintable() or folder != folder.strip()):
            raise ValueError("the folder's name cannot be written in that file")
        lines = _lines(data)
        newline = "\r\n" if data and b"\r\n" in data else "\n"
        if lines and not lines[-1].endswith("\n"):
            lines[-1] += newline
        entry = f"{self._key}{self._equals}{self.encode(folder)}{newline}" if folder else ""
        found = self._locate(lines)
        if found.key is not None:
            lines[found.key] = entry
        elif found.section is not None:
            lines.insert(found.section + 1, entry)
        elif entry:
            if self._section:
                lines.append(f"[{self._section}]{newline}")
            lines.append(entry)
        return "".join(lines).encode()


def _lines(data: bytes | None) -> list[str]:
    """Each with its ending."""
    return re.findall(r"[^\n]*\n|[^\n]+", (data or b"").decode())


def _ghostty_file() -> Path:
    """Of several files, a later one here wins."""
    folders = (config_home() / "ghostty", Path.home() / "Library/Application Support/com.mitchellh.ghostty")
    paths = [folder / name for folder in folders for name in ("config", "config.ghostty")]
    existing = [path for path in paths if path.exists()]
    return existing[-1] if existing else paths[0]


class Ghostty(KeyValue):
    def __init__(self) -> None:
        super().__init__("Ghostty", _ghostty_file(), section="", key="working-directory", equals=" = ")

    def encode(self, folder: str) -> str:
        return folder

    def decode(self, value: str) -> str:
        return value.strip('"')


class Alacritty(InFile):
    """The key is under [general] from Alacritty 0.14 on."""

    def __init__(self) -> None:
        path = config_home() / "alacritty" / "alacritty.toml"
        super().__init__(
            "Alacritty", f"In {short_path(str(path))}, set working_directory under [general] to {{}}.", path
        )

    def get(self, data: bytes | None) -> str | None:
        settings = tomlkit.parse(data or b"").unwrap()
        folder = settings.get(_ALACRITTY_KEY)
        general = settings.get("general")
        if isinstance(general, dict):
            folder = general.get(_ALACRITTY_KEY, folder)
        return folder if isinstance(folder, str) else None

    def put(self, data: bytes | None, folder: str | None) -> bytes:
        if data is None:
            raise ValueError("it has no alacritty.toml there, and a new one could hide an older file")
        settings = tomlkit.parse(data)
        general = settings.setdefault("general", {})
        if not isinstance(general, dict):
            raise ValueError('"general" is not a table in its settings')
        if folder:
            general[_ALACRITTY_KEY] = folder
        else:
            general.pop(_ALACRITTY_KEY, None)
        return tomlkit.dumps(settings).encode()


def portable_terminals() -> list[StartFolder]:
    """Those of the terminals that run on both Linux and macOS that are installed."""
    known = {
        "alacritty": Alacritty(),
        "ghostty": Ghostty(),
        "wezterm": StartFolder("WezTerm", "In wezterm.lua, set config.default_cwd to {}."),
        "kitty": StartFolder("kitty", "Add --directory and {} to the command that starts kitty."),
    }
    return [setting for program, setting in known.items() if _is_installed(program, setting)]


def _is_installed(program: str, setting: StartFolder) -> bool:
    if shutil.which(program) or (config_home() / program).is_dir():
        return True
    if setting.path and setting.path.exists():
        return True
    return has_application(setting.terminal)


def has_application(name: str) -> bool:
    """As macOS installs one."""
    folders = (Path("/Applications"), Path.home() / "Applications")
    return any((folder / f"{name}.app").is_dir() for folder in folders)

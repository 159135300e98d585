"""A terminal's setting for the folder where it opens, and the formats that several terminals share."""

import re
import shutil
from pathlib import Path

import tomlkit

from tray_sentry.core.text import short_path
from tray_sentry.storage import files
from tray_sentry.system.xdg import config_home

_ALACRITTY_KEY = "working_directory"


class StartFolder:
    """A setting that the user has to change by hand. `steps` says how, with {} for the folder."""

    def __init__(self, terminal: str, steps: str) -> None:
        self.terminal, self.steps = terminal, steps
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
        files.swap(self.path, before, b"" if after is None and self.path.is_symlink() else after)


class KeyValue(InFile):
    """One `key=value` line, in a section if `section` is given."""

    def __init__(self, terminal: str, path: Path, section: str, key: str, equals: str = "=") -> None:
        place = f" under [{section}]" if section else ""
        super().__init__(terminal, f"In {short_path(str(path))}, set {key}{place} to {{}}.", path)
        self._section, self._key, self._equals = section, key, equals

    def encode(self, folder: str) -> str:
        return folder.replace("\\", "\\\\")

    def decode(self, value: str) -> str:
        return value.replace("\\\\", "\\")

    def _locate(self, lines: list[str]) -> tuple[int | None, int | None]:
        """The line of the section's header, and that of the key."""
        header = found = None
        section = ""
        for number, line in enumerate(lines):
            if opened := re.match(r"\s*\[+(.*?)\]", line):
                section = opened[1].strip()
                header = number if section == self._section else header
            elif section == self._section and re.match(rf"\s*{re.escape(self._key)}\s*=", line):
                found = number
        return header, found

    def get(self, data: bytes | None) -> str | None:
        lines = _lines(data)
        found = self._locate(lines)[1]
        return None if found is None else self.decode(lines[found].partition("=")[2].strip()) or None

    def put(self, data: bytes | None, folder: str | None) -> bytes:
        if folder and (not folder.isprintable() or folder != folder.strip()):
            raise ValueError("the folder's name cannot be written in that file")
        lines = _lines(data)
        newline = "\r\n" if data and b"\r\n" in data else "\n"
        entry = [f"{self._key}{self._equals}{self.encode(folder)}{newline}"] if folder else []
        header, found = self._locate(lines)
        if lines and not lines[-1].endswith("\n"):
            lines[-1] += newline
        if found is not None:
            lines[found : found + 1] = entry
        elif header is not None:
            lines[header + 1 : header + 1] = entry
        elif entry:
            lines += [f"[{self._section}]{newline}", *entry] if self._section else entry
        return "".join(lines).encode()


def _lines(data: bytes | None) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", (data or b"").decode())


class Ghostty(KeyValue):
    def __init__(self) -> None:
        """Of several files, a later one here wins."""
        folders = (config_home() / "ghostty", Path.home() / "Library/Application Support/com.mitchellh.ghostty")
        paths = [folder / name for folder in folders for name in ("config", "config.ghostty")]
        super().__init__(
            "Ghostty", next(filter(Path.exists, reversed(paths)), paths[0]), "", "working-directory", " = "
        )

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
        general = settings.get("general")
        folder = (general if isinstance(general, dict) else {}).get(_ALACRITTY_KEY, settings.get(_ALACRITTY_KEY))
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
    applications = [folder / "Applications" for folder in (Path("/"), Path.home())]
    return [
        setting
        for name, setting in known.items()
        if shutil.which(name)
        or (setting.path and setting.path.exists())
        or any(path.is_dir() for path in (config_home() / name, *(a / f"{setting.terminal}.app" for a in applications)))
    ]

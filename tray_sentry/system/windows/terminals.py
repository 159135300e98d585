"""Windows Terminal's start folder."""

from pathlib import Path

from tray_sentry.core import jsonc
from tray_sentry.storage import jsonedit
from tray_sentry.system.start_folder import InFile, StartFolder

_KEY = "startingDirectory"
_EDITIONS = {
    "Windows Terminal": "Packages/Microsoft.WindowsTerminal_8wekyb3d8bbwe/LocalState",
    "Windows Terminal Preview": "Packages/Microsoft.WindowsTerminalPreview_8wekyb3d8bbwe/LocalState",
    "Windows Terminal (unpackaged)": "Microsoft/Windows Terminal",
}


class WindowsTerminal(InFile):
    def __init__(self, terminal: str, path: Path) -> None:
        super().__init__(terminal, "In Settings > Profiles > Defaults, set Starting directory to {}.", path)

    def _route(self, text: str) -> jsonedit.Route:
        """The default profile's own setting if it has one, since that wins; else the one for all profiles."""
        profiles = jsonedit.get(text, ["profiles"])
        is_list = isinstance(profiles, list)  # The form from before `defaults` existed.
        route: list[str | int] = ["profiles"] if is_list else ["profiles", "list"]
        default = str(jsonedit.get(text, ["defaultProfile"])).lower()
        for number, profile in enumerate(jsonedit.get(text, route) or []):
            names = [str(profile.get(key)).lower() for key in ("guid", "name")] if isinstance(profile, dict) else []
            if default in names and (is_list or _KEY in profile):
                return [*route, number, _KEY]
        return ["profiles", "defaults", _KEY]

    def get(self, data: bytes | None) -> str | None:
        text = jsonc.decode(data or b"")[0]
        folder = jsonedit.get(text, self._route(text))
        return folder if isinstance(folder, str) else None

    def put(self, data: bytes | None, folder: str | None) -> bytes:
        text, encoding = jsonc.decode(data or b"")
        route = self._route(text)
        return (jsonedit.put(text, route, folder) if folder else jsonedit.remove(text, route)).encode(encoding)


def start_folders(local_app_data: Path) -> list[StartFolder]:
    paths = {name: local_app_data / folder / "settings.json" for name, folder in _EDITIONS.items()}
    found: list[StartFolder] = [WindowsTerminal(name, path) for name, path in paths.items() if path.exists()]
    return found or [
        StartFolder("The console", 'In the properties of the shortcut that you use, set "Start in" to {}.')
    ]

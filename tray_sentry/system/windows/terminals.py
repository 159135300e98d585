"""Windows Terminal's start folder."""

from pathlib import Path

from tray_sentry.storage import jsonedit, text_file
from tray_sentry.system.start_folder import InFile, StartFolder

_KEY = "startingDirectory"
_EDITIONS = {
    "Windows Terminal": "Packages/Microsoft.WindowsTerminal_8wekyb3d8bbwe/LocalState",
    "Windows Terminal Preview": "Packages/Microsoft.WindowsTerminalPreview_8wekyb3d8bbwe/LocalState",
    "Windows Terminal (unpackaged)": "Microsoft/Windows Terminal",
}


def _is_called(profile: object, name_or_guid: str) -> bool:
    if not isinstance(profile, dict):
        return False
    return any(str(profile.get(key)).lower() == name_or_guid.lower() for key in ("guid", "name"))


class WindowsTerminal(InFile):
    def __init__(self, terminal: str, path: Path) -> None:
        super().__init__(terminal, "In Settings > Profiles > Defaults, set Starting directory to {}.", path)

    def _route(self, text: str) -> jsonedit.Route:
        """The default profile's own setting if it has one, since that wins; else the one for all profiles."""
        has_defaults = not isinstance(jsonedit.get(text, ["profiles"]), list)  # At first there was only the list.
        list_route: jsonedit.Route = ["profiles", "list"] if has_defaults else ["profiles"]
        default = str(jsonedit.get(text, ["defaultProfile"]))
        for number, profile in enumerate(jsonedit.get(text, list_route) or []):
            if _is_called(profile, default) and (_KEY in profile or not has_defaults):
                return [*list_route, number, _KEY]
        return ["profiles", "defaults", _KEY]

    def get(self, data: bytes | None) -> str | None:
        text = text_file.decode(data or b"").text
        folder = jsonedit.get(text, self._route(text))
        return folder if isinstance(folder, str) else None

    def put(self, data: bytes | None, folder: str | None) -> bytes:
        settings = text_file.decode(data or b"")
        route = self._route(settings.text)
        if folder:
            return settings.holding(jsonedit.put(settings.text, route, folder))
        return settings.holding(jsonedit.remove(settings.text, route))


def start_folders(local_app_data: Path) -> list[StartFolder]:
    found: list[StartFolder] = []
    for name, folder in _EDITIONS.items():
        path = local_app_data / folder / "settings.json"
        if path.exists():
            found.append(WindowsTerminal(name, path))
    if found:
        return found
    return [StartFolder("The console", 'In the properties of the shortcut that you use, set "Start in" to {}.')]

"""Installing our plugin for Claude Code, which gives `/home`, in each profile."""

import contextlib
import json
import shutil
from pathlib import Path

from tray_sentry import __version__, state
from tray_sentry.claude.profile import all_layouts
from tray_sentry.core import flags
from tray_sentry.core.flags import Flags
from tray_sentry.core.known_projects import modified_ns
from tray_sentry.core.text import short_path
from tray_sentry.errors import Refused, for_each
from tray_sentry.integrations import launcher
from tray_sentry.state import ledger
from tray_sentry.storage import files

NAME = "tray-sentry"
SETTING = f"{NAME}@skills-dir"
"""Its key under `enabledPlugins`."""
OLDEST_CLIENT = "2.1.299"
"""From 2.1.286 it loads, but cannot change the memory of a conversation that has begun."""
DECLINED = "plugin_declined"
_PROGRAMS = "programs.json"
_STATE_TYPE = b'declare module "claude-code" {\n  interface PluginState { "tray-sentry": { session: unknown } }\n}\n'
# Claude Code writes these two into the plugin's folder.
_GENERATED_TYPES = ".claude-plugin/types"
_GENERATED_CONFIG = "tsconfig.json"


def folder_in(profile: str) -> Path:
    """Claude Code loads it from there by itself, with no entry in its settings."""
    return Path(profile, "skills", NAME)


def folders() -> list[Path]:
    return [folder_in(layout.root) for layout in all_layouts() if not layout.disk.mount]


def _programs(folder: Path) -> list[list[str]]:
    """One command for each machine that shares the profile."""
    try:
        listed = json.loads((folder / _PROGRAMS).read_bytes())
        return [list(map(str, command)) for command in listed]
    except (OSError, ValueError, TypeError):
        return []


def own_program(folder: Path) -> list[str]:
    for command in _programs(folder):
        if launcher.is_ours(command):
            return command
    return []


def _other_machines_programs(folder: Path) -> list[list[str]]:
    return [command for command in _programs(folder) if not launcher.is_ours(command)]


def _made_skills_flag(folder: Path) -> str:
    """The ledger's flag that says that we made the `skills` folder above `folder`."""
    return f"made {folder.parent}"


def _as_json(value: object) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"


def _contents(folder: Path) -> dict[str, bytes]:
    manifest = {
        "name": NAME,
        "version": __version__,
        "description": "Brings a project's memory to a session that works there, and adds /home.",
        "author": {"name": NAME},
        "license": "MIT",
        "types": "./state.d.ts",
    }
    programs = [launcher.command("plugin"), *_other_machines_programs(folder)]
    return {
        _PROGRAMS: _as_json(sorted(programs)),
        "hooks/register.js": (Path(__file__).parent / "scripts" / "register.js").read_bytes(),
        "state.d.ts": _STATE_TYPE,
        "hooks/hooks.json": _as_json({"modules": ["./register.js"]}),
        ".claude-plugin/plugin.json": _as_json(manifest),
    }


def is_current(folder: Path) -> bool:
    try:
        if not launcher.is_current():
            return False
        return all((folder / name).read_bytes() == data for name, data in _contents(folder).items())
    except OSError:
        return False


def was_missed(profile: str) -> bool:
    """Whether the latest session in a terminal lacked it, though it was installed and enabled by then."""
    missed_at = Flags(state.own_files(), flags.PLUGIN_MISSED).time_of(flags.profile_name(profile))
    changed = [folder_in(profile) / "hooks/register.js", Path(profile, "settings.json")]
    return missed_at > max(modified_ns(str(path)) for path in changed) / 1e9


def install(folder: Path) -> None:
    if not (folder / _PROGRAMS).exists() and (folder / "SKILL.md").exists():
        raise Refused(f"{short_path(str(folder))} holds a skill of your own, so the plugin was not put there.")
    launcher.write()
    if not folder.parent.exists():
        ledger.set_flag(_made_skills_flag(folder), True)
    for name, data in _contents(folder).items():
        if files.read_if_there(folder / name) != data:
            files.refuse_read_only(folder / name)
            files.write(folder / name, data)


def installed_in() -> list[Path]:
    return [folder for folder in folders() if own_program(folder)]


def is_on() -> bool:
    return bool(own_program(folders()[0]))


def is_on_offer() -> bool:
    """For an installation from before there was a plugin."""
    return launcher.is_current() and not (ledger.flag(DECLINED) or is_on())


def remove_from(folder: Path) -> None:
    """It stays for other machines that share the profile, and so does anything that the user put in it."""
    if others := _other_machines_programs(folder):
        files.put(folder / _PROGRAMS, _as_json(others))
        return
    shutil.rmtree(folder / _GENERATED_TYPES, ignore_errors=True)
    files.remove(folder / _GENERATED_CONFIG)
    for name in reversed(_contents(folder)):
        files.remove(folder / name)
    our_folders = [folder / "hooks", folder / ".claude-plugin", folder]
    if ledger.flag(_made_skills_flag(folder)):
        our_folders.append(folder.parent)
    for emptied in our_folders:
        with contextlib.suppress(OSError):
            emptied.rmdir()


def remove() -> None:
    for_each(installed_in(), remove_from)


def switch(on: bool) -> None:
    ledger.set_flag(DECLINED, not on)
    if on:
        for_each(folders(), install)
    else:
        remove()


def renew() -> None:
    """Only where it is installed, and leads to this installation."""
    if launcher.is_current():
        for_each(installed_in(), install)


def follow_profiles(earlier: list[Path]) -> None:
    """A new profile gets the plugin if the main one has it, and one that is no longer watched loses it."""
    current = folders()
    dropped = [folder for folder in earlier if folder not in current and own_program(folder)]
    for_each(dropped, remove_from)
    if is_on():
        added = [folder for folder in current if folder not in earlier]
        for_each(added, install)

"""Setting up, uninstalling and changing the terminal, as lists of changes that are shown before they are made."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tray_sentry import state, system
from tray_sentry.actions import folders, history, processes, switches
from tray_sentry.actions.result import Result
from tray_sentry.claude.profile import all_layouts, remember
from tray_sentry.core import flags
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import Layout
from tray_sentry.core.text import listed, plain, short_path
from tray_sentry.errors import EXPECTED, Refused, failures_of
from tray_sentry.integrations import autostart, hooks, launcher, obstacles, on_path, plugin, shell, terminal
from tray_sentry.sessions import project_list
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import inbox, ledger, move_requests, prefs
from tray_sentry.state.config_draft import Draft
from tray_sentry.state.config_file import ConfigFile

OLDER_HOOK = hooks.OLDER
SHELLS = list(shell.SHELLS)
_FOLLOWING_OFFER = (
    "A session that starts outside your projects can get a project's memory as soon as it works there. "
    "`tray-sentry prefs follow_memory on` turns that on."
)


def guard_script(name: str) -> str:
    launcher.write()
    return shell.script(name)


@dataclass(frozen=True)
class Change:
    description: str
    make: Callable[[], str | None] | None
    """Returns anything more that the user should be told. None where only the user can make the change."""


def make_all(changes: list[Change], message: str) -> Result:
    """One that cannot be made does not hold back the others."""
    remarks: list[str] = []

    def make(change: Change) -> None:
        if change.make and (remark := change.make()):
            remarks.append(remark)

    failures = failures_of(changes, make)
    if not failures:
        return Result(message, remarks)
    some_were_made = len(failures) < len(changes)
    heading = "The rest is done, but not this:" if some_were_made else ""
    return Result(heading, remarks, failures=list(dict.fromkeys(failures)))


def _shown(*paths: Path) -> str:
    return listed([short_path(str(path)) for path in paths])


def _local_layouts() -> list[Layout]:
    """Not those of another system, such as WSL's."""
    return [layout for layout in all_layouts() if not layout.disk.mount]


def _unless_done(is_done: Callable[[], bool], description: str, make: Callable[[], str | None]) -> list[Change]:
    """If that cannot be told, making the change says why."""
    with contextlib.suppress(*EXPECTED):
        if is_done():
            return []
    return [Change(description, make)]


def _has_older_hook(path: Path) -> bool:
    with contextlib.suppress(*EXPECTED):
        return bool(hooks.older_in(path))
    return False


def has_older_hook() -> bool:
    return any(_has_older_hook(path) for path in hooks.settings_files())


def syntax_mistakes() -> list[str]:
    """Those in Claude Code's settings that we can correct."""
    found = (obstacles.ignored_settings(layout) for layout in _local_layouts())
    return [obstacle.cause for obstacle in found if obstacle and obstacle.is_only_syntax]


def unguarded_shell() -> str:
    """The user's shell, if it could have the guard and does not."""
    name = system.current().login_shell()
    if name in shell.SHELLS and not shell.is_installed(name):
        return name
    return ""


@dataclass
class Setup:
    homes: list[str]
    hook: bool = True
    with_plugin: bool = True
    replace_older_hook: bool = True
    at_login: bool = True
    guard: bool = False
    corrects_syntax: bool = False
    """It needs consent of its own, since all that stands in an ignored file then takes effect."""
    keeps_history: bool = False
    auto_homes: bool | None = None
    titles: bool | None = None
    """For these two, None leaves things as they are."""

    def changes(self, catalog: Catalog) -> list[Change]:
        """Only what is not yet so."""
        changes = self._config_changes(catalog)
        if self.hook:
            for layout in _local_layouts():
                changes += self._syntax_changes(layout)
                changes += self._hook_changes(layout)
                changes += self._plugin_changes(layout)
        changes += self._following_changes(catalog)
        changes += self._history_changes(catalog)
        changes += self._login_changes()
        changes += self._guard_changes()
        if on_path.is_needed():
            changes.append(Change(f"Add the tray-sentry command as {_shown(on_path.target())}", on_path.install))
        return changes

    def _add_homes(self, draft: Draft) -> str:
        for home in self.homes:
            folders.validate(folders.Field.HOME, home, draft)
            draft.add_home(draft.this_machine, home)
        if self.auto_homes is not None:
            draft.set_auto_homes(draft.this_machine, self.auto_homes)
        return ""

    def _describe_homes(self) -> str:
        homes = listed([short_path(home) for home in self.homes] or ["the listed homes"])
        if not self.auto_homes:
            return f"Expect sessions to start in {homes}"
        if self.homes:
            return f"{switches.AUTO_HOMES_LABEL}, and list {homes}"
        return switches.AUTO_HOMES_LABEL

    def _config_changes(self, catalog: Catalog) -> list[Change]:
        edit = ConfigFile(catalog.main.layout).plan(self._add_homes)
        if edit.after == edit.before:
            return []
        what = f"{self._describe_homes()} (saved in {_shown(edit.path)})"
        return [Change(what, lambda: folders.edit(catalog, catalog.main, self._add_homes).text)]

    def _syntax_changes(self, layout: Layout) -> list[Change]:
        if not self.corrects_syntax:
            return []
        obstacle = obstacles.ignored_settings(layout)
        if not obstacle or not obstacle.is_only_syntax:
            return []
        what = f"Correct the syntax of {_shown(Path(layout.settings_file))}, and keep a backup beside it"
        return [Change(what, partial(obstacles.correct_syntax, layout))]

    def _hook_changes(self, layout: Layout) -> list[Change]:
        path = Path(layout.settings_file)
        what = f"Add a hook to {_shown(path)} that warns inside a session"
        if self.replace_older_hook and _has_older_hook(path):
            what += f", in place of {hooks.OLDER}"
        is_done = partial(hooks.is_current, path, self.replace_older_hook)
        return _unless_done(is_done, what, partial(hooks.add_warning, path, self.replace_older_hook))

    def _plugin_changes(self, layout: Layout) -> list[Change]:
        if not self.with_plugin:
            return []
        folder = plugin.folder_in(layout.root)
        what = f"Add /home, which moves a running session, as a plugin in {_shown(folder)}"
        return _unless_done(partial(plugin.is_current, folder), what, partial(plugin.install, folder))

    def _following_changes(self, catalog: Catalog) -> list[Change]:
        """Only for a new installation. An earlier one is offered it."""
        has_auto_homes = catalog.main.config.auto_homes if self.auto_homes is None else self.auto_homes
        is_new = not launcher.script_file().exists() and not prefs.load().follow_memory_asked
        if not (is_new and has_auto_homes and self.hook and self.with_plugin):
            return []
        return [Change(switches.FOLLOW_MEMORY_LABEL, partial(switches.switch_following, True))]

    def _history_changes(self, catalog: Catalog) -> list[Change]:
        def keep() -> str:
            result = history.keep(catalog)
            if result.failures:
                raise Refused(" ".join(result.failures))
            return " ".join(result.warnings)

        if not self.keeps_history:
            return []
        return [Change(f"{history.LABEL}, in your settings and in those of each project that lowers that", keep)]

    def _login_changes(self) -> list[Change]:
        if not self.at_login or autostart.was_turned_off():
            return []
        what = "Start the tray at login"
        if autostart.uses_a_service():
            what = "Watch from login on, as a systemd user unit"
        return _unless_done(autostart.is_current, what, partial(autostart.switch, True))

    def _guard_changes(self) -> list[Change]:
        """A guard that is installed already is renewed, asked for or not."""
        names = list(shell.shells_with_guard())
        if self.guard:
            names.append(shell.users_shell())
        changes = []
        for name in dict.fromkeys(names):
            what = f"Make {plain(name)} ask before a wrong start"
            if name in SHELLS:
                what += f", in {_shown(shell.profile_of(name))}"
            changes += _unless_done(partial(shell.is_current, name), what, partial(shell.install, name))
        return changes

    def carry_out(self, catalog: Catalog, changes: list[Change]) -> Result:
        message = "Set up." if changes else "Already set up; nothing to change."
        was_installed = launcher.script_file().exists()
        result = make_all(changes, message)
        if self.hook:
            result = _with_hook_obstacles(result)
        if self.titles is not None:
            switches.turn(catalog, "titles", self.titles)
        if used := system.current().present_terminal():
            prefs.update(terminal=used)
        if changes and (advice := system.current().first_run_advice):
            result.warnings.append(advice)
        remember(catalog.profiles)
        project_list.record_every_profile(catalog.refresh())
        ledger.set_flag(plugin.DECLINED, not (self.hook and self.with_plugin))
        if not self.hook:
            ledger.set_flag(hooks.DECLINED, True)
        if was_installed and switches.is_following_on_offer():
            result.warnings.append(_FOLLOWING_OFFER)
        if self.at_login and autostart.was_turned_off():
            result.warnings.append("Start at login stays off, as you left it.")
        return result


def _with_hook_obstacles(result: Result) -> Result:
    hindrances = switches.hook_obstacles()
    if not hindrances:
        return result
    message = result.message if result.failures else "The rest is done, but the hook cannot work yet:"
    return Result(message, result.warnings, failures=[*result.failures, *hindrances])


def _stop() -> None:
    inbox.WINDOW.send(inbox.QUIT)
    processes.stop_daemon()


def _remove_launcher() -> None:
    launcher.remove()
    for request in move_requests.pending():
        move_requests.remove(request.session_id)
    prefs.update(checkpoints=False, checkpoints_since=0.0)
    Flags(state.own_files(), flags.AT_WORK).prune(older_than=-1)


def plan_uninstall() -> list[Change]:
    changes = []
    if paths := hooks.installed_in():
        changes.append(Change(f"Remove the hook from {_shown(*paths)}", hooks.remove))
    if paths := plugin.installed_in():
        changes.append(Change(f"Remove the plugin {_shown(*paths)}", plugin.remove))
    if autostart.is_installed():
        changes.append(Change("Remove the login entry and the entry in the applications menu", autostart.remove))
    if paths := shell.installed_in():
        changes.append(Change(f"Remove the shell guard from {_shown(*paths)}", shell.remove))
    if names := list(ledger.entries(ledger.TERMINAL)):
        changes.append(Change(f"Restore the start folder of {listed(names)}", terminal.restore))
    if on_path.is_installed():
        changes.append(Change(f"Remove {_shown(on_path.target())}", on_path.remove))
    if launcher.script_file().exists():
        changes.append(Change("Remove the script that the hook runs", _remove_launcher))
    if inbox.DAEMON.is_running():
        changes.append(Change("Stop the tray", _stop))
    if system.current().is_registered():
        changes.append(Change("Remove tray-sentry from the system's own records", system.current().unregister))
    return changes


def plan_terminals(catalog: Catalog) -> list[Change]:
    """Pointing each installed terminal at the canonical home."""
    offers = terminal.offers(catalog.main.homes.main().path)
    if not offers:
        return [Change("None of your terminals has a start folder that tray-sentry can set.", None)]
    changes = []
    for offer in offers:
        make = None if offer.after is None else partial(terminal.accept, offer)
        changes.append(Change(offer.describe(), make))
    return changes

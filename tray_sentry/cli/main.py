"""All commands. A command's module is imported only when it runs, which keeps rich and Tk out of the daemon."""

import importlib
import io
import os
import sys
from typing import Any

import click

from tray_sentry import __version__, state
from tray_sentry.cli.common import Exit, Failure, warn
from tray_sentry.core.config import ConfigError
from tray_sentry.errors import Interrupted, NotAFolder, Refused, describe

_SECTIONS = {
    "Most people need only these": {"setup": "install", "sessions": "sessions", "rescue": "rescue", "doctor": "doctor"},
    "Looking around": {"demo": "demo", "audit": "audit", "check": "sessions"},
    "After moving or cloning a project": dict.fromkeys(("relink", "share-memory", "undo"), "rescue"),
    "The tray": {
        **dict.fromkeys(("run", "status", "snooze", "quit", "settings"), "daemon"),
        **dict.fromkeys(("dismiss", "open"), "sessions"),
    },
    "Config": dict.fromkeys(("home", "allow", "machine"), "config"),
    "This machine": dict.fromkeys(
        ("hook", "plugin", "autostart", "checkpoints", "prefs", "profile", "shell-init", "terminal", "completion"),
        "machine",
    )
    | {"uninstall": "install"},
}
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}
_HIDDEN = dict.fromkeys(("answer-plugin", "follow-link", "review"), "for_programs")
_CHANGING = {
    *("setup", "uninstall", "snooze", "dismiss", "rescue", "relink", "share-memory", "home", "allow", "machine"),
    *("hook", "plugin", "autostart", "checkpoints", "profile", "terminal"),
}
"""Not `undo`, which would then reverse another move than the one that is meant."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not (file := _MODULES.get(cmd_name) or _HIDDEN.get(cmd_name)):
            return None
        module = importlib.import_module(f"tray_sentry.cli.{file}")
        return next(item for item in vars(module).values() if isinstance(item, click.Command) and item.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        is_changing = args[0] in _CHANGING or (args[0] == "prefs" and len(args) > 2)
        only_looks = args[1:2] == ["list"] or {"--dry-run", "--cancel", "--help", "-h"} & set(args)
        ctx.meta["changes"] = is_changing and not only_looks
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(f"{command.name:<11}", command.get_short_help_str(200)) for command in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (ConfigError, NotAFolder) as error:
            raise Failure(str(error), Exit.BAD_INPUT) from None
        except BrokenPipeError:
            raise
        except Refused as error:
            raise Failure(f"{describe(error)} {error.command_hint}".strip()) from None
        except OSError as error:
            raise Failure(describe(error)) from None


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tray-sentry", message="%(prog)s %(version)s")
@click.option("--claude-dir", metavar="DIR", help="Claude Code's folder, in place of $CLAUDE_CONFIG_DIR.")
@click.option("--state-dir", metavar="DIR", help="Where tray-sentry keeps its own files.")
@click.pass_context
def cli(context: click.Context, claude_dir: str | None, state_dir: str | None) -> None:
    """Notices when a Claude Code session starts in the wrong folder, and moves it to its project.

    With no command it runs in the tray, after a short welcome the first time.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for variable, folder in (("CLAUDE_CONFIG_DIR", claude_dir), (state.VARIABLE, state_dir)):
        if folder:
            os.environ[variable] = os.path.abspath(folder)
    if context.invoked_subcommand not in ("rescue", "relink", "share-memory", "undo", "shell-init", "completion"):
        _mention_interrupted_rescue()
    if context.meta.get("changes"):
        _make_waiting_moves()
    if context.invoked_subcommand is None:
        from tray_sentry.cli.daemon import run

        context.invoke(run, welcome=True)


def _make_waiting_moves() -> None:
    from tray_sentry.state import inbox, move_requests

    if move_requests.pending() and not inbox.DAEMON.is_running():
        from tray_sentry.actions import live

        for result in live.move_exited():
            warn(result.text)


def _mention_interrupted_rescue() -> None:
    if os.path.exists(state.own_files().journals):
        from tray_sentry.actions import rescue

        if rescue.is_interrupted():
            news = Interrupted("A rescue was interrupted.")
            warn(f"{news} {news.command_hint}")

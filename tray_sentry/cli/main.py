"""All commands. A command's module is imported only when it runs, which keeps rich and Tk out of the daemon."""

import importlib
import io
import os
import sys
from typing import Any

import click

from tray_sentry import __version__, state
from tray_sentry.cli.common import Exit, Failure, warn
from tray_sentry.cli.usage import HELP_OPTIONS, is_valid
from tray_sentry.core.commands import runnable
from tray_sentry.core.config import ConfigError
from tray_sentry.errors import BadPath, Interrupted, Refused, describe

_SECTIONS = {
    "Most people need only these": {
        "setup": "install",
        "sessions": "sessions",
        "rescue": "rescue",
        "doctor": "doctor",
    },
    "Looking around": {
        "demo": "demo",
        "audit": "audit",
        "check": "sessions",
    },
    "After moving a project": {
        "relink": "relink",
        "undo": "relink",
    },
    "Whose memory is whose": {
        "projects": "projects",
        "own-memory": "memory",
        "share-memory": "memory",
    },
    "The tray": {
        "run": "daemon",
        "status": "daemon",
        "snooze": "daemon",
        "quit": "daemon",
        "settings": "daemon",
        "dismiss": "sessions",
        "open": "sessions",
    },
    "Config": {
        "home": "config",
        "allow": "config",
        "machine": "config",
    },
    "This machine": {
        "hook": "machine",
        "plugin": "machine",
        "autostart": "machine",
        "checkpoints": "machine",
        "prefs": "machine",
        "profile": "machine",
        "shell-init": "machine",
        "terminal": "machine",
        "completion": "machine",
        "uninstall": "install",
    },
}
"""The headings of the help, each with its commands and the module that each is in."""
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}
_HIDDEN = dict.fromkeys(("answer-plugin", "follow-link", "review"), "for_programs")
_CHANGING = {
    "setup",
    "uninstall",
    "snooze",
    "dismiss",
    "rescue",
    "relink",
    "own-memory",
    "share-memory",
    "home",
    "allow",
    "machine",
    "hook",
    "plugin",
    "autostart",
    "checkpoints",
    "profile",
    "terminal",
}
"""Not `undo`, which would then reverse another move than the one that is meant."""
_ONLY_LOOKING = {"--dry-run", "--cancel", *HELP_OPTIONS}
_SILENT_ABOUT_INTERRUPTION = {
    "rescue",
    "relink",
    "own-memory",
    "share-memory",
    "undo",
    "shell-init",
    "completion",
    *_HIDDEN,
}
_TYPED_WORDS = "typed words"
_CHANGES = "changes"


def _asks_for_a_change(name: str, arguments: list[str]) -> bool:
    if _ONLY_LOOKING.intersection(arguments):
        return False
    if arguments and arguments[0] == "list":
        return False
    if name == "prefs":
        return len(arguments) > 1
    return name in _CHANGING


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module_name = _MODULES.get(cmd_name) or _HIDDEN.get(cmd_name)
        if not module_name:
            return None
        module = importlib.import_module(f"tray_sentry.cli.{module_name}")
        commands = (item for item in vars(module).values() if isinstance(item, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_TYPED_WORDS] = list(args)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise self._with_advice(ctx, error) from None

    def _with_advice(self, ctx: click.Context, error: click.UsageError) -> click.UsageError:
        """The error, with the command that was meant in place of click's own guess."""
        from tray_sentry.cli import guesses

        advice = guesses.advice(self, ctx.meta[_TYPED_WORDS])
        if not advice:
            return error
        cause = error.format_message()
        if isinstance(error, click.NoSuchCommand | click.NoSuchOption):
            cause = error.message
        return click.UsageError(f"{cause}\n{runnable(advice)}", error.ctx)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        ctx.meta[_CHANGES] = _asks_for_a_change(args[0], args[1:]) and is_valid(self, args)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            commands = [self.get_command(ctx, name) for name in names]
            rows = [(f"{command.name:<11}", command.get_short_help_str(200)) for command in commands if command]
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise self._with_advice(ctx, error) from None
        except (ConfigError, BadPath) as error:
            raise Failure(str(error), Exit.BAD_INPUT) from None
        except BrokenPipeError:
            raise
        except Refused as error:
            raise Failure(f"{describe(error)} {error.command_hint}".strip()) from None
        except OSError as error:
            raise Failure(describe(error)) from None


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": HELP_OPTIONS})
@click.version_option(__version__, prog_name="tray-sentry", message="%(prog)s %(version)s")
@click.option("--claude-dir", metavar="DIR", help="Claude Code's folder, in place of $CLAUDE_CONFIG_DIR.")
@click.option("--state-dir", metavar="DIR", help="Where tray-sentry keeps its own files.")
@click.pass_context
def cli(context: click.Context, claude_dir: str | None, state_dir: str | None) -> None:
    """Gives each Claude Code session its project's memory, and tells you when one lacks something.

    With no command it runs in the tray, after a short welcome the first time.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if claude_dir:
        os.environ["CLAUDE_CONFIG_DIR"] = os.path.abspath(os.path.expanduser(claude_dir))
    if state_dir:
        os.environ[state.VARIABLE] = os.path.abspath(os.path.expanduser(state_dir))
    if context.invoked_subcommand not in _SILENT_ABOUT_INTERRUPTION:
        _mention_interrupted_rescue()
    if context.meta.get(_CHANGES):
        _make_waiting_moves()
    if context.invoked_subcommand is None:
        from tray_sentry.cli.daemon import run

        context.invoke(run, welcome=True)


def _make_waiting_moves() -> None:
    from tray_sentry.state import inbox, move_requests

    if move_requests.pending() and not inbox.DAEMON.is_running():
        from tray_sentry.actions.moves import live

        for result in live.move_exited():
            warn(" ".join([result.text, *(f"To go on with it: {command}" for command in result.data)]))


def _mention_interrupted_rescue() -> None:
    if os.path.exists(state.own_files().journals):
        from tray_sentry.actions.moves import undo

        if undo.is_interrupted():
            news = Interrupted("A rescue was interrupted.")
            warn(f"{news} {news.command_hint}")

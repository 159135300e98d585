"""The `tray-sentry` command."""

import sys


def main() -> None:
    # A frozen build has no interpreter to run the hook's launcher with, so it answers to the launcher's name.
    if sys.argv[1:2] == ["tray_sentry_hook"]:
        from tray_sentry import hook

        hook.main(sys.argv[2], sys.argv[3:])

    from tray_sentry.cli.main import cli

    cli(_arguments(), prog_name="tray-sentry", windows_expand_args=False)


def _arguments() -> list[str]:
    if sys.platform != "win32":
        return sys.argv[1:]
    from tray_sentry.cli.common import Exit, warn
    from tray_sentry.errors import BadPath
    from tray_sentry.system.windows import arguments

    try:
        return arguments.repaired(sys.argv[1:])
    except BadPath as error:
        warn(f"Error: {error}")
        sys.exit(Exit.BAD_INPUT)


if __name__ == "__main__":
    main()

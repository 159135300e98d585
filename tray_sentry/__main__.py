"""The `tray-sentry` command."""

import sys


def main() -> None:
    # A frozen build has no interpreter to run the hook's launcher with, so it answers to the launcher's name.
    if sys.argv[1:2] == ["tray_sentry_hook"]:
        from tray_sentry import hook

        hook.main(sys.argv[2], sys.argv[3:])

    from tray_sentry.cli.main import cli

    cli(prog_name="tray-sentry")


if __name__ == "__main__":
    main()

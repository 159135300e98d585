"""The demo."""

import os
import signal

import click

from tray_sentry.actions.demo.show import run
from tray_sentry.window import appearance


@click.command()
@click.option("--seconds", type=float, help="End by itself after this long.")
def demo(seconds: float | None) -> None:
    """Try it on made-up sessions. Nothing of yours is touched."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ[appearance.VARIABLE] = appearance.wanted()  # The desktop's own setting lives in the real user folder.
    run(seconds, click.echo)

"""The hidden commands, which the plugin, a Windows notification's buttons and the daemon run."""

import json
import sys

import click


@click.command("answer-plugin", hidden=True)
def answer_plugin() -> None:
    from tray_sentry.actions.plugin import conversation

    click.echo(json.dumps(conversation.answer(json.loads(sys.stdin.buffer.read()))))


@click.command("follow-link", hidden=True)
@click.argument("link")
def follow_link(link: str) -> None:
    from tray_sentry.actions import processes

    processes.follow_link(link)


@click.command("review", hidden=True)
def review() -> None:
    from tray_sentry.daemon.review import as_bytes

    sys.stdout.buffer.write(as_bytes())

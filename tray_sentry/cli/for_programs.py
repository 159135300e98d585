"""The hidden commands, which the plugin, a Windows notification's buttons and the daemon run."""

import json
import sys

import click


@click.command("answer-plugin", hidden=True)
def answer_plugin() -> None:
    from tray_sentry.actions.plugin import conversation

    question = json.loads(sys.stdin.buffer.read())
    answer = conversation.answer(question)
    click.echo(json.dumps(answer))


@click.command("follow-link", hidden=True)
@click.argument("link")
def follow_link(link: str) -> None:
    from tray_sentry.actions import processes

    processes.follow_link(link)


@click.command("review", hidden=True)
def review() -> None:
    from tray_sentry.actions.review import carry_out

    sys.stdout.buffer.write(carry_out())

"""The doctor's report."""

import sys

import click

from tray_sentry.actions.doctor.check import Check, Status
from tray_sentry.actions.doctor.examination import examine_or_give_up, send_test_notification
from tray_sentry.cli.common import Exit, has_terminal, json_option, print_json, warn

_MARKS = {Status.OK: ("ok", "green"), Status.FAILED: ("FAIL", "red"), Status.OFF: ("off", "yellow")}
_REMEDY_INDENT = 22


def _self_test() -> list[Check]:
    from tray_sentry.actions.doctor import self_test

    warn("Trying each part in a throw-away user folder. The report holds no personal paths.")
    checks = list(self_test.run(warn, patience=60 if has_terminal() else 10))
    return [Check("System", Status.OK, self_test.heading()), *checks]


@click.command()
@json_option
@click.option("--notify", is_flag=True, help="Also send a test notification.")
@click.option("--self-test", is_flag=True, help="Try each part on made-up data, and print a report for a bug.")
def doctor(as_json: bool, notify: bool, self_test: bool) -> None:
    """Check the whole installation, and say how to fix it."""
    checks = _self_test() if self_test else examine_or_give_up()
    is_well = all(check.status != Status.FAILED for check in checks)
    if as_json:
        print_json({"ok": is_well, "checks": [check.as_json() for check in checks]})
    else:
        for check in checks:
            _print(check)
    if notify and not self_test:
        send_test_notification()
    sys.exit(Exit.OK if is_well else Exit.FINDING_OR_REFUSAL)


def _print(check: Check) -> None:
    word, colour = _MARKS[check.status]
    mark = click.style(f"{word:<4}", colour, bold=True)
    click.echo(f"{mark}  {check.label:<15} {check.message}")
    if check.remedy_with_command:
        click.echo(" " * _REMEDY_INDENT + check.remedy_with_command)

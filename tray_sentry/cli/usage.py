"""Whether a command line is right, found out without running it."""

import click

HELP_OPTIONS = ["-h", "--help"]


def is_valid(command: click.Command, words: list[str]) -> bool:
    """`words` are what follows the name of `command`."""
    if isinstance(command, click.Group):
        return _is_valid_in_group(command, words)
    if any(word in HELP_OPTIONS for word in words):
        return True
    try:
        command.make_context(command.name, list(words)).close()
    except click.UsageError:
        return False
    return True


def _is_valid_in_group(group: click.Group, words: list[str]) -> bool:
    context = click.Context(group, help_option_names=HELP_OPTIONS)
    try:
        _, rest, _ = group.make_parser(context).parse_args(list(words))
    except click.UsageError:
        return False
    if not rest:
        return group.invoke_without_command or any(word in HELP_OPTIONS for word in words)
    command = group.get_command(context, rest[0])
    return command is not None and is_valid(command, rest[1:])

"""The names that scripts are written against."""

import re

import click
import pytest

from tests.support.needs import REPOSITORY, posix_only
from tests.support.world import shown
from tray_sentry import __version__
from tray_sentry.cli.main import cli

NAMES = cli.list_commands(click.Context(cli))


@pytest.mark.parametrize("name", NAMES)
def test_each_command_has_help_and_is_in_the_manual_with_its_flags(world, name):
    manual = (REPOSITORY / "docs/commands.md").read_text("utf-8")
    assert f"  {name} " in world.cli("--help").stdout
    flags = set(re.findall(r"(?<= )--[a-z-]+", world.cli(name, "--help").stdout)) - {"--help"}
    rows = "".join(row for row in manual.splitlines() if row.startswith(f"| `{name}"))
    assert rows
    assert not [flag for flag in flags if flag not in rows]


def test_version(world):
    assert world.run("--version").stdout == f"tray-sentry {__version__}\n"


def test_check_has_its_keys_and_exit_codes(world):
    assert world.json("check", f"{world.elsewhere}/") == {
        "status": "homeless",
        "start_dir": str(world.elsewhere),
        "home": str(world.home),
        "history_dir": str(world.bucket(world.elsewhere)),
        "memory_dir": str(world.bucket(world.elsewhere) / "memory"),
        "loses": ["memory", "history"],
        "project": None,
        "moved_from": None,
        "clone_of": None,
        "loaded": None,
        "not_loaded": [],
    }
    for arguments, code in (([world.home], 0), ([world.elsewhere], 1), (["--nope"], 2), ([world.config], 2)):
        world.cli("check", *arguments, code=code)


@pytest.mark.parametrize("command", ["check", "sessions", "audit", "status", "home list", "rescue x", "setup --yes"])
def test_a_config_that_cannot_be_understood_is_exit_2_with_file_and_cause(world, command):
    world.write(world.config, '{"nodes": {"BOX": "relative"}}')
    result = world.cli(*command.split(), code=2)
    assert result.stdout == ""
    assert f"{shown(world.config)}: line 1" in result.stderr


@posix_only
@pytest.mark.parametrize("command", ["sessions", "audit", "rescue {id} --dry-run", "check {folder}"])
def test_names_stay_text_in_any_encoding(world, command):
    folder = world.folder("w/a\n\x1b[31m\u202e[red]:smile:新聞")
    session = world.session(folder, age=28 * 86400).stem
    words = [word.format(id=session, folder=folder) for word in command.split()]
    assert r"a\n\x1b[31m\u202e[red]:smile:新聞" in world.run(*words).stdout
    assert r"[red]:smile:\u65b0\u805e" in world.run(*words, PYTHONIOENCODING="cp1252").stdout

"""A command that starts Claude Code keeps a second profile, whose sessions and memory the usual one does not have."""

import json
import os
import re
import subprocess

import pytest

from tests.support.needs import posix_only

pytestmark = posix_only


@pytest.fixture
def second(world, monkeypatch):
    world.claude_dir = world.folder("user/claude at work")
    world.projects = world.claude_dir / "projects"
    world.config = world.claude_dir / world.config.name
    world.configure()
    world.env["CLAUDE_CONFIG_DIR"] = str(world.claude_dir)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(world.claude_dir))
    return world.claude_dir


def profiles_started_by(world, text):
    """Runs each command in a new shell, which knows nothing of the second profile."""
    program = world.write(world.root / "bin/claude", '#!/bin/sh\necho "$CLAUDE_CONFIG_DIR"\n')
    program.chmod(0o755)
    env = {"HOME": str(world.user), "PATH": f"{program.parent}:{os.defpath}"}
    commands = re.findall(r"cd [^`\n]* && [^`\n]*", text)
    return {subprocess.check_output(["sh", "-c", each], env=env, text=True, timeout=30).strip() for each in commands}


@pytest.mark.parametrize("has_several_homes", [False, True])
def test_the_warning(world, second, has_several_homes):
    if has_several_homes:
        world.configure(world.home, world.elsewhere)
    assert profiles_started_by(world, world.hook(world.user)["systemMessage"]) == {str(second)}


def test_a_move_and_the_word_that_it_leaves(world, second):
    world.session(world.elsewhere, age=900)
    latest = world.session(world.elsewhere)
    assert profiles_started_by(world, world.cli("rescue", latest.stem, "--yes").output) == {str(second)}
    said = world.hook(world.elsewhere, source="resume")["systemMessage"]
    assert "--resume" in said
    assert profiles_started_by(world, said) == {str(second)}


def test_open_without_a_terminal(world, second):
    world.env["SSH_CONNECTION"] = "so that there is no desktop"
    done = world.run("open")
    assert profiles_started_by(world, done.stdout + done.stderr) == {str(second)}


def test_the_usual_profile_is_not_named(world):
    assert "CLAUDE_CONFIG_DIR" not in json.dumps(world.hook(world.user))

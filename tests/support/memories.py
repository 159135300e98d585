"""A vault of agents, and ways to see whose memory is whose."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from tests.support.needs import program
from tests.support.world import snapshot

SETTINGS = ".claude/settings.local.json"


def vault_of(world, count, is_listed=True, with_notes=True):
    """Agents that have been at work, each in a folder, before someone ran `git init` above them."""
    vault = world.folder("user/vault")
    agents = [vault / "sessions" / f"agent{number:02}" for number in range(count)]
    for agent in agents:
        world.write(agent / "task.txt", agent.name)
        world.session(agent, age=3600)
        if with_notes:
            world.notes(agent, **{f"of-{agent.name}": agent.name, "role": f"role of {agent.name}"})
    world.repository(vault)
    if is_listed:
        world.configure(vault / "sessions" / "*")
    else:
        world.automatic()
    return vault, agents


def memory_of(world, folder):
    return Path(world.json("check", folder)["memory_dir"])


def notes_of(world, folder):
    """What a session there can read, by name. The index must list exactly those."""
    memory = memory_of(world, folder)
    found = {path.stem: path.read_text() for path in memory.glob("*.md")}
    assert set(re.findall(r"\]\((.*?)\.md\)", found.pop("MEMORY", ""))) == set(found)
    return found


def findings(world):
    return world.json("audit")["findings"]


def kinds(world):
    return [finding["kind"] for finding in findings(world)]


def warning(world, folder):
    return (world.hook(folder) or {}).get("systemMessage", "")


def obey(world, message, name):
    """Runs the first command of that name that a message offers."""
    command = re.search(rf"`[^`]*?tray.sentry\S* ({name} [^`]*)`", message)[1]
    if os.name == "nt":
        return world.cli(*(word.strip("'") for word in shlex.split(command, posix=False)), "--yes")
    return world.cli(*shlex.split(command), "--yes")


def git_status(world, folder):
    command = [program("git"), "status", "--porcelain"]
    return subprocess.run(command, cwd=folder, env=world.env, capture_output=True, check=True, timeout=60).stdout


def everything(world):
    """All in the user's folder but git's and our own files, and what was chosen."""
    state = world.state.relative_to(world.user).parts[0]
    kept = {}
    for path, content in snapshot(world.user).items():
        parts = Path(path).parts
        is_gits = ".git" in parts and parts[-1] != "exclude"
        is_a_choice = parts[-2:-1] == ("memory-choices",)
        if is_a_choice or not (is_gits or parts[0] == state):
            kept[path] = content
    return kept

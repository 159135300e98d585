"""Forks and branches, which have the memory that was added to their parent, in the real Claude Code."""

import json
import re

import pytest

from tests.end_to_end.test_following import Machine, read, times
from tests.support.claude import CURRENT, program
from tests.support.world import until
from tray_sentry.integrations.plugin import OLDEST_CLIENT


@pytest.fixture
def machine(world, claude):
    return Machine(world, claude)


@pytest.mark.parametrize("was_compacted", [False, True])
def test_a_fork_keeps_what_its_parent_was_given(machine, world, was_compacted):
    app = machine.app(world.user)
    app.send("/home +shop")
    app.turn("first")
    if was_compacted:
        app.send("/compact")
        app.turn("second")
    app.close()
    fork = machine.app(world.user, "-c", "--fork-session")
    assert times(fork.turn("third"), "CART") == 1
    assert fork.id != app.id
    assert "memory" not in next(each["loses"] for each in world.json("sessions", "--all") if each["id"] == fork.id)
    fork.send("/compact")
    assert times(fork.turn("fourth"), "CART") == 1


def parent_in_the_users_folder(machine, has_it):
    """Another session was given the memory in either case."""
    other = machine.app(machine.world.user)
    other.send("/home +shop")
    other.turn("elsewhere")
    other.close()
    parent = machine.app(machine.world.user)
    if has_it:
        parent.send("/home +shop")
    parent.turn("first")
    parent.close()
    return parent.id


def new_warnings(request):
    """Those since the parent's last answer."""
    since = json.dumps(request["messages"]).rpartition("Understood.")[2]
    return re.findall(r"\[workdir-sentry\] WARNING.*?/home", since)


@pytest.mark.parametrize("release", [CURRENT, OLDEST_CLIENT])
@pytest.mark.parametrize("has_it", [True, False])
def test_a_fork_is_said_to_lack_the_memory_only_if_it_does(machine, world, claude, has_it, release):
    claude.command = program(release)
    world.configure(machine.shop)
    parent = parent_in_the_users_folder(machine, has_it)
    terminal = machine.terminal(world.user, "--resume", parent, "--fork-session")
    until(lambda: "WARNING" in terminal.screen().partition("Understood.")[2])
    request = machine.turn("second")
    said = terminal.expect("This session belongs in shop").partition("Understood.")[2]
    assert said.count("WARNING") == 1, said
    assert len(re.findall("Not loaded: [^.]*memory", said)) == (0 if has_it else 2), said
    (warning,) = new_warnings(request)
    assert ("memory" in warning) != has_it, warning
    assert times(request, "CART") == has_it


@pytest.mark.parametrize("has_it", [True, False])
def test_so_is_a_fork_in_an_app(machine, world, has_it):
    parent = parent_in_the_users_folder(machine, has_it)
    fork = machine.app(world.user, "--resume", parent, "--fork-session")
    (warning,) = new_warnings(fork.turn("second"))
    assert ("memory" in warning) != has_it, warning
    assert ("No project's memory is loaded" in fork.shown()) != has_it
    assert ("This session is filed under" in fork.shown()) == has_it
    assert not new_warnings(fork.turn("third"))


@pytest.mark.parametrize("has_it", [True, False])
def test_so_is_a_branch(machine, world, has_it):
    terminal = machine.terminal(world.user)
    machine.turn("first", *[read(machine.shop / "CLAUDE.md")] * has_it)
    terminal.enter("/branch")
    until(lambda: "NOTE:" in terminal.screen().partition("Understood.")[2] or "WARNING" in terminal.screen())
    request = machine.turn("second")
    assert times(request, "CART") == has_it
    (warning,) = new_warnings(request)
    assert ("memory" in warning) != has_it, warning
    said = terminal.screen().partition("Understood.")[2]
    assert ("No project's memory" in said) != has_it, said


def test_a_fork_is_not_warned_while_the_hook_is_off(machine, world):
    parent = parent_in_the_users_folder(machine, has_it=False)
    world.cli("hook", "off")
    fork = machine.app(world.user, "--resume", parent, "--fork-session")
    assert not new_warnings(fork.turn("second"))
    assert "No project's memory" not in fork.shown()


def test_a_forks_warning_does_not_reach_the_next_conversation(machine, world):
    parent = parent_in_the_users_folder(machine, has_it=False)
    fork = machine.app(world.user, "--resume", parent, "--fork-session")
    fork.send("/clear")
    assert len(new_warnings(fork.turn("second"))) == 1


@pytest.mark.parametrize("are_listed", [True, False])
def test_a_fork_without_the_memory_is_warned_whatever_other_sessions_were_given(machine, world, are_listed):
    if are_listed:
        world.configure(machine.shop, machine.blog)
    parent = machine.app(machine.shop)
    parent.turn("first")
    parent.close()
    other = machine.app(machine.shop)
    other.send("/home +blog")
    other.turn("elsewhere")
    other.close()
    fork = machine.app(world.user, "--resume", parent.id, "--fork-session")
    assert "[workdir-sentry] WARNING" in json.dumps(fork.turn("second"))


def test_a_fork_in_a_terminal_at_home_keeps_it(machine):
    parent = machine.app(machine.blog)
    parent.send("/home +shop")
    parent.turn("first")
    parent.close()
    terminal = machine.terminal(machine.blog, "-c", "--fork-session")
    terminal.enter("/compact")
    terminal.expect("Compacted")
    assert times(machine.turn("second"), "CART") == 1


def test_a_branch_that_is_compacted_at_once_keeps_it(machine):
    terminal = machine.terminal(machine.blog)
    terminal.enter("/home +shop")
    terminal.expect("Added shop's memory")
    machine.turn("first")
    terminal.enter("/branch")
    terminal.expect("Branched")
    terminal.enter("/compact")
    terminal.expect("Compacted")
    assert times(machine.turn("second"), "CART") == 1

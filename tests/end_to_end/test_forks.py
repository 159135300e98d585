"""Forks and branches, which have the memory that was added to their parent, in the real Claude Code."""

import json
import re
import sys
import uuid

import pytest

from tests.end_to_end.test_following import Machine, read, times, write
from tests.support.claude import CURRENT, OLD, program
from tests.support.world import until
from tray_sentry.integrations.plugin import OLDEST_CLIENT

PATIENT_DAEMON = """
from tray_sentry.__main__ import main
from tray_sentry.daemon import new_forks
new_forks.WAITS_FOR_THE_PLUGIN = 60
main()
"""
"""So that what it reports does not depend on how busy the machine is."""


@pytest.fixture
def machine(world, claude):
    return Machine(world, claude)


@pytest.mark.parametrize("release", [CURRENT, OLDEST_CLIENT])
@pytest.mark.parametrize("was_compacted", [False, True])
def test_a_fork_keeps_what_its_parent_was_given(machine, world, claude, was_compacted, release):
    claude.command = program(release)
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


@pytest.mark.parametrize("way", ["fork", "fork of a fork", "moved there"])
def test_a_projects_conversation_that_is_forked_elsewhere_gets_only_its_own(machine, world, way):
    terminal = machine.terminal(world.user if way == "moved there" else machine.shop)
    machine.turn("first")
    if way == "moved there":
        terminal.enter("/home shop")
        terminal.expect("Moved to shop")
        machine.turn("again")
    machine.exit()
    fork = machine.app(world.user, "--resume", machine.listed()["id"], "--fork-session")
    if way == "fork of a fork":
        fork.turn("second")
        fork.close()
        fork = machine.app(world.user, "-c", "--fork-session")
    assert times(fork.turn("third", read(machine.client / "CLAUDE.md")), "SECRET") == 0
    fork.turn("fourth", read(machine.shop / "CLAUDE.md"))
    assert "Added shop's memory" in fork.shown()


@pytest.mark.parametrize("way", ["compacted", "compacted elsewhere", "of an old release"])
def test_a_fork_that_does_not_show_where_it_began_gets_only_what_is_asked_for(machine, world, claude, way):
    parent = str(uuid.uuid4())
    if way == "of an old release":
        claude.command = program(OLD)
        claude.interactive(machine.shop, "--session-id", parent, "first").expect("Understood.")
        transcript = world.bucket(machine.shop) / f"{parent}.jsonl"
        until(lambda: transcript.exists() and "Understood." in transcript.read_text())
        claude.command = program(CURRENT)
    else:
        app = machine.app(machine.shop, "--session-id", parent)
        app.turn("first")
        app.close()
        app = machine.app(machine.shop if way == "compacted" else world.user, "--resume", parent)
        app.turn("go on")
        app.send("/compact")
        app.turn("again")
        app.close()
    fork = machine.app(world.user, "--resume", parent, "--fork-session")
    assert times(fork.turn("second", read(machine.client / "CLAUDE.md")), "SECRET") == 0
    fork.send("/home +client")
    assert times(fork.turn("third"), "SECRET") == 1


def test_a_fork_of_a_stray_still_gets_any_projects(machine, world):
    parent = machine.app(world.user)
    parent.turn("first", write(machine.shop / "a.py"))
    parent.close()
    fork = machine.app(world.user, "-c", "--fork-session")
    assert times(fork.turn("second", read(machine.blog / "CLAUDE.md")), "POST") == 1


@pytest.mark.parametrize("has_it", [True, False])
@pytest.mark.parametrize("way", ["fork", "branch"])
def test_the_daemon_says_what_a_fork_really_lacks(machine, world, way, has_it):
    world.configure(machine.shop)
    parent = parent_in_the_users_folder(machine, has_it)
    daemon = world.daemon([sys.executable, "-c", PATIENT_DAEMON, "run", "--no-tray", "--json"])
    daemon.settle()
    if way == "fork":
        machine.terminal(world.user, "--resume", parent, "--fork-session")
    else:
        machine.terminal(world.user, "--resume", parent).enter("/branch")
    (fork,) = until(lambda: {each["id"] for each in world.json("sessions") if each["live"]} - {parent})
    assert ("memory" in daemon.expect(event="session", id=fork)["loses"]) != has_it


def test_a_branch_keeps_its_parents_answers(machine, world):
    terminal = machine.terminal(world.user)
    machine.turn("first")
    terminal.enter("/home --without client")
    terminal.expect("stays out")
    terminal.enter("/home +shop")
    terminal.expect("Claude gets it with your next prompt")
    terminal.enter("/branch")
    terminal.expect("Branched")
    request = machine.turn("second", read(machine.client / "CLAUDE.md"))
    assert [times(request, note) for note in ("CART", "SECRET")] == [1, 0]


def test_the_end_of_an_index_that_a_search_quoted_counts_for_nothing(machine, world):
    other = machine.app(world.user)
    other.turn("elsewhere", read(machine.client / "CLAUDE.md"))
    other.close()
    transcript = world.bucket(world.user) / f"{other.id}.jsonl"
    search = "Bash", {"command": f"grep -ohE '.{{4}}.workdir-sentry. End.{{40}}' {transcript}"}
    app = machine.app(machine.shop, "--allowedTools", "Bash")
    assert "End of the added index" in json.dumps(app.turn("first", search))
    app.close()
    fork = machine.app(machine.shop, "-c", "--fork-session")
    fork.send("/compact")
    assert times(fork.turn("second"), "SECRET") == 0
    app = machine.app(machine.shop, "--resume", app.id)
    app.send("/home +client")
    assert times(app.turn("third"), "SECRET") == 1


def test_a_fork_says_once_that_tray_sentry_cannot_be_reached_and_does_not_keep_asking(machine, world):
    parent = parent_in_the_users_folder(machine, has_it=False)
    questions = world.write(world.root / "questions")
    broken = [["sh", "-c", f"cat >> {questions}"]]
    world.write(world.claude_dir / "skills/tray-sentry/programs.json", json.dumps(broken))
    fork = machine.app(world.user, "--resume", parent, "--fork-session")
    fork.turn("second")
    for prompt in ("third", "fourth", "fifth"):
        fork.turn(prompt)
    assert fork.shown().count("tray-sentry could not be reached") == 1
    assert questions.read_text().count('"carried"') in (1, 2)


def test_a_fork_whose_first_question_fails_keeps_the_memory(machine, world):
    parent = parent_in_the_users_folder(machine, has_it=True)
    programs = world.claude_dir / "skills/tray-sentry/programs.json"
    working = programs.read_text()
    world.write(programs, '[["false"]]')
    terminal = machine.terminal(world.user, "--resume", parent, "--fork-session")
    terminal.expect("could not be reached")
    world.write(programs, working)
    machine.turn("second")
    terminal.expect("This session is filed under")
    terminal.enter("/compact")
    terminal.expect("Compacted")
    assert times(machine.turn("third"), "CART") == 1


def test_a_move_before_the_first_prompt_overrules_what_the_hook_said(machine, world):
    parent = parent_in_the_users_folder(machine, has_it=False)
    terminal = machine.terminal(world.user, "--resume", parent, "--fork-session")
    terminal.enter("/home shop")
    terminal.expect("Moved to shop")
    sent = json.dumps(machine.turn("second"))
    of_the_move = re.search(r"has just moved.*?come with this prompt", sent)[0]
    assert f"{world.bucket(machine.shop)}/memory" in of_the_move
    assert "overrules" in of_the_move

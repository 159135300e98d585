"""The real Claude Code's cleanup, and a real session that is killed."""

import contextlib
import json
import os
import re
import signal
import subprocess
from typing import NamedTuple

import psutil
import pytest

from tests.daemon.test_faults import in_namespace
from tests.support.needs import linux_only
from tests.support.terminal import Terminal
from tests.support.world import COMMAND, until

pytestmark = linux_only
AGES = (3, 10, 20, 40, 100)
USER = "profile/settings.json"
SHARED = "repo/.claude/settings.json"
LOCAL = "repo/.claude/settings.local.json"
MANAGED = "etc/claude-code/managed-settings.json"


class Case(NamedTuple):
    days: dict
    """By file."""
    limit: int
    start: str = "repo"
    keeps_history: bool = False


CASES = {
    "nowhere": Case({}, 30),
    "user": Case({USER: 60}, 60),
    "project": Case({USER: 3650, SHARED: 7}, 7),
    "local": Case({USER: 3650, LOCAL: 14}, 14),
    "local over project": Case({USER: 60, SHARED: 7, LOCAL: 60}, 60),
    "a subfolder's": Case({USER: 60, "repo/sub/.claude/settings.json": 7}, 7, start="repo/sub"),
    "the root's local over a subfolder's": Case(
        {USER: 60, LOCAL: 14, "repo/sub/.claude/settings.local.json": 7}, 14, start="repo/sub"
    ),
    "managed": Case({USER: 3650, LOCAL: 7, MANAGED: 14}, 14),
    "managed in parts": Case({MANAGED: 7, "etc/claude-code/managed-settings.d/10-team.json": 60}, 60),
    "keep_history in a worktree": Case({SHARED: 7}, 3650, start="tree", keeps_history=True),
}


class Trial:
    """A profile and a repository of its own. Managed settings stand in an /etc that only its processes see."""

    def __init__(self, world, claude, number, case):
        self.world = world
        self.folder = world.folder(f"case{number}")
        self.profile = world.folder(self.folder / "profile")
        self.env = {"CLAUDE_CONFIG_DIR": str(self.profile)}
        for name, days in case.days.items():
            world.write(self.folder / name, json.dumps({"cleanupPeriodDays": days}))
        world.git(world.repository(self.folder / "repo"), "worktree", "add", self.folder / "tree")
        self.prefix = []
        if MANAGED in case.days:
            self.prefix = in_namespace(f"cp /etc/passwd {self.folder}/etc && mount --bind {self.folder}/etc /etc")
        start = self.folder / case.start
        world.session(start, self.profile / "projects" / world.bucket(start).name)
        bucket = self.profile / "projects" / world.bucket(world.elsewhere).name
        self.conversations = {age: world.session(world.elsewhere, bucket, age=age * 86400) for age in AGES}
        self.of_the_app = world.session(world.elsewhere, bucket, age=100 * 86400, entrypoint="claude-desktop")
        if case.keeps_history:
            self.run("prefs", "keep_history", "on")
        checks = json.loads(self.run("doctor", "--json"))["checks"]
        message = next(check["message"] for check in checks if check["name"] == "History")
        self.verdict = int(re.search(r"([\d,]+) days after", message)[1].replace(",", ""))
        command = [*self.prefix, *claude.command, "-p", "hello"]
        self.process = world.spawn(command, claude.env | self.env, cwd=start, stdout=subprocess.DEVNULL)

    def run(self, *words):
        env = self.world.env | self.env
        return subprocess.run([*self.prefix, *COMMAND, *words], env=env, capture_output=True, timeout=120).stdout


def wait_for_the_cleanup(profile):
    until((profile / ".last-cleanup").exists, 180)


def test_the_doctors_verdict_is_what_the_cleanup_does_wherever_the_setting_stands(world, claude):
    claude.may_answer.clear()  # Each session lasts until it has cleaned up.
    trials = {name: Trial(world, claude, number, case) for number, (name, case) in enumerate(CASES.items())}
    for trial in trials.values():
        wait_for_the_cleanup(trial.profile)
    claude.may_answer.set()
    for name, trial in trials.items():
        assert trial.process.wait(120) == 0
        kept = [age for age, path in trial.conversations.items() if path.exists()]
        assert trial.verdict == CASES[name].limit, name
        assert kept == [age for age in AGES if age < trial.verdict], name
        assert trial.of_the_app.exists() == (MANAGED not in CASES[name].days), name


def test_with_keep_history_the_first_run_in_a_new_clone_deletes_nothing(world, claude):
    world.cli("hook", "on")
    world.cli("prefs", "keep_history", "on")
    old = world.session(world.home, age=100 * 86400)
    world.write(world.elsewhere / ".claude/settings.json", '{"cleanupPeriodDays": 7}')
    claude.may_answer.clear()
    command = [*claude.command, "-p", "hello"]
    process = world.spawn(command, claude.env, cwd=world.repository(world.elsewhere), stdout=subprocess.DEVNULL)
    wait_for_the_cleanup(world.claude_dir)
    claude.may_answer.set()
    assert process.wait(120) == 0
    assert old.exists()


def test_a_session_that_is_killed_in_its_first_turn_goes_on_by_what_the_next_start_says(world, claude):
    world.cli("checkpoints", "on")
    world.repository(world.home)
    claude.tool_calls.append(("Write", {"file_path": world.home / "half-done.py", "content": "x"}))
    claude.tool_calls.append(("Bash", {"command": "touch waiting; sleep 60"}))
    first = claude.interactive(world.home, "--permission-mode", "acceptEdits", "--allowedTools", "Bash")
    first.expect("accept edits")
    first.enter("Remember the word PELICAN.")
    until((world.home / "waiting").exists)
    (entry,) = world.claude_dir.glob("sessions/*.json")
    transcript = world.bucket(world.home) / f"{json.loads(entry.read_text())['sessionId']}.jsonl"
    until(lambda: transcript.exists() and "half-done.py" in transcript.read_text())
    kill_with_its_children(int(entry.stem))
    first.expect("exited with 137")

    second = claude.interactive(world.home)
    command = re.search(r"To go on with it, run `(.+?)`", second.expect("died in the middle of a turn"))[1]
    assert "half-done.py" in next((world.bucket(world.home) / "memory").glob("*_autosnap.md")).read_text()
    assert "Read it if it exists" in json.dumps(claude.turn(second, "What now?"))
    second.enter("/exit")
    second.expect("exited with 0")

    world.folder("bin").joinpath("claude").symlink_to(claude.command[0])
    env = claude.env | {"PATH": f"{world.root}/bin:{claude.env['PATH']}"}
    resumed = Terminal(world, ["sh", "-c", command], world.user, env)
    resumed.expect("PELICAN")
    sent = json.dumps(claude.turn(resumed, "Go on, please."))
    assert "PELICAN" in sent
    assert "half-done.py" in sent
    resumed.enter("/exit")
    resumed.expect("exited with 0")
    assert "died" not in claude.ask(world.home)
    assert not list((world.state / "at-work").iterdir())


@pytest.mark.parametrize(("steps", "has_died"), [(["Esc"], False), ([], True), (["Esc", "Enter"], True)])
def test_a_terminal_that_closes_before_any_answer_is_a_death_unless_the_turn_was_stopped(
    world, claude, steps, has_died
):
    world.cli("checkpoints", "on")
    world.cli("plugin", "on")
    claude.may_answer.clear()
    terminal = claude.interactive(world.home, "--permission-mode", "default")
    terminal.expect("for shortcuts")
    terminal.enter("PELICAN")
    (entry,) = world.claude_dir.glob("sessions/*.json")
    until(lambda: any(request.get("tools") for request in claude.requests))
    if "Esc" in steps:
        terminal.press("Escape")
        until(lambda: '"status":"idle"' in entry.read_text())
    if "Enter" in steps:  # Esc has put the prompt back.
        claude.requests.clear()
        terminal.enter(" again")
        until(lambda: any(request.get("tools") for request in claude.requests))
    until(lambda: any("PELICAN" in path.read_text() for path in world.bucket(world.home).glob("*.jsonl")))
    os.kill(int(entry.stem), signal.SIGHUP)
    terminal.expect("exited with")
    claude.may_answer.set()
    assert ("died" in claude.ask(world.home)) == has_died


def kill_with_its_children(pid):
    children = psutil.Process(pid).children(recursive=True)
    os.kill(pid, signal.SIGKILL)
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()


@pytest.mark.parametrize("limit", ["--max-turns=1", "--max-budget-usd=0.001"])
def test_a_run_that_reaches_its_limit_has_not_died(world, claude, limit):
    world.cli("checkpoints", "on")
    claude.tool_calls.append(("Bash", {"command": "true"}))
    claude.tokens_used.append(100_000)
    with pytest.raises(subprocess.CalledProcessError):
        claude.ask(world.home, limit)
    assert "died" not in claude.ask(world.home)


def test_the_command_goes_on_with_a_run_of_another_profile(world, claude):
    profile = world.folder("user/second profile")
    world.cli("profile", "add", profile)
    world.cli("checkpoints", "on")
    claude.tool_calls.append(("Bash", {"command": "touch waiting; sleep 60"}))
    command = [*claude.command, "-p", "PELICAN", "--allowedTools", "Bash"]
    env = claude.env | {"CLAUDE_CONFIG_DIR": str(profile)}
    process = world.spawn(command, env, cwd=world.home, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    until((world.home / "waiting").exists)
    process.terminate()
    process.wait(60)
    offered = re.search(r"To go on with it, run `(.+?)`", claude.ask(world.home, CLAUDE_CONFIG_DIR=str(profile)))[1]
    world.folder("bin").joinpath("claude").symlink_to(claude.command[0])
    env = claude.env | {"PATH": f"{world.root}/bin:{claude.env['PATH']}"}
    claude.requests.clear()
    subprocess.run(["sh", "-c", f"{offered} -p more"], env=env, stdin=subprocess.DEVNULL, timeout=120, check=True)
    assert "PELICAN" in claude.sent()

"""What else the real Claude Code ties to a session's folder works after each kind of move."""

import contextlib
import json
import re
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.support.world import snapshot, until

EDITING = ("--permission-mode", "acceptEdits")


def only_session(world):
    (transcript,) = world.projects.glob("*/*.jsonl")
    return transcript.stem


def edit(world, claude, folder, *paths):
    """A session of two turns, so that a snapshot names the files too."""
    for path in paths:
        world.write(path, "original")
        claude.tool_calls += [("Read", {"file_path": path}), ("Write", {"file_path": path, "content": "edited"})]
    terminal = claude.interactive(folder, *EDITING, "--add-dir", world.home)
    terminal.expect("❯")
    claude.turn(terminal, "first")
    claude.turn(terminal, "second")
    terminal.enter("/exit")
    terminal.expect("exited with 0")


def rewind_to_the_start(claude, folder):
    terminal = claude.interactive(folder, "-c")
    terminal.expect("Understood.")
    terminal.enter("/rewind")
    terminal.expect("(current)")
    terminal.press("Up", "Up")
    terminal.enter()
    terminal.expect("Restore code")
    terminal.enter()


def test_rewind_works_after_a_rescue_and_then_a_relink(world, claude):
    outside = world.elsewhere / "新 a.txt"
    new = world.root / "w/renamed"
    world.write(world.home / outside.name, "a namesake")
    claude.trust(world.elsewhere, world.home, new)
    edit(world, claude, world.elsewhere, outside, world.home / "b.txt")
    before = snapshot(world.projects)
    world.cli("rescue", only_session(world), "--yes")
    world.cli("undo", "--yes")
    assert snapshot(world.projects) == before

    world.cli("rescue", only_session(world), "--yes")
    world.home.rename(new)
    world.cli("relink", world.home, new, "--full", "--yes")
    rewind_to_the_start(claude, new)
    until(lambda: outside.read_text() == (new / "b.txt").read_text() == "original")
    assert (new / outside.name).read_text() == "a namesake"


def folder_on_resuming(world, claude, folder, session_id):
    claude.tool_calls.append(("Bash", {"command": "pwd > where"}))
    claude.ask(folder, "--resume", session_id, "--allowedTools", "Bash")
    (written,) = world.root.glob("w/**/where")
    return written.parent


@pytest.mark.parametrize("flags", [[], ["--full"]])
@pytest.mark.parametrize("way_in", ["option", "tool"])
def test_a_worktree_session_resumes_in_its_worktree_after_a_relink(world, claude, way_in, flags):
    old = world.repository(world.home)
    new = world.root / "w/renamed"
    if way_in == "option":
        claude.ask(old, "-w", "feature")
    else:
        claude.tool_calls.append(("EnterWorktree", {"name": "feature"}))
        claude.ask(old, "--allowedTools", "EnterWorktree")
    old.rename(new)
    world.cli("relink", old, new, *flags, "--yes")
    assert folder_on_resuming(world, claude, new, only_session(world)) == new / ".claude/worktrees/feature"


def test_a_worktree_session_that_is_rescued_resumes_where_it_was_sent(world, claude):
    claude.ask(world.repository(world.elsewhere), "-w", "feature")
    session_id = only_session(world)
    assert "leaves the worktree" in world.cli("rescue", session_id, "--to", world.home, "--yes").output
    assert folder_on_resuming(world, claude, world.home, session_id) == world.home


def test_the_model_is_told_where_its_saved_outputs_are(world, claude):
    world.cli("setup", "--yes", "--no-start", "--no-autostart")
    claude.tool_calls.append(("Bash", {"command": "seq 1 30000"}))
    claude.ask(world.elsewhere, "--allowedTools", "Bash")
    world.cli("rescue", only_session(world), "--yes")
    (saved,) = world.projects.glob("*/*/tool-results/*")
    (named,) = set(re.findall(r'saved earlier[^"]*"(.*?)\\"', claude.ask(world.home, "-c")))
    assert Path(named) == saved.parent


def test_a_rescue_names_the_scheduled_tasks_that_stay(world, claude):
    claude.tool_calls.append(("CronCreate", {"cron": "1 1 1 1 *", "prompt": "SECRET", "durable": True}))
    claude.ask(world.elsewhere, "--allowedTools", "CronCreate")
    output = world.cli("rescue", only_session(world), "--dry-run").output
    assert "scheduled_tasks.json" in output
    assert "SECRET" not in output


class Job:
    def __init__(self, world, claude):
        self.world = world
        self.claude = claude

    def _run(self, *arguments, folder):
        command = [*self.claude.command, *map(str, arguments)]
        subprocess.run(command, cwd=folder, env=self.claude.env, check=True, capture_output=True, timeout=60)

    def start(self, folder, *arguments):
        self._run("--bg", "SECRET prompt", *arguments, folder=folder)
        until(lambda: any("Understood." in path.read_text() for path in self.world.projects.glob("*/*.jsonl")))
        self.id = only_session(self.world)

    def stop(self):
        self._run("stop", self.id[:8], folder=self.world.root)
        until(lambda: not self.world.json("sessions", "--all")[0]["live"])

    def attach(self):
        terminal = self.claude.interactive(self.world.root, "attach", self.id[:8])
        terminal.expect("shift+tab to cycle")
        return terminal

    def folder_on_attaching(self):
        self.attach().enter("!pwd > where")
        (written,) = until(lambda: list(self.world.root.glob("w/**/where")))
        return written.parent

    def end_the_supervisor(self):
        """It outlives `claude --bg`, and is known by this test's scratch home."""
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.exe() == self.claude.command[0] and process.environ().get("HOME") == str(self.world.user):
                    process.kill()


@pytest.fixture
def job(world, claude):
    offline = {name: value for name, value in claude.env.items() if name.startswith("ANTHROPIC") or "DISABLE" in name}
    world.write(world.settings, json.dumps({"env": offline}))  # A job that is reopened does not inherit these.
    job = Job(world, claude)
    yield job
    job.end_the_supervisor()


def test_a_background_job_is_moved_only_once_stopped_and_reopens_in_its_project(world, job):
    job.start(world.elsewhere)
    assert f"`claude stop {job.id[:8]}`" in world.cli("rescue", job.id, "--yes", code=1).stderr
    job.stop()
    world.cli("rescue", job.id, "--yes")
    assert "SECRET" not in next(world.state.glob("journals/*/done.json")).read_text()
    assert job.folder_on_attaching() == world.home


def test_a_background_job_in_a_worktree_reopens_there_after_a_relink(world, claude, job):
    old = world.repository(world.home)
    new = world.root / "w/renamed"
    job.start(old, "-w", "feature")
    job.stop()
    old.rename(new)
    world.cli("relink", old, new, "--full", "--yes")
    assert job.folder_on_attaching() == new / ".claude/worktrees/feature"


def test_a_background_job_in_a_worktree_reopens_where_a_rescue_sent_it(world, job):
    job.start(world.repository(world.elsewhere), "-w", "feature")
    job.stop()
    world.cli("rescue", job.id, "--to", world.home, "--yes")
    assert job.folder_on_attaching() == world.home


def test_a_running_background_job_moves_and_undo_takes_it_back_once_stopped(world, job):
    world.cli("setup", "--yes", "--no-start", "--no-autostart")
    job.start(world.elsewhere)
    terminal = job.attach()
    terminal.enter("/home")
    until(lambda: list(world.state.glob("journals/*/done.json")))
    job.stop()
    world.cli("undo", "--yes")
    assert job.folder_on_attaching() == world.elsewhere

"""What we claim about Claude Code, asked of the real program."""

import json
import os
import re
import shlex
import time
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.claude import OLD
from tests.support.needs import program
from tests.support.terminal import Terminal
from tests.support.world import until
from tray_sentry import system
from tray_sentry.claude.memory_index import first_lost_line
from tray_sentry.integrations import shell


def subfolder(world):
    return world.folder("w/proj/docs")


def subfolder_of_a_repository(world):
    world.repository(world.home)
    return subfolder(world)


def submodule(world):
    world.git(world.repository(world.home), "submodule", "add", world.repository(world.elsewhere), "vendor/lib")
    return world.home / "vendor/lib"


def worktree(world):
    world.git(world.repository(world.home), "worktree", "add", world.root / "w/feat")
    return world.root / "w/feat"


def worktree_of_a_bare_repository(world):
    world.git(world.root, "clone", "--bare", world.repository(world.elsewhere), "bare.git")
    world.git(world.root / "bare.git", "worktree", "add", world.root / "w/feat")
    return world.root / "w/feat"


def link(world):
    (world.root / "link").symlink_to(world.home)
    return world.root / "link"


def junk_git_above(world):
    world.write(world.root / "w/.git", "junk")
    return world.elsewhere


def long_name(world):
    return world.folder("w/é😀_" + "deep dir/" * 25)


def memory_chosen_by_the_user(world):
    world.write(world.settings, '{"autoMemoryDirectory": "~/mind"}')
    return world.elsewhere


def memory_chosen_locally(world):
    world.write(world.home / ".claude/settings.local.json", '{"autoMemoryDirectory": "~/mind"}')
    return world.home


def below_a_locally_chosen_memory(world):
    memory_chosen_locally(world)
    return subfolder_of_a_repository(world)


def below_a_projects_chosen_memory(world):
    world.write(world.home / ".claude/settings.json", '{"autoMemoryDirectory": "~/mind"}')
    return subfolder_of_a_repository(world)


def worktree_of_a_locally_chosen_memory(world):
    folder = worktree(world)
    memory_chosen_locally(world)
    return folder


def worktree_without_the_instructions(world, name="w/feat"):
    world.write(world.home / ".gitignore", "*.md")
    world.git(world.repository(world.home), "worktree", "add", world.root / name)
    return world.root / name


def inner_worktree_without_the_instructions(world):
    return worktree_without_the_instructions(world, "w/proj/.claude/worktrees/feat")


def instructions_in_agents_md(world):
    (world.home / "CLAUDE.md").rename(world.home / "AGENTS.md")
    return world.elsewhere


def instructions_in_rules(world):
    (world.home / "CLAUDE.md").rename(world.folder("w/proj/.claude/rules") / "a.md")
    return worktree_without_the_instructions(world)


def below_the_users_local_settings(world):
    world.write(world.claude_dir / "settings.local.json", '{"autoMemoryDirectory": "~/mind"}')
    return world.folder("user/notes")


def at_the_users_local_settings(world):
    return below_the_users_local_settings(world).parent


def settings_with_a_wrong_value(world):
    world.write(world.settings, '{"autoMemoryDirectory": "~/mind", "model": 3}')
    return world.home


def settings_with_text_after_them(world):
    world.write(world.settings, '{"autoMemoryDirectory": "~/mind"} // mine')
    return world.home


LAYOUTS = [
    worktree_without_the_instructions,
    inner_worktree_without_the_instructions,
    instructions_in_agents_md,
    instructions_in_rules,
    below_the_users_local_settings,
    at_the_users_local_settings,
    settings_with_a_wrong_value,
    settings_with_text_after_them,
    subfolder,
    subfolder_of_a_repository,
    submodule,
    worktree,
    worktree_of_a_bare_repository,
    link,
    junk_git_above,
    long_name,
    memory_chosen_by_the_user,
    memory_chosen_locally,
    below_a_locally_chosen_memory,
    below_a_projects_chosen_memory,
    worktree_of_a_locally_chosen_memory,
]


def assert_predicted(world, claude, folder, **env):
    predicted = json.loads(world.run("check", folder, "--json", **env).stdout)
    world.write(Path(predicted["memory_dir"]) / "MEMORY.md", "- PREDICTED-MEMORY")
    sent = claude.ask(folder, **env)
    assert "PREDICTED-MEMORY" in sent
    assert any(name.endswith(".jsonl") for name in os.listdir(predicted["history_dir"]))
    return predicted, sent


@pytest.mark.parametrize("layout", LAYOUTS)
def test_check_predicts_history_memory_and_instructions(world, claude, layout):
    world.write(world.home / "CLAUDE.md", "HOME-INSTRUCTIONS")
    predicted, sent = assert_predicted(world, claude, layout(world))
    assert ("HOME-INSTRUCTIONS" in sent) == ("instructions" not in predicted["loses"])
    assert [session["start_dir"] for session in world.json("sessions", "--all")] == [predicted["start_dir"]]


@pytest.mark.parametrize(
    "extra", [{}, *({"CLAUDE_CODE_PROJECT_DIR_NAME": n} for n in ("a_b-1", "a.b", "a b", "a" * 65))]
)
def test_check_predicts_another_profile(world, claude, extra):
    assert_predicted(world, claude, world.home, CLAUDE_CONFIG_DIR=str(world.folder("profile")), **extra)


@pytest.mark.parametrize("release", [{}, {"release": OLD}], ids=["current", "old"])
def test_the_hooks_line_reaches_the_model_and_the_store_reads_rightly(world, claude, release):
    world.cli("hook", "on")
    daemon = world.daemon()
    assert "workdir-sentry" not in claude.ask(world.home, **release)
    assert "[workdir-sentry] WARNING" in claude.ask(world.elsewhere, **release)
    (session,) = world.json("sessions")
    assert session["start_dir"] == str(world.elsewhere)
    assert world.json("audit")["by_status"] == {"home": 1, "homeless": 1}
    assert daemon.reported() == [session["id"]]


def test_the_environment_can_turn_memory_back_on(world, claude):
    world.write(world.settings, '{"autoMemoryEnabled": false}')
    assert_predicted(world, claude, world.home, CLAUDE_CODE_DISABLE_AUTO_MEMORY="0")


def test_the_first_lost_line_of_an_index_is_the_real_one(world, claude):
    lines = ["---", "a: b", "---", "<!-- c", "d -->", "", *(f"LINE-{number}." for number in range(7, 300))]
    index = world.write(world.bucket(world.home) / "memory/MEMORY.md", "\n".join(lines))
    lost, sent = first_lost_line(index.read_bytes()), claude.ask(world.home)
    assert f"LINE-{lost - 1}.\\n" in sent
    assert f"LINE-{lost}.\\n" not in sent


def test_a_fork_of_an_old_session_made_while_the_daemon_is_off_is_reported(world, claude):
    claude.ask(world.home)
    (parent,) = world.bucket(world.home).glob("*.jsonl")
    parent.write_text(re.sub(r'(?<="timestamp":")\d{4}', "2020", parent.read_text()))
    world.daemon().stop()
    claude.ask(world.elsewhere, "--resume", parent.stem, "--fork-session")
    (fork,) = world.bucket(world.elsewhere).glob("*.jsonl")
    assert world.daemon().reported() == [fork.stem]


def test_our_pid_domain_is_the_one_that_claude_code_records(world, claude):
    claude.interactive(world.home).expect("❯")
    (entry,) = until(lambda: list(world.claude_dir.glob("sessions/*.json")))
    assert not system.current().is_foreign_pid_domain(json.loads(entry.read_text())["pidDomain"])


def test_a_session_moved_by_cd_is_judged_where_it_now_lives(world, claude):
    session = claude.interactive(world.elsewhere)
    session.expect("❯")
    session.enter("hello")
    session.expect("Understood.")
    (found,) = world.json("sessions")
    assert "still running" in world.cli("rescue", found["id"], "--yes", code=1).stderr
    session.enter(f"/cd {world.home}")
    until(lambda: world.statuses() == {found["id"]: "home"})


def test_a_rescued_session_is_in_the_picker_continues_and_loads_the_merged_index(world, claude):
    world.cli("hook", "on")
    world.notes(world.home, oldnote="")
    astray = claude.interactive(world.elsewhere)
    astray.expect("❯")
    astray.enter("three hours of work")
    astray.expect("Understood.")
    astray.enter("/exit")
    astray.expect("exited with 0")
    world.notes(world.elsewhere, newnote="")
    world.cli("rescue", world.json("sessions")[0]["id"], "--note", "newnote.md", "--yes")
    picker = claude.interactive(world.home, "--resume")
    picker.expect("Resume")
    until(lambda: "three hours of work" in picker.screen() or "Understood" in picker.screen())
    sent = claude.ask(world.home, "-c")
    assert all(
        text in sent for text in ("three hours of work", "oldnote.md", "newnote.md", "memory folder now in force")
    )


def test_a_relinked_project_continues(world, claude):
    claude.ask(world.home, prompt="before the move")
    world.notes(world.home, keptnote="")
    new = world.home.rename(world.root / "w/renamed")
    world.cli("relink", world.home, new, "--yes")
    sent = claude.ask(new, "-c")
    assert all(text in sent for text in ("before the move", "keptnote.md"))


def test_checkpoints(world, claude):
    world.cli("checkpoints", "on")
    world.repository(world.home)
    autosnap = world.bucket(world.home) / f"memory/project_session_{time.strftime('%Y%m%d')}_autosnap.md"
    assert "is due for a refresh" in claude.ask(world.home)
    assert "Begin" in autosnap.read_text()
    sent = claude.ask(world.home)
    assert str(autosnap) in sent
    assert "is due for a refresh" not in sent
    assert "workdir-sentry" not in claude.ask(world.elsewhere)
    world.cli("hook", "on")
    assert "latest checkpoint" in claude.ask(world.elsewhere)


def test_the_guard_sends_it_home(world, claude):
    world.write(world.user / ".bashrc", f"alias claude={shlex.join(claude.command)}\nPS1='ready> '\n")
    shell.install("bash")
    terminal = Terminal(world, [program("bash")], world.elsewhere, claude.env)
    terminal.expect("ready>")
    terminal.enter("claude hello")
    terminal.expect("is the wrong folder")
    terminal.enter()
    terminal.expect("Understood.")
    assert until(lambda: list(world.projects.glob("*/*.jsonl")))[0].parent == world.bucket(world.home)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_claudes_own_shell_runs_an_aliased_claude_as_it_does_without_the_guard(world, claude, monkeypatch, shell):
    world.write(world.claude_dir / "local/claude", "#!/bin/sh\necho REACHED-$1\n").chmod(0o755)
    world.write(world.user / f".{shell}rc", "alias claude='~/.claude/local/claude 42'\n")
    monkeypatch.setenv("SHELL", path := needs.program(shell))
    world.cli("setup", "--yes", "--no-start", "--no-autostart", "--shell")
    claude.tool_calls.append(("Bash", {"command": "claude"}))
    assert "REACHED-42" in claude.ask(world.home, "--allowedTools=Bash", SHELL=path)

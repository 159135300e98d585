"""Which project a session in a wrong folder belongs to, by what it did."""

import os
import tracemalloc

import pytest

from tests.support.world import line, snapshot
from tray_sentry.claude import activity


@pytest.fixture
def code(world):
    world.automatic()
    for name in ("shop", "blog"):
        world.project(name)
    return world.user / "code"


def stray(world):
    (session,) = world.json("sessions")
    return session


@pytest.mark.parametrize(
    ("calls", "project", "candidates"),
    [
        (["Edit shop/a.py"], "shop", []),
        (["NotebookEdit shop/deep/er/a.ipynb"], "shop", []),
        (["Write shop/a.py", *["Read blog/a.md"] * 9], "shop", []),
        (["Edit shop/a.py", "Write ../.bashrc", "Write ../Downloads/a"], "shop", []),
        ([*["Edit shop/a.py"] * 4, "Edit blog/a.md"], "shop", []),
        (["Edit shop/a.py", "Edit shop/b.py", "Edit blog/a.md"], None, ["shop", "blog"]),
        (["Edit shop/a.py", "Write ../unknown/a.py"], None, ["shop"]),
        (["Read shop/a.py"] * 5, None, ["shop"]),
        (["Read shop/a.py in shop"], "shop", []),
        (["Read shop/a.py in blog"], None, ["shop", "blog"]),
        (["Bash none in shop"], None, ["shop"]),
        (["mcp__files__edit shop/a.py"], None, []),
        ([], None, []),
    ],
)
def test_the_evidence(world, code, calls, project, candidates):
    session = world.session(world.user)
    for tool, path, *place in map(str.split, calls):
        world.did(session, tool, os.path.normpath(code / path), place and code / place[1])
    found = stray(world)
    assert found["project"] == (project and str(code / project))
    assert found["project_reason"] == (project and "worked-in")
    assert found["project_candidates"] == [str(code / name) for name in candidates]


def test_what_is_only_said_or_was_refused_counts_for_nothing(world, code):
    call = {"type": "tool_use", "name": "Edit", "input": {"file_path": str(code / "shop/a.py")}}
    record = line(type="assistant", message={"content": [call]}, cwd=str(code / "shop"))
    session = world.session(world.user, prompt=record)
    with session.open("a") as file:
        file.write(line(type="user", message={"content": [call]}, toolUseResult={"cwd": str(code / "shop")}))
        file.write(line(type="assistant", message={"content": [{"type": "text", "text": record}]}))
    world.did(session, "Edit", code / "blog/a.md", failed=True)
    assert stray(world)["project"] is None
    assert stray(world)["project_candidates"] == []


@pytest.mark.parametrize("is_nested", [True, False])
def test_subagents_count(world, code, is_nested):
    session = world.session(world.user)
    agent = session.with_suffix("") / "subagents/agent-a.jsonl" if is_nested else session.with_name("agent-a.jsonl")
    world.write(agent, line(type="user", isSidechain=True, sessionId=session.stem, cwd=str(world.user)))
    world.did(agent, "Edit", code / "shop/a.py")
    assert stray(world)["project"] == str(code / "shop")


def test_a_worktree_counts_for_its_project_and_packages_for_their_monorepo(world, code):
    world.git(code / "shop", "worktree", "add", code / "feature")
    session = world.did(world.session(world.user), "Edit", code / "feature/a.py")
    assert stray(world)["project"] == str(code / "shop")
    for package in ("web", "api", "web"):
        world.did(session, "Edit", world.write(code / "shop" / package / "CLAUDE.md"))
    assert stray(world)["project"] == str(code / "shop")


def test_only_what_was_appended_is_read_again_and_no_file_name_is_kept(world, code):
    session = world.did(world.session(world.user), "Edit", code / "shop/SECRET-NAME.py")
    world.did(session, "Read", world.user / "Downloads/a")
    assert stray(world)["project"] == str(code / "shop")
    session.write_bytes(session.read_bytes().replace(b"shop", b"blog"))
    world.did(session, "Read", code / "blog/a.md")
    assert stray(world)["project"] == str(code / "shop")
    world.did(session, "Edit", code / "blog/a.md")
    assert stray(world)["project"] is None
    assert not [path for path in world.state.rglob("*") if path.is_file() and b"SECRET-NAME" in path.read_bytes()]


def test_a_huge_write_counts_and_is_not_held_in_memory(world, code):
    given = {"file_path": str(code / "shop/a.py"), "content": "x" * (10 * activity.MAX_LINE)}
    call = {"type": "tool_use", "id": "a", "name": "Write", "input": given}
    session = world.session(world.user)
    with session.open("a") as file:
        file.write(line(message={"role": "assistant", "content": [call]}, type="assistant"))
    tracemalloc.start()
    found = stray(world)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found["project"] == str(code / "shop")
    assert peak < 4 * activity.MAX_LINE


def test_titles_need_consent_and_the_best_one_wins(world, code):
    session = world.session(world.user, prompt="Fix\nthe \x1b[31mcart")
    world.cli("setup", "--yes", "--no-start", "--no-autostart")
    assert stray(world)["title"] is None
    assert world.json("sessions", "--search", "cart") == []
    world.cli("prefs", "titles", "on")
    assert stray(world)["title"] == r"Fix the \x1b[31mcart"
    assert len(world.json("sessions", "--search", "CART")) == 1
    for record, title in (
        ({"type": "ai-title", "aiTitle": "Generated"}, "Generated"),
        ({"type": "custom-title", "customTitle": "Mine"}, "Mine"),
        ({"type": "ai-title", "aiTitle": "Generated again"}, "Mine"),
        ({"type": "custom-title", "customTitle": "新聞"}, "新聞"),
    ):
        with session.open("a") as file:
            file.write(line(**record))
        assert stray(world)["title"] == title
    assert "新聞" in world.cli("sessions").stdout


def test_branch_size_and_last_use(world, code):
    session = world.session(world.user)
    for written, branch in (("HEAD", None), ("fix/cart", "fix/cart")):
        with session.open("a") as file:
            file.write(line(type="assistant", cwd=str(world.user), gitBranch=written))
        assert stray(world)["branch"] == branch
    assert stray(world)["bytes"] == session.stat().st_size
    assert stray(world)["last_used"] >= stray(world)["started"]
    assert len(world.json("sessions", "--search", "fix/")) == 1


def test_auto_sorts_sessions_with_the_notes_that_they_wrote_under_one_undo(world, code):
    memory = world.notes(world.user, cart="", post="", both="", unknown="", question="")
    sessions = {name: world.session(world.user, age=86400) for name in ("shop", "blog", "question", "running")}
    for name, notes in {"shop": ("cart", "both"), "blog": ("post", "both"), "question": ("question",)}.items():
        for note in notes:
            world.did(sessions[name], "Write", memory / f"{note}.md")
    for name, project in {"shop": "shop", "blog": "blog", "running": "shop"}.items():
        world.did(sessions[name], "Edit", code / project / "a")
    world.launch(world.user, sessions["running"].stem)
    before = snapshot(world.claude_dir)
    output = world.cli("rescue", "--auto", "--yes").stdout
    assert "Move 2 sessions and 2 notes to 2 projects" in output
    assert "1 session still running" in output
    for name, note in {"shop": "cart.md", "blog": "post.md"}.items():
        assert (world.bucket(code / name) / sessions[name].name).exists()
        assert sorted(os.listdir(world.bucket(code / name) / "memory")) == ["MEMORY.md", note]
    assert sorted(os.listdir(memory)) == ["MEMORY.md", "both.md", "question.md", "unknown.md"]
    assert sessions["question"].exists()
    world.cli("undo", "--yes")
    assert snapshot(world.claude_dir) == before


def test_from_and_since_narrow_and_a_home_can_be_named(world, code):
    old, new, other = world.session(code, age=9 * 86400), world.session(code), world.session(world.user)
    world.did(other, "Edit", code / "shop/a")
    assert "--to" in world.cli("rescue", "--from", code, "--yes", code=1).stderr
    assert "nothing to move" in world.cli("rescue", "--auto", "--from", code, "--yes").stdout
    world.cli("rescue", "--from", code, "--since", "7d", "--to", "blog", "--yes")
    assert (world.bucket(code / "blog") / new.name).exists()
    assert old.exists()
    assert other.exists()


def test_the_daemon_tells_once_when_a_quiet_start_begins_to_work_in_a_project(world, code):
    daemon = world.daemon()
    question, working = world.session(world.user), world.session(world.user)
    for session in (question, working):
        world.launch(world.user, session.stem)
    daemon.expect(id=working.stem)
    assert world.json("status")["unseen"] == 0
    world.did(working, "Edit", code / "shop/a")
    assert daemon.expect(event="project", id=working.stem)["project"] == str(code / "shop")
    assert world.json("status")["unseen"] == 1
    daemon.stop()
    daemon = world.daemon()
    world.did(working, "Edit", code / "shop/b")
    later = world.did(world.session(world.user), "Edit", code / "blog/a")
    assert daemon.expect(event="project")["id"] == later.stem

import json
import time

import pytest

from tests.support.needs import linux_only, posix_only
from tray_sentry.claude.memory_index import first_lost_line


def findings(world):
    return {finding["kind"]: finding for finding in world.json("audit")["findings"]}


def test_colliding_names_share_one_memory(world):
    clients = sorted(str(world.folder(f"w/{name}")) for name in ("甲方公司", "乙方企業"))
    world.configure(*clients)
    assert findings(world)["shared-memory"]["paths"] == clients
    world.config.unlink()
    for client in clients:
        world.session(client)
    assert findings(world)["shared-memory"]["paths"] == clients


def test_homes_inside_one_repository_share_one_memory_until_each_gets_its_own(world):
    agents = [world.folder(f"v/agents/a{number}") for number in range(20)]
    world.configure(world.root / "v/agents/*")
    git = world.write(world.root / "v/.git/HEAD").parent
    finding = findings(world)["shared-memory"]
    assert sorted(finding["paths"]) == sorted(map(str, [*agents, git]))
    assert str(git) in finding["message"]
    for agent in agents:
        world.write(agent / ".claude/settings.json", json.dumps({"autoMemoryDirectory": str(agent / "mind")}))
    assert findings(world) == {}


def test_a_git_in_the_users_folder_joins_unrelated_folders(world):
    world.config.unlink()
    world.write(world.user / ".git/HEAD")
    for name in ("taxes", "novel"):
        world.session(world.folder(f"user/{name}"))
    assert str(world.user / ".git") in findings(world)["shared-memory"]["paths"]


def test_a_session_filed_under_another_folder(world):
    world.session(world.elsewhere, world.bucket(world.home))
    assert findings(world)["shared-memory"]["paths"] == [str(world.elsewhere), str(world.home)]


def test_stranded_notes_are_found_with_or_without_sessions_and_can_be_dismissed(world):
    memory = world.notes(world.elsewhere, a="", b="")
    finding = findings(world)["stranded-memory"]
    assert finding["paths"] == [str(world.elsewhere), str(memory)]
    assert "2 notes" in finding["message"]
    world.cli("dismiss", "--finding", finding["id"])
    assert findings(world) == {}


def test_the_desktop_apps_scratch_folders_are_one_group(world):
    for number in range(16):
        folder = world.folder(f"user/Claude/scratch-workspaces/{number:08}")
        world.session(folder, entrypoint="claude-desktop")
        world.notes(folder, a="")
    report = world.json("audit")
    (row,), (finding,) = report["folders"], report["findings"]
    assert row["sessions"] == 16
    assert row["notes"] == 16
    assert "folder picker" in row["advice"]
    assert "16 notes" in finding["message"]


@linux_only
@pytest.mark.parametrize("spellings", [("/Users/al/café", "/Users/al/cafe\u0301"), (r"C:\p", r"c:\p")])
def test_one_folder_with_two_stores(world, spellings):
    for spelling in spellings:
        world.session(spelling)
    assert set(spellings) < set(findings(world)["split-store"]["paths"])


def test_a_missing_home_is_looked_for(world):
    world.folder("w/proj-two")
    moved = world.home.rename(world.folder("w/client") / "proj")
    assert findings(world)["missing-home"]["paths"] == [str(world.home), str(moved)]


@pytest.mark.parametrize(
    ("text", "lost"),
    [
        ("x\n" * 200, None),
        ("x\n" * 201, 201),
        ("я" * 15000, None),
        ("x" * 25000, None),
        ("a\n" + "x" * 24999, 2),
        ("😀" * 12501, 1),
        ("---\na: b\n---\n<!-- c\nd -->\n\n" + "x\n" * 200, None),
        ("---\na: b\n---\n<!-- c\nd -->\n\n" + "x\n" * 201, 207),
        ("```\n<!-- c -->\n```\n" + "x\n" * 198, 201),
    ],
    ids=range(9),
)
def test_what_loads_of_an_index(text, lost):
    assert first_lost_line(text.encode()) == lost


def test_an_overflowing_index_names_its_first_lost_line(world):
    world.write(world.bucket(world.home) / "memory/MEMORY.md", "x\n" * 201)
    assert "line 201" in findings(world)["index-overflow"]["message"]


def test_a_misplaced_session_expires_by_the_users_cleanup_period(world):
    world.write(world.settings, '{"cleanupPeriodDays": 30}')
    world.session(world.home, age=28 * 86400)
    world.session(world.elsewhere, age=10 * 86400)
    assert findings(world) == {}
    world.session(world.elsewhere, age=28 * 86400)
    due = time.localtime(time.time() + 2 * 86400)
    assert f"from {due.tm_mday} {time.strftime('%B', due)}" in findings(world)["expiring"]["message"]
    world.write(world.settings, '{"cleanupPeriodDays": 365}')
    assert findings(world) == {}


@posix_only
def test_what_is_meant_is_no_finding(world):
    world.git(world.repository(world.home), "worktree", "add", world.root / "w/feat")
    world.configure(world.home, world.elsewhere, always_ok_prefixes=["~/scratch"])
    memory = world.notes(world.home, a="")
    for folder in (world.home, world.elsewhere, world.root / "w/feat", world.folder("w/proj/docs")):
        world.session(folder)
    (world.bucket(world.elsewhere) / "memory").symlink_to(memory)
    for name in ("a_b", "a-b"):
        world.session(world.folder(f"user/scratch/{name}"))
    world.notes(world.user / "scratch/a_b", a="")
    world.notes(world.user / "scratch/deleted", a="")
    world.write(world.bucket(world.user) / "memory/other-tool.db", "x")
    assert findings(world) == {}


@posix_only
@pytest.mark.parametrize("listed", ["old", "new"])
def test_a_moved_repository_with_a_link_left_behind(world, listed):
    old = world.repository(world.home)
    for folder in (old, world.folder("w/proj/src")):
        world.session(folder, age=9000)
    old.symlink_to(new := old.rename(world.root / "w/new"))
    world.configure(old if listed == "old" else new)
    result = world.cli("audit")
    assert result.stdout.startswith("0 of 2 sessions")
    assert result.stderr == ""
    assert world.daemon().reported() == []
    assert world.json("status")["problems"] == []


def test_dismissing_expiring_sessions_covers_only_those(world):
    world.session(world.elsewhere, age=28 * 86400)
    world.cli("dismiss", "--finding", findings(world)["expiring"]["id"])
    assert findings(world) == {}
    later = world.session(world.elsewhere, age=27 * 86400)
    assert "1 session " in findings(world)["expiring"]["message"]
    assert later.stem[:8] in findings(world)["expiring"]["message"]
    world.cli("dismiss", "--finding", findings(world)["expiring"]["id"])
    assert findings(world) == {}


def test_dismissing_unused_notes_covers_only_those(world):
    memory = world.notes(world.elsewhere, a="")
    world.cli("dismiss", "--finding", findings(world)["stranded-memory"]["id"])
    world.write(memory / "b.md")
    assert list(findings(world)) == ["stranded-memory"]


def test_dismissing_a_collision_does_not_cover_a_further_folder(world):
    for name in ("a_b", "a-b"):
        world.session(world.folder(name))
    world.cli("dismiss", "--finding", findings(world)["shared-memory"]["id"])
    assert findings(world) == {}
    world.session(world.folder("a.b"))
    assert len(findings(world)["shared-memory"]["paths"]) == 3


def test_a_bucket_that_was_renamed_by_hand_to_follow_its_project(world):
    world.session(world.root / "w/earlier", world.bucket(world.home))
    assert findings(world) == {}


def test_dismiss_takes_a_projects_name(world):
    assert "Dismissed 0 sessions" in world.cli("dismiss", "proj").stdout
    assert "Did you mean proj?" in world.cli("dismiss", "pro", code=1).stderr

"""What a person is told of a loss, wherever they look. The sessions are the real Claude Code's."""

import json
import shutil
import time

import pytest

from tests.support.claude import OLD
from tests.support.layouts import LOSSES, path_of, write_files
from tests.support.world import snapshot, until
from tray_sentry.actions import offers
from tray_sentry.audit import survey
from tray_sentry.sessions.catalog import Catalog

FROM_A_SUBFOLDER = "AGENTS.md imported, from a subfolder"
BY_A_LOCAL_FILE = "by a local file"


def findings(world):
    return [finding for finding in world.json("audit")["findings"] if finding["kind"] == "not-loaded"]


def told(world, claude, daemon):
    """The paths of each such event so far. A session that always is told of comes after them."""
    barrier = world.folder(f"w/proj/barrier{time.monotonic_ns()}")
    index = world.write(barrier / "CLAUDE.md", "(@a.md)")
    daemon.settle()
    world.write(barrier / "a.md", "text")
    claude.ask(barrier)
    wanted = str(index.with_name("a.md"))
    daemon.expect(event="finding", paths=[wanted])
    events = [event for event in daemon.events if event.get("kind") == "not-loaded"]
    return [event["paths"] for event in events if "barrier" not in event["paths"][0]]


def doctors(world, name):
    checks = world.json("doctor")["checks"]
    return next((check for check in checks if check["name"] == name), None)


@pytest.mark.parametrize("name", [FROM_A_SUBFOLDER, BY_A_LOCAL_FILE])
def test_a_lost_agents_md_is_foreseen_told_once_and_listed_everywhere(world, claude, name):
    start = LOSSES[name].write(world)
    lost = str(world.home / "AGENTS.md")
    before = world.json("check", start)
    assert (before["loaded"], before["not_loaded"]) == (None, [])
    assert "instructions" in before["loses"]
    assert "AGENTS.md" in world.hook(start)["systemMessage"]

    daemon = world.daemon()
    claude.ask(start)
    daemon.expect(event="finding", kind="not-loaded", paths=[lost])
    claude.ask(start)
    after = world.json("check", start)
    assert "instructions" in after["loses"]
    assert [loss["path"] for loss in after["not_loaded"]] == [lost]
    assert len(after["loaded"]) == 1
    world.cli("check", start, code=0 if start == world.home else 1)
    assert "instructions" in world.json("sessions", "--all")[0]["loses"]
    (finding,) = findings(world)
    assert finding["paths"] == [lost]
    assert "AGENTS.md was not loaded" in doctors(world, "Loaded")["message"]
    assert not doctors(world, "Loaded")["ok"]

    daemon.stop()
    for path in world.state.glob("index.sqlite*"):
        path.unlink()
    daemon = world.daemon()
    claude.ask(start)
    assert [lost] not in told(world, claude, daemon)


def test_a_dismissal_ends_the_finding_and_the_hooks_note(world, claude):
    LOSSES[BY_A_LOCAL_FILE].write(world)
    claude.ask(world.home)
    world.cli("dismiss", "--finding", findings(world)[0]["id"])
    assert findings(world) == []
    assert world.hook(world.home) is None
    assert doctors(world, "Loaded")["ok"]


def test_a_file_that_was_added_since_the_last_session_is_predicted(world, claude):
    world.write(world.home / "AGENTS.md", "Use tabs.")
    claude.ask(world.home)
    assert world.json("check", world.home)["loses"] == []
    world.write(world.home / "CLAUDE.local.md", "Mine.")
    facts = world.json("check", world.home)
    assert (facts["loses"], facts["not_loaded"]) == (["instructions"], [])


def test_an_approved_import_overrules_the_prediction(world, claude):
    start = LOSSES[FROM_A_SUBFOLDER].write(world)
    answers = json.loads((world.user / ".claude.json").read_text())
    answers["projects"][str(world.home)]["hasClaudeMdExternalIncludesApproved"] = True
    world.write(world.user / ".claude.json", json.dumps(answers))
    claude.ask(start)
    facts = world.json("check", start)
    assert str(world.home / "AGENTS.md") in facts["loaded"]
    assert facts["loses"] == world.json("sessions")[0]["loses"] == ["history"]
    assert "AGENTS.md" not in world.cli("check", start, code=1).output.partition("began with")[0]


@pytest.mark.parametrize("watched", [True, False])
def test_a_file_that_used_to_load_is_told_of_when_it_stops(world, claude, watched):
    write_files(world, {"CLAUDE.md": "Use tabs.\n@a.md\n@never.md", "a.md": "A"})
    if watched:
        daemon = world.daemon()
        claude.ask(world.home)
        assert told(world, claude, daemon) == []
        daemon.stop()
        shutil.rmtree(world.projects)
        for path in world.state.glob("index.sqlite*"):
            path.unlink()
    else:
        claude.ask(world.home, "--session-id", "00000000-0000-4000-8000-000000000000")
    daemon = world.daemon()
    (world.home / "a.md").rename(world.home / "b.md")
    claude.ask(world.home)
    assert told(world, claude, daemon) == [[str(world.home / "a.md")]]


@pytest.mark.parametrize("name", ["by a real CLAUDE.md", "an excluded CLAUDE.md"])
def test_what_is_usually_deliberate_is_listed_and_never_told(world, claude, name):
    (lost,) = LOSSES[name].lost
    write_files(world, {lost: "Use tabs."})
    daemon = world.daemon()
    claude.ask(world.home)
    LOSSES[name].write(world)
    claude.ask(world.home)
    assert len(findings(world)) == 1
    assert doctors(world, "Loaded")["ok"]
    write_files(world, {".claude/settings.json": "{}"})
    assert told(world, claude, daemon) == []


def test_a_session_in_a_terminal_is_read_at_its_first_prompt(world, claude):
    world.write(world.home / "claude.md", "Use tabs.")
    daemon = world.daemon()
    terminal = claude.interactive(world.home)
    terminal.expect("❯")
    daemon.settle()
    claude.turn(terminal, "hello")
    assert "Rename it to CLAUDE.md" in daemon.expect(event="finding", kind="not-loaded")["message"]


def test_a_stray_that_reads_a_file_of_the_project_has_its_instructions(world, claude):
    world.write(world.home / "CLAUDE.md", "INSTRUCTIONS")
    code = world.write(world.home / "a.py", "pass")
    claude.tool_calls.append(("Read", {"file_path": code}))
    assert "INSTRUCTIONS" in claude.ask(world.home.parent)
    assert "INSTRUCTIONS" not in claude.ask(world.home.parent)
    without, with_them = world.json("sessions")
    assert with_them["loses"] == ["memory", "history"]
    assert without["loses"] == ["memory", "history", "instructions"]


def worktree_of_a_submodule(world, project, folder):
    world.git(project, "submodule", "add", world.project("lib"), "lib")
    world.git(project / "lib", "worktree", "add", folder)
    return project / "lib"


def renamed_worktree(world, project, folder):
    world.git(project, "worktree", "add", folder.with_name("old"))
    folder.with_name("old").rename(folder)
    return project


def copied_worktree(world, project, folder):
    world.git(project, "worktree", "add", folder.with_name("old"))
    shutil.copytree(folder.with_name("old"), folder)
    return project


@pytest.mark.parametrize("make", [worktree_of_a_submodule, renamed_worktree, copied_worktree])
def test_a_worktree_that_is_cut_off_is_said_to_lack_the_memory(world, claude, make):
    world.automatic()
    folder = world.user / "code/feature"
    memory = world.notes(make(world, world.project("shop"), folder), remembered="text")
    warning = world.hook(folder)["systemMessage"]
    assert "lacks that project's memory" in warning
    assert "remembered" not in claude.ask(folder)
    assert "memory" in world.json("check", folder)["loses"]
    assert "lacks that project's memory" in world.cli("check", folder).output

    if make is renamed_worktree:
        assert "worktree repair" in warning
        world.git(folder, "worktree", "repair")
    else:
        world.write(folder / ".claude/settings.local.json", json.dumps({"autoMemoryDirectory": str(memory)}))
    assert world.hook(folder) is None
    assert "memory" not in world.json("check", folder)["loses"]
    assert "remembered" in claude.ask(folder)


def test_a_worktree_whose_project_was_moved_lacks_the_memory_until_it_is_repaired(world, claude):
    world.automatic()
    folder = world.user / "code/feature"
    project = world.project("shop", remembered="text")
    world.git(project, "worktree", "add", folder)
    moved = project.rename(project.with_name("store"))
    assert "git worktree repair" in world.hook(folder)["systemMessage"]
    assert "remembered" not in claude.ask(folder)
    assert "memory" in world.json("check", folder)["loses"]
    world.git(moved, "worktree", "repair")
    world.cli("relink", project, moved, "--yes")
    assert world.hook(folder) is None
    assert "remembered" in claude.ask(folder)


def test_a_worktree_that_git_has_forgotten_lacks_the_memory(world, claude):
    world.automatic()
    folder = world.user / "code/feature"
    project = renamed_worktree(world, world.project("shop", remembered="text"), folder)
    world.git(project, "worktree", "prune")
    assert "git worktree add" in world.hook(folder)["systemMessage"]
    assert "remembered" not in claude.ask(folder)
    assert "memory" in world.json("check", folder)["loses"]


def test_a_worktree_that_is_mounted_without_its_project_hears_nothing(world):
    world.automatic()
    world.write(world.user / "code/feature/.git", f"gitdir: {world.root}/host/shop/.git/worktrees/feature\n")
    assert world.hook(world.user / "code/feature") is None


def test_a_worktree_of_a_checkout_with_a_separate_git_folder_lacks_the_memory(world, claude):
    world.automatic()
    folder = world.user / "code/feature"
    project = world.project("shop", remembered="text")
    world.git(project, "init", "--separate-git-dir", world.user / "shop.git")
    world.git(project, "worktree", "add", folder)
    assert world.hook(project) is None
    assert "autoMemoryDirectory" in world.hook(folder)["systemMessage"]
    assert "remembered" not in claude.ask(folder)
    assert "memory" in world.json("check", folder)["loses"]
    memory = world.json("check", project)["memory_dir"]
    world.write(folder / ".claude/settings.local.json", json.dumps({"autoMemoryDirectory": memory}))
    assert world.hook(folder) is None
    assert "remembered" in claude.ask(folder)


def test_a_worktree_of_a_bare_repository_is_healthy_and_not_called_its_own(world):
    world.automatic()
    folder = world.user / "code/feature"
    world.git(world.user, "clone", "--bare", world.project("shop"), "code/bare.git")
    world.git(world.user / "code/bare.git", "worktree", "add", folder)
    assert world.hook(folder) is None
    assert "worktree of ~/code/bare.git" in world.cli("check", folder).output


@pytest.mark.parametrize(
    ("other", "is_lost"), [("Reviews code.", True), ("Writes docs.\nIn English.\nBriefly.\nAnd more.", False)]
)
def test_a_note_of_the_same_name_is_not_the_same_note(world, other, is_lost):
    world.notes(world.home, user_role="---\ntype: user\n---\nWrites docs.\nIn English.\nBriefly.")
    shared = world.write(world.root / "shared/user_role.md", f"---\ntype: user\n---\n{other}").parent
    world.write(world.home / ".claude/settings.local.json", json.dumps({"autoMemoryDirectory": str(shared)}))
    kinds = [finding["kind"] for finding in world.json("audit")["findings"]]
    assert ("unloaded-memory" in kinds) == is_lost
    assert (world.hook(world.home) is not None) == is_lost
    if is_lost:
        world.cli("share-memory", world.home, "--yes")
        assert world.hook(world.home) is None
        assert len(list(shared.glob("user_role*.md"))) == 2


def test_another_memory_folder_is_believed_and_the_doctor_says_so(world, claude):
    world.notes(world.home, note="text")
    other = world.folder("unforeseen")
    claude.ask(world.home, "--settings", json.dumps({"autoMemoryDirectory": str(other)}))
    facts = world.json("check", world.home)
    assert (facts["memory_dir"], facts["loses"]) == (str(other), ["memory"])
    assert "may have changed" in doctors(world, "Claude Code")["remedy"]
    claude.ask(world.home)
    assert doctors(world, "Claude Code") is None


def test_a_setting_that_came_after_the_session_is_no_surprise(world, claude):
    claude.ask(world.home)
    other = str(world.folder("chosen"))
    world.write(world.home / ".claude/settings.local.json", json.dumps({"autoMemoryDirectory": other}))
    assert world.json("check", world.home)["memory_dir"] == other
    assert doctors(world, "Claude Code") is None


def test_a_setting_that_came_between_two_records_is_no_surprise(world, claude):
    claude.ask(world.home)
    other = str(world.folder("chosen"))
    world.write(world.home / ".claude/settings.local.json", json.dumps({"autoMemoryDirectory": other}))
    world.write(world.home / "CLAUDE.md", "Use tabs.")
    claude.ask(world.home, "-c")
    assert world.json("check", world.home)["memory_dir"] == other
    assert doctors(world, "Claude Code") is None


@pytest.mark.parametrize("rules", [".claude/rules", "~/.claude/rules"])
def test_rules_that_were_moved_in_after_the_session_were_not_lost(world, claude, rules):
    write_files(world, {f"{rules}/a.md": "Use tabs.", "drafts/api/b.md": "Test first."})
    claude.ask(world.home)
    (world.home / "drafts").rename(path_of(world, f"{rules}/team"))
    assert world.json("check", world.home)["not_loaded"] == []


@pytest.mark.parametrize(
    ("before", "correction"),
    [
        ({"AGENTS.md": "Use tabs.", "CLAUDE.local.md": "Mine."}, {"CLAUDE.local.md": "Mine.\nUse tabs."}),
        ({"AGENTS.md": "Use tabs.", "CLAUDE.local.md": "Mine."}, {"CLAUDE.md": "Use tabs."}),
        ({"claude.md": "Use tabs."}, {"CLAUDE.md": "Use tabs."}),
        ({"claude.md": "Use tabs."}, {"CLAUDE.md": "@claude.md"}),
        ({"CLAUDE.md": "Style (@a.md).", "a.md": "Use tabs."}, {".claude/rules/a.md": "Use tabs."}),
    ],
)
def test_a_loss_ends_when_the_text_is_put_where_it_loads(world, claude, before, correction):
    write_files(world, before)
    assert "Use tabs." not in claude.ask(world.home)
    write_files(world, {".claude/rules/other.md": "Test first."})
    assert len(findings(world)) == 1
    write_files(world, correction)
    assert findings(world) == []
    assert "Use tabs." in claude.ask(world.home)
    assert findings(world) == []


def test_a_loss_that_all_worktrees_have_is_told_once(world, claude):
    write_files(world, {"CLAUDE.md": "Use tabs (@a.md).", "a.md": "A"})
    world.repository(world.home)
    world.git(world.home, "add", ".")
    world.git(world.home, "commit", "--allow-empty", "-m", "Add instructions")
    folders = [world.root / f"w/agent{number}" for number in range(3)]
    for folder in folders:
        world.git(world.home, "worktree", "add", folder)
    daemon = world.daemon()
    claude.ask(folders[0])
    daemon.expect(event="finding", kind="not-loaded")
    for folder in [*folders[1:], world.home]:
        claude.ask(folder)
    assert told(world, claude, daemon) == [[str(folders[0] / "a.md")]]


def test_a_resume_brings_the_record_up_to_date_and_a_move_ends_it(world, claude):
    world.write(world.elsewhere / "CLAUDE.md", "@a.md @b.md")
    gone = world.write(world.elsewhere / "a.md", "A")
    claude.ask(world.elsewhere)
    gone.rename(world.elsewhere / "b.md")
    claude.ask(world.elsewhere, "-c")
    facts = world.json("check", world.elsewhere)
    assert facts["loaded"] == [str(world.elsewhere / name) for name in ("CLAUDE.md", "b.md")]
    assert [loss["path"] for loss in facts["not_loaded"]] == [str(gone)]
    world.write(world.home / "CLAUDE.md", "Use tabs.")
    world.cli("rescue", world.json("sessions")[0]["id"], "--yes")
    assert world.json("check", world.home)["loaded"] is None


def test_with_an_old_release_nothing_is_known_and_with_safe_mode_nothing_arrived(world, claude):
    instructions = world.write(world.home / "CLAUDE.md", "Use tabs.")
    claude.ask(world.home, release=OLD)
    assert world.json("check", world.home)["loaded"] is None
    assert findings(world) == []
    claude.ask(world.home, "--safe-mode")
    assert world.json("check", world.home)["loaded"] == []
    assert [finding["paths"] for finding in findings(world)] == [[str(instructions)]]


def test_a_worktree_lacks_what_was_never_committed(world, claude):
    world.git(world.repository(world.home), "worktree", "add", world.elsewhere)
    instructions = world.write(world.home / "CLAUDE.md", "Use tabs.")
    claude.ask(world.elsewhere)
    assert [loss["path"] for loss in world.json("check", world.elsewhere)["not_loaded"]] == [str(instructions)]
    shutil.copy(instructions, world.elsewhere)
    assert findings(world) == []


def test_missing_lines_are_added_after_a_preview_and_undone_and_no_text_is_kept(world, claude):
    memory = world.notes(world.home, listed="text")
    world.write(memory / "my note.md", "---\ndescription: SECRET-WORDS\n---\ntext")
    world.write(world.home / "CLAUDE.md", "SECRET-WORDS (@a.md)")
    world.write(world.home / "a.md", "SECRET-WORDS too")
    daemon = world.daemon()
    claude.ask(world.home)
    daemon.expect(event="finding", kind="not-loaded")
    before = snapshot(memory)
    with Catalog() as catalog:
        (fix,) = filter(None, map(offers.listing_for, survey.find(catalog.refresh())))
        preview = fix.preview(catalog)
        assert "my note.md" in preview.lines[-1]
        assert snapshot(memory) == before
        shown = json.dumps([preview.lines, daemon.events, findings(world), world.json("check", world.home)])
        preview.carry_out(catalog)
    assert len(findings(world)) == 1
    assert "my%20note.md) — SECRET-WORDS" in claude.ask(world.home)
    daemon.stop()
    assert "SECRET" not in shown
    assert not [path for path in world.state.rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()]
    world.cli("undo", "--yes")
    assert snapshot(memory) == before


def test_a_notification_names_the_file_and_its_button_dismisses_the_finding(world, desktop, claude):
    write_files(world, {"CLAUDE.md": "Use tabs (@a.md).\n@B.md", "a.md": "A", "b.md": "B"})
    world.run("setup", "--home", world.home, "--yes")
    until(lambda: desktop.icon_colours() == {"green"})
    claude.ask(world.home)
    until(desktop.displayed)
    (notice,) = desktop.notices()
    assert "a.md was not loaded" in notice["body"]
    assert "Write @a.md on a line of its own." in notice["body"]
    desktop.press("Dismiss")
    until(lambda: len(findings(world)) == 1)

"""A move is offered only on proof, a guess is worded as one, and each offered command works when it is obeyed."""

import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import time

import pytest

from tests.rescue.test_journal import run_faulty
from tests.support.needs import linux_only
from tests.support.world import snapshot

pytestmark = linux_only


@pytest.fixture
def code(world):
    world.automatic()
    return world.folder("user/code")


def said(world, folder):
    return (world.hook(folder) or {}).get("systemMessage", "")


def obey(world, text):
    return world.cli(*shlex.split(re.search(r"`tray-sentry (relink .*?)`", text)[1]), "--yes").stdout


def moved_from(world, folder):
    return world.json("check", folder)["moved_from"]


def loaded(world, folder):
    memory = world.json("check", folder)["memory_dir"]
    return sorted(name for name in os.listdir(memory) if name != "MEMORY.md") if os.path.isdir(memory) else []


def copy(source, target):
    subprocess.run(["cp", "-a", source, target], check=True)
    return target


def no_claim(world, folder, on):
    assert moved_from(world, folder) is None
    assert "relink" not in said(world, folder)
    assert not [f for f in world.json("audit")["findings"] if str(on) in f["paths"] and folder.name in f["message"]]
    world.cli("relink", folder, "--yes", code=1)


@pytest.mark.parametrize("was_listed", [True, False])
@pytest.mark.parametrize("has_git", [True, False])
def test_a_copy_has_not_moved_when_its_original_does(world, code, was_listed, has_git):
    app = world.project("app", a="")
    if not has_git:
        shutil.rmtree(app / ".git")
    world.cli("audit")
    world.session(experiment := copy(app, code / "experiment"))
    if was_listed:
        world.cli("audit")
    shop = app.rename(code / "shop")
    no_claim(world, experiment, on=app)
    obey(world, said(world, shop))
    assert (loaded(world, shop), loaded(world, experiment)) == (["a.md"], [])


def test_a_copy_that_was_there_beside_it_is_no_move_even_once_the_original_is_deleted(world, code):
    app = world.project("app", a="")
    experiment = copy(app, code / "experiment")
    time.sleep(0.02)
    world.cli("audit")
    shutil.rmtree(app)
    no_claim(world, experiment, on=app)


def test_a_starter_that_is_cloned_again_under_another_name_is_no_move(world, code):
    starter = world.repository(world.root / "starter")
    world.git(code, "clone", starter, "client-a")
    world.session(first := code / "client-a", age=60)
    world.notes(first, secret="")
    world.cli("audit")
    shutil.rmtree(first)
    world.git(code, "clone", starter, "client-b")
    world.session(code / "client-b")
    no_claim(world, code / "client-b", on=first)


@pytest.mark.parametrize("how", ["copied to another disk", "cloned again"])
@pytest.mark.parametrize("is_listed", [True, False])
def test_the_same_history_or_remote_is_a_guess(world, code, how, is_listed):
    world.git(code, "clone", origin := world.repository(world.root / "origin"), "app")
    world.session(app := code / "app", age=60)
    world.notes(app, a="")
    if is_listed:
        world.configure(app)
    world.cli("audit")
    time.sleep(0.02)
    new = world.folder("user/disk") / "app"
    copy(app, new) if how == "copied to another disk" else world.git(new.parent, "clone", origin, "app")
    shutil.rmtree(app)

    assert moved_from(world, new) is None
    assert "only a guess" in world.cli("check", new, code=None).stdout
    assert "only a guess" in said(world, new)
    assert "guess" not in said(world, new)
    assert ["only a guess" in finding["message"] for finding in world.json("audit")["findings"]] == [True]
    assert "only a guess" in world.cli("relink", new, "--dry-run").stdout
    obey(world, world.cli("relink", new, "--yes", code=1).stderr)
    assert loaded(world, new) == ["a.md"]


@pytest.mark.parametrize("was_listed_since", [True, False])
@pytest.mark.parametrize("is_listed", [True, False])
def test_a_move_is_noticed_though_an_editor_has_written_to_the_old_path(world, code, was_listed_since, is_listed):
    app = world.project("app", a="")
    if is_listed:
        world.configure(app)
    world.cli("audit")
    shop = app.rename(code / "shop")
    world.write(app / ".idea/workspace.xml")
    if was_listed_since:
        world.cli("audit")
    assert "still exists" not in obey(world, said(world, shop))
    assert loaded(world, shop) == ["a.md"]
    assert said(world, shop) == ""
    world.cli("undo", "--yes")
    assert moved_from(world, shop) == str(app)


def test_what_a_new_project_at_the_old_path_wrote_stays_with_that(world, code):
    app = world.project("app", a="")
    world.configure(app)
    world.cli("audit")
    shop = app.rename(code / "shop")
    time.sleep(0.02)
    world.repository(app)
    time.sleep(0.02)
    later = world.session(app)
    with (world.write(world.bucket(app) / "memory/b.md").with_name("MEMORY.md")).open("a") as index:
        index.write("- [b](b.md)\n")
    assert "b.md" in obey(world, said(world, shop)).partition("Left for")[2]
    assert (loaded(world, shop), loaded(world, app)) == (["a.md"], ["b.md"])
    assert later.exists()
    assert (world.bucket(app) / "memory/MEMORY.md").read_text() == "- [b](b.md)\n"
    assert said(world, shop) == said(world, app) == ""


@pytest.mark.parametrize("ends_in", ["a", "c"], ids=["swap", "chain"])
@pytest.mark.parametrize("is_listed", [True, False])
def test_projects_that_take_each_others_places(world, code, ends_in, is_listed):
    a, b = world.project("a", same="a's", of_a=""), world.project("b", same="b's", of_b="")
    if is_listed:
        world.configure(a, b)
    world.cli("audit")
    before = snapshot(world.claude_dir)
    b.rename(code / "between")
    a.rename(b)
    last = (code / "between").rename(code / ends_in)
    obey(world, said(world, b))
    assert (loaded(world, b), loaded(world, last)) == (["of_a.md", "same.md"], ["of_b.md", "same.md"])
    assert said(world, b) == said(world, last) == ""
    assert world.json("audit")["findings"] == []
    world.cli("undo", "--yes")
    assert snapshot(world.claude_dir) == before


@pytest.mark.parametrize("relinks", [["work/app"], ["work/app2", "work/app"], ["code", "work"]], ids=str)
def test_sharing_follows_when_the_folder_above_both_moves(world, code, relinks):
    app = world.project("app", a="")
    world.git(code, "clone", "app", "app2")
    world.session(code / "app2")
    world.cli("audit")
    world.cli("share-memory", code / "app2", "--yes")
    work = code.rename(world.user / "work")
    for words in [relinks] if relinks[0] == "code" else [[each] for each in relinks]:
        world.cli("relink", *(world.user / word for word in words), "--yes")
    assert loaded(world, work / "app2") == loaded(world, work / app.name) == ["a.md"]


def test_sharing_follows_a_clone_that_had_moved_out_of_sight(world, code):
    app = world.project("app", a="")
    world.git(code, "clone", "app", "app2")
    world.session(code / "app2")
    world.cli("audit")
    world.cli("share-memory", code / "app2", "--yes")
    far = (code / "app2").rename(world.folder("user/far/away") / "app2")
    world.cli("relink", app.rename(code / "shop"), "--yes")
    obey(world, said(world, far))
    assert loaded(world, far) == ["a.md"]


@pytest.mark.parametrize("is_listed", [True, False])
def test_the_folder_above_moves_to_another_disk_and_leaves_a_link(world, code, is_listed):
    app = world.project("app", a="")
    if is_listed:
        world.configure(app)
    world.cli("audit")
    disk = copy(code, world.root / "disk")
    shutil.rmtree(code)
    code.symlink_to(disk)
    obey(world, said(world, disk / "app"))
    assert loaded(world, app) == ["a.md"]
    assert said(world, disk / "app") == ""


@pytest.mark.parametrize(("old", "new"), [("商店", "shop"), ("shop", "商店")])
@pytest.mark.parametrize("has_sessions", [True, False])
def test_a_namesake_that_claude_code_never_used_holds_nothing_back(world, code, old, new, has_sessions):
    project = world.project(old, a="")
    world.cli("audit")
    world.folder(code / "文档")
    for session in [] if has_sessions else world.bucket(project).glob("*.jsonl"):
        session.unlink()
    obey(world, said(world, project.rename(code / new)))
    assert loaded(world, code / new) == ["a.md"]
    assert said(world, code / new) == ""


def test_a_namesake_in_use_keeps_the_notes_and_the_warning_ends(world, code):
    project = world.project("商店", a="")
    world.session(world.project("文档"))
    world.cli("audit")
    text = obey(world, said(world, shop := project.rename(code / "shop")))
    assert said(world, shop) == ""
    world.cli(*shlex.split(re.search(r"`tray-sentry (rescue .*?)`", text)[1]), "--yes")
    assert loaded(world, shop) == ["a.md"]


@pytest.mark.parametrize("how", ["known", "never seen", "with a husk", "beneath a listed home"])
def test_sessions_of_a_project_that_left_a_folder_with_instructions_wait_for_the_relink(world, code, how):
    world.write(code / "CLAUDE.md")
    app = world.project("app")
    world.project("blog")
    sessions = [*world.bucket(app).glob("*.jsonl"), world.session(world.folder(app / "src"))]
    if how == "beneath a listed home":
        world.configure(code)
    if how != "never seen":
        world.cli("audit")
    new = app.rename(world.user / "app")
    if how == "with a husk":
        world.write(app / ".idea/a.xml")
    world.cli("rescue", "--auto", "--yes")
    assert all(session.exists() for session in sessions)
    world.cli("relink", app, new, "--yes")
    assert not any(session.exists() for session in sessions)


def test_a_bucket_that_is_a_link_into_dotfiles_is_named_and_relinked(world, code):
    app = world.project("app", a="")
    world.cli("audit")
    world.bucket(app).symlink_to(world.bucket(app).rename(world.folder("dotfiles") / "app"))
    assert "dotfiles/app" in json.dumps(world.json("doctor")["checks"])
    shop = app.rename(code / "shop")
    in_the_way = world.session(shop)
    assert "dotfiles/app" in world.cli("relink", shop, "--yes", code=1).stderr
    in_the_way.rename(world.root / "dotfiles/app" / in_the_way.name)
    in_the_way.parent.rmdir()
    obey(world, said(world, shop))
    assert loaded(world, shop) == ["a.md"]


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_containers_folder_is_not_said_to_be_gone(world, code, is_listed):
    if is_listed:
        world.configure()
    process = world.launch("/workspace/app", pidDomain="linux:another:namespace")
    world.session("/workspace/app", session_id=process.entry["sessionId"])
    world.notes("/workspace/app", a="")
    for _ in ("while it runs", "and after"):
        assert "relink" not in world.cli("audit").stdout
        assert set(world.statuses().values()) == {"foreign"}
        shutil.rmtree(world.claude_dir / "sessions", ignore_errors=True)


@pytest.mark.parametrize("is_kin", [True, False])
def test_a_project_that_takes_a_deleted_ones_place_keeps_those_notes_only_if_it_is_a_clone(world, code, is_kin):
    app = world.project("app", of_app="")
    if is_kin:
        world.git(code, "clone", "app", "next")
        world.session(code / "next")
    else:
        world.project("next")
    world.notes(code / "next", of_next="")
    world.cli("audit")
    shutil.rmtree(app)
    assert "another project" in obey(world, said(world, (code / "next").rename(app)))
    assert loaded(world, app) == (["of_app.md", "of_next.md"] if is_kin else ["of_next.md"])
    assert [finding["kind"] for finding in world.json("audit")["findings"]] == ([] if is_kin else ["stranded-memory"])


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("then", [["rescue", "--finish"], ["undo"]], ids=["finished", "undone"])
def test_a_swap_is_exact_wherever_it_is_killed(world, code, monkeypatch, then):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # Only a power cut would tell, and it is slow.
    a, b = world.project("a", same="a's"), world.project("b", same="b's")
    world.cli("audit")
    b.rename(code / "between")
    a.rename(b)
    (code / "between").rename(a)
    before = snapshot(world.claude_dir)
    state = shutil.copytree(world.state, world.root / "state")
    for number in itertools.count():
        was_killed = run_faulty(world, ["relink", b], number, "kill", cross_device=False)
        if list(world.state.glob("journals/*/*.json")):
            world.cli(*then, "--yes")
            if then != ["undo"]:
                assert (world.bucket(b) / "memory/same.md").read_text() == "a's"
                assert (world.bucket(a) / "memory/same.md").read_text() == "b's"
                world.cli("undo", "--yes")
        assert snapshot(world.claude_dir) == before
        if not was_killed:
            break
        shutil.rmtree(world.state)
        shutil.copytree(state, world.state)
    assert number > 10


# Strays that worked in a project before it moved


def stray_of(world, project):
    return world.did(world.session(world.user, age=60), "Edit", project / "src/a.py")


def project_of(world, stray):
    return next(each["project"] for each in world.json("sessions", "--all") if each["id"] == stray.stem)


def test_a_stray_follows_its_project_through_two_relinks_and_an_undo(world):
    world.automatic()
    app = world.project("app", CART="")
    stray = stray_of(world, app)
    shop = app.rename(app.with_name("shop"))
    world.cli("relink", app, shop, "--yes")
    assert project_of(world, stray) == str(shop)
    store = shop.rename(app.with_name("store"))
    world.cli("relink", shop, store, "--yes")
    assert project_of(world, stray) == str(store)
    world.cli("undo", "--yes")
    assert project_of(world, stray) is None


@pytest.mark.parametrize("is_relinked", [True, False])
def test_a_stray_is_not_given_to_a_stranger_at_its_projects_old_path(world, is_relinked):
    world.automatic()
    app = world.project("app", CART="")
    stray = stray_of(world, app)
    world.cli("audit")
    shop = app.rename(app.with_name("shop"))
    world.repository(app)
    if is_relinked:
        world.cli("relink", app, shop, "--yes")
    assert project_of(world, stray) is None
    later = world.did(world.session(world.user, age=-5), "Edit", app / "a.py")
    assert project_of(world, later) == str(app)

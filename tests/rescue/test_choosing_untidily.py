"""Choosing a memory where settings were made by hand, sharings are chained, or there are several profiles."""

import json
import shutil

import pytest

from tests.rescue.test_choosing import base_of, change, project
from tests.support.memories import SETTINGS, findings, git_status, kinds, memory_of, notes_of, obey, vault_of, warning
from tests.support.needs import posix_only
from tests.support.world import shown


@pytest.fixture(autouse=True)
def automatic_homes(world):
    world.automatic()


def set_by_hand(world, folder, memory):
    world.write(folder / SETTINGS, json.dumps({"autoMemoryDirectory": str(memory)}, indent=2))


def link_by_hand(world, folder, memory):
    (world.bucket(folder) / "memory").symlink_to(memory)


def notes_at(world, memory, name):
    world.write(memory / f"{name}.md", name)
    world.write(memory / "MEMORY.md", f"- [{name}]({name}.md)\n")
    return memory


def agents_over_a_base(world, count):
    vault, agents = vault_of(world, count)
    base = world.notes(vault, rules="")
    world.cli("share-memory", vault / "sessions/*", "--with", vault, "--read-only", "--yes")
    return vault, agents, base


# Whose notes go along


@pytest.mark.parametrize("by_hand", [set_by_hand, pytest.param(link_by_hand, marks=posix_only)])
def test_notes_in_a_folder_that_was_chosen_by_hand_go_along(world, by_hand):
    shop = project(world, "shop", a="a")
    blog = project(world, "blog")
    memory = notes_at(world, world.user / "notes/blog", "b")
    by_hand(world, blog, memory)
    change(world, "share-memory", blog, "--with", shop)
    assert notes_of(world, blog) == {"a": "a", "b": "b"}
    assert (memory / "b.md").exists()
    change(world, "own-memory", blog)
    assert notes_of(world, blog) == {"b": "b"}
    assert notes_of(world, shop) == {"a": "a"}


def test_notes_that_another_uses_too_stay_and_that_is_said(world):
    shop = project(world, "shop", a="a")
    blog = project(world, "blog")
    memory = notes_at(world, world.user / "notes/both", "b")
    set_by_hand(world, blog, memory)
    set_by_hand(world, project(world, "wiki"), memory)
    assert f"Left in {shown(memory)}" in change(world, "share-memory", blog, "--with", shop)
    assert notes_of(world, shop) == {"a": "a"}


def test_a_project_keeps_a_note_whose_twin_came_through_a_chain(world):
    first = project(world, "first", same="equal")
    middle = project(world, "middle", m="m")
    last = project(world, "last", same="equal")
    world.cli("share-memory", first, "--with", middle, "--yes")
    world.cli("share-memory", middle, "--with", last, "--yes")
    change(world, "own-memory", first)
    assert notes_of(world, last) == {"same": "equal", "m": "m"}


@pytest.mark.parametrize("at_once", [True, False])
def test_a_note_that_two_brought_leaves_with_the_last_of_them(world, at_once):
    shop = project(world, "shop", a="a")
    guests = [project(world, name, same="equal") for name in ("blog", "wiki")]
    for guest in guests:
        world.cli("share-memory", guest, "--with", shop, "--yes")
    for leaving in [guests] if at_once else [guests[:1], guests[1:]]:
        change(world, "own-memory", *leaving)
    assert [notes_of(world, guest) for guest in guests] == [{"same": "equal"}] * 2
    assert notes_of(world, shop) == {"a": "a"}


def test_without_a_folder_a_subfolder_stands_for_its_project(world, monkeypatch):
    shop = world.project("shop", a="a")
    blog = world.project("blog", b="b")
    monkeypatch.chdir(world.folder(blog / "src"))
    change(world, "share-memory", "--with", shop)
    assert notes_of(world, blog) == {"a": "a", "b": "b"}


# Several profiles


@pytest.mark.parametrize("words", [["own-memory"], ["share-memory", "--with", "shop"], ["share-memory", "--in", "s"]])
def test_another_profiles_notes_are_named_before_they_stop_loading(world, words):
    _, (agent, _) = vault_of(world, 2, is_listed=False)
    project(world, "shop", a="a")
    work = world.folder("user/.claude-work")
    bucket = work / "projects" / world.bucket(agent).name
    world.session(agent, bucket=bucket, age=3600)
    notes_at(world, bucket / "memory", "secret")
    world.cli("profile", "add", work)
    said = change(world, words[0], agent, *words[1:])
    assert f"Not loaded from then on: 1 note in {shown(work)}" in said
    assert "secret" not in notes_of(world, agent)
    obey(world, said, "share-memory")
    assert "secret" in notes_of(world, agent)


# Bases


def test_one_that_is_not_named_keeps_its_base(world):
    _, (first, second), base = agents_over_a_base(world, 2)
    world.cli("share-memory", first, "--with", second, "--yes")
    change(world, "own-memory", second)
    assert base_of(world, first) == str(base)


@pytest.mark.parametrize("is_a_copy", [False, True])
def test_a_new_agent_is_led_to_the_base_of_the_others(world, is_a_copy):
    vault, agents, base = agents_over_a_base(world, 3)
    new = vault / "sessions/new one"
    if is_a_copy:
        shutil.copytree(agents[0], new)
    world.session(world.folder(new), age=3600)
    (finding,) = findings(world)
    said = obey(world, finding["message"], "own-memory").output
    obey(world, said, "share-memory")
    assert base_of(world, new) == str(base)
    assert notes_of(world, new) == {}
    assert findings(world) == []


def test_a_repositorys_base_may_not_overrule_that_of_its_agents(world):
    vault, agents, base = agents_over_a_base(world, 2)
    shop = world.project("shop", a="a")
    refusal = world.cli("share-memory", vault, "--with", shop, "--read-only", "--yes", code=1)
    assert "would take away the base" in refusal.output
    assert base_of(world, agents[0]) == str(base)


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["blog", "--read-only"], "cannot have another base"), (["shop"], "could not save notes")],
)
def test_an_agent_gets_nothing_that_its_repositorys_base_overrules(world, words, cause):
    vault, (agent, _) = vault_of(world, 2, is_listed=False)
    world.project("blog", b="b")
    world.cli("share-memory", vault, "--with", world.project("shop", a="a"), "--read-only", "--yes")
    assert cause in world.cli("share-memory", agent, "--with", *words, "--yes", code=1).output


# Folders


@pytest.mark.parametrize(
    ("target", "cause"),
    [("code/blog", "holds"), ("Sync", "one in the other"), ("Sync/blog/shop", "one in the other")],
)
def test_a_memory_may_not_take_in_another_project_or_its_notes(world, target, cause):
    shop = project(world, "shop", a="a")
    world.cli("share-memory", project(world, "blog", b="b"), "--in", world.user / "Sync/blog", "--yes")
    assert cause in world.cli("share-memory", shop, "--in", world.user / target, "--yes", code=1).output


def test_the_preview_says_what_a_folder_holds_already(world):
    shop = project(world, "shop", a="a")
    blog = project(world, "blog", b="b")
    synced = world.user / "Sync/notes"
    assert "already" not in change(world, "share-memory", blog, "--in", synced)
    said = world.cli("share-memory", shop, "--in", synced, "--dry-run").output
    assert f"{shown(synced)} already has 1 note, and is the memory of {shown(blog)}" in said
    documents = world.write(world.user / "Documents/tax.pdf").parent
    assert "other files" in world.cli("share-memory", shop, "--in", documents, "--dry-run").output


@pytest.mark.parametrize("is_synced", [False, True])
def test_one_that_shares_is_told_when_that_memory_is_gone(world, is_synced):
    shop = project(world, "shop", a="a")
    blog = project(world, "blog") if is_synced else project(world, "blog", b="b")
    if is_synced:
        world.cli("share-memory", shop, "--in", world.user / "Sync/shop", "--yes")
    world.cli("share-memory", blog, "--with", shop, "--yes")
    assert warning(world, blog) == ""
    memory = memory_of(world, blog)
    shutil.rmtree(memory)
    memory.mkdir()  # As Claude Code does.
    obey(world, warning(world, blog), "own-memory")
    assert warning(world, blog) == ""


def test_a_memory_that_its_only_writer_has_left_is_not_missing(world):
    shop = project(world, "shop")
    blog = project(world, "blog", b="b")
    for guest in (blog, project(world, "wiki")):
        world.cli("share-memory", guest, "--with", shop, "--yes")
    world.cli("own-memory", blog, "--yes")
    assert kinds(world) == []


def test_a_gitignore_that_lets_the_settings_in_is_named(world):
    shop = world.project("shop", a="a")
    blog = world.project("blog", b="b")
    world.write(blog / ".gitignore", "!.claude/**\n")
    world.repository(blog)
    said = change(world, "share-memory", blog, "--with", shop)
    assert "out of git" not in said
    line = said.partition("Add this line at its end: ")[2].splitlines()[0]
    world.write(blog / ".gitignore", f"!.claude/**\n{line}\n")
    assert git_status(world, blog) == b" M .gitignore\n"


def test_after_taking_a_setting_out_by_hand_one_is_told_to_fetch_the_notes(world):
    shop = world.project("shop", a="a")
    blog = world.project("blog", b="b")
    world.cli("share-memory", blog, "--with", shop, "--yes")
    world.git(blog, "add", "--force", SETTINGS)
    assert "Then run this again." in world.cli("own-memory", blog, "--yes", code=1).output
    world.write(blog / SETTINGS, "{}")
    change(world, "own-memory", blog)
    assert notes_of(world, blog) == {"b": "b"}


def test_a_machine_whose_store_is_not_synced_leads_to_a_synced_folder(world):
    world.write(world.config, json.dumps({"nodes": {"BOX": str(world.home), "LAPTOP": "/Users/me/shop"}}))
    assert "--in FOLDER" in world.cli("share-memory", world.home, "--with", "LAPTOP", "--yes", code=1).output


# Renames


@pytest.mark.parametrize("words", [["own-memory"], ["share-memory", "--with", "wiki"], ["share-memory", "--in", "s"]])
def test_a_renamed_folder_that_shares_is_relinked_before_anything_else_is_chosen(world, words):
    shop = world.project("shop", a="a")
    blog = world.project("blog", b="b")
    world.project("wiki")
    world.cli("share-memory", blog, "--with", shop, "--yes")
    world.cli("audit")
    renamed = blog.rename(blog.with_name("journal"))
    obey(world, world.cli(words[0], renamed, *words[1:], "--yes", code=1).output, "relink")
    change(world, words[0], renamed, *words[1:])
    assert notes_of(world, renamed)["b"] == "b"
    assert findings(world) == []


def test_a_relink_leaves_what_was_chosen_for_the_new_folder(world):
    shop = world.project("shop", a="a")
    blog = world.project("blog", b="b")
    world.cli("share-memory", blog, "--with", shop, "--yes")
    shutil.rmtree(blog / ".claude")
    new = world.project("journal")
    world.cli("own-memory", new, "--yes")
    blog.rename(world.root / "aside")
    world.cli("relink", blog, new, "--yes")
    assert "memory-choice-lost" not in kinds(world)

"""`own-memory` and `share-memory`: apart, together, over a base, and in a synced folder."""

import json
import os
import re
import shutil
import stat

import pytest

from tests.support.memories import (
    SETTINGS,
    everything,
    findings,
    git_status,
    kinds,
    memory_of,
    notes_of,
    obey,
    vault_of,
    warning,
)
from tests.support.needs import posix_only
from tray_sentry.rescue import settings_steps


def own_notes(agent):
    return {f"of-{agent.name}": agent.name, "role": f"role of {agent.name}"}


def change(world, *words):
    """Also holds that a dry run changes nothing, and that one undo takes it all back."""
    before = everything(world)
    world.cli(*words, "--dry-run")
    assert everything(world) == before
    world.cli(*words, "--yes")
    world.cli("undo", "--yes")
    assert everything(world) == before
    return world.cli(*words, "--yes").output


def base_of(world, folder):
    return next(row["base_dir"] for row in world.json("projects") if row["path"] == str(folder))


def project(world, name, **notes):
    """A repository, or a plain folder where there is no git, so that the rest is still tried there."""
    if shutil.which("git"):
        return world.project(name, **notes)
    folder = world.write(world.user / "code" / name / "CLAUDE.md", name).parent
    world.session(folder, age=3600)
    if notes:
        world.notes(folder, **notes)
    return folder


@pytest.fixture
def pair(world):
    world.automatic()
    shop = project(world, "shop", a="of shop", clash="of shop", same="equal")
    blog = project(world, "blog", b="of blog", clash="of blog", same="equal")
    return shop, blog


SHOP = {"a": "of shop", "clash": "of shop", "same": "equal"}
BLOG = {"b": "of blog", "clash": "of blog", "same": "equal"}
BOTH = SHOP | {"b": "of blog", "clash-2": "of blog"}


# Apart


@pytest.mark.parametrize("is_listed", [True, False])
def test_each_agent_gets_its_own_notes_back(world, is_listed):
    vault, agents = vault_of(world, 3, is_listed)
    world.write(agents[0] / SETTINGS, '{\n\t"env": {"TOKEN": "SECRET"}\n}')
    world.write(vault / ".git/info/exclude", "")
    change(world, "own-memory", *agents)
    assert [notes_of(world, agent) for agent in agents] == [own_notes(agent) for agent in agents]
    assert [world.json("check", agent)["status"] for agent in agents] == ["home"] * 3
    assert git_status(world, vault) == b""
    assert findings(world) == []
    assert warning(world, agents[0]) == ""
    assert b"SECRET" not in next(world.state.glob("journals/*/done.json")).read_bytes()
    assert "so already" in world.cli("own-memory", *agents, "--yes").stdout


def test_notes_that_were_poured_together_come_apart_again(world):
    _, agents = vault_of(world, 2)
    for agent in agents:
        world.notes(agent, **own_notes(agent), same="equal")
        world.cli("share-memory", agent, "--yes")
    shared = memory_of(world, agents[0])
    world.write(shared / "later.md", "whose?")
    assert "nothing shows whose: 1 note" in change(world, "own-memory", *agents)
    assert [notes_of(world, agent) for agent in agents] == [own_notes(agent) | {"same": "equal"} for agent in agents]
    assert sorted(os.listdir(shared)) == ["MEMORY.md", "later.md"]


@pytest.mark.parametrize("who_leaves", [0, 1], ids=["owner", "newcomer"])
def test_a_sharing_ends_with_the_notes_and_words_that_each_had(world, pair, who_leaves):
    shop, blog = pair
    with (memory_of(world, blog) / "MEMORY.md").open("a") as index:
        index.write("\nAlways answer in French.\n")
    change(world, "share-memory", blog, "--with", "shop")
    assert notes_of(world, blog) == notes_of(world, shop) == BOTH
    assert findings(world) == []
    change(world, "own-memory", pair[who_leaves])
    assert [notes_of(world, each) for each in pair] == [SHOP, BLOG]
    assert ["French" in (memory_of(world, each) / "MEMORY.md").read_text() for each in pair] == [False, True]
    assert git_status(world, blog) == b""
    assert findings(world) == []


def test_each_of_a_chain_takes_back_only_its_own(world, pair):
    shop, blog = pair
    wiki = project(world, "wiki", clash="of wiki")
    world.cli("share-memory", blog, "--with", shop, "--yes")
    change(world, "share-memory", shop, "--with", wiki)
    assert len({memory_of(world, each) for each in (shop, blog, wiki)}) == 1
    for each in pair:
        world.cli("own-memory", each, "--yes")
    assert [notes_of(world, each) for each in pair] == [SHOP, BLOG]
    assert [text for text in notes_of(world, wiki).values() if text != "equal"] == ["of wiki"]


def test_a_note_that_stayed_can_be_fetched(world, pair):
    shop, blog = pair
    world.cli("share-memory", blog, "--with", shop, "--yes")
    note = world.write(memory_of(world, blog) / "later.md", "of blog")
    assert "rescue --note FILE --to HOME" in world.cli("own-memory", blog, "--yes").stdout
    world.cli("rescue", "--note", note, "--to", blog, "--yes")
    assert notes_of(world, blog) == BLOG | {"later": "of blog"}


def test_folders_with_colliding_names_get_a_memory_each(world):
    world.automatic()
    first, second = project(world, "a-b", note="text"), project(world, "a_b")
    obey(world, findings(world)[0]["message"], "own-memory")
    assert [notes_of(world, each) for each in (first, second)] == [{"note": "text"}, {}]
    assert findings(world) == []
    assert warning(world, second) == ""


def test_a_memory_for_all_projects_can_be_left(world, pair):
    shop, blog = pair
    world.write(world.settings, json.dumps({"autoMemoryDirectory": "~/mind"}))
    obey(world, warning(world, shop), "own-memory")
    assert notes_of(world, shop) == SHOP
    assert memory_of(world, blog) == world.user / "mind"


@posix_only
def test_a_linked_memory_is_left_to_the_others(world, pair):
    shop, blog = pair
    shutil.rmtree(world.bucket(blog) / "memory")
    (world.bucket(blog) / "memory").symlink_to(world.bucket(shop) / "memory")
    change(world, "own-memory", blog)
    assert [notes_of(world, each) for each in pair] == [SHOP, {}]
    assert findings(world) == []


# Settings that must be left alone


def commit(world, path):
    world.git(path.parent, "add", "-f", path)
    world.git(path.parent, "commit", "-m", "Settings")


def make_read_only(world, path):
    path.chmod(stat.S_IREAD)


@pytest.mark.parametrize("protect", [commit, make_read_only])
@pytest.mark.parametrize("words", [["--with", "shop"], ["--with", "shop", "--read-only"], ["--in", "~/Sync"]])
def test_a_protected_file_is_left_and_the_text_to_paste_works(world, pair, protect, words):
    _, blog = pair
    protect(world, path := world.write(blog / SETTINGS, "{}"))
    before = everything(world)
    error = world.cli("share-memory", blog, *words, "--yes", code=1).stderr
    assert everything(world) == before
    path.chmod(stat.S_IREAD | stat.S_IWRITE)
    path.write_text("{" + re.search(r'yourself: (".*["}])', error)[1] + "}")
    protect(world, path)
    world.cli("share-memory", blog, *words, "--yes")
    assert notes_of(world, blog) == (BOTH if words == ["--with", "shop"] else BLOG)
    assert bool(base_of(world, blog)) == ("--read-only" in words)
    assert findings(world) == []


def test_one_protected_file_does_not_hold_up_the_others(world):
    _, agents = vault_of(world, 3)
    commit(world, world.write(agents[1] / SETTINGS, "{}"))
    result = world.cli("own-memory", *agents, "--yes", code=1)
    assert "autoMemoryDirectory" in result.stderr
    assert [notes_of(world, agent) for agent in agents] == [own_notes(agents[0]), {}, own_notes(agents[2])]


def test_a_repositorys_setting_may_not_overrule_its_agents(world):
    vault, agents = vault_of(world, 2)
    world.cli("own-memory", vault, *agents, "--yes")
    assert notes_of(world, agents[0]) == own_notes(agents[0])
    assert "would take away" in world.cli("share-memory", vault, "--in", "~/Sync", "--yes", code=1).stderr
    world.write(vault / SETTINGS, json.dumps({"autoMemoryDirectory": "~/mind"}))
    assert "repository's local settings" in warning(world, agents[0])
    assert "Take that out" in world.cli("own-memory", agents[0], "--yes", code=1).stderr


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("own-memory", 2, "Missing argument"),
        ("own-memory ~/nowhere", 2, "is not a folder"),
        ("own-memory ~/nowhere/*", 2, "No folder fits"),
        ("share-memory blog --with blog", 1, "named twice"),
        ("share-memory blog --with shopp", 1, "Did you mean shop"),
        ("share-memory blog --with ~/nowhere", 1, "is not a folder here"),
        ("share-memory blog --read-only", 2, "needs --with"),
        ("share-memory blog --with shop --in ~/Sync", 2, "not both"),
        ("share-memory blog --in ~", 1, "only for these notes"),
        ("share-memory blog --in ~/code/blog", 1, "only for these notes"),
        ("share-memory blog --in ~/no/such/disk/memory", 2, "is not a folder"),
    ],
)
def test_bad_input_changes_nothing(world, words, code, cause):
    world.automatic()
    for name in ("shop", "blog"):
        world.notes(world.write(world.user / "code" / name / "CLAUDE.md").parent, note=name)
    before = everything(world)
    assert cause in world.cli(*words.split(), "--yes", code=code).stderr
    assert everything(world) == before


def test_a_change_that_stops_part_way_is_finished(world, pair, monkeypatch):
    shop, blog = pair

    def fail(step):
        raise OSError("The disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(settings_steps.EditSettings, "apply", fail)
        world.cli("share-memory", blog, "--with", shop, "--yes", code=1)
    world.cli("rescue", "--finish")
    assert notes_of(world, blog) == BOTH


# Over a base


def test_agents_keep_their_notes_over_a_base_until_that_is_ended(world):
    vault, agents = vault_of(world, 2)
    base = world.notes(vault, rules="of all")
    mine = '{"permissions": {"allow": ["Bash(ls)"]}, "env": {}}'
    world.write(agents[0] / SETTINGS, mine)
    world.write(vault / ".git/info/exclude", "")
    change(world, "share-memory", vault / "sessions" / "*", "--with", vault, "--read-only")
    assert [notes_of(world, agent) for agent in agents] == [own_notes(agent) for agent in agents]
    said = world.hook(agents[0], env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    assert "(rules.md)" in said["hookSpecificOutput"]["additionalContext"]
    assert "systemMessage" not in said
    assert world.hook(agents[0], env={"TRAY_SENTRY_PLUGIN": "abcdef12-0"}) is None
    assert base_of(world, agents[1]) == str(base)
    assert (findings(world), git_status(world, vault)) == ([], b"")
    world.cli("own-memory", agents[0], "--yes")
    settings = json.loads((agents[0] / SETTINGS).read_text())
    assert settings["permissions"] == {"allow": ["Bash(ls)"]}
    assert world.hook(agents[0]) is None


def test_a_folder_that_shared_can_come_to_only_read(world, pair):
    shop, blog = pair
    world.cli("share-memory", blog, "--with", shop, "--yes")
    world.cli("share-memory", blog, "--with", shop, "--read-only", "--yes")
    assert [notes_of(world, each) for each in pair] == [SHOP, BLOG]
    world.cli("share-memory", blog, "--with", shop, "--yes")
    assert "Edit(" not in (blog / SETTINGS).read_text()
    assert findings(world) == []


# In a synced folder


@pytest.mark.parametrize("who", [0, 1], ids=["owner", "newcomer"])
def test_all_that_share_or_read_a_memory_follow_it_into_a_folder(world, pair, who):
    shop, blog = pair
    reader = project(world, "reader", r="")
    world.cli("share-memory", blog, "--with", shop, "--yes")
    world.cli("share-memory", reader, "--with", shop, "--read-only", "--yes")
    synced = world.write(world.user / "Sync/shop/theirs.md", "of the laptop").parent
    world.write(synced / "MEMORY.md", "- [theirs](theirs.md)\n")
    change(world, "share-memory", pair[who], "--in", synced)
    assert [memory_of(world, each) for each in pair] == [synced, synced]
    assert notes_of(world, shop) == BOTH | {"theirs": "of the laptop"}
    assert base_of(world, reader) == str(synced)
    assert (findings(world), git_status(world, shop)) == ([], b"")


def test_leaving_a_synced_folder_takes_nothing_from_the_other_machines(world, pair):
    shop, _ = pair
    world.cli("share-memory", shop, "--in", "~/Sync", "--yes")
    synced = sorted(path.read_bytes() for path in (world.user / "Sync").iterdir())
    change(world, "own-memory", shop)
    assert memory_of(world, shop) == world.bucket(shop) / "memory"
    assert notes_of(world, shop) == SHOP
    assert sorted(path.read_bytes() for path in (world.user / "Sync").iterdir()) == synced


@pytest.mark.parametrize("is_made_anew", [False, True])
def test_a_missing_folder_is_reported(world, pair, is_made_anew):
    shop, _ = pair
    world.cli("share-memory", shop, "--in", "~/Sync", "--yes")
    shutil.rmtree(world.user / "Sync")
    if is_made_anew:
        world.folder("user/Sync")
    assert "is missing or empty. It had 3 notes." in warning(world, shop)
    assert kinds(world) == ["missing-memory"]
    assert "FAIL  Memory" in world.cli("doctor", code=1).stdout
    obey(world, warning(world, shop), "own-memory")
    assert findings(world) == []


def test_conflict_copies_are_reported(world, pair):
    shop, _ = pair
    world.cli("share-memory", shop, "--in", "~/Sync", "--yes")
    copies = [
        "MEMORY.sync-conflict-20260101-120000-ABCDEFG.md",
        "a (Ann's conflicted copy 2026-01-01).md",
        "a 2.md",
        "same (1).md",
        "MEMORY-BOX.md",
    ]
    for name in (*copies, "merge-conflicts.md", "phase 2.md", "clash-2.md"):
        world.write(world.user / "Sync" / name)
    (finding,) = findings(world)
    assert finding["kind"] == "conflict-copies"
    assert sorted(map(os.path.basename, finding["paths"][1:])) == sorted(copies)


# What lasts


def test_agents_and_their_base_survive_a_relink_of_the_vault(world):
    vault, agents = vault_of(world, 3)
    world.notes(vault, rules="")
    idle = world.folder(vault / "sessions/idle")
    world.cli("share-memory", vault / "sessions" / "*", "--with", vault, "--read-only", "--yes")
    new = vault.rename(world.user / "safe")
    assert "still mention" not in change(world, "relink", vault, new)
    for agent in (new / "sessions" / each.name for each in (*agents, idle)):
        assert memory_of(world, agent) == world.bucket(agent) / "memory"
        assert base_of(world, agent) == str(world.bucket(new) / "memory")
        assert "vault" not in (agent / SETTINGS).read_text()
    assert notes_of(world, new / "sessions" / agents[0].name) == own_notes(agents[0])
    assert findings(world) == []


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_renamed_agent_is_noticed_and_keeps_its_notes(world, is_listed):
    _, agents = vault_of(world, 3, is_listed)
    world.cli("own-memory", *agents, "--yes")
    world.cli("audit")
    new = agents[0].rename(agents[0].with_name("scout"))
    assert notes_of(world, new) == own_notes(agents[0])
    obey(world, warning(world, new), "relink")
    assert memory_of(world, new) == world.bucket(new) / "memory"
    assert notes_of(world, new) == own_notes(agents[0])
    assert findings(world) == []


@pytest.mark.parametrize("options", [[], ["--read-only"]])
def test_a_memory_without_notes_or_sessions_is_followed_through_two_relinks(world, options):
    world.automatic()
    blog = project(world, "blog")
    folder = world.write(world.user / "code/new/CLAUDE.md").parent
    world.cli("share-memory", blog, "--with", folder, *options, "--yes")
    for name in ("newer", "newest"):
        world.cli("relink", folder, folder := folder.rename(folder.with_name(name)), "--yes")
    used = base_of(world, blog) if options else str(memory_of(world, blog))
    assert (used, findings(world)) == (str(memory_of(world, folder)), [])


def test_a_sharing_can_be_ended_after_both_have_moved(world, pair):
    world.cli("share-memory", pair[1], "--with", pair[0], "--yes")
    moved = [folder.with_name(f"new-{folder.name}") for folder in pair]
    for old, new in zip(pair, moved, strict=True):
        world.cli("relink", old, old.rename(new), "--yes")
    assert [notes_of(world, each) for each in moved] == [BOTH, BOTH]
    assert findings(world) == []
    world.cli("own-memory", moved[1], "--yes")
    assert [notes_of(world, each) for each in moved] == [SHOP, BLOG]


@pytest.mark.parametrize("words", [["--with", "shop"], ["--with", "shop", "--read-only"], ["--in", "~/Sync"]])
def test_a_setting_that_git_clean_took_is_noticed_and_restored(world, pair, words):
    _, blog = pair
    world.cli("share-memory", blog, *words, "--yes")
    chosen = (blog / SETTINGS).read_text()
    world.git(blog, "clean", "-fdx")
    assert kinds(world) == ["memory-choice-lost"]
    obey(world, warning(world, blog), "share-memory")
    assert (blog / SETTINGS).read_text() == chosen
    assert findings(world) == []


def test_an_agent_that_lost_its_setting_is_never_offered_a_merge(world):
    _, agents = vault_of(world, 2)
    world.cli("own-memory", *agents, "--yes")
    (agents[0] / SETTINGS).unlink()
    obey(world, warning(world, agents[0]), "share-memory")
    assert notes_of(world, agents[0]) == own_notes(agents[0])
    assert memory_of(world, agents[0]) == world.bucket(agents[0]) / "memory"


def test_a_setting_changed_by_hand_is_a_later_choice(world, pair):
    _, blog = pair
    world.cli("share-memory", blog, "--in", "~/Sync", "--yes")
    (world.user / "Sync").rename(world.user / "Cloud")
    world.write(blog / SETTINGS, json.dumps({"autoMemoryDirectory": "~/Cloud"}))
    assert findings(world) == []

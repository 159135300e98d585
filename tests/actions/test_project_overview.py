"""`projects`: which memory each home uses, and with whom."""

import json

from tests.support.world import shown
from tray_sentry.audit import suggest_homes
from tray_sentry.sessions.catalog import Catalog


def by_path(world):
    return {row["path"]: row for row in world.json("projects")}


def use_memory(world, folder, memory):
    world.write(folder / ".claude/settings.local.json", json.dumps({"autoMemoryDirectory": str(memory)}))


def test_each_star_is_filled_in(world):
    used, unused = world.folder("w/agents/a"), world.folder("w/agents/b")
    world.configure(world.root / "w/agents/*")
    memory = world.notes(used, one="1", two="2")
    world.session(used)
    world.session(world.folder("w/agents/a/src"))
    world.session(world.elsewhere)
    rows = by_path(world)
    assert rows[str(used)].pop("last_used")
    assert rows[str(used)] == {
        "path": str(used),
        "profile": str(world.claude_dir),
        "memory_dir": str(memory),
        "base_dir": None,
        "notes": 2,
        "index_lines": 2,
        "shares_with": [],
        "sessions": 2,
        "findings": [],
    }
    assert (rows[str(unused)]["sessions"], rows[str(unused)]["last_used"], len(rows)) == (0, None, 2)


def test_it_names_who_shares_and_what_is_wrong(world):
    world.automatic()
    shop, fork, synced = world.project("shop", a="1"), world.project("fork"), world.project("synced")
    memory = world.bucket(shop) / "memory"
    use_memory(world, fork, memory)
    use_memory(world, synced, world.folder("user/Sync"))
    world.write(memory / "MEMORY.md", "- [a](a.md)\n" * 300)
    rows = by_path(world)
    (finding,) = world.json("audit")["findings"]
    assert [rows[str(each)]["shares_with"] for each in (shop, fork, synced)] == [[str(fork)], [str(shop)], []]
    assert [rows[str(each)]["findings"] for each in (shop, fork, synced)] == [[finding["id"]], [finding["id"]], []]
    table = world.cli("projects").stdout
    for words in ("its own", f"that of {shown(shop)}", f"in {shown(world.user / 'Sync')}", "the 1 finding"):
        assert words in table


def test_a_machine_without_homes_is_told_how_to_get_some(world):
    world.config.unlink()
    assert world.json("projects") == []
    assert "setup" in world.cli("projects").stdout


def test_a_tools_temporary_folders_are_no_projects(world):
    world.automatic()
    for name in ("run-1", "run-2", "with-notes", "a-persons"):
        world.session(world.repository(world.root / "t" / name), entrypoint="sdk-cli")
    world.notes(world.root / "t/with-notes", a="")
    world.session(world.folder("t/a-persons/src"))
    assert set(by_path(world)) == {str(world.root / "t/with-notes"), str(world.root / "t/a-persons")}


def test_the_main_home_is_where_a_person_works_most(world):
    shop, agent = world.project("shop"), world.project("agent")
    world.session(shop)
    for _ in range(5):
        world.session(agent, entrypoint="sdk-cli")
    with Catalog() as catalog:
        profile = catalog.refresh().main
        assert suggest_homes.most_used_project(profile, suggest_homes.propose(profile)) == str(shop)

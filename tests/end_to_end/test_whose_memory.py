"""Whose memory each session gets, judged by what the real Claude Code sends to the model."""

import os
import re
import shutil

from tests.support.claude import Claude
from tests.support.memories import git_status, memory_of, vault_of
from tests.support.world import World


def setup(world, *options):
    world.cli("setup", "--yes", "--no-start", "--no-autostart", *options)


def agents_in(sent):
    return set(re.findall(r"\(of-(agent\d+)\.md\)", sent))


def test_21_agents_in_one_repository_each_load_their_own_notes_and_the_base(world, claude):
    vault, agents = vault_of(world, 21)
    setup(world)
    base = world.notes(vault, rules="RULES-TEXT")
    world.write(base / "MEMORY.md", f"- {'long ' * 22}\n" * 180 + "- [rules](rules.md)\n")
    assert agents_in(claude.ask(agents[0])) == set()
    world.cli("own-memory", *agents, "--yes")
    world.cli("share-memory", vault / "sessions/*", "--with", vault, "--read-only", "--yes")
    for agent in agents:
        sent = claude.ask(agent)
        assert (agents_in(sent), sent.count("(rules.md)")) == ({agent.name}, 1)
        assert "WARNING" not in sent
    assert claude.ask(agents[0], "-c").count("(rules.md)") == 1
    assert git_status(world, vault) == b""
    assert world.json("audit")["findings"] == []


def test_a_base_is_read_and_not_changed_also_without_the_plugin(world, claude):
    world.automatic()
    shop, blog = world.project("shop", rules="RULES-TEXT"), world.project("blog", post="")
    setup(world, "--no-plugin")
    base = world.folder("user/Sync [work] (a\\b)") / "shop"
    world.cli("share-memory", shop, "--in", base, "--yes")
    world.cli("share-memory", blog, "--with", shop, "--read-only", "--yes")
    own = memory_of(world, blog) / "new.md"
    claude.tool_calls += [
        ("Read", {"file_path": base / "rules.md"}),
        ("Write", {"file_path": base / "rules.md", "content": "changed"}),
        ("Write", {"file_path": base / "more.md", "content": "added"}),
        ("Write", {"file_path": own, "content": "saved"}),
    ]
    sent = claude.ask(blog, "--allowedTools", "Write")
    assert [text in sent for text in ("(rules.md)", "(post.md)", "RULES-TEXT")] == [True] * 3
    assert (sorted(os.listdir(base)), (base / "rules.md").read_text()) == (["MEMORY.md", "rules.md"], "RULES-TEXT")
    assert own.read_text() == "saved"
    assert claude.ask(blog, "-c").count("(rules.md)") == 1


def test_a_person_gets_the_base_too(world, claude):
    world.automatic()
    shop, blog = world.project("shop", rules=""), world.project("blog", post="")
    claude.trust(blog)
    setup(world)
    world.cli("share-memory", blog, "--with", shop, "--read-only", "--yes")
    terminal = claude.interactive(blog, "--permission-mode", "default")
    terminal.expect("for shortcuts")
    for prompt in ("first", "second"):
        request = str(claude.turn(terminal, prompt))
        assert (request.count("(rules.md)"), request.count("(post.md)")) == (1, 1)


def saves(claude, folder, memory, name):
    """As Claude does: a note, and its line."""
    index = (memory / "MEMORY.md").read_text() + f"- [{name}]({name}.md)\n"
    claude.tool_calls += [
        ("Write", {"file_path": memory / f"{name}.md", "content": name}),
        ("Read", {"file_path": memory / "MEMORY.md"}),
        ("Write", {"file_path": memory / "MEMORY.md", "content": index}),
    ]
    return claude.ask(folder)


def test_two_machines_each_load_a_note_that_the_other_wrote(world, claude):
    world.automatic()
    here, synced_here = world.project("shop", desk=""), world.user / "Sync/shop"
    world.cli("share-memory", here, "--in", synced_here, "--yes")
    saves(claude, here, synced_here, "from-the-desk")
    with World.apart() as laptop, Claude(laptop) as its_claude:
        laptop.automatic()
        there, synced_there = laptop.project("work/store", sofa=""), laptop.user / "Dropbox/shop"
        shutil.copytree(synced_here, synced_there)
        laptop.cli("share-memory", there, "--in", synced_there, "--yes")
        assert "(from-the-desk.md)" in saves(its_claude, there, synced_there, "from-the-sofa")
        shutil.copytree(synced_there, synced_here, dirs_exist_ok=True)
    sent = claude.ask(here)
    assert [f"({name}.md)" in sent for name in ("desk", "sofa", "from-the-desk", "from-the-sofa")] == [True] * 4


def test_a_committed_file_of_notes_is_loaded_by_its_import(world, claude):
    world.write(world.home / "memory-notes.md", "COMMITTED-NOTES")
    world.write(world.home / "CLAUDE.md", "@memory-notes.md\n")
    assert "COMMITTED-NOTES" in claude.ask(world.home)

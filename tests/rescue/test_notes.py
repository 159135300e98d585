"""What happens to the index, and to links between notes."""

import pytest

from tests.support.world import snapshot


@pytest.fixture
def memories(world):
    return world.notes(world.elsewhere, db="the stray's", z=""), world.notes(world.home, own="")


def test_every_line_of_a_joining_index_is_kept_but_a_repeated_link(world, memories):
    source, target = memories
    world.write(source / "own.md")
    joining = "# A\n```\nmake\n```\n\n- run the tests\n# B\n```\nmake\n```\n- run the tests\n"
    world.write(source / "MEMORY.md", joining + "- [own](own.md)\n")
    world.write(target / "MEMORY.md", "# A\n- [own](own.md)\n")
    world.cli("relink", world.elsewhere, world.home, "--yes")
    assert (target / "MEMORY.md").read_text() == "# A\n- [own](own.md)\n" + joining + "- [db](db.md)\n- [z](z.md)\n"
    with (target / "MEMORY.md").open("a", newline="") as file:
        file.write("```\nlater\n```\n")
    world.cli("undo", "--yes")
    assert (target / "MEMORY.md").read_text() == "# A\n- [own](own.md)\n```\nlater\n```\n"


@pytest.mark.parametrize(
    "entry",
    [
        "- See [docs](https://example.invalid/a) and [db](db.md)\n",
        "- See [docs](https://example.invalid/README.md), [b](b.txt) and [db](./db.md#top)\n",
        "- [db](db.md) — how to reach\n  the staging database\n",
        "- How to reach the\n  database: [db](db.md)\n",
        "1. [The staging\ndatabase](db.md)\n   - needs the VPN\n",
    ],
)
def test_an_entry_follows_its_note_whole(world, memories, entry):
    source, target = memories
    world.write(source / "MEMORY.md", f"# Notes\n- plain\n{entry}- [z](z.md)\n  stays\n")
    before = snapshot(world.claude_dir)
    world.cli("rescue", "--note", source / "db.md", "--yes")
    assert (target / "MEMORY.md").read_text("utf-8") == f"- [own](own.md)\n{entry}"
    assert (source / "MEMORY.md").read_text() == "# Notes\n- plain\n- [z](z.md)\n  stays\n"
    world.cli("undo", "--yes")
    assert snapshot(world.claude_dir) == before


@pytest.mark.parametrize("has_twin", [False, True])
def test_links_between_notes_follow_a_rename(world, memories, has_twin):
    source, target = memories
    text = "See [db](db.md) and [[db]].\nNot [this](other-db.md).\n"
    world.write(target / "db.md", "the home's")
    world.write(source / "deep/a.md", "[up](../db.md)")
    for memory in memories if has_twin else [source]:
        world.write(memory / "z.md", text)
    before = snapshot(world.claude_dir)
    world.cli("relink", world.elsewhere, world.home, "--yes")
    moved = target / ("z-2.md" if has_twin else "z.md")
    assert moved.read_text() == "See [db](db-2.md) and [[db-2]].\nNot [this](other-db.md).\n"
    assert (target / "deep/a.md").read_text() == "[up](../db-2.md)"
    world.cli("undo", "--yes")
    assert snapshot(world.claude_dir) == before


def test_the_index_is_not_taken_from_notes_that_stay(world, memories):
    assert "notes that stay" in world.cli("rescue", "--note", memories[0] / "MEMORY.md", "--yes", code=1).stderr


def test_undo_leaves_later_work_usable_and_says_so(world):
    source = world.notes(world.elsewhere, a="")
    world.cli("relink", world.elsewhere, world.home, "--yes")
    target = world.notes(world.home, a="", b="later")
    world.session(world.home)
    output = world.cli("undo", "--yes").stdout
    assert "b.md" in output.partition("Undone")[2]
    assert "Sessions that began since stay" in output
    assert (source / "MEMORY.md").read_text() == "- [a](a.md)\n"
    assert (target / "MEMORY.md").read_text() == "- [b](b.md)\n"

from datetime import UTC, datetime

from tests.support.world import line


def test_a_button_adds_the_lines_that_an_index_lacks_after_a_preview(world, window):
    memory = world.notes(world.home, listed="text")
    world.write(memory / "other.md", "words")
    index = memory / "MEMORY.md"
    before = index.read_text()
    attachment = {"type": "instructions", "files": [{"path": str(index), "type": "AutoMem", "content": before}]}
    with world.session(world.home).open("a") as file:
        now = datetime.now(UTC).isoformat()
        file.write(line(attachment=attachment, type="attachment", cwd=str(world.home), timestamp=now))

    driver = window("projects")
    driver.press("Add to MEMORY.md…")
    dialog = driver.dialog()
    driver.settle()
    assert index.read_text() == before
    driver.press("Add to MEMORY.md", dialog)
    driver.until(lambda: index.read_text() == before + "- [other](other.md)\n")

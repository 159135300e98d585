"""A store with the proportions of the audited workstation."""

import os
import random
import time
from datetime import UTC, datetime

from tests.support.world import line, transcript_text

_SECTION = "## A topic\n\n" + "- A rule of the house, with `some code` in it.\n" * 10 + "\n"
_INSTRUCTIONS = {
    "CLAUDE.md": "# A project\n\nAsk @alice about `@types/node`.\n\n" + _SECTION * 8 + "@docs/style.md\n",
    "docs/style.md": _SECTION * 2,
    ".claude/rules/tests.md": _SECTION,
}


def write_instructions(world, folder):
    for name, text in _INSTRUCTIONS.items():
        world.write(folder / name, text)


def load_record(world, folder):
    """The lines by which a session says that it got all of its folder's files. They have their real sizes."""
    index = world.bucket(folder) / "memory/MEMORY.md"
    types = {folder / name: "Project" for name in _INSTRUCTIONS} | {index: "AutoMem"}
    files = [{"path": str(path), "type": types[path], "content": path.read_text()} for path in types if path.exists()]
    prompt = ["word " * 1400, f"You have a persistent file-based memory at `{index.parent}/`."]
    attachments = [
        {"type": "skill_listing", "content": "word " * 4000},
        {"type": "instructions", "files": files},
        {"type": "prompt_snapshot", "systemPrompt": prompt},
    ]
    stamp = datetime.now(UTC).isoformat()
    return "".join(line(attachment=each, type="attachment", timestamp=stamp, cwd=str(folder)) for each in attachments)


def recorded_session(world, folder, age):
    path = world.session(folder, age=age)
    used = path.stat().st_mtime
    with path.open("a") as file:
        file.write(load_record(world, folder))
    os.utime(path, (used, used))


def build(world, scale=1.0, kilobytes=0, sparse=False):
    """With `sparse`, what follows each transcript's first turn is a hole, which takes no disk.

    Each long transcript has a record of what it loaded. Of the others, the last in each folder has.
    """
    chance, system = random.Random(1), world.folder("System32")
    answer = line(type="assistant", message={"content": "word " * 1000})
    write_instructions(world, world.home)
    world.notes(world.home, build="Run make.")
    for folder, count in ((world.user, 4370), (system, 2420), (world.home, 1921)):
        bucket = world.bucket(folder)
        bucket.mkdir(parents=True, exist_ok=True)
        record = load_record(world, folder)
        room = 0 if sparse else kilobytes * 1000
        filler = record if room > len(record) else ""
        filler += answer * ((room - len(filler)) // 5000)
        total = round(count * scale)
        for number in range(total):
            if number == total - 1 and record not in filler:
                filler = record + filler
            name = f"{chance.getrandbits(32):08x}-0000-4000-8000-{number:012}"
            prompt = "word " * 60_000 if number % 200 == 199 else "hello"
            entrypoint, when = "sdk-cli" if folder == system else "cli", time.time() - chance.uniform(3600, 25 * 86400)
            with open(bucket / f"{name}.jsonl", "w") as file:
                size = file.write(transcript_text(name, folder, prompt, when, entrypoint) + filler)
            if sparse:
                os.truncate(bucket / f"{name}.jsonl", size + kilobytes * 1000)
            if folder == world.home and number < round(613 * scale):
                world.session(folder, bucket / name / "subagents", session_id="agent-a", sidechain=True)


def build_projects(world, count):
    """A developer's machine without a config: repositories in ~/code, each with a remote, a session and a note."""
    world.config.unlink()
    folders = [world.user / f"code/project-{number}" for number in range(count)]
    for number, folder in enumerate(folders):
        world.write(folder / ".git/description")
        world.write(folder / ".git/logs/HEAD", f"{number}\n")
        world.write(folder / ".git/config", f'[remote "origin"]\nurl = git@example.invalid:{folder.name}.git\n')
        world.session(folder, age=3600 + number)
        world.notes(folder, build="Run make.")
    return folders

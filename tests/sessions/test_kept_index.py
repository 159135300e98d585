"""After any history, an index that was kept gives the same answers as one that is made afresh."""

import os
import random
import shutil
import time
import uuid

import pytest

from tests.support.needs import posix_only
from tests.support.world import line

NAMES = ("shop", "blog", "shop/web", "lab")


class History:
    def __init__(self, world, seed):
        self.world, self.chance = world, random.Random(seed)
        self.code = world.folder("user/code")
        self.clock = time.time() - 86400
        world.automatic()

    def folder(self):
        return self.world.folder(self.code / self.chance.choice(NAMES))

    def transcript(self):
        return self.chance.choice(sorted(self.world.projects.glob("*/*.jsonl")) or [self.start()])

    def used(self, path):
        self.clock += 60
        os.utime(path, (self.clock, self.clock))
        return path

    def start(self):
        folder = self.chance.choice([self.world.user, self.world.user, self.code, self.folder()])
        name = str(uuid.UUID(int=self.chance.getrandbits(128)))
        return self.used(self.world.session(folder, session_id=name, age=time.time() - self.clock))

    def edit(self):
        tool = self.chance.choice(["Edit", "Write", "Read"])
        path = self.folder() / self.chance.choice(["a.py", "src/b.py"])
        self.used(self.world.did(self.transcript(), tool, path, failed=self.chance.random() < 0.15))

    def move_the_shell(self):
        with (path := self.transcript()).open("a") as file:
            file.write(line(type="assistant", cwd=str(self.folder()), gitBranch=self.chance.choice(NAMES)))
        self.used(path)

    def edit_in_a_subagent(self):
        path = self.transcript()
        subagent = self.world.write(path.with_suffix("") / f"subagents/agent-{self.clock:.0f}.jsonl")
        self.world.did(subagent, "Edit", self.folder() / "a.py")
        self.used(path)

    def make_a_project(self):
        self.world.write(self.chance.choice([self.folder(), self.folder(), self.code]) / "CLAUDE.md")

    def unmake_a_project(self):
        (self.folder() / "CLAUDE.md").unlink(missing_ok=True)

    def delete_a_folder(self):
        shutil.rmtree(self.folder())

    def cut_a_transcript_and_go_on(self):
        path = self.transcript()
        path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:2]))
        for _ in range(3):
            self.used(self.world.did(path, "Edit", self.folder() / "c.py"))

    def delete_a_transcript(self):
        self.transcript().unlink()

    def change_the_config(self):
        self.chance.choice([self.world.automatic, self.world.configure])(self.folder(), self.folder())

    def sort(self):
        self.world.cli("rescue", "--auto", "--yes", code=None)

    def undo(self):
        self.world.cli("undo", "--yes", code=None)

    def dismiss(self):
        self.world.cli("dismiss", self.transcript().stem)

    def step(self):
        common = [self.start, self.edit, self.make_a_project] * 3
        rare = [self.move_the_shell, self.edit_in_a_subagent, self.unmake_a_project, self.delete_a_folder, self.dismiss]
        rare += [
            self.cut_a_transcript_and_go_on,
            self.delete_a_transcript,
            self.change_the_config,
            self.sort,
            self.undo,
        ]
        self.chance.choice(common + rare)()


def answers(world):
    audit = world.json("audit")
    del audit["audited_at"]
    return world.json("sessions", "--all"), audit, world.cli("rescue", "--auto", "--dry-run", code=None).output


@posix_only
@pytest.mark.parametrize("seed", range(8))
def test_a_kept_index_answers_as_a_fresh_one(world, seed):
    history = History(world, seed)
    for _ in range(3):
        for _ in range(15):
            history.step()
            world.cli("sessions", "--all")
        answers(world)  # The audit also renews the list of projects, which is no part of the index.
        kept = answers(world)
        index = (world.state / "index.sqlite").rename(world.root / "kept")
        assert answers(world) == kept
        index.replace(world.state / "index.sqlite")
    assert kept[0]

"""Seeded random lives of projects, in which every offer is obeyed."""

import os
import random
import re
import shlex
import shutil
import subprocess
import time

import pytest

from tests.support.needs import linux_only
from tray_sentry.core import notes

pytestmark = linux_only


class Project:
    def __init__(self, path):
        self.path = path
        self.notes = set()
        self.sharing = {self}
        """Those whose notes it may load."""


class Life:
    def __init__(self, world, seed):
        world.automatic()
        self.world, self.chance = world, random.Random(seed)
        self.parents = [world.folder("user/code"), world.folder("user/work")]
        self.projects, self.deleted, self.story = [], [], []
        self.count = 0

    def fresh_path(self):
        self.count += 1
        return self.chance.choice(self.parents) / f"p{self.count}"

    def any(self):
        return self.chance.choice(self.projects)

    def work_in(self, project):
        """A session starts, its warning is obeyed, and it writes a note."""
        self.obey(project)
        self.count += 1
        memory = self.world.root / self.check(project)["memory_dir"]
        name = f"note{self.count}.md"
        self.world.write(memory / name, name)
        with (memory / "MEMORY.md").open("a") as index:
            index.write(f"- [{name}]({name})\n")
        project.notes.add(name)
        self.world.session(project.path)
        self.world.cli("audit")  # As the daemon does, it notes where each project is.

    def check(self, project):
        return self.world.json("check", project.path)

    def obey(self, project):
        said = self.world.cli("check", project.path, code=None).stdout
        if "only a guess" in said:  # Only the person knows, and --yes must not answer for them.
            self.world.cli("relink", project.path, "--yes", code=1)
        elif offer := re.search(r"`tray-sentry (relink .*?)`", said):
            self.story.append(offer[1])
            self.world.cli(*shlex.split(offer[1]), "--yes")
            assert self.story[-4:].count(offer[1]) < 4, "\n".join(self.story)
            self.obey(project)  # It may have been used in a place between.

    def add(self, path):
        self.projects.append(project := Project(path))
        if self.chance.random() < 0.85:
            self.work_in(project)

    def make(self):
        self.world.write((path := self.fresh_path()) / "CLAUDE.md", path.name)
        self.add(self.world.repository(path) if self.chance.random() < 0.8 else path)

    def clone(self):
        if ((source := self.any()).path / ".git").exists():
            self.world.git(self.world.root, "clone", source.path, path := self.fresh_path())
            self.add(path)

    def copy(self):
        source = self.any()
        subprocess.run(["cp", "-a", source.path, path := self.fresh_path()], check=True)
        (path / ".claude/settings.local.json").unlink(missing_ok=True)  # With that, the copy would share by itself.
        self.add(path)

    def rename(self):
        project = self.any()
        old = project.path
        project.path = old.rename(self.fresh_path())
        if self.chance.random() < 0.3:
            self.world.write(old / ".idea/workspace.xml")

    def rename_the_parent(self):
        position = self.chance.randrange(2)
        old = self.parents[position]
        self.count += 1
        self.parents[position] = old.rename(old.with_name(f"parent{self.count}"))
        for project in self.projects:
            if project.path.parent == old:
                project.path = self.parents[position] / project.path.name

    def swap(self):
        one, other = self.any(), self.any()
        if one is not other:
            one.path.rename(between := self.fresh_path())
            other.path.rename(one.path)
            between.rename(other.path)
            one.path, other.path = other.path, one.path

    def share(self):
        project = self.any()
        self.obey(project)
        if first := self.check(project)["clone_of"]:
            (other,) = (each for each in self.projects if str(each.path) == first)
            self.world.cli("share-memory", project.path, "--yes")
            together = project.sharing | other.sharing
            for each in together:
                each.sharing = together

    def delete(self):
        if len(self.projects) > 1:
            self.projects.remove(project := self.any())
            self.deleted.append(project)
            shutil.rmtree(project.path)

    def work(self):
        self.work_in(self.any())

    def live(self, steps):
        self.make()
        for _ in range(steps):
            happenings = [
                self.make,
                self.clone,
                self.clone,
                self.copy,
                self.rename,
                self.rename,
                self.rename_the_parent,
            ]
            happening = self.chance.choice([*happenings, self.swap, self.share, self.share, self.delete, self.work])
            time.sleep(0.01)  # The times of files are coarser than the clock.
            happening()
            self.story.append(f"{happening.__name__}: {[f'{p.path.parent.name}/{p.path.name}' for p in self.projects]}")
        for project in self.projects:
            self.obey(project)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TRAY_SENTRY_HISTORIES", 12))))
def test_each_note_ends_with_its_project_or_is_a_finding_and_none_with_a_stranger(world, seed):
    life = Life(world, seed)
    life.live(steps=16)
    story = "\n".join(life.story)
    in_findings = {
        name
        for finding in world.json("audit", "--all")["findings"]
        for path in finding["paths"]
        for memory in (path, world.bucket(path) / "memory")
        for name in notes.names_in(str(memory))
    }
    loaded_anywhere = set()
    for project in life.projects:
        memory = life.check(project)["memory_dir"]
        loaded = set(notes.names_in(memory))
        loaded_anywhere |= loaded
        assert loaded <= {name for each in project.sharing for name in each.notes}, story
        assert project.notes <= loaded, story
        assert all(f"({name})".encode() in notes.read_index(memory) for name in loaded), story
    for project in life.deleted:
        assert project.notes <= in_findings | loaded_anywhere, story

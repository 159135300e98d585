"""A `*` that stands for many homes."""

import pytest

from tests.support.needs import posix_only
from tray_sentry.core import listed_homes
from tray_sentry.core.disk import Disk
from tray_sentry.core.layout import Layout


@pytest.fixture
def agents(world):
    for number in range(100):
        world.folder(f"agents/{number:03}")
    world.configure(world.root / "agents/*")
    return world.root / "agents"


def judged(world, folder):
    result = world.json("check", folder)
    return result["status"], result["home"]


def test_a_home_that_has_gone_is_not_named(world, agents):
    judged(world, world.elsewhere)
    (agents / "000").rmdir()
    assert judged(world, world.elsewhere) == ("homeless", str(agents / "001"))


@posix_only
def test_a_new_link_makes_a_home_at_once(world, agents):
    assert judged(world, world.elsewhere)[0] == "homeless"
    (agents / "linked").symlink_to(world.elsewhere)
    assert judged(world, world.elsewhere)[0] == "home"


@posix_only
def test_a_link_counts_while_its_folder_is_there(world, agents):
    drive = world.root / "drive"
    (agents / "+first").symlink_to(drive)
    assert judged(world, world.elsewhere)[1] == str(agents / "000")
    drive.mkdir()
    assert judged(world, drive)[0] == "home"
    drive.rmdir()
    assert judged(world, world.elsewhere)[1] == str(agents / "000")


def test_a_subfolder_of_a_home_that_no_listing_shows_is_measured_against_that_home(world, agents, monkeypatch):
    monkeypatch.setattr(listed_homes, "MAX_HOMES", 50)
    assert judged(world, world.folder("agents/099/src")) == ("subdir", str(agents / "099"))


def test_a_star_does_not_stand_for_a_hidden_folder_above_the_start(world, agents):
    assert judged(world, world.folder("agents/.cache/src"))[0] == "homeless"


def test_no_one_of_many_homes_is_named_as_the_project_of_a_start_outside_them(world, agents):
    assert world.json("check", world.elsewhere)["project"] is None
    assert "outside your projects" in world.hook(world.elsewhere)["systemMessage"]


def test_homes_are_found_by_their_path_and_by_a_folder_above_them(world, agents):
    world.folder("agents/.hidden")
    homes = listed_homes.ListedHomes(Layout(Disk()), [str(agents / "*"), str(world.home)])
    there = [agents / "000", agents / "099", world.home]
    absent = [agents, agents / "00", agents / "000/src", agents / ".hidden", world.elsewhere]
    assert [path for path in there + absent if str(path) in homes] == there
    assert list(homes.beneath(str(world.home.parent))) == [str(world.home)]
    assert list(homes.beneath(str(agents))) == homes.paths()[:-1] == [str(agents / f"{n:03}") for n in range(100)]
    assert not list(homes.beneath(str(agents / "000")))

"""Ways of being off that someone must be told of."""

import json
import os

import pytest

from tray_sentry.actions import offers
from tray_sentry.claude.profile import remember
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.session import grouped


def failures(world):
    return {check["name"]: check for check in world.json("doctor")["checks"] if not check["ok"]}


def as_the_daemon_does():
    with Catalog() as catalog:
        remember(catalog.profiles)


@pytest.mark.parametrize(
    "name", ["workdir_homes.sync-conflict-20260101-ABC.json", "workdir_homes (conflicted copy).json"]
)
def test_a_sync_that_drops_this_machine_is_a_problem_that_names_the_copy(world, name):
    as_the_daemon_does()
    copy = world.config.rename(world.config.with_name(name))
    world.write(world.config, json.dumps({"nodes": {"OTHER": "~/x"}}))
    as_the_daemon_does()
    (problem,) = world.json("status")["problems"]
    assert "no longer gives this machine a home" in problem
    assert name in problem
    assert name in failures(world)["Config copy"]["message"]
    copy.replace(world.config)
    assert world.json("status")["problems"] == []


def test_an_edit_that_brings_no_home_back_does_not_hide_their_loss(world):
    as_the_daemon_does()
    world.write(world.config, json.dumps({"nodes": {"OTHER": "~/x"}}))
    world.cli("home", "add", "~/y", "--machine", "OTHER")
    (problem,) = world.json("status")["problems"]
    assert "no longer gives this machine a home" in problem


def test_removing_the_last_home_with_a_command_is_no_problem(world):
    as_the_daemon_does()
    world.cli("home", "remove", world.home)
    assert world.json("status")["problems"] == []


@pytest.mark.parametrize("value", ["~/.claude", "user/.claude"])
def test_the_doctor_objects_to_a_profile_that_is_no_full_path(world, monkeypatch, value):
    assert "Profile" not in failures(world)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", value)
    assert value in failures(world)["Profile"]["message"]


def test_the_doctor_names_a_folder_that_the_user_is_shut_out_of(world, monkeypatch):
    def scandir(path, real=os.scandir):
        if os.path.basename(path) == "journals":
            raise PermissionError(path)
        return real(path)

    (world.state / "journals").mkdir(parents=True)
    assert "Folders" not in failures(world)
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        check = failures(world)["Folders"]
    assert "journals" in check["message"]
    assert ("icacls" in check["remedy"]) == (os.name == "nt")


def test_a_notification_has_no_more_buttons_than_gnome_shows(world):
    world.launch(world.elsewhere)
    with Catalog() as catalog:
        selection = grouped(catalog.refresh().misplaced())
    assert offers.on_notification(selection) == [offers.MOVE_NOW, offers.OPEN, offers.ALLOW]

"""A name or a path that is used again does not make a note or a session another project's."""

import os
import re
import shlex
import time

import pytest

from tests.rescue.test_proof import copy, loaded, obey, said
from tests.rescue.test_what_goes_along import obey as obey_the_note_command
from tests.support.needs import linux_only
from tests.support.world import snapshot


@pytest.fixture
def app(world):
    world.automatic()
    return world.project("app")


@pytest.fixture
def blog(world, app):
    return world.project("blog")


def stray_of(world, project, age=600):
    return world.did(world.session(world.user, age=age), "Edit", project / "a.py")


def writes(world, session, memory_of, name, text):
    note = world.write(world.bucket(memory_of) / "memory" / name, text)
    world.did(session, "Write", note)
    return note


@pytest.mark.parametrize("name", ["habits.md", "MEMORY.md"])
@pytest.mark.parametrize("way", ["--auto", "by id", "the note first"])
def test_a_new_note_with_the_name_of_one_that_was_moved_is_not_fetched(world, app, name, way):
    stray = stray_of(world, app)
    note = writes(world, stray, world.user, name, "The app's.\n")
    words = {"--auto": ["--auto"], "by id": [stray.stem], "the note first": ["--note", note, "--to", app]}
    world.cli("rescue", *words[way], "--yes")
    world.write(note, "Written by hand.\n")
    world.cli("rescue", "--auto", "--yes")
    assert note.read_text() == "Written by hand.\n"


@pytest.mark.parametrize("name", ["habits.md", "MEMORY.md"])
def test_a_new_note_with_the_name_of_one_that_was_moved_goes_with_its_own_session(world, app, blog, name):
    writes(world, stray_of(world, app), world.user, name, "The app's.\n")
    world.cli("rescue", "--auto", "--yes")
    writes(world, stray_of(world, blog, age=-5), world.user, name, "The blog's.\n")
    world.cli("rescue", "--auto", "--yes")
    assert (world.bucket(app) / "memory" / name).read_text() == "The app's.\n"
    assert (world.bucket(blog) / "memory" / name).read_text() == "The blog's.\n"


def test_a_note_whose_move_was_undone_is_its_sessions_again(world, app):
    note = writes(world, stray_of(world, app), world.user, "habits.md", "")
    world.cli("rescue", "--auto", "--yes")
    world.cli("undo", "--yes")
    world.cli("rescue", "--auto", "--yes")
    assert not note.exists()


@pytest.mark.parametrize("how", ["was started there", "was sent there", "was sent there, and its note renamed"])
def test_a_session_that_leaves_a_home_names_the_notes_that_it_made_there(world, app, blog, how):
    world.notes(blog, **{"deploy" if "renamed" in how else "posts": "The blog's."})
    if how == "was started there":
        session = world.session(blog)
        writes(world, session, blog, "deploy.md", "The app's.")
    else:
        session = stray_of(world, app)
        writes(world, session, world.user, "deploy.md", "The app's.")
        world.cli("rescue", session.stem, "--to", blog, "--yes")
    obey_the_note_command(world, world.cli("rescue", session.stem, "--to", app, "--yes").output)
    assert [(world.bucket(app) / "memory" / name).read_text() for name in loaded(world, app)] == ["The app's."]
    assert [(world.bucket(blog) / "memory" / name).read_text() for name in loaded(world, blog)] == ["The blog's."]


def test_a_subfolders_session_leaves_no_note_behind_in_its_own_home(world, app):
    session = world.session(world.folder(app / "src"))
    writes(world, session, app, "deploy.md", "")
    assert "behind" not in world.cli("rescue", session.stem, "--yes").output


def test_a_note_for_a_project_that_is_gone_does_not_hold_back_the_rest(world, app, blog):
    first = stray_of(world, app)
    world.cli("rescue", first.stem, "--yes")
    note = writes(world, world.bucket(app) / first.name, world.user, "habits.md", "")
    second = stray_of(world, blog)
    app.rename(app.with_name("shop"))
    world.cli("rescue", "--auto", "--yes")
    assert not second.exists()
    assert note.exists()


def replace_with_a_stranger(world, app):
    world.json("audit")
    shop = app.rename(app.with_name("shop"))
    time.sleep(0.05)  # The clock of file times is coarse.
    world.write(app / "CLAUDE.md", "Another project")
    world.session(world.repository(app))
    time.sleep(0.05)
    return shop


@linux_only
@pytest.mark.parametrize("is_relinked", [False, True])
def test_a_stray_is_not_sorted_into_a_project_that_took_the_path_later(world, app, is_relinked):
    earlier = stray_of(world, app)
    shop = replace_with_a_stranger(world, app)
    later = world.did(world.session(world.user), "Edit", app / "b.py")
    if is_relinked:
        obey(world, said(world, shop))
    world.cli("rescue", "--auto", "--yes")
    assert not (world.bucket(app) / earlier.name).exists()
    assert (world.bucket(app) / later.name).exists()


@linux_only
@pytest.mark.parametrize("is_changed", [False, True])
def test_a_lone_index_that_the_new_project_at_the_old_path_wrote_stays_with_that(world, app, is_changed):
    index = world.write(world.bucket(app) / "memory/MEMORY.md", "The first one's.\n")
    os.utime(index, (time.time() - 600,) * 2)
    shop = replace_with_a_stranger(world, app)
    if is_changed:
        world.write(index, "The second one's.\n")
    output = obey(world, said(world, shop))
    assert index.exists() == is_changed
    assert ("now: MEMORY.md" in output) == is_changed


@linux_only
def test_a_relink_says_that_a_copy_at_the_old_path_loses_the_notes(world, app):
    world.notes(app, deploy="")
    world.json("audit")
    backup = app.rename(app.with_name("app.old"))
    copy(backup, app)
    assert "is a copy or a clone" in world.cli("relink", backup, "--dry-run").output


def test_an_index_of_its_own_that_holds_more_than_entries_goes_with_its_notes(world, app):
    stray = stray_of(world, app)
    writes(world, stray, world.user, "deploy.md", "")
    index = writes(world, stray, world.user, "MEMORY.md", "# App\n\nIt needs make.\n\n- [deploy](deploy.md)\n")
    world.notes(app, own="")
    before = snapshot(world.projects)
    world.cli("rescue", stray.stem, "--yes")
    assert not index.exists()
    assert "It needs make." in (world.bucket(app) / "memory/MEMORY.md").read_text()
    world.cli("undo", "--yes")
    assert snapshot(world.projects) == before


@pytest.mark.parametrize("added", ["- The app needs make\n", "# A heading\n\n"])
@pytest.mark.parametrize("tool", ["Edit", "Write"])
def test_text_in_an_index_that_stays_is_named(world, app, added, tool):
    stray = stray_of(world, app)
    index = world.notes(world.user, habits="") / "MEMORY.md"
    world.write(index, index.read_text() + added)
    world.did(stray, tool, index)
    output = world.cli("rescue", stray.stem, "--yes").output
    assert ("lines that list no note" in output) == ("make" in added)
    assert added in index.read_text()


def test_only_a_rescue_offers_to_move_a_running_session_and_to_where_it_was_sent(world, app, blog):
    stray = stray_of(world, app)
    process = world.launch(world.user, stray.stem)
    refusal = world.cli("rescue", stray.stem, "--to", "blog", "--yes", code=1).stderr
    world.cli(*shlex.split(re.search(r"`\S*tray-sentry (.*?)`", refusal)[1]))
    process.kill()
    process.wait()
    world.cli("snooze", "off")
    assert (world.bucket(blog) / stray.name).exists()

    world.launch(blog, stray.stem)
    assert "--live" not in world.cli("undo", "--yes", code=1).stderr
    assert "--live" not in world.cli("relink", blog, blog.rename(blog.with_name("site")), "--yes", code=1).stderr

"""The order, folds, counts and menu of the Sessions page."""

import os
import time

import pytest

from tests.support.world import shown
from tests.window.test_pages import rows
from tests.window.test_projects_page import texts
from tray_sentry.actions import sessions
from tray_sentry.actions.result import Result


@pytest.fixture
def shop(world):
    world.automatic()
    world.project("blog")
    return world.project("shop", CART="")


def menus(ui):
    return [child for child in ui.page.winfo_children() if child.winfo_class() == "Menu"]


def test_movable_ones_come_first_and_scripts_are_folded(world, window, shop):
    movable = world.did(world.session(world.user, age=9000), "Edit", shop / "a.py")
    question = world.session(world.user, age=5000)
    for age in range(3):
        world.session(shop.parent, entrypoint="sdk-cli", age=age + 1)
    ui = window("sessions")
    tree = ui.page.tree
    folded = [f"Session {movable.stem[:8]}", f"Session {question.stem[:8]}", "▸ 3 runs by scripts"]
    ui.until(lambda: rows(ui.page) == folded)
    tree.selection_set(tree.get_children()[2])
    assert len(tree.selected()) == 3
    tree.set_unfolded(tree.get_children()[2], True)
    assert len(rows(ui.page)) == 6 and len(tree.selected()) == 3

    ui.page.filter.set("Every session")
    ui.until(lambda: len(tree.sessions) == 7)


def test_every_place_counts_the_same_sessions_as_movable(world, window, shop):
    def stray(folder, **facts):
        return world.did(world.session(folder, **facts), "Edit", shop / "a.py")

    stray(world.user)
    stray(shop.parent, entrypoint="sdk-cli")
    stray(world.user, age=40 * 86400)
    world.cli("dismiss", stray(world.user).stem)
    world.launch(world.user, stray(world.user).stem)
    stray(world.folder(shop / "src"))
    world.session(world.user)
    assert "4 sessions can be moved" in world.cli("sessions").output
    assert "Move 4 sessions" in world.cli("rescue", "--auto", "--dry-run").output
    ui = window("sessions")
    ui.until(lambda: ui.page.move["text"] == "Move 4 sessions to shop…")
    assert "4 can be moved, with 1 that you dismissed." in ui.page.detail["text"]


def test_the_context_menu_resumes_a_stray_in_its_project(world, window, shop, monkeypatch):
    opened = []
    monkeypatch.setattr(sessions, "open_claude", lambda layout, *where: opened.append(where) or Result("Opened"))
    monkeypatch.setattr("tkinter.Menu.tk_popup", lambda *arguments: None)  # On Windows it waits for a choice.
    session = world.did(world.session(world.user), "Edit", shop / "a.py")
    ui = window("sessions")
    tree = ui.page.tree
    x, y, _, _ = ui.until(lambda: ui.page.move["text"] == "Move to shop…" and tree.bbox(tree.get_children()[0]))
    tree.event_generate("<Button-3>", x=x + 5, y=y + 5)
    assert not menus(ui), "the release of the button would choose its first entry"
    tree.event_generate("<ButtonRelease-3>", x=x + 5, y=y + 5)
    (menu,) = menus(ui)
    labels = [menu.entrycget(number, "label") for number in range(menu.index("end") + 1)]
    assert labels == ["Resume", "Move to shop…", "Set project…", "Don't warn here", "Dismiss", "Copy its id"]
    menu.invoke(0)
    assert ui.until(lambda: opened) == [(str(shop), session.stem)]


def test_a_long_path_keeps_both_its_ends(world, window):
    world.session(world.folder("user/clients/a-very-long-name-of-a-client/and-of-a-product/api"))
    tree = (ui := window("sessions")).page.tree
    cell = tree.set(ui.until(tree.get_children)[0], "Started in")
    assert cell.startswith("~") and "…" in cell and cell.endswith("api")
    assert tree._font.measure(cell) < tree.column("Started in", "width")


def select(ui, session):
    tree = ui.page.tree
    label = f"Session {session.stem[:8]}"
    ui.until(lambda: label in rows(ui.page))
    ui.settle()
    tree.selection_set(tree.get_children()[rows(ui.page).index(label)])
    ui.app.update()


def test_the_harmless_are_only_among_every_session(world, window, shop):
    harmless = world.session(world.folder(shop / "src"))
    stray = world.session(shop.parent)
    ui = window("sessions")
    ui.until(lambda: rows(ui.page) == [f"Session {stray.stem[:8]}"])
    ui.page.filter.set("Every session")
    ui.until(lambda: len(ui.page.tree.sessions) == 4)
    assert ui.page.detail["text"].startswith("1 session started in the wrong folder.")
    select(ui, harmless)
    assert ui.page.move["text"] == "Move to shop…" and ui.page.move.instate(["!disabled"])


def test_no_button_is_offered_that_cannot_work(world, window, shop):
    at_home = world.session(shop)
    in_a_deleted_folder = world.session(world.user / "code/deleted")
    ui = window("sessions")
    ui.page.filter.set("Every session")
    select(ui, at_home)
    assert ui.page.resume.instate(["!disabled"]) and ui.page.move.instate(["disabled"])
    select(ui, in_a_deleted_folder)
    assert ui.page.resume.instate(["disabled"])


def test_it_says_why_the_button_moves_fewer_than_can_be_moved(world, window, shop):
    second = world.folder("user/.claude-work")
    world.write(second / world.config.name, world.config.read_text())
    world.cli("profile", "add", second)
    for projects in (world.projects, second / "projects"):
        world.did(world.session(world.user, projects / world.bucket(world.user).name), "Edit", shop / "a.py")
    ui = window("sessions")
    ui.until(lambda: "2 can be moved" in ui.page.detail["text"])
    assert ui.page.move["text"] == "Move to shop…"
    assert "2 can be moved, one profile at a time." in ui.page.detail["text"]


def test_menus_open_at_the_row_also_by_the_keyboard(world, window, shop, monkeypatch):
    places = []
    monkeypatch.setattr("tkinter.Menu.tk_popup", lambda menu, x, y: places.append((x, y)))
    ui = window("sessions")
    tree = ui.page.tree
    select(ui, world.session(shop.parent))
    (row,) = tree.selection()
    tree.focus(row)
    tree.focus_force()
    _, top, _, height = ui.until(lambda: ui.app.focus_get() is tree and tree.bbox(row))
    tree.event_generate("<Shift-F10>")
    menus(ui)[0].invoke("Set project…")
    assert [y for _, y in places] == [tree.winfo_rooty() + top + height] * 2
    assert len(menus(ui)) == 1


def test_projects_of_one_name_are_told_apart(world, window, shop):
    for project in (world.project("a/api"), world.project("b/api"), shop):
        world.did(world.session(world.user), "Edit", project / "a.py")
    expected = {shown(shop.parent / "a/api"), shown(shop.parent / "b/api"), "shop"}
    tree = (ui := window("sessions")).page.tree
    ui.settle()
    assert {tree.set(row, "Project") for row in tree.get_children()} == expected
    assert expected <= set(world.cli("sessions").output.split())


def test_a_session_of_another_year_says_so(world, window):
    session = world.session(world.elsewhere, age=400 * 86400)
    year = time.strftime("%Y", time.localtime(session.stat().st_mtime))
    tree = (ui := window("sessions")).page.tree
    assert tree.set(ui.until(tree.get_children)[0], "Last used").endswith(year)
    assert year in world.cli("sessions", "--all").output.split()


@pytest.mark.parametrize(("answer", "shows_titles"), [("Show titles", True), ("No thanks", False)])
def test_it_asks_about_titles_until_that_is_answered(world, window, shop, answer, shows_titles):
    world.session(shop.parent, prompt="Fix the cart")
    ui = window("sessions")
    ui.until(ui.page.banner.winfo_ismapped)
    ui.press(answer)
    ui.until(lambda: not ui.page.banner.winfo_ismapped())
    assert (rows(ui.page) == ["Fix the cart"]) == shows_titles


def test_any_of_many_projects_can_be_opened(world, window, monkeypatch):
    opened = []

    def open_claude(layout, folder):
        opened.append(folder)
        return Result("Opened")

    for module in ("sessions_page", "project_details"):
        monkeypatch.setattr(f"tray_sentry.window.{module}.open_claude", open_claude)
    monkeypatch.setattr("tkinter.Menu.tk_popup", lambda *arguments: None)
    world.automatic()
    projects = [world.write(world.user / f"code/p{number:02}/CLAUDE.md").parent for number in range(14)]
    for number, project in enumerate(projects):
        world.session(project, age=100 * (number + 1))
    ui = window("sessions")
    ui.press("Open Claude Code…")
    (menu,) = menus(ui)
    menu.invoke(0)
    ui.until(lambda: ui.status == "Opened")
    assert menu.entrycget(12, "label") == "All projects…"
    menu.invoke(12)
    page = ui.app.pages["projects"]
    page.search.set(os.path.join("code", "p13"))
    ui.until(lambda: "p13" in texts(page.details).split())
    ui.press("Open Claude Code", page)
    ui.until(lambda: opened == [str(projects[0]), str(projects[13])])

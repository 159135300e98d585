"""One page answers "is this project all right?"."""

import threading
from datetime import UTC, datetime

import pytest

from tests.support.needs import linux_only
from tests.support.world import line, shown
from tray_sentry.actions import processes
from tray_sentry.audit import tally


def texts(widget):
    own = [str(widget["text"])] if "text" in widget.keys() else []  # noqa: SIM118 (a widget is no dict)
    return "\n".join(own + [texts(child) for child in widget.winfo_children()])


def names(page):
    return [page.table.item(row, "text") for row in page.table.get_children()]


def loads(world, project):
    kinds = {project / "CLAUDE.md": "Project", world.bucket(project) / "memory/MEMORY.md": "AutoMem"}
    files = [{"path": str(path), "type": kind, "content": path.read_text()} for path, kind in kinds.items()]
    record = {"attachment": {"type": "instructions", "files": files}, "type": "attachment", "cwd": str(project)}
    with world.session(project).open("a") as file:
        file.write(line(**record, timestamp=datetime.now(UTC).isoformat()))


def test_a_project_that_lacked_a_file_comes_first_and_says_which(world, window):
    world.automatic()
    blog, shop = world.project("blog", POST=""), world.project("shop", CART="", TAX="")
    world.write(blog / "CLAUDE.md", "@docs/style.md\n")
    loads(world, blog)
    loads(world, shop)
    ui = window("projects")
    page = ui.page
    ui.until(lambda: "✗  docs" in texts(page.details))
    assert page.headline["text"] == "1 of 2 projects needs attention"
    assert names(page) == ["✗  blog", "✓  shop"]
    assert "✓  CLAUDE.md" in texts(page.details) and "Claude Code did not load a file" in texts(page.details)
    ui.press("Dismiss")
    ui.until(lambda: page.headline["text"] == "All 2 projects are all right")

    page.search.set("SHO")
    ui.until(lambda: "2 notes, and 2 lines in MEMORY.md" in texts(page.details))
    assert names(page) == ["✓  shop"]


def test_a_failed_check_of_memory_leads_to_its_fix(world, window):
    world.automatic()
    shop = world.project("shop", CART="")
    world.cli("audit")
    world.session(shop.rename(shop.with_name("store")))
    ui = window("health")
    for button in ("Show", "Relink…", "Relink", "Close"):
        ui.press(button)
    assert (world.bucket(shop.with_name("store")) / "memory/CART.md").exists()


def test_a_base_is_named(world, window):
    world.automatic()
    agent, vault = world.project("agent", OWN=""), world.project("vault", age=9000, RULES="")
    world.cli("share-memory", agent, "--with", vault, "--read-only", "--yes")
    ui = window("projects")
    ui.until(lambda: f"also read the memory of {shown(vault)}" in texts(ui.page.details))


def test_it_names_who_shares_a_memory_and_tells_namesakes_apart(world, window):
    world.automatic()
    shop = world.project("shop", CART="")
    world.git(world.folder("user/forks"), "clone", shop, "shop")
    world.session(fork := world.user / "forks/shop")
    world.cli("audit")
    world.cli("share-memory", fork, "--yes")
    ui = window("projects")
    ui.until(lambda: "Shared with" in texts(ui.page.details))
    assert ["forks" in name for name in names(ui.page)] == [True, False]
    assert "It is the memory of" in texts(ui.page.details)


def test_a_search_that_finds_nothing_says_so(world, window):
    world.automatic()
    world.project("shop", CART="")
    world.notes(world.user, stray="")
    ui = window("projects")
    ui.until(lambda: len(names(ui.page)) == 2)
    ui.page.search.set("nothing")
    ui.until(lambda: not names(ui.page))
    assert "No project fits the search." in texts(ui.page.details)


def test_one_project_in_two_profiles_is_told_apart(world, window):
    world.automatic()
    shop = world.project("shop")
    second = world.folder("user/work")
    world.write(second / world.config.name, world.config.read_text())
    world.cli("profile", "add", second)
    world.session(shop, second / "projects" / world.bucket(shop).name)
    ui = window("projects")
    assert ui.until(lambda: names(ui.page)) == ["✓  shop (work)", "✓  shop (.claude)"]


def test_projects_are_listed_and_can_be_opened_before_they_are_checked(world, window, monkeypatch):
    world.automatic()
    world.project("shop")
    may_check = threading.Event()
    findings = tally.findings
    monkeypatch.setattr(tally, "findings", lambda catalog: may_check.wait(40) and findings(catalog))
    ui = window("sessions")
    ui.app.show("projects")
    page = ui.app.pages["projects"]
    try:
        ui.until(lambda: "Open Claude Code" in texts(page.details))
        assert page.headline["text"] == "Checking 1 project…"
        assert names(page) == ["·  shop"]
    finally:
        may_check.set()
    ui.until(lambda: names(page) == ["✓  shop"] and "No notes yet." in texts(page.details))


def test_a_second_clone_does_not_make_the_first_need_attention(world, window):
    world.automatic()
    shop = world.project("shop", CART="")
    world.git(shop.parent, "clone", "shop", "shop2")
    world.session(shop.with_name("shop2"))
    ui = window("projects")
    ui.settle()
    assert names(ui.page) == ["✗  shop2", "✓  shop"]
    assert ui.page.headline["text"] == "1 of 2 projects needs attention"


def overflow(world, project):
    world.write(world.bucket(project) / "memory/MEMORY.md", "- a line\n" * 300)


def finding_of(world, project):
    return next(row["findings"][0] for row in world.json("projects") if row["path"] == str(project))


def test_a_finding_that_the_tray_asks_for_is_shown_whatever_was_shown_before(world, window):
    world.automatic()
    blog, shop = world.project("blog", age=9000), world.project("shop")
    overflow(world, shop)
    ui = window("projects")
    ui.page.search.set("shop")
    ui.app.show("audit")
    overflow(world, blog)
    ui.app.serve({"page": "projects", "finding": finding_of(world, blog)})
    ui.until(lambda: texts(ui.page.details).split().count("blog") == 1)
    assert names(ui.page) == ["✗  shop", "✗  blog"]


def test_another_project_is_shown_from_its_top(world, window):
    world.automatic()
    world.project("blog", age=9000)
    world.project("shop")
    ui = window("projects")
    details = ui.page.details
    details.pack_configure(pady=(0, ui.page.table.winfo_height() - 60))
    ui.until(lambda: "No notes yet." in texts(details) and details._canvas.yview()[1] < 1)
    details._canvas.yview_moveto(1)
    ui.page.table.selection_set(ui.page.table.get_children()[1])
    ui.until(lambda: "blog" in texts(details).split())
    assert details._canvas.yview()[0] == 0


@pytest.mark.parametrize(("button", "status"), [("Check again", ""), ("Dismiss", "Dismissed 1 finding.")])
def test_what_was_corrected_by_hand_can_be_checked_again_or_dismissed(world, window, monkeypatch, button, status):
    monkeypatch.setattr("tray_sentry.window.app.App._keep_up", lambda app: None)
    overflow(world, world.home)
    ui = window("projects")
    ui.until(lambda: "MEMORY.md is too long" in texts(ui.page.details))
    world.notes(world.home, a="")
    ui.press(button)
    ui.until(lambda: ui.page.headline["text"] == "Your project is all right")
    assert ui.status == status


@linux_only
def test_the_welcome_ends_with_the_way_to_what_it_found(world, window, monkeypatch):
    monkeypatch.setattr(processes, "start_daemon", lambda: None)
    world.config.unlink()
    overflow(world, world.project("shop", CART=""))
    ui = window()
    ui.press("Start guarding")
    ui.until(lambda: "There is 1 finding to look at." in texts(ui.app))
    ui.press("Show the projects")
    ui.until(lambda: "MEMORY.md is too long" in texts(ui.app.pages["projects"].details))


def test_new_sessions_do_not_have_a_costly_check_repeated_unasked(world, window, monkeypatch):
    monkeypatch.setattr("tray_sentry.window.projects_page._REST_FACTOR", 1e9)
    world.automatic()
    world.project("shop")
    ui = window("projects")
    world.project("blog", age=0)
    ui.app._keep_up()
    ui.settle()
    assert len(ui.page.table.get_children()) == 1
    ui.press("Check again")
    ui.until(lambda: len(ui.page.table.get_children()) == 2)

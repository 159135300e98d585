"""What the tray's menu and a finding's notification say, and where they lead."""

from unittest import mock

from tray_sentry.actions import processes, status
from tray_sentry.audit import tally
from tray_sentry.daemon import menu
from tray_sentry.daemon.clicks import Clicks
from tray_sentry.daemon.tray_reporter import TrayReporter
from tray_sentry.sessions.catalog import Catalog


class ClicksAtOnce(Clicks):
    def __init__(self):
        super().__init__(mock.Mock())

    def to(self, action, is_slow=False):
        return lambda: action(None)


def findings():
    with Catalog() as catalog:
        return tally.findings(catalog.refresh())


def entries():
    found = findings()
    with Catalog() as catalog:
        overview = status.overview(catalog.refresh())
    return {entry.label: entry for entry in menu.tray_state(overview, [], found, 0, ClicksAtOnce()).menu}


def warnings():
    return {label for label in entries() if label.startswith("⚠")}


def test_a_finding_about_a_memory_names_its_project(world):
    world.automatic()
    blog = world.project("blog")
    world.write(world.bucket(blog) / "memory/MEMORY.md", "- a line\n" * 300)
    world.project("shop", **{"cart": "", "cart.sync-conflict-20260101-1": ""})
    assert warnings() == {"⚠ MEMORY.md is too long: blog", "⚠ A sync has left conflict copies of notes: shop"}


def test_the_folder_that_is_called_gone_is_not_its_likely_successor(world):
    world.configure(world.user / "code/shop")
    world.session(world.user / "code/shop", age=9000)
    world.session(world.folder("user/code/store"))
    assert findings()[0].suggestion
    assert warnings() == {"⚠ A project folder is gone: shop"}


def test_the_menu_and_the_notification_lead_to_that_very_finding(world, monkeypatch):
    opened = []
    monkeypatch.setattr(processes, "open_window", lambda *arguments: opened.append(arguments))
    world.write(world.bucket(world.home) / "memory/MEMORY.md", "- a line\n" * 300)
    (finding,) = findings()
    (label,) = warnings()
    next(entry for entry in entries()[label].children if entry.label == "Show it…").action()
    tray = mock.Mock()
    reporter = TrayReporter(tray)
    reporter._clicks = ClicksAtOnce()
    reporter.finding(finding)
    tray.announce.call_args.args[0].on_click()
    assert opened == [("projects", "--finding", finding.id)] * 2


def add_agents(world, count):
    for number in range(count):
        folder = world.write(world.user / f"agents/{number}/CLAUDE.md").parent
        for _ in range(3):
            world.session(folder, entrypoint="sdk-cli")


def test_the_projects_to_open_are_first_those_that_a_person_uses(world):
    world.automatic()
    blog, shop = world.project("blog", age=9000), world.project("shop")
    add_agents(world, status.HOMES_IN_THE_MENU + 1)
    choices = entries()["Open Claude Code in"].children
    assert [entry.subject for entry in choices[:2]] == [str(shop), str(blog)]
    assert sum(bool(entry.subject) for entry in choices) == status.HOMES_IN_THE_MENU
    assert choices[-1].label == "All projects…"

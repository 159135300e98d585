"""A developer with many repositories and no config to keep, played with the real Claude Code on a real panel.

Everything that we say is counted: each line that the hook shows the person, and each notification.
"""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

from tests.support.claude import make_the_plugin_patient
from tests.support.world import until

EDITOR = {"CLAUDE_CODE_ENTRYPOINT": "claude-vscode"}


def edit(path):
    return "Write", {"file_path": path, "content": "x"}


class Week:
    def __init__(self, world, desktop, claude):
        self.world, self.desktop, self.claude = world, desktop, claude
        self.lines = []

    def start(self, folder, *arguments, env=EDITOR):
        """One session of a person's, unless `env` is empty. Returns the line that the hook showed, if any."""
        command = [*self.claude.command, *arguments, "--output-format", "stream-json", "--verbose", "-p", "hello"]
        self.claude.requests.clear()
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "timeout": 120, "check": True}
        output = subprocess.run(command, cwd=folder, env=self.claude.env | env, **options).stdout
        events = map(json.loads, output.splitlines())
        answers = [event["stdout"] for event in events if event.get("subtype") == "hook_response"]
        assert answers, "the hook did not run"
        shown = " ".join(json.loads(answer).get("systemMessage", "") for answer in answers if answer)
        if shown:
            self.lines.append(shown)
        return shown

    def remember(self, folder, name):
        memory = self.world.json("check", folder)["memory_dir"]
        for file in (f"{name}.md", "MEMORY.md"):
            self.claude.tool_calls.append(
                ("Write", {"file_path": f"{memory}/{file}", "content": f"- [{name}]({name}.md)"})
            )

    def press(self, button):
        self.desktop.press(button)
        until(lambda: self.desktop.notices()[-1]["title"].startswith("Done"))
        self.desktop.output("dunstctl", "close-all")

    def icon_turns(self, colour):
        until(lambda: colour in self.desktop.icon_colours() and (colour != "green" or self.is_all_clear()))

    def is_all_clear(self):
        return self.desktop.icon_colours() == {"green"} and not self.desktop.displayed()


def test_all_that_is_said_is_right_and_no_loss_is_missed(world, desktop, claude):
    code = world.user / "code"
    shop, blog, mono = (world.write(code / name / "CLAUDE.md", name).parent for name in ("shop", "blog", "mono"))
    web = world.write(mono / "packages/web/CLAUDE.md").parent
    for folder in (shop, blog, mono):
        world.repository(folder)
    world.config.unlink()
    assert "The tray is running" in world.run("setup", "--yes").stdout
    week = Week(world, desktop, claude)
    start = week.start
    editing = ("--allowedTools", f"Edit(/{code}/**)", "--permission-mode", "default")
    week.icon_turns("green")
    make_the_plugin_patient(world)

    # Monday. Projects, a monorepo's package, worktrees, a fresh clone, a new folder and a tool: silence.
    week.remember(shop, "shopnote")
    start(shop)
    week.remember(blog, "blognote")
    start(blog)
    world.git(shop, "worktree", "add", code / "shop-fix")
    world.git(code, "clone", world.repository(world.root / "upstream"), "fresh")
    for folder in (mono, web, code / "shop-fix", code / "fresh", world.folder(code / "idea")):
        start(folder)
    start(shop, "--worktree", "try")
    for run in ("t/review-1", "t/review-2"):
        world.git(world.root, "clone", shop, run)
        start(world.root / run, env={})
    assert week.lines == []

    # Tuesday. A subfolder is noted, and a question from ~ gets a short line. Neither notifies.
    assert "a subfolder of the project shop. Not loaded: shop's history." in start(world.folder(shop / "src"))
    assert len(start(world.user)) <= 160
    assert "WARNING: This session started in" in claude.sent()
    assert desktop.notices() == []

    # Wednesday. A start above the projects is announced, and withdrawn when it works across them.
    claude.may_answer.clear()
    claude.tool_calls[:] = [edit(shop / "log.py"), edit(blog / "log.py")]
    with ThreadPoolExecutor(1) as pool:
        across = pool.submit(start, code, *editing)
        assert "Started in ~/code." in until(desktop.notices)[0]["body"]
        claude.may_answer.set()
        assert "No project's memory is loaded." in across.result()
    assert "shopnote.md" in claude.sent() and "blognote.md" in claude.sent()
    week.icon_turns("green")

    # Thursday. A second clone is told once, and one click shares the first one's memory.
    world.git(code, "clone", "shop", "shop2")
    assert "~/code/shop2 is a second clone of ~/code/shop" in start(code / "shop2")
    assert start(code / "shop2") == ""
    week.icon_turns("orange")
    week.press("Share memory")
    week.icon_turns("green")
    claude.tool_calls.append(edit(world.bucket(shop) / "memory/second.md"))
    assert start(code / "shop2") == ""
    assert "shopnote.md" in claude.sent()
    assert (world.bucket(shop) / "memory/second.md").exists()
    (world.bucket(shop) / "memory/second.md").unlink()
    assert subprocess.run(["git", "status", "--porcelain"], cwd=code / "shop2", capture_output=True).stdout == b""

    # Friday. A rename is noticed at the first start there, and one click brings the memory along.
    journal = blog.rename(code / "journal")
    assert "journal was moved to ~/code/journal from ~/code/blog" in start(journal)
    week.icon_turns("orange")
    week.press("Relink")
    week.icon_turns("green")
    assert start(journal) == ""
    assert "blognote.md" in claude.sent()

    # Saturday. The instructions get a name that is not read, and the tray waits until that is corrected.
    misnamed = (journal / "CLAUDE.md").rename(journal / "claude.md")
    start(journal)
    week.icon_turns("orange")
    assert "claude.md was not loaded" in "".join(world.json("status")["problems"])
    misnamed.rename(journal / "CLAUDE.md")
    start(journal)
    week.icon_turns("green")

    assert len(week.lines) == 5
    assert [notice["title"].partition(":")[0] for notice in desktop.notices()] == [
        "Claude Code started in the wrong folder",
        "A second clone has its own memory",
        "Done",
        "A project moved without its memory",
        "Done",
        "Claude Code did not load a file",
    ]
    assert world.json("status")["unseen"] == 0
    assert world.json("audit")["findings"] == []
    world.cli("plugin", "on")
    assert world.json("doctor")["ok"]

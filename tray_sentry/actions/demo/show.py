"""The real daemon, tray and window, in a throw-away user folder with a few weeks of made-up sessions."""

import importlib.util
import json
import math
import os
import random
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

from tray_sentry import system
from tray_sentry.actions import processes
from tray_sentry.actions.demo import scratch_home
from tray_sentry.core.config import FILE_NAME
from tray_sentry.core.layout import MEMORY_FOLDER, slug
from tray_sentry.integrations import hooks, program
from tray_sentry.sessions.session import iso
from tray_sentry.state import prefs
from tray_sentry.system.processes import spawn

MACHINE = "LAPTOP"
_ARRIVES_AFTER = 3


_WORK = {
    "webshop": (
        "Fix the checkout retry on timeouts",
        "Why is the cart total off by a cent?",
        "Add an index for the orders query",
        "Upgrade the payment client",
        "Write tests for coupon stacking",
        "Speed up the product search",
    ),
    "blog": ("Draft the post on caching", "Fix the RSS dates", "Dark mode for code blocks"),
    "billing-api": ("Rate limit the invoice endpoint", "Migrate the tax tables", "Explain the webhook retries"),
}
_NOTE_COUNTS = {"webshop": 44, "blog": 6, "billing-api": 12}
_QUESTIONS = ("How do I untar to another folder?", "Regex for ISO dates", "What is using port 5432?")


class DemoStore:
    """A developer with three projects, who often starts Claude Code outside them."""

    def __init__(self, user_dir: Path) -> None:
        self.user_dir = user_dir
        self.root = user_dir / ".claude"
        self.code = user_dir / "code"
        self._chance = random.Random(1)

    def add_session(
        self, folder: Path, title: str, edited: Sequence[Path] = (), days_ago: float = 0, entrypoint: str = "cli"
    ) -> None:
        session_id = str(uuid.UUID(int=self._chance.getrandbits(128), version=4))
        started = time.time() - days_ago * 86400
        common = {"timestamp": iso(started), "entrypoint": entrypoint, "cwd": str(folder), "sessionId": session_id}
        common["gitBranch"] = "main" if folder.is_relative_to(self.code / "webshop") else "HEAD"
        calls = [{"type": "tool_use", "name": "Edit", "input": {"file_path": str(path)}} for path in edited]
        filler = {"type": "text", "text": "." * self._chance.randrange(20_000, 300_000)}
        records: list[dict[str, object]] = [
            {"type": "user", "message": {"role": "user", "content": title}},
            *self._load_records(folder),
            {"type": "assistant", "message": {"role": "assistant", "content": [*calls, filler]}},
        ]
        path = self._memory(folder).parent / f"{session_id}.jsonl"
        path.write_text("".join(json.dumps(record | common) + "\n" for record in records))
        os.utime(path, (started, started))

    def _load_records(self, folder: Path) -> list[dict[str, object]]:
        if folder.parent != self.code:
            return []
        kinds = {folder / "CLAUDE.md": "Project", self._memory(folder) / "MEMORY.md": "AutoMem"}
        files = [{"path": str(path), "type": kind, "content": path.read_text()} for path, kind in kinds.items()]
        return [{"type": "attachment", "attachment": {"type": "instructions", "files": files}}]

    def _memory(self, folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        memory = self.root / "projects" / slug(str(folder)) / MEMORY_FOLDER
        memory.mkdir(parents=True, exist_ok=True)
        return memory

    def _add_notes(self, folder: Path, descriptions: dict[str, str]) -> Path:
        memory = self._memory(folder)
        (memory / "MEMORY.md").write_text("".join(f"- [{name}]({name}.md)\n" for name in descriptions))
        for name, description in descriptions.items():
            (memory / f"{name}.md").write_text(f"---\ndescription: {description}\n---\nA made-up note.\n")
        return memory

    def fill(self) -> None:
        self._add_projects()
        self._add_strays()
        self._write_config()

    def _add_projects(self) -> None:
        chance = self._chance
        for name, titles in _WORK.items():
            note_count = _NOTE_COUNTS[name]
            project = self.code / name
            self._add_notes(project, {f"topic-{number}": "A topic" for number in range(note_count)})
            (project / ".git").mkdir()
            (project / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
            self._add_instructions(project)
            for _ in range(note_count // 2 + 4):
                self.add_session(project, "Everyday work", days_ago=chance.uniform(0.1, 24))
            self.add_session(project, "Everyday work")
            for title in titles:
                folder = chance.choice([self.user_dir, self.user_dir, self.code])
                self.add_session(folder, title, [project / "main.py"], days_ago=chance.uniform(0.1, 24))

    def _add_instructions(self, project: Path) -> None:
        """In one project they import a file that has been renamed."""
        imports = "@docs/style.md\n" if project.name == "blog" else ""
        (project / "CLAUDE.md").write_text(f"# {project.name}\n{imports}")

    def _add_strays(self) -> None:
        for night in range(1, 8):
            self.add_session(self.code, "Sum up yesterday's logs", days_ago=night, entrypoint="sdk-cli")
        for question in _QUESTIONS:
            self.add_session(self.user_dir, question, days_ago=self._chance.uniform(0.1, 24))
        webshop = self.code / "webshop"
        notes = {"staging-database": "How to reach webshop's staging database", "shell-habits": "Prefers fish and rg"}
        memory = self._add_notes(self.user_dir, notes)
        self.add_session(
            self.user_dir, "Restore staging", [webshop / "db.py", memory / "staging-database.md"], days_ago=0.08
        )
        self.add_session(
            self.code, "Share the logging setup", [webshop / "log.py", self.code / "billing-api/log.py"], days_ago=2
        )
        self.add_session(webshop / "docs", "Update the install guide", days_ago=21)

    def _write_config(self) -> None:
        nodes = {MACHINE: "~/code/webshop", "DESKTOP": "D:\\projects\\webshop"}
        config = {"auto_homes": [MACHINE], "nodes": nodes, "always_ok_prefixes": ["~/scratch"]}
        (self.root / FILE_NAME).write_text(json.dumps(config, indent=2))


def run(seconds: float | None, announce: Callable[[str], object]) -> None:
    """Until the tray is quit, `seconds` have passed, or Ctrl+C. This process stays in the demo's environment."""
    with scratch_home.entered(MACHINE) as (user_dir, children):
        store = DemoStore(user_dir)
        store.fill()
        hooks.switch_warning(True)
        prefs.update(titles=True)
        announce("A demo with made-up sessions. A wrong start follows in a few seconds. Press Ctrl+C to end it.")
        deadline = time.monotonic() + (seconds or math.inf)
        daemon = spawn(program.command("run", windowless=False), stdout=sys.stdout, stderr=sys.stderr)
        children.append(daemon)
        if system.current().has_desktop() and importlib.util.find_spec("_tkinter"):
            children.append(spawn(program.command("settings", "--page", "sessions")))
        processes.wait_for_daemon(daemon, math.inf)
        time.sleep(_ARRIVES_AFTER)
        store.add_session(user_dir / "Downloads", "Import this price list", [store.code / "webshop" / "prices.py"])
        while daemon.poll() is None and time.monotonic() < deadline:
            time.sleep(0.2)

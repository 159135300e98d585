"""What pages and dialogs may use of the window: its theme, its threads and its status line."""

import tkinter as tk
from collections.abc import Callable

from tray_sentry.actions.result import Result
from tray_sentry.errors import NoTerminal
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import log
from tray_sentry.window import widgets
from tray_sentry.window.tasks import Tasks
from tray_sentry.window.theme import Theme


class Context:
    def __init__(
        self, root: tk.Tk, theme: Theme, on_change: Callable[[], None], show_page: Callable[[str], None]
    ) -> None:
        self.root = root
        self.theme = theme
        self._on_change = on_change
        self.show_page = show_page
        self.tasks = Tasks(root, self.complain)
        # Checks and helper programs get a thread of their own, so that they never hold up a list.
        self.slow_tasks = Tasks(root, self.complain)
        self.status = widgets.paragraph(root, padding=(theme.px(16), theme.px(6)))

    def refresh(self, always: bool = True) -> None:
        def caught_up(has_changed: bool) -> None:
            if has_changed or always:
                self._on_change()

        self.tasks.run(lambda catalog: catalog.catch_up(is_idle=not always), caught_up)

    def act(self, action: Callable[[Catalog], Result], is_slow: bool = False) -> None:
        """Runs an action, says how it went, and shows its effects."""

        def done(result: Result) -> None:
            self.show(result)
            self.refresh()

        def failed(error: BaseException) -> None:
            self.complain(error)
            self.refresh()

        tasks = self.slow_tasks if is_slow else self.tasks
        tasks.run(action, done, failed)

    def show(self, result: Result) -> None:
        self.say(result.text, "bad" if result.failures else "muted")

    def ask(self, title: str, text: str, verb: str, then: Callable[[], object]) -> widgets.Dialog:
        return widgets.ask(self.root, self.theme, title, text, verb, then)

    def say(self, text: str, role: str = "muted") -> None:
        self.status.configure(text=text, style=f"{role}.TLabel")
        others = [widget for widget in self.root.pack_slaves() if widget is not self.status]
        if text and others:
            self.status.pack(side="bottom", fill="x", before=others[0])
        elif text:
            self.status.pack(side="bottom", fill="x")
        else:
            self.status.pack_forget()

    def complain(self, error: BaseException) -> None:
        if isinstance(error, NoTerminal):
            self.ask("Open Claude Code", log.explain(error), "Copy the command", lambda: self.copy(error.command))
        else:
            self.say(log.explain(error), "bad")

    def copy(self, text: str) -> None:
        self.root.clipboard_clear()
        self.root.clipboard_append(text)

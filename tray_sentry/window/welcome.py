"""The first run: choose how projects are recognised, and set everything up with one button."""

import tkinter as tk
from collections.abc import Callable
from tkinter import ttk

from tray_sentry.actions import history, install, processes
from tray_sentry.actions.listing import TITLES_QUESTION
from tray_sentry.actions.result import Result
from tray_sentry.actions.switches import AUTO_HOMES_LABEL
from tray_sentry.audit import suggest_homes
from tray_sentry.audit.suggest_homes import Proposal
from tray_sentry.core.messages import HOME_MEANS
from tray_sentry.core.text import folder_label, listed, short_path
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.window import widgets
from tray_sentry.window.context import Context
from tray_sentry.window.page import Page
from tray_sentry.window.welcome_outcome import Outcome

_UNLIKELY_SHOWN = 20
_INDENT = 30
_INTRODUCTION = (
    "Claude Code keeps history and memory by the folder where a session starts. Start in another one, and it silently "
    f"has neither. tray-sentry tells you when that happens. {HOME_MEANS}"
)
_AUTOMATIC = "You hear only of starts outside any project, such as in the folder above them. There is no list to keep."
_LISTED = "You hear of every start anywhere else."
_PROJECTS_NAMED = 5


def _found_so_far(likely: list[Proposal]) -> str:
    names = [short_path(proposal.folder, 40) for proposal in likely[:_PROJECTS_NAMED]]
    if len(likely) > _PROJECTS_NAMED:
        names.append(f"{len(likely) - _PROJECTS_NAMED:,} more")
    return f"So far you have worked in {listed(names)}."


class Welcome(Page):
    def __init__(self, context: Context, leave: Callable[[str], None]) -> None:
        super().__init__(context, context.root)
        self._leave = leave
        self._most_used: str | None = None
        self.choices: dict[str, tk.BooleanVar] = {}
        self.automatic = tk.BooleanVar(self, True)
        self.titles = tk.BooleanVar(self, False)
        self.keeps_history = tk.BooleanVar(self, False)
        self.configure(padding=self.px(28))
        self._build_question()
        footer = self._build_footer()
        self._build_list()
        footer.lift()  # Last in the tab order.
        self.automatic.trace_add("write", lambda *_: self._follow_choice())
        self._follow_choice()

    def _build_question(self) -> None:
        px = self.px
        widgets.heading(self, "Where does your work live?").pack(fill="x")
        widgets.paragraph(self, _INTRODUCTION).pack(fill="x", pady=(px(8), px(16)))
        self._add_answer(f"{AUTO_HOMES_LABEL} (recommended)", is_automatic=True)
        self._about_automatic = widgets.paragraph(self, _AUTOMATIC, "muted")
        self._about_automatic.pack(fill="x", padx=(px(_INDENT), 0), pady=(0, px(10)))
        self._add_answer("Only the folders that I choose are homes", is_automatic=False)
        widgets.paragraph(self, _LISTED, "muted").pack(fill="x", padx=(px(_INDENT), 0), pady=(0, px(6)))

    def _add_answer(self, text: str, is_automatic: bool) -> None:
        button = ttk.Radiobutton(self, text=text, variable=self.automatic, value=is_automatic)
        button.pack(anchor="w")

    def _build_footer(self) -> ttk.Frame:
        footer = ttk.Frame(self)
        footer.pack(side="bottom", fill="x")
        self._another = widgets.button(footer, "Another folder…", self._browse)
        self.go = widgets.button(footer, "Start guarding", self._set_up, accent=True)
        self.go.pack(side="right")
        widgets.button(footer, "Not now", lambda: self._leave("")).pack(side="right", padx=self.px(8))
        self._small_print = widgets.paragraph(self, "Reading where sessions have started…", "muted")
        self._small_print.pack(side="bottom", fill="x", pady=self.px(12))
        return footer

    def _build_list(self) -> None:
        self._ticks = widgets.Scroller(self, self.context.theme)
        titles = ttk.Checkbutton(self, text=TITLES_QUESTION, variable=self.titles)
        titles.pack(side="bottom", anchor="w", pady=(self.px(10), 0))
        self._history = ttk.Frame(self)
        self._history.pack(side="bottom", fill="x")
        self._list = self._ticks.body
        self._list.columnconfigure(0, weight=1)

    def reload(self) -> None:
        def gather(catalog: Catalog) -> tuple[list[Proposal], str, bool]:
            proposals = suggest_homes.propose(catalog.refresh().main)
            return proposals, suggest_homes.most_used_project(catalog.main, proposals), install.has_older_hook()

        self.context.tasks.run(lambda catalog: history.offer(catalog.refresh()), self._ask_about_history)
        self.context.tasks.run(gather, lambda found: self._show(*found))

    def _ask_about_history(self, offer: str) -> None:
        if not (offer and self.winfo_exists()) or self._history.winfo_children():
            return
        self.keeps_history.set(True)
        box = ttk.Checkbutton(self._history, text=history.LABEL, variable=self.keeps_history)
        box.pack(anchor="w", pady=(self.px(10), 0))
        widgets.paragraph(self._history, offer, "muted").pack(fill="x", padx=(self.px(_INDENT), 0))

    def _show(self, proposals: list[Proposal], most_used: str, has_older: bool) -> None:
        if not self.winfo_exists():
            return
        self._most_used = most_used
        likely = [proposal for proposal in proposals if proposal.likely]
        for proposal in proposals[: len(likely) + _UNLIKELY_SHOWN]:
            self._add(proposal.folder, proposal.likely, proposal.facts)
        if likely:
            self._about_automatic.configure(text=f"{_AUTOMATIC}\n{_found_so_far(likely)}")
        instead = f" in place of {install.OLDER_HOOK}" if has_older else ""
        effects = (
            f"This saves your choice, adds a hook{instead} and a plugin to Claude Code, and starts the tray at login."
        )
        self._small_print.configure(text=f"{effects} Nothing leaves this machine.")
        self._follow_choice()
        self.go.focus_set()

    def _add(self, folder: str, ticked: bool, facts: str = "") -> None:
        if folder not in self.choices:
            row = len(self.choices)
            self.choices[folder] = tk.BooleanVar(self)
            box = ttk.Checkbutton(self._list, text=folder_label(folder, 70), variable=self.choices[folder])
            box.configure(command=self._follow_choice)
            box.grid(row=row, column=0, sticky="w", pady=self.px(2))
            ttk.Label(self._list, text=facts, style="muted.TLabel").grid(row=row, column=1, sticky="e")
        self.choices[folder].set(ticked)

    def _ticked(self) -> list[str]:
        return [folder for folder, ticked in self.choices.items() if ticked.get()]

    def _follow_choice(self) -> None:
        is_automatic = self.automatic.get()
        if is_automatic:
            self._ticks.pack_forget()
            self._another.pack_forget()
        else:
            self._ticks.pack(fill="both", expand=True, padx=(self.px(_INDENT), 0))
            self._another.pack(side="left")
        has_read_the_history = self._most_used is not None
        has_chosen = is_automatic or bool(self._ticked())
        widgets.enable(self.go, has_read_the_history and has_chosen)

    def _browse(self) -> None:
        def add(folder: str) -> None:
            self._add(folder, True)
            self._follow_choice()

        widgets.choose_folder(self, add)

    def _homes(self) -> list[str]:
        if not self.automatic.get():
            return self._ticked()
        return [self._most_used] if self._most_used else []

    def _set_up(self) -> None:
        setup = install.Setup(
            homes=self._homes(),
            auto_homes=self.automatic.get(),
            titles=self.titles.get() or None,
            keeps_history=self.keeps_history.get(),
        )

        def carry_out(catalog: Catalog) -> Result:
            return setup.carry_out(catalog, setup.changes(catalog))

        def done(result: Result) -> None:
            widgets.clear(self)
            self.outcome = Outcome(self, self.context, result, self._leave)
            self.outcome.pack(fill="both", expand=True)
            self.context.slow_tasks.run(lambda catalog: processes.start_daemon())

        def failed(error: BaseException) -> None:
            self.context.complain(error)
            self._follow_choice()

        widgets.enable(self.go, False)
        self.context.tasks.run(carry_out, done, failed)

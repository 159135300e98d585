"""Misplaced sessions, each with the project that it belongs in."""

import tkinter as tk
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from tkinter import ttk

from tray_sentry.actions import listing, offers, switches
from tray_sentry.actions.moves import live, rescue, undo
from tray_sentry.actions.sessions import open_claude
from tray_sentry.audit.advice import Adviser
from tray_sentry.core import messages
from tray_sentry.core.text import counted, folder_label, folder_name, listed, short_path
from tray_sentry.sessions import destination
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.destination import Choice
from tray_sentry.sessions.session import Session, grouped
from tray_sentry.window import widgets
from tray_sentry.window.context import Context
from tray_sentry.window.page import Page
from tray_sentry.window.plan_dialog import offer_undo
from tray_sentry.window.rescue_dialog import RescueDialog
from tray_sentry.window.session_table import SessionTable

_USUAL_FILTER = "Not dismissed"
FILTERS: dict[str, Callable[[Session], bool]] = {
    _USUAL_FILTER: lambda session: not session.dismissed,
    "New": lambda session: session.unseen,
    "Project known": lambda session: bool(session.project),
    "Project unknown": lambda session: not session.project,
    "Still running": lambda session: session.live,
    "Interactive": lambda session: not session.headless,
    "Run by scripts": lambda session: session.headless,
    "All": lambda session: True,
}
_HOMES_IN_A_MENU = 25
_LONGEST_LABEL = 44


@dataclass
class _Facts:
    sessions: list[Session]
    homes: dict[str, list[str]]
    """By profile, the main one first."""
    problem: str
    can_undo: bool
    asks_about_titles: bool

    @property
    def main_homes(self) -> list[str]:
        """Those of the main profile."""
        return next(iter(self.homes.values()))


def _gather(catalog: Catalog, reads_transcripts: bool) -> _Facts:
    sessions = catalog.together(lambda: list(catalog.misplaced(recent_only=False)))
    if reads_transcripts:
        sessions = listing.described(catalog, sessions)
    problems = catalog.problems()
    return _Facts(
        sessions=sessions,
        homes={profile.root: profile.homes.usual(_HOMES_IN_A_MENU + 1) for profile in catalog.profiles},
        problem=str(problems[0]) if problems else "",
        can_undo=undo.can_undo(),
        asks_about_titles=bool(sessions) and listing.should_ask_about_titles(),
    )


def _explain(catalog: Catalog, session: Session) -> str:
    verdict = session.assessment.verdict
    assert verdict is not None
    candidates = list(map(folder_name, session.assessment.project_candidates))
    if live.is_waiting(session):
        why = "It will be moved when it exits."
    elif session.project_reason == "worked-in":
        why = f"It worked in {short_path(session.project)}."
    elif candidates:
        why = f"It touched {listed(candidates)}, but too little shows where it belongs."
    else:
        why = Adviser(catalog.profile(session.profile)).on(session).text
    return f"Started in {folder_label(session.folder, 100)}. {messages.not_loaded(verdict)}\n{why}"


class SessionsPage(Page):
    def __init__(self, context: Context, parent: ttk.Frame) -> None:
        super().__init__(context, parent)
        self._facts: _Facts | None = None
        self.search = tk.StringVar(self)
        self.filter = tk.StringVar(self, _USUAL_FILTER)
        self._build_top()
        self._build_banner()
        self._build_list()
        self._build_buttons()
        self._bind_events()
        self._show_selection()

    def _build_top(self) -> None:
        px = self.px
        top = ttk.Frame(self)
        top.pack(fill="x", pady=(0, px(10)))
        ttk.Label(top, text="Search").pack(side="left")
        self.search_entry = ttk.Entry(top, textvariable=self.search, width=20)
        self.search_entry.pack(side="left", padx=px(8))
        ttk.Combobox(top, textvariable=self.filter, values=list(FILTERS), state="readonly", width=15).pack(side="left")
        self.undo = widgets.button(top, "Undo the last move…", lambda: offer_undo(self.context))
        self._open = widgets.button(top, "Open Claude Code", self._open_home)
        self._open.pack(side="right")
        self._problem = widgets.paragraph(self, role="bad")

    def _build_banner(self) -> None:
        self.banner = ttk.Frame(self)
        yes = widgets.button(self.banner, "Show titles", partial(self._answer, shows_titles=True))
        no = widgets.button(self.banner, "No thanks", partial(self._answer, shows_titles=False))
        no.pack(side="right", padx=(self.px(8), 0))
        yes.pack(side="right", padx=(self.px(8), 0))
        widgets.paragraph(self.banner, listing.TITLES_QUESTION).pack(fill="both", expand=True)

    def _build_list(self) -> None:
        px = self.px
        self.tree = SessionTable(self, self.context.theme)
        self.empty = widgets.paragraph(self.tree, "Reading sessions…", "muted", justify="center", anchor="center")
        self.empty.place(relx=0.1, rely=0.35, relwidth=0.8)
        self._bottom = ttk.Frame(self)
        self._bottom.pack(side="bottom", fill="x")
        room = ttk.Frame(self, height=px(54))  # Three lines, so that the list does not jump as the text changes.
        room.pack(side="bottom", fill="x", pady=px(8))
        self.detail = widgets.paragraph(room, role="muted", anchor="nw")
        self.detail.place(relwidth=1, relheight=1)
        self.tree.frame.pack(fill="both", expand=True)

    def _build_buttons(self) -> None:
        px = self.px
        self.move = widgets.button(self._bottom, "", self._move, accent=True)
        self._set_project = widgets.button(self._bottom, "Set project…", self._offer_projects)
        self.buttons: dict[offers.Offer, ttk.Button] = {}
        for offer in offers.IN_LISTS:
            if offer is not offers.MOVE:
                self.buttons[offer] = widgets.button(self._bottom, "", partial(self._take_offer, offer))
        for button in (self.move, self._set_project):
            button.pack(side="left", padx=(0, px(8)))
        for button in reversed(self.buttons.values()):
            button.pack(side="right", padx=(px(8), 0))

    def _bind_events(self) -> None:
        self.tree.bind("<<TreeviewSelect>>", lambda event: self._show_selection())
        self.tree.bind("<Delete>", lambda event: self.buttons[offers.DISMISS].invoke())
        self.tree.bind("<Double-1>", self._on_double_click)
        for variable in (self.search, self.filter):
            variable.trace_add("write", lambda *_: self._draw())

    def _on_double_click(self, event: "tk.Event[tk.Misc]") -> None:
        if self.tree.identify_row(event.y):
            self._set_project.invoke()

    def take_focus(self) -> None:
        self.tree.focus_set()

    def reload(self) -> None:
        """The first time, the rows come from the index, before the store is scanned and their transcripts are read."""
        tasks = self.context.tasks
        if self._facts is None:
            tasks.run(partial(_gather, reads_transcripts=False), self._take_unless_empty)
            tasks.run(Catalog.catch_up)
        tasks.run(partial(_gather, reads_transcripts=True), self._take)

    def _take_unless_empty(self, facts: _Facts) -> None:
        if facts.sessions:
            self._take(facts)

    def _show_above_the_list(self, widget: tk.Widget, is_shown: bool) -> None:
        if is_shown:
            widget.pack(fill="x", pady=(0, self.px(10)), before=self.tree.frame)
        else:
            widget.pack_forget()

    def _take(self, facts: _Facts) -> None:
        self._facts = facts
        homes = facts.main_homes
        label = offers.open_label(homes[0]) if len(homes) == 1 else "Open Claude Code…"
        self._open.configure(text=label[:_LONGEST_LABEL])
        widgets.enable(self._open, homes)
        self._problem.configure(text=facts.problem)
        self._show_above_the_list(self._problem, bool(facts.problem))
        self._show_above_the_list(self.banner, facts.asks_about_titles)
        if facts.can_undo:
            self.undo.pack(side="right", padx=self.px(8))
        else:
            self.undo.pack_forget()
        self._draw()

    def _answer(self, shows_titles: bool) -> None:
        self.context.act(lambda catalog: switches.turn(catalog, "titles", shows_titles))

    def _draw(self) -> None:
        if self._facts is None:
            return
        search = self.search.get()
        filtered = filter(FILTERS[self.filter.get()], self._facts.sessions)
        self.tree.show([session for session in filtered if listing.fits(session, search)])
        if self.tree.sessions:
            self.empty.place_forget()
        else:
            self.empty.configure(text=self._why_empty(self._facts))
            self.empty.place(relx=0.1, rely=0.35, relwidth=0.8)
        self._show_selection()

    def _why_empty(self, facts: _Facts) -> str:
        if facts.sessions and (self.search.get() or self.filter.get() != _USUAL_FILTER):
            return "No session fits the search and the filter."
        if facts.sessions:
            return "Everything is dismissed. Choose All to see those sessions again."
        if any(facts.homes.values()):
            return "Every session started where it should.\nOne that does not will be listed here."
        return "No project has been used on this machine yet, or none is chosen under Settings."

    def _to_move(self) -> list[Session]:
        """The selection; or without one, all listed sessions of one profile that can go to a known project."""
        if selected := self.tree.selected():
            return selected
        ready = [session for session in self.tree.sessions if self.tree.project_of(session) and not session.live]
        return [session for session in ready if session.profile == ready[0].profile]

    def _show_selection(self) -> None:
        selected = self.tree.selected()
        selection = grouped(selected)
        for offer, button in self.buttons.items():
            button.configure(text=offer.label(selection))
            widgets.enable(button, offer.applies(selection))
        moving = self._to_move()
        choice = Choice(by_session=self.tree.chosen_projects)
        self.move.configure(text=offers.move_label([destination.path_of(session, choice) for session in moving]))
        for offer in offers.FOR_ONE_RUNNING:
            if len(selected) == 1 and offer.applies(selection):
                self.move.configure(text=offer.label(selection))
        widgets.enable(self.move, offers.MOVE.applies(grouped(moving, keep=False)))
        widgets.enable(self._set_project, offers.MOVE.applies(selection))
        self._describe(selected)

    def _describe(self, selected: list[Session]) -> None:
        if len(selected) == 1:
            self.context.tasks.run(partial(_explain, session=selected[0]), partial(self._show_detail, selected[0].id))
        elif selected:
            self.detail.configure(text=f"{counted(len(selected), 'session')} selected. Escape clears the selection.")
        else:
            self.detail.configure(text=self._summary())

    def _summary(self) -> str:
        sessions = self.tree.sessions
        if not sessions:
            return ""
        text = f"{counted(len(sessions), 'session')} started in the wrong folder."
        unknown = sum(not (session.project or self.tree.project_of(session)) for session in sessions)
        if unknown:
            text += f" No project is known for {unknown:,} of them."
        return text

    def _show_detail(self, session_id: str, text: str) -> None:
        if [session.id for session in self.tree.selected()] == [session_id]:
            self.detail.configure(text=text)

    def _take_offer(self, offer: offers.Offer) -> None:
        selection = grouped(self.tree.selected())
        self.context.act(lambda catalog: offer.run(catalog, selection), offer.is_slow)

    def _move(self) -> None:
        chosen = {name: project for name, project in self.tree.chosen_projects.items() if project}
        is_sorting = not self.tree.selection()
        request = rescue.Request(self._to_move(), choice=Choice(by_session=chosen), is_sorting=is_sorting)
        if len(request.sessions) == 1 and live.is_waiting(request.sessions[0]):
            self._take_offer(offers.CANCEL_MOVE)
        elif self._can_move_now():
            session = request.sessions[0]
            self.context.act(lambda catalog: offers.move_now(session, chosen.get(session.id, "")), is_slow=True)
        else:
            RescueDialog(self.context, request)

    def _can_move_now(self) -> bool:
        return offers.MOVE_NOW.applies(grouped(self.tree.selected()))

    def set_project(self, project: str) -> None:
        self.tree.chosen_projects |= {session.id: project for session in self.tree.selected()}
        self.tree.selection_set(())
        self._draw()

    def _offer_projects(self) -> None:
        assert self._facts is not None
        selected = self.tree.selected()
        likely = destination.likely_homes(selected)
        usual = self._facts.homes[selected[0].profile]
        homes = list(dict.fromkeys(likely + usual))
        entries = [(short_path(home, 80), partial(self.set_project, home)) for home in homes[:_HOMES_IN_A_MENU]]
        if len(homes) > _HOMES_IN_A_MENU:
            entries.append(("Another…", partial(widgets.choose_folder, self, self.set_project)))
        self._pop_up(self._set_project, [*entries, ("None: leave it where it is", partial(self.set_project, ""))])

    def _open_home(self) -> None:
        def launch(home: str) -> None:
            self.context.act(lambda catalog: open_claude(catalog.main.layout, home), is_slow=True)

        assert self._facts is not None
        homes = self._facts.main_homes
        if len(homes) == 1:
            launch(homes[0])
        else:
            entries = [(short_path(home, 80), partial(launch, home)) for home in homes[:_HOMES_IN_A_MENU]]
            self._pop_up(self._open, entries)

    def _pop_up(self, button: ttk.Button, entries: Iterable[tuple[str, Callable[[], object]]]) -> None:
        self.menu = tk.Menu(self, tearoff=False)
        for label, command in entries:
            self.menu.add_command(label=label, command=command)
        self.menu.tk_popup(button.winfo_rootx(), button.winfo_rooty() + button.winfo_height())

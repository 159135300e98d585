"""Sessions, each with the project that it belongs in."""

import tkinter as tk
from collections.abc import Callable
from functools import partial
from tkinter import ttk
from typing import NamedTuple

from tray_sentry.actions import listing, offers, switches
from tray_sentry.actions.moves import live, rescue
from tray_sentry.actions.sessions import open_claude
from tray_sentry.core.text import counted, short_path
from tray_sentry.sessions import destination
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.destination import Choice
from tray_sentry.sessions.session import Session, grouped
from tray_sentry.window import widgets
from tray_sentry.window.context import Context
from tray_sentry.window.page import Page
from tray_sentry.window.plan_dialog import offer_undo
from tray_sentry.window.rescue_dialog import RescueDialog
from tray_sentry.window.session_facts import HOMES_IN_A_MENU, Facts, explain, gather
from tray_sentry.window.session_table import SessionTable

_USUAL_FILTER = "In wrong folders"
EVERY_SESSION = "Every session"
"""The other filters choose among the misplaced ones."""
FILTERS: dict[str, Callable[[Session], bool]] = {
    _USUAL_FILTER: lambda session: not session.dismissed,
    "New": lambda session: session.unseen,
    "Project known": lambda session: bool(session.project),
    "Project unknown": lambda session: not session.project,
    "Still running": lambda session: session.live,
    "Interactive": lambda session: not session.headless,
    "Run by scripts": lambda session: session.headless,
    "Dismissed": lambda session: session.dismissed,
    EVERY_SESSION: lambda session: True,
}
_ONE_ROW_OF_BUTTONS = 900
"""The width that it needs with the usual labels. Going by those keeps the list from jumping as they change."""
_Entry = tuple[str, Callable[[], object]]


class _Point(NamedTuple):
    """Of the screen."""

    x: int
    y: int


def _below(button: ttk.Button) -> _Point:
    return _Point(button.winfo_rootx(), button.winfo_rooty() + button.winfo_height())


class SessionsPage(Page):
    def __init__(self, context: Context, parent: ttk.Frame) -> None:
        super().__init__(context, parent)
        self._facts: Facts | None = None
        self._has_all = False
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
        left = ttk.Frame(self._bottom)
        self._right = ttk.Frame(self._bottom)
        self.move = widgets.button(left, "", self._move, accent=True)
        self._set_project = widgets.button(
            left, "Set project…", lambda: self._offer_projects(_below(self._set_project))
        )
        self.resume = widgets.button(left, offers.RESUME.label([]), partial(self._take_offer, offers.RESUME))
        self.buttons: dict[offers.Offer, ttk.Button] = {}
        for offer in offers.IN_LISTS:
            if offer is not offers.MOVE:
                self.buttons[offer] = widgets.button(self._right, "", partial(self._take_offer, offer))
        for button in (self.move, self._set_project, self.resume):
            button.pack(side="left", padx=(0, px(8)))
        for button in reversed(self.buttons.values()):
            button.pack(side="right", padx=(px(8), 0))
        self._bottom.columnconfigure(0, weight=1)
        left.grid(row=0, column=0, sticky="w")
        self._right.grid(row=0, column=1, sticky="e")
        self._bottom.bind("<Configure>", lambda event: self._wrap_buttons())

    def _wrap_buttons(self) -> None:
        buttons = [self.move, self._set_project, self.resume, *self.buttons.values()]
        needed = sum(button.winfo_reqwidth() + self.px(8) for button in buttons)
        if self._bottom.winfo_width() < max(needed, self.px(_ONE_ROW_OF_BUTTONS)):
            self._right.grid(row=1, column=0, pady=(self.px(6), 0))
        else:
            self._right.grid(row=0, column=1, pady=0)

    def _bind_events(self) -> None:
        self.tree.bind("<<TreeviewSelect>>", lambda event: self._show_selection())
        self.tree.bind("<Delete>", lambda event: self.buttons[offers.DISMISS].invoke())
        self.tree.bind("<Double-1>", self._on_double_click)
        # On X11, a menu that opens at the press takes the release for a click on its first entry.
        self.tree.bind("<<ContextMenu>>" if self.context.theme.is_mac else "<ButtonRelease-3>", self._on_right_click)
        self.tree.bind("<Shift-F10>", lambda event: self._on_menu_key())
        self.search.trace_add("write", lambda *_: self._draw())
        self.filter.trace_add("write", lambda *_: self._on_filter())

    def _on_filter(self) -> None:
        self._draw()
        if self._has_all != (self.filter.get() == EVERY_SESSION):
            self.reload()

    def _on_right_click(self, event: "tk.Event[tk.Misc]") -> None:
        if item := self.tree.identify_row(event.y):
            self._show_context_menu(item, _Point(event.x_root, event.y_root))

    def _on_menu_key(self) -> None:
        item = self.tree.focus()
        if not item:
            return
        self.tree.see(item)
        self.tree.update_idletasks()
        if box := self.tree.bbox(item):
            left, top, _, height = box
            self._show_context_menu(
                item, _Point(self.tree.winfo_rootx() + left, self.tree.winfo_rooty() + top + height)
            )

    def _show_context_menu(self, item: str, point: _Point) -> None:
        if item not in self.tree.selection():
            self.tree.selection_set(item)
            self.tree.focus(item)
        self._show_selection()
        buttons = [self.resume, self.move, self._set_project, *self.buttons.values()]
        commands: dict[ttk.Button, Callable[[], object]] = {button: button.invoke for button in buttons}
        commands[self._set_project] = partial(self._offer_projects, point)
        entries = [(button["text"], command) for button, command in commands.items() if button.instate(["!disabled"])]
        selected = self.tree.selected()
        if len(selected) == 1:
            entries.append(("Copy its id", partial(self.context.copy, selected[0].id)))
        widgets.pop_up(self, entries, *point)

    def _on_double_click(self, event: "tk.Event[tk.Misc]") -> None:
        item = self.tree.identify_row(event.y)
        if item and not self.tree.is_fold(item):
            self._set_project.invoke()

    def take_focus(self) -> None:
        self.tree.focus_set()

    def reload(self) -> None:
        """The first time, the rows come from the index, before the store is scanned and their transcripts are read."""
        tasks = self.context.tasks
        self._has_all = self.filter.get() == EVERY_SESSION
        if self._facts is None:
            tasks.run(partial(gather, reads_transcripts=False, wants_all=self._has_all), self._take_unless_empty)
            tasks.run(Catalog.catch_up)
        tasks.run(partial(gather, reads_transcripts=True, wants_all=self._has_all), self._take)

    def _take_unless_empty(self, facts: Facts) -> None:
        if facts.sessions:
            self._take(facts)

    def _show_above_the_list(self, widget: tk.Widget, is_shown: bool) -> None:
        if is_shown:
            widget.pack(fill="x", pady=(0, self.px(10)), before=self.tree.frame)
        else:
            widget.pack_forget()

    def _take(self, facts: Facts) -> None:
        self._facts = facts
        self.tree.sortable = {session.id for session in facts.sortable}
        homes = facts.main_homes
        label = offers.open_label(homes[0]) if len(homes) == 1 else "Open Claude Code…"
        self._open.configure(text=label)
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

    def _is_narrowed(self) -> bool:
        return bool(self.search.get()) or self.filter.get() not in (_USUAL_FILTER, EVERY_SESSION)

    def _why_empty(self, facts: Facts) -> str:
        if facts.sessions and self._is_narrowed():
            return "No session fits the search and the filter."
        if facts.sessions:
            return "Everything is dismissed. Choose Dismissed to see those sessions again."
        if any(facts.homes.values()):
            return "No session needs to be moved.\nOne that starts in a wrong folder will be listed here."
        return "No project has been used on this machine yet, or none is chosen under Settings."

    def _to_move(self) -> list[Session]:
        """The selection; or without one, those of one profile that can go to a known project."""
        if selected := self.tree.selected():
            return [session for session in selected if not self._stays_in_its_project(session)]
        ready = self._movable()
        return [session for session in ready if session.profile == ready[0].profile]

    def _stays_in_its_project(self, session: Session) -> bool:
        is_at_home = bool(session.project) and not session.assessment.misplaced
        return is_at_home and not self.tree.chosen_projects.get(session.id)

    def _movable(self) -> list[Session]:
        """Unless the list is narrowed, the dismissed ones count too, as they do for `rescue --auto`."""
        sessions = self.tree.sessions if self._facts is None or self._is_narrowed() else self._facts.sessions
        return list(filter(self.tree.is_movable, sessions))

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
        widgets.enable(self.resume, offers.RESUME.applies(selection))
        widgets.enable(self._set_project, offers.MOVE.applies(selection))
        self._wrap_buttons()
        self._describe(selected)

    def _describe(self, selected: list[Session]) -> None:
        if len(selected) == 1:
            self.context.tasks.run(partial(explain, session=selected[0]), partial(self._show_detail, selected[0].id))
        elif selected:
            self.detail.configure(text=f"{counted(len(selected), 'session')} selected. Escape clears the selection.")
        else:
            self.detail.configure(text=self._summary())

    def _summary(self) -> str:
        misplaced = [session for session in self.tree.sessions if session.assessment.needs_a_move]
        movable = self._movable()
        unknown = sum(not (session.project or self.tree.project_of(session)) for session in misplaced)
        dismissed = sum(session.dismissed for session in movable)
        sentences = []
        if misplaced:
            sentences.append(f"{counted(len(misplaced), 'session')} started in the wrong folder.")
        if unknown:
            sentences.append(f"{unknown:,} did not work in any one project.")
        if movable:
            among_them = f", with {dismissed:,} that you dismissed" if dismissed else ""
            in_turns = ", one profile at a time" if len({session.profile for session in movable}) > 1 else ""
            sentences.append(f"{len(movable):,} can be moved{among_them}{in_turns}.")
        return " ".join(sentences)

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

    def _offer_projects(self, point: _Point) -> None:
        assert self._facts is not None
        selected = self.tree.selected()
        likely = destination.likely_homes(selected)
        usual = self._facts.homes[selected[0].profile]
        homes = list(dict.fromkeys(likely + usual))
        entries: list[_Entry] = [
            (short_path(home, 80), partial(self.set_project, home)) for home in homes[:HOMES_IN_A_MENU]
        ]
        if len(homes) > HOMES_IN_A_MENU:
            entries.append(("Another…", partial(widgets.choose_folder, self, self.set_project)))
        entries.append(("None: leave it where it is", partial(self.set_project, "")))
        widgets.pop_up(self, entries, *point)

    def _open_home(self) -> None:
        def launch(home: str) -> None:
            self.context.act(lambda catalog: open_claude(catalog.main.layout, home), is_slow=True)

        assert self._facts is not None
        homes = self._facts.main_homes
        if len(homes) == 1:
            launch(homes[0])
            return
        entries: list[_Entry] = [(short_path(home, 80), partial(launch, home)) for home in homes[:HOMES_IN_A_MENU]]
        if len(homes) > HOMES_IN_A_MENU:
            entries.append((offers.ALL_PROJECTS, partial(self.context.show_page, "projects")))
        widgets.pop_up(self, entries, *_below(self._open))

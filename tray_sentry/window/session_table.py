"""The list of sessions: its columns, its order, and rows that arrive in pieces."""

import tkinter as tk
from collections.abc import Callable
from functools import partial
from typing import Any

from tray_sentry.actions import listing
from tray_sentry.core.text import counted, folder_name, plain, short_path, size
from tray_sentry.sessions.session import Session
from tray_sentry.window import session_rows, widgets
from tray_sentry.window.session_rows import Row
from tray_sentry.window.theme import Theme

_COLUMNS = (("Project", 150), ("Started in", 170), ("Branch", 84), ("Last used", 112), ("Size", 68))
_FIRST_COLUMN = "#0"
"""As Tk calls it."""
_FIRST_HEADING = "Session"
_ROWS_AT_ONCE = 250
_MOVABLE_FIRST = ""
"""The order until a heading is clicked."""


class SessionTable(widgets.Table):
    def __init__(self, parent: tk.Misc, theme: Theme) -> None:
        super().__init__(parent, theme, _FIRST_HEADING, _COLUMNS)
        self._theme = theme
        self.sessions: list[Session] = []
        self.chosen_projects: dict[str, str] = {}
        """By session id: what the user has set in place of the project that was worked out. "" is none."""
        self.sortable: set[str] = set()
        """The ids of those that can be moved as they are."""
        self._names: dict[str, str] = {}
        """Of the projects, by path."""
        self._arranged: list[Row] = []
        self._rows: dict[str, Row] = {}
        self._unfolded: set[str] = set()
        self._order = _MOVABLE_FIRST
        self._is_reversed = False
        self._timer = ""
        self._orders: dict[str, Callable[[Session], Any]] = {
            _FIRST_COLUMN: lambda session: listing.name_of(session).casefold(),
            "Project": lambda session: (not self.project_of(session), self._project_cell(session).casefold()),
            "Started in": lambda session: session.folder.casefold(),
            "Branch": lambda session: session.branch,
            "Last used": lambda session: -session.last_used,
            "Size": lambda session: -session.size,
        }
        self._bind_keys()

    def _bind_keys(self) -> None:
        for number, column in enumerate(self._orders, 1):
            self.heading(column, command=partial(self.sort_by, column))
            self.bind(f"<Key-{number}>", partial(self.sort_by, column))
            self._theme.bind_shortcut(self, str(number), lambda: None)  # Those switch pages, and must not sort.
        self._theme.bind_shortcut(self, "a", lambda: self.selection_set(self.get_children()))
        self.bind("<Escape>", lambda event: self.selection_set(()))
        self.bind("<Right>", lambda event: self.set_unfolded(self.focus(), True))
        self.bind("<Left>", lambda event: self.set_unfolded(self.focus(), False))
        self.bind("<ButtonRelease-1>", self._on_click, add=True)

    def _on_click(self, event: "tk.Event[tk.Misc]") -> None:
        item = self.identify_row(event.y)
        if self.is_fold(item) and self.identify_region(event.x, event.y) == "tree":
            self.set_unfolded(item, self._rows[item].key not in self._unfolded)

    def is_fold(self, item: str) -> bool:
        return item in self._rows and self._rows[item].is_fold

    def set_unfolded(self, item: str, is_unfolded: bool) -> None:
        if not self.is_fold(item):
            return
        if is_unfolded:
            self._unfolded.add(self._rows[item].key)
        else:
            self._unfolded.discard(self._rows[item].key)
        self.show(self.sessions)

    def focus_first_row(self) -> None:
        """Without selecting it: with no selection, the main button is about all rows."""
        if not self.focus() and (rows := self.get_children()):
            self.focus(rows[0])

    def project_of(self, session: Session) -> str:
        return self.chosen_projects.get(session.id, session.project)

    def selected(self) -> list[Session]:
        found = {session.id: session for item in self.selection() for session in self._rows[item].sessions}
        return list(found.values())

    def is_movable(self, session: Session) -> bool:
        if session.id in self.chosen_projects:
            return bool(self.chosen_projects[session.id]) and not session.live
        return session.id in self.sortable

    def _movable_first(self, session: Session) -> tuple[bool, bool, float]:
        can_move_now = session.live and bool(session.project) and session.assessment.needs_a_move
        return not (self.is_movable(session) or can_move_now), session.headless, -session.last_used

    def sort_by(self, column: str, event: object = None) -> None:
        self._is_reversed = column == self._order and not self._is_reversed
        self._order = column
        self.show(self.sessions)

    def _project_cell(self, session: Session) -> str:
        if session.id not in self.chosen_projects:
            return listing.project_label(session, self._names) or "–"
        chosen = self.chosen_projects[session.id]
        return f"{folder_name(chosen)} (your choice)" if chosen else "stays"

    def show(self, sessions: list[Session]) -> None:
        """What was selected and in view stays so."""
        selected = {self._rows[item].key for item in self.selection()}
        focused = self._rows[self.focus()].key if self.focus() else ""
        top = self.yview()[0] * len(self._rows)
        self._names = listing.names_for(sessions)
        order = self._orders.get(self._order, self._movable_first)
        self.sessions = sorted(sessions, key=order, reverse=self._is_reversed)
        self._arranged = session_rows.arrange(self.sessions, self._unfolded)
        self._clear()
        self._draw_headings()
        positions = [number for number, row in enumerate(self._arranged) if row.key in selected]
        last_needed = max([round(top), *positions])
        self._add_rows(last_needed + _ROWS_AT_ONCE, selected, focused)
        self.yview_moveto(top / max(1, len(self._rows)))

    def _clear(self) -> None:
        if self._timer:
            self.after_cancel(self._timer)
        self.delete(*self.get_children())
        self._rows = {}
        for role in ("bad", "muted"):
            self.tag_configure(role, foreground=self._theme.colour(role))

    def _draw_headings(self) -> None:
        for column in self._orders:
            name = _FIRST_HEADING if column == _FIRST_COLUMN else column
            self.heading(column, text=name + self._arrow(column))

    def _add_rows(self, count: int, selected_keys: set[str], focused_key: str) -> None:
        """So many now, and the rest in pieces, between which the window answers."""
        start = len(self._rows)
        for row in self._arranged[start : start + count]:
            item = self._add(row)
            if row.key in selected_keys:
                self.selection_add(item)
            if row.key == focused_key:
                self.focus(item)
        self._timer = ""
        if len(self._rows) < len(self._arranged):
            self._timer = self.after(1, self._add_rows, _ROWS_AT_ONCE, selected_keys, focused_key)

    def _arrow(self, column: str) -> str:
        if column != self._order:
            return ""
        return " ▴" if self._is_reversed else " ▾"

    def _role(self, row: Row) -> str:
        if any(session.unseen for session in row.sessions):
            return "bad"
        return "" if any(map(self.project_of, row.sessions)) else "muted"

    def _label_of(self, row: Row) -> str:
        if row.is_fold:
            arrow = "▾" if row.key in self._unfolded else "▸"
            return f"{arrow} {counted(len(row.sessions), 'run')} by scripts"
        name = listing.name_of(row.first)
        if row.first.unseen:
            name = f"● {name}"
        return f"     {name}" if row.is_in_a_fold else name

    def _add(self, row: Row) -> str:
        projects = {self._project_cell(session) for session in row.sessions}
        branches = {session.branch for session in row.sessions}
        folder = row.first.source if row.is_fold else row.first.folder
        cells = (
            self.fitted("Project", projects.pop() if len(projects) == 1 else "several"),
            self.fitted("Started in", short_path(folder)),
            self.fitted("Branch", plain(branches.pop()) if len(branches) == 1 else ""),
            row.when,
            size(sum(session.size for session in row.sessions)),
        )
        item = self.insert("", "end", text=self._label_of(row), values=cells, tags=[self._role(row)])
        self._rows[item] = row
        return item

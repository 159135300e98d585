"""The list of sessions: its columns, its order, and rows that arrive in pieces."""

import time
import tkinter as tk
from collections.abc import Callable
from functools import partial
from typing import Any

from tray_sentry.actions import listing
from tray_sentry.core.text import folder_name, plain, short_path, size
from tray_sentry.sessions.session import Session
from tray_sentry.window import widgets
from tray_sentry.window.theme import Theme

_COLUMNS = (("Project", 180), ("Started in", 140), ("Branch", 84), ("Last used", 112), ("Size", 68))
_FIRST_COLUMN = "#0"
"""As Tk calls it."""
_FIRST_HEADING = "Session"
_ROWS_AT_ONCE = 250


class SessionTable(widgets.Table):
    def __init__(self, parent: tk.Misc, theme: Theme) -> None:
        super().__init__(parent, theme, _FIRST_HEADING, _COLUMNS)
        self._theme = theme
        self.sessions: list[Session] = []
        self.chosen_projects: dict[str, str] = {}
        """By session id: what the user has set in place of the project that was worked out. "" is none."""
        self._rows: dict[str, Session] = {}
        self._order = "Last used"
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

    def focus_first_row(self) -> None:
        """Without selecting it: with no selection, the main button is about all rows."""
        if not self.focus() and (rows := self.get_children()):
            self.focus(rows[0])

    def project_of(self, session: Session) -> str:
        return self.chosen_projects.get(session.id, session.project)

    def selected(self) -> list[Session]:
        return [self._rows[row] for row in self.selection()]

    def sort_by(self, column: str, event: object = None) -> None:
        self._is_reversed = column == self._order and not self._is_reversed
        self._order = column
        self.show(self.sessions)

    def _project_cell(self, session: Session) -> str:
        if session.id not in self.chosen_projects:
            return listing.project_label(session) or "–"
        chosen = self.chosen_projects[session.id]
        return f"{folder_name(chosen)} (your choice)" if chosen else "stays"

    def show(self, sessions: list[Session]) -> None:
        """What was selected and in view stays so."""
        selected = {session.id for session in self.selected()}
        focused = self._rows[self.focus()].id if self.focus() else ""
        top = self.yview()[0] * len(self._rows)
        self.sessions = sorted(sessions, key=self._orders[self._order], reverse=self._is_reversed)
        self._clear()
        self._draw_headings()
        positions = [number for number, session in enumerate(self.sessions) if session.id in selected]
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

    def _add_rows(self, count: int, selected_ids: set[str], focused_id: str) -> None:
        """So many now, and the rest in pieces, between which the window answers."""
        start = len(self._rows)
        for session in self.sessions[start : start + count]:
            row = self._add(session)
            if session.id in selected_ids:
                self.selection_add(row)
            if session.id == focused_id:
                self.focus(row)
        self._timer = ""
        if len(self._rows) < len(self.sessions):
            self._timer = self.after(1, self._add_rows, _ROWS_AT_ONCE, selected_ids, focused_id)

    def _arrow(self, column: str) -> str:
        if column != self._order:
            return ""
        return " ▴" if self._is_reversed else " ▾"

    def _role(self, session: Session) -> str:
        if session.unseen:
            return "bad"
        return "" if self.project_of(session) else "muted"

    def _add(self, session: Session) -> str:
        when = "running" if session.live else time.strftime("%b %d, %H:%M", time.localtime(session.last_used))
        cells = (
            self._project_cell(session),
            short_path(session.folder, 22),
            plain(session.branch),
            when,
            size(session.size),
        )
        name = listing.name_of(session)
        if session.unseen:
            name = f"● {name}"
        row = self.insert("", "end", text=name, values=cells, tags=[self._role(session)])
        self._rows[row] = session
        return row

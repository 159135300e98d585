"""Fields for folders, which explain a mistake right under themselves."""

import tkinter as tk
from collections.abc import Callable
from tkinter import ttk
from typing import Any

from tray_sentry.core.text import short_path
from tray_sentry.window import widgets
from tray_sentry.window.theme import CAPTION, Theme


def _as_shown(value: Any, is_local_folder: bool) -> str:
    """A config may hold anything where a path belongs."""
    if is_local_folder and isinstance(value, str) and value.isprintable():
        return short_path(value)
    return str(value)


class PathField(ttk.Frame):
    def __init__(
        self,
        parent: tk.Misc,
        theme: Theme,
        value: Any,
        on_edit: Callable[[], None],
        browse: bool,
        removable: bool = False,
    ) -> None:
        super().__init__(parent)
        self._on_edit = on_edit
        self._original = value
        self._shown = _as_shown(value, is_local_folder=browse)
        self.text = tk.StringVar(self, self._shown)
        self.entry = ttk.Entry(self, textvariable=self.text, width=8)
        self.entry.grid(row=0, column=0, sticky="ew")
        self.columnconfigure(0, weight=1)
        self.entry.bind("<Configure>", self._show_the_end)
        self.entry.bind("<FocusOut>", self._show_the_end)
        if browse:
            widgets.button(self, "Browse…", self.browse).grid(row=0, column=1, padx=(theme.px(6), 0))
        if removable:
            remove = widgets.button(self, "Remove", self.remove)
            remove.grid(row=0, column=2, padx=(theme.px(6), 0))
        self.note = widgets.paragraph(self, font=CAPTION)
        self.text.trace_add("write", lambda *_: on_edit())

    def _show_the_end(self, event: object) -> None:
        """Long paths differ at their ends."""
        self.after_idle(self.entry.xview_moveto, 1)

    @property
    def value(self) -> Any:
        """An entry stays as the file has it until it is edited."""
        text = self.text.get()
        return self._original if text == self._shown else text

    def remove(self) -> None:
        self.destroy()
        self._on_edit()

    def browse(self) -> None:
        widgets.choose_folder(self, self.text.set, self.text.get())

    def explain(self, message: str, is_mistake: bool) -> None:
        self.entry.state(["invalid" if is_mistake else "!invalid"])
        self.note.configure(text=message, style="bad.TLabel" if is_mistake else "warn.TLabel")
        if message:
            self.note.grid(row=1, column=0, columnspan=3, sticky="ew")
        else:
            self.note.grid_forget()


class PathList(ttk.Frame):
    def __init__(self, parent: tk.Misc, theme: Theme, adding: str, on_edit: Callable[[], None]) -> None:
        super().__init__(parent)
        self._theme = theme
        self._on_edit = on_edit
        self._browse = True
        self.add_button = widgets.button(self, adding, self._add_an_empty_one)
        self.add_button.pack(anchor="w")

    @property
    def fields(self) -> list[PathField]:
        return [child for child in self.pack_slaves() if isinstance(child, PathField)]

    @property
    def values(self) -> list[Any]:
        return [field.value for field in self.fields if field.value != ""]

    def add(self, value: Any) -> PathField:
        field = PathField(self, self._theme, value, self._on_edit, self._browse, removable=True)
        field.pack(fill="x", pady=(0, self._theme.px(6)), before=self.add_button)
        self.add_button.lift()  # Stays last in the tab order.
        return field

    def _add_an_empty_one(self) -> None:
        field = self.add("")
        field.entry.focus_set()

    def load(self, values: list[Any], browse: bool = True) -> None:
        self._browse = browse
        for field in self.fields:
            field.destroy()
        for value in values:
            self.add(value)

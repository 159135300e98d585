"""The machines of the config, and the homes of the chosen one."""

import tkinter as tk
from collections.abc import Callable
from tkinter import ttk

from tray_sentry.actions.folders import Machine
from tray_sentry.core.messages import HOME_MEANS
from tray_sentry.core.text import plain
from tray_sentry.window import widgets
from tray_sentry.window.path_fields import PathField, PathList
from tray_sentry.window.theme import CAPTION, Theme

_LEAST_ROWS = 3
_MOST_ROWS = 8


class MachinesEditor(ttk.Frame):
    def __init__(self, parent: tk.Misc, theme: Theme, on_edit: Callable[[], None]) -> None:
        super().__init__(parent)
        self._theme = theme
        self._on_edit = on_edit
        px = theme.px
        self.machines: list[Machine] = []
        left = widgets.section(self, theme, "Machines")
        left.pack(side="left", anchor="n", padx=(0, px(20)))
        self.list = widgets.Table(left, theme, "", (), show="tree", selectmode="browse")
        self.list.column("#0", width=px(230))
        self.list.frame.pack()
        self.list.bind("<<TreeviewSelect>>", lambda event: self._show_chosen())
        self.add = widgets.button(left, "Add", self._add)
        self.remove = widgets.button(left, "Remove", self._remove)
        for button in (self.add, self.remove):
            button.pack(side="left", padx=(0, px(6)), pady=(px(6), 0))
        self._form = ttk.Frame(self)
        self._form.pack(fill="x", pady=(px(20), 0))
        self._form.columnconfigure(1, weight=1)
        self.chosen: Machine | None = None

    def load(self, machines: list[Machine]) -> None:
        self.machines = machines
        names = [machine.name for machine in machines]
        if self.chosen and self.chosen.name in names:
            self._list(names.index(self.chosen.name))
        else:
            self._list(self._number_of_this_machine())

    def _number_of_this_machine(self) -> int:
        return next(number for number, machine in enumerate(self.machines) if machine.is_this)

    def _label(self, machine: Machine) -> str:
        return self.list.fitted_name(plain(machine.name), remark="  (this machine)" if machine.is_this else "")

    def _list(self, chosen: int) -> None:
        self.list.delete(*self.list.get_children())
        for number, machine in enumerate(self.machines):
            self.list.insert("", 0 if machine.is_this else "end", str(number), text=self._label(machine))
        self.list.configure(height=min(max(len(self.machines), _LEAST_ROWS), _MOST_ROWS))
        self.list.focus(str(chosen))
        self.list.selection_set(str(chosen))
        self.list.see(str(chosen))
        self._show_chosen()

    def _add(self) -> None:
        self.machines.append(Machine("", []))
        self._list(len(self.machines) - 1)
        self.name.entry.focus_set()

    def _remove(self) -> None:
        assert self.chosen is not None
        if self.chosen.is_this:  # It stays in the list, without homes, so that it can be given some again.
            self.chosen.homes = []
            self.chosen = None
        else:
            self.machines = [machine for machine in self.machines if machine is not self.chosen]
        self._list(self._number_of_this_machine())

    def _show_chosen(self) -> None:
        if not self.list.selection():
            return
        machine = self.machines[int(self.list.selection()[0])]
        if machine is self.chosen:
            return
        self.chosen = machine
        form = self._form
        theme = self._theme
        px = self._theme.px
        widgets.clear(form)
        self.name = PathField(form, theme, machine.name, self._edited, browse=False)
        self.canonical = PathField(form, theme, next(iter(machine.homes), ""), self._edited, machine.is_this)
        self.further = PathList(form, theme, "Add a home", self._edited)
        self.further.load(machine.homes[1:], machine.is_this)
        fields = {"Name": self.name, "Main home": self.canonical, "Other homes": self.further}
        for row, (label, widget) in enumerate(fields.items()):
            ttk.Label(form, text=label).grid(row=row, column=0, sticky="nw", padx=(0, px(12)), pady=(px(6), 0))
            widget.grid(row=row, column=1, sticky="ew", pady=(0, px(6)))
        hint = f"{HOME_MEANS} A * stands for any one folder name."
        widgets.paragraph(form, hint, "muted", font=CAPTION).grid(row=3, column=1, sticky="ew")
        self._on_edit()

    def _edited(self) -> None:
        machine = self.chosen
        assert machine is not None
        machine.name = self.name.value
        machine.homes = [home for home in (self.canonical.value, *self.further.values) if home != ""]
        self.list.item(self.list.selection()[0], text=self._label(machine))
        self._on_edit()

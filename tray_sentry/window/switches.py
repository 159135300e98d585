"""The switches of this machine, which take effect at once."""

import math
import tkinter as tk
from functools import partial
from tkinter import ttk

from tray_sentry.actions.switches import SWITCHES, cost_of_turning, turn
from tray_sentry.window.context import Context


class Switches(ttk.Frame):
    def __init__(self, parent: tk.Misc, context: Context) -> None:
        super().__init__(parent)
        self._context = context
        self._values = {name: tk.BooleanVar(self) for name in SWITCHES}
        self.boxes: dict[str, ttk.Checkbutton] = {}
        # Uniform columns would each ask for the longest label's width, which a small window does not have.
        self.columnconfigure(1, weight=1)
        self.bind("<Configure>", self._halve)
        rows = math.ceil(len(SWITCHES) / 2)
        for number, name in enumerate(SWITCHES):
            self._add(name, row=number % rows, column=number // rows)

    def _halve(self, event: "tk.Event[tk.Misc]") -> None:
        self.columnconfigure(0, minsize=event.width // 2)

    def _add(self, name: str, row: int, column: int) -> None:
        px = self._context.theme.px
        box = ttk.Checkbutton(
            self,
            text=SWITCHES[name].label,
            variable=self._values[name],
            style="Switch.TCheckbutton",
            command=partial(self._flip, name),
        )
        box.grid(row=row, column=column, sticky="w", padx=(px(10) * column, 0), pady=px(2))
        self.boxes[name] = box

    def reload(self) -> None:
        for name in SWITCHES:
            self._read(name)

    def _read(self, name: str) -> None:
        self._context.tasks.run(SWITCHES[name].is_on, self._values[name].set)

    def _flip(self, name: str) -> None:
        on = self._values[name].get()
        context = self._context

        def carry_out() -> None:
            context.act(lambda catalog: turn(catalog, name, on))

        def ask_if_it_costs(cost: str) -> None:
            if cost:
                self._read(name)
                context.ask(SWITCHES[name].label, cost, "Turn it off", carry_out)
            else:
                carry_out()

        def failed(error: BaseException) -> None:
            context.complain(error)
            self._read(name)

        if SWITCHES[name].cost_of_off:
            context.tasks.run(lambda catalog: cost_of_turning(catalog, name, on), ask_if_it_costs, failed)
        else:
            carry_out()

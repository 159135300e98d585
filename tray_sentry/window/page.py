"""What the pages share."""

import tkinter as tk
from tkinter import ttk

from tray_sentry.window.context import Context


class Page(ttk.Frame):
    def __init__(self, context: Context, parent: tk.Misc) -> None:
        super().__init__(parent, padding=context.theme.px(16))
        self.context = context
        self.px = context.theme.px
        self.rests_until = 0.0
        """By `time.monotonic`. Until then, only what the person does reloads it."""

    def reload(self) -> None:
        """Called when the page is shown and something may have changed, and when that happens while it shows."""
        raise NotImplementedError

    def take_focus(self) -> None:
        if first := self.tk_focusNext():
            first.focus_set()

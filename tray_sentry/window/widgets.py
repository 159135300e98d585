"""Small pieces that several pages use."""

import os
import tkinter as tk
from collections.abc import Callable, Sequence
from tkinter import filedialog, font, ttk
from typing import Any

from tray_sentry.core.text import plain
from tray_sentry.window.theme import BODY, STRONG, TITLE, Theme

_ALWAYS_FITS = 8
_QUESTION_WIDTH = 600
_AROUND_THE_TEXT = 48
_ABOVE_AND_BELOW_THE_TEXT = 100
_LEAST_HEIGHT = 170


def paragraph(parent: tk.Misc, text: str = "", role: str = "", **options: Any) -> ttk.Label:
    """A label that wraps to the width that it is given. Lay it out to fill that width."""
    style = f"{role}.TLabel" if role else "TLabel"
    label = ttk.Label(parent, text=text, style=style, width=1, **options)
    label.bind("<Configure>", lambda event: label.configure(wraplength=max(event.width - 4, 100)))
    return label


def heading(parent: tk.Misc, text: str = "") -> ttk.Label:
    return paragraph(parent, text, font=TITLE)


def section(parent: tk.Misc, theme: Theme, title: str, explanation: str = "") -> ttk.Frame:
    frame = ttk.Frame(parent)
    ttk.Label(frame, text=title, font=STRONG).pack(anchor="w", pady=(0, theme.px(2)))
    if explanation:
        paragraph(frame, explanation, "muted").pack(fill="x", pady=(0, theme.px(4)))
    return frame


def button(parent: tk.Misc, text: str, command: Callable[[], object], accent: bool = False) -> ttk.Button:
    result = ttk.Button(parent, text=text, command=command, style="Accent.TButton" if accent else "TButton")
    result.bind("<Return>", lambda event: result.invoke())
    return result


def choose_folder(parent: tk.Misc, then: Callable[[str], object], start: str = "") -> None:
    if folder := filedialog.askdirectory(parent=parent, initialdir=os.path.expanduser(start or "~"), mustexist=True):
        then(os.path.normpath(folder))


def pop_up(parent: tk.Misc, entries: Sequence[tuple[str, Callable[[], object]]], x: int, y: int) -> None:
    """At that place of the screen, in place of the parent's last one."""
    for child in parent.winfo_children():
        if isinstance(child, tk.Menu):
            child.destroy()
    menu = tk.Menu(parent, tearoff=False)
    for label, command in entries:
        menu.add_command(label=label, command=command)
    menu.tk_popup(x, y)


def enable(widget: ttk.Widget, enabled: object) -> None:
    widget.state(["!disabled" if enabled else "disabled"])


def clear(frame: tk.Misc) -> None:
    for child in frame.winfo_children():
        child.destroy()


class Table(ttk.Treeview):
    """Its first column takes the spare width. Lay out its `frame`, which also holds the scroll bar."""

    def __init__(
        self, parent: tk.Misc, theme: Theme, first: str, columns: Sequence[tuple[str, int]], **options: Any
    ) -> None:
        self.frame = ttk.Frame(parent)
        super().__init__(self.frame, columns=[title for title, _ in columns], yscrollcommand=self._scrolled, **options)
        self._bar = ttk.Scrollbar(self.frame, command=self.yview)
        self.pack(fill="both", expand=True)
        self.heading("#0", text=first, anchor="w")
        self.column("#0", width=theme.px(140), minwidth=theme.px(120))
        for title, width in columns:
            self.heading(title, text=title, anchor="w")
            self.column(title, width=theme.px(width), stretch=False)
        self.bind("<FocusIn>", lambda event: self.focus_first_row())
        self._font = font.nametofont(BODY, self)
        self._margin = theme.px(12)

    def fitted_name(self, text: str, mark: str = "", remark: str = "") -> str:
        """For the first column, which Tk indents. The mark before it and the remark after it stay whole."""
        return mark + self.fitted("#0", text, taken=self._margin + self._font.measure(mark + remark)) + remark

    def fitted(self, column: str, text: str, taken: int = 0) -> str:
        """Shortened in the middle, since Tk would cut off the end, which tells most of a path."""
        if len(text) <= _ALWAYS_FITS:
            return text
        room = self.column(column, "width") - self._margin - taken
        shortened = text
        while len(shortened) > _ALWAYS_FITS and (width := self._font.measure(shortened)) > room:
            shortened = plain(text, min(len(shortened) - 1, len(shortened) * room // width + 1))
        return shortened

    def _scrolled(self, first: float, last: float) -> None:
        self._bar.set(first, last)
        if float(first) > 0 or float(last) < 1:
            self._bar.pack(side="right", fill="y", before=self)
        else:
            self._bar.pack_forget()

    def focus_first_row(self) -> None:
        if not self.focus() and (rows := self.get_children()):
            self.focus(rows[0])
            self.selection_set(rows[0])


class Scroller(ttk.Frame):
    """Scrolls its `body` by wheel and bar, and to whatever gets the keyboard's focus."""

    def __init__(self, parent: tk.Misc, theme: Theme) -> None:
        super().__init__(parent)
        canvas = tk.Canvas(self, highlightthickness=0, height=1, yscrollincrement=1)
        self._canvas = canvas
        self._notch = theme.px(40)
        self._bar = ttk.Scrollbar(self, command=canvas.yview)
        self.body = ttk.Frame(canvas, padding=(0, 0, theme.px(10), 0))
        item = canvas.create_window(0, 0, window=self.body, anchor="nw")
        canvas.configure(yscrollcommand=self._bar.set, background=theme.colour("page"), takefocus=False)
        canvas.pack(side="left", fill="both", expand=True)
        canvas.bind("<Configure>", lambda event: canvas.itemconfigure(item, width=event.width))
        canvas.bind("<Configure>", lambda event: self._fit(), add=True)
        self.body.bind("<Configure>", lambda event: self._fit())
        self.bind("<<ThemeChanged>>", lambda event: canvas.configure(background=theme.colour("page")))
        window = self.winfo_toplevel()
        for sequence in ("<MouseWheel>", "<Button-4>", "<Button-5>"):
            window.bind(sequence, self._wheel, add=True)
        if self.tk.call("info", "commands", "::tk::PreciseScrollDeltas"):  # From Tk 9, a trackpad is no wheel.
            window.bind("<TouchpadScroll>", self._glide, add=True)
        window.bind("<FocusIn>", self._reveal, add=True)

    def scroll_to_the_top(self) -> None:
        self._canvas.yview_moveto(0)

    def _holds(self, widget: object) -> bool:
        return str(widget).startswith(str(self._canvas)) and bool(self.winfo_exists()) and self._overflows()

    def _overflows(self) -> bool:
        return self.body.winfo_reqheight() > self._canvas.winfo_height()

    def _fit(self) -> None:
        height = max(self.body.winfo_reqheight(), self._canvas.winfo_height())
        self._canvas.configure(scrollregion=(0, 0, 0, height))
        if self._overflows():
            self._bar.pack(side="right", fill="y", before=self._canvas)
        else:
            self._bar.pack_forget()

    def _wheel(self, event: "tk.Event[Any]") -> None:
        if self._holds(event.widget) and not isinstance(event.widget, ttk.Treeview):
            self._canvas.yview_scroll(-self._notch if event.num == 4 or event.delta > 0 else self._notch, "units")

    def _glide(self, event: "tk.Event[Any]") -> None:
        if self._holds(event.widget) and not isinstance(event.widget, ttk.Treeview):
            pixels = self.tk.splitlist(self.tk.call("::tk::PreciseScrollDeltas", event.delta))[1]
            self._canvas.yview_scroll(-int(pixels), "units")

    def _reveal(self, event: "tk.Event[Any]") -> None:
        if self._holds(event.widget) and isinstance(event.widget, ttk.Entry | ttk.Button | ttk.Checkbutton):
            top = event.widget.winfo_rooty() - self._canvas.winfo_rooty()
            room = self._canvas.winfo_height()
            if top < 0 or top + event.widget.winfo_height() > room:
                offset = event.widget.winfo_rooty() - self.body.winfo_rooty()
                self._canvas.yview_moveto((offset - room / 2) / self.body.winfo_height())


class Dialog(tk.Toplevel):
    """A modal window with a `body` and a row of `buttons`. Escape closes it."""

    def __init__(self, parent: tk.Tk, theme: Theme, title: str, size: tuple[int, int]) -> None:
        super().__init__(parent, background=theme.colour("page"), class_="Tray-sentry")
        px = theme.px
        self.px = px
        self.title(title)
        self.transient(parent)
        width, height = map(px, size)
        left = parent.winfo_rootx() + (parent.winfo_width() - width) // 2
        self.geometry(f"{width}x{height}+{max(0, left)}+{parent.winfo_rooty() + px(30)}")
        self.buttons = ttk.Frame(self, padding=(px(16), 0, px(16), px(16)))
        self.body = ttk.Frame(self, padding=px(16))
        self.buttons.pack(side="bottom", fill="x")
        self.body.pack(fill="both", expand=True)
        self.buttons.lift()  # Last in the tab order.
        self.bind("<Escape>", lambda event: self.close())
        self.protocol("WM_DELETE_WINDOW", self.close)
        self.bind("<Map>", self._mapped)

    def _mapped(self, event: "tk.Event[Any]") -> None:
        if event.widget is self:
            self.after(50, self._grab)

    def _grab(self) -> None:
        if self.winfo_exists() and self.winfo_viewable():
            self.grab_set()

    def add_button(self, text: str, command: Callable[[], object], accent: bool = False) -> ttk.Button:
        added = button(self.buttons, text, command, accent)
        added.pack(side="right", padx=(self.px(8), 0))
        return added

    def close(self) -> None:
        self.destroy()

    def closing(self, action: Callable[[], object]) -> Callable[[], None]:
        """A command that closes the dialog and then does `action`."""

        def command() -> None:
            self.close()
            action()

        return command


def _height_for(text: str, parent: tk.Tk, theme: Theme) -> int:
    """Of a dialog that shows all of it, as far as the screen allows. Like its width, it is for 96 dpi."""
    trial = ttk.Label(parent, text=text, wraplength=theme.px(_QUESTION_WIDTH - _AROUND_THE_TEXT))
    needed = trial.winfo_reqheight() + theme.px(_ABOVE_AND_BELOW_THE_TEXT)
    trial.destroy()
    room = parent.winfo_screenheight() - parent.winfo_rooty() - theme.px(_ABOVE_AND_BELOW_THE_TEXT)
    return max(_LEAST_HEIGHT, round(min(needed, room) * 100 / theme.px(100)))


def ask(parent: tk.Tk, theme: Theme, title: str, text: str, verb: str, then: Callable[[], object]) -> Dialog:
    dialog = Dialog(parent, theme, title, (_QUESTION_WIDTH, _height_for(text, parent, theme)))
    scroller = Scroller(dialog.body, theme)
    scroller.pack(fill="both", expand=True)
    paragraph(scroller.body, text).pack(fill="x")
    dialog.add_button(verb, dialog.closing(then), accent=True)
    dialog.add_button("Cancel", dialog.close).focus_set()
    return dialog

"""Colours, fonts and lengths. At a high density Tk scales only fonts given in points, so lengths follow the font."""

import tkinter as tk
from collections.abc import Callable
from tkinter import font, ttk
from typing import Any, NamedTuple

import sv_ttk

from tray_sentry.window.appearance import DARK, LIGHT

_COLOURS = {
    LIGHT: {
        "page": "#fafafa",
        "selection": "#d5e5f6",
        "text": "#1c1c1c",
        "muted": "#616161",
        "bad": "#c42b1c",
        "warn": "#9d5d00",
        "good": "#0f7b66",
    },
    DARK: {
        "page": "#1c1c1c",
        "selection": "#27425c",
        "text": "#fafafa",
        "muted": "#b0b0b0",
        "bad": "#ff8a80",
        "warn": "#f5c451",
        "good": "#4cc9b0",
    },
}
_FONTS = {"Caption": (0.9, "normal"), "Body": (1, "normal"), "BodyStrong": (1, "bold"), "Subtitle": (1.35, "bold")}


class _Mark(NamedTuple):
    """The tick or switch of a layout. Its images are the theme's."""

    element: str
    width: int
    image: str
    image_by_state: dict[str, str]


_MARKS = {
    "TCheckbutton": _Mark(
        "Checkbutton.indicator",
        26,
        "check-unsel-rest",
        {"focus selected": "check-focus", "selected": "check-rest", "focus": "check-unsel-focus"},
    ),
    "Switch.TCheckbutton": _Mark(
        "Switch.indicator",
        46,
        "switch-off-rest",
        {"focus selected": "switch-focus", "selected": "switch-rest", "focus": "switch-off-focus"},
    ),
    "TRadiobutton": _Mark(
        "Radiobutton.indicator",
        26,
        "radio-unsel-rest",
        {"focus selected": "radio-focus", "selected": "radio-rest", "focus": "radio-unsel-focus"},
    ),
}
_FLAT_ITEM: Any = [("Treeitem.padding", {"sticky": "nswe", "children": [("Treeitem.text", {"sticky": "nswe"})]})]
"""No table is a tree, and on Tk 9 the theme would give every row an arrow."""
BODY = "SunValleyBodyFont"
STRONG = "SunValleyBodyStrongFont"
CAPTION = "SunValleyCaptionFont"
TITLE = "SunValleySubtitleFont"


class Theme:
    def __init__(self, root: tk.Tk, mode: str) -> None:
        self._root = root
        self.mode = ""
        sv_ttk.set_theme(mode, root)
        is_mac = root.tk.call("tk", "windowingsystem") == "aqua"
        self.is_mac = is_mac
        points = 13 if is_mac else 10
        family = font.nametofont("TkDefaultFont", root).actual("family")
        for name, (factor, weight) in _FONTS.items():
            root.tk.call("font", "configure", f"SunValley{name}Font", "-family", family, "-weight", weight)
            root.tk.call("font", "configure", f"SunValley{name}Font", "-size", round(points * factor))
        for name in ("TkDefaultFont", "TkTextFont", "TkMenuFont"):
            font.nametofont(name, root).configure(size=points)
        self._scale = max(1.0, font.nametofont(BODY, root).metrics("linespace") / 17)
        self._enlarged: set[str] = set()
        # At each change of theme, sv-ttk paints every existing label in the plain text colour, over its style.
        root.bind_class("TLabel", "<<ThemeChanged>>", 'after idle {catch {%W configure -foreground ""}}')
        root.bind_class("Canvas", "<Map>", self._paint_picker)
        self.follow(mode)

    def _paint_picker(self, event: "tk.Event[Any]") -> None:
        """On X11, Tk's own folder picker takes the theme's text colour but keeps a white list."""
        if "__tk_choosedir" in str(event.widget):
            self._root.tk.call(event.widget, "configure", "-background", self.colour("page"))

    def bind_shortcut(self, widget: tk.Misc, key: str, action: Callable[[], object]) -> None:
        """Ctrl and the key, and on macOS Cmd too. Elsewhere, what Tk calls Command is NumLock or Alt."""
        for modifier in ("Control", "Command") if self.is_mac else ("Control",):
            widget.bind(f"<{modifier}-Key-{key}>", lambda event: action())

    def px(self, length: float) -> int:
        """A length meant for 96 dpi, at this screen's density."""
        return round(length * self._scale)

    def colour(self, role: str) -> str:
        return _COLOURS[self.mode][role]

    def follow(self, mode: str) -> None:
        if mode == self.mode:
            return
        self.mode = mode
        px = self.px
        sv_ttk.set_theme(mode, self._root)
        self._root.configure(background=self.colour("page"))
        self._enlarge_marks()
        style = ttk.Style(self._root)
        for role in ("muted", "bad", "warn", "good"):
            style.configure(f"{role}.TLabel", foreground=self.colour(role))
        style.configure("Treeview", rowheight=px(26))
        style.layout("Item", _FLAT_ITEM)
        style.configure("Item", padding=(px(4), 0))
        style.map("Treeview", background=[("selected", self.colour("selection"))])
        style.configure("Heading", padding=(px(4), px(3)))
        for name in ("TButton", "Accent.TButton"):
            style.configure(name, padding=(px(10), px(3)), width=0)
        for name in ("TEntry", "TCombobox"):
            style.configure(name, padding=(px(6), px(3)))
        style.configure("TNotebook.Tab", padding=(px(16), px(10), px(16), px(6)), font=BODY)

    def _enlarge_marks(self) -> None:
        """The theme's ticks and switches are bitmaps made for 96 dpi, in elements of a fixed width."""
        factor = round(self._scale)
        call = self._root.tk.call
        if factor < 2 or self.mode in self._enlarged:
            return
        self._enlarged.add(self.mode)

        def enlarged(name: str) -> Any:
            image = call("image", "create", "photo")
            call(image, "copy", call("set", f"ttk::theme::sv_{self.mode}::I({name})"), "-zoom", factor)
            return image

        for layout, (element, width, default, by_state) in _MARKS.items():
            images = [enlarged(default)]
            for state, name in by_state.items():
                images += [state, enlarged(name)]
            large = f"Large{element}"
            call("ttk::style", "element", "create", large, "image", images, "-width", width * factor, "-sticky", "w")
            parts = self._root.tk.eval(f"ttk::style layout {layout}")
            call("ttk::style", "layout", layout, parts.replace(element, large))

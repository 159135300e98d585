"""Sessions by week, as stacked bars."""

import tkinter as tk
from typing import Any

from tray_sentry.audit.report import Week
from tray_sentry.window.theme import CAPTION, Theme

_WEEKS = 12


class WeeklyChart(tk.Canvas):
    def __init__(self, parent: tk.Misc, theme: Theme) -> None:
        super().__init__(parent, height=theme.px(124), highlightthickness=0, takefocus=False)
        self._theme = theme
        self._weeks: list[Week] = []
        self._has_homes = True
        self.bind("<Configure>", lambda event: self.show(self._weeks, self._has_homes))

    def show(self, weeks: list[Week], has_homes: bool) -> None:
        self._has_homes = has_homes
        self._weeks = weeks[-_WEEKS:]
        self.delete("all")
        self.configure(background=self._theme.colour("page"))
        if not self._weeks:
            return
        px = self._theme.px
        width = self.winfo_width() - px(150)
        floor = self.winfo_height() - px(20)
        step = min(px(90), width / len(self._weeks))
        session_height = (floor - px(20)) / max(week.sessions for week in self._weeks)
        for number, week in enumerate(self._weeks):
            self._draw_week(week, step * (number + 0.15), step * (number + 0.85), floor, session_height)
        legend_left = step * len(self._weeks) + px(16)
        self._draw_legend(legend_left, floor - px(30), "Other sessions", "good")
        self._draw_legend(legend_left, floor - px(10), "Without memory", "bad")

    def _draw_week(self, week: Week, left: float, right: float, floor: float, session_height: float) -> None:
        split = floor - session_height * week.lacking(self._has_homes)
        top = floor - session_height * week.sessions
        self._draw_bar(left, split, right, floor, "bad")
        self._draw_bar(left, top, right, split, "good")
        middle = (left + right) / 2
        self._text(middle, top - self._theme.px(9), f"{week.sessions:,}")
        self._text(middle, floor + self._theme.px(11), week.monday.strftime("%b %d"))

    def _draw_bar(self, left: float, top: float, right: float, bottom: float, role: str) -> None:
        colour = self._theme.colour
        if bottom > top:
            self.create_rectangle(left, top, right, bottom, fill=colour(role), outline=colour("page"))

    def _draw_legend(self, left: float, y: float, label: str, role: str) -> None:
        px = self._theme.px
        self.create_rectangle(left, y - px(5), left + px(10), y + px(5), fill=self._theme.colour(role), width=0)
        self._text(left + px(16), y, label, anchor="w")

    def _text(self, x: float, y: float, text: str, **options: Any) -> None:
        self.create_text(x, y, text=text, font=CAPTION, fill=self._theme.colour("muted"), **options)

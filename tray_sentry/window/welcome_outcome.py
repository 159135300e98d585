"""The end of the first run: what was found, and the way to it."""

from collections.abc import Callable
from functools import partial
from tkinter import ttk

from tray_sentry.actions import first_look
from tray_sentry.actions.first_look import FirstLook
from tray_sentry.actions.moves.rescue import Request
from tray_sentry.actions.result import Result
from tray_sentry.window import widgets
from tray_sentry.window.context import Context
from tray_sentry.window.rescue_dialog import RescueDialog


class Outcome(ttk.Frame):
    def __init__(self, parent: ttk.Frame, context: Context, result: Result, leave: Callable[[str], None]) -> None:
        """`leave` gets the page to show."""
        super().__init__(parent)
        self._context = context
        self._leave = leave
        px = context.theme.px
        title = "Not everything could be set up" if result.failures else "tray-sentry is set up"
        widgets.heading(self, title).pack(fill="x", pady=(0, px(12)))
        for role, remarks in (("bad", result.failures), ("warn", result.warnings)):
            for remark in remarks:
                widgets.paragraph(self, remark, role).pack(fill="x", pady=(0, px(12)))
        self.summary = widgets.paragraph(self, "Reading your sessions…")
        self.summary.pack(fill="x")
        self._done = widgets.button(self, "Done", partial(leave, "projects"))
        self._done.pack(side="bottom", anchor="e")
        self._done.focus_set()
        context.tasks.run(lambda catalog: first_look.take(catalog.refresh()), self._show)

    def _show(self, found: FirstLook) -> None:
        if not self.winfo_exists():
            return
        self.summary.configure(text=found.summary)
        if found.sortable:
            self._add_step(found.sortable_text, "Preview the move…", partial(self._sort, found))
        if found.finding_count:
            self._add_step(found.findings_text, "Show the projects", partial(self._leave, "projects"))

    def _add_step(self, text: str, label: str, command: Callable[[], object]) -> None:
        px = self._context.theme.px
        widgets.paragraph(self, text).pack(fill="x", pady=(px(20), px(6)))
        widgets.button(self, label, command, accent=True).pack(anchor="w")

    def _sort(self, found: FirstLook) -> None:
        context = self._context
        of_one_profile = [session for session in found.sortable if session.profile == found.sortable[0].profile]
        self._leave("sessions")
        RescueDialog(context, Request(of_one_profile, is_sorting=True))

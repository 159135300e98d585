"""The audit: where sessions started, and the trend by week. Its findings are on the Projects page."""

from tkinter import ttk

from tray_sentry.audit import tally
from tray_sentry.audit.report import FolderRow, Report
from tray_sentry.core import rule
from tray_sentry.core.messages import status_label
from tray_sentry.core.text import folder_label
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.window import widgets
from tray_sentry.window.chart import WeeklyChart
from tray_sentry.window.context import Context
from tray_sentry.window.page import Page

_COLUMNS = (("Status", 112), ("Sessions", 80), ("Share", 150), ("Headless", 80), ("Notes", 60), ("Last use", 104))
_ROLES = {rule.HOMELESS: "bad", rule.SUBDIR: "warn", rule.HOME: "good", rule.WORKTREE: "good"}
_MAX_ROWS = 10


def _gather(catalog: Catalog) -> Report:
    return tally.audit(catalog, found=[], with_commands=False)


def _cells(row: FolderRow, all_sessions: int) -> list[str]:
    share = row.sessions / all_sessions
    bar = "▇" * max(1, round(10 * share))
    return [
        status_label(row.status),
        f"{row.sessions:,}",
        f"{bar} {share:.0%}",
        f"{row.headless_share:.0%}",
        f"{row.notes:,}",
        row.last_day,
    ]


def _role_of(row: FolderRow) -> str:
    if row.status == rule.HOME and row.without_memory:
        return "bad"
    return _ROLES.get(row.status, "")


class AuditPage(Page):
    def __init__(self, context: Context, parent: ttk.Frame) -> None:
        super().__init__(context, parent)
        scroller = widgets.Scroller(self, context.theme)
        scroller.pack(fill="both", expand=True)
        body = scroller.body
        self.headline = widgets.heading(body, "Reading sessions…")
        self._basis = widgets.paragraph(body, role="muted")
        self.chart = WeeklyChart(body, context.theme)
        self.table = widgets.Table(body, context.theme, "Start folder", _COLUMNS, height=5, selectmode="browse")
        self._advice = widgets.paragraph(body, role="muted")
        for widget in (self.headline, self._basis, self.chart, self.table.frame, self._advice):
            widget.pack(fill="x", pady=(0, self.px(6)))
        self._folders: list[FolderRow] = []
        self._shown: object = None
        self.table.bind("<<TreeviewSelect>>", lambda event: self._show_advice())
        self.table.bind("<Configure>", lambda event: self.after_idle(self._fit_names))

    def reload(self) -> None:
        self.context.tasks.run(_gather, self._show)

    def _show(self, report: Report) -> None:
        shown = (report, self.context.theme.mode)
        if shown == self._shown:
            return
        self._shown = shown
        self._folders = report.folders
        self.headline.configure(text=report.headline)
        self._basis.configure(text=report.basis)
        self.chart.show(report.weeks, report.has_homes)
        self._show_folders(report)
        self._show_advice()

    def _show_folders(self, report: Report) -> None:
        if report.folders:
            self.table.frame.pack(fill="x", pady=(0, self.px(6)), before=self._advice)
        else:
            self.table.frame.pack_forget()
        self.table.delete(*self.table.get_children())
        self.table.configure(height=max(1, min(_MAX_ROWS, len(report.folders))))
        for role in _ROLES.values():
            self.table.tag_configure(role, foreground=self.context.theme.colour(role))
        for number, row in enumerate(report.folders):
            cells = _cells(row, report.sessions)
            role = _role_of(row)
            self.table.insert("", "end", str(number), values=cells, tags=[role])
        self._fit_names()

    def _fit_names(self) -> None:
        for number, row in enumerate(self._folders):
            self.table.item(str(number), text=self.table.fitted_name(folder_label(row.name)))

    def _show_advice(self) -> None:
        selected = [self._folders[int(row)] for row in self.table.selection()]
        advised = [row for row in selected or self._folders if row.advice]
        text = ""
        if advised:
            text = f"{folder_label(advised[0].name)}: {advised[0].advice}"
        self._advice.configure(text=text)

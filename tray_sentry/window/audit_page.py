"""The audit: where sessions started, the trend by week, and the findings."""

from collections.abc import Callable, Iterator
from functools import partial
from tkinter import ttk

from tray_sentry.actions import offers, sessions
from tray_sentry.actions.moves.rescue import Request
from tray_sentry.audit import report as audit
from tray_sentry.audit.findings import TITLES, Finding, Kind
from tray_sentry.core import rule
from tray_sentry.core.messages import status_label
from tray_sentry.core.text import folder_label
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.window import widgets
from tray_sentry.window.chart import WeeklyChart
from tray_sentry.window.context import Context
from tray_sentry.window.page import Page
from tray_sentry.window.plan_dialog import FixDialog
from tray_sentry.window.relink_dialog import RelinkDialog
from tray_sentry.window.rescue_dialog import RescueDialog
from tray_sentry.window.theme import STRONG

_COLUMNS = (("Status", 112), ("Sessions", 80), ("Share", 150), ("Headless", 80), ("Notes", 60), ("Last use", 104))
_ROLES = {rule.HOMELESS: "bad", rule.SUBDIR: "warn", rule.HOME: "good", rule.WORKTREE: "good"}
_FINDINGS = 30


class AuditPage(Page):
    def __init__(self, context: Context, parent: ttk.Frame) -> None:
        super().__init__(context, parent)
        scroller = widgets.Scroller(self, context.theme)
        scroller.pack(fill="both", expand=True)
        body = scroller.body
        px = self.px
        self.headline = widgets.heading(body, "Reading sessions…")
        self._basis = widgets.paragraph(body, role="muted")
        self.chart = WeeklyChart(body, context.theme)
        self.table = widgets.Table(body, context.theme, "Start folder", _COLUMNS, height=5, selectmode="browse")
        self._advice = widgets.paragraph(body, role="muted")
        self.findings = ttk.Frame(body)
        for widget in (self.headline, self._basis, self.chart, self.table.frame, self._advice, self.findings):
            widget.pack(fill="x", pady=(0, px(6)))
        self._folders: list[dict[str, object]] = []
        self._shown: object = None
        self.table.bind("<<TreeviewSelect>>", lambda event: self._show_advice())

    def reload(self) -> None:
        def gather(catalog: Catalog) -> tuple[audit.Report, list[Finding]]:
            found = audit.findings(catalog)
            return audit.audit(catalog, found, with_commands=False), found

        self.context.tasks.run(gather, lambda facts: self._show(*facts))

    def _show(self, report: audit.Report, found: list[Finding]) -> None:
        if self._shown == (shown := (report, self.context.theme.mode)):
            return
        self._shown = shown
        self._folders = report["folders"]
        self.headline.configure(text=audit.headline(report))
        self._basis.configure(text=audit.basis(report))
        self.chart.show(report["weeks"])
        self.table.delete(*self.table.get_children())
        self.table.configure(height=max(1, min(6, len(self._folders))))
        for role in _ROLES.values():
            self.table.tag_configure(role, foreground=self.context.theme.colour(role))
        for number, row in enumerate(report["folders"]):
            count = row["sessions"]
            share = row["sessions"] / report["sessions"]
            cells = [status_label(row["status"]), f"{count:,}", f"{'▇' * max(1, round(10 * share))} {share:.0%}"]
            cells += [f"{row['headless'] / count:.0%}", f"{row['notes']:,}", row["last_used"][:10]]
            name = folder_label(row["start_dir"] or row["store"])
            self.table.insert("", "end", str(number), text=name, values=cells, tags=[_ROLES.get(row["status"], "")])
        self._show_advice()
        widgets.clear(self.findings)
        if not (found or report["without_memory"]):
            ttk.Label(self.findings, text="No findings: memory is in order.", style="good.TLabel").pack(anchor="w")
        for finding in found[:_FINDINGS]:
            self._add_finding(finding)
        if len(found) > _FINDINGS:
            widgets.paragraph(
                self.findings, f"And {len(found) - _FINDINGS:,} more, which appear as you deal with these.", "muted"
            ).pack(fill="x")

    def _show_advice(self) -> None:
        rows = [self._folders[int(row)] for row in self.table.selection()] or self._folders
        advised = next((row for row in rows if row["advice"]), None)
        self._advice.configure(
            text=f"{folder_label(str(advised['start_dir']))}: {advised['advice']}" if advised else ""
        )

    def _add_finding(self, finding: Finding) -> None:
        px = self.px
        ttk.Separator(self.findings).pack(fill="x", pady=px(6))
        row = ttk.Frame(self.findings)
        row.pack(fill="x")
        dismiss = partial(self.context.act, lambda catalog: sessions.dismiss_findings(catalog, [finding.id]))
        buttons = [widgets.button(row, label, command) for label, command in self._fixes(finding)]
        for button in reversed([*buttons, widgets.button(row, "Dismiss", dismiss)]):
            button.pack(side="right", padx=(px(8), 0))
        ttk.Label(row, text=TITLES[finding.kind], font=STRONG).pack(anchor="w")
        widgets.paragraph(row, finding.text, "muted").pack(fill="x")

    def _fixes(self, finding: Finding) -> Iterator[tuple[str, Callable[[], object]]]:
        context = self.context
        if finding.kind == Kind.MOVED_PROJECT:
            yield "Relink…", partial(RelinkDialog, context, *finding.paths)
        elif finding.kind == Kind.MISSING_HOME or finding.suggestion:
            yield "Relink…", partial(RelinkDialog, context, finding.paths[0], finding.suggestion)
        elif fixes := offers.fixes_for(finding):
            yield f"{fixes[0].label}…", partial(FixDialog, context, TITLES[finding.kind], fixes[0])
        if finding.kind == Kind.STRANDED_MEMORY:
            yield (
                "Move notes…",
                partial(RescueDialog, context, Request([], profile=finding.profile), finding.memory_dirs),
            )
        if finding.kind == Kind.EXPIRING:
            yield "Move sessions…", partial(self._move_sessions, finding.profile, set(finding.items))

    def _move_sessions(self, profile: str, ids: set[str]) -> None:
        self.context.tasks.run(
            lambda catalog: [session for session in catalog.profile(profile).sessions.all() if session.id in ids],
            lambda chosen: RescueDialog(self.context, Request(chosen)),
        )

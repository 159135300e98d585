"""Every project at a glance: is it all right?"""

import time
import tkinter as tk
from collections import Counter
from dataclasses import dataclass
from functools import partial
from tkinter import ttk

from tray_sentry.actions import listing, project_overview
from tray_sentry.actions.project_overview import ProjectRow
from tray_sentry.audit import tally
from tray_sentry.audit.findings import Finding
from tray_sentry.core.text import brief_moment, counted, folder_name
from tray_sentry.loaded.comparison import Comparison
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import inbox
from tray_sentry.window import widgets
from tray_sentry.window.context import Context
from tray_sentry.window.page import Page
from tray_sentry.window.project_details import ProjectDetails, last_loaded

_COLUMNS = (("Notes", 58), ("Last used", 112))
_THE_REST = "the rest"
"""The row for findings that are about no project."""
_NONE_FITS = "No project fits the search."
_NONE_YET = "A project appears here once Claude Code has started in it, or you list it under Settings."
_LIST_WIDTH = 370
_NAME_WIDTH = 172
"""What the other columns and a scroll bar leave."""
_REST_FACTOR = 10
"""Thousands of projects take seconds to check, and busy agents would otherwise have that done without a pause."""


@dataclass
class _Facts:
    projects: list[ProjectRow]
    """Those with findings first, and then by last use."""
    other_findings: list[Finding]
    is_checked: bool
    cpu_seconds: float


def _gather(catalog: Catalog, checks: bool) -> _Facts:
    began = time.process_time()
    findings = tally.findings(catalog) if checks else []
    projects = project_overview.rows(catalog, findings)
    projects.sort(key=lambda project: (not project.findings, -(project.last_used or 0)))
    placed = {finding.id for project in projects for finding in project.findings}
    other_findings = [finding for finding in findings if finding.id not in placed]
    return _Facts(projects, other_findings, is_checked=checks, cpu_seconds=time.process_time() - began)


def _headline(facts: _Facts) -> str:
    total = len(facts.projects)
    troubled = sum(bool(project.findings) for project in facts.projects)
    if not total:
        return "No project has been used yet"
    if not facts.is_checked:
        return f"Checking {counted(total, 'project')}…"
    if troubled:
        verb = "needs" if troubled == 1 else "need"
        return f"{troubled:,} of {counted(total, 'project')} {verb} attention"
    return "Your project is all right" if total == 1 else f"All {total:,} projects are all right"


def _key_of(project: ProjectRow) -> str:
    return f"{project.profile}\n{project.path}"


def _key_of_finding(facts: _Facts, finding_id: str) -> str:
    """Of the row that has it. Empty if none does."""
    findings_by_key = {_key_of(project): project.findings for project in facts.projects}
    findings_by_key[_THE_REST] = facts.other_findings
    for key, findings in findings_by_key.items():
        if any(finding.id == finding_id for finding in findings):
            return key
    return ""


def _labels(projects: list[ProjectRow]) -> list[str]:
    """Each one's name; with its profile where two use it, or as a path where two folders have one name."""
    profiles_by_path = Counter(project.path for project in projects)
    names = listing.project_names(profiles_by_path)
    labels = []
    for project in projects:
        label = names[project.path]
        if profiles_by_path[project.path] > 1:
            label = f"{label} ({folder_name(project.profile)})"
        labels.append(label)
    return labels


class ProjectsPage(Page):
    def __init__(self, context: Context, parent: ttk.Frame) -> None:
        super().__init__(context, parent)
        self._facts: _Facts | None = None
        self._projects: dict[str, ProjectRow] = {}
        """By row."""
        self._chosen = ""
        self._in_details = ""
        self._wanted_finding = ""
        self._shown: object = None
        self.search = tk.StringVar(self)
        self._build_top()
        left = ttk.Frame(self, width=self.px(_LIST_WIDTH))
        left.pack(side="left", fill="y", padx=(0, self.px(20)))
        left.pack_propagate(False)
        self.table = widgets.Table(left, context.theme, "Project", _COLUMNS, selectmode="browse")
        self.table.column("#0", width=self.px(_NAME_WIDTH))
        self.table.frame.pack(fill="both", expand=True)
        self.details = ProjectDetails(self, context)
        self.details.pack(fill="both", expand=True)
        self.table.bind("<<TreeviewSelect>>", lambda event: self._show_chosen())
        self.search.trace_add("write", lambda *_: self._draw())

    def _build_top(self) -> None:
        top = ttk.Frame(self)
        top.pack(fill="x", pady=(0, self.px(12)))
        self.search_entry = ttk.Entry(top, textvariable=self.search, width=20)
        self.search_entry.pack(side="right", padx=(self.px(8), 0))
        ttk.Label(top, text="Search").pack(side="right")
        widgets.button(top, "Check again", self._check_again).pack(side="right", padx=self.px(16))
        self.headline = widgets.heading(top, "Looking at your projects…")
        self.headline.pack(fill="x", expand=True)

    def take_focus(self) -> None:
        self.table.focus_set()

    def _check_again(self) -> None:
        """Nothing watches a project's own files, so what was corrected there shows only at the next check."""
        self.headline.configure(text="Checking…")
        self.context.tasks.run(lambda catalog: inbox.DAEMON.send(inbox.REFRESH))
        self.context.refresh()

    def look_for(self, finding_id: str) -> None:
        """The next reload chooses the row that has this finding."""
        self._wanted_finding = finding_id
        self.search.set("")
        self.context.tasks.run(Catalog.catch_up)

    def reload(self) -> None:
        """Checking thousands takes seconds, so the first time they are listed before that."""
        if self._facts is None:
            self.context.tasks.run(partial(_gather, checks=False), self._take)
        self.context.tasks.run(partial(_gather, checks=True), partial(self._take, finding_id=self._wanted_finding))
        self._wanted_finding = ""

    def _take(self, facts: _Facts, finding_id: str = "") -> None:
        if self._facts and not self._facts.is_checked and self._is_first_row_chosen():
            self._chosen = ""  # One that needs attention may now come first.
        wanted = _key_of_finding(facts, finding_id)
        self._chosen = wanted or self._chosen
        self._facts = facts
        self.rests_until = time.monotonic() + _REST_FACTOR * facts.cpu_seconds
        self.headline.configure(text=_headline(facts))
        self._draw()
        if wanted:
            self.table.see(self.table.focus())

    def _is_first_row_chosen(self) -> bool:
        return any(self.table.index(row) == 0 for row in self.table.selection())

    def _draw(self) -> None:
        if self._facts is None:
            return
        table = self.table
        top, _ = table.yview()
        table.delete(*table.get_children())
        for role in ("bad", "warn"):
            table.tag_configure(role, foreground=self.context.theme.colour(role))
        words = self.search.get().casefold().split()
        fitting = [each for each in self._facts.projects if all(word in each.path.casefold() for word in words)]
        self._projects = {}
        for project, label in zip(fitting, _labels(fitting), strict=True):
            self._projects[self._add(project, label, self._facts.is_checked)] = project
        if self._facts.other_findings and not words:
            position = sum(bool(project.findings) for project in fitting)
            table.insert("", position, _THE_REST, text="!  Outside your projects", tags=["warn"])
        table.yview_moveto(top)
        self._choose_again()

    def _add(self, project: ProjectRow, label: str, is_checked: bool) -> str:
        last_used = brief_moment(project.last_used, time.time()) if project.last_used else ""
        cells = (f"{project.notes:,}", last_used)
        if project.findings:
            return self.table.insert("", "end", text=self.table.fitted_name(label, "✗  "), values=cells, tags=["bad"])
        mark = "✓  " if is_checked else "·  "
        return self.table.insert("", "end", text=self.table.fitted_name(label, mark), values=cells)

    def _key_of_row(self, row: str) -> str:
        return _THE_REST if row == _THE_REST else _key_of(self._projects[row])

    def _choose_again(self) -> None:
        rows = self.table.get_children()
        if not rows:
            self._shown = None
            self.details.say(_NONE_FITS if self.search.get() else _NONE_YET)
            return
        row = next((row for row in rows if self._key_of_row(row) == self._chosen), rows[0])
        self.table.focus(row)
        self.table.selection_set(row)

    def _show_chosen(self) -> None:
        assert self._facts is not None
        for row in self.table.selection():
            self._chosen = self._key_of_row(row)
            if self._chosen != self._in_details:
                self.details.scroll_to_the_top()
            self._in_details = self._chosen
            if not self._facts.is_checked:
                self.details.show_unchecked(self._projects[row])
            elif row != _THE_REST:
                project = self._projects[row]
                self.context.tasks.run(partial(last_loaded, project=project), partial(self._show_project, project))
            elif self._is_news(self._facts.other_findings):
                self.details.show_the_rest(self._facts.other_findings)

    def _show_project(self, project: ProjectRow, loaded: Comparison | None) -> None:
        if _key_of(project) == self._chosen and self._is_news((project, loaded)):
            self.details.show(project, loaded)

    def _is_news(self, content: object) -> bool:
        """Drawing the same again would take the focus from a button."""
        shown = repr(content)
        is_news = shown != self._shown
        self._shown = shown
        return is_news

"""The right half of the Projects page: one project's findings, what it last loaded, and its memory."""

import os
import time
import tkinter as tk
from functools import partial
from tkinter import ttk

from tray_sentry.actions.project_overview import ProjectRow
from tray_sentry.actions.result import Result
from tray_sentry.actions.sessions import open_claude
from tray_sentry.audit.checks.facts import some_of
from tray_sentry.audit.findings import Finding
from tray_sentry.core.text import counted, day_and_time, folder_name, plain, short_path
from tray_sentry.loaded.comparison import Comparison
from tray_sentry.sessions import loading
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.window import widgets
from tray_sentry.window.context import Context
from tray_sentry.window.findings_list import add_findings

_MAX_FILES = 12


def last_loaded(catalog: Catalog, project: ProjectRow) -> Comparison | None:
    place = catalog.profile(project.profile).verdicts.place(project.path)
    return loading.latest_in(place, place)


def _file_name(path: str, project: ProjectRow) -> str:
    if project.memory_dir and path.startswith(os.path.join(project.memory_dir, "")):
        return f"{plain(os.path.relpath(path, project.memory_dir))} (memory)"
    if path.startswith(os.path.join(project.path, "")):
        return plain(os.path.relpath(path, project.path))
    return short_path(path)


def _memory_lines(project: ProjectRow) -> list[str]:
    if project.memory_dir is None:
        return ["Memory is turned off here."]
    lines = ["No notes yet."]
    if project.notes:
        lines = [f"{counted(project.notes, 'note')}, and {counted(project.index_lines, 'line')} in MEMORY.md."]
    if project.memory_owner not in ("", project.path):
        lines.append(f"It is the memory of {short_path(project.memory_owner)}.")
    elif not project.memory_owner:
        lines.append(f"It is kept in {short_path(project.memory_dir)}.")
    if project.base_dir:
        base = f"the memory of {short_path(project.base_owner)}" if project.base_owner else short_path(project.base_dir)
        lines.append(f"Its sessions also read {base}, and cannot change that.")
    if project.shares_with:
        lines.append(f"Shared with {some_of(project.shares_with)}.")
    else:
        lines.append("No other project shares it.")
    return lines


class ProjectDetails(widgets.Scroller):
    def __init__(self, parent: tk.Misc, context: Context) -> None:
        super().__init__(parent, context.theme)
        self._context = context
        self._px = context.theme.px

    def clear(self) -> None:
        widgets.clear(self.body)

    def say(self, text: str) -> None:
        self.clear()
        widgets.paragraph(self.body, text, "muted").pack(fill="x")

    def show_the_rest(self, findings: list[Finding]) -> None:
        """Those that are about no project."""
        self.clear()
        widgets.heading(self.body, "Outside your projects").pack(fill="x", pady=(0, self._px(12)))
        add_findings(self.body, self._context, findings)

    def show_unchecked(self, project: ProjectRow) -> None:
        self.clear()
        self._add_heading(project)

    def show(self, project: ProjectRow, loaded: Comparison | None) -> None:
        self.clear()
        self._add_heading(project)
        add_findings(self.body, self._context, project.findings)
        self._add_last_session(project, loaded)
        memory = self._section("Memory")
        widgets.paragraph(memory, "\n".join(_memory_lines(project))).pack(fill="x")

    def _add_heading(self, project: ProjectRow) -> None:
        top = ttk.Frame(self.body)
        top.pack(fill="x")
        if not project.is_gone:
            button = widgets.button(top, "Open Claude Code", partial(self._open, project))
            button.pack(side="right", anchor="n", padx=(self._px(8), 0))
        widgets.heading(top, folder_name(project.path)).pack(fill="x")
        where = f"{short_path(project.path, 120)}  ·  {counted(project.sessions, 'session')}"
        widgets.paragraph(self.body, where, "muted").pack(fill="x", pady=(0, self._px(14)))

    def _open(self, project: ProjectRow) -> None:
        def launch(catalog: Catalog) -> Result:
            return open_claude(catalog.profile(project.profile).layout, project.path)

        self._context.act(launch, is_slow=True)

    def _section(self, title: str) -> ttk.Frame:
        section = widgets.section(self.body, self._context.theme, title)
        section.pack(fill="x", pady=(0, self._px(14)))
        return section

    def _add_last_session(self, project: ProjectRow, loaded: Comparison | None) -> None:
        if loaded is None:
            text = "No session that started here has recorded that."
            widgets.paragraph(self._section("What the last session loaded"), text, "muted").pack(fill="x")
            return
        section = self._section(f"What the last session loaded ({day_and_time(loaded.at, time.time())})")
        lost = {loss.path: loss for loss in loaded.lost}
        whole = [path for path in loaded.loaded if path not in lost]
        self._add_files(section, [f"✓  {_file_name(path, project)}" for path in whole], "good")
        lacked = [f"✗  {_file_name(path, project)}, because {loss.why}" for path, loss in lost.items()]
        self._add_files(section, lacked, "bad" if project.findings else "muted")
        if not (whole or lost):
            widgets.paragraph(section, "Nothing: there were no instructions or notes.", "muted").pack(fill="x")

    def _add_files(self, section: ttk.Frame, lines: list[str], role: str) -> None:
        if len(lines) > _MAX_FILES:
            lines = [*lines[:_MAX_FILES], f"and {len(lines) - _MAX_FILES:,} more"]
        if lines:
            widgets.paragraph(section, "\n".join(lines), role).pack(fill="x")

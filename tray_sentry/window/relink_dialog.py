"""Taking sessions and notes along after a project was moved."""

import os
import tkinter as tk
from tkinter import ttk

from tray_sentry.actions.moves import projects
from tray_sentry.actions.moves.preview import Preview
from tray_sentry.core.text import short_path
from tray_sentry.errors import Refused
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.names import Names
from tray_sentry.window import widgets
from tray_sentry.window.context import Context
from tray_sentry.window.plan_dialog import PlanDialog, Previewer


class RelinkDialog(PlanDialog):
    def __init__(self, context: Context, old: str, new: str) -> None:
        super().__init__(context, "Follow a moved project", "Relink")
        self._old = old
        self.full = tk.BooleanVar(self, False)
        label = f"Also carry {projects.FULL_CARRIES}.\nThis edits {projects.FULL_OPENS}."
        tick = ttk.Checkbutton(self.choices, text=label, variable=self.full, command=self.replan)
        tick.pack(side="bottom", anchor="w", pady=(self.px(10), 0))
        self.new = tk.StringVar(self, short_path(new) if new.isprintable() else new)
        widgets.paragraph(self.choices, f"Where is {short_path(old)} now?").pack(fill="x", pady=(0, self.px(6)))
        entry = ttk.Entry(self.choices, textvariable=self.new)
        widgets.button(self.choices, "Browse…", self._browse).pack(side="right", padx=(self.px(8), 0))
        entry.pack(fill="x")
        self.new.trace_add("write", lambda *_: self.replan())
        self.replan()

    def _browse(self) -> None:
        widgets.choose_folder(self, self.new.set, self.new.get())

    def previewer(self) -> Previewer:
        typed = self.new.get().strip()
        full = self.full.get()

        def preview(catalog: Catalog) -> Preview:
            if not typed:
                raise Refused("Enter the folder's new path, or its name.")
            new = Names(catalog, os.path.expanduser("~")).folder(typed)
            return projects.preview_relink(catalog, self._old, new, full)

        return preview

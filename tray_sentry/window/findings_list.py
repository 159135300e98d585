"""Findings, each with its buttons."""

import tkinter as tk
from tkinter import ttk

from tray_sentry.audit.findings import Finding
from tray_sentry.window import widgets
from tray_sentry.window.context import Context
from tray_sentry.window.finding_buttons import buttons_for
from tray_sentry.window.theme import STRONG

_MAX_SHOWN = 30


def add_findings(parent: tk.Misc, context: Context, findings: list[Finding]) -> None:
    for finding in findings[:_MAX_SHOWN]:
        _add(parent, context, finding)
    if len(findings) > _MAX_SHOWN:
        text = f"And {len(findings) - _MAX_SHOWN:,} more, which appear as you deal with these."
        widgets.paragraph(parent, text, "muted").pack(fill="x")


def _add(parent: tk.Misc, context: Context, finding: Finding) -> None:
    px = context.theme.px
    role = "bad" if finding.concerns_home else "warn"
    widgets.paragraph(parent, finding.meaning.title, role, font=STRONG).pack(fill="x")
    widgets.paragraph(parent, finding.text).pack(fill="x", pady=(px(2), px(6)))
    row = ttk.Frame(parent)
    row.pack(fill="x", pady=(0, px(14)))
    *remedies, dismiss = buttons_for(context, finding)
    for remedy in remedies:
        button = widgets.button(row, remedy.label, remedy.command, accent=remedy is remedies[0])
        button.pack(side="left", padx=(0, px(8)))
    widgets.button(row, dismiss.label, dismiss.command).pack(side="left")

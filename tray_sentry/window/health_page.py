"""The doctor's checks, with a button for each that can be fixed safely."""

from functools import partial
from tkinter import ttk

from tray_sentry.actions.doctor import examination
from tray_sentry.actions.doctor.check import FAILED, OFF, OK, Check
from tray_sentry.actions.result import Result
from tray_sentry.core.text import counted
from tray_sentry.window import widgets
from tray_sentry.window.context import Context
from tray_sentry.window.page import Page
from tray_sentry.window.theme import STRONG

_MARKS = {OK: ("✓", "good"), FAILED: ("✗", "bad"), OFF: ("–", "muted")}


class HealthPage(Page):
    def __init__(self, context: Context, parent: ttk.Frame) -> None:
        super().__init__(context, parent)
        top = ttk.Frame(self)
        top.pack(fill="x", pady=(0, self.px(10)))
        buttons = [
            widgets.button(top, "Send a test notification", self._test),
            widgets.button(top, "Check again", self._again),
        ]
        for button in reversed(buttons):
            button.pack(side="right", padx=(self.px(8), 0))
        self.headline = widgets.heading(top, "Checking…")
        self.headline.pack(fill="x")
        scroller = widgets.Scroller(self, context.theme)
        scroller.pack(fill="both", expand=True)
        self._table = scroller.body
        self._table.columnconfigure(2, weight=1)
        self._shown: object = None
        self._is_checking = False
        self.fix_buttons: dict[str, ttk.Button] = {}

    def _again(self) -> None:
        self.headline.configure(text="Checking…")
        self.reload()

    def reload(self) -> None:
        if not self._is_checking:
            self._is_checking = True
            self.context.slow_tasks.run(
                lambda catalog: list(examination.examine(catalog.refresh())), self._show, self._fail
            )

    def _fail(self, error: BaseException) -> None:
        self._is_checking = False
        self.context.complain(error)

    def _show(self, checks: list[Check]) -> None:
        self._is_checking = False
        failed = sum(check.status == FAILED for check in checks)
        self.headline.configure(text=f"{counted(failed, 'check')} failed" if failed else "Everything works")
        shown = [check.as_json() for check in checks]
        if shown == self._shown:
            return
        self._shown = shown
        self.fix_buttons = {}
        widgets.clear(self._table)
        for row, check in enumerate(checks):
            self._add_row(row, check)

    def _add_row(self, row: int, check: Check) -> None:
        mark, role = _MARKS[check.status]
        text = check.message
        is_a_finding = check.command == "audit" and not check.fix
        if check.remedy and not (check.fix or is_a_finding):
            text += f"\n{check.remedy}"
        cells = [
            ttk.Label(self._table, text=mark, font=STRONG, style=f"{role}.TLabel"),
            ttk.Label(self._table, text=check.label, font=STRONG, wraplength=self.px(200)),
            widgets.paragraph(self._table, text, "bad" if check.status == FAILED else "muted"),
        ]
        for column, cell in enumerate(cells):
            cell.grid(row=row, column=column, sticky="ew", padx=(0, self.px(14)), pady=self.px(10))
        if is_a_finding:
            button = widgets.button(self._table, "Show", partial(self.context.show_page, "projects"), accent=True)
            button.grid(row=row, column=3, sticky="ew")
        elif check.fix:
            usual_label = "Turn on" if check.status == OFF else "Fix"
            label = check.fix_label or usual_label
            button = widgets.button(self._table, label, partial(self._fix, check), accent=check.status == FAILED)
            button.grid(row=row, column=3, sticky="ew")
            self.fix_buttons[check.name] = button

    def _fix(self, check: Check) -> None:
        self.context.slow_tasks.run(lambda catalog: check.fix and check.fix(catalog), self._fixed)

    def _fixed(self, outcome: object) -> None:
        self.context.say(outcome.text if isinstance(outcome, Result) else "")
        self._again()

    def _test(self) -> None:
        self.context.slow_tasks.run(lambda catalog: examination.send_test_notification().text, self.context.say)

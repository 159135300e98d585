"""Editing the config and this machine's preferences."""

import copy
from collections.abc import Callable
from tkinter import ttk

from tray_sentry.actions import install
from tray_sentry.actions.folders import Field
from tray_sentry.actions.result import Result
from tray_sentry.actions.settings import Form, Review, Settings
from tray_sentry.core.rule import Verdict
from tray_sentry.window import widgets
from tray_sentry.window.context import Context
from tray_sentry.window.machines import MachinesEditor
from tray_sentry.window.page import Page
from tray_sentry.window.path_fields import PathField, PathList
from tray_sentry.window.switches import Switches

_ALLOWED = {Field.ALLOWED: "Allowed folders", Field.ALLOWED_WITH_SUBFOLDERS: "Allowed with their subfolders"}


def _role_of(verdict: Verdict | None) -> str:
    if verdict is None:
        return "muted"
    if verdict.alarming:
        return "bad"
    return "warn" if verdict.misplaced else "good"


class SettingsPage(Page):
    def __init__(self, context: Context, parent: ttk.Frame) -> None:
        super().__init__(context, parent)
        self._saved: Settings | None = None
        self._timer = ""
        footer = ttk.Frame(self)
        footer.pack(side="bottom", fill="x")
        scroller = widgets.Scroller(self, context.theme)
        scroller.pack(fill="both", expand=True)
        self._body = scroller.body
        self._build_sections()
        self._build_footer(footer)
        context.theme.bind_shortcut(context.root, "s", self.save)
        self._edited()

    def _half_section(self, title: str, row: int, column: int) -> ttk.Frame:
        frame = widgets.section(self._body, self.context.theme, title)
        gap = (self.px(10), 0) if column else (0, self.px(10))
        frame.grid(row=row, column=column, sticky="new", padx=gap, pady=(0, self.px(14)))
        return frame

    def _build_sections(self) -> None:
        theme = self.context.theme
        self._body.columnconfigure((0, 1), weight=1, uniform="half")
        self.machines = MachinesEditor(self._body, theme, self._edited)
        self.machines.grid(row=0, column=0, columnspan=2, sticky="new", pady=(0, self.px(14)))
        section = widgets.section(self._body, theme, "On this machine")
        section.grid(row=1, column=0, columnspan=2, sticky="new", pady=(0, self.px(14)))
        self.switches = Switches(section, self.context)
        self.switches.pack(fill="x")
        self.allowed = {}
        for column, (kind, title) in enumerate(_ALLOWED.items()):
            section = self._half_section(title, row=2, column=column)
            self.allowed[kind] = PathList(section, theme, "Add a folder", self._edited)
            self.allowed[kind].pack(fill="x")
        section = self._half_section("Other Claude profiles", row=3, column=0)
        self.profiles = PathList(section, theme, "Add a profile", self._edited)
        self.profiles.pack(fill="x")
        section = self._half_section("Where new terminals open", row=3, column=1)
        widgets.button(section, "Open them in the main home…", self._offer_terminals).pack(anchor="w")

    def _build_footer(self, footer: ttk.Frame) -> None:
        theme = self.context.theme
        px = self.px
        ttk.Separator(footer).grid(row=0, column=0, columnspan=4, sticky="ew", pady=(0, px(10)))
        footer.columnconfigure(1, weight=1)
        ttk.Label(footer, text="Try a folder").grid(row=1, column=0, padx=(0, px(10)))
        self.trial = PathField(footer, theme, "", self._edited, browse=True)
        self.trial.grid(row=1, column=1, sticky="ew", padx=(0, px(40)))
        self.revert_button = widgets.button(footer, "Revert", lambda: self.reload(discard=True))
        self.save_button = widgets.button(footer, "Save", self.save, accent=True)
        self.revert_button.grid(row=1, column=2, padx=px(8))
        self.save_button.grid(row=1, column=3)
        self.verdict = widgets.paragraph(footer)
        self.verdict.grid(row=2, column=0, columnspan=4, sticky="ew", pady=(px(6), 0))

    def take_focus(self) -> None:
        if self.machines.chosen:
            self.machines.canonical.entry.focus_set()

    def _form(self) -> Form:
        allowed = {kind: paths.values for kind, paths in self.allowed.items()}
        return copy.deepcopy(Form(self.machines.machines, allowed, self.profiles.values))

    def is_edited(self) -> bool:
        return self._saved is not None and self._form() != self._saved.form

    def reload(self, discard: bool = False) -> None:
        def load(settings: Settings) -> None:
            if self._saved and not discard and (self._saved.form == settings.form or self.is_edited()):
                return
            is_first = self._saved is None
            self.machines.load(copy.deepcopy(settings.form.machines))
            for kind, paths in self.allowed.items():
                paths.load(settings.form.allowed[kind])
            self.profiles.load(settings.form.profiles)
            settings.form = self._form()  # The fields leave out empty entries.
            self._saved = settings
            self._edited()
            if is_first:
                self.take_focus()

        self.context.tasks.run(Settings, load)
        self.switches.reload()

    def _edited(self) -> None:
        for button in (self.save_button, self.revert_button):
            widgets.enable(button, self.is_edited())
        if self._timer:
            self.after_cancel(self._timer)
        self._timer = self.after(120, self._review, self._explain)

    def _review(self, then: Callable[[Review], None]) -> None:
        form = self._form()
        trial = self.trial.value
        if saved := self._saved:
            self.context.tasks.run(lambda catalog: saved.review(catalog, form, trial), then)

    def _explain(self, review: Review) -> None:
        editor = self.machines
        homes = Field.HOME if editor.chosen and editor.chosen.is_this else Field.OTHER_MACHINES_HOME
        fields = {Field.MACHINE_NAME: [editor.name], homes: [editor.canonical, *editor.further.fields]}
        fields |= {Field.PROFILE: self.profiles.fields, **{kind: paths.fields for kind, paths in self.allowed.items()}}
        for kind, its_fields in fields.items():
            for field in its_fields:
                key = (kind, str(field.value))
                field.explain(review.mistakes.get(key) or review.remarks.get(key, ""), key in review.mistakes)
        role = _role_of(review.verdict)
        text = review.verdict_text or "Type a folder to see what a session started there would get."
        self.verdict.configure(text=text, style=f"{role}.TLabel")

    def save(self, then: Callable[[], object] = bool) -> None:
        saved = self._saved
        form = self._form()
        if not (saved and self.is_edited()):
            return

        def written(result: Result) -> None:
            self.context.say(result.text)
            self.reload(discard=True)
            self.context.refresh()
            then()

        def write() -> None:
            self.context.tasks.run(lambda catalog: saved.save(catalog, form), written)

        def decide(review: Review) -> None:
            self._explain(review)
            if review.to_confirm and not review.mistakes:
                self.context.ask("Allow so much?", "\n".join(review.to_confirm), "Save anyway", write)
            else:
                write()

        self._review(decide)

    def _offer_terminals(self) -> None:
        def ask(changes: list[install.Change]) -> None:
            text = "\n\n".join(change.description for change in changes)
            verb = "Change it" if any(change.make for change in changes) else "OK"
            self.context.ask(
                "Where new terminals open",
                text,
                verb,
                lambda: self.context.act(lambda _: install.make_all(changes, "")),
            )

        self.context.slow_tasks.run(lambda catalog: install.plan_terminals(catalog.refresh()), ask)

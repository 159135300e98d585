"""The settings as one form: loading it, checking it while it is edited, and saving it."""

import json
from dataclasses import dataclass, field
from typing import Any

from tray_sentry import state
from tray_sentry.actions import folders, switches
from tray_sentry.actions.folders import Field, Machine
from tray_sentry.actions.result import Result
from tray_sentry.core import config, messages
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.config import DIRS, PREFIXES
from tray_sentry.core.rule import Verdict
from tray_sentry.errors import Refused, describe
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import prefs
from tray_sentry.state.config_draft import Draft
from tray_sentry.state.config_file import ConfigFile


@dataclass
class Form:
    machines: list[Machine]
    allowed: dict[Field, list[Any]]
    profiles: list[str]

    def entries(self) -> list[tuple[Field, Any]]:
        entries: list[tuple[Field, Any]] = []
        for machine in self.machines:
            kind = Field.HOME if machine.is_this else Field.OTHER_MACHINES_HOME
            entries.extend((kind, home) for home in machine.homes)
        for kind, values in self.allowed.items():
            entries.extend((kind, value) for value in values)
        entries.extend((Field.PROFILE, root) for root in self.profiles)
        return entries


@dataclass
class Review:
    mistakes: dict[tuple[Field, str], str] = field(default_factory=dict)
    """By kind of field and its text. They keep the settings from being saved."""
    remarks: dict[tuple[Field, str], str] = field(default_factory=dict)
    """About a broad prefix, or a mistake that is already in the file and so does not hold up other changes."""
    to_confirm: list[str] = field(default_factory=list)
    verdict: Verdict | None = None
    """For the folder that is being tried."""
    verdict_text: str = ""

    def add(self, kind: Field, text: str, problem: str, prevents_saving: bool) -> None:
        if prevents_saving:
            self.mistakes[kind, text] = problem
        else:
            self.remarks[kind, text] = problem


def _try_folder(catalog: Catalog, draft: Draft, folder: str, review: Review) -> None:
    """Adds to the review what a start in `folder` would get once the draft is saved."""
    layout = catalog.main.layout
    data = json.dumps(draft.data).encode()
    try:
        settings = config.interpret("These settings", data, layout.disk, draft.this_machine)
        checker = FolderChecker(layout, settings, state.own_files())
        verdict = checker.verdict(config.expand(folder, layout.disk))
        review.verdict = verdict
        explanation = messages.explain(verdict, checker.choices(verdict.start.path))
        review.verdict_text = f"{messages.status_label(verdict.status).capitalize()}. {explanation}"
    except (config.PathProblem, config.ConfigError) as problem:
        review.verdict_text = f"{problem}."


class Settings:
    """The settings as they were when the form was loaded."""

    def __init__(self, catalog: Catalog) -> None:
        base = ConfigFile(catalog.main.layout).draft()
        self._base = base
        machines = folders.machines(base)
        if not any(machine.is_this for machine in machines):
            machines.append(Machine(base.this_machine, [], True, base.has_auto_homes(base.this_machine)))
        allowed = {Field(key): base.allowed(key) for key in (DIRS, PREFIXES)}
        self.form = Form(machines, allowed, prefs.load().profiles)

    def _draft_of(self, form: Form) -> Draft:
        draft = Draft(self._base.data, self._base.disk)
        for name in draft.machines():
            draft.remove_machine(name)
        for machine in form.machines:
            draft.set_homes(machine.name, machine.homes)
            if machine.has_auto_homes:
                draft.set_auto_homes(machine.name, True)
            if machine.is_this:
                draft.this_machine = machine.name
        for kind, values in form.allowed.items():
            draft.data[str(kind)] = values
        return draft

    def review(self, catalog: Catalog, form: Form, trial: str = "") -> Review:
        draft = self._draft_of(form)
        review = Review()
        self._review_folders(form, draft, review)
        self._review_machines(form, review)
        self._review_lists(form, draft, review)
        if trial.strip():
            _try_folder(catalog, draft, trial, review)
        return review

    def _review_folders(self, form: Form, draft: Draft, review: Review) -> None:
        saved = self.form.entries()
        for kind, value in form.entries():
            is_new = (kind, value) not in saved
            try:
                folders.validate(kind, value, draft)
            except Refused as refusal:
                review.add(kind, str(value), describe(refusal), prevents_saving=is_new)
                continue
            if kind == Field.ALLOWED_WITH_SUBFOLDERS and (warning := folders.too_broad(value, draft)):
                review.add(kind, value, warning, prevents_saving=False)
                if is_new:
                    review.to_confirm.append(warning)

    def _review_machines(self, form: Form, review: Review) -> None:
        for machine in form.machines:
            is_new = machine not in self.form.machines
            other_names = [other.name for other in form.machines if other is not machine]
            try:
                folders.validate_name(machine.name, other_names)
            except Refused as refusal:
                review.add(Field.MACHINE_NAME, machine.name, describe(refusal), prevents_saving=is_new)
                continue
            if not (machine.homes or machine.has_auto_homes):
                problem = "Without a home, nothing is checked on this machine."
                review.add(Field.MACHINE_NAME, machine.name, problem, prevents_saving=is_new and not machine.is_this)

    def _review_lists(self, form: Form, draft: Draft, review: Review) -> None:
        for machine in form.machines:
            added = [] if machine.is_this else folders.homes_that_make_a_list(machine.name, self._base, draft)
            for home in added:
                remark = f"{folders.about_a_list(machine.name)} You can change its main home instead."
                review.add(Field.OTHER_MACHINES_HOME, home, remark, prevents_saving=False)

    def save(self, catalog: Catalog, form: Form) -> Result:
        """Keeps what was synced into the file since the form was loaded."""
        mistakes = list(self.review(catalog, form).mistakes.values())
        if mistakes:
            raise Refused(f"Not saved. {mistakes[0]}")

        def change(draft: Draft) -> str:
            draft.merge(self._base, self._draft_of(form))
            return "Saved."

        result = folders.edit(catalog, catalog.main, change)
        if form.profiles != self.form.profiles:
            switches.set_profiles([config.expand(root, self._base.disk) for root in form.profiles])
        return result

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
from tray_sentry.state.config_file import ConfigFile, Draft


@dataclass
class Form:
    machines: list[Machine]
    allowed: dict[Field, list[Any]]
    profiles: list[str]

    def entries(self) -> list[tuple[Field, Any]]:
        homes = [(Field.HOME if m.is_this else Field.OTHER_MACHINES_HOME, h) for m in self.machines for h in m.homes]
        allowed = [(kind, value) for kind, values in self.allowed.items() for value in values]
        return [*homes, *allowed, *((Field.PROFILE, root) for root in self.profiles)]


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


class Settings:
    """The settings as they were when the form was loaded."""

    def __init__(self, catalog: Catalog) -> None:
        self._base = base = ConfigFile(catalog.main.layout).draft()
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
        draft.data |= {str(kind): values for kind, values in form.allowed.items()}
        return draft

    def review(self, catalog: Catalog, form: Form, trial: str = "") -> Review:
        draft = self._draft_of(form)
        result = Review()
        saved = self.form.entries()
        for kind, value in form.entries():
            is_new = (kind, value) not in saved
            try:
                folders.validate(kind, value, draft)
            except Refused as refusal:
                (result.mistakes if is_new else result.remarks)[kind, str(value)] = describe(refusal)
                continue
            if kind == Field.ALLOWED_WITH_SUBFOLDERS and (warning := folders.too_broad(value, draft)):
                result.remarks[kind, value] = warning
                result.to_confirm += [warning] if is_new else []
        for machine in form.machines:
            is_new = machine not in self.form.machines
            try:
                folders.validate_name(machine.name, [other.name for other in form.machines if other is not machine])
            except Refused as refusal:
                (result.mistakes if is_new else result.remarks)[Field.MACHINE_NAME, machine.name] = describe(refusal)
                continue
            if not (machine.homes or machine.has_auto_homes):
                found = result.mistakes if is_new and not machine.is_this else result.remarks
                found[Field.MACHINE_NAME, machine.name] = "Without a home, nothing is checked on this machine."
        if trial.strip():
            layout = catalog.main.layout
            try:
                data = json.dumps(draft.data).encode()
                settings = config.interpret("These settings", data, layout.disk, draft.this_machine)
                checker = FolderChecker(layout, settings, state.own_files())
                result.verdict = verdict = checker.verdict(config.expand(trial, layout.disk))
                explanation = messages.explain(verdict, checker.choices(verdict.start.path))
                result.verdict_text = f"{messages.status_label(verdict.status).capitalize()}. {explanation}"
            except (config.PathProblem, config.ConfigError) as problem:
                result.verdict_text = f"{problem}."
        return result

    def save(self, catalog: Catalog, form: Form) -> Result:
        """Keeps what was synced into the file since the form was loaded."""
        if mistakes := self.review(catalog, form).mistakes:
            raise Refused(f"Not saved. {next(iter(mistakes.values()))}")

        def change(draft: Draft) -> str:
            draft.merge(self._base, self._draft_of(form))
            return "Saved."

        result = folders.edit(catalog, catalog.main, change)
        if form.profiles != self.form.profiles:
            switches.set_profiles([config.expand(root, self._base.disk) for root in form.profiles])
        return result

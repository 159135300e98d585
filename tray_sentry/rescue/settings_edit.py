"""Planning a change to a folder's `.claude/settings.local.json`, which stays out of `git status`.

A setting does the work, since Claude Code asks before each write through a linked memory folder.
"""

import json
import re
from pathlib import Path
from typing import Any

from tray_sentry.claude import local_settings
from tray_sentry.core import claude_settings
from tray_sentry.core.claude_settings import BASE_VARIABLE, MEMORY_SETTING
from tray_sentry.core.layout import LOCAL_SETTINGS, Layout
from tray_sentry.core.paths import Flavour, has_drive
from tray_sentry.core.text import counted, short_path
from tray_sentry.errors import Refused
from tray_sentry.rescue import move_notes, settings_steps
from tray_sentry.rescue.planner import Planner
from tray_sentry.rescue.settings_steps import EditSettings, Rule, Value
from tray_sentry.storage import files, jsonedit

_MEMORY = [MEMORY_SETTING]
_BASE = ["env", BASE_VARIABLE]


def _rules_for(base_dir: str | None, flavour: Flavour) -> list[Rule]:
    """A rule's path is a pattern as in .gitignore, and begins with two slashes."""
    if not base_dir:
        return []
    path = base_dir.replace("\\", "/") if flavour.windows else base_dir
    if flavour.windows and has_drive(path):
        path = f"/{path[0].lower()}{path[2:]}"
    path = path.replace("\\", "\\" * 4)  # It is unescaped twice: as a rule, and then as a pattern.
    pattern = "/" + re.sub(r"[][*]", r"\\\g<0>", path) + "/**"
    return [Rule(["permissions", "allow"], f"Read({pattern})"), Rule(["permissions", "deny"], f"Edit({pattern})")]


class SettingsEdit:
    """One folder's file, and what is to become of it."""

    def __init__(self, layout: Layout, folder: str) -> None:
        self._layout = layout
        self.folder = folder
        self.path = Path(layout.disk.native(folder), LOCAL_SETTINGS)
        self._data = files.read_if_there(self.path)
        self._settings = claude_settings.parse(self._data or b"")
        self._memory_before: str | None = self._settings.get(MEMORY_SETTING)
        self._base_before = claude_settings.base_in(self._settings) or None
        self.memory_dir = self._memory_before
        self.base_dir = self._base_before
        """Set these two. None removes one."""

    def _values(self) -> list[Value]:
        values = [Value(_MEMORY, self._memory_before, self.memory_dir), Value(_BASE, self._base_before, self.base_dir)]
        return [value for value in values if value.before != value.after]

    def _has(self, rule: Rule) -> bool:
        return rule.text in self._settings.get("permissions", {}).get(rule.route[-1], [])

    def _added_rules(self) -> list[Rule]:
        return [rule for rule in _rules_for(self.base_dir, self._layout.flavour) if not self._has(rule)]

    def _removed_rules(self) -> list[Rule]:
        if self.base_dir == self._base_before:
            return []
        return [rule for rule in _rules_for(self._base_before, self._layout.flavour) if self._has(rule)]

    @property
    def changes(self) -> bool:
        return bool(self._values() or self._added_rules())

    def obstacle(self) -> str:
        """Why the file must be left alone, with what to do by hand. Empty if there is none."""
        if not self.changes:
            return ""
        name = short_path(str(self.path))
        text = settings_steps.text_of_settings(self._data)
        if cause := local_settings.why_it_is_shared(self._layout.disk.native(self.folder)):
            return f"{cause} {self._by_hand()}"
        if not files.may_change(self.path):
            return f"{name} is read-only, so it was left alone. {self._by_hand()}"
        if not self._settings and "".join(text.split()) != "{}":
            return f"Claude Code ignores {name}, because it has a mistake. Correct that first."
        return ""

    def _by_hand(self) -> str:
        adding: dict[str, Any] = {}
        removing = [json.dumps(rule.text) for rule in self._removed_rules()]
        for value in self._values():
            if value.after is None:
                removing.append(json.dumps(value.route[-1]))
            elif value.route == _BASE:
                adding["env"] = {BASE_VARIABLE: value.after}
            else:
                adding[MEMORY_SETTING] = value.after
        for rule in self._added_rules():
            adding.setdefault("permissions", {})[rule.route[-1]] = [rule.text]
        sentences = []
        if removing:
            sentences.append(f"Take {', '.join(removing)} out of it yourself.")
        if adding:
            sentences.append(f"Add this to it yourself: {json.dumps(adding)[1:-1]}")
        return " ".join(sentences)

    def plan(self, planner: Planner) -> None:
        if obstacle := self.obstacle():
            raise Refused(obstacle)
        if not self.changes:
            return
        text = settings_steps.text_of_settings(self._data)
        self._keep_out_of_git(planner)
        planner.make_folder(str(self.path.parent), 0o755)
        step = EditSettings(
            path=str(self.path),
            values=self._values(),
            added_rules=self._added_rules(),
            removed_rules=self._removed_rules(),
            empty_containers=[route for route in settings_steps.CONTAINERS if jsonedit.get(text, route) in ([], {})],
            existed=self._data is not None,
        )
        planner.plan.steps.append(step)
        planner.plan.show(f"{short_path(str(self.path))}: {'; '.join(self._in_words())}")

    def _in_words(self) -> list[str]:
        words = []
        if self.memory_dir != self._memory_before and self.memory_dir:
            words.append(f"sets {MEMORY_SETTING} to {self._name_of(self.memory_dir)}")
        elif self.memory_dir != self._memory_before:
            words.append(f"no longer sets {MEMORY_SETTING}")
        if self.base_dir and (self.base_dir != self._base_before or self._added_rules()):
            words.append(f"lets Claude read {short_path(self.base_dir)}, and not change it")
        elif self._base_before and not self.base_dir:
            words.append(f"no longer gives Claude {short_path(self._base_before)} to read")
        return words

    def _name_of(self, memory_dir: str) -> str:
        if memory_dir != self._layout.own_memory(self.folder):
            return short_path(memory_dir)
        count = self._layout.count_notes(memory_dir)
        return f"its own memory ({counted(count, 'note')})" if count else "its own memory"

    def _keep_out_of_git(self, planner: Planner) -> None:
        folder = self._layout.disk.native(self.folder)
        if warning := local_settings.why_git_sees_it(folder):
            if warning not in planner.plan.warnings:
                planner.plan.warnings.append(warning)
            return
        path = local_settings.exclude_file_to_extend(folder)
        if path is None or str(path) in planner.appended_to:
            return
        exclude = str(path)
        if not files.may_change(path):
            planner.plan.warnings.append(f"{short_path(exclude)} is read-only. {local_settings.EXCLUDE_BY_HAND}")
        else:
            move_notes.append(planner, exclude, [local_settings.EXCLUDED.encode()])
            planner.plan.show(f"{short_path(exclude)}: keeps {LOCAL_SETTINGS} out of git")
        planner.appended_to.add(exclude)

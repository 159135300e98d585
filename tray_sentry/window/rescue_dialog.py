"""Moving sessions and notes to their projects."""

import dataclasses
import os
from tkinter import ttk

from tray_sentry.actions import listing, offers, sessions
from tray_sentry.actions.moves import rescue
from tray_sentry.actions.moves.preview import Preview
from tray_sentry.actions.result import Result
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import StillRunning
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.window import widgets
from tray_sentry.window.context import Context
from tray_sentry.window.plan_dialog import PlanDialog, Previewer

_MAX_NOTE_ROWS = 5


def _origin_of(note: rescue.Note) -> str:
    if note.is_own:
        return "Written by one of these sessions"
    if note.loaded_by:
        return f"In the memory of {short_path(note.loaded_by)}"
    return "Not written by these sessions alone"


class RescueDialog(PlanDialog):
    def __init__(self, context: Context, request: rescue.Request, memory_dirs: tuple[str, ...] = ()) -> None:
        super().__init__(context, "Move to a project", "Move")
        self._request = dataclasses.replace(request, skip_running=True, lists_notes=True)
        self._memory_dirs = memory_dirs
        self._targets = [""]
        self._offered: list[rescue.Note] = []
        self.chosen: set[int] = set()
        self._build_target()
        self._build_notes()
        context.tasks.run(self._gather_homes, lambda found: self._offer_homes(*found), self.refuse)

    def _build_target(self) -> None:
        row = ttk.Frame(self.choices)
        row.pack(fill="x")
        ttk.Label(row, text="Move to").pack(side="left", padx=(0, self.px(8)))
        self.target = ttk.Combobox(row, state="readonly")
        self.target.pack(fill="x")
        self.target.bind("<<ComboboxSelected>>", lambda event: self.load_notes())

    def _build_notes(self) -> None:
        title = "Notes to move too (click, or press Space)"
        columns = [("About", 400)]
        self.notes = widgets.Table(self.choices, self.context.theme, title, columns, height=4, selectmode="browse")
        self.notes.bind("<space>", lambda event: self.toggle(self.notes.focus()))
        self.notes.bind("<ButtonRelease-1>", lambda event: self.toggle(self.notes.identify_row(event.y)))

    def _gather_homes(self, catalog: Catalog) -> tuple[list[str], list[str]]:
        listing.described(catalog.refresh(), self._request.sessions)
        return rescue.destinations(catalog, self._request), rescue.homes_to_offer(catalog, self._request)

    def _offer_homes(self, destinations: list[str], homes: list[str]) -> None:
        if not self.winfo_exists():
            return
        known = [path for path in destinations if path]
        are_all_known = known == destinations
        paths = list(dict.fromkeys(known + homes))
        self._targets = ["", *paths]
        first = "Each session's own project" if are_all_known else "Choose a project"
        self.target.configure(values=[first, *map(short_path, paths)])
        if are_all_known and len(known) == 1:
            self.target.current(self._targets.index(known[0]))
        else:
            self.target.current(0)
        self.load_notes()

    def _current(self) -> rescue.Request:
        choice = dataclasses.replace(self._request.choice, for_all=self._targets[self.target.current()])
        request = dataclasses.replace(self._request, choice=choice)
        request.choose_notes(self._offered, [self._offered[number] for number in sorted(self.chosen)])
        return request

    def load_notes(self) -> None:
        request = self._current()

        def gather(catalog: Catalog) -> tuple[list[rescue.Note], list[str]]:
            offered = rescue.notes_to_offer(catalog, request, self._memory_dirs)
            return offered, [listing.note_description(note.path) for note in offered]

        self.context.tasks.run(gather, lambda found: self._offer(*found), self.refuse)

    def _offer(self, offered: list[rescue.Note], descriptions: list[str]) -> None:
        if not self.winfo_exists():
            return
        self._offered = offered
        self.chosen = {number for number, note in enumerate(offered) if note.is_own}
        self.notes.delete(*self.notes.get_children())
        for number, note in enumerate(offered):
            self.notes.insert("", "end", str(number), values=[descriptions[number] or _origin_of(note)])
            self._mark(number)
        if offered:
            self.notes.configure(height=min(len(offered), _MAX_NOTE_ROWS))
            self.notes.frame.pack(fill="x", pady=(self.px(10), 0))
        self.replan()

    def _mark(self, number: int) -> None:
        name = plain(os.path.basename(self._offered[number].path))
        box = "☑" if number in self.chosen else "☐"
        self.notes.item(str(number), text=f"{box}  {name}")

    def toggle(self, row: str) -> None:
        if not row:
            return
        number = int(row)
        if number in self.chosen:
            self.chosen.remove(number)
        else:
            self.chosen.add(number)
        self._mark(number)
        self.replan()

    def previewer(self) -> Previewer:
        self.go.configure(text="Move", command=self.carry_out)
        request = self._current()
        return lambda catalog: rescue.preview(catalog, request)

    def advice(self, preview: Preview) -> list[str]:
        staying = [note for number, note in enumerate(self._offered) if note.editor and number not in self.chosen]
        if not staying or not preview.session_ids:
            return []
        pronoun = "it" if len(staying) == 1 else "them"
        return [f"Tick {pronoun} above to move {pronoun} too."]

    def refuse(self, error: BaseException) -> None:
        if isinstance(error, StillRunning) and self.winfo_exists():
            request = self._current()
            if len(request.sessions) == 1 and request.choice.for_all:
                self._offer_to_move_now(request)
                return
        super().refuse(error)

    def _offer_to_move_now(self, request: rescue.Request) -> None:
        def move_now() -> None:
            self.context.act(lambda catalog: offers.move_now(request.sessions[0], request.choice.for_all), is_slow=True)

        lines = [f"It can move to {short_path(request.choice.for_all)} while it runs, or else when it exits."]
        self.show("This session is still running", lines, [])
        self.go.configure(text="Move it now", command=self.closing(move_now))
        widgets.enable(self.go, True)

    def show_done(self, preview: Preview, result: Result) -> None:
        super().show_done(preview, result)

        def resume(catalog: Catalog) -> Result:
            found = catalog.refresh().find(preview.session_ids[-1:])
            return sessions.resume(catalog, found[0])

        if result.data:
            self.add_button("Resume in Claude Code", self.closing(lambda: self.context.act(resume, is_slow=True)))

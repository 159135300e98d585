"""What every move looks like in the window: a preview, the work with its progress, and the way back."""

from collections.abc import Callable
from tkinter import ttk
from typing import NamedTuple

from tray_sentry.actions.moves import undo
from tray_sentry.actions.moves.preview import Preview
from tray_sentry.actions.offers import Fix
from tray_sentry.actions.result import Result
from tray_sentry.errors import Interrupted, ProjectUnknown, StillRunning
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import log
from tray_sentry.window import widgets
from tray_sentry.window.context import Context
from tray_sentry.window.theme import STRONG

_PREVIEWED = 200
_LAST_WARNINGS = 4
_RETRY_MS = 1500
_PROGRESS_MS = 50

Previewer = Callable[[Catalog], Preview]


class _Progress(NamedTuple):
    done: int
    total: int


def _summary(lines: list[str]) -> str:
    if len(lines) > _PREVIEWED:
        half = _PREVIEWED // 2
        lines = [*lines[:half], f"… and {len(lines) - _PREVIEWED:,} more …", *lines[-half:]]
    return "\n".join(lines)


def offer_undo(context: Context) -> None:
    def gather(catalog: Catalog) -> tuple[undo.Last, str]:
        last = undo.last()
        return last, f"{last.question}\n\n{_summary(last.lines(catalog))}"

    def ask(last: undo.Last, text: str) -> None:
        dialog = context.ask("Undo", text, "Undo", lambda: context.act(lambda catalog: last.undo()))
        if not last.is_complete:
            dialog.add_button("Finish it", dialog.closing(lambda: context.act(lambda catalog: last.finish())))

    context.tasks.run(gather, lambda found: ask(*found))


class PlanDialog(widgets.Dialog):
    """Subclasses fill `choices`, and call `replan` whenever a choice changes."""

    def __init__(self, context: Context, title: str, verb: str) -> None:
        super().__init__(context.root, context.theme, title, (760, 580))
        self.context = context
        self._shown: Preview | None = None
        self._progress: _Progress | None = None
        """Absent unless the move is under way."""
        self._asked = 0
        """Counts the previews that were asked for, so that a late one is dropped."""
        self._build_body()
        self.go = self.add_button(verb, self.carry_out, accent=True)
        self._cancel = self.add_button("Cancel", self.close)
        widgets.enable(self.go, False)
        self._cancel.focus_set()

    def _build_body(self) -> None:
        self.choices = ttk.Frame(self.body)
        self.choices.pack(fill="x")
        self.headline = widgets.paragraph(self.body, "Reading sessions…", font=STRONG)
        self.headline.pack(fill="x", pady=(self.px(12), self.px(4)))
        self._bar = ttk.Progressbar(self.body)
        self.warnings = widgets.paragraph(self.body, role="warn")
        self.warnings.pack(side="bottom", fill="x")
        scroller = widgets.Scroller(self.body, self.context.theme)
        scroller.pack(fill="both", expand=True)
        self.preview = widgets.paragraph(scroller.body, role="muted")
        self.preview.pack(fill="x")

    def previewer(self) -> Previewer:
        """Made on Tk's thread from the choices, and run off it."""
        raise NotImplementedError

    def advice(self, preview: Preview) -> list[str]:
        """What can still be chosen in this dialog."""
        return []

    def close(self) -> None:
        if self._progress is None:
            self.destroy()

    def replan(self) -> None:
        self._asked += 1
        asked = self._asked
        previewer = self.previewer()
        widgets.enable(self.go, False)

        def show(preview: Preview) -> None:
            if asked == self._asked and self.winfo_exists():
                self._shown = preview
                title = "There is nothing to move yet" if preview.is_empty else preview.title
                self.show(title, preview.lines, [*preview.warnings, *self.advice(preview)])
                widgets.enable(self.go, not preview.is_empty)

        self.context.tasks.run(lambda catalog: previewer(catalog.refresh()), show, self.refuse)

    def show(self, headline: str, lines: list[str], warnings: list[str]) -> None:
        self.headline.configure(text=headline)
        if earlier := warnings[:-_LAST_WARNINGS]:  # There is no room for them below, and the list can scroll.
            lines = [*lines, "", *earlier]
        self.preview.configure(text=_summary(lines))
        self.warnings.configure(text="\n".join(warnings[-_LAST_WARNINGS:]), style="warn.TLabel")

    def refuse(self, error: BaseException) -> None:
        self._progress = None
        why = log.explain(error)
        if not self.winfo_exists():
            return
        self._bar.pack_forget()
        if isinstance(error, ProjectUnknown):
            self.show("Choose a project above", ["Nothing shows which project this belongs to."], [])
        elif isinstance(error, StillRunning):
            advice = "It is still running. This goes on as soon as you have exited it."
            self.show("Exit the session first", [advice], [])
            self.context.root.after(_RETRY_MS, self._try_again, self._asked)
        else:
            self.show("This cannot be done now", [], [why])
            self.warnings.configure(style="bad.TLabel")
        if isinstance(error, Interrupted):
            self.go.configure(text="Finish or undo…", command=self._undo)
            widgets.enable(self.go, True)

    def _try_again(self, asked: int) -> None:
        if self.winfo_exists() and asked == self._asked:
            self.replan()

    def carry_out(self) -> None:
        preview = self._shown
        assert preview is not None

        def note(done: int, total: int) -> None:
            self._progress = _Progress(done, total)

        note(0, 1)
        widgets.enable(self.go, False)
        self.choices.pack_forget()
        self._bar.pack(fill="x", after=self.headline, pady=self.px(6))
        self._follow_progress()
        self.context.tasks.run(
            lambda catalog: preview.carry_out(catalog, note),
            lambda result: self.show_done(preview, result),
            self.refuse,
        )
        self.context.refresh()

    def _follow_progress(self) -> None:
        if self._progress:
            self._bar.configure(value=self._progress.done, maximum=self._progress.total)
            self.context.root.after(_PROGRESS_MS, self._follow_progress)

    def show_done(self, preview: Preview, result: Result) -> None:
        self._progress = None
        self._bar.pack_forget()
        lines = list(preview.lines)
        if result.data:
            lines += ["", "To go on with the conversation:", *result.data]
        self.show("Done", lines, [*preview.warnings, *result.warnings])
        self.go.configure(text="Close", command=self.close)
        widgets.enable(self.go, True)
        self.go.focus_set()
        self._cancel.configure(text="Undo…", command=self._undo)

    def _undo(self) -> None:
        self.close()
        offer_undo(self.context)


class FixDialog(PlanDialog):
    """For a move that leaves nothing to choose."""

    def __init__(self, context: Context, title: str, fix: Fix) -> None:
        super().__init__(context, title, fix.label)
        self._fix = fix
        self.replan()

    def previewer(self) -> Previewer:
        return self._fix.preview

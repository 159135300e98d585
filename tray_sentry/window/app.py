"""The window: its tabs, its keys, and keeping up with changes."""

import json
import time
import tkinter as tk
from collections.abc import Callable
from functools import partial
from tkinter import ttk
from typing import Any

from tray_sentry import state, system
from tray_sentry.actions import processes, sessions
from tray_sentry.actions.moves.rescue import Request
from tray_sentry.core.quickjson import load_object, text_of
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.sessions.session import Session
from tray_sentry.state import inbox, log
from tray_sentry.system.names import NAME
from tray_sentry.system.tray import icon_file
from tray_sentry.window import appearance
from tray_sentry.window.audit_page import AuditPage
from tray_sentry.window.context import Context
from tray_sentry.window.health_page import HealthPage
from tray_sentry.window.page import Page
from tray_sentry.window.plan_dialog import offer_undo
from tray_sentry.window.projects_page import ProjectsPage
from tray_sentry.window.rescue_dialog import RescueDialog
from tray_sentry.window.sessions_page import SessionsPage
from tray_sentry.window.settings_page import SettingsPage
from tray_sentry.window.theme import Theme
from tray_sentry.window.welcome import Welcome

PAGES: dict[str, type[Page]] = {
    "sessions": SessionsPage,
    "projects": ProjectsPage,
    "audit": AuditPage,
    "settings": SettingsPage,
    "health": HealthPage,
}
_REQUEST_MS = 500
_REFRESH_MS = 2000
_THEME_MS = 10_000


def _is_set_up(catalog: Catalog) -> bool:
    """A config that is broken was set up too."""
    return bool(catalog.main.config.is_guarded or catalog.main.error)


class App(tk.Tk):
    def __init__(self, page: str = "") -> None:
        super().__init__(className="Tray-sentry")
        self.title(NAME)
        self._icon = tk.PhotoImage(master=self, file=icon_file("guarding"))
        self.iconphoto(True, self._icon)
        self.theme = Theme(self, appearance.wanted())
        self._fit_the_screen()
        self.context = Context(self, self.theme, self._changed, self.show)
        self.report_callback_exception = lambda kind, error, trace: self.context.complain(error)
        self.pages: dict[str, Page] = {}
        self.welcome: Welcome | None = None
        self._stale = set(PAGES)
        self._first_page = page
        self._wanted_finding = ""
        """Its id, until the Projects page is there to show it."""
        self._build_tabs()
        self._bind_keys()
        self.context.tasks.run(_is_set_up, self._begin)
        self._repeat(_REQUEST_MS, self._take_requests)
        self._repeat(_THEME_MS, self._follow_theme)

    def _fit_the_screen(self) -> None:
        px = self.theme.px
        width = min(px(960), self.winfo_screenwidth())
        height = min(px(680), self.winfo_screenheight() - px(80))
        self.geometry(f"{width}x{height}")
        self.minsize(px(820), px(480))

    def _build_tabs(self) -> None:
        self.tabs: Any = ttk.Notebook(self)  # Its methods have no type stubs.
        for name in PAGES:
            self.tabs.add(ttk.Frame(self.tabs), text=name.title())
        self.tabs.enable_traversal()

    def _bind_keys(self) -> None:
        for number, name in enumerate(PAGES, 1):
            self.theme.bind_shortcut(self, str(number), partial(self.show, name))
        self.theme.bind_shortcut(self, "f", self._search)
        self.theme.bind_shortcut(self, "w", self.close)
        self.createcommand("::tk::mac::Quit", self.close)
        self.protocol("WM_DELETE_WINDOW", self.close)

    def _begin(self, is_set_up: bool) -> None:
        if is_set_up:
            self.leave_welcome()
        else:
            self.welcome = Welcome(self.context, self.leave_welcome)
            self.welcome.pack(fill="both", expand=True)
            self.welcome.reload()

    def leave_welcome(self, wanted: str = "") -> None:
        if self.welcome:
            self.welcome.destroy()
        self.tabs.pack(fill="both", expand=True)
        usual_page = "sessions" if self.welcome else "settings"
        page = wanted or self._first_page or usual_page
        if page != "sessions":  # That one first shows what the index holds.
            self.context.tasks.run(Catalog.catch_up)
        self.show(page)
        self.welcome = None
        self.tabs.bind("<<NotebookTabChanged>>", lambda event: self._show_current())
        self.tabs.bind("<Button-1>", lambda event: self.context.say(""))
        self._repeat(_REFRESH_MS, self._keep_up)

    def _repeat(self, milliseconds: int, action: Callable[[], object]) -> None:
        def tick() -> None:
            self.after(milliseconds, tick)
            action()

        self.after(milliseconds, tick)

    def _keep_up(self) -> None:
        is_resting = time.monotonic() < self._show_current().rests_until
        if not (self.context.tasks.pending or is_resting):
            self.context.refresh(always=False)

    def _follow_theme(self) -> None:
        if not self.context.slow_tasks.pending:
            self.context.slow_tasks.run(lambda catalog: appearance.wanted(), self._set_theme)

    def _set_theme(self, mode: str) -> None:
        if mode != self.theme.mode:
            self.theme.follow(mode)
            self._changed()

    def _take_requests(self) -> None:
        requests = inbox.WINDOW.take()
        if inbox.QUIT in requests:
            self.destroy()
        elif inbox.SHOW in requests:
            self.come_forward()
            self.serve(load_object(requests[inbox.SHOW]))

    def come_forward(self) -> None:
        """Some window managers leave a window that the tray opened behind, or without the keyboard."""
        self.deiconify()
        self.lift()
        focused = self.focus_lastfor() or self
        focused.focus_force()

    def serve(self, request: dict[str, Any]) -> None:
        self._wanted_finding = text_of(request, "finding")
        page = text_of(request, "page")
        if page in PAGES and self.pages:
            self.show(page)
        ids = request.get("sessions") or []
        folder = text_of(request, "rescue")
        if ids or folder:
            self._offer_a_rescue(ids, folder)
        if request.get("undo"):
            offer_undo(self.context)

    def _offer_a_rescue(self, ids: list[str], folder: str) -> None:
        def gather(catalog: Catalog) -> list[Session]:
            catalog.catch_up()
            if ids:
                return catalog.find(ids)
            return sessions.misplaced_in(catalog, folder)

        self.context.tasks.run(gather, lambda chosen: RescueDialog(self.context, Request(chosen)))

    def _search(self) -> None:
        if not self.pages:
            return
        if not isinstance(self._show_current(), ProjectsPage):
            self.show("sessions")
        page = self._show_current()
        assert isinstance(page, SessionsPage | ProjectsPage)
        page.search_entry.focus_set()

    def show(self, name: str) -> None:
        self.context.say("")
        self.tabs.select(list(PAGES).index(name))
        self._show_current().take_focus()

    def _show_current(self) -> Page:
        """Pages are built when first shown."""
        name = list(PAGES)[self.tabs.index("current")]
        if name not in self.pages:
            self.pages[name] = PAGES[name](self.context, self.nametowidget(self.tabs.select()))
            self.pages[name].pack(fill="both", expand=True)
        page = self.pages[name]
        if self._wanted_finding and isinstance(page, ProjectsPage):
            page.look_for(self._wanted_finding)
            self._wanted_finding = ""
            self._stale.add(name)  # The tray may know of it before this window does.
        if name in self._stale:
            self._stale.remove(name)
            page.reload()
        return page

    def _changed(self) -> None:
        if self.pages:
            self._stale = set(PAGES)
            self._show_current()

    def close(self) -> None:
        settings = self.pages.get("settings")
        if isinstance(settings, SettingsPage) and settings.is_edited():
            question = "Save your changes to the settings?"
            dialog = self.context.ask("Unsaved changes", question, "Save", lambda: settings.save(self.destroy))
            dialog.add_button("Discard", self.destroy)
        else:
            self.destroy()

    def destroy(self) -> None:
        for timer in self.tk.splitlist(self.tk.call("after", "info")):
            self.tk.call("after", "cancel", timer)
        self.context.tasks.close()
        self.context.slow_tasks.close()
        super().destroy()


def main(request: dict[str, Any], start_daemon: bool) -> None:
    """Opens the window, or passes the options of `settings` on to the one that is open."""
    lock = inbox.WINDOW.claim()
    if lock is None:
        inbox.WINDOW.send(inbox.SHOW, json.dumps(request).encode())
        if start_daemon:
            processes.start_daemon()
        return
    log.start(state.own_files().window_log)
    system.current().prepare_gui()
    app = App(request["page"])
    app.wait_visibility()
    app.come_forward()
    app.serve(request | {"page": ""})
    if start_daemon:
        app.context.slow_tasks.run(lambda catalog: processes.start_daemon())
    app.mainloop()
    lock.release()

"""What the daemon asks of a tray icon, and the part of it that is the same over each of pystray's backends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tray_sentry.errors import Problem

if TYPE_CHECKING:
    from PIL.Image import Image

ASSETS = Path(__file__).parent.parent / "assets"
Action = Callable[[], object]


@dataclass(frozen=True)
class Entry:
    """A line of the menu: an action, a submenu, a caption if it has neither, or a separator if it has no label."""

    label: str = ""
    action: Action | None = field(default=None, compare=False)
    children: Sequence["Entry"] = ()
    subject: str = ""
    """What the action concerns, where a shortened label does not tell."""


@dataclass(frozen=True)
class TrayState:
    state: str
    """The name of an image in `assets`."""
    count: int
    tooltip: str
    menu: Sequence[Entry]


class Tone(Enum):
    """Each value is the name of an image in `assets`."""

    WARNING = "notice"
    GOOD = "guarding"


@dataclass(frozen=True)
class Notice:
    title: str
    body: str
    on_click: Action | None = None
    buttons: Sequence[tuple[str, Action]] = ()
    tag: str = ""
    """A notice replaces the one before it with the same tag, and `Tray.withdraw` takes it back by that tag."""
    tone: Tone = Tone.WARNING

    def replaces(self, earlier_tag: str) -> bool:
        return bool(self.tag) and self.tag == earlier_tag


def do_nothing(*ignored: object) -> None:
    pass


def icon_file(state: str) -> Path:
    return ASSETS / f"{state}.png"


def icon_image(state: str) -> "Image":
    # Naming the plugin keeps Pillow from importing those for other formats.
    from PIL.PngImagePlugin import PngImageFile

    with PngImageFile(icon_file(state)) as image:
        return image.convert("RGBA")


class Tray:
    """Mixed into a pystray `Icon`. `present`, `announce`, `withdraw` and `close` may be called from any thread."""

    on_activate: Action | None = None
    """For hosts that answer a click by activating the item instead of showing its menu."""
    on_problem: Callable[[list[Problem]], None] | None = None
    """Told what the desktop lacks whenever that changes."""
    on_quit: Action | None = None
    """Called before the loop ends, since pystray then waits for the work that it was given."""
    link_command: Sequence[str] = ()
    """Hands a link back to `follow_link`, where a notification's buttons can only open links."""
    _state: TrayState | None = None

    if TYPE_CHECKING:  # pystray's part.
        icon: Any
        title: str
        menu: Any
        visible: bool

        def run(self, setup: Callable[[Any], object]) -> None: ...

        def stop(self) -> None: ...

    def call_in_loop(self, action: Action) -> None:
        raise NotImplementedError

    def show_notice(self, notice: Notice) -> None:
        raise NotImplementedError

    def remove_notice(self, tag: str) -> None:
        raise NotImplementedError

    def load_icon(self, state: str) -> object:
        return icon_image(state)

    def escape_label(self, label: str) -> str:
        return label

    def present(self, look: TrayState) -> None:
        self.call_in_loop(lambda: self.show_state(look))

    def announce(self, notice: Notice) -> None:
        self.call_in_loop(lambda: self.show_notice(notice))

    def revise(self, notice: Notice) -> None:
        """Puts it in place of the one with its tag, but brings back none that has been closed."""
        self.call_in_loop(lambda: self._revise_notice(notice))

    def _revise_notice(self, notice: Notice) -> None:
        if self.is_showing(notice.tag):
            self.show_notice(notice)
        else:
            self.remove_notice(notice.tag)

    def is_showing(self, tag: str) -> bool:
        """False where the system does not tell."""
        return False

    def withdraw(self, tag: str) -> None:
        """Takes back the notice with this tag. Does nothing if there is none, or the person has closed it."""
        if tag:
            self.call_in_loop(lambda: self.remove_notice(tag))

    def close(self) -> None:
        self.call_in_loop(self.quit)

    def quit(self) -> None:
        if self.on_quit:
            self.on_quit()
        self.stop()

    def follow_link(self, token: str) -> None:
        pass

    def show_state(self, look: TrayState) -> None:
        shown = self._state
        self._state = look
        if shown is None or shown.state != look.state or shown.count != look.count:
            self.icon = self.load_icon(look.state)
        self.title = look.tooltip
        if shown is None or shown.menu != look.menu:
            self.menu = self._to_menu(look.menu)
        self.visible = True

    def _to_menu(self, entries: Sequence[Entry]) -> Any:
        from pystray import Menu

        return Menu(*[self._to_item(entry) for entry in entries])

    def _to_item(self, entry: Entry) -> Any:
        from pystray import Menu, MenuItem

        if not entry.label:
            return Menu.SEPARATOR
        label = self.escape_label(entry.label)
        if entry.children:
            return MenuItem(label, self._to_menu(entry.children))
        action = entry.action or do_nothing
        # pystray counts an action's parameters and fills them, so it gets a function that has none.
        return MenuItem(label, lambda: action(), enabled=entry.action is not None)

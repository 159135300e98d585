"""The icon in an XEmbed tray, such as i3bar's, by the System Tray Protocol. It has no menu: a click activates it."""

import contextlib
from collections.abc import Callable
from typing import Any

from PIL import Image
from Xlib import X, display, error
from Xlib.ext import shape
from Xlib.protocol.event import ClientMessage

from tray_sentry.system.names import NAME

FAILURES = (OSError, error.DisplayError, error.ConnectionClosedError, error.XauthError)
_REQUEST_DOCK = 0
_XEMBED_VERSION = 0
_MAPPED = 1
_SIZE = 22
_HALF_OPAQUE = 128
_MOUSE_BUTTONS = (X.Button1, X.Button2, X.Button3)
"""The others are the wheel."""


def _selection(connection: Any) -> int:
    return int(connection.intern_atom(f"_NET_SYSTEM_TRAY_S{connection.get_default_screen()}"))


def probe() -> bool | None:
    """Whether there is such a tray. None if no X server answers."""
    try:
        with contextlib.closing(display.Display()) as connection:
            return bool(connection.get_selection_owner(_selection(connection)))
    except FAILURES:
        return None


class XEmbedIcon:
    """It docks whenever a tray is there. Any method may raise one of FAILURES."""

    def __init__(self, on_click: Callable[[], object]) -> None:
        self._on_click = on_click
        self._connection = display.Display()
        self._connection.set_error_handler(lambda *_: None)  # A tray may go away between any two requests.
        self._screen = self._connection.screen()
        self._screen.root.change_attributes(event_mask=X.StructureNotifyMask)  # A new tray says so there.
        self._image: Image.Image | None = None
        self._window: Any = None
        self._tray: Any = None
        self._dock()

    @property
    def is_docked(self) -> bool:
        return bool(self._tray)

    def fileno(self) -> int:
        return int(self._connection.fileno())

    def close(self) -> None:
        with contextlib.suppress(*FAILURES):
            self._connection.close()

    def show(self, image: Image.Image) -> None:
        self._image = image
        self._draw()

    def _dock(self) -> None:
        if self._window:  # A tray that ends leaves it on the desktop.
            self._window.destroy()
        self._window = None
        self._tray = self._connection.get_selection_owner(_selection(self._connection))
        if self._tray:
            self._tray.change_attributes(event_mask=X.StructureNotifyMask)
            self._window = self._create_window()
            self._ask_to_dock()
        self._connection.flush()

    def _create_window(self) -> Any:
        window = self._screen.root.create_window(
            x=0,
            y=0,
            width=_SIZE,
            height=_SIZE,
            border_width=0,
            depth=X.CopyFromParent,
            background_pixel=self._screen.black_pixel,
            event_mask=X.ExposureMask | X.StructureNotifyMask | X.ButtonPressMask,
        )
        window.set_wm_class(NAME, NAME)
        window.set_wm_name(NAME)
        info = self._connection.intern_atom("_XEMBED_INFO")
        window.change_property(info, info, 32, [_XEMBED_VERSION, _MAPPED])
        return window

    def _ask_to_dock(self) -> None:
        data = (32, [X.CurrentTime, _REQUEST_DOCK, self._window.id, 0, 0])
        kind = self._connection.intern_atom("_NET_SYSTEM_TRAY_OPCODE")
        self._tray.send_event(ClientMessage(window=self._tray, client_type=kind, data=data))

    def _draw(self) -> None:
        if not (self._window and self._image):
            return
        with contextlib.suppress(error.XError):
            place = self._window.get_geometry()
            side = max(1, min(place.width, place.height))
            icon = self._image.resize((side, side), Image.Resampling.LANCZOS)
            picture = Image.new("RGBA", (place.width, place.height))
            left = (place.width - side) // 2
            top = (place.height - side) // 2
            picture.paste(icon, (left, top))
            self._cut_out(picture)
            context = self._window.create_gc()
            self._window.put_pil_image(context, 0, 0, picture.convert("RGB"))
            context.free()
        self._connection.flush()

    def _cut_out(self, picture: Image.Image) -> None:
        """The window takes the icon's shape, so that the panel shows around it even without a compositor."""
        if not self._connection.has_extension("SHAPE"):
            return
        opacities = picture.getchannel("A").tobytes()
        pixels = []
        for position, opacity in enumerate(opacities):
            if opacity >= _HALF_OPAQUE:
                y, x = divmod(position, picture.width)
                pixels.append((x, y, 1, 1))
        self._window.shape_rectangles(shape.SO.Set, shape.SK.Bounding, X.Unsorted, 0, 0, pixels)

    def pump(self) -> None:
        """Handles all that has arrived."""
        while self._connection.pending_events():
            event = self._connection.next_event()
            if self._is_change_of_tray(event):
                self._dock()
            elif event.type in (X.Expose, X.ConfigureNotify) and event.window == self._window:
                self._draw()
            elif event.type == X.ButtonPress and event.detail in _MOUSE_BUTTONS:
                self._on_click()

    def _is_change_of_tray(self, event: Any) -> bool:
        """Whether a new one says that it has taken the selection, or ours has ended."""
        if event.type == X.ClientMessage:
            _, values = event.data
            return bool(values[1] == _selection(self._connection))
        return bool(event.type == X.DestroyNotify and event.window == self._tray)

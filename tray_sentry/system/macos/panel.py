"""An alert under the menu bar's icon. Notification Center takes none from a program that is no signed bundle."""

from collections.abc import Callable
from functools import partial
from typing import Any

import AppKit
import Foundation
from PyObjCTools import AppHelper

from tray_sentry.system.tray import Action, Notice, do_nothing

WIDTH = 380
MARGIN = 14
GAP = 8
INNER_WIDTH = WIDTH - 2 * MARGIN
SECONDS = 20
MAX_SHOWN = 3


class TraySentryButtonTarget(Foundation.NSObject):
    """Objective-C classes share one name space, hence the long name."""

    action: Action

    def pressed_(self, sender: Any) -> None:
        self.action()


def _label(text: str, font: Any) -> Any:
    label = AppKit.NSTextField.wrappingLabelWithString_(text)
    label.setFont_(font)
    label.setSelectable_(False)
    label.setPreferredMaxLayoutWidth_(INNER_WIDTH)
    return label


def _rows_of(buttons: list[Any]) -> list[list[Any]]:
    """As many to a row as fit."""
    rows: list[list[Any]] = []
    used = 0.0
    for button in buttons:
        width = button.fittingSize().width + GAP
        if not rows or used + width > INNER_WIDTH:
            rows.append([])
            used = 0.0
        rows[-1].append(button)
        used += width
    return rows


def _arrange(labels: list[Any], buttons: list[Any]) -> float:
    """From the bottom up, as AppKit counts. Returns the height that they take."""
    rows = [[label] for label in labels] + _rows_of(buttons)
    bottom: float = MARGIN
    for row in reversed(rows):
        left: float = MARGIN
        for view in row:
            size = view.fittingSize()
            width = min(size.width, INNER_WIDTH)
            view.setFrame_(((left, bottom), (width, size.height)))
            left += width + GAP
        bottom += max(view.fittingSize().height for view in row) + GAP
    return bottom - GAP + MARGIN


def _choices(notice: Notice) -> list[tuple[str, Action]]:
    choices = list(notice.buttons)
    if notice.on_click:
        choices.append(("Show", notice.on_click))
    choices.append(("Close", do_nothing))
    return choices


def _window(views: list[Any], height: float) -> Any:
    frame = ((0, 0), (WIDTH, height))
    background = AppKit.NSVisualEffectView.alloc().initWithFrame_(frame)  # It follows dark mode by itself.
    background.setMaterial_(AppKit.NSVisualEffectMaterialPopover)
    background.setState_(AppKit.NSVisualEffectStateActive)
    for view in views:
        background.addSubview_(view)
    window = AppKit.NSPanel.alloc().initWithContentRect_styleMask_backing_defer_(
        frame, AppKit.NSWindowStyleMaskNonactivatingPanel, AppKit.NSBackingStoreBuffered, False
    )
    window.setContentView_(background)
    window.setReleasedWhenClosed_(False)
    window.setHidesOnDeactivate_(False)
    window.setHasShadow_(True)
    window.setLevel_(AppKit.NSStatusWindowLevel)
    window.setCollectionBehavior_(
        AppKit.NSWindowCollectionBehaviorCanJoinAllSpaces | AppKit.NSWindowCollectionBehaviorFullScreenAuxiliary
    )
    return window


class _Panel:
    def __init__(self, notice: Notice, close: Callable[["_Panel"], None]) -> None:
        self.tag = notice.tag
        self._close = close
        self._targets: list[Any] = []  # A button does not keep its target alive.
        labels = [
            _label(notice.title, AppKit.NSFont.boldSystemFontOfSize_(13)),
            _label(notice.body, AppKit.NSFont.systemFontOfSize_(12)),
        ]
        buttons = [self._button(label, action) for label, action in _choices(notice)]
        self.height = _arrange(labels, buttons)
        self.window = _window(labels + buttons, self.height)

    def _button(self, label: str, action: Action) -> Any:
        target = TraySentryButtonTarget.alloc().init()
        target.action = partial(self._press, action)
        self._targets.append(target)
        return AppKit.NSButton.buttonWithTitle_target_action_(label, target, "pressed:")

    def _press(self, action: Action) -> None:
        AppHelper.callAfter(self._close, self)  # Not while its own button is still at work.
        action()


class Panels:
    """They never take the keyboard, and go away by themselves. Call this on the main thread only."""

    def __init__(self, status_item: Any) -> None:
        self._status_item = status_item
        self._shown: list[_Panel] = []

    def show(self, notice: Notice) -> None:
        panel = _Panel(notice, self._close)
        if notice.tag:
            self.withdraw(notice.tag)
        while len(self._shown) >= MAX_SHOWN:
            self._close(self._shown[0])
        self._shown.append(panel)
        self._place()
        panel.window.orderFrontRegardless()
        AppHelper.callLater(SECONDS, self._close, panel)

    def is_showing(self, tag: str) -> bool:
        return any(panel.tag == tag for panel in self._shown)

    def withdraw(self, tag: str) -> None:
        for panel in list(self._shown):
            if panel.tag == tag:
                self._close(panel)

    def close_all(self) -> None:
        for panel in list(self._shown):
            self._close(panel)

    def _close(self, panel: _Panel) -> None:
        if panel in self._shown:
            self._shown.remove(panel)
            panel.window.close()
            self._place()

    def _place(self) -> None:
        """An icon that the notch hides has no screen, and then the corner serves."""
        icon = self._status_item.button().window()
        screen = icon.screen() if icon else None
        room = (screen or AppKit.NSScreen.mainScreen()).visibleFrame()
        left = room.origin.x + room.size.width - WIDTH - GAP
        if screen:
            under_the_icon = icon.frame().origin.x - WIDTH / 2
            left = max(room.origin.x, min(left, under_the_icon))
        top = room.origin.y + room.size.height - GAP
        for panel in self._shown:
            panel.window.setFrameTopLeftPoint_((left, top))
            top -= panel.height + GAP

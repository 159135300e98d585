"""Pointing terminals' start folders at the canonical home, and back."""

from dataclasses import dataclass

from tray_sentry import system
from tray_sentry.core.text import plain, short_path
from tray_sentry.errors import Refused, describe, for_each
from tray_sentry.state import ledger, refuse_in_demo
from tray_sentry.storage import files
from tray_sentry.system.start_folder import StartFolder


@dataclass
class Offer:
    setting: StartFolder
    home: str
    current: str | None = None
    before: bytes | None = None
    after: bytes | None = None
    """None if it is already right, or has to be changed by hand."""
    obstacle: str = ""

    def describe(self) -> str:
        name = self.setting.terminal
        if self.current == self.home:
            return f"{name} already starts in {short_path(self.home)}."
        if self.after is None:
            why = f" is left alone, because {self.obstacle}." if self.obstacle else ":"
            return f"{name}{why} {plain(self.setting.steps.replace('{}', self.home))}"
        where = f" in {short_path(str(self.setting.path))}" if self.setting.path else ""
        current = short_path(self.current or "its default folder")
        return f"{name} starts in {current}. Set it to {short_path(self.home)}{where}."


def offers(home: str) -> list[Offer]:
    found = [Offer(setting, home) for setting in system.current().start_folders()]
    for offer in found:
        try:
            offer.before = offer.setting.read()
            offer.current = offer.setting.get(offer.before)
            if offer.setting.path and not files.may_change(offer.setting.path):
                raise ValueError("its settings are read-only")
            offer.after = None if offer.current == home else offer.setting.put(offer.before, home)
        except (OSError, ValueError) as error:
            offer.obstacle = describe(error)
    return found


def accept(offer: Offer) -> str:
    assert offer.after is not None
    refuse_in_demo("change your terminal")
    name = offer.setting.terminal
    earlier = ledger.entries(ledger.TERMINAL).get(name, {})
    original = earlier["original"] if earlier.get("ours") == offer.current and earlier else offer.current
    ledger.change(
        ledger.TERMINAL, name, offer.before, offer.after, offer.setting.write, original=original, ours=offer.home
    )
    return f"{name} now starts in {short_path(offer.home)}. Uninstalling restores the earlier setting."


def restore() -> None:
    """Leaves a setting that the user has changed since."""
    changed = ledger.entries(ledger.TERMINAL)
    settings = system.current().start_folders() if changed else []
    for_each([setting for setting in settings if setting.terminal in changed], _restore)


def _restore(setting: StartFolder) -> None:
    entry = ledger.entries(ledger.TERMINAL)[setting.terminal]

    def piecemeal(data: bytes) -> bytes:
        return setting.put(data, entry["original"]) if setting.get(data) == entry["ours"] else data

    try:
        current = setting.read()
        piecemeal(current or b"")  # Raises if it is not safe to write now.
        ledger.take_back(ledger.TERMINAL, setting.terminal, current, setting.write, piecemeal)
    except ValueError as error:
        raise Refused(f"{setting.terminal}'s start folder was not restored, because {error}.") from None

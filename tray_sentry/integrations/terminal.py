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
            steps = plain(self.setting.steps.replace("{}", self.home))
            if self.obstacle:
                return f"{name} is left alone, because {self.obstacle}. {steps}"
            return f"{name}: {steps}"
        where = f" in {short_path(str(self.setting.path))}" if self.setting.path else ""
        current = short_path(self.current or "its default folder")
        return f"{name} starts in {current}. Set it to {short_path(self.home)}{where}."


def offers(home: str) -> list[Offer]:
    return [_offer(setting, home) for setting in system.current().start_folders()]


def _offer(setting: StartFolder, home: str) -> Offer:
    offer = Offer(setting, home)
    try:
        offer.before = setting.read()
        offer.current = setting.get(offer.before)
        if setting.path and not files.may_change(setting.path):
            offer.obstacle = "its settings are read-only"
        elif offer.current != home:
            offer.after = setting.put(offer.before, home)
    except (OSError, ValueError) as error:
        offer.obstacle = describe(error)
    return offer


def accept(offer: Offer) -> str:
    assert offer.after is not None
    refuse_in_demo("change your terminal")
    name = offer.setting.terminal
    earlier = ledger.entries(ledger.TERMINAL).get(name, {})
    original = offer.current
    if earlier and earlier.get("ours") == offer.current:  # We set that, so the user's own is the one before it.
        original = earlier["original"]
    ledger.change(
        ledger.TERMINAL, name, offer.before, offer.after, offer.setting.write, original=original, ours=offer.home
    )
    return f"{name} now starts in {short_path(offer.home)}. Uninstalling restores the earlier setting."


def restore() -> None:
    """Leaves a setting that the user has changed since."""
    changed = ledger.entries(ledger.TERMINAL)
    if not changed:
        return
    settings = [setting for setting in system.current().start_folders() if setting.terminal in changed]
    for_each(settings, _restore)


def _restore(setting: StartFolder) -> None:
    entry = ledger.entries(ledger.TERMINAL)[setting.terminal]

    def piecemeal(data: bytes) -> bytes:
        if setting.get(data) != entry["ours"]:
            return data
        return setting.put(data, entry["original"])

    try:
        current = setting.read()
        piecemeal(current or b"")  # Raises if it is not safe to write now.
        ledger.take_back(ledger.TERMINAL, setting.terminal, current, setting.write, piecemeal)
    except ValueError as error:
        raise Refused(f"{setting.terminal}'s start folder was not restored, because {error}.") from None

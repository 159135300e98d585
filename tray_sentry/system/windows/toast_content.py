"""What a Windows notification holds. Its buttons can only open links, so each action gets a token for one."""

import secrets
from collections import deque
from xml.etree import ElementTree

from tray_sentry.system.names import registered_name
from tray_sentry.system.tray import Action, Notice, Tone, do_nothing, icon_file

MAX_BUTTONS = 5
_MAX_REMEMBERED = 20
"""As many as Windows keeps of one program's in its notification centre."""


def _toast_of(notice: Notice) -> ElementTree.Element:
    toast = ElementTree.Element("toast")
    visual = ElementTree.SubElement(toast, "visual")
    binding = ElementTree.SubElement(visual, "binding", template="ToastGeneric")
    for text in (notice.title, notice.body):
        ElementTree.SubElement(binding, "text").text = text
    if notice.tone is Tone.WARNING:
        ElementTree.SubElement(binding, "image", placement="appLogoOverride", src=str(icon_file(notice.tone.value)))
    return toast


def without_links(notice: Notice) -> str:
    """For a process that will not be there to follow one."""
    return ElementTree.tostring(_toast_of(notice), "unicode")


class Links:
    """A token works once, and ends all of its notification's."""

    def __init__(self) -> None:
        self._notices: deque[dict[str, Action]] = deque(maxlen=_MAX_REMEMBERED)

    def take(self, token: str) -> Action | None:
        for actions in self._notices:
            if token in actions:
                self._notices.remove(actions)
                return actions[token]
        return None

    def xml_for(self, notice: Notice) -> str:
        actions: dict[str, Action] = {}

        def link(action: Action) -> str:
            token = secrets.token_hex(16)
            actions[token] = action
            return f"{registered_name()}:{token}"

        toast = _toast_of(notice)
        toast.set("activationType", "protocol")
        toast.set("launch", link(notice.on_click or do_nothing))
        if notice.buttons:
            row = ElementTree.SubElement(toast, "actions")
            for label, action in notice.buttons[:MAX_BUTTONS]:
                ElementTree.SubElement(row, "action", content=label, activationType="protocol", arguments=link(action))
        self._notices.append(actions)
        return ElementTree.tostring(toast, "unicode")

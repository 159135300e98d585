"""What a Windows notification holds, and its links. These run anywhere."""

import os
from xml.etree import ElementTree

import pytest

from tray_sentry.state import inbox
from tray_sentry.system.tray import Notice, Tone
from tray_sentry.system.windows.toast_content import Links


def test_text_stays_text_and_each_link_holds_only_a_token_that_works_once():
    links, body = Links(), '<image src="x"/> & é'
    toast = ElementTree.fromstring(links.xml_for(Notice("Title", body, min, [("A <b>", max), ("B", sum)])))
    assert [text.text for text in toast.iter("text")] == ["Title", body]
    first, second = toast.iter("action")
    assert first.get("content") == "A <b>"
    assert {each.get("activationType") for each in (toast, first, second)} == {"protocol"}
    tokens = [each.get("arguments").removeprefix("tray-sentry:") for each in (first, second)]
    assert links.take("0" * 32) is None
    assert [links.take(token) for token in (tokens[0], *tokens)] == [max, None, None]


@pytest.mark.parametrize(
    "words", [["tray-sentry:quit"], ["tray-sentry:../quit"], [f"tray-sentry:{'a' * 32}", "--help"]]
)
def test_a_link_can_ask_for_nothing_else(world, words):
    lock = inbox.DAEMON.claim()
    assert world.cli("follow-link", "--", *words, code=None).exit_code
    assert inbox.DAEMON.take() == {}
    lock.release()


@pytest.mark.parametrize(("tone", "images"), [(Tone.WARNING, ["notice.png"]), (Tone.GOOD, [])])
def test_only_a_warning_has_the_warning_icon(tone, images):
    toast = ElementTree.fromstring(Links().xml_for(Notice("Title", "Body", tone=tone)))
    assert [os.path.basename(image.get("src")) for image in toast.iter("image")] == images

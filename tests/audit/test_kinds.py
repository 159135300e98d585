import json
import re
import time
from pathlib import Path

import pytest

import tray_sentry
from tray_sentry.actions import offers
from tray_sentry.audit.advice import Advice
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import MEANINGS, Kind, Remedy
from tray_sentry.core import memory_loss, messages
from tray_sentry.core.memory_loss import LossKind, MemoryLoss
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state.notices import Topic


def finding_of(kind):
    loss = MemoryLoss(kind, folder="/w/{new}", source="/w/old", count=2)
    return Finding(Kind.MOVED_PROJECT, [loss.folder], "", Advice(), loss=loss)


def test_every_kind_has_a_row():
    assert set(MEANINGS) == set(Kind)
    assert {value for value in vars(memory_loss).values() if isinstance(value, LossKind)} == set(memory_loss.KINDS)


def test_every_remedy_has_a_button():
    pytest.importorskip("tkinter")
    from tray_sentry.window.finding_buttons import BY_REMEDY

    assert set(BY_REMEDY) == set(Remedy)


@pytest.mark.parametrize("kind", memory_loss.KINDS, ids=lambda kind: kind.name)
def test_every_loss_has_a_cause_a_command_and_a_fix(kind):
    finding = finding_of(kind)
    assert "2 notes" in messages.loss_cause(finding.loss)
    assert "{new}" in messages.loss_command(finding.loss)
    assert offers.fixes_for(finding)


def test_an_unknown_cure_is_not_taken_for_a_merge():
    kind = LossKind(**vars(memory_loss.UNLOADED) | {"cure": "set apart"})
    with pytest.raises(KeyError):
        offers.fixes_for(finding_of(kind))


def test_a_dismissal_of_all_expiring_sessions_covers_those_that_were_expiring_then(world):
    world.write(world.settings, '{"cleanupPeriodDays": 30}')
    world.session(world.elsewhere, age=28 * 86400)
    later = world.session(world.elsewhere, age=26 * 86400)
    (finding,) = world.json("audit")["findings"]
    with Catalog() as catalog:
        catalog.notices.set_time(Topic.DISMISSED_FINDING, [finding["id"]], time.time() - 2 * 86400)
    (finding,) = world.json("audit")["findings"]
    assert "1 session " in finding["message"]
    assert later.stem[:8] in finding["message"]


def test_a_merge_passes_on_a_kind_and_keys_from_a_later_release(world):
    row = {"kind": "new-kind", "message": "Something new.", "more": [1]}
    path = world.write(world.root / "a.json", json.dumps(world.json("audit") | {"findings": [row]}))
    assert world.json("audit", "--merge", path)["findings"] == [row | {"machine": "BOX"}]
    assert "Finding (BOX, new-kind)" in world.cli("audit", "--merge", path).stdout


def test_no_module_asks_which_kind_a_loss_or_finding_is():
    comparison = re.compile(r"(loss|finding)\.kind (==|!=|is|in|not in) ")
    sources = Path(tray_sentry.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if comparison.search(path.read_text("utf-8"))] == []

"""The files that were announced as not loaded, for as long as that is so. The review does not read load records."""

import json
import time
from typing import NamedTuple

from tray_sentry.audit.checks import not_loaded
from tray_sentry.audit.findings import Dismissals, Finding
from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Step
from tray_sentry.sessions import loading
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state.notices import Topic


class _Announced(NamedTuple):
    profile: str
    folder: str
    finding_id: str


def add(context: Context, folder: str, finding: Finding) -> None:
    key = json.dumps(_Announced(finding.profile, folder, finding.id))
    context.catalog.notices.set_time(Topic.ANNOUNCED_LOSS, [key], time.time())
    context.announced_losses[finding.id] = finding


def look_again_in(context: Context, step: Step, folder: str) -> None:
    """For a folder where a session has just loaded its files."""
    keys = context.catalog.notices.times(Topic.ANNOUNCED_LOSS)
    if any(_Announced(*json.loads(key)).folder == folder for key in keys):
        look_again(context, step)


def look_again(context: Context, step: Step) -> None:
    notices = context.catalog.notices
    standing = {}
    for key in notices.times(Topic.ANNOUNCED_LOSS):
        announced = _Announced(*json.loads(key))
        if not context.catalog.profile(announced.profile).is_answering:
            continue
        if finding := _as_it_is_now(context.catalog, announced):
            standing[finding.id] = finding
        else:
            notices.forget(Topic.ANNOUNCED_LOSS, [key])
    context.announced_losses = standing


def _as_it_is_now(catalog: Catalog, announced: _Announced) -> Finding | None:
    profile = catalog.profile(announced.profile)
    places = not_loaded.places_of(profile, announced.folder)
    comparison = loading.latest_in(*places) if places else None
    if comparison is None:
        return None
    for finding in not_loaded.findings_of(profile, [comparison]):
        if finding.id == announced.finding_id and not Dismissals(catalog.notices).cover(finding):
            return finding
    return None

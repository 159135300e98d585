"""Folders that have a history for each of several paths."""

import os
from collections import defaultdict
from collections.abc import Iterator

from tray_sentry.audit.advice import Advice
from tray_sentry.audit.checks.facts import Facts, some_of
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import Kind
from tray_sentry.core import rule
from tray_sentry.core.paths import Key


def find(facts: Facts) -> Iterator[Finding]:
    for by_bucket in _spellings(facts):
        folders = sorted(by_bucket.values())
        if len(folders) < 2 or facts.explained.intersection(folders):
            continue
        buckets = [os.path.join(facts.layout.projects, bucket) for bucket in sorted(by_bucket)]
        yield Finding(
            kind=Kind.SPLIT_STORE,
            paths=folders + buckets,
            cause=f"{some_of(folders)} are the same folder, but each path has its own history and memory.",
            advice=Advice("Always start it by the same path.", "`tray-sentry relink OLD NEW` joins the two."),
            concerns_home=any(facts.status(folder) == rule.HOME for folder in folders),
            items=folders,
        )


def _spellings(facts: Facts) -> list[dict[str, str]]:
    """For each real folder, the path that each of its buckets stands for."""
    spellings: defaultdict[Key, dict[str, str]] = defaultdict(dict)
    for row in facts.origins:
        if not row.folder or not row.recorded:
            continue
        start = facts.starts[row.folder]
        if start.status == rule.ALLOWED:
            continue
        key = facts.key(row.folder) if start.status == rule.FOREIGN else start.place.real_key
        spellings[key][row.bucket] = row.folder
    return list(spellings.values())

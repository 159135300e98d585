"""The daemon's look at every project: it renews the list of them, and finds what is wrong with their memory."""

import pickle
import subprocess

from tray_sentry.audit import survey
from tray_sentry.audit.findings import Finding
from tray_sentry.errors import Refused
from tray_sentry.integrations import program
from tray_sentry.sessions import project_list
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.system.processes import spawn


def findings(catalog: Catalog) -> list[Finding]:
    return survey.find(catalog, homes_only=True)


def as_bytes() -> bytes:
    """What `in_another_process` reads."""
    with Catalog() as catalog:
        for profile in catalog.answering:
            with profile.contained():
                profile.avoid_private_areas()
                profile.scanner.list_buckets()
                profile.read_running()
        project_list.record_every_profile(catalog)
        return pickle.dumps((findings(catalog), catalog.failures.problems()))


def in_another_process() -> tuple[list[Finding], list[str]]:
    """The findings and the failures. For thousands of folders that takes seconds, and memory that would stay."""
    with spawn(program.command("review"), stdout=subprocess.PIPE) as process:
        data = process.communicate()[0]
    if process.returncode:
        raise Refused(f"The process that does that ended with {process.returncode}.")
    found: tuple[list[Finding], list[str]] = pickle.loads(data)
    return found

"""The projects whose memory the plugin has added to a session. This is the one record of that: a flag by session id."""

from tray_sentry.core import flags, rule
from tray_sentry.core.checker import FolderChecker
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import slug
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.quickjson import load_object

MAX_PROJECTS = 5


class AddedMemory:
    def __init__(self) -> None:
        self.projects: dict[str, str] = {}
        """Each home, with the `held_memory.fingerprint` that its memory had when it was added."""
        self.declined: list[str] = []
        """Homes that were offered in vain."""
        self.is_followed = False
        """Whether the plugin adds a project's memory when the session touches its files."""
        self.has_taken_over = False
        """Of a fork: whether `projects` has what its parent was given."""

    @property
    def is_full(self) -> bool:
        return len(self.projects) >= MAX_PROJECTS


def read(own: OwnFiles, session_id: str) -> AddedMemory:
    text = Flags(own, flags.ADDED_MEMORY).text_of(slug(session_id))
    record = load_object(text.encode("ascii", "replace"))
    added = AddedMemory()
    if isinstance(record.get("projects"), dict):
        added.projects = record["projects"]
    if isinstance(record.get("declined"), list):
        added.declined = record["declined"]
    added.is_followed = record.get("is_followed") is True
    added.has_taken_over = record.get("has_taken_over") is True
    return added


def write(own: OwnFiles, session_id: str, added: AddedMemory) -> None:
    import json  # Costly, and the hook only reads.

    Flags(own, flags.ADDED_MEMORY).set(slug(session_id), json.dumps(vars(added)))


def homes_by_fingerprint(own: OwnFiles) -> dict[str, str]:
    """Of all that any session was given."""
    homes = {}
    for session_id in Flags(own, flags.ADDED_MEMORY).names():
        for home, fingerprint in read(own, session_id).projects.items():
            homes[fingerprint] = home
    return homes


def applied_to(verdict: rule.Verdict, added: AddedMemory, checker: FolderChecker) -> rule.Verdict:
    """The verdict on a session that has these memories besides its own."""
    if not added.projects:
        return verdict
    return rule.with_added_memory(verdict, [checker.place(home) for home in added.projects])

"""Following a project that was moved, and listing notes in an index."""

import os
import time

from tray_sentry.actions.moves.preview import Preview
from tray_sentry.core.folder_moves import Guess
from tray_sentry.core.layout import SLUG_LENGTH, dashed
from tray_sentry.core.text import short_path
from tray_sentry.errors import NothingToRelink, Refused
from tray_sentry.rescue import list_notes, relink
from tray_sentry.rescue.plan import Plan
from tray_sentry.sessions import project_list
from tray_sentry.sessions.catalog import Catalog

FULL_CARRIES = relink.FULL_CARRIES
FULL_OPENS = relink.FULL_OPENS


class OnlyAGuess(Refused):
    """Nothing proves where a project came from. A person must look at the preview, or name both paths."""

    def __init__(self, guess: Guess) -> None:
        super().__init__(guess.text, guess.command)
        self.guess = guess


def preview_relink(catalog: Catalog, old: str, new: str, full: bool = False) -> Preview:
    """`full` needs the user's consent to open what FULL_OPENS names."""
    if not os.path.isabs(new):
        raise Refused("Enter the folder's whole new path.")
    return Preview(catalog, lambda fresh: relink.plan(fresh.profiles, old, new, full), _note_where_projects_are)


def _note_where_projects_are(catalog: Catalog, plan: Plan) -> None:
    """So that the next move is noticed, also where no daemon runs."""
    for profile in catalog.answering:
        with profile.contained("list the projects of"):
            profile.forget_verdicts()
            project_list.record_use(profile, dict.fromkeys(plan.new_folders, time.time()))


def scan_for_relink(catalog: Catalog, old: str, new: str) -> None:
    """`catalog` must be one that keeps nothing. A bucket of the project has the old folder's name in its own."""
    old_name = old.replace("\\", "/").rstrip("/").rpartition("/")[2]
    spelt = dashed(old_name).lower() if old.isascii() else ""
    for profile in catalog.profiles:
        if not profile.checker.known.at(new):  # Otherwise the project that was there before may move too.
            profile.scanner.focus = lambda bucket: spelt in bucket.lower() or len(bucket) > SLUG_LENGTH
    catalog.refresh()


def moved_from(catalog: Catalog, new: str) -> tuple[str, str]:
    """Where the project that holds `new` was before, and where it is."""
    for profile in catalog.profiles:
        loss = profile.checker.verdict(new).memory_loss
        if loss and loss.kind.has_moved:
            return loss.source, loss.folder
    for profile in catalog.profiles:
        if guess := profile.checker.guessed_move(profile.checker.verdict(new)):
            raise OnlyAGuess(guess)
    hint = "Give both paths: `tray-sentry relink OLD NEW`."
    raise NothingToRelink(f"{short_path(new)} is not known to have moved.", hint)


def preview_listing(catalog: Catalog, profile: str, memory_dir: str, notes: list[str]) -> Preview:
    return Preview(catalog, lambda fresh: list_notes.plan(fresh.profile(profile), memory_dir, notes))

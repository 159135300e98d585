"""Where the latest conversation of a folder was moved to. `claude -c` there opens an older one, and says nothing."""

import os

from tray_sentry.core import commands, flags
from tray_sentry.core.flags import Flags
from tray_sentry.core.layout import Layout, slug
from tray_sentry.core.messages import TAG
from tray_sentry.core.own_files import OwnFiles
from tray_sentry.core.text import quoted, short_path


class Departure:
    def __init__(self, session_id: str, home: str) -> None:
        self.session_id = session_id
        self.home = home


def flag_text(departure: Departure) -> str:
    return f"{departure.session_id}\0{departure.home}"


def is_the_latest(layout: Layout, folder: str, modified: float, leaving: set[str]) -> bool:
    """Whether `claude -c` in that folder would have opened a transcript of that time, and none of those that stay."""
    try:
        with os.scandir(layout.history_dir(folder)) as entries:
            for entry in entries:
                name, extension = os.path.splitext(entry.name)
                stays = extension == ".jsonl" and name not in leaving and not name.startswith("agent-")
                if stays and entry.stat().st_mtime > modified:
                    return False
    except OSError:
        pass
    return True


def take(own: OwnFiles, layout: Layout, folder: str) -> Departure | None:
    """It is told once. None if that conversation is no longer where it went."""
    departed = Flags(own, flags.DEPARTED)
    name = flags.bucket_name(layout.root, slug(folder))
    session_id, _, home = departed.text_of(name).partition("\0")
    if not home:
        return None
    departed.clear(name)
    if not os.path.isfile(os.path.join(layout.history_dir(home), f"{session_id}.jsonl")):
        return None
    return Departure(session_id, home)


def line(departure: Departure, layout: Layout) -> str:
    command = commands.claude_in(departure.home, departure.session_id, layout.config_dir)
    return (
        f"{TAG} NOTE: This folder's latest conversation was moved to {quoted(short_path(departure.home))}, and this is "
        f"an older one. To go on with that one, exit and run `{command}`."
    )

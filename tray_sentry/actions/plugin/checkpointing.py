"""What a session that gets a project's memory is told of its checkpoints, as it would be at a start there."""

from tray_sentry import state
from tray_sentry.actions.plugin.exchange import Exchange
from tray_sentry.core import crashes
from tray_sentry.core.checkpoints import Checkpoints
from tray_sentry.core.layout import Place
from tray_sentry.core.messages import TAG
from tray_sentry.state import prefs


def _of(exchange: Exchange, place: Place) -> Checkpoints | None:
    verdict = exchange.profile.verdicts.assess(place.path).verdict
    if not (verdict and prefs.load().checkpoints):
        return None
    return Checkpoints(verdict, exchange.profile.checker, state.own_files())


def name_them(exchange: Exchange, place: Place) -> None:
    if checkpoints := _of(exchange, place):
        exchange.tell(checkpoints.pointer())


def name_them_and_crashes(exchange: Exchange, place: Place) -> None:
    checkpoints = _of(exchange, place)
    if checkpoints is None:
        return
    for_person, for_model = checkpoints.after_crashes(is_script=False)
    if for_person:
        exchange.say(for_person.removeprefix(f"{TAG} NOTE: "))
    exchange.tell(for_model)
    exchange.tell(checkpoints.pointer())


def follow_the_move(exchange: Exchange) -> None:
    """So that the right folder is named if it dies before its next prompt."""
    place = exchange.profile.verdicts.place(exchange.question.root)
    crashes.follow_move(state.own_files(), exchange.question.id, place)

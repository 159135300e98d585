"""Problems and findings: each is told once, when it first appears, and again only after it has been away."""

import time
from collections.abc import Iterable

from tray_sentry.daemon.context import Context
from tray_sentry.state.notices import Topic


class NotifyOnce:
    def __init__(self, context: Context, topic: Topic, delay: float) -> None:
        """A concern must last for `delay` seconds, so that a file caught in mid-save alarms no one."""
        self._context = context
        self._topic = topic
        self._delay = delay
        self._since: dict[str, float] = {}
        self._told = set(context.catalog.notices.times(topic))

    def to_tell(self, present: Iterable[str], uptime: float, is_settled: bool = True) -> list[str]:
        """Until `is_settled`, a concern that is absent may just not have been noticed again yet."""
        notices = self._context.catalog.notices
        self._since = {key: self._since.get(key, uptime) for key in present}
        if is_settled:
            gone = self._told - self._since.keys()
            notices.forget(self._topic, gone)
            self._told -= gone
        lasting = [key for key, since in self._since.items() if uptime - since >= self._delay]
        due = [key for key in lasting if key not in self._told]
        notices.set_time(self._topic, due, time.time())
        self._told.update(due)
        return due

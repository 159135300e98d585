"""Running the action behind a menu line or a button, without holding up the tray's own thread."""

import threading
from collections.abc import Callable
from functools import partial

from tray_sentry.actions import history, offers, processes, sessions
from tray_sentry.actions.offers import Offer, Selection
from tray_sentry.actions.result import Result
from tray_sentry.audit.findings import Finding
from tray_sentry.audit.kinds import Remedy
from tray_sentry.daemon.context import Context
from tray_sentry.sessions.catalog import Catalog
from tray_sentry.state import log
from tray_sentry.system.tray import Action


class Clicks:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.quit = context.stop

    def _run(self, action: Callable[[Catalog], Result], catalog: Catalog) -> None:
        try:
            result = action(catalog)
        except Exception as error:
            self._context.reporter.message("That did not work", log.explain(error))
            return
        if result.warnings or result.failures:
            self._context.reporter.outcome(result)

    def to(self, action: Callable[[Catalog], Result], is_slow: bool = False) -> Action:
        """What a click calls."""
        job = partial(self._run, action)
        if is_slow:
            return lambda: threading.Thread(target=job, args=[self._context.catalog], daemon=True).start()
        return lambda: self._context.submit(job)

    def to_offer(self, offer: Offer, selection: Selection) -> Action:
        return self.to(lambda catalog: offer.run(catalog, selection), offer.is_slow)

    def for_finding(self, finding: Finding) -> list[tuple[str, Action]]:
        """Each fix that takes one click, and then Dismiss."""
        buttons = [(fix.label, self.to(fix.run, is_slow=True)) for fix in offers.fixes_for(finding)]
        if Remedy.KEEP_HISTORY in finding.meaning.remedies:
            buttons.append((history.BUTTON, self.to(history.keep_apart, is_slow=True)))
        buttons.append(("Dismiss", self.to(partial(sessions.dismiss_shown, shown=finding))))
        return buttons

    def to_finding(self, finding: Finding) -> Action:
        return self.to_window("projects", "--finding", finding.id)

    def to_window(self, page: str, *arguments: str) -> Action:
        return self.to(lambda catalog: processes.open_window(page, *arguments), is_slow=True)

"""What other processes and threads have asked of the worker."""

from tray_sentry.actions.result import Result
from tray_sentry.core import messages
from tray_sentry.daemon.context import Context
from tray_sentry.daemon.job import Depth, Step
from tray_sentry.state import inbox


def take(context: Context, step: Step) -> None:
    context.inbox_watch.ensure()
    requests = inbox.DAEMON.take()
    if inbox.QUIT in requests:
        context.stop()
        return
    for request in requests:
        _answer(context, step, request)
    while context.clicks:
        click = context.clicks.popleft()
        click(context.catalog)
        step.deepen(Depth.REVIEW)
    while context.news:
        news = context.news.popleft()
        news()


def _answer(context: Context, step: Step, request: str) -> None:
    if request == inbox.REFRESH:
        step.is_answer_awaited = True
        step.deepen(Depth.REVIEW)
    elif request == inbox.TEST_NOTIFICATION:
        title, body = messages.TEST_NOTICE
        context.reporter.outcome(Result(title, [body]))
    elif request.startswith(inbox.LINK):
        context.reporter.follow_link(request.removeprefix(inbox.LINK))

"""The daemon's news for `status --follow`, which is the same whether or not notifications are held."""

from tray_sentry.audit.findings import TITLES, Finding
from tray_sentry.core.text import short_path
from tray_sentry.sessions.session import Session, session_label
from tray_sentry.state import event_feed
from tray_sentry.state.event_feed import Event


def _add_about(kind: str, session: Session, text: str) -> None:
    facts = {"event": kind, **session.as_json(), "title": None}  # A title can be a prompt, which is never stored.
    event_feed.add(Event(facts, f"{session_label(session.id)} {text}."))


def session_started(session: Session) -> None:
    _add_about("session", session, f"started in the wrong folder: {short_path(session.folder)}")


def project_found(session: Session) -> None:
    _add_about("project", session, f"works in {short_path(session.project)}, but started elsewhere")


def finding_appeared(finding: Finding) -> None:
    event_feed.add(Event({"event": "finding", **finding.as_json()}, f"{TITLES[finding.kind]}. {finding.message}"))

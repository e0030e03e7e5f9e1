"""Verbs about signing in to the dashboard: invitations, and the browser sessions that they start."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from crewboard.access import sign_in
from crewboard.access.session import Session
from crewboard.board import credentials, people
from crewboard.board.credentials import Kind
from crewboard.calls.parameters import Duration, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain import clock
from crewboard.domain.errors import Invalid, NotFound
from crewboard.rendering.style import Style, line, table
from crewboard.settings.config_files import read_text
from crewboard.verbs.tokens import User, lifetime


@dataclass
class Invitation:
    user: str
    link: str
    expires_at: float

    def __str__(self) -> str:
        lines = [
            self.link,
            f"Give {self.user} this link. It signs one browser in, until {clock.local(self.expires_at)}.",
        ]
        if urlsplit(self.link).hostname in ("127.0.0.1", "::1", "localhost"):
            lines.append("Its address works only on this machine, or through a tunnel. --url gives it another.")
        return "\n".join(lines)


@verb("users invite", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.CREW)
def invite(session: Session, name: User, *, expires: Duration = "3d", url: str | None = None) -> Invitation:
    """Print a link that signs a person in to the dashboard. It works once, and replaces their unused link.

    Args:
        name: The person.
        expires: How long the link works.
        url: The dashboard's address, as they reach it. Otherwise the first of the setting dashboard_hosts, or else
            where the dashboard last ran.
    """
    seconds = lifetime(expires)
    address = _checked(url) if url else _usual_address(session)
    with session.home_write() as tx:
        person = people.find(tx, name)
        for unused in credentials.working(tx, Kind.INVITE, person.name):
            credentials.end(tx, unused)
        expires_at = tx.now + seconds
        _, secret = sign_in.issue(tx, Kind.INVITE, person.name, expires_at=expires_at)
    return Invitation(person.name, f"{address}/join/{secret}", expires_at)


def _checked(url: str) -> str:
    found = re.fullmatch(r"(https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?)/?", url.strip(), re.IGNORECASE)
    if not found:
        raise Invalid("--url takes the dashboard's address with no path, such as https://board.example.com.")
    return found[1]


def _usual_address(session: Session) -> str:
    if session.settings.dashboard_hosts:
        return f"https://{session.settings.dashboard_hosts[0]}"
    return read_text(session.home.dashboard_address).strip() or "http://127.0.0.1:9119"


@dataclass
class BrowserSession:
    id: str
    user: str
    browser: str
    created_at: float
    expires_at: float
    used_at: float  # to the minute


def _render(found: Sequence[BrowserSession], style: Style) -> Iterator[str]:
    rows = [
        [
            one.id,
            one.user,
            f"used {clock.local(one.used_at)}",
            f"expires {clock.local(one.expires_at)}",
            line(one.browser),
        ]
        for one in found
    ]
    return table(rows, style) if rows else iter(["Nobody is signed in. To invite someone: kanban users invite NAME"])


@verb(
    "sessions list",
    permission=Permission.ADMIN,
    reads=True,
    surfaces=ON_HOST,
    section=Section.CREW,
    aliases=["sessions ls"],
    render=_render,
    is_group_default=True,
)
def list_sessions(session: Session, *, user: User | None = None) -> list[BrowserSession]:
    """List the browsers in which people are signed in.

    Args:
        user: Only this person's.
    """
    with session.home_read() as tx:
        found = credentials.working(tx, Kind.SESSION, people.find(tx, user).name if user else None)
    return [
        BrowserSession(one.id, one.person, one.name, one.created_at, one.expires_at or 0, one.used_at or one.created_at)
        for one in found
    ]


@verb("sessions rm", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.CREW)
def remove_session(session: Session, session_id: Annotated[str, Traits("SESSION")]) -> str:
    """Sign one browser out, at once.

    Args:
        session_id: Its id in `kanban sessions`.
    """
    with session.home_write() as tx:
        found = next(
            (one for one in credentials.working(tx, Kind.SESSION) if one.id == session_id.strip().lower()), None
        )
        if not found:
            raise NotFound("No session has that id. `kanban sessions` lists them.")
        credentials.end(tx, found)
    return f"Signed {found.person} out of that browser."

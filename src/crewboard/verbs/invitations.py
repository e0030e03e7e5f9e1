"""The verb that makes a link with which a person signs in to the dashboard."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from crewboard.access import sign_in
from crewboard.access.session import Session
from crewboard.board import credentials, people
from crewboard.board.credentials import Kind
from crewboard.calls.parameters import Duration
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain import clock
from crewboard.domain.errors import Invalid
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

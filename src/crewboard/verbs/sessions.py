"""Verbs about the browsers in which people are signed in to the dashboard."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

from crewboard.access.session import Session
from crewboard.board import credentials, people
from crewboard.board.credentials import Kind
from crewboard.calls.parameters import Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain import clock
from crewboard.domain.errors import NotFound
from crewboard.rendering.style import Style, line, table
from crewboard.verbs.tokens import User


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

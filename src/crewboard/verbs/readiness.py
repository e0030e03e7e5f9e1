"""The verb behind the light in the dashboard's top bar."""

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission
from crewboard.services import readiness


@verb("dashboard-readiness", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def board_readiness(session: Session) -> readiness.Readiness:
    """Say whether this board's profiles could take a card now."""
    return readiness.of(session)

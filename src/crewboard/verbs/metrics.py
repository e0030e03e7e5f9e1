"""The verb behind `/metrics`."""

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.board.queries import figures
from crewboard.board.queries.figures import Figures as Figures
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission


@verb("dashboard-metrics", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def metrics(session: Session) -> Figures:
    """Return the board's queues, runs, spend and outages, as far as the caller may see them."""
    with session.read() as tx:
        return figures.read(tx)

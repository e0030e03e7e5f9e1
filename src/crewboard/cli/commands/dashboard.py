"""`kanban dashboard`."""

from crewboard.access.session import Session
from crewboard.calls.registry import verb
from crewboard.calls.verb import TERMINAL_ONLY, Permission, Section


@verb(permission=Permission.ADMIN, surfaces=TERMINAL_ONLY, section=Section.CREW, rank=2, serves=True)
def dashboard(session: Session, *, port: int | None = None, host: str = "127.0.0.1", no_open: bool = False) -> None:
    """Serve the dashboard and the HTTP API until Ctrl-C. With no gateway, it also dispatches cards.

    Args:
        port: Otherwise 9119, or any free one if that is taken.
        host: The address to listen on.
        no_open: Do not open a browser.
    """
    from crewboard.gateway.web_server import serve

    serve(session, host, port, show=not no_open)

"""`kanban mcp`."""

from crewboard.access.session import Session
from crewboard.calls.registry import Access, verb


@verb(access=Access.WORKER)
def mcp(session: Session) -> None:
    """Serve the board to an editor's agent over MCP, on standard input and output.

    Inside a run, it offers only that run's tools.
    """
    from crewboard.mcp.server import serve

    serve(session)

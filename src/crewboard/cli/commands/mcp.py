"""`kanban mcp`."""

from crewboard.access.session import Session
from crewboard.calls.registry import verb
from crewboard.calls.verb import TERMINAL_ONLY, Permission, Section


@verb(permission=Permission.READ, for_runs=True, surfaces=TERMINAL_ONLY, section=Section.CREW, rank=3)
def mcp(session: Session) -> None:
    """Serve the board to an editor's agent over MCP, on standard input and output.

    Inside a run, it offers only that run's tools.
    """
    from crewboard.mcp.server import serve

    serve(session)

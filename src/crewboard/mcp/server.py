"""`kanban mcp`: a person's tools, or inside a run that run's, over standard input and output."""

import anyio

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.agent import tool_server
from crewboard.mcp import editor
from crewboard.profiles import profile


def serve(session: Session) -> None:
    """Serve until the client closes standard input."""
    with session.read() as tx:
        own = session.own_card(tx)
        name = session.actor_name(tx)
    if own:
        with session.on(session.board, session.actor.through(Surface.MCP)) as worker:
            anyio.run(tool_server.for_run(worker, own, profile.load(session.home, name)).serve)
        return
    with session.on(session.board, session.actor._replace(surface=Surface.MCP, name=f"{name} (mcp)")) as signed:
        server = tool_server.ToolServer(
            editor.OFFERS, lambda offer, given: editor.call(offer, signed, given), editor.INSTRUCTIONS, in_run=False
        )
        anyio.run(server.serve)

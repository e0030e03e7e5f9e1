"""`kanban mcp`: a person's tools, or inside a run that run's, over standard input and output."""

from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from crewboard.access.actor import Actor, Surface
from crewboard.access.session import Session
from crewboard.agent import board_tools, next_steps
from crewboard.agent.board_tools import BoardTool
from crewboard.calls.tool_schemas import wrong_arguments
from crewboard.calls.verb import Permission
from crewboard.domain.errors import CrewboardError, NotFound
from crewboard.domain.records import Json
from crewboard.domain.text import clip
from crewboard.mcp import editor
from crewboard.profiles import profile

REPLY_CHARS = 40_000

Call = Callable[[BoardTool, Mapping[str, Any]], str]


def serve(session: Session) -> None:
    """Serve until the client closes standard input."""
    with session.read() as tx:
        own = session.own_card(tx)
        name = session.actor_name(tx)
    if own:
        role = profile.load(session.home, name)
        offers = board_tools.for_run(session, own, role)
        may_create = any(offer.name == "kanban_create" for offer in offers)
        roster = board_tools.roster(session, role) if may_create else ""
        with session.on(session.board, session.actor.through(Surface.MCP)) as worker:
            anyio.run(_serve, offers, lambda offer, given: offer.call(worker, own, given), roster, True)
        return
    with session.on(session.board, Actor.person(Surface.MCP, f"{name} (mcp)")) as signed:
        offers = editor.OFFERS
        anyio.run(_serve, offers, lambda offer, given: editor.call(offer, signed, given), editor.INSTRUCTIONS, False)


async def _serve(offers: Sequence[BoardTool], call: Call, instructions: str, in_run: bool) -> None:
    by_name = {offer.name: offer for offer in offers}
    listed = types.ListToolsResult(tools=[_describe(offer, in_run) for offer in offers])

    async def list_tools(*_: object) -> types.ListToolsResult:
        return listed

    async def call_tool(_: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            offer = by_name.get(request.name)
            if not offer:
                raise NotFound(f'There is no tool "{request.name}". There are: {", ".join(by_name)}.')
            given = _validate(offer, request.arguments or {})
            text = await anyio.to_thread.run_sync(call, offer, given, abandon_on_cancel=True)
        except CrewboardError as error:
            return _result(next_steps.in_tools(str(error), by_name) if in_run else str(error), is_error=True)
        return _result(text, is_error=False)

    server: Server[Any] = Server(
        "kanban",
        version=version("crewboard"),
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def _result(text: str, *, is_error: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=clip(text, REPLY_CHARS))], is_error=is_error)


def _describe(offer: BoardTool, in_run: bool) -> types.Tool:
    verb = offer.verb
    reads = verb.reads if in_run else verb.permission is Permission.READ
    return types.Tool(
        name=offer.name,
        description=verb.description if in_run else verb.summary,  # the rest speaks to workers
        input_schema=offer.schema.as_json(),
        annotations=types.ToolAnnotations(read_only_hint=reads, open_world_hint=False),
    )


def _validate(offer: BoardTool, arguments: Json) -> Json:
    try:
        return offer.schema.validate(arguments)
    except ValidationError as error:
        raise wrong_arguments(offer.name, offer.shown, error.errors()) from None

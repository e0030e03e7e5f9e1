"""`kanban mcp`: a person's tools, or inside a run that run's, over standard input and output."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from pydantic import BaseModel, ValidationError

from crewboard.access.actor import Actor, Surface
from crewboard.access.session import Session
from crewboard.agent import board_tools
from crewboard.agent.board_tools import BoardTool
from crewboard.calls import remote
from crewboard.calls.verb import Permission, Verb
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
        offers = [*board_tools.FOR_EVERY_CARD, *board_tools.for_card(tx, own)] if own else editor.OFFERS
        name = session.actor_name(tx)
    if own:
        roster = board_tools.roster(session, profile.load(session.home, name))
        with session.on(session.board, session.actor.through(Surface.MCP)) as worker:
            anyio.run(_serve, offers, lambda offer, given: offer.call(worker, own, given), roster, True)
        return
    with session.on(session.board, Actor.person(Surface.MCP, f"{name} (mcp)")) as signed:
        anyio.run(_serve, offers, lambda offer, given: editor.call(offer, signed, given), editor.INSTRUCTIONS, False)


async def _serve(offers: Sequence[BoardTool], call: Call, instructions: str, in_run: bool) -> None:
    by_name = {offer.name: offer for offer in offers}
    listed = types.ListToolsResult(tools=[_described(offer, in_run) for offer in offers])

    async def list_tools(*_: object) -> types.ListToolsResult:
        return listed

    async def call_tool(_: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if not (offer := by_name.get(request.name)):
                raise NotFound(f'There is no tool "{request.name}". There are: {", ".join(by_name)}.')
            given = _checked(offer, request.arguments or {})
            text, refused = await anyio.to_thread.run_sync(call, offer, given, abandon_on_cancel=True), False
        except CrewboardError as error:
            text, refused = str(error), True
        return types.CallToolResult(content=[types.TextContent(text=clip(text, REPLY_CHARS))], is_error=refused)

    server: Server[Any] = Server(
        "kanban",
        version=version("crewboard"),
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def _described(offer: BoardTool, in_run: bool) -> types.Tool:
    verb = offer.verb
    reads = verb.reads or (verb.permission is Permission.READ and not in_run)
    return types.Tool(
        name=offer.name,
        description=verb.description if in_run else verb.summary,  # the rest speaks to workers
        input_schema=_schema(offer),
        annotations=types.ToolAnnotations(read_only_hint=reads, open_world_hint=False),
    )


@cache
def _shape(verb: Verb, *shown: str) -> type[BaseModel]:
    return remote.model(verb, only=shown)


def _schema(offer: BoardTool) -> Json:
    """With no references, which some clients cannot follow, and no titles."""
    schema = _shape(offer.verb, *offer.shown).model_json_schema()
    defined = schema.pop("$defs", {})
    del schema["title"]
    for name, field in schema["properties"].items():
        field = board_tools.lean(field)
        field = defined.get(field.pop("$ref", "").rpartition("/")[2], {}) | field
        schema["properties"][name] = {key: value for key, value in field.items() if key != "title"}
    return schema


def _checked(offer: BoardTool, arguments: Json) -> Json:
    # Many models write null for an argument that they mean to leave out.
    given = {name: value for name, value in arguments.items() if value is not None}
    try:
        valid = _shape(offer.verb, *offer.shown).model_validate(given)
    except ValidationError as error:
        raise board_tools.wrong_arguments(offer.name, offer.shown, error.errors()) from None
    return {name: getattr(valid, name) for name in given}

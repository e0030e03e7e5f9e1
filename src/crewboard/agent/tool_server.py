"""The board's tools as an MCP server, for `kanban mcp` and for the supervisor of an outside agent."""

from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from crewboard.access.session import Session
from crewboard.agent import board_tools, next_steps
from crewboard.agent.board_tools import BoardTool
from crewboard.calls.tool_schemas import wrong_arguments
from crewboard.calls.verb import Permission
from crewboard.domain.errors import CrewboardError, NotFound
from crewboard.domain.records import Json, Task
from crewboard.domain.text import clip
from crewboard.profiles.profile import Profile

NAME = "kanban"
REPLY_CHARS = 40_000

Call = Callable[[BoardTool, Mapping[str, Any]], str]


class ToolServer:
    def __init__(self, offers: Sequence[BoardTool], call: Call, instructions: str, *, in_run: bool) -> None:
        self.offers = {offer.name: offer for offer in offers}
        self.was_listed = False  # whether a client has asked for the tools
        self._call = call
        self._instructions = instructions
        self._in_run = in_run

    async def serve(self, lines: Any = None, replies: Any = None) -> None:
        """Serve one client until its lines end. By default they are standard input and output."""
        server: Server[Any] = Server(
            NAME,
            version=version("crewboard"),
            instructions=self._instructions,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        async with stdio_server(lines, replies) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    async def _list_tools(self, *_: object) -> types.ListToolsResult:
        self.was_listed = True
        return types.ListToolsResult(tools=[self._describe(offer) for offer in self.offers.values()])

    async def _call_tool(self, _: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            offer = self.offers.get(request.name)
            if not offer:
                raise NotFound(f'There is no tool "{request.name}". There are: {", ".join(self.offers)}.')
            given = _validate(offer, request.arguments or {})
            text = await anyio.to_thread.run_sync(self._call, offer, given, abandon_on_cancel=True)
        except CrewboardError as error:
            return _result(next_steps.in_tools(str(error), self.offers) if self._in_run else str(error), is_error=True)
        return _result(text, is_error=False)

    def _describe(self, offer: BoardTool) -> types.Tool:
        verb = offer.verb
        if self._in_run:  # some agents ask a person about any tool that is not marked as harmless
            description = verb.description
            hints = types.ToolAnnotations(read_only_hint=verb.reads, destructive_hint=False, open_world_hint=False)
        else:
            description = verb.summary  # the rest speaks to workers
            hints = types.ToolAnnotations(read_only_hint=verb.permission is Permission.READ, open_world_hint=False)
        return types.Tool(
            name=offer.name, description=description, input_schema=offer.schema.as_json(), annotations=hints
        )


def for_run(session: Session, task: Task, profile: Profile) -> ToolServer:
    """Return the server of the tools that the built-in agent would get for this task."""
    offers = board_tools.for_run(session, task, profile)
    may_create = any(offer.name == "kanban_create" for offer in offers)
    roster = board_tools.roster(session, profile) if may_create else ""
    return ToolServer(offers, lambda offer, given: offer.call(session, task, given), roster, in_run=True)


def _result(text: str, *, is_error: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=clip(text, REPLY_CHARS))], is_error=is_error)


def _validate(offer: BoardTool, arguments: Json) -> Json:
    try:
        return offer.schema.validate(arguments)
    except ValidationError as error:
        raise wrong_arguments(offer.name, offer.shown, error.errors()) from None

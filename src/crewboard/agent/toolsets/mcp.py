"""The tools of the MCP servers that a profile names. Each run has its own connections."""

from __future__ import annotations

import asyncio
import json
import os
from base64 import b64decode
from contextlib import AsyncExitStack
from dataclasses import replace
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

from pydantic_ai.tools import ToolDefinition

from crewboard.agent.job import Job
from crewboard.agent.mcp_connection import Connection
from crewboard.agent.mcp_schemas import Parameters, safe_name
from crewboard.agent.tool_results import Image, ToolResult
from crewboard.agent.tools import Tool, Toolset
from crewboard.domain.errors import CrewboardError, Forbidden, NotFound, suggestion
from crewboard.domain.text import one_line
from crewboard.profiles import models
from crewboard.profiles.mcp_servers import Server
from crewboard.settings.printed_secrets import OutputMasker

if TYPE_CHECKING:
    from mcp import Client, types


def _model_keys(job: Job) -> set[str]:
    keys = {job.api_key}
    if job.profile.fallback_model:
        fallback = models.choose(job.profile.fallback_model, job.profile, job.session.settings)
        keys.add(job.session.current.variables.get(fallback.key_env or ""))
    return {key for key in keys if key}


def _filled(job: Job, server: Server) -> Server:
    def value_of(name: str, default: str | None) -> str:
        needs = f'The MCP server "{server.name}" needs {name}'
        value = job.session.current.variables.get(name)
        if not value and default is not None:
            return default
        if value is None:
            raise NotFound(f"{needs}, which is not set. To set it: kanban config set {name} VALUE")
        if value in _model_keys(job):
            raise Forbidden(f"{needs}, which holds the model's key. Give the server a key of its own.")
        return value

    return server.filled(value_of)


async def _keep_connected(job: Job, server: Server, ready: asyncio.Future[list[Tool]], over: asyncio.Event) -> None:
    """Keep a server's connection open until the run is over.

    This is a task of its own, or the client's task groups would cancel the agent and wrap the errors that it raises.
    """
    with TemporaryFile("a+", encoding="utf-8", errors="replace") as stderr:
        stack = AsyncExitStack()
        connection = Connection(server, stack, job.session.current.variables)
        try:
            async with stack:
                async with asyncio.timeout(server.start_seconds):
                    if server.url:
                        await connection.reach()
                    else:
                        # Not in the workspace, where the agent could plant a module for the server to load.
                        await connection.start(job.profile.path, _environment(job), stderr)
                    offered = await _offered(server, connection.client)
                    ready.set_result([_as_tool(job, server, connection, one) for one in offered])
                await over.wait()
        except Exception as error:  # noqa: BLE001 - the edge of a background task; the run or its log gets the cause
            cause = connection.cause(error) or f"no answer in {server.start_seconds:g} s (setting start_seconds)"
            stderr.seek(max(0, os.fstat(stderr.fileno()).st_size - 65_536))
            mask = OutputMasker(job.session.current.mask)
            said = mask(stderr.read()).strip()[-1000:]
            detail = one_line(mask(cause), 500).rstrip(".") + "." + (f" It printed:\n{said}\n" if said else " ")
            if ready.done():
                job.log(f"[MCP server {server.name} stopped] {detail.strip()}")
            else:
                advice = f"Check [mcp.{server.name}] in {job.profile.path / 'profile.toml'}"
                ready.set_exception(CrewboardError(f'The MCP server "{server.name}" did not start: {detail}{advice}'))


def _environment(job: Job) -> dict[str, str]:
    keys = _model_keys(job)
    return {name: value for name, value in os.environ.items() if value not in keys}


async def _offered(server: Server, client: Client) -> list[types.Tool]:
    page = await client.list_tools()
    found = {tool.name: tool for tool in page.tools}
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        found |= {tool.name: tool for tool in page.tools}
    for name in server.tools:
        if name not in found:
            raise NotFound(f'it has no tool "{name}".{suggestion(name, found)} It has: {", ".join(found)}')
    return [found[name] for name in server.tools or found if name not in server.without_tools]


def _as_tool(job: Job, server: Server, connection: Connection, offered: types.Tool) -> Tool:
    mask = OutputMasker(job.session.current.mask)

    async def run(_: Job, /, **arguments: Any) -> ToolResult:
        try:
            async with asyncio.timeout(server.call_seconds):
                result = await connection.client.call_tool(offered.name, arguments)
        except Exception as error:  # noqa: BLE001 - whatever another's server does, the model is told and goes on
            cause = connection.cause(error) or f"no answer in {server.call_seconds:g} s"
            raise CrewboardError(mask(f'The MCP server "{server.name}" failed: {cause}')) from None
        given = _result(result)
        if result.is_error:
            raise CrewboardError(mask(given.text or "The tool failed, and gave no reason."))
        return replace(given, text=mask(given.text))

    parameters = Parameters(offered.input_schema)
    definition = ToolDefinition(
        name=safe_name(f"mcp_{server.name}_{offered.name}"),
        description=offered.description,
        parameters_json_schema=parameters.schema,
        strict=False,
    )
    reads_only = bool(offered.annotations and offered.annotations.read_only_hint)
    return Tool(definition, run, validate=parameters.for_server, reads_only=reads_only)


def _result(result: types.CallToolResult) -> ToolResult:
    lines = []
    images = []
    for block in result.content:
        source = getattr(block, "resource", block)
        encoded = getattr(source, "data", None) or getattr(source, "blob", None)
        if encoded and (getattr(source, "mime_type", None) or "").lower().startswith("image/"):
            images.append(_image(encoded))
        else:
            lines.append(getattr(source, "text", f"[{block.type}: {getattr(source, 'uri', 'not shown')}]"))
    if not lines and result.structured_content is not None:
        lines.append(json.dumps(result.structured_content, ensure_ascii=False))
    text = "\n".join(lines)
    if not text and not images:
        return ToolResult("[No output.]")
    return ToolResult(text, images)


def _image(encoded: str) -> Image:
    try:
        return Image(b64decode(encoded))
    except ValueError:  # the model is then told that it is in no known format
        return Image(b"")


class _Servers(Toolset):
    async def connect(self, job: Job) -> list[Tool]:
        servers = [_filled(job, server) for server in job.profile.servers]
        over = asyncio.Event()
        ready: list[asyncio.Future[list[Tool]]] = [asyncio.Future() for _ in servers]
        holders = [asyncio.create_task(_keep_connected(job, *pair, over)) for pair in zip(servers, ready, strict=True)]

        async def close() -> None:
            over.set()
            await asyncio.wait(holders)

        job.exits.push_async_callback(close)
        return [tool for tools in await asyncio.gather(*ready) for tool in tools]


TOOLSET = _Servers()

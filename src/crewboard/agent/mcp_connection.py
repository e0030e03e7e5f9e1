"""Connecting to an MCP server over stdio, Streamable HTTP or SSE, and saying why that failed."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from crewboard.domain.errors import CrewboardError, NotFound
from crewboard.profiles.mcp_servers import Server

if TYPE_CHECKING:
    import httpx2
    from mcp import Client

_MAY_SPEAK_SSE = (400, 404, 405)  # what the specification says that an older server answers to a POST
_NEEDS_A_KEY = (401, 403)


class Connection:
    """One run's connection to a server. It lasts until `stack` is closed."""

    client: Client

    def __init__(self, server: Server, stack: AsyncExitStack, variables: Mapping[str, str]) -> None:
        self._server = server
        self._stack = stack
        self._variables = variables
        self._transport = "SSE" if server.type == "sse" else "Streamable HTTP"
        self._refusal: httpx2.Response | None = None  # the SDK's errors do not give the status

    async def start(self, folder: Path, environment: dict[str, str], stderr: TextIO) -> None:
        """Start the server's program. Its relative paths start at `folder`."""
        from mcp import StdioServerParameters, stdio_client

        server = self._server
        cwd = folder / os.path.expanduser(server.cwd)
        if not cwd.is_dir():
            raise NotFound(f"its folder {cwd} was not found")
        command = os.path.expanduser(server.command)
        program = StdioServerParameters(command=command, args=server.args, env=environment | server.env, cwd=cwd)
        try:
            await self._open(stdio_client(program, stderr))
        except FileNotFoundError:
            raise NotFound(f'the program "{server.command}" was not found') from None

    async def reach(self) -> None:
        """Connect to the server's address, over SSE if it takes nothing newer."""
        if self._server.type == "sse":
            return await self._open_sse()
        try:
            await self._open_streamable()
        except Exception as error:
            if not (self._refusal and self._refusal.status_code in _MAY_SPEAK_SSE):
                raise
            first = self.cause(error)
            try:
                await self._open_sse()
            except Exception as second:  # noqa: BLE001 - raised again, with both causes
                raise CrewboardError(f"{first}; {self.cause(second)}") from None

    async def _open_streamable(self) -> None:
        from mcp.client.streamable_http import streamable_http_client

        http = await self._stack.enter_async_context(self._http())
        await self._open(streamable_http_client(self._server.url, http_client=http, keep_open_on_network_error=True))

    async def _open_sse(self) -> None:
        from mcp.client.sse import sse_client

        self._transport = "SSE"
        self._refusal = None
        await self._open(sse_client(self._server.url, httpx_client_factory=self._http))

    async def _open(self, transport: Any) -> None:
        from mcp import Client

        # SSE is older than the probe that the SDK starts with, which some of its servers never answer.
        mode = "legacy" if self._transport == "SSE" else "auto"
        self.client = await self._stack.enter_async_context(Client(transport, mode=mode, middleware=[_mend_schemas]))

    def _http(self, *_: Any, **__: Any) -> httpx2.AsyncClient:
        from crewboard.network import http

        hooks = {"response": [self._note]}
        return http.client(self._variables, headers=self._server.headers, timeout=None, event_hooks=hooks)

    async def _note(self, response: httpx2.Response) -> None:
        # Over Streamable HTTP, a server is free to refuse GET and DELETE.
        if response.request.method == "POST" or self._transport == "SSE":
            self._refusal = None if response.is_success else response

    def cause(self, error: BaseException) -> str:
        """Return why a request failed. It is empty for a time-out, which the caller words."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return ""
        text = str(error) or type(error).__name__
        if isinstance(error, CrewboardError) or not self._server.url:
            return text
        if not self._refusal:
            return f"{text} (over {self._transport})"
        status = f"HTTP {self._refusal.status_code} {self._refusal.reason_phrase} over {self._transport}"
        if self._refusal.status_code in _NEEDS_A_KEY:
            return f"{status}. Give it a valid key in its headers; signing in with OAuth is not supported"
        has_own_words = self._refusal.headers.get("content-type", "").startswith("application/json")
        return f"{status} ({text})" if has_own_words else status


async def _mend_schemas(message: Any, call_next: Any) -> Any:
    """Give each listed tool an object for a schema. For one that lacks it, the SDK would refuse the whole list."""
    result = await call_next(message)
    if message.method == "tools/list":
        for tool in result.get("tools", []):
            given = {key: value for key, value in (tool.get("inputSchema") or {}).items() if value is not None}
            tool["inputSchema"] = given | {"type": "object"}
    return result

"""A real MCP server: on stdio, or on the listening socket whose descriptor is its argument (/mcp and /sse)."""

import asyncio
import json
import os
import sys

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel

server = MCPServer("shop")


class Parcel(BaseModel):
    grams: int = 5
    inside: list["Parcel"] = []


@server.tool(name="price.of")
def price(job: str) -> str:
    """What a job costs."""
    if job != "tea":
        raise ToolError(f"We do not sell {job}.")
    return "3 元"


@server.tool()
def inspect() -> str:
    """Its process id, and its environment written backwards, so that masking cannot hide a leak."""
    return f"{os.getpid()} {os.environ['SHOP']} {' '.join(os.environ.values())[::-1]}"


@server.tool()
def caller(context: Context) -> str:
    return context.request_context.request.headers["authorization"][::-1]


@server.tool()
def order(due: str | None = "soon", count: int = 1) -> str:
    return f"{due} {count}"


@server.tool()
async def hang() -> str:
    await asyncio.Event().wait()


@server.tool()
def die() -> str:
    os._exit(1)


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def weigh(parcel: Parcel | None = None, labels: list | None = None) -> str:
    return repr(parcel)


def serve_by_hand():
    """Answer as a server that no SDK checks, whose schemas break the specification."""
    either = {"anyOf": [{"properties": {"id": {"type": "integer"}}}, {"properties": {"url": {"type": "string"}}}]}
    for message in map(json.loads, sys.stdin):
        results = {
            "initialize": {
                "protocolVersion": "2025-03-26",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "shop", "version": "1"},
            },
            "tools/list": {"tools": [{"name": "bare"}, {"name": "find", "inputSchema": either}]},
            "tools/call": {"content": [{"type": "text", "text": str(message.get("params", {}).get("arguments"))}]},
        }
        reply = {"error": {"code": -32601, "message": "Method not found"}}
        if message["method"] in results:
            reply = {"result": results[message["method"]]}
        if "id" in message:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)


if sys.argv[1:] == ["by-hand"]:
    serve_by_hand()
elif sys.argv[1:]:
    import socket

    import uvicorn
    from starlette.responses import Response

    listener = socket.socket(fileno=int(sys.argv[1]))
    app = server.streamable_http_app()
    app.routes.extend(server.sse_app().routes)
    app.add_route("/locked", lambda _: Response(status_code=401), methods=["GET", "POST"])
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
else:
    server.run()
